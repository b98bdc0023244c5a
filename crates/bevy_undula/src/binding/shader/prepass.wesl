// The fragment stage of shadows and prepasses, for a stack that discards pixels or shows back faces.

import bevy_pbr::prepass::io::{FragmentOutput, VertexOutput};
import bevy_pbr::render::{pbr_fragment, pbr_functions, pbr_prepass_functions};

// Discards what the material or the effects hide. It returns the normal, if the pass has one.
fn cut_out(in: VertexOutput, is_front: bool) -> vec3<f32> {
    @if(VISIBILITY_RANGE_DITHER)
    pbr_functions::visibility_range_dither(in.position, in.visibility_range_dither);
    var uv = vec2(0.0);
    @if(VERTEX_UVS_A)
    uv = in.uv;
    @if(UNDULA_STANDARD_MATERIAL)
    pbr_prepass_functions::prepass_sample_color_and_alpha_discard(in);

    @if(UNDULA_NO_NORMAL_VARYING) {
        undula::shade(vec4(1.0), in.world_position.xyz, vec3(1.0), uv);
        return vec3(0.0);
    } @elif(UNDULA_STANDARD_MATERIAL) {
        return pbr_fragment::pbr_input_from_standard_material(in, is_front).N;
    } @else {
        undula::shade(vec4(1.0), in.world_position.xyz, in.world_normal, uv);
        return normalize(in.world_normal);
    }
}

@if(PREPASS_FRAGMENT)
@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> FragmentOutput {
    let normal = cut_out(in, is_front);
    var out: FragmentOutput;
    @if(NORMAL_PREPASS)
    out.normal = vec4(normal * 0.5 + 0.5, 1.0);
    @if(MOTION_VECTOR_PREPASS)
    out.motion_vector = pbr_prepass_functions::calculate_motion_vector(in.world_position, in.previous_world_position);
    @if(UNCLIPPED_DEPTH_ORTHO_EMULATION)
    out.frag_depth = in.unclipped_depth;
    return out;
}

@else
@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) {
    cut_out(in, is_front);
}
