// The functions that a material's shader calls to take effects. These forms serve meshes that have none.

import bevy_undula::binding::shader::common::{Deformed, Shaded, PLAIN_ROUGHNESS, to_world};

// For a vertex shader: takes a vertex, after its morph targets, to the world. For a skinned mesh, pass the skin's matrix.
fn deform(world_from_local: mat4x4<f32>, instance_index: u32, position: vec3<f32>, normal: vec3<f32>, tangent: vec4<f32>) -> Deformed {
    return to_world(world_from_local, position, normal, tangent);
}

// For a prepass vertex shader that writes motion vectors: where the vertex was in the last frame.
fn previous_position(previous_world_from_local: mat4x4<f32>, instance_index: u32, position: vec3<f32>) -> vec4<f32> {
    return previous_world_from_local * vec4(position, 1.0);
}

// For a fragment shader: runs colour effects on the unlit colour, and discards the pixel if they hide it.
fn shade(color: vec4<f32>, world_position: vec3<f32>, world_normal: vec3<f32>, uv: vec2<f32>) -> Shaded {
    return Shaded(color, vec3(0.0), PLAIN_ROUGHNESS, 0.0, 1.0, 1.0, normalize(world_normal));
}

// For the plugin's own materials: where the point would be without effects.
fn rest_position(world_position: vec3<f32>) -> vec3<f32> {
    return world_position;
}
