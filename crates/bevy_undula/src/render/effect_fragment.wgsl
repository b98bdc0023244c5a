
// The fragment stage, for stacks that colour, discard or show back faces. Others keep Bevy's own.

@group(#{MATERIAL_BIND_GROUP}) @binding(101) var map_sampler: sampler;
@group(#{MATERIAL_BIND_GROUP}) @binding(102) var map_a: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(103) var map_b: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(104) var map_c: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(105) var map_d: texture_2d<f32>;

fn undula_sample(map: u32, uv: vec2<f32>) -> vec4<f32> {
    switch map {
        case 0u: { return textureSampleLevel(map_a, map_sampler, uv, 0.0); }
        case 1u: { return textureSampleLevel(map_b, map_sampler, uv, 0.0); }
        case 2u: { return textureSampleLevel(map_c, map_sampler, uv, 0.0); }
        default: { return textureSampleLevel(map_d, map_sampler, uv, 0.0); }
    }
}

#ifdef UNDULA_FRAGMENT

#import bevy_pbr::{pbr_functions, pbr_types}

#ifdef PREPASS_PIPELINE
#import bevy_pbr::{prepass_io::VertexOutput, pbr_prepass_functions}
#else
#import bevy_pbr::forward_io::{VertexOutput, FragmentOutput}
#endif

#ifdef PREPASS_FRAGMENT
#import bevy_pbr::prepass_io::FragmentOutput
#endif

#ifdef OIT_ENABLED
#import bevy_core_pipeline::oit::oit_draw
#endif

struct Extra {
#ifndef UNDULA_READS_MATERIAL
    @location(2) world_normal: vec3<f32>,
#endif
    @location(10) @interpolate(flat) slot: u32,
    // <CARRIED_FIELDS>
}

// Runs the stack on `look`, and discards the pixel if it says so.
fn shaded(in: VertexOutput, extra: Extra, look: UndulaPixel) -> UndulaShaded {
#ifdef VISIBILITY_RANGE_DITHER
    pbr_functions::visibility_range_dither(in.position, in.visibility_range_dither);
#endif
    var pixel = look;
    pixel.position = in.world_position.xyz;
    pixel.vertex_alpha = 1.0;
#ifdef VERTEX_UVS_A
    pixel.uv = in.uv;
#endif
#ifdef UNDULA_OPAQUE_SOURCE
    pixel.color.a = 1.0;
#ifdef VERTEX_COLORS
    pixel.vertex_alpha = in.color.a;
#endif
#endif
    // <RECEIVE_CARRIED>
    let result = undula_shade(extra.slot, pixel);
    if result.discarded {
        discard;
    }
    return result;
}

#ifdef UNDULA_READS_MATERIAL

#import bevy_pbr::pbr_fragment::pbr_input_from_standard_material

fn shaded_material(varyings: VertexOutput, extra: Extra, front_facing: bool) -> pbr_types::PbrInput {
    var in = varyings;
    var is_front = front_facing;
#ifdef UNDULA_TWO_SIDED
    // A mirroring reverses the winding but not the normals.
    is_front = is_front == (mesh_functions::sign_determinant_model_3x3m(mesh[in.instance_index].flags) > 0.0);
#ifdef VERTEX_TANGENTS
#ifndef STANDARD_MATERIAL_NORMAL_MAP
    // With tangents Bevy leaves turning a back face's normal to the normal map, even if there is none.
    in.world_normal = select(-in.world_normal, in.world_normal, is_front);
#endif
#endif
#endif
    var pbr = pbr_input_from_standard_material(in, is_front);
    var look: UndulaPixel;
    look.color = pbr_functions::alpha_discard(pbr.material, pbr.material.base_color);
    look.emission = pbr.material.emissive.rgb;
    look.roughness = pbr.material.perceptual_roughness;
    look.metallic = pbr.material.metallic;
    look.normal = pbr.N;
    let result = shaded(in, extra, look);
    pbr.material.base_color = result.color;
    pbr.material.emissive = vec4(result.emission, pbr.material.emissive.a);
    pbr.material.perceptual_roughness = result.roughness;
    pbr.material.metallic = result.metallic;
    pbr.material.specular_transmission *= result.transmission;
    pbr.material.diffuse_transmission *= result.transmission;
    return pbr;
}

#endif

#ifndef PREPASS_PIPELINE

@fragment
fn fragment(in: VertexOutput, extra: Extra, @builtin(front_facing) is_front: bool) -> FragmentOutput {
    var pbr = shaded_material(in, extra, is_front);
    bevy_pbr::decal::clustered::apply_decals(&pbr);
    var color = pbr.material.base_color;
    if (pbr.material.flags & pbr_types::STANDARD_MATERIAL_FLAGS_UNLIT_BIT) == 0u {
        color = pbr_functions::apply_pbr_lighting(pbr);
    }
    color = pbr_functions::main_pass_post_lighting_processing(pbr, color);
#ifdef OIT_ENABLED
#ifndef UNDULA_SOLID
    oit_draw(in.position, color);
    discard;
#endif
#endif
    return FragmentOutput(color);
}

#else ifdef DEFERRED_PREPASS

@fragment
fn fragment(in: VertexOutput, extra: Extra, @builtin(front_facing) is_front: bool) -> FragmentOutput {
    var pbr = shaded_material(in, extra, is_front);
    bevy_pbr::decal::clustered::apply_decals(&pbr);
    return bevy_pbr::pbr_deferred_functions::deferred_output(in, pbr);
}

#else

// Shadows and prepasses only need to know what is discarded, and perhaps the normal, which this returns.
fn cut_out(in: VertexOutput, extra: Extra, is_front: bool) -> vec3<f32> {
    pbr_prepass_functions::prepass_alpha_discard(in);
#ifdef UNDULA_READS_MATERIAL
    return shaded_material(in, extra, is_front).N;
#else
    var look: UndulaPixel;
    look.color = vec4(1.0);
    look.normal = normalize(extra.world_normal);
    shaded(in, extra, look);
    return look.normal;
#endif
}

#ifdef PREPASS_FRAGMENT
@fragment
fn fragment(in: VertexOutput, extra: Extra, @builtin(front_facing) is_front: bool) -> FragmentOutput {
    let normal = cut_out(in, extra, is_front);
    var out: FragmentOutput;
#ifdef NORMAL_PREPASS
    out.normal = vec4(normal * 0.5 + 0.5, 1.0);
#endif
#ifdef MOTION_VECTOR_PREPASS
    out.motion_vector = pbr_prepass_functions::calculate_motion_vector(in.world_position, in.previous_world_position);
#endif
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    out.frag_depth = in.unclipped_depth;
#endif
    return out;
}
#else
@fragment
fn fragment(in: VertexOutput, extra: Extra, @builtin(front_facing) is_front: bool) {
    cut_out(in, extra, is_front);
}
#endif

#endif
#endif
