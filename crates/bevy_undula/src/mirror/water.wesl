// How water looks: its fine ripples, its body, and the sky in it.

import bevy_pbr::render::{mesh_view_bindings::{lights, view}, pbr_functions, pbr_types};

const TAU = 6.2831855;
const RIPPLE_LAYERS = 4;
// Each layer of ripples is this much finer than the one before it.
const RIPPLE_STEP = 2.13;
// About the slope of the first, at a steepness of 1, and the share of that which each finer one keeps.
const RIPPLE_SLOPE = 0.1;
const SLOPE_KEPT = 0.8;
// Cells of noise to a ripple's length: along its way, and along its crest.
const CELLS = vec2(2.0, 1.0);
// The cosine and sine of the angle between the layers' headings.
const TURN = vec2(0.8, 0.6);

// Water sends back this share of what its material would when dry.
const WET_ALBEDO = 0.4;
// Bevy's measure of the 2% that water reflects when seen straight on.
const REFLECTANCE = 0.35;
const SMOOTHEST = 0.13;

struct Ripples {
    slope: vec2<f32>,
    // The mean square of the slope of those that are too fine for the pixel.
    unresolved: f32,
}

// A corner's gradient, which goes round an ellipse of its own as the unit vector `phase` turns.
fn gradient(corner: vec2<i32>, phase: vec2<f32>) -> vec2<f32> {
    var bits = (u32(corner.x) * 0x9e3779b1u) ^ (u32(corner.y) * 0x85ebca6bu);
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du;
    let axes = unpack4x8snorm(bits ^ (bits >> 16u));
    return axes.xy * phase.x + axes.zw * phase.y;
}

// The slope of gradient noise. Unlike a sum of waves, it shows no lattice.
fn noise_slope(place: vec2<f32>, phase: vec2<f32>) -> vec2<f32> {
    let cell = vec2<i32>(floor(place));
    let inside = fract(place);
    let fade = inside * inside * (3.0 - 2.0 * inside);
    let fade_slope = 6.0 * inside * (1.0 - inside);
    var slope = vec2(0.0);
    for (var number = 0; number < 4; number++) {
        let corner = vec2(number & 1, number >> 1u);
        let side = vec2<f32>(corner);
        let own = gradient(cell + corner, phase);
        let weight = mix(1.0 - fade, fade, side);
        slope += own * weight.x * weight.y + dot(own, inside - side) * (2.0 * side - 1.0) * fade_slope * weight.yx;
    }
    return slope;
}

// `place` and `pixel_width` are in lengths of the longest. They repeat as `scroll` goes from 0 to 1.
fn ripples(place: vec2<f32>, pixel_width: f32, scroll: f32) -> Ripples {
    var out: Ripples;
    var heading = vec2(0.28, 0.96);
    var frequency = 1.0;
    var steepness = RIPPLE_SLOPE;
    for (var layer = 0; layer < RIPPLE_LAYERS; layer++) {
        // Finer ones swing faster, by a whole number of turns.
        let angle = TAU * scroll * f32(2 + layer);
        let to_cells = mat2x2(heading * CELLS.x, vec2(-heading.y, heading.x) * CELLS.y);
        let slope = to_cells * noise_slope(place * frequency * to_cells + 7.3 * f32(layer), vec2(cos(angle), sin(angle)));
        let resolved = saturate(1.6 - 6.0 * pixel_width * frequency);
        out.slope += slope * (steepness * resolved);
        out.unresolved += 0.5 * steepness * steepness * (1.0 - resolved * resolved);
        heading = vec2(TURN.x * heading.x - TURN.y * heading.y, TURN.y * heading.x + TURN.x * heading.y);
        frequency *= RIPPLE_STEP;
        steepness *= SLOPE_KEPT;
    }
    return out;
}

// The share of the light that it reflects. It is more than real water's, whose body is far darker than a painted one.
fn reflectance(cosine: f32) -> f32 {
    return 0.08 + 0.92 * pow(1.0 - cosine, 3.3);
}

// A sky that has this colour at the horizon, and a deeper one overhead. `climb` is the sine of a ray's elevation.
fn sky(horizon: vec3<f32>, climb: f32) -> vec3<f32> {
    let brightest = max(max(horizon.r, horizon.g), max(horizon.b, 1e-4));
    return mix(horizon, horizon * horizon / brightest * 0.6, sqrt(saturate(climb)));
}

// What comes from below the surface, with the glints of lights on it. `crest` is 1 at the highest that it can rise.
fn body(surface: pbr_types::PbrInput, unresolved: f32, crest: f32) -> vec3<f32> {
    var pbr = surface;
    let color = pbr.material.base_color.rgb;
    pbr.material.base_color = vec4(color * WET_ALBEDO, 1.0);
    pbr.material.reflectance = vec3(REFLECTANCE);
    pbr.material.perceptual_roughness = pow(pow(SMOOTHEST, 4.0) + unresolved, 0.25);
    pbr.diffuse_occlusion = vec3(1.0);
    // The mirror's picture has the surroundings already.
    pbr.specular_occlusion = 0.0;
    var light = pbr_functions::apply_pbr_lighting(pbr).rgb;
    if lights.n_directional_lights > 0u {
        // The sun shines through a crest, which is thin enough to let green pass.
        let sun = &lights.directional_lights[0];
        let behind = saturate(0.6 - 0.4 * dot(pbr.V, (*sun).direction_to_light));
        let thin = sqrt(color * color.rgg);
        light += thin * (*sun).color.rgb * view.exposure * (0.5 * crest * crest * behind * behind);
    }
    return pbr_functions::main_pass_post_lighting_processing(pbr, vec4(light, 1.0)).rgb;
}
