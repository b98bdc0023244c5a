// Toon glass.

import bevy_core_pipeline::oit::draw::oit_draw;
import bevy_pbr::render::{forward_io::FragmentOutput, mesh_view_bindings::{lights, view}, pbr_fragment, pbr_functions, pbr_types};
import bevy_undula::liquid::lighting::{environment, light, lights_at, paint_light};
import bevy_undula::params::params::{appearance_slot, row, sample_color_map, texel, words};
import undula::shade;
@if(PREPASS_PIPELINE)
import bevy_pbr::prepass::io::VertexOutput;
@else
import bevy_pbr::render::forward_io::VertexOutput;

// The rows of `GlassParams` in `look.rs`.
const PLACE = 0u; // the pivot's world height, the gradient's offset, the highlight's fade
const COLOR = 1u;
const BOTTOM = 2u; // colour, and the highlight's offset
const TOP = 3u; // colour, and the highlight's size
const SPECULAR = 4u;
const RIM = 5u;
const MAPS = 6u; // the slots of the ramps and of the texture

const RAMP_TEXELS = 256u;
const LIGHT_RAMP = 0u;
const HIGHLIGHT_RAMP = 1u;

fn uv_of(in: VertexOutput) -> vec2<f32> {
    @if(VERTEX_UVS_A)
    return in.uv;
    @else
    return vec2(0.0);
}

// What effects cover casts a full shadow. Glass covers one texel in four, which the shadow's filter turns into a faint one.
fn cast_shadow(in: VertexOutput) {
    let is_covered = shade(vec4(1.0), in.world_position.xyz, vec3(1.0), uv_of(in)).transmission < 0.5;
    if !is_covered && any((vec2<u32>(in.position.xy) & vec2(1u)) == vec2(1u)) {
        discard;
    }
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

fn ramp(slot: u32, which: u32, place: f32) -> vec3<f32> {
    let ramps = words(slot + MAPS).x;
    let at = saturate(place) * f32(RAMP_TEXELS - 1u);
    let low = min(u32(at), RAMP_TEXELS - 2u);
    let index = which * RAMP_TEXELS + low;
    return mix(texel(ramps, index), texel(ramps, index + 1u), at - f32(low)).rgb;
}

// One light's banded light. `cosine` is that of its angle to the normal.
fn banded(slot: u32, color: vec3<f32>, cosine: f32) -> vec3<f32> {
    return color * ramp(slot, LIGHT_RAMP, cosine * 0.5 + 0.5) * 2.0;
}

// One light's highlight. `blur` is how far the normal turns in a pixel.
fn highlight_of(slot: u32, color: vec3<f32>, cosine: f32, blur: f32) -> vec3<f32> {
    let place = cosine * 0.5 + row(slot + BOTTOM).w;
    let shape = ramp(slot, HIGHLIGHT_RAMP, place).r;
    let passes = saturate((shape - row(slot + TOP).w) / max(blur * 0.5 * sqrt(saturate(1.0 - cosine * cosine)), 1e-4) + 0.5);
    return paint_light(color) * passes * shape * saturate(place);
}

// Premultiplied.
fn toon(slot: u32, pbr: pbr_types::PbrInput, tint: vec4<f32>, blur: f32) -> vec4<f32> {
    var diffuse = lights.ambient_color.rgb * view.exposure;
    var highlights = vec3(0.0);
    var total = environment(pbr.N, 1.0);
    let reaching = lights_at(pbr.frag_coord.xy, pbr.world_position, pbr.is_orthographic);
    for (var number = 0u; number < reaching.count; number++) {
        let one = light(reaching, number, pbr.world_position.xyz);
        total += one.color;
        diffuse += banded(slot, one.color, dot(pbr.N, one.toward));
        highlights += highlight_of(slot, one.color, dot(pbr.N, one.toward), blur);
    }

    let place = row(slot + PLACE);
    let height = pbr.world_position.y - place.x;
    let gradient = 1.1 * mix(row(slot + BOTTOM).rgb, row(slot + TOP).rgb, saturate(height + place.y));
    let specular = row(slot + SPECULAR);
    let highlight = saturate(highlights) * specular.a * saturate(height + place.z);
    let rim = row(slot + RIM);
    let opacity = saturate(tint.a + max(highlight.r, max(highlight.g, highlight.b)));
    let outline = rim.rgb * rim.a * pow(1.0 - saturate(dot(pbr.N, pbr.V)), 1.5) * paint_light(total);
    return vec4((tint.rgb * gradient * diffuse + specular.rgb * highlight) * opacity + outline, opacity);
}

@if(!PREPASS_PIPELINE)
@fragment
fn fragment(in: VertexOutput) -> FragmentOutput {
    let slot = appearance_slot(in.instance_index);
    @if(VISIBILITY_RANGE_DITHER)
    pbr_functions::visibility_range_dither(in.position, in.visibility_range_dither);
    var tint = row(slot + COLOR);
    @if(TEXTURED) {
        @if(VERTEX_UVS_A)
        tint *= sample_color_map(words(slot + MAPS).y, in.uv);
    }

    var pbr = pbr_fragment::pbr_input_from_vertex_output(in, true, false);
    pbr.material.flags = bevy_pbr::render::pbr_bindings::material.flags;
    // Glass may be seen from either side, whichever way its normals and winding point.
    pbr.N *= select(1.0, -1.0, dot(pbr.N, pbr.V) < -0.2);

    // Effects tint the glass. The outside's normal decides, or the inside of the far wall would be snowed on too.
    let painted = shade(tint, in.world_position.xyz, in.world_normal, uv_of(in));
    var color = toon(slot, pbr, painted.color, length(fwidth(normalize(in.world_normal))));
    @if(UNDULA_SHADES) {
        // Where they cover it, an opaque coat lies over it.
        var coat = pbr;
        coat.material.base_color = vec4(painted.color.rgb, 1.0);
        coat.material.perceptual_roughness = painted.roughness;
        coat.material.metallic = painted.metallic;
        color = mix(pbr_functions::apply_pbr_lighting(coat), color + vec4(painted.emission, 0.0), painted.transmission);
    }
    // Fog and tone mapping want the colour before it is multiplied by its opacity, which the rim's glow has none of.
    let weight = max(color.a, min(max(color.r, max(color.g, color.b)), 1.0));
    let finished = pbr_functions::main_pass_post_lighting_processing(pbr, vec4(color.rgb / max(weight, 1e-4), 1.0));
    @if(MATERIAL_OIT_ENABLED) {
        oit_draw(in.position, vec4(finished.rgb * weight, color.a));
        discard;
    }
    return FragmentOutput(vec4(finished.rgb * weight, color.a));
}
