// Copies a view's colour and depth into the backdrop, and makes the colour's smaller levels.

import bevy_core_pipeline::fullscreen_vertex_shader::FullscreenVertexOutput;

@group(0) @binding(0) var color: texture_2d<f32>;

@group(0) @binding(1) var color_sampler: sampler;

@if(SHRINK)
@fragment
fn fragment(in: FullscreenVertexOutput) -> @location(0) vec4<f32> {
    // Four filtered taps make a tent, so that the levels show no blocks.
    let size = vec2<f32>(textureDimensions(color));
    var sum = vec4(0.0);
    for (var tap = 0u; tap < 4u; tap++) {
        let offset = vec2(f32(tap & 1u), f32(tap >> 1u)) * 2.0 - 1.0;
        sum += textureSampleLevel(color, color_sampler, (2.0 * in.position.xy + offset) / size, 0.0);
    }
    return sum / 4.0;
}

@if(MULTISAMPLED)
@group(0) @binding(1) var depth: texture_depth_multisampled_2d;
@else
@group(0) @binding(1) var depth: texture_depth_2d;

struct Backdrop {
    @location(0) color: vec4<f32>,
    @location(1) depth: f32,
}

@if(!SHRINK)
@fragment
fn fragment(in: FullscreenVertexOutput) -> Backdrop {
    let pixel = vec2<i32>(in.position.xy);
    var nearest = textureLoad(depth, pixel, 0);
    // A pixel on an outline has some of the nearer thing's colour, so it must not pass for the farther one.
    @if(MULTISAMPLED)
    for (var sample = 1; sample < i32(textureNumSamples(depth)); sample++) {
        nearest = max(nearest, textureLoad(depth, pixel, sample));
    }
    return Backdrop(textureLoad(color, pixel, 0), nearest);
}
