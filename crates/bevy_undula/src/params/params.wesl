// Reads the parameter buffer.

import bevy_pbr::render::mesh_bindings::mesh;

const TEXTURE_WIDTH = 2048u;
@if(UNDULA_PARAMS_IN_TEXTURE)
@group(constants::MATERIAL_BIND_GROUP) @binding(constants::UNDULA_TEXTURE_BINDING) var params: texture_2d<u32>;

@if(UNDULA_PARAMS_IN_TEXTURE)
fn words(index: u32) -> vec4<u32> {
    return textureLoad(params, vec2(index % TEXTURE_WIDTH, index / TEXTURE_WIDTH), 0);
}

@if(!UNDULA_PARAMS_IN_TEXTURE)
@group(constants::MATERIAL_BIND_GROUP) @binding(constants::UNDULA_BUFFER_BINDING) var<storage, read> params: array<vec4<u32>>;

@if(!UNDULA_PARAMS_IN_TEXTURE)
fn words(index: u32) -> vec4<u32> {
    return params[index];
}

fn row(index: u32) -> vec4<f32> {
    return bitcast<vec4<f32>>(words(index));
}

// `compat/instances.rs` puts it in one of these two places.
fn own_slot(instance_index: u32) -> u32 {
    @if(UNDULA_KEEPS_TAG)
    return mesh[instance_index].lightmap_uv_rect.x;
    @else
    return mesh[instance_index].tag;
}

// A mesh that has both effects and an appearance owns one row, which names the slot of each.
fn stack_slot(instance_index: u32) -> u32 {
    @if(UNDULA_TWO_SLOTS)
    return words(own_slot(instance_index)).x;
    @else
    return own_slot(instance_index);
}

fn appearance_slot(instance_index: u32) -> u32 {
    @if(UNDULA_TWO_SLOTS)
    return words(own_slot(instance_index)).y;
    @else
    return own_slot(instance_index);
}

// The texel at `index`, counted along the rows of the map in `slot`.
fn texel(slot: u32, index: u32) -> vec4<f32> {
    return unpack4x8unorm(words(slot + 1u + index / 4u)[index % 4u]);
}

// The map in `slot`, filtered and repeating.
fn sample_map(slot: u32, uv: vec2<f32>) -> vec4<f32> {
    let size = words(slot).xy;
    // Half a texel back, and one whole picture on, which keeps it above zero.
    let at = (fract(uv) + 1.0) * vec2<f32>(size) - 0.5;
    let low = vec2<u32>(at) % size;
    let high = select(low + 1u, vec2(0u), low + 1u == size);
    let share = fract(at);
    let upper = mix(texel(slot, low.y * size.x + low.x), texel(slot, low.y * size.x + high.x), share.x);
    let lower = mix(texel(slot, high.y * size.x + low.x), texel(slot, high.y * size.x + high.x), share.x);
    return mix(upper, lower, share.y);
}

// The same for an sRGB picture, as linear light.
fn sample_color_map(slot: u32, uv: vec2<f32>) -> vec4<f32> {
    let stored = sample_map(slot, uv);
    let curved = pow((stored.rgb + 0.055) / 1.055, vec3(2.4));
    return vec4(select(stored.rgb / 12.92, curved, stored.rgb > vec3(0.04045)), stored.a);
}
