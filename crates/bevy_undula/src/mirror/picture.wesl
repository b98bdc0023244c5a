// Finds what a ray from a mirror meets, in the two pictures that `reflection.wesl` has made.

import bevy_pbr::render::mesh_view_bindings::view;
// `material.rs` binds the reflection's two pictures in the places of two textures that it has no use for.
import bevy_pbr::render::pbr_bindings::{emissive_texture as colors, emissive_sampler as smoothly, occlusion_texture as heights};
import bevy_undula::params::params::{row, sample_map};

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
const SURFACE = 12u; // the plane's level, how far off it the face lies, `ripples`, ripples to a tile of noise
const SKY = 13u; // the camera's clear colour, and how high the surface can rise

// As a share of the screen's height. The reflection is drawn with a margin for this.
const WIDEST_BLUR = 0.06;
// The stored height of the sky.
const FAR = 64.0;
// A bent ray is followed in steps of this many pixels, or in longer ones if it would take more than the most.
const STEP_PIXELS = 4.0;
const MOST_STEPS = 32.0;
// It has hit if it comes within this many pixels of where it would.
const HIT_PIXELS = 1.0;

struct Reflected {
    color: vec4<f32>,
    height: f32,
}

fn depth_of(slot: u32, point: vec3<f32>) -> f32 {
    return dot(row(slot + CLIP_W), vec4(point, 1.0));
}

fn uv_of(slot: u32, point: vec3<f32>) -> vec2<f32> {
    let at = vec4(point, 1.0);
    return vec2(dot(row(slot + CLIP_X), at), -dot(row(slot + CLIP_Y), at)) / max(depth_of(slot, point), 1e-12) * 0.5 + 0.5;
}

// Folds what lies outside the drawn part back into it. A clamp would smear the border.
fn folded(part: vec4<f32>, uv: vec2<f32>) -> vec2<f32> {
    return max(part.zw - abs(part.zw - part.xy - abs(uv - part.xy)), part.xy);
}

fn drawn(slot: u32, uv: vec2<f32>) -> vec2<f32> {
    return folded(row(slot + DRAWN), uv);
}

// The least of four texels, so that an object's soft edge counts as the object.
fn height_at(uv: vec2<f32>) -> f32 {
    let four = textureGather(0, heights, smoothly, uv);
    return min(min(four.x, four.y), min(four.z, four.w));
}

fn sharp(uv: vec2<f32>, needs_height: bool) -> Reflected {
    var reflected = Reflected(textureSampleLevel(colors, smoothly, uv, 0.0), 0.0);
    if needs_height {
        reflected.height = height_at(uv);
    }
    return reflected;
}

// A ray, as the line that it makes in the picture.
struct Line {
    start: vec2<f32>,
    shift: vec2<f32>,
    start_height: f32,
    rise: f32,
    // The depth of its start over that of its end.
    nearness: f32,
    // The drawn part of the picture.
    part: vec4<f32>,
}

// The share of the line at which the ray is as high as what the picture shows at `share`. Where they agree, it hits.
fn reaches(line: Line, share: f32) -> f32 {
    let height = height_at(folded(line.part, line.start + line.shift * share));
    let along = min((height - line.start_height) / line.rise, 1.0);
    // It is below 0 for what lies between the picture's camera and the ray's start.
    let ahead = max(along, 0.0);
    return along / (ahead + (1.0 - ahead) * line.nearness);
}

struct Hit {
    uv: vec2<f32>,
    // Whether nearer things hide the whole ray from the picture's camera. Then `uv` shows one of those.
    is_hidden: bool,
}

