// Opaque liquid: a vessel's cavity, cut by the liquid's surface. Front faces are the body. Back faces show through
// the cut, and are shaded as the surface that the eye meets on its way to them.

import bevy_pbr::render::{
    mesh_bindings::mesh,
    mesh_functions,
    mesh_types,
    mesh_view_bindings::{lights, view},
    mesh_view_types,
    pbr_functions,
    pbr_types,
    shadows,
};
import bevy_undula::liquid::froth::{TAU, blotches, lather, ripples, scatter};
import bevy_undula::liquid::lighting::{lights_at, rim_light};
import bevy_undula::params::params::{appearance_slot, row, sample_color_map};
import undula::{rest_position, shade};
@if(PREPASS_PIPELINE)
import bevy_pbr::prepass::io::VertexOutput;
@else
import bevy_pbr::render::forward_io::VertexOutput;

// The rows of `LiquidMotion` and of `LiquidColors` in `look.rs`.
const SURFACE = 0u; // normal, and level above the mesh's origin
const MOTION = 1u; // the vessel's width, ripple, foam, time
const CENTER = 2u; // from the mesh's origin, and the slot of the rows below
const AXIS = 3u; // of the vessel, and its height

const BODY = 0u; // colour, density
const TOP = 1u; // colour, and the slot of the texture
const FOAM = 2u; // colour, and the band's width in the vessel's widths
const RIM = 3u; // colour, power
const SIDE = 4u; // a direction across the mesh, which the texture is wrapped from, and the glow

// Water's.
const REFRACTION = 0.75;

// A point of the cavity's wall as it lies without effects, so that the surface bends with the vessel and keeps its
// fill. Positions are measured from the mesh's origin, where numbers are finest.
struct Wall {
    slot: u32,
    position: vec3<f32>,
    up: vec3<f32>,
    // Above the rippled surface.
    height: f32,
    // How much the height, and the position, change across a pixel.
    rise: f32,
    pixel: f32,
    width: f32,
    ripple: f32,
    foam: f32,
    time: f32,
}

fn wall_at(in: VertexOutput) -> Wall {
    // Derivatives are taken of varyings alone: some drivers read no buffers for the pixels beside a triangle.
    let at_rest = rest_position(in.world_position.xyz);
    let across = dpdx(at_rest);
    let down = dpdy(at_rest);
    let slot = appearance_slot(in.instance_index);
    let position = at_rest - mesh_functions::get_world_from_local(in.instance_index)[3].xyz;
    let surface = row(slot + SURFACE);
    let motion = row(slot + MOTION);
    @if(VISIBILITY_RANGE_DITHER)
    pbr_functions::visibility_range_dither(in.position, in.visibility_range_dither);
    // Effects may hide liquid, but their colours belong on its vessel.
    var uv = vec2(0.0);
    @if(VERTEX_UVS_A)
    uv = in.uv;
    shade(vec4(1.0), in.world_position.xyz, surface.xyz, uv);
    var height = dot(position, surface.xyz) - surface.w;
    if motion.y > 0.0 {
        height -= ripples(position / motion.x, motion.w).w * motion.y * motion.x;
    }
    let rise = max(abs(dot(across, surface.xyz)) + abs(dot(down, surface.xyz)), 1e-6 * motion.x);
    return Wall(slot, position, surface.xyz, height, rise, min(length(across), length(down)), motion.x, motion.y, motion.z, motion.w);
}

fn faces_the_eye(in: VertexOutput, front_facing: bool) -> bool {
    // A mirroring reverses the winding.
    return front_facing == (mesh_functions::sign_determinant_model_3x3m(mesh[in.instance_index].flags) > 0.0);
}

// Leaves out the pixels on the cut too, so that the main pass can still blend them with what lies behind.
fn cut(in: VertexOutput) -> Wall {
    let wall = wall_at(in);
    if wall.height > -0.5 * wall.rise {
        discard;
    }
    return wall;
}

