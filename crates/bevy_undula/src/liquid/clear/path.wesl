// Follows one ray from the camera through a vessel, and gathers the light along it.

import bevy_undula::liquid::clear::backdrop;
import bevy_undula::liquid::clear::backdrop::{Gathered, Sight};
import bevy_undula::liquid::clear::foam;
import bevy_undula::liquid::froth::{TAU, blotches, sway};
import bevy_undula::liquid::clear::lens::{
    AXIS, CAVITY, CENTER, COLOR, FOAM, IN_GLASS, IN_LIQUID, LIQUID, OUTSIDE, SPLASH, TOP, Crossing, Ray, absorption, cross_over,
    field, index_of, lens, met_by, next_crossing, scattering,
};
import bevy_undula::liquid::lighting::{brightest, environment};
import bevy_undula::params::params::{row, sample_color_map};

const MOST_CROSSINGS = 11;
// A ray that carries less of the pixel than this is given up.
const UNSEEN: f32 = 0.01;
// After this many crossings a ray rattles in the wall, and where it goes says little of its neighbours.
const SURE_CROSSINGS = 6;
// The share of the light on a strongly coloured, clear liquid that it sends back.
const HAZE: f32 = 0.16;
// Below this density, the colour turns flat.
const FLAT_DENSITY = 0.1;

// One pixel's ray, and what it has met.
struct Path {
    ray: Ray,
    // The share of the light from ahead that reaches the eye.
    weight: vec3<f32>,
    sight: Sight,
    gathered: Gathered,
    // The colour of the foam and cloudiness on the way, and the weighted sums of their places and normals.
    matte: vec3<f32>,
    matte_place: vec4<f32>,
    matte_normal: vec3<f32>,
    // The angle over which frost and cloudiness have spread it, in radians.
    spread: f32,
    // Whether it has been in the liquid.
    is_tinted: bool,
}

// The first boundary that reflects a ray.
struct Mirror {
    position: vec3<f32>,
    normal: vec3<f32>,
    reflectance: vec3<f32>,
    // That of the medium beyond; 0 if the ray has met no such boundary.
    ior: f32,
}

// Takes the vessel at rest to where effects have put it, about the pixel.
struct Placement {
    rest: vec3<f32>,
    world: vec3<f32>,
    turn: mat3x3<f32>,
}

var<private> placement: Placement;
var<private> pixel_width: f32;
// The direction in which the camera looks through the pixel.
var<private> line_of_sight: vec3<f32>;

fn in_world(position: vec3<f32>) -> vec3<f32> {
    return placement.world + placement.turn * (position - placement.rest);
}

fn add_matte(path: ptr<function, Path>, color: vec3<f32>, position: vec3<f32>, normal: vec3<f32>) {
    let amount = brightest(color);
    (*path).matte += color;
    (*path).matte_place += vec4(position, 1.0) * amount;
    (*path).matte_normal += normal * amount;
}

// The liquid's colour at a point, with its texture wrapped around the vessel's axis.
fn liquid_color(position: vec3<f32>) -> vec3<f32> {
    var color = row(lens.look + COLOR).rgb;
    let map = row(lens.look + LIQUID).w;
    if map >= 0.0 {
        let axis = row(lens.look + AXIS).xyz;
        let offset = position * lens.frame - row(lens.look + CENTER).xyz;
        let side = select(vec3(0.0, 1.0, 0.0), vec3(1.0, 0.0, 0.0), axis.x == 0.0);
        let around = atan2(dot(offset, side), dot(offset, cross(side, normalize(axis)))) / TAU + 0.5;
        color *= sample_color_map(u32(map), vec2(around, clamp(0.5 - dot(offset, axis), 0.002, 0.998))).rgb;
    }
    return color;
}

