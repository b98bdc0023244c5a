// Both stages, with structs of its own and an attribute of its own.
import bevy_pbr::render::{mesh_functions, view_transformations::position_world_to_clip};
import undula::{deform, shade};

struct Vertex {
    @builtin(instance_index) instance_index: u32,
    @location(0) position: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) glow: f32,
    @if(VERTEX_COLORS)
    @location(3) color: vec4<f32>,
}

struct Varyings {
    @builtin(position) clip_position: vec4<f32>,
    @location(0) position: vec3<f32>, @location(1) normal: vec3<f32>,
    @location(2) color: vec4<f32>
}

@vertex
fn vertex(in: Vertex) -> Varyings {
    let world_from_local = mesh_functions::get_world_from_local(in.instance_index);
    let moved = deform(world_from_local, in.instance_index, in.position, in.normal, vec4(0.0));
    var color = vec4(0.8, in.glow, 0.5, 1.0);
    @if(VERTEX_COLORS)
    color *= in.color;
    return Varyings(position_world_to_clip(moved.world_position.xyz), moved.world_position.xyz, moved.world_normal, color);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4<f32> {
    return shade(in.color, in.position, in.normal, vec2(0.0)).color * (0.6 + 0.4 * normalize(in.normal).y);
}