// Through the cut the sun meets only the far wall, so close to the table that light would leak under it.
// So that wall is lifted toward the sun, but never out of the vessel, where it would shade the near wall.
@if(PREPASS_PIPELINE && SUN_SHADOW)
@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) front_facing: bool) -> @builtin(frag_depth) f32 {
    let wall = cut(in);
    let toward_sun = transpose(view.clip_from_world)[2].xyz;
    let to_surface = -wall.height / max(dot(normalize(toward_sun), wall.up), 1e-3);
    var lift = min(to_surface, 0.2 * wall.width);
    let lifted = wall.position + normalize(toward_sun) * lift - row(wall.slot + CENTER).xyz;
    lift *= f32(!faces_the_eye(in, front_facing) && length(cross(lifted, row(wall.slot + AXIS).xyz)) < 0.42 * wall.width);
    return saturate((view.clip_from_world * in.world_position).z + lift * length(toward_sun));
}

@elif(PREPASS_PIPELINE && PREPASS_FRAGMENT)
@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) front_facing: bool) -> bevy_pbr::prepass::io::FragmentOutput {
    let wall = cut(in);
    var out: bevy_pbr::prepass::io::FragmentOutput;
    @if(NORMAL_PREPASS)
    out.normal = vec4(select(wall.up, normalize(in.world_normal), faces_the_eye(in, front_facing)) * 0.5 + 0.5, 1.0);
    @if(MOTION_VECTOR_PREPASS)
    out.motion_vector = bevy_pbr::render::pbr_prepass_functions::calculate_motion_vector(in.world_position, in.previous_world_position);
    return out;
}

@elif(PREPASS_PIPELINE)
@fragment
fn fragment(in: VertexOutput) {
    cut(in);
}

// How much of the pixel rising bubbles cover, along `run` of a ray into the liquid. Each cell of a drifting lattice may hold one.
fn bubbles(wall: Wall, start: vec3<f32>, ray: vec3<f32>, run: f32) -> f32 {
    var cover = 0.0;
    for (var layer = 0.0; layer < 4.0; layer += 1.0) {
        let cells = (7.0 + 3.0 * layer) / wall.width;
        let depth = run * (0.05 + 0.13 * layer);
        // The lattice repeats every 32 cells, a whole number of times in the 8 seconds at which time wraps.
        let p = (start + ray * depth) * cells - vec3(0.0, wall.time * 4.0 * (1.0 + floor(layer / 2.0)) * sign(wall.up.y), 0.0) + layer * 3.7;
        let random = scatter(floor(p) - 32.0 * floor(p / 32.0));
        let offset = fract(p) - (0.3 + 0.4 * random);
        let radius = (0.07 + 0.13 * random.y * random.y) * smoothstep(0.0, 0.15, wall.foam - 0.9 * fract(random.x * 7.0 + random.z * 13.0));
        let miss = length(offset - ray * dot(offset, ray));
        let edge = wall.pixel * cells;
        // A bright skin around a clearer middle.
        let ball = saturate((radius - miss) / edge + 0.5) * saturate(radius / edge) * (0.3 + 0.7 * smoothstep(0.35, 0.9, miss / max(radius, 1e-4)));
        cover = max(cover, ball * (1.0 - 0.18 * layer));
    }
    return cover;
}

// The colour after `run` through the liquid: paler where it is thin, deeper where it is thick.
fn deepened(color: vec3<f32>, density: f32, run: f32) -> vec3<f32> {
    let depth = density * (min(run, 1.4) - 0.35);
    return pow(max(color, vec3(1e-4)), vec3(max(1.0 + 0.9 * depth, 0.65))) * exp(-0.65 * max(depth, 0.0));
}

