// The functions of `undula.wesl` for one stack shape. `stack.rs` fills in each `<BLANK>`.
//
// `rewrite.rs` makes a shader's entry points pass on the extra attributes and varyings, which is how these functions
// can take no more arguments than they do.

import bevy_undula::binding::shader::common::{Deformed, Shaded, PLAIN_ROUGHNESS, to_world};
import bevy_undula::params::params;
import bevy_pbr::render::{mesh_bindings::mesh, mesh_functions, pbr_fragment, pbr_functions, pbr_types};
@if(PREPASS_PIPELINE)
import bevy_pbr::prepass::io::VertexOutput;
@else
import bevy_pbr::render::forward_io::VertexOutput;

// <CONSTANTS>

@if(UNDULA_SURFACE)
struct SurfaceAttributes {
    // A stack may read no surface, but a struct must be written with a member.
    @if(false) nothing: f32,
    // <SURFACE_INPUTS>
}

@if(UNDULA_SURFACE)
var<private> surface: SurfaceAttributes;

struct Varyings {
    // <VARYINGS>
}

// `deform` writes them, and the fragment stage reads them.
var<private> varyings: Varyings;
// What morph targets add to the normal that the vertex shares with those at its position.
var<private> shared_normal_offset: vec3<f32>;

fn undula_row(index: u32) -> vec4<f32> {
    return params::row(index);
}

fn undula_sample(map: u32, uv: vec2<f32>) -> vec4<f32> {
    let slots = params::words(varyings.undula_slot + 2u * ROWS + map / 4u);
    return params::sample_map(slots[map % 4u], uv);
}

// <STACK>

fn at_rest(world_from_local: mat4x4<f32>, position: vec3<f32>, normal: vec3<f32>, tangent: vec4<f32>) -> UndulaVertex {
    var vertex: UndulaVertex;
    vertex.position = position;
    vertex.normal = normal;
    vertex.tangent = tangent;
    vertex.skin = world_from_local;
    // <COPY_SURFACE>
    vertex.surface[0] += vec4(shared_normal_offset, 0.0);
    return vertex;
}

fn deform(world_from_local: mat4x4<f32>, instance_index: u32, position: vec3<f32>, normal: vec3<f32>, tangent: vec4<f32>) -> Deformed {
    let slot = params::stack_slot(instance_index);
    let moved = undula_deform(slot, at_rest(world_from_local, position, normal, tangent));
    var out = Deformed(vec4(moved.position, 1.0), moved.normal, moved.tangent);
    if !GIVES_WORLD {
        out = to_world(world_from_local, moved.position, moved.normal, moved.tangent);
    }
    varyings.undula_slot = slot;
    // <SEND_CARRIED>
    @if(UNDULA_REST_POSITION)
    varyings.undula_rest_position = (world_from_local * vec4(position, 1.0)).xyz;
    @if(UNDULA_NO_NORMAL_VARYING)
    varyings.undula_normal = out.world_normal;
    return out;
}

fn previous_position(previous_world_from_local: mat4x4<f32>, instance_index: u32, position: vec3<f32>) -> vec4<f32> {
    let slot = params::stack_slot(instance_index) + ROWS;
    let moved = vec4(undula_deform(slot, at_rest(previous_world_from_local, position, vec3(0.0), vec4(0.0))).position, 1.0);
    if GIVES_WORLD {
        return moved;
    }
    return previous_world_from_local * moved;
}

fn shade_pixel(look: UndulaPixel) -> Shaded {
    var pixel = look;
    @if(UNDULA_NO_NORMAL_VARYING)
    pixel.normal = normalize(varyings.undula_normal);
    // <RECEIVE_CARRIED>
    let result = undula_shade(varyings.undula_slot, pixel);
    if result.discarded {
        discard;
    }
    return Shaded(result.color, result.emission, result.roughness, result.metallic, result.transmission, result.reflection, result.normal);
}

fn shade(color: vec4<f32>, world_position: vec3<f32>, world_normal: vec3<f32>, uv: vec2<f32>) -> Shaded {
    var pixel: UndulaPixel;
    pixel.color = color;
    pixel.roughness = PLAIN_ROUGHNESS;
    pixel.vertex_alpha = 1.0;
    pixel.position = world_position;
    pixel.normal = normalize(world_normal);
    pixel.uv = uv;
    return shade_pixel(pixel);
}

fn rest_position(world_position: vec3<f32>) -> vec3<f32> {
    @if(UNDULA_REST_POSITION)
    return varyings.undula_rest_position;
    @else
    return world_position;
}

// Takes the place of Bevy's function of the same arguments, which reads a standard material.
fn standard_input(vertex_output: VertexOutput, front_facing: bool) -> pbr_types::PbrInput {
    var in = vertex_output;
    var is_front = front_facing;
    @if(UNDULA_TWO_SIDED) {
        // The material does not know that it is two-sided, so a back face is turned round here. A mirroring reverses the
        // winding but not the normals.
        let is_mirrored = mesh_functions::sign_determinant_model_3x3m(mesh[in.instance_index].flags) < 0.0;
        let side = select(1.0, -1.0, is_front == is_mirrored);
        in.world_normal *= side;
        @if(VERTEX_TANGENTS)
        in.world_tangent *= side;
        is_front = true;
    }
    var pbr = pbr_fragment::pbr_input_from_standard_material(in, is_front);

    var pixel: UndulaPixel;
    pixel.color = pbr_functions::alpha_discard(pbr.material.flags, pbr.material.alpha_cutoff, pbr.material.base_color);
    pixel.emission = pbr.material.emissive.rgb;
    pixel.roughness = pbr.material.perceptual_roughness;
    pixel.metallic = pbr.material.metallic;
    pixel.vertex_alpha = 1.0;
    pixel.position = in.world_position.xyz;
    pixel.normal = pbr.N;
    @if(VERTEX_UVS_A)
    pixel.uv = in.uv;
    @if(UNDULA_OPAQUE_SOURCE) {
        pixel.color.a = 1.0;
        @if(VERTEX_COLORS)
        pixel.vertex_alpha = in.color.a;
    }
    let shaded = shade_pixel(pixel);

    pbr.N = shaded.normal;
    pbr.material.base_color = shaded.color;
    pbr.material.emissive = vec4(shaded.emission, pbr.material.emissive.a);
    pbr.material.perceptual_roughness = shaded.roughness;
    pbr.material.metallic = shaded.metallic;
    pbr.material.specular_transmission *= shaded.transmission;
    pbr.material.diffuse_transmission *= shaded.transmission;
    @if(UNDULA_MADE_TO_BLEND) {
        pbr.material.flags &= ~pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_RESERVED_BITS;
        pbr.material.flags |= pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_BLEND;
    }
    return pbr;
}
