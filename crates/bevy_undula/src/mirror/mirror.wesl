// Lays a reflection over a mirror, as premultiplied colour. `reflection.wesl` has made its two pictures.

import bevy_pbr::render::{
    forward_io::{VertexOutput, FragmentOutput},
    mesh_view_bindings::{fog, view},
    pbr_bindings,
    pbr_fragment,
    pbr_functions,
    pbr_types,
};
import undula::{rest_position, shade};
import bevy_undula::params::params::{appearance_slot, row, sample_map};
// `material.rs` binds the reflection's two pictures in the places of two textures that it has no use for.
import bevy_pbr::render::pbr_bindings::{emissive_texture as colors, emissive_sampler as smoothly, occlusion_texture as heights};

// The rows of `MirrorParams` in `params.rs`.
const CLIP_X = 0u; // with the next two, takes a world point to the reflection's picture
const CLIP_Y = 1u;
const CLIP_W = 2u;
const DRAWN = 3u; // the least and the greatest UV that was drawn
const PLANE = 4u; // the normal, and the opacity
const NOISE_U = 5u; // with the next, takes a world point to the noise's UV
const NOISE_V = 6u;
const SHIFT_U = 7u; // the world shift for noise of 1, and the noise's bias
const SHIFT_V = 8u; // the same along the other axis, and the falloff
const LOOK = 9u; // the two scrolls, `fade_alpha`, `fresnel`
const SCALES = 10u; // a stored height of 1 as a share of the range and in metres, `blur`, `resolution`
const FLAGS = 11u; // has a range, has fog in it, the slot of the noise

// As a share of the screen's height. The reflection is drawn with a margin for this.
const WIDEST_BLUR = 0.06;

fn uv_of(slot: u32, point: vec3<f32>) -> vec2<f32> {
    let at = vec4(point, 1.0);
    return vec2(dot(row(slot + CLIP_X), at), -dot(row(slot + CLIP_Y), at)) / max(dot(row(slot + CLIP_W), at), 1e-12) * 0.5 + 0.5;
}

fn drawn(slot: u32, uv: vec2<f32>) -> vec2<f32> {
    return clamp(uv, row(slot + DRAWN).xy, row(slot + DRAWN).zw);
}

// The least of four texels, so that an object's soft edge counts as the object.
fn height_at(uv: vec2<f32>) -> f32 {
    let four = textureGather(0, heights, smoothly, uv);
    return min(min(four.x, four.y), min(four.z, four.w));
}

// The share of the full ripple for what is drawn at `uv`.
fn sway_at(slot: u32, uv: vec2<f32>) -> f32 {
    return mix(1.0, saturate(height_at(drawn(slot, uv)) * row(slot + SCALES).x), row(slot + SHIFT_V).w);
}

// Each reflected point moves by its own sway, so this looks along the full shift for the one that lands here.
fn rippled(slot: u32, point: vec3<f32>, uv: vec2<f32>) -> vec2<f32> {
    let place = vec2(dot(row(slot + NOISE_U), vec4(point, 1.0)), dot(row(slot + NOISE_V), vec4(point, 1.0)));
    let scroll = row(slot + LOOK).xy;
    let noise = u32(row(slot + FLAGS).z);
    let waves = vec2(
        sample_map(noise, place + vec2(scroll.x, 0.0)).r,
        sample_map(noise, place + vec2(0.0, scroll.y)).r,
    ) - row(slot + SHIFT_U).w;
    let shift = uv_of(slot, point + row(slot + SHIFT_U).xyz * waves.x + row(slot + SHIFT_V).xyz * waves.y) - uv;
    let texels = length(shift * vec2<f32>(textureDimensions(colors)));
    let steps = clamp(ceil(texels / 2.0), 1.0, 16.0);
    // Where nothing lands, what is farthest from the mirror nearby stands in for what an object hid.
    var farthest = vec2(-1.0, 0.0);
    for (var step = 0.0; step <= steps; step += 1.0) {
        let guess = sway_at(slot, uv + shift * step / steps);
        let sway = sway_at(slot, uv + shift * guess);
        if abs(sway - guess) < 0.05 + 0.5 / max(texels, 0.5) && guess < (step + 1.0) / steps {
            return uv + shift * guess;
        }
        if guess >= farthest.x {
            farthest = vec2(guess, step / steps);
        }
    }
    return uv + shift * farthest.y;
}

struct Reflected {
    color: vec4<f32>,
    height: f32,
}