// Sunlight that has come through the liquid, which works as a lens: it gathers on the side away from the sun.
fn glow(in: VertexOutput, wall: Wall, normal: vec3<f32>, ray: vec3<f32>) -> vec3<f32> {
    if lights.n_directional_lights == 0u {
        return vec3(0.0);
    }
    let sun = &lights.directional_lights[0];
    let toward = (*sun).direction_to_light;
    var light = (*sun).color.rgb * view.exposure / 3.1415927;
    let receives = (mesh[in.instance_index].flags & mesh_types::MESH_FLAGS_SHADOW_RECEIVER_BIT) != 0u;
    if receives && ((*sun).flags & mesh_view_types::DIRECTIONAL_LIGHT_FLAGS_SHADOWS_ENABLED_BIT) != 0u {
        // Asked outside the vessel, or the liquid's own shadow would put it out.
        let outside = in.world_position + vec4(toward * length(vec2(wall.width, row(wall.slot + AXIS).w)), 0.0);
        light *= shadows::fetch_directional_shadow(0u, outside, toward, (view.view_from_world * in.world_position).z, in.position.xy);
    }
    let focus = saturate(0.5 - 0.5 * dot(normal, toward));
    let behind = saturate(dot(ray, toward));
    return light * (0.14 + 1.3 * focus * focus * focus + 0.5 * behind * behind * behind);
}

struct Output {
    @location(0) color: vec4<f32>,
    @if(COVERS_SAMPLES)
    @builtin(sample_mask) coverage: u32,
}

