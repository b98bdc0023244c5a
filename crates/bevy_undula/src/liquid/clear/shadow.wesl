// The shadow of physical glass and clear liquid. A shadow map has no shades, so they cover only some of its texels,
// and its filter makes a light shadow of that. `caustics.wesl` puts back the light that comes through.

import bevy_pbr::prepass::io::VertexOutput;
import undula::{rest_position, shade};
import bevy_undula::liquid::clear::lens::{GLASS_SHADOW, lens, liquid_shadow, load_lens};
import bevy_undula::params::params::appearance_slot;

fn cast_shadow(in: VertexOutput) {
    load_lens(appearance_slot(in.instance_index));
    let position = rest_position(in.world_position.xyz) - lens.origin;
    var uv = vec2(0.0);
    @if(VERTEX_UVS_A)
    uv = in.uv;
    let is_covered = shade(vec4(1.0), in.world_position.xyz, vec3(1.0), uv).transmission < 0.5;
    @if(BODY)
    var cover = 0.0;
    @else
    var cover = select(GLASS_SHADOW, 1.0, is_covered);
    if dot(lens.surface, vec4(position, 1.0)) < 0.0 {
        cover = max(cover, liquid_shadow());
    }
    // The order in which the four texels of a square are covered.
    let texel = vec2<u32>(in.position.xy) & vec2(1u);
    if f32(2u * (texel.x ^ texel.y) + texel.y) + 0.5 > 4.0 * cover {
        discard;
    }
}

@if(UNCLIPPED_DEPTH_ORTHO_EMULATION)
@fragment
fn fragment(in: VertexOutput) -> @builtin(frag_depth) f32 {
    cast_shadow(in);
    return in.unclipped_depth;
}

@else
@fragment
fn fragment(in: VertexOutput) {
    cast_shadow(in);
}
