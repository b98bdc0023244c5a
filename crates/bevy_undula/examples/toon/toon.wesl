// Two bands of sunlight and a rim. Effects that move vertices need nothing here; `shade` lets them colour it too.

import bevy_pbr::render::{
    forward_io::VertexOutput,
    mesh_bindings::mesh,
    mesh_types::MESH_FLAGS_SHADOW_RECEIVER_BIT,
    mesh_view_bindings::{lights, view},
    shadows::fetch_directional_shadow,
};
import undula::shade;

const SHADOW_TINT = vec3(0.32, 0.34, 0.5);
// The cosines to the sun at which the middle band and the full light start.
const BANDS = vec2(0.1, 0.5);
const BAND_SOFTNESS = 0.02;
// The rim starts where the cosine to the eye is below this.
const RIM_COSINE = 0.3;
const RIM_LIGHT = 0.2;

@group(constants::MATERIAL_BIND_GROUP) @binding(0) var<uniform> own_color: vec4<f32>;

fn sunlight(in: VertexOutput, normal: vec3<f32>) -> f32 {
    var light = dot(normal, lights.directional_lights[0].direction_to_light);
    if (mesh[in.instance_index].flags & MESH_FLAGS_SHADOW_RECEIVER_BIT) != 0u {
        light *= fetch_directional_shadow(0u, in.world_position, normal, (view.view_from_world * in.world_position).z, in.position.xy);
    }
    return dot(smoothstep(BANDS - BAND_SOFTNESS, BANDS + BAND_SOFTNESS, vec2(light)), vec2(0.5));
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
    var color = own_color;
    var uv = vec2(0.0);
    @if(VERTEX_COLORS)
    color *= in.color;
    @if(VERTEX_UVS_A)
    uv = in.uv;
    let shaded = shade(color, in.world_position.xyz, in.world_normal, uv);

    // Cloth shows its back too.
    let normal = normalize(select(-in.world_normal, in.world_normal, is_front));
    let light = sunlight(in, normal);
    let to_eye = dot(normal, normalize(view.world_position - in.world_position.xyz));
    let rim = RIM_LIGHT * light * (1.0 - smoothstep(RIM_COSINE - BAND_SOFTNESS, RIM_COSINE + BAND_SOFTNESS, to_eye));
    return vec4(shaded.color.rgb * mix(SHADOW_TINT, vec3(1.0), light) + rim + shaded.emission, shaded.color.a);
}
