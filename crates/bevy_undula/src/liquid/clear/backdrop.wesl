// Follows rays through the picture of all that has been drawn so far.

import bevy_pbr::render::{mesh_view_bindings::view, pbr_functions, pbr_types};
import bevy_undula::liquid::lighting::environment;

@group(constants::MATERIAL_BIND_GROUP) @binding(0) var backdrop_color: texture_2d<f32>;
@group(constants::MATERIAL_BIND_GROUP) @binding(1) var backdrop_depth: texture_2d<f32>;
@group(constants::MATERIAL_BIND_GROUP) @binding(2) var linear_sampler: sampler;

// What lies beyond the picture's edge is taken to mirror this share of the picture.
const FOLD = 0.25;
const HALVINGS = 5;
// A ray is followed past the outlines of this many things in one stretch.
const MOST_OUTLINES = 3.0;
const MOST_SIDESTEPS = 48;
// A ray that is within this many pixels' widths behind a surface has met it.
const TOUCHING = 5.0;

// What a ray has seen so far.
struct Sight {
    // Where it has got to in the picture.
    pixel: vec2<f32>,
    // It has passed behind all that is nearer than this depth, which only hides it now. Depth falls with distance.
    passed: f32,
    // Whether it has met a surface, and after what share of the last stretch.
    has_hit: bool,
    share: f32,
}

fn new_sight(pixel: vec2<f32>) -> Sight {
    return Sight(pixel, 1.0, false, 1.0);
}

fn pixel_of(clip: vec4<f32>) -> vec2<f32> {
    let unfolded = clip.xy / max(clip.w, 1e-9);
    let beyond = max(abs(unfolded) - 1.0, vec2(0.0));
    let folded = clamp(unfolded, vec2(-1.0), vec2(1.0)) * (1.0 - FOLD * (1.0 - abs(fract(beyond / (2.0 * FOLD)) * 2.0 - 1.0)));
    let size = view.main_pass_viewport.zw;
    return view.main_pass_viewport.xy + clamp((folded * vec2(0.5, -0.5) + 0.5) * size, vec2(0.5), size - 0.5);
}

fn depth_at(pixel: vec2<f32>) -> f32 {
    return textureLoad(backdrop_depth, vec2<i32>(pixel), 0).r;
}

// Whether a point lies behind a surface that is no nearer than `passed`.
fn is_behind(clip: vec4<f32>, passed: f32) -> bool {
    let depth = depth_at(pixel_of(clip));
    return clip.z < depth * clip.w && depth <= passed;
}

fn unproject(device: vec3<f32>) -> vec3<f32> {
    let position = view.world_from_clip * vec4(device, 1.0);
    return position.xyz / position.w;
}

// The world position of what a pixel shows.
fn position_at(pixel: vec2<f32>) -> vec3<f32> {
    let device = ((floor(pixel) + 0.5 - view.main_pass_viewport.xy) / view.main_pass_viewport.zw - 0.5) * vec2(2.0, -2.0);
    return unproject(vec3(device, max(depth_at(pixel), 1e-9)));
}

// `blur` is in pixels.
fn color_at(pixel: vec2<f32>, blur: f32) -> vec4<f32> {
    let size = view.main_pass_viewport.zw;
    let margin = min(vec2(0.5 + 1.5 * blur), size / 2.0);
    let inside = clamp(pixel, view.main_pass_viewport.xy + margin, view.main_pass_viewport.xy + size - margin);
    return textureSampleLevel(backdrop_color, linear_sampler, inside / vec2<f32>(textureDimensions(backdrop_color)), log2(1.0 + blur));
}

// Follows a ray between two points of clip space, until it meets a surface. Surfaces count as `thickness` deep.
fn march(before: Sight, start: vec4<f32>, end: vec4<f32>, steps: f32, thickness: f32) -> Sight {
    var passed = before.passed;
    var reached = 0.0;
    for (var step = 0.0; step < steps + MOST_OUTLINES && reached < 1.0; step += 1.0) {
        var behind = min(reached + 1.0 / steps, 1.0);
        if !is_behind(mix(start, end, behind), passed) {
            reached = behind;
            continue;
        }
        for (var halving = 0; halving < HALVINGS; halving++) {
            let middle = (reached + behind) / 2.0;
            if is_behind(mix(start, end, middle), passed) {
                behind = middle;
            } else {
                reached = middle;
            }
        }
        // The ray has gone into the surface, or has done so while it was hidden, or has only passed behind its outline.
        let clip = mix(start, end, behind);
        let last = mix(start, end, reached);
        let device = clip.xyz / clip.w;
        let position = unproject(device);
        let pixel_width = distance(position, unproject(device + vec3(2.0 / view.main_pass_viewport.z, 0.0, 0.0)));
        let gap = distance(position, unproject(vec3(device.xy, depth_at(pixel_of(clip)))));
        let was_hidden = depth_at(pixel_of(last)) > passed;
        if was_hidden || gap < thickness + TOUCHING * pixel_width + distance(position, unproject(last.xyz / last.w)) {
            return Sight(pixel_of(clip), passed, true, behind);
        }
        // A margin takes in the rest of a slanted or round thing that it is passing.
        passed = mix(device.z, depth_at(pixel_of(clip)), 0.1);
        reached = behind;
    }
    return Sight(pixel_of(end), passed, false, 1.0);
}

