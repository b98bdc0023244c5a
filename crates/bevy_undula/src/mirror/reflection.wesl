// Turns what a reflection's camera drew into the pictures that `picture.wesl` reads.

import bevy_core_pipeline::fullscreen_vertex_shader::FullscreenVertexOutput;

struct Pictures {
    @location(0) color: vec4<f32>,
    // The height; then that times a weight, and the weight, which can be averaged.
    @if(!ERASE)
    @location(1) heights: vec4<f32>,
}

@group(0) @binding(0) var smoothly: sampler;
@group(0) @binding(1) var larger_color: texture_2d<f32>;
@group(0) @binding(2) var larger_heights: texture_2d<f32>;

// Four filtered samples, since a plain 2×2 mean would leave blocks in a blur.
fn shrunk(larger: texture_2d<f32>, uv: vec2<f32>) -> vec4<f32> {
    let reach = 0.75 / vec2<f32>(textureDimensions(larger));
    let other = vec2(reach.x, -reach.y);
    return (textureSampleLevel(larger, smoothly, uv + reach, 0.0) + textureSampleLevel(larger, smoothly, uv - reach, 0.0)
        + textureSampleLevel(larger, smoothly, uv + other, 0.0) + textureSampleLevel(larger, smoothly, uv - other, 0.0)) / 4.0;
}

@if(SHRINK)
@fragment
fn fragment(in: FullscreenVertexOutput) -> Pictures {
    return Pictures(shrunk(larger_color, in.uv), shrunk(larger_heights, in.uv));
}

struct Measures {
    // A pixel's height is the first over the second, each times its place in clip space.
    height_from_clip: vec4<f32>,
    scale_from_clip: vec4<f32>,
    range: f32,
    sky: f32,
}

@group(0) @binding(0) var<uniform> measures: Measures;
@if(MULTISAMPLED)
@group(0) @binding(1) var depths: texture_depth_multisampled_2d;
@else
@group(0) @binding(1) var depths: texture_depth_2d;
@group(0) @binding(2) var drawn: texture_2d<f32>;

// The height of the sky and of empty space.
const FAR = 64.0;

// Of a pixel's samples, the nearest; 0 if nothing is there.
fn depth_at(texel: vec2<u32>) -> f32 {
    var depth = textureLoad(depths, texel, 0);
    @if(MULTISAMPLED)
    for (var sample = 1u; sample < textureNumSamples(depths); sample++) {
        depth = max(depth, textureLoad(depths, texel, sample));
    }
    return depth;
}

fn height_of(uv: vec2<f32>, depth: f32) -> f32 {
    let clip = vec4(uv * vec2(2.0, -2.0) + vec2(-1.0, 1.0), depth, 1.0);
    let scale = dot(measures.scale_from_clip, clip);
    return select(FAR, clamp(dot(measures.height_from_clip, clip) / scale, -FAR, FAR), depth > 0.0 && scale > 0.0);
}

// Clears what is out of range, before it can be seen through glass that is not.
@if(!SHRINK && ERASE)
@fragment
fn fragment(in: FullscreenVertexOutput) -> Pictures {
    if height_of(in.uv, depth_at(vec2<u32>(in.position.xy))) <= measures.range {
        discard;
    }
    return Pictures(vec4(0.0));
}

@if(!SHRINK && !ERASE)
@fragment
fn fragment(in: FullscreenVertexOutput) -> Pictures {
    let texel = vec2<u32>(in.position.xy);
    var out: Pictures;
    // One pixel of infinity would spread through a blur.
    out.color = clamp(textureLoad(drawn, texel, 0), vec4(0.0), vec4(vec3(6e4), 1.0));
    let height = height_of(in.uv, depth_at(texel));
    // Bevy's atmosphere leaves the alpha as it was.
    out.color.a = max(out.color.a, measures.sky);
    out.color *= f32(height <= measures.range);
    // What is near the mirror counts for more, so that it stays sharp beside the sky.
    let weight = out.color.a / (0.02 + clamp(height, 0.0, 2.0));
    out.heights = vec4(height, max(height, 0.0) * weight, weight, 0.0);
    return out;
}