// The light of a stretch of glowing liquid, given its middle. It is brightest and palest at the heart, and has slow wisps.
fn glow(color: vec3<f32>, middle: vec3<f32>, span: f32) -> vec3<f32> {
    let from_wall = saturate(-2.2 * field(middle, CAVITY).w / lens.field_width);
    let from_surface = saturate(-4.0 * dot(lens.surface, vec4(middle, 1.0)) / lens.liquid_width);
    let drift = 0.06 * sway(TAU * (lens.time / 8.0 + vec3(0.0, 0.33, 0.67)));
    let wisps = 1.0 + 0.25 * blotches(middle / lens.liquid_width * 0.28 + drift);
    let heart = from_wall * mix(0.45, 1.0, from_surface) * wisps;
    // Cloudy liquid hides its depth.
    let share = mix(1.0, saturate(1.5 * span / lens.liquid_width), row(lens.look + TOP).w);
    return pow(color, vec3(mix(1.6, 0.7, saturate(heart)))) * (0.22 + 1.2 * heart * heart) * share;
}

// Takes the ray `span` through the liquid, which it has entered through a face with the outward `normal`.
fn pass_liquid(path: ptr<function, Path>, span: f32, normal: vec3<f32>) {
    let start = (*path).ray.position;
    let color = liquid_color(start);
    let top = row(lens.look + TOP);
    let liquid = row(lens.look + LIQUID);
    let absorbed = absorption(color, lens.liquid_width) * row(lens.look + COLOR).w;
    let scattered = scattering(top.w);
    let is_stirred = lens.foam > 0.0 || liquid.z > 0.0 || row(lens.slot + SPLASH).w > 0.0;
    if is_stirred && lens.liquid_width > 24.0 * pixel_width {
        let bubble = foam::bubbles(start, (*path).ray.direction, span, pixel_width);
        let reaching = exp(-(0.6 * absorbed + scattered) * bubble.y);
        add_matte(path, (*path).weight * reaching * bubble.x * row(lens.look + FOAM).rgb, start, normalize(normal + lens.up));
        (*path).gathered.light += (*path).weight * bubble.x * row(lens.look + FOAM).rgb * liquid.y;
        (*path).weight *= 1.0 - bubble.x * exp(-scattered * bubble.y);
    }
    let cloudiness = 1.0 - exp(-scattered * span);
    // No dye is quite clear. Without its haze, a drink would be lost against the dark.
    let haze = HAZE * (1.0 - exp(-brightest(absorbed) * span));
    let albedo = select(color, top.rgb, dot(normal, lens.surface.xyz) > 0.95);
    // Light that has been scattered about comes out on all sides, so the shaded side is not dark.
    add_matte(path, (*path).weight * albedo * max(cloudiness, haze), start, normalize(normal + mix(1.2, 0.4, cloudiness) * lens.up));
    (*path).spread += 0.15 * cloudiness;
    // With no density the colour does not deepen, but is still there.
    if !(*path).is_tinted {
        (*path).weight *= mix(color, vec3(1.0), saturate(row(lens.look + COLOR).w / FLAT_DENSITY));
        (*path).is_tinted = true;
    }
    if liquid.y > 0.0 {
        (*path).gathered.light += (*path).weight * liquid.y * glow(color, start + (*path).ray.direction * span / 2.0, span);
    }
    (*path).weight *= exp(-(absorbed + scattered) * span);
}

// Adds a guess at what lies in a direction, for light that is not followed there.
fn add_guess(path: ptr<function, Path>, direction: vec3<f32>, weight: vec3<f32>, roughness: f32) {
    let pictured = backdrop::pictured_share(direction, line_of_sight, lens.up);
    let seen = backdrop::glimpse(in_world((*path).ray.position), direction, 2.0 * lens.size, blur_of(path));
    var gathered = (*path).gathered;
    backdrop::add_picture(&gathered, seen, weight * pictured);
    gathered.light += environment(direction, roughness) * weight * (1.0 - pictured);
    (*path).gathered = gathered;
}

// In pixels, for what lies some way behind the vessel.
fn blur_of(path: ptr<function, Path>) -> f32 {
    return (*path).spread * lens.width / pixel_width;
}