// Moves a pixel on the outline of a near thing into that thing, or it would bring a halo of what lies behind.
fn off_outline(pixel: vec2<f32>, low: vec2<f32>, high: vec2<f32>) -> vec2<f32> {
    const SIDESTEP = vec2(1.5, 0.0);
    const FARTHER = 0.93;
    let own = depth_at(pixel) * FARTHER;
    let is_open_left = depth_at(max(pixel - SIDESTEP, low)) < own;
    let is_open_right = depth_at(min(pixel + SIDESTEP, high)) < own;
    return pixel + SIDESTEP * (f32(is_open_left) - f32(is_open_right));
}

// The pixel that stands in for a ray's: the closest beside it that nothing nearer hides.
fn unhidden(sight: Sight) -> vec2<f32> {
    let low = view.main_pass_viewport.xy + 0.5;
    let high = low + view.main_pass_viewport.zw - 1.0;
    // Filtering takes in the pixels around, so they must be clear too.
    var hidden = 0.0;
    for (var corner = 0u; corner < 4u; corner++) {
        let offset = vec2(f32(corner & 1u), f32(corner >> 1u)) - 0.5;
        hidden = max(hidden, depth_at(clamp(sight.pixel + offset, low, high)));
    }
    if hidden <= sight.passed {
        return off_outline(sight.pixel, low, high);
    }
    var span = 1.0;
    for (var attempt = 0; attempt < MOST_SIDESTEPS; attempt++) {
        // Left, right, up and down, ever farther. A vessel's things mostly stand upright, so sideways goes faster.
        let way = select(vec2(1.0, 0.0), vec2(0.0, 0.4), (attempt & 2) != 0) * select(-1.0, 1.0, (attempt & 1) != 0);
        let beside = clamp(sight.pixel + way * span, low, high);
        let beyond = clamp(beside + normalize(way) * 1.5, low, high);
        if max(depth_at(beside), depth_at(beyond)) <= sight.passed {
            return beyond;
        }
        span *= select(1.0, 1.7, (attempt & 3) == 3);
    }
    return sight.pixel;
}

// One step for each `spacing` pixels between two points of clip space.
fn steps_between(start: vec4<f32>, end: vec4<f32>, spacing: f32, most: f32) -> f32 {
    let span = (start.xy / max(start.w, 1e-9) - end.xy / max(end.w, 1e-9)) * view.main_pass_viewport.zw / 2.0;
    return clamp(ceil(length(span) / spacing), 1.0, most);
}

// A ray that starts a stretch behind something has passed that.
fn passing(before: Sight, start: vec4<f32>) -> Sight {
    let depth = depth_at(pixel_of(start));
    let own = start.z / start.w;
    let is_hidden = depth > own && before.passed < 1.0;
    return Sight(before.pixel, select(1.0, mix(own, depth, 0.1), is_hidden), false, 1.0);
}

// Follows a short stretch of a ray, as within a vessel.
fn march_between(before: Sight, start: vec3<f32>, end: vec3<f32>) -> Sight {
    let first = view.clip_from_world * vec4(start, 1.0);
    let last = view.clip_from_world * vec4(end, 1.0);
    return march(passing(before, first), first, last, steps_between(first, last, 2.5, 32.0), 0.0);
}

// Follows a ray without end. Half of its steps lie within `reach`. `size` is that of the things that it may meet.
fn march_away(before: Sight, start: vec3<f32>, direction: vec3<f32>, reach: f32, size: f32) -> Sight {
    let first = view.clip_from_world * vec4(start, 1.0);
    // Mixing a point with a direction runs to infinity. A ray that comes toward the eye stops short of that.
    var last = view.clip_from_world * vec4(direction * reach, 0.0) + first * 1e-3;
    let least_w = first.w * 1e-3;
    if last.w < least_w {
        last = mix(first, last, 0.9 * (first.w - least_w) / (first.w - last.w));
    }
    return march(passing(before, first), first, last, max(steps_between(first, last, 10.0, 24.0), 3.0), 0.3 * size);
}

// How much the picture can tell of a direction: it shows what lies ahead, and the floor goes on under the eye.
fn pictured_share(direction: vec3<f32>, ray: vec3<f32>, up: vec3<f32>) -> f32 {
    return max(smoothstep(0.1, 0.6, dot(direction, ray)), smoothstep(0.0, 0.15, -dot(direction, up)));
}