@if(!PREPASS_PIPELINE)
@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) front_facing: bool) -> Output {
    let wall = wall_at(in);
    let rise = wall.rise;
    let samples = u32(round(saturate(0.5 - wall.height / rise) * f32(constants::SAMPLES)));
    let is_orthographic = view.clip_from_view[3].w == 1.0;
    let eye = pbr_functions::calculate_view(in.world_position, is_orthographic);
    let is_body = faces_the_eye(in, front_facing);
    let climb = dot(eye, wall.up);
    let to_surface = -wall.height / max(climb, 1e-3);
    let axis = row(wall.slot + AXIS);
    // A far wall that no ray through the surface can reach is hidden by the near one.
    if samples == 0u || (!is_body && to_surface > 1.5 * (wall.width + axis.w)) {
        discard;
    }

    let center = row(wall.slot + CENTER);
    let colors = u32(center.w);
    let body = row(colors + BODY);
    let foam_row = row(colors + FOAM);
    let foam_color = foam_row.rgb;
    // Bubbles that are smaller than a pixel would only flicker.
    let detail = saturate(wall.width / wall.pixel / 12.0 - 1.0) * f32(wall.foam > 0.0);
    let position = wall.position + eye * select(to_surface, 0.0, is_body);
    var cells = 0.0;
    var blotch = 0.0;
    if detail > 0.0 {
        cells = lather(position / wall.width * 22.0) * detail;
        blotch = blotches(position / wall.width) * detail;
    }
    var normal = normalize(in.world_normal);
    var color = body.rgb;
    var run: f32;
    var ray: vec3<f32>;
    var foam = 0.0;
    var shine = 0.0;
    var added = vec3(0.0);
    let meniscus = 0.012 * wall.width;
    if is_body {
        // Through the cylinder about the vessel's axis that this point lies on, unless the surface comes first.
        ray = refract(-eye, normal, REFRACTION);
        let from_center = position - center.xyz;
        let radial = from_center - axis.xyz * dot(from_center, axis.xyz);
        let across = ray - axis.xyz * dot(ray, axis.xyz);
        let through = min(2.0 * abs(dot(radial, across)) / max(dot(across, across), 1e-4), max(wall.width, 0.6 * axis.w));
        let to_top = -wall.height / max(dot(ray, wall.up), 1e-3);
        run = min(through * mix(0.45, 1.0, saturate(dot(normal, eye))), to_top + 0.25 * through);
        @if(TEXTURED) {
            let side = normalize((mesh_functions::get_world_from_local(in.instance_index) * vec4(row(colors + SIDE).xyz, 0.0)).xyz);
            let uv = vec2(atan2(dot(radial, side), dot(radial, cross(side, axis.xyz))) / TAU + 0.5, 0.5 - dot(from_center, axis.xyz) / axis.w);
            color *= sample_color_map(u32(row(colors + TOP).w), vec2(uv.x, clamp(uv.y, 0.002, 0.998))).rgb;
        }
        var band = foam_row.w * wall.width;
        if wall.foam > 0.0 {
            band += wall.foam * wall.width * (0.09 + 0.035 * cells + 0.014 * blotch);
            foam = saturate((wall.height + band) / (rise + 0.02 * wall.foam * wall.width) + 0.5) * (1.0 - 0.3 * cells * saturate(4.0 * wall.foam));
        } else if band > 0.0 {
            foam = saturate((wall.height + band) / rise + 0.5) * saturate(band / rise);
        }
        // The liquid climbs the wall, and that thin rim catches the light from above.
        shine = 1.0 - smoothstep(0.0, meniscus + rise, -wall.height);
        let rim = row(colors + RIM);
        added = rim.rgb * smoothstep(0.5, 1.0, 1.0 - pow(max(dot(normal, eye), 1e-4), rim.w));
    } else {
        let slope = ripples(position / wall.width, wall.time).xyz * wall.ripple;
        shine = 1.0 - smoothstep(0.0, 2.5 * meniscus + rise, -wall.height);
        // Near the wall the surface curves up to meet it.
        let lean = slope + normal * (0.55 * shine * shine);
        normal = normalize(wall.up - (lean - wall.up * dot(lean, wall.up)));
        ray = refract(-eye, normal, REFRACTION);
        run = to_surface * 0.7;
        color = row(colors + TOP).rgb;
        if wall.foam > 0.0 {
            // Foam clings to the wall, and covers the middle only when there is plenty.
            let patches = 0.85 + 0.28 * blotch;
            let amount = wall.foam * (1.5 + 1.5 * (1.0 - smoothstep(0.0, 0.3 * wall.width, to_surface)));
            foam = smoothstep(0.0, 0.25, amount - patches - 0.3 * (1.0 - cells)) * (1.0 - 0.3 * cells);
        }
    }
    color = deepened(color, body.w, run / wall.width);
    if detail > 0.0 {
        color = mix(color, foam_color, 0.75 * detail * bubbles(wall, position, ray, run));
    }
    let clear = 1.0 - foam;
    color = mix(color, foam_color * 0.9, foam);

    var pbr = pbr_types::pbr_input_new();
    pbr.material.flags = pbr_types::STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT;
    pbr.frag_coord = in.position;
    pbr.world_position = vec4(in.world_position.xyz + (position - wall.position), 1.0);
    @if(!UNLIT) {
        pbr.flags = mesh[in.instance_index].flags;
        pbr.is_orthographic = is_orthographic;
        pbr.V = eye;
        pbr.world_normal = normal;
        pbr.N = normalize(mix(normal, wall.up, f32(is_body) * max(0.5 * shine, 0.45 * foam)));
        pbr.material.base_color = vec4(color * mix(1.0, 0.8, clear), 1.0);
        pbr.material.perceptual_roughness = mix(0.7, 0.1, clear);
        // Under glass, the body has almost no reflection of its own.
        pbr.material.reflectance = vec3(select(0.5, 0.3, is_body));
        pbr.material.emissive = vec4(color * glow(in, wall, normal, ray) * mix(0.35, 1.0, clear), 0.0);
        color = pbr_functions::apply_pbr_lighting(pbr).rgb * (1.0 + 0.35 * shine);
        if any(added > vec3(0.0)) {
            added *= rim_light(lights_at(in.position.xy, in.world_position, is_orthographic), in.world_position.xyz, normal);
        }
    }

    added += body.rgb * row(colors + SIDE).w;

    var out: Output;
    out.color = pbr_functions::main_pass_post_lighting_processing(pbr, vec4(color + added, 1.0));
    @if(COVERS_SAMPLES)
    out.coverage = (1u << samples) - 1u;
    return out;
}
