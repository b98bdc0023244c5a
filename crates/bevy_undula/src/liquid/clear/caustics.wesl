// Sunlight that has come through a vessel. Each vertex of a grid across the beam follows a ray through it to the
// ground, and the light is as bright as the grid has been squeezed there.

import bevy_pbr::render::{mesh_view_bindings::{lights, view}, shadows};
import bevy_undula::liquid::clear::backdrop;
import bevy_undula::liquid::clear::lens::{
    CAVITY, COLOR, FOAM, GLASS, GLASS_SHADOW, HULL, IN_AIR, IN_GLASS, IN_LIQUID, OUTSIDE, TINT, TOP, Crossing, Ray, absorption,
    cross_over, field, height_above_mouth, lens, liquid_shadow, load_lens, medium_in_cavity, next_crossing, scattering,
};
import bevy_undula::liquid::lighting::{PI, brightest, environment};
import bevy_undula::params::params::row;

// `Beam` in `caustics.rs`.
struct Beam {
    // The unit direction of the light, and the vessel's slot.
    direction: vec3<f32>,
    slot: u32,
    // The middle of the vessel in the world, and how much of the light is shown.
    center: vec3<f32>,
    strength: f32,
    // Half the grid's sides, then the vessel's half-depth along the light, and its half-height.
    across: vec3<f32>,
    depth: f32,
    along: vec3<f32>,
    height: f32,
}

@group(constants::MATERIAL_BIND_GROUP) @binding(5) var<uniform> beam: Beam;

const CELLS = f32(constants::CELLS);
const MOST_CROSSINGS = 7;
const MOST_STEPS = 16;
const UNSEEN = 0.004;
// Empty glass gives back only this share of its shadow, so that it is still seen to stand on the ground.
const GLASS_PASSES = 0.4;
// The most that light is gathered by. The sun has a size, so no focus is perfect.
const BRIGHTEST = 9.0;
// Light that lands farther off than this many sizes of its vessel is too spread out to see.
const FARTHEST = 2.5;
// It makes up for the light of the rays that are given up.
const GAIN = 2.0;

struct Photon {
    @builtin(position) position: vec4<f32>,
    // Where it has passed the grid, in world units, and where it lands.
    @location(0) source: vec2<f32>,
    @location(1) landing: vec3<f32>,
    @location(2) exit: vec3<f32>,
    @location(3) color: vec3<f32>,
    // The boundaries that it has crossed, and that number squared. Neighbours that went different ways share no light.
    @location(4) route: vec2<f32>,
    @location(5) @interpolate(flat) ground: vec3<f32>,
}

// Where a ray from outside first meets the vessel; `beyond` is OUTSIDE if it misses.
fn first_crossing(ray: Ray) -> Crossing {
    let descent = -dot(lens.mouth.xyz, ray.direction);
    let to_mouth = height_above_mouth(ray.position) / descent;
    var travelled = select(0.0, max(to_mouth, 0.0), descent > 1e-6);
    if travelled > 0.0 {
        let entry = ray.position + ray.direction * travelled;
        let cavity = field(entry, CAVITY);
        if cavity.w < 0.0 {
            return Crossing(travelled, -lens.mouth.xyz, medium_in_cavity(entry, cavity));
        }
    }
    let outermost = select(CAVITY, HULL, lens.glass_ior > 1.0);
    for (var i = 0; i < MOST_STEPS; i++) {
        let position = ray.position + ray.direction * travelled;
        let hull = field(position, outermost);
        let steepness = max(length(hull.xyz), 1e-9);
        let gap = hull.w / steepness;
        if gap < 0.002 * lens.width {
            let beyond = select(medium_in_cavity(position, hull), IN_GLASS, lens.glass_ior > 1.0);
            return Crossing(travelled, -hull.xyz / steepness, select(beyond, OUTSIDE, height_above_mouth(position) > 0.01 * lens.width));
        }
        travelled += gap / max(-dot(hull.xyz, ray.direction) / steepness, select(0.3, 0.8, gap > 0.1 * lens.width));
    }
    return Crossing(0.0, ray.direction, OUTSIDE);
}

