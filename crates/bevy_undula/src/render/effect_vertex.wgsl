// The vertex stage of every pass. `effect_shader.rs` fills in each `<BLANK>`, and appends the fragment stage.

#import bevy_pbr::{
    mesh_bindings::mesh,
    mesh_functions,
    morph,
    skinning,
    view_transformations::position_world_to_clip,
}

// <CONSTANTS>

// Each object has ROWS rows for this frame, then as many for the last.
@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<storage, read> rows: array<vec4<f32>>;

fn undula_row(index: u32) -> vec4<f32> {
    return rows[index];
}

// <STACK>

// One layout for all passes: Bevy's own gives shadows no normals.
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
    // <SURFACE_INPUTS>
}

// Up to location 9, this matches what Bevy's own fragment shaders expect in each pass.
struct Varyings {
    // Invariant, or a depth prepass and the main pass could round differently.
    @builtin(position) @invariant position: vec4<f32>,
#ifdef PREPASS_PIPELINE
#ifdef VERTEX_UVS_A
    @location(0) uv: vec2<f32>,
#endif
#ifdef VERTEX_UVS_B
    @location(1) uv_b: vec2<f32>,
#endif
    @location(2) world_normal: vec3<f32>,
#ifdef VERTEX_TANGENTS
    @location(3) world_tangent: vec4<f32>,
#endif
    @location(4) world_position: vec4<f32>,
#ifdef MOTION_VECTOR_PREPASS
    @location(5) previous_world_position: vec4<f32>,
#endif
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    @location(6) unclipped_depth: f32,
#endif
    @location(7) @interpolate(flat) instance_index: u32,
#ifdef VERTEX_COLORS
    @location(8) color: vec4<f32>,
#endif
#ifdef VISIBILITY_RANGE_DITHER
    @location(9) @interpolate(flat) visibility_range_dither: i32,
#endif
#else
    @location(0) world_position: vec4<f32>,
    @location(1) world_normal: vec3<f32>,
#ifdef VERTEX_UVS_A
    @location(2) uv: vec2<f32>,
#endif
#ifdef VERTEX_UVS_B
    @location(3) uv_b: vec2<f32>,
#endif
#ifdef VERTEX_TANGENTS
    @location(4) world_tangent: vec4<f32>,
#endif
#ifdef VERTEX_COLORS
    @location(5) color: vec4<f32>,
#endif
    @location(6) @interpolate(flat) instance_index: u32,
#ifdef VISIBILITY_RANGE_DITHER
    @location(7) @interpolate(flat) visibility_range_dither: i32,
#endif
#endif
#ifdef UNDULA_FRAGMENT
    @location(10) @interpolate(flat) slot: u32,
    // <CARRIED_FIELDS>
#endif
}

// The vertex after morphs, with its skin matrix, in this frame or the last.
fn posed(in: Vertex, previous: bool) -> UndulaVertex {
    var rest: UndulaVertex;
    rest.position = in.position;
#ifdef UNDULA_NORMALS
    rest.normal = in.normal;
#endif
#ifdef VERTEX_TANGENTS
    rest.tangent = in.tangent;
#endif
    // <COPY_SURFACE>

#ifdef MORPH_TARGETS
    let index = in.index - mesh[in.instance].first_vertex_index;
    for (var layer = 0u; layer < morph::layer_count(in.instance); layer++) {
        var weight = morph::weight_at(layer, in.instance);
#ifdef UNDULA_PREVIOUS_MORPH
        if previous {
            weight = morph::prev_weight_at(layer, in.instance);
        }
#endif
        if weight != 0.0 {
            let offsets = morph::get_morph_target(index, layer, in.instance);
            rest.position += weight * offsets.position;
            rest.normal += weight * offsets.normal;
            rest.tangent += weight * vec4(offsets.tangent, 0.0);
            // A prepared mesh keeps the shared normal's offset in the padding.
            rest.surface[0] += weight * vec4(offsets.pad_a, offsets.pad_b, offsets.pad_c, 0.0);
        }
    }
#endif

#ifdef SKINNED
    rest.skin = skinning::skin_model(in.joints, in.weights, in.instance);
#ifdef UNDULA_PREVIOUS_SKIN
    if previous {
        rest.skin = skinning::skin_prev_model(in.joints, in.weights, in.instance);
    }
#endif
#endif
    return rest;
}

@vertex
fn vertex(in: Vertex) -> Varyings {
    let slot = mesh_functions::get_tag(in.instance);
    let world_from_local = mesh_functions::get_world_from_local(in.instance);
    var moved = undula_deform(slot, posed(in, false));
    if !GIVES_WORLD {
        let x = world_from_local[0].xyz;
        let y = world_from_local[1].xyz;
        let z = world_from_local[2].xyz;
        let handedness = mesh_functions::sign_determinant_model_3x3m(mesh[in.instance].flags);
        moved.position = (world_from_local * vec4(moved.position, 1.0)).xyz;
        // The cofactors carry normals even where a scale is zero and the inverse does not exist.
        moved.normal = normalize(mat3x3(cross(y, z), cross(z, x), cross(x, y)) * moved.normal * handedness + moved.normal * 1e-15);
        let tangent = mat3x3(x, y, z) * moved.tangent.xyz;
        moved.tangent = vec4(tangent * inverseSqrt(max(dot(tangent, tangent), 1e-30)), moved.tangent.w * handedness);
    }

    var out: Varyings;
    out.world_position = vec4(moved.position, 1.0);
    // A double that is only there to have its pipelines compiled lies outside the view.
    out.position = select(position_world_to_clip(moved.position), vec4(2.0, 2.0, 2.0, 1.0), slot == 0xffffffffu);
    out.world_normal = moved.normal;
    out.instance_index = in.instance;
#ifdef VERTEX_TANGENTS
    out.world_tangent = moved.tangent;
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
    out.visibility_range_dither = mesh_functions::get_visibility_range_dither_level(in.instance, world_from_local[3]);
#endif
#ifdef UNDULA_FRAGMENT
    out.slot = slot;
    // <SEND_CARRIED>
#endif

#ifdef PREPASS_PIPELINE
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    out.unclipped_depth = out.position.z;
    out.position.z = min(out.position.z, 1.0);
#endif
#ifdef MOTION_VECTOR_PREPASS
    out.previous_world_position = vec4(undula_deform(slot + ROWS, posed(in, true)).position, 1.0);
    if !GIVES_WORLD {
        out.previous_world_position = mesh_functions::get_previous_world_from_local(in.instance) * out.previous_world_position;
    }
#endif
#endif
    return out;
}
