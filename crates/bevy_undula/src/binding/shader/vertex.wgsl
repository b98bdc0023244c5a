// The vertex stage of every pass, for a material that has none of its own.

#import bevy_pbr::{
    mesh_bindings::mesh,
    mesh_functions,
    morph,
    skinning,
    view_transformations::position_world_to_clip,
}
#import undula

#ifdef PREPASS_PIPELINE
#import bevy_pbr::prepass_io::VertexOutput
#else
#import bevy_pbr::forward_io::VertexOutput
#endif

// In the order of `STANDARD_ATTRIBUTES` in `compat/layout.rs`.
struct Vertex {
    @builtin(instance_index) instance: u32,
    @location(0) position: vec3<f32>,
#ifdef UNDULA_NORMALS
    @location(1) normal: vec3<f32>,
#endif
#ifdef VERTEX_UVS_A
    @location(2) uv: vec2<f32>,
#endif
#ifdef VERTEX_UVS_B
    @location(3) uv_b: vec2<f32>,
#endif
#ifdef VERTEX_TANGENTS
    @location(4) tangent: vec4<f32>,
#endif
#ifdef VERTEX_COLORS
    @location(5) color: vec4<f32>,
#endif
#ifdef SKINNED
    @location(6) joints: vec4<u32>,
    @location(7) weights: vec4<f32>,
#endif
#ifdef MORPH_TARGETS
    @builtin(vertex_index) index: u32,
#endif
}

struct Posed {
    world_from_local: mat4x4<f32>,
    position: vec3<f32>,
    normal: vec3<f32>,
    tangent: vec4<f32>,
}

// The vertex after its morph targets, with its matrix or its skin's, in this frame or the last.
fn posed(in: Vertex, previous: bool) -> Posed {
    var out: Posed;
    out.position = in.position;
#ifdef UNDULA_NORMALS
    out.normal = in.normal;
#endif
#ifdef VERTEX_TANGENTS
    out.tangent = in.tangent;
#endif

#ifdef MORPH_TARGETS
    let index = in.index - mesh[in.instance].first_vertex_index;
    undula::shared_normal_offset = vec3(0.0);
    for (var layer = 0u; layer < morph::layer_count(in.instance); layer++) {
        var weight = morph::weight_at(layer, in.instance);
#ifdef UNDULA_PREVIOUS_MORPH
        if previous {
            weight = morph::prev_weight_at(layer, in.instance);
        }
#endif
        if weight != 0.0 {
            let offsets = morph::get_morph_target(index, layer, in.instance);
            out.position += weight * offsets.position;
            out.normal += weight * offsets.normal;
            out.tangent += weight * vec4(offsets.tangent, 0.0);
            undula::shared_normal_offset += weight * vec3(offsets.pad_a, offsets.pad_b, offsets.pad_c);
        }
    }
#endif

#ifdef SKINNED
    out.world_from_local = skinning::skin_model(in.joints, in.weights, in.instance);
#ifdef UNDULA_PREVIOUS_SKIN
    if previous {
        out.world_from_local = skinning::skin_prev_model(in.joints, in.weights, in.instance);
    }
#endif
#else
    out.world_from_local = mesh_functions::get_world_from_local(in.instance);
    if previous {
        out.world_from_local = mesh_functions::get_previous_world_from_local(in.instance);
    }
#endif
    return out;
}

@vertex
fn vertex(in: Vertex) -> VertexOutput {
    let now = posed(in, false);
    let moved = undula::deform(now.world_from_local, in.instance, now.position, now.normal, now.tangent);

    var out: VertexOutput;
    out.world_position = moved.world_position;
    out.position = position_world_to_clip(moved.world_position.xyz);
    out.instance_index = in.instance;
#ifndef UNDULA_NO_NORMAL_VARYING
    out.world_normal = moved.world_normal;
#ifdef VERTEX_TANGENTS
    out.world_tangent = moved.world_tangent;
#endif
#endif
#ifdef VERTEX_UVS_A
    out.uv = in.uv;
#endif
#ifdef VERTEX_UVS_B
    out.uv_b = in.uv_b;
#endif
#ifdef VERTEX_COLORS
    out.color = in.color;
#endif
#ifdef VISIBILITY_RANGE_DITHER
    let origin = mesh_functions::get_world_from_local(in.instance)[3];
    out.visibility_range_dither = mesh_functions::get_visibility_range_dither_level(in.instance, origin);
#endif

#ifdef PREPASS_PIPELINE
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    out.unclipped_depth = out.position.z;
    out.position.z = min(out.position.z, 1.0);
#endif
#ifdef MOTION_VECTOR_PREPASS
    let before = posed(in, true);
    out.previous_world_position = undula::previous_position(before.world_from_local, in.instance, before.position);
#endif
#endif
    return out;
}