// Where the picture shows what a ray from `point` meets. `direction` leads away from the plane.
fn traced(slot: u32, point: vec3<f32>, direction: vec3<f32>) -> Hit {
    let normal = row(slot + PLANE).xyz;
    let scales = row(slot + SCALES);
    var line: Line;
    line.start = uv_of(slot, point);
    line.start_height = (dot(normal, point) - row(slot + SURFACE).x) / scales.y;
    // A parallel view has no point where its rays vanish.
    let is_limited = row(slot + FLAGS).x != 0.0 || all(row(slot + CLIP_W).xyz == vec3(0.0));
    line.rise = max(select(FAR, 1.0 / scales.x, is_limited) - line.start_height, 1e-3);
    let end = point + direction * (line.rise * scales.y / dot(normal, direction));
    line.nearness = depth_of(slot, point) / max(depth_of(slot, end), 1e-12);
    line.shift = clamp(uv_of(slot, end) - line.start, vec2(-1.0), vec2(1.0));

    line.part = row(slot + DRAWN);
    let pixels = max(length(line.shift * vec2<f32>(textureDimensions(colors))), 1e-3);
    let steps = min(ceil(pixels / STEP_PIXELS), MOST_STEPS);
    let stride = 1.0 / steps;
    let tolerance = max(HIT_PIXELS / pixels, 0.25 * stride);
    var before = reaches(line, 0.0);
    // If an object hides what the ray meets, the farthest thing along the line stands in for it.
    var farthest = vec2(before, 0.0);
    for (var step = 1.0; step <= steps; step += 1.0) {
        let low = (step - 1.0) * stride;
        let high = step * stride;
        let now = reaches(line, high);
        // Also what the last step saw, since the ray may have met that before the line left its outline.
        let nearest = min(select(2.0, before, before >= low - tolerance), now);
        if nearest <= high + 1e-5 && nearest > low - stride {
            var guess = clamp(nearest, low, high);
            // On a surface that slopes, the ray gets there a little earlier or later.
            let second = reaches(line, guess);
            guess = select(guess, 0.5 * (guess + second), abs(second - guess) < stride);
            if abs(reaches(line, guess) - guess) <= tolerance {
                return Hit(folded(line.part, line.start + line.shift * guess), false);
            }
        }
        if now >= farthest.x {
            farthest = vec2(now, high);
        }
        before = now;
    }
    return Hit(folded(line.part, line.start + line.shift * farthest.y), farthest.x < 0.0);
}

// A world point in tiles of noise.
fn noise_place(slot: u32, point: vec3<f32>) -> vec2<f32> {
    return vec2(dot(row(slot + NOISE_U), vec4(point, 1.0)), dot(row(slot + NOISE_V), vec4(point, 1.0)));
}

// The share of the full ripple for what is drawn at `uv`.
fn sway_at(slot: u32, uv: vec2<f32>) -> f32 {
    return mix(1.0, saturate(height_at(drawn(slot, uv)) * row(slot + SCALES).x), row(slot + SHIFT_V).w);
}

// Each reflected point moves by its own sway, so this looks along the full shift for the one that lands here.
fn rippled(slot: u32, point: vec3<f32>, uv: vec2<f32>) -> vec2<f32> {
    let place = noise_place(slot, point);
    let scroll = row(slot + LOOK).xy;
    let noise = u32(row(slot + FLAGS).z);
    let waves = vec2(
        sample_map(noise, place + vec2(scroll.x, 0.0)).r,
        sample_map(noise, place + vec2(0.0, scroll.y)).r,
    ) - row(slot + SHIFT_U).w;
    let shift = uv_of(slot, point + row(slot + SHIFT_U).xyz * waves.x + row(slot + SHIFT_V).xyz * waves.y) - uv_of(slot, point);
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

// A rough mirror spreads each ray over a cone, so the blur grows with the way from the mirror to the object.
fn blurred(slot: u32, point: vec3<f32>, uv: vec2<f32>, roughness: f32, cosine: f32) -> Reflected {
    let scales = row(slot + SCALES);
    let screen = view.viewport.w * scales.w;
    let widest = WIDEST_BLUR * scales.z * screen;
    let spread = roughness * roughness * scales.z * view.clip_from_view[1][1] * screen / 2.0;
    let is_orthographic = view.clip_from_view[3].w == 1.0;
    var height = FAR;
    var radius = select(min(spread, widest), widest, is_orthographic);
    for (var round = 0; round < 3; round++) {
        let nearby = textureSampleLevel(heights, smoothly, uv, log2(max(radius, 1.0)));
        height = select(height, nearby.g / nearby.b, nearby.b > 1e-4);
        let way = height * scales.y / cosine;
        radius = min(spread * way / select(way + distance(point, view.world_position), 1.0, is_orthographic), widest);
    }

    // Seen at a slant, the cone is narrow across the line of sight, which makes the streaks of a wet road.
    let size = vec2<f32>(textureDimensions(colors));
    let upward = (uv_of(slot, point + row(slot + PLANE).xyz * 0.01 * distance(point, view.world_position)) - uv_of(slot, point)) * size;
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