// A guess at what lies in a direction, for a faint reflection. It is the picture some way along, unless that is hidden.
fn glimpse(position: vec3<f32>, direction: vec3<f32>, reach: f32, blur: f32) -> vec4<f32> {
    let here = view.clip_from_world * vec4(position, 1.0);
    var there = here + view.clip_from_world * vec4(direction * reach, 0.0);
    there.w = max(there.w, 0.2 * here.w);
    return color_at(pixel_of(there), blur);
}

// A pixel's light, as it builds up along a ray.
struct Gathered {
    // What still has to be fogged and tone-mapped.
    light: vec3<f32>,
    // What was taken from the picture, which has been through that, and the share of the pixel that it makes up.
    picture: vec3<f32>,
    picture_share: vec3<f32>,
    // The share of the pixel through which nothing at all is seen.
    emptiness: f32,
}

fn add_picture(gathered: ptr<function, Gathered>, color: vec4<f32>, weight: vec3<f32>) {
    (*gathered).picture += color.rgb * weight;
    (*gathered).picture_share += weight;
    (*gathered).emptiness += (1.0 - color.a) * dot(weight, vec3(1.0 / 3.0));
}

fn finish(gathered: Gathered, pbr: pbr_types::PbrInput) -> vec4<f32> {
    var picture = gathered.picture;
    // The fog before the glass is in the picture too, and must count once.
    @if(DISTANCE_FOG)
    picture -= gathered.picture_share * pbr_functions::main_pass_post_lighting_processing(pbr, vec4(0.0, 0.0, 0.0, 1.0)).rgb;
    let light = pbr_functions::main_pass_post_lighting_processing(pbr, vec4(gathered.light, 1.0)).rgb;
    return vec4(max(light + picture, vec3(0.0)), saturate(1.0 - gathered.emptiness));
}

// A smooth, colourless surface at a pixel. `eye` is the unit direction to the camera.
fn surface_input(pixel: vec4<f32>, position: vec3<f32>, normal: vec3<f32>, eye: vec3<f32>, mesh_flags: u32) -> pbr_types::PbrInput {
    var pbr = pbr_types::pbr_input_new();
    pbr.material.flags = pbr_types::STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT;
    pbr.material.base_color = vec4(0.0, 0.0, 0.0, 1.0);
    pbr.material.perceptual_roughness = 0.0;
    pbr.flags = mesh_flags;
    pbr.frag_coord = pixel;
    pbr.world_position = vec4(position, 1.0);
    pbr.world_normal = normal;
    pbr.N = normal;
    pbr.V = eye;
    pbr.is_orthographic = view.clip_from_view[3].w == 1.0;
    return pbr;
}

// What Bevy's lights shine on in one pixel: a surface that mirrors, and foam or cloudiness.
struct Lit {
    mirror: pbr_types::PbrInput,
    // Its index of refraction, or 0 if there is none, and its reflectance at this angle.
    ior: f32,
    reflectance: vec3<f32>,
    matte: vec3<f32>,
    matte_position: vec3<f32>,
    matte_normal: vec3<f32>,
}

// Adds the light on them. The mirror shows the environment as Bevy has it, and the picture where that knows better.
fn add_lighting(gathered: ptr<function, Gathered>, lit: Lit, up: vec3<f32>, reach: f32) {
    var pbr = lit.mirror;
    let direction = reflect(-pbr.V, pbr.N);
    let pictured = pictured_share(direction, -pbr.V, up) * (1.0 - pbr.material.perceptual_roughness);
    add_picture(gathered, glimpse(pbr.world_position.xyz, direction, reach, 0.0), lit.reflectance * pictured);
    // Bevy's reflectance of 1 is 16% head on.
    pbr.material.reflectance = vec3((lit.ior - 1.0) / (lit.ior + 1.0) / 0.4);
    pbr.specular_occlusion = 1.0 - pictured;
    pbr.diffuse_occlusion = vec3(1.0 - pictured);
    var weight = vec3(f32(lit.ior > 0.0));
    // A loop, since each call of Bevy's lighting makes the shader much longer to compile.
    for (var left = select(1, 2, any(lit.matte > vec3(1e-3))); left > 0; left--) {
        (*gathered).light += max(pbr_functions::apply_pbr_lighting(pbr).rgb, vec3(0.0)) * weight;
        pbr = surface_input(pbr.frag_coord, lit.matte_position, lit.matte_normal, pbr.V, pbr.flags);
        pbr.material.base_color = vec4(1.0);
        pbr.material.reflectance = vec3(0.0);
        pbr.material.perceptual_roughness = 1.0;
        weight = lit.matte;
    }
}