// A rough mirror spreads each ray over a cone, so the blur grows with the way from the mirror to the object.
fn blurred(slot: u32, point: vec3<f32>, uv: vec2<f32>, roughness: f32, cosine: f32) -> Reflected {
    let scales = row(slot + SCALES);
    let screen = view.viewport.w * scales.w;
    let widest = WIDEST_BLUR * scales.z * screen;
    let spread = roughness * roughness * scales.z * view.clip_from_view[1][1] * screen / 2.0;
    let is_orthographic = view.clip_from_view[3].w == 1.0;
    var height = 64.0;
    var radius = select(min(spread, widest), widest, is_orthographic);
    for (var round = 0; round < 3; round++) {
        let nearby = textureSampleLevel(heights, smoothly, uv, log2(max(radius, 1.0)));
        height = select(height, nearby.g / nearby.b, nearby.b > 1e-4);
        let way = height * scales.y / cosine;
        radius = min(spread * way / select(way + distance(point, view.world_position), 1.0, is_orthographic), widest);
    }

    // Seen at a slant, the cone is narrow across the line of sight, which makes the streaks of a wet road.
    let size = vec2<f32>(textureDimensions(colors));
    let upward = (uv_of(slot, point + row(slot + PLANE).xyz * 0.01 * distance(point, view.world_position)) - uv) * size;
    let along = normalize(upward + vec2(0.0, 1e-6)) * radius;
    let narrowing = max(cosine, 0.35);
    let across = vec2(-along.y, along.x) * narrowing;
    let level = log2(max(0.5 * radius * sqrt(narrowing), 1.0));
    var sum = vec4(0.0);
    var turn = vec2(1.0, 0.0);
    for (var tap = 0.5; tap < 12.0; tap += 1.0) {
        // A spiral in steps of the golden angle, denser in the middle.
        turn = vec2(-0.737369 * turn.x - 0.675490 * turn.y, 0.675490 * turn.x - 0.737369 * turn.y);
        let offset = (along * turn.x + across * turn.y) * pow(tap / 12.0, 0.7);
        sum += textureSampleLevel(colors, smoothly, drawn(slot, uv + offset / size), level);
    }
    return Reflected(sum / 12.0, height);
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> FragmentOutput {
    @if(VISIBILITY_RANGE_DITHER)
    pbr_functions::visibility_range_dither(in.position, in.visibility_range_dither);
    @if(READS_MATERIAL)
    let own = pbr_fragment::pbr_input_from_standard_material(in, is_front).material;
    @if(HAS_HOLES)
    if own.base_color.a < pbr_bindings::material.thickness {
        discard;
    }
    let slot = appearance_slot(in.instance_index);
    let flags = row(slot + FLAGS) != vec4(0.0);
    let plane = row(slot + PLANE);
    let look = row(slot + LOOK);
    // The picture is that of the flat mirror, and moves with the surface.
    let point = rest_position(in.world_position.xyz);
    var mesh_uv = vec2(0.0);
    @if(VERTEX_UVS_A)
    mesh_uv = in.uv;
    let uncovered = shade(vec4(1.0), in.world_position.xyz, in.world_normal, mesh_uv).transmission;
    let cosine = clamp(dot(plane.xyz, pbr_functions::calculate_view(in.world_position, view.clip_from_view[3].w == 1.0)), 1e-3, 1.0);

    var uv = uv_of(slot, point);
    @if(RIPPLES)
    uv = drawn(slot, rippled(slot, point, uv));
    @if(BLURS)
    let reflected = blurred(slot, point, uv, own.perceptual_roughness, cosine);
    @else {
        var reflected = Reflected(textureSampleLevel(colors, smoothly, uv, 0.0), 0.0);
        if flags.x {
            reflected.height = height_at(uv);
        }
    }

    if all(reflected.color == vec4(0.0)) {
        discard;
    }

    // Schlick's curve for water.
    var opacity = uncovered * plane.w * mix(1.0, 0.02 + 0.98 * pow(1.0 - cosine, 5.0), look.w);
    if flags.x {
        let share = reflected.height * row(slot + SCALES).x;
        opacity *= mix(1.0, look.z, saturate(share)) * saturate((1.0 - share) * 100.0);
    }

    var color = reflected.color;
    @if(DISTANCE_FOG)
    if !flags.y && (pbr_bindings::material.flags & pbr_types::STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT) != 0u {
        let light = vec4(color.rgb / max(color.a, 1e-4), 1.0);
        color = vec4(pbr_functions::apply_fog(fog, light, point, view.world_position, in.position.xy).rgb, 1.0) * color.a;
    }
    return FragmentOutput(color * opacity);
}
