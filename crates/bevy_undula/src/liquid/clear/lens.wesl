// Follows rays through a vessel: its glass, the air in it and its liquid.
//
// Positions are measured from the object's origin, along the world's axes and in its units.

import bevy_undula::liquid::froth::ripples;
import bevy_undula::params::params::row;

@group(constants::MATERIAL_BIND_GROUP) @binding(3) var fields: texture_3d<f32>;
@group(constants::MATERIAL_BIND_GROUP) @binding(4) var field_sampler: sampler;

// The rows of `ClearMotion` in `params.rs`.
const FRAME = 0u; // three rows that take a direction to the object's space, each followed by a coordinate of its origin
const SURFACE = 3u; // the liquid's plane
const STIR = 4u; // ripple, foam, time, and the slot of the rows below
const SIZES = 5u; // the cavity's narrowest side, the glass's, the vessel's longest, and the glass that a ray passes
const UP = 6u; // against gravity, and whether there are waves
const SPLASH = 7u; // where a stream strikes, and how hard
const WAVES = 8u; // two rows for u and v, then the quadratic, cubic and linear factors

// The rows of `ClearLook`.
const GRID = 0u; // three rows that take a point of the object to the fields' texels
const MOUTH = 3u; // the brim's plane in the object
const TINT = 4u; // the glass's colour, and its depth
const GLASS = 5u; // index of refraction, roughness, the narrowest side in the fields' units, the slot of the texture
const COLOR = 6u; // the liquid's colour, and its density
const TOP = 7u; // the colour of an opaque surface, and the clarity
const FOAM = 8u; // colour, and the head at rest, in widths
const LIQUID = 9u; // index of refraction, glow, fizz, the slot of the texture
const CENTER = 10u; // of the cavity in the object, and whether the fields' normals differ from the mesh's
const AXIS = 11u; // of the vessel in the object, divided by the cavity's height, and whether it is one skin

const HULL: f32 = 0.0;
const CAVITY: f32 = 1.0;

// What a ray is in.
const OUTSIDE = 0u;
const IN_GLASS = 1u;
const IN_AIR = 2u;
const IN_LIQUID = 3u;

// The liquid climbs the wall over this share of the cavity's width, at this slope.
const MENISCUS = 0.014;
const MENISCUS_SLOPE = 0.6;
const MOST_STEPS = 14;
const FAR = 1e20;

struct Lens {
    slot: u32,
    look: u32,
    origin: vec3<f32>,
    // A direction times this is in the object's space, and this times a normal is a gradient in the world's.
    frame: mat3x3<f32>,
    // A position times this is a texel.
    grid: mat3x4<f32>,
    mouth: vec4<f32>,
    surface: vec4<f32>,
    liquid_width: f32,
    width: f32,
    size: f32,
    thickness: f32,
    // The width in the fields' units.
    field_width: f32,
    ripple: f32,
    foam: f32,
    time: f32,
    up: vec3<f32>,
    has_waves: bool,
    // It is 1 if the vessel's walls are drawn by another material.
    glass_ior: f32,
    liquid_ior: f32,
}

var<private> lens: Lens;

fn load_lens(slot: u32) {
    let stir = row(slot + STIR);
    let look = u32(stir.w);
    let x = row(slot + FRAME);
    let y = row(slot + FRAME + 1u);
    let z = row(slot + FRAME + 2u);
    let frame = mat3x3(x.xyz, y.xyz, z.xyz);
    let u = row(look + GRID);
    let v = row(look + GRID + 1u);
    let w = row(look + GRID + 2u);
    let grid = mat3x4(vec4(frame * u.xyz, u.w), vec4(frame * v.xyz, v.w), vec4(frame * w.xyz, w.w));
    let mouth = row(look + MOUTH);
    let sizes = row(slot + SIZES);
    let up = row(slot + UP);
    let glass = row(look + GLASS);
    lens = Lens(
        slot, look, vec3(x.w, y.w, z.w), frame, grid,
        vec4(frame * mouth.xyz, mouth.w) / length(frame * mouth.xyz),
        row(slot + SURFACE),
        sizes.x, sizes.y, sizes.z, sizes.w, glass.z,
        stir.x, stir.y, stir.z, up.xyz, up.w > 0.0,
        glass.x, row(look + LIQUID).x,
    );
}

