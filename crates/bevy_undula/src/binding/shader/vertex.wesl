// The vertex stage of every pass, for a material that has none of its own.

import bevy_pbr::render::{
    mesh_bindings::mesh,
    mesh_functions,
    morph,
    skinning,
    view_transformations::position_world_to_clip,
};
import bevy_render::utils;

@if(PREPASS_PIPELINE)
import bevy_pbr::prepass::io::VertexOutput;
@else
import bevy_pbr::render::forward_io::VertexOutput;

// In the order of `STANDARD_ATTRIBUTES` in `compat/layout.rs`. A compressed normal or tangent has only x and y.
struct Vertex {
    @builtin(instance_index) instance: u32,
    @location(0) position: vec3<f32>,
    @if(UNDULA_NORMALS)
    @location(1) normal: vec3<f32>,
    @if(VERTEX_UVS_A)
    @location(2) uv: vec2<f32>,
    @if(VERTEX_UVS_B)
    @location(3) uv_b: vec2<f32>,
    @if(VERTEX_TANGENTS)
    @location(4) tangent: vec4<f32>,
    @if(VERTEX_COLORS)
    @location(5) color: vec4<f32>,
    @if(SKINNED)
    @location(6) joints: vec4<u32>,
    @if(SKINNED)
    @location(7) weights: vec4<f32>,
    @if(MORPH_TARGETS)
    @builtin(vertex_index) index: u32,
}

fn decompressed(stored: Vertex) -> Vertex {
    var out = stored;
    @if(VERTEX_POSITIONS_COMPRESSED) {
        let box = mesh_functions::get_metadata(stored.instance);
        out.position = utils::decompress_vertex_position(vec4(stored.position, 0.0), box.aabb_center, box.aabb_half_extents);
    }
    @if(UNDULA_COMPRESSED_NORMALS)
    out.normal = utils::decompress_vertex_normal(stored.normal.xy);
    @if(VERTEX_TANGENTS_COMPRESSED)
    out.tangent = utils::decompress_vertex_tangent(stored.tangent.xy);
    @if(VERTEX_UVS_A_COMPRESSED)
    out.uv = utils::decompress_vertex_uv(stored.uv, mesh_functions::get_metadata(stored.instance).uv_channels_min_and_extents[0]);
    @if(VERTEX_UVS_B_COMPRESSED)
    out.uv_b = utils::decompress_vertex_uv(stored.uv_b, mesh_functions::get_metadata(stored.instance).uv_channels_min_and_extents[1]);
    return out;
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
    @if(UNDULA_NORMALS)
    out.normal = in.normal;
    @if(VERTEX_TANGENTS)
    out.tangent = in.tangent;

    @if(MORPH_TARGETS) {
        let index = in.index - mesh[in.instance].first_vertex_index;
        let morphs = mesh[in.instance].morph_descriptor_index;
        undula::shared_normal_offset = vec3(0.0);
        for (var layer = 0u; layer < morph::layer_count(morphs); layer++) {
            var weight = morph::weight_at(layer, morphs);
            @if(UNDULA_PREVIOUS_MORPH)
            if previous {
                weight = morph::prev_weight_at(layer, morphs);
            }
            if weight != 0.0 {
                let offsets = morph::get_morph_target(index, layer, morphs);
                out.position += weight * offsets.position;
                out.normal += weight * offsets.normal;
                out.tangent += weight * vec4(offsets.tangent, 0.0);
                undula::shared_normal_offset += weight * vec3(offsets.pad_a, offsets.pad_b, offsets.pad_c);
            }
        }
    }

    @if(SKINNED) {
        out.world_from_local = skinning::skin_model(in.joints, in.weights, in.instance);
        @if(UNDULA_PREVIOUS_SKIN)
        if previous {
            out.world_from_local = skinning::skin_prev_model(in.joints, in.weights, in.instance);
        }
    } @else {
        out.world_from_local = mesh_functions::get_world_from_local(in.instance);
        if previous {
            out.world_from_local = mesh_functions::get_previous_world_from_local(in.instance);
        }
    }
    return out;
}

@vertex
fn vertex(stored: Vertex) -> VertexOutput {
    let in = decompressed(stored);
    let now = posed(in, false);
    let moved = undula::deform(now.world_from_local, in.instance, now.position, now.normal, now.tangent);

    var out: VertexOutput;
    out.world_position = moved.world_position;
    out.position = position_world_to_clip(moved.world_position.xyz);
    out.instance_index = in.instance;
    @if(!UNDULA_NO_NORMAL_VARYING) {
        out.world_normal = moved.world_normal;
        @if(VERTEX_TANGENTS)
        out.world_tangent = moved.world_tangent;
    }
    @if(VERTEX_UVS_A)
    out.uv = in.uv;
    @if(VERTEX_UVS_B)
    out.uv_b = in.uv_b;
    @if(VERTEX_COLORS)
    out.color = in.color;
    @if(VISIBILITY_RANGE_DITHER) {
        let origin = mesh_functions::get_world_from_local(in.instance)[3];
        out.visibility_range_dither = mesh_functions::get_visibility_range_dither_level(in.instance, origin);
    }

    @if(PREPASS_PIPELINE) {
        @if(UNCLIPPED_DEPTH_ORTHO_EMULATION) {
            out.unclipped_depth = out.position.z;
            out.position.z = min(out.position.z, 1.0);
        }
        @if(MOTION_VECTOR_PREPASS) {
            let before = posed(in, true);
            out.previous_world_position = undula::previous_position(before.world_from_local, in.instance, before.position);
        }
    }
    return out;
}
