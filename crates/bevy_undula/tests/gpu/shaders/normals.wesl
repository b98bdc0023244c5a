// Knows nothing of effects. It shows the normal, and the entity's tag in blue.
import bevy_pbr::render::{forward_io::VertexOutput, mesh_functions::get_tag};

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    return vec4(normalize(in.world_normal).xy * 0.45 + 0.5, f32(get_tag(in.instance_index)) / 8.0, 1.0);
}