// The gradient (xyz) and the signed distance (w) of the hull or the cavity, in the fields' units.
fn field(position: vec3<f32>, which: f32) -> vec4<f32> {
    let size = vec3<f32>(textureDimensions(fields));
    let texel = vec4(position, 1.0) * lens.grid;
    let inside = clamp(texel, vec3(0.0), vec3(size.x - 1.0));
    let stored = textureSampleLevel(fields, field_sampler, (inside + vec3(0.5, 0.5, 0.5 + which * size.x)) / size, 0.0);
    return vec4(lens.frame * stored.xyz, stored.w * lens.field_width + distance(texel, inside) * lens.field_width / size.x);
}

fn height_above_mouth(position: vec3<f32>) -> f32 {
    return dot(lens.mouth, vec4(position, 1.0));
}

// The gradient (xyz) and the height (w) of the higher modes.
fn waves(position: vec3<f32>) -> vec4<f32> {
    let u_row = row(lens.slot + WAVES);
    let v_row = row(lens.slot + WAVES + 1u);
    let square = row(lens.slot + WAVES + 2u);
    let cube = row(lens.slot + WAVES + 3u);
    let line = row(lens.slot + WAVES + 4u);
    let u = dot(u_row, vec4(position, 1.0));
    let v = dot(v_row, vec4(position, 1.0));
    let powers = vec3(u * u, u * v, v * v);
    let height = square.w + line.x * u + line.y * v + dot(square.xyz, powers) + u * dot(cube.xyz, powers) + cube.w * v * powers.z;
    let along_u = line.x + 2.0 * square.x * u + square.y * v + dot(cube.xyz * vec3(3.0, 2.0, 1.0), powers);
    let along_v = line.y + 2.0 * square.z * v + square.y * u + dot(cube.yzw * vec3(1.0, 2.0, 3.0), powers);
    return vec4(u_row.xyz * along_u + v_row.xyz * along_v, height);
}

// The gradient (xyz) and the height (w) above the liquid's surface. `cavity` is that field at the same point.
fn above_surface(position: vec3<f32>, cavity: vec4<f32>) -> vec4<f32> {
    let normal = lens.surface.xyz;
    var rise = vec4(0.0);
    if lens.has_waves {
        rise = waves(position);
    }
    if lens.ripple > 0.0 {
        let flat = position - normal * dot(position, normal);
        rise += ripples(flat / lens.liquid_width, lens.time) * vec4(vec3(1.0), lens.liquid_width) * lens.ripple;
    }
    let reach = MENISCUS * lens.liquid_width;
    let steepness = max(length(cavity.xyz), 1e-9);
    let wetting = MENISCUS_SLOPE * exp(min(cavity.w, 0.0) / (steepness * reach));
    rise += vec4(cavity.xyz / steepness, reach) * wetting;
    return vec4(normal - rise.xyz + normal * dot(normal, rise.xyz), dot(lens.surface, vec4(position, 1.0)) - rise.w);
}

fn medium_in_cavity(position: vec3<f32>, cavity: vec4<f32>) -> u32 {
    return select(IN_AIR, IN_LIQUID, above_surface(position, cavity).w < 0.0);
}

fn index_of(medium: u32) -> f32 {
    return select(select(1.0, lens.liquid_ior, medium == IN_LIQUID), lens.glass_ior, medium == IN_GLASS);
}

struct Ray {
    position: vec3<f32>,
    direction: vec3<f32>,
    medium: u32,
}

// Where a ray leaves its medium.
struct Crossing {
    distance: f32,
    // The unit normal, which points into the medium beyond.
    normal: vec3<f32>,
    beyond: u32,
}

// How far to go toward a boundary whose field is negative on this side: by Newton's method, if the ray approaches it.
fn step_toward(boundary: vec4<f32>, direction: vec3<f32>) -> f32 {
    const LEAST_RATE = 0.1;
    const LEAST_STEP = 0.15;
    let steepness = max(length(boundary.xyz), 1e-9);
    let rate = dot(boundary.xyz, direction) / steepness;
    let gap = -boundary.w / steepness;
    return select(max(gap / LEAST_RATE, LEAST_STEP * lens.width), gap / max(rate, LEAST_RATE), rate > 0.0);
}