// Follows the ray from its `first` crossing until it has left the vessel or has met something in it.
// The first reflection is left to the caller.
fn trace(path: ptr<function, Path>, first: Crossing, glass_absorption: vec3<f32>, roughness: f32) -> Mirror {
    var ray = (*path).ray;
    var crossing = first;
    var mirror = Mirror(ray.position, -first.normal, vec3(0.0), 0.0);
    for (var count = 0; count < MOST_CROSSINGS; count++) {
        if ray.medium == IN_LIQUID || crossing.beyond == IN_LIQUID {
            let is_surface = dot(crossing.normal, lens.surface.xyz) * select(-1.0, 1.0, ray.medium == IN_LIQUID) > 0.5
                && ray.medium != IN_GLASS && crossing.beyond != IN_GLASS;
            let outward = crossing.normal * select(-1.0, 1.0, ray.medium == IN_LIQUID);
            if foam::head() > 0.0 || row(lens.slot + SPLASH).w > 0.0 {
                let here = foam::foam_at(ray.position, is_surface, pixel_width);
                let color = row(lens.look + FOAM).rgb * here.shade * here.cover * (*path).weight;
                add_matte(path, color, ray.position, normalize(outward + 0.7 * lens.up));
                (*path).gathered.light += 0.6 * color * row(lens.look + COLOR).rgb * row(lens.look + LIQUID).y;
                (*path).weight *= 1.0 - here.cover;
                if is_surface {
                    crossing.normal = normalize(crossing.normal + foam::splash_slope(ray.position));
                }
            }
        }
        let incoming = ray.direction;
        let ior = index_of(crossing.beyond) / index_of(ray.medium);
        var reflected = (*path).weight * cross_over(&ray, crossing);
        var guessed = placement.turn * reflect(incoming, crossing.normal);
        if count >= SURE_CROSSINGS {
            reflected = (*path).weight / f32(MOST_CROSSINGS - count);
            guessed = line_of_sight;
        }
        (*path).ray = ray;
        if mirror.ior == 0.0 && ior > 1.0 {
            mirror = Mirror(ray.position, -met_by(crossing.normal, incoming), reflected, ior);
        } else if brightest(reflected) > UNSEEN {
            add_guess(path, guessed, reflected, roughness);
        }
        (*path).weight -= reflected;
        if ray.medium == OUTSIDE || brightest((*path).weight) < UNSEEN {
            break;
        }

        let entered = -crossing.normal;
        crossing = next_crossing(ray);
        var span = crossing.distance;
        if ray.medium == IN_GLASS {
            (*path).weight *= exp(-glass_absorption * span);
            // The slightest error between the two faces of a thin wall would ripple all that is seen through it.
            let is_parallel = smoothstep(0.85, 0.92, -dot(entered, crossing.normal)) * row(lens.look + AXIS).w;
            crossing.normal = normalize(mix(crossing.normal, -entered, is_parallel * (1.0 - smoothstep(0.06, 0.12, span / lens.width))));
        } else {
            (*path).sight = backdrop::march_between((*path).sight, in_world(ray.position), in_world(ray.position + ray.direction * span));
            span *= (*path).sight.share;
        }
        if ray.medium == IN_LIQUID {
            pass_liquid(path, span, entered);
        }
        ray.position += ray.direction * span;
        (*path).ray = ray;
        if (*path).sight.has_hit {
            break;
        }
    }
    return mirror;
}

// Adds what the ray meets in the end.
fn leave(path: ptr<function, Path>, roughness: f32) {
    let direction = placement.turn * (*path).ray.direction;
    let position = in_world((*path).ray.position);
    var blur = 0.3 * blur_of(path);
    var pictured = 1.0;
    if !(*path).sight.has_hit {
        // From a little way back, so that a label on the glass is met too.
        let start = position - direction * (0.02 * lens.width);
        (*path).sight = backdrop::march_away((*path).sight, start, direction, 2.0 * lens.size, lens.width);
        blur = blur_of(path) * clamp(distance(backdrop::position_at((*path).sight.pixel), position) / lens.width, 0.3, 2.0);
        pictured = max(f32((*path).sight.has_hit), backdrop::pictured_share(direction, line_of_sight, lens.up));
    }
    var gathered = (*path).gathered;
    backdrop::add_picture(&gathered, backdrop::color_at(backdrop::unhidden((*path).sight), blur), (*path).weight * pictured);
    if pictured < 1.0 {
        gathered.light += environment(direction, roughness) * (*path).weight * (1.0 - pictured);
    }
    (*path).gathered = gathered;
}
