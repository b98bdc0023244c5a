// The model's own material, in the bands of a glass that keep it.

import bevy_core_pipeline::oit::draw::oit_draw;
import bevy_pbr::render::{pbr_fragment, pbr_functions, pbr_types};
import bevy_undula::params::params::{appearance_slot, row};
import undula::{rest_position, shade};
@if(PREPASS_PIPELINE)
import bevy_pbr::prepass::io::VertexOutput;
@else
import bevy_pbr::render::forward_io::VertexOutput;

// The rows of `LabelParams` in `label.rs`.
const HEIGHT = 0u; // takes a world point to a share of the model's height
const BANDS = 1u; // bottom, top, where the cap starts, the glass's strength

// How much of the model's own material shows.
fn label_share(in: VertexOutput) -> f32 {
    // A label moves with the glass.
    let position = vec4(rest_position(in.world_position.xyz), 1.0);
    // Derivatives are taken of varyings alone: some drivers read no buffers for the pixels beside a triangle.
    let across = dpdx(position.xyz);
    let down = dpdy(position.xyz);
    let slot = appearance_slot(in.instance_index);
    let label = row(slot + BANDS);
    let height = row(slot + HEIGHT);
    let past = saturate((dot(height, position) - label.xyz) / max(abs(dot(height.xyz, across)) + abs(dot(height.xyz, down)), 1e-6) + 0.5);
    @if(VISIBILITY_RANGE_DITHER)
    pbr_functions::visibility_range_dither(in.position, in.visibility_range_dither);
    return max(max(past.x - past.y, past.z), 1.0 - label.w);
}

fn cast_shadow(in: VertexOutput) {
    var uv = vec2(0.0);
    @if(VERTEX_UVS_A)
    uv = in.uv;
    if label_share(in) <= 0.5 {
        discard;
    }
    shade(vec4(1.0), in.world_position.xyz, vec3(1.0), uv);
}

@if(PREPASS_PIPELINE && UNCLIPPED_DEPTH_ORTHO_EMULATION)
@fragment
fn fragment(in: VertexOutput) -> @builtin(frag_depth) f32 {
    cast_shadow(in);
    return in.unclipped_depth;
}

@elif(PREPASS_PIPELINE)
@fragment
fn fragment(in: VertexOutput) {
    cast_shadow(in);
}

struct Output {
    @location(0) color: vec4<f32>,
    @if(COVERS_SAMPLES)
    @builtin(sample_mask) coverage: u32,
}

@if(!PREPASS_PIPELINE)
@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> Output {
    let share = label_share(in);
    let pbr = pbr_fragment::pbr_input_from_standard_material(in, is_front);
    var color = pbr.material.base_color.rgb;
    if (pbr.material.flags & pbr_types::STANDARD_MATERIAL_FLAGS_UNLIT_BIT) == 0u {
        color = pbr_functions::apply_pbr_lighting(pbr).rgb;
    }
    var out: Output;
    out.color = vec4(pbr_functions::main_pass_post_lighting_processing(pbr, vec4(color, 1.0)).rgb, 1.0);
    @if(BLENDED) {
        out.color.a = share;
        @if(MATERIAL_OIT_ENABLED) {
            oit_draw(in.position, vec4(out.color.rgb * share, share));
            discard;
        }
    } @else {
        let samples = u32(round(share * f32(constants::SAMPLES)));
        if samples == 0u {
            discard;
        }
        @if(COVERS_SAMPLES)
        out.coverage = (1u << samples) - 1u;
    }
    return out;
}