fn next_crossing(ray: Ray) -> Crossing {
    let longest_step = max(0.45 * lens.width, lens.size / 6.0);
    let climb = dot(lens.mouth.xyz, ray.direction);
    let to_mouth = select(FAR, max(-height_above_mouth(ray.position) / climb, 0.0), climb > 1e-6);
    var travelled = 0.0;
    var wall: vec4<f32>;
    var other: vec4<f32>;
    var is_wall: bool;
    // Each medium has two boundaries: the cavity's wall, and the hull or the liquid's surface.
    for (var i = 0; i < MOST_STEPS; i++) {
        let position = ray.position + ray.direction * travelled;
        wall = field(position, CAVITY);
        if ray.medium == IN_GLASS {
            wall = -wall;
            other = field(position, HULL);
        } else {
            other = above_surface(position, wall) * select(-1.0, 1.0, ray.medium == IN_LIQUID);
        }
        let to_wall = step_toward(wall, ray.direction);
        let to_other = step_toward(other, ray.direction);
        is_wall = to_wall < to_other;
        let next = clamp(travelled + clamp(min(to_wall, to_other), -longest_step, longest_step), 0.0, to_mouth);
        let is_close = abs(next - travelled) < 0.004 * lens.width;
        travelled = next;
        if is_close {
            break;
        }
    }
    if travelled >= to_mouth {
        return Crossing(to_mouth, lens.mouth.xyz, OUTSIDE);
    }
    var beyond = OUTSIDE;
    if ray.medium == IN_GLASS && is_wall {
        beyond = medium_in_cavity(ray.position + ray.direction * travelled, -wall);
    } else if ray.medium != IN_GLASS && !is_wall {
        beyond = IN_AIR + IN_LIQUID - ray.medium;
    } else if ray.medium != IN_GLASS && lens.glass_ior > 1.0 {
        beyond = IN_GLASS;
    }
    return Crossing(travelled, normalize(select(other.xyz, wall.xyz, is_wall) + ray.direction * 1e-9), beyond);
}

// A unit normal that a ray does meet, from one that smooth shading may have turned too far.
fn met_by(normal: vec3<f32>, direction: vec3<f32>) -> vec3<f32> {
    const GRAZING = 0.02;
    return normalize(normal + direction * max(GRAZING - dot(normal, direction), 0.0));
}

// The share of unpolarised light that is reflected. `ratio` is the index of refraction before the surface over that beyond.
fn fresnel(cosine: f32, ratio: f32) -> f32 {
    let beyond_squared = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
    if beyond_squared <= 0.0 {
        return 1.0;
    }
    let beyond = sqrt(beyond_squared);
    let across = (ratio * cosine - beyond) / (ratio * cosine + beyond);
    let along = (cosine - ratio * beyond) / (cosine + ratio * beyond);
    return (across * across + along * along) / 2.0;
}

// Bends a ray into the medium beyond a boundary, or turns it back if all its light is reflected.
// Returns the share of the light that goes the other way.
fn cross_over(ray: ptr<function, Ray>, crossing: Crossing) -> f32 {
    let normal = met_by(crossing.normal, (*ray).direction);
    let ratio = index_of((*ray).medium) / index_of(crossing.beyond);
    let reflectance = fresnel(dot(normal, (*ray).direction), ratio);
    if reflectance >= 1.0 {
        (*ray).direction = reflect((*ray).direction, normal);
        return 0.0;
    }
    (*ray).direction = normalize(refract((*ray).direction, -normal, ratio) + normal * 1e-6);
    (*ray).medium = crossing.beyond;
    return reflectance;
}

// Per world unit, by the law of Beer and Lambert.
fn absorption(transmittance: vec3<f32>, length: f32) -> vec3<f32> {
    return -log(clamp(transmittance, vec3(1e-3), vec3(1.0))) / length;
}

// The same for the light that cloudiness scatters.
fn scattering(clarity: f32) -> f32 {
    return -2.0 * log(max(clarity, 1e-30)) / lens.liquid_width;
}

// The share of the light that glass keeps from what lies behind it.
const GLASS_SHADOW: f32 = 0.25;

// The same for the liquid, in quarters. A lens takes light from most of its shadow, and gathers it in the rest.
fn liquid_shadow() -> f32 {
    let clarity = row(lens.look + TOP).w;
    let passed = clarity * clarity * mix(1.0, dot(row(lens.look + COLOR).rgb, vec3(1.0 / 3.0)), saturate(row(lens.look + COLOR).w));
    return select(select(0.5, 0.75, passed < 0.2), 1.0, clarity < 0.3);
}