// The plane that the vessel's shadow falls on: the one that the picture shows there, or else the one that it stands on.
fn ground() -> vec4<f32> {
    let foot = beam.center - lens.up * beam.height;
    let start = beam.center + beam.direction * min(beam.depth, 0.9 * beam.height / max(-dot(beam.direction, lens.up), 1e-3));
    let sight = backdrop::march_away(backdrop::new_sight(vec2(0.0)), start, beam.direction, 2.0 * lens.size, 0.0);
    let here = backdrop::position_at(sight.pixel);
    let right = backdrop::position_at(sight.pixel + vec2(3.0, 0.0)) - here;
    let below = backdrop::position_at(sight.pixel + vec2(0.0, 3.0)) - here;
    let normal = normalize(cross(below, right));
    let is_sound = sight.has_hit && dot(normal, beam.direction) < -0.1 && distance(here, beam.center) > 0.6 * lens.width;
    return select(vec4(lens.up, -dot(lens.up, foot)), vec4(normal, -dot(normal, here)), is_sound);
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Photon {
    load_lens(beam.slot);
    let place = vec2(f32(index % (u32(constants::CELLS) + 1u)), f32(index / (u32(constants::CELLS) + 1u))) / CELLS * 2.0 - 1.0;
    let source = beam.center + beam.across * place.x + beam.along * place.y;
    var ray = Ray(source - beam.direction * beam.depth - lens.origin, beam.direction, OUTSIDE);
    var crossing = first_crossing(ray);
    var color = vec3(f32(crossing.beyond != OUTSIDE));
    var shadow = GLASS_SHADOW * GLASS_PASSES * f32(lens.glass_ior > 1.0);
    var route = 0.0;
    let tint = row(lens.look + TINT);
    let liquid = row(lens.look + COLOR);
    let in_glass = absorption(mix(vec3(1.0), tint.rgb, tint.a), lens.thickness);
    let in_liquid = absorption(liquid.rgb, lens.liquid_width) * liquid.w + scattering(row(lens.look + TOP).w);
    for (var count = 0; count < MOST_CROSSINGS; count++) {
        ray.position += ray.direction * crossing.distance;
        if ray.medium == IN_AIR && crossing.beyond == IN_LIQUID {
            // A head of foam keeps light from the surface.
            color *= 1.0 - saturate(10.0 * row(lens.look + FOAM).w + lens.foam);
        }
        color *= 1.0 - cross_over(&ray, crossing);
        route = 1.37 * route + f32(ray.medium);
        if ray.medium == OUTSIDE {
            break;
        }
        crossing = next_crossing(ray);
        if ray.medium == IN_GLASS {
            color *= exp(-in_glass * crossing.distance);
        } else if ray.medium == IN_LIQUID {
            color *= exp(-in_liquid * crossing.distance);
            shadow = liquid_shadow() * GAIN;
        }
    }
    let plane = ground();
    let exit = ray.position + lens.origin;
    let descent = -dot(plane.xyz, ray.direction);
    let roughness = row(lens.look + GLASS).y;
    color *= shadow * f32(ray.medium == OUTSIDE) * smoothstep(0.05, 0.2, descent) * (1.0 - roughness) * (1.0 - roughness);
    let landing = exit + ray.direction * dot(plane, vec4(exit, 1.0)) / max(descent, 0.05);
    var out: Photon;
    out.position = view.clip_from_world * vec4(landing, 1.0);
    if brightest(color) <= 0.0 || distance(landing, exit) > FARTHEST * lens.size {
        // A vertex that is not a number takes its triangles with it. They would be large, and show nothing.
        out.position = vec4(bitcast<f32>(index | 0x7fc00000u));
    }
    out.source = place * vec2(length(beam.across), length(beam.along));
    out.landing = landing;
    out.exit = exit + ray.direction * 0.02 * lens.width;
    out.color = color * beam.strength;
    out.route = vec2(route, route * route);
    out.ground = plane.xyz;
    return out;
}

@fragment
fn fragment(in: Photon) -> @location(0) vec4<f32> {
    let source_area = abs(determinant(mat2x2(dpdx(in.source), dpdy(in.source))));
    let landing_area = length(cross(dpdx(in.landing), dpdy(in.landing)));
    let agreement = saturate(1.0 - 20.0 * (in.route.y - in.route.x * in.route.x));
    let gathering = 1.0 / (landing_area / max(source_area, 1e-30) + 1.0 / BRIGHTEST);
    if !(brightest(in.color) * agreement * gathering > UNSEEN) {
        discard;
    }
    let size = length(beam.across);
    let surface = backdrop::position_at(in.position.xy);
    let is_on_ground = abs(dot(surface - in.landing, in.ground)) < 0.08 * size + 2.0 * sqrt(landing_area);
    if !is_on_ground {
        discard;
    }
    var sun = 0u;
    for (var i = 1u; i < lights.n_directional_lights; i++) {
        if dot(lights.directional_lights[i].direction_to_light, beam.direction) < dot(lights.directional_lights[sun].direction_to_light, beam.direction) {
            sun = i;
        }
    }
    let view_z = (view.view_from_world * vec4(surface, 1.0)).z;
    // A label, or anything else before the sun, leaves none of the light that the glass lets by.
    let is_lit = smoothstep(0.05, 0.22, shadows::fetch_directional_shadow(sun, vec4(in.exit, 1.0), -beam.direction, view_z, in.position.xy));
    let sunlit = shadows::fetch_directional_shadow(sun, vec4(surface, 1.0), in.ground, view_z, in.position.xy);
    // The ground's own colour is what the picture shows, divided by the light that it has had.
    let sunlight = lights.directional_lights[sun].color.rgb * view.exposure / PI;
    let had = sunlight * sunlit * saturate(-dot(in.ground, beam.direction)) + environment(in.ground, 1.0) * 1.3;
    let albedo = saturate(backdrop::color_at(in.position.xy, 0.0).rgb / max(had, 0.1 * sunlight + 1e-6));
    return vec4(albedo * sunlight * clamp(in.color, vec3(0.0), vec3(GAIN)) * gathering * agreement * is_lit, 0.0);
}
