// A vessel's shell: toon or physical glass, and bands of the model's own material.

#import bevy_pbr::mesh_functions

#ifdef PREPASS_PIPELINE
#import bevy_pbr::prepass_io::VertexOutput
#else
#import bevy_pbr::{
    clustered_forward as clustering,
    forward_io::{VertexOutput, FragmentOutput},
    lighting,
    mesh_view_bindings::{view, lights, clustered_lights},
    pbr_fragment,
    pbr_functions,
    pbr_types,
}
#endif

#ifdef OIT_ENABLED
#import bevy_core_pipeline::oit::oit_draw
#endif

// `liquid/look.rs` writes these rows.
const HEIGHT = 0u; // takes a world point to a share of the model's height
const PLACE = 1u; // the pivot's world height, the gradient's offset, the highlight's fade, the model's width
const COLOR = 2u;
const BOTTOM = 3u; // colour, and the highlight's offset
const TOP = 4u; // colour, and the highlight's size
const SPECULAR = 5u;
const RIM = 6u;
const BANDS = 7u; // bottom, top, where the cap starts, strength

@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<storage, read> rows: array<vec4<f32>>;
@group(#{MATERIAL_BIND_GROUP}) @binding(101) var ramps: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(102) var ramp_sampler: sampler;
@group(#{MATERIAL_BIND_GROUP}) @binding(103) var color_texture: texture_2d<f32>;

// How much of the model's own material shows.
fn label_share(slot: u32, position: vec4<f32>) -> f32 {
    // Derivatives are taken of varyings alone: some drivers read no buffers for the pixels beside a triangle.
    let across = dpdx(position.xyz);
    let down = dpdy(position.xyz);
    let label = rows[slot + BANDS];
    let height = rows[slot + HEIGHT];
    let past = saturate((dot(height, position) - label.xyz) / max(abs(dot(height.xyz, across)) + abs(dot(height.xyz, down)), 1e-6) + 0.5);
    return max(max(past.x - past.y, past.z), 1.0 - label.w);
}

#ifdef PREPASS_PIPELINE

// Labels cast a full shadow. Glass covers one texel in four, which the shadow's filter turns into a faint one.
fn cast_shadow(in: VertexOutput) {
    let is_label = label_share(mesh_functions::get_tag(in.instance_index), in.world_position) > 0.5;
    if !is_label && any((vec2<u32>(in.position.xy) & vec2(1u)) == vec2(1u)) {
        discard;
    }
}

#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
@fragment
fn fragment(in: VertexOutput) -> @builtin(frag_depth) f32 {
    cast_shadow(in);
    return in.unclipped_depth;
}
#else
@fragment
fn fragment(in: VertexOutput) {
    cast_shadow(in);
}
#endif

#else

const PI = 3.1415927;

fn ramp(place: f32, row: f32) -> vec3<f32> {
    return textureSampleLevel(ramps, ramp_sampler, vec2((saturate(place) * 255.0 + 0.5) / 256.0, (row + 0.5) / 2.0), 0.0).rgb;
}

// One light's banded light (rgb) and highlight (a). `blur` is how far the normal turns in a pixel.
fn toon_light(slot: u32, light: vec3<f32>, cosine: f32, blur: f32) -> vec4<f32> {
    let exposed = light * view.exposure / PI;
    let place = cosine * 0.5 + rows[slot + BOTTOM].w;
    let shape = ramp(place, 1.0).r;
    let passes = saturate((shape - rows[slot + TOP].w) / max(blur * 0.5 * sqrt(saturate(1.0 - cosine * cosine)), 1e-4) + 0.5);
    // A light too faint to see by makes no highlight either.
    let is_lit = saturate(4.0 * max(exposed.r, max(exposed.g, exposed.b)));
    return vec4(exposed * ramp(cosine * 0.5 + 0.5, 0.0) * 2.0, passes * shape * saturate(place) * is_lit);
}

// Premultiplied.
fn toon(slot: u32, pbr: pbr_types::PbrInput, tint: vec4<f32>, blur: f32) -> vec4<f32> {
    var light = vec4(lights.ambient_color.rgb * view.exposure, 0.0);
    for (var i = 0u; i < lights.n_directional_lights; i++) {
        let sun = &lights.directional_lights[i];
        light += toon_light(slot, (*sun).color.rgb, dot(pbr.N, (*sun).direction_to_light), blur);
    }
    let cluster = clustering::view_fragment_cluster_index(pbr.frag_coord.xy, (view.view_from_world * pbr.world_position).z, pbr.is_orthographic);
    let ranges = clustering::unpack_clusterable_object_index_ranges(cluster);
    for (var i = ranges.first_point_light_index_offset; i < ranges.first_reflection_probe_index_offset; i++) {
        let lamp = &clustered_lights.data[clustering::get_clusterable_object_id(i)];
        let toward = (*lamp).position_radius.xyz - pbr.world_position.xyz;
        let falloff = lighting::getDistanceAttenuation(dot(toward, toward), (*lamp).color_inverse_square_range.w);
        light += toon_light(slot, (*lamp).color_inverse_square_range.rgb * falloff, dot(pbr.N, normalize(toward)), blur);
    }

    let place = rows[slot + PLACE];
    let height = pbr.world_position.y - place.x;
    let gradient = 1.1 * mix(rows[slot + BOTTOM].rgb, rows[slot + TOP].rgb, saturate(height + place.y));
    let specular = rows[slot + SPECULAR];
    let highlight = saturate(light.a) * specular.a * saturate(height + place.z);
    let rim = rows[slot + RIM];
    let opacity = saturate(tint.a + highlight);
    let outline = rim.rgb * rim.a * pow(1.0 - saturate(dot(pbr.N, pbr.V)), 1.5);
    return vec4((tint.rgb * gradient * light.rgb + specular.rgb * highlight) * opacity + outline, opacity);
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> FragmentOutput {
    let slot = mesh_functions::get_tag(in.instance_index);
    var tint = rows[slot + COLOR];
#ifdef TEXTURED
#ifdef VERTEX_UVS_A
    tint *= textureSampleLevel(color_texture, ramp_sampler, in.uv, 0.0);
#endif
#endif

#ifdef LABEL
    var pbr = pbr_fragment::pbr_input_from_standard_material(in, is_front);
    let own = label_share(slot, in.world_position);
#else
    var pbr = pbr_fragment::pbr_input_from_vertex_output(in, true, false);
    pbr.material.flags = bevy_pbr::pbr_bindings::material.flags;
    let own = 0.0;
#endif
    // Glass may be seen from either side, whichever way its normals and winding point.
    pbr.N *= select(1.0, -1.0, own < 0.5 && dot(pbr.N, pbr.V) < -0.2);

#ifdef PHYSICAL
    // The ray passes through more glass toward the outline, and takes on more of its colour.
    let path = 1.0 / max(dot(pbr.N, pbr.V), 0.12);
    let filtered = pow(mix(vec3(1.0), tint.rgb, tint.a), vec3(path)) * (1.0 - 0.08 * path);
    pbr.material.base_color = vec4(mix(filtered, pbr.material.base_color.rgb, own), 1.0);
    pbr.material.emissive *= own;
    pbr.material.metallic *= own;
    pbr.material.perceptual_roughness *= own;
    pbr.material.reflectance = mix(vec3(0.9), pbr.material.reflectance, own);
    pbr.material.specular_transmission = 1.0 - own;
    pbr.material.ior = 1.5;
    pbr.material.thickness = rows[slot + PLACE].w * 0.09;
    // Where the picture behind it is empty, as a reflection's is, it stays see-through.
    let behind = textureLoad(bevy_pbr::mesh_view_bindings::view_transmission_texture, vec2<u32>(in.position.xy), 0).a;
    let opacity = mix(1.0 - 0.9 * dot(filtered, vec3(0.21, 0.72, 0.07)), 1.0, max(behind, own));
    let lit = pbr_functions::main_pass_post_lighting_processing(pbr, pbr_functions::apply_pbr_lighting(pbr));
    return FragmentOutput(vec4(lit.rgb, opacity));
#else
    var color = toon(slot, pbr, tint, length(fwidth(normalize(in.world_normal))));
#ifdef LABEL
    var paper = pbr.material.base_color.rgb;
    if (pbr.material.flags & pbr_types::STANDARD_MATERIAL_FLAGS_UNLIT_BIT) == 0u {
        paper = pbr_functions::apply_pbr_lighting(pbr).rgb;
    }
    color = mix(color, vec4(paper, 1.0), own);
#endif
    // Fog and tone mapping want the colour before it is multiplied by its opacity, which the rim's glow has none of.
    let weight = max(color.a, min(max(color.r, max(color.g, color.b)), 1.0));
    let finished = pbr_functions::main_pass_post_lighting_processing(pbr, vec4(color.rgb / max(weight, 1e-4), 1.0));
#ifdef OIT_ENABLED
    oit_draw(in.position, vec4(finished.rgb, weight));
    discard;
#endif
    return FragmentOutput(vec4(finished.rgb * weight, color.a));
#endif
}

#endif
