// A vessel's shell: toon or physical glass, and bands of the model's own material.

#import bevy_pbr::pbr_functions
#import undula::{rest_position, shade}
#import undula_params::{appearance_slot, row, sample_color_map, texel, words}

#ifdef PREPASS_PIPELINE
#import bevy_pbr::prepass_io::VertexOutput
#else
#import bevy_pbr::{
    clustered_forward as clustering,
    forward_io::{VertexOutput, FragmentOutput},
    lighting,
    mesh_view_bindings::{view, lights, clustered_lights},
    pbr_fragment,
    pbr_types,
}
#endif

#ifdef OIT_ENABLED
#import bevy_core_pipeline::oit::oit_draw
#endif

// The rows of `GlassParams` in `look.rs`.
const HEIGHT = 0u; // takes a world point to a share of the model's height
const PLACE = 1u; // the pivot's world height, the gradient's offset, the highlight's fade, the model's width
const COLOR = 2u;
const BOTTOM = 3u; // colour, and the highlight's offset
const TOP = 4u; // colour, and the highlight's size
const SPECULAR = 5u;
const RIM = 6u;
const BANDS = 7u; // bottom, top, where the cap starts, strength
const MAPS = 8u; // the slots of the ramps and of the texture

const RAMP_TEXELS = 256u;
const LIGHT_RAMP = 0u;
const HIGHLIGHT_RAMP = 1u;

// How much of the model's own material shows.
fn label_share(slot: u32, world_position: vec4<f32>) -> f32 {
    // A label moves with the glass.
    let position = vec4(rest_position(world_position.xyz), 1.0);
    // Derivatives are taken of varyings alone: some drivers read no buffers for the pixels beside a triangle.
    let across = dpdx(position.xyz);
    let down = dpdy(position.xyz);
    let label = row(slot + BANDS);
    let height = row(slot + HEIGHT);
    let past = saturate((dot(height, position) - label.xyz) / max(abs(dot(height.xyz, across)) + abs(dot(height.xyz, down)), 1e-6) + 0.5);
    return max(max(past.x - past.y, past.z), 1.0 - label.w);
}

fn uv_of(in: VertexOutput) -> vec2<f32> {
#ifdef VERTEX_UVS_A
    return in.uv;
#else
    return vec2(0.0);
#endif
}

#ifdef PREPASS_PIPELINE

// Labels, and what effects cover, cast a full shadow. Glass covers one texel in four, which the shadow's filter turns into a faint one.
fn cast_shadow(in: VertexOutput) {
    let is_label = label_share(appearance_slot(in.instance_index), in.world_position) > 0.5;
    let is_covered = shade(vec4(1.0), in.world_position.xyz, vec3(1.0), uv_of(in)).transmission < 0.5;
    if !is_label && !is_covered && any((vec2<u32>(in.position.xy) & vec2(1u)) == vec2(1u)) {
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

fn ramp(slot: u32, which: u32, place: f32) -> vec3<f32> {
    let ramps = words(slot + MAPS).x;
    let at = saturate(place) * f32(RAMP_TEXELS - 1u);
    let low = min(u32(at), RAMP_TEXELS - 2u);
    let index = which * RAMP_TEXELS + low;
    return mix(texel(ramps, index), texel(ramps, index + 1u), at - f32(low)).rgb;
}

// One light's banded light (rgb) and highlight (a). `blur` is how far the normal turns in a pixel.
fn toon_light(slot: u32, light: vec3<f32>, cosine: f32, blur: f32) -> vec4<f32> {
    let exposed = light * view.exposure / PI;
    let place = cosine * 0.5 + row(slot + BOTTOM).w;
    let shape = ramp(slot, HIGHLIGHT_RAMP, place).r;
    let passes = saturate((shape - row(slot + TOP).w) / max(blur * 0.5 * sqrt(saturate(1.0 - cosine * cosine)), 1e-4) + 0.5);
    // A light too faint to see by makes no highlight either.
    let is_lit = saturate(4.0 * max(exposed.r, max(exposed.g, exposed.b)));
    return vec4(exposed * ramp(slot, LIGHT_RAMP, cosine * 0.5 + 0.5) * 2.0, passes * shape * saturate(place) * is_lit);
}

fn opaque(pbr: pbr_types::PbrInput) -> vec4<f32> {
    if (pbr.material.flags & pbr_types::STANDARD_MATERIAL_FLAGS_UNLIT_BIT) != 0u {
        return vec4(pbr.material.base_color.rgb, 1.0);
    }
    return vec4(pbr_functions::apply_pbr_lighting(pbr).rgb, 1.0);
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

    let place = row(slot + PLACE);
    let height = pbr.world_position.y - place.x;
    let gradient = 1.1 * mix(row(slot + BOTTOM).rgb, row(slot + TOP).rgb, saturate(height + place.y));
    let specular = row(slot + SPECULAR);
    let highlight = saturate(light.a) * specular.a * saturate(height + place.z);
    let rim = row(slot + RIM);
    let opacity = saturate(tint.a + highlight);
    let outline = rim.rgb * rim.a * pow(1.0 - saturate(dot(pbr.N, pbr.V)), 1.5);
    return vec4((tint.rgb * gradient * light.rgb + specular.rgb * highlight) * opacity + outline, opacity);
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> FragmentOutput {
    let slot = appearance_slot(in.instance_index);
#ifdef VISIBILITY_RANGE_DITHER
    pbr_functions::visibility_range_dither(in.position, in.visibility_range_dither);
#endif
    var tint = row(slot + COLOR);
#ifdef TEXTURED
#ifdef VERTEX_UVS_A
    tint *= sample_color_map(words(slot + MAPS).y, in.uv);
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

#ifdef UNDULA_SHADES
    // Effects tint the glass. Where they cover it, as snow does, an opaque coat lies over it; a label has had its own.
    // The outside's normal decides, or the inside of the far wall would be snowed on too.
    let painted = shade(tint, in.world_position.xyz, in.world_normal, uv_of(in));
    tint = painted.color;
    let glow = painted.emission * (1.0 - own);
    let cover = (1.0 - painted.transmission) * (1.0 - own);
    var coat = pbr;
    coat.material.base_color = vec4(tint.rgb, 1.0);
    coat.material.perceptual_roughness = painted.roughness;
    coat.material.metallic = painted.metallic;
    coat.material.specular_transmission = 0.0;
#endif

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
    pbr.material.thickness = row(slot + PLACE).w * 0.09;
    // Where the picture behind it is empty, as a reflection's is, it stays see-through.
    let behind = textureLoad(bevy_pbr::mesh_view_bindings::view_transmission_texture, vec2<u32>(in.position.xy), 0).a;
    let opacity = mix(1.0 - 0.9 * dot(filtered, vec3(0.21, 0.72, 0.07)), 1.0, max(behind, own));
    // Bevy's transmission divides 0 by 0 over pure black. `max` drops the NaN, which would spread to the coat.
    var color = vec4(max(pbr_functions::apply_pbr_lighting(pbr).rgb, vec3(0.0)), opacity);
#ifdef UNDULA_SHADES
    color = mix(color + vec4(glow, 0.0), opaque(coat), cover);
#endif
    return FragmentOutput(vec4(pbr_functions::main_pass_post_lighting_processing(pbr, color).rgb, color.a));
#else
    var color = toon(slot, pbr, tint, length(fwidth(normalize(in.world_normal))));
#ifdef LABEL
    color = mix(color, opaque(pbr), own);
#endif
#ifdef UNDULA_SHADES
    color = mix(color + vec4(glow, 0.0), opaque(coat), cover);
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
