// Lays a reflection over a mirror, as premultiplied colour.

import bevy_pbr::render::{
    forward_io::{VertexOutput, FragmentOutput},
    mesh_view_bindings::{fog, view},
    pbr_bindings,
    pbr_fragment,
    pbr_functions,
    pbr_types,
};
import bevy_undula::mirror::{picture, water};
import bevy_undula::mirror::picture::{FLAGS, LOOK, NOISE_U, NOISE_V, PLANE, SCALES, SKY, SURFACE};
import bevy_undula::params::params::{appearance_slot, row};
import undula::{rest_position, shade};

// The sine of the lowest angle at which a ray leaves the plane.
const LEAST_CLIMB = 0.01;

// The reflected ray. One that a steep wave sends down meets the surface again, and goes up from there.
fn leaving(eye: vec3<f32>, normal: vec3<f32>, up: vec3<f32>) -> vec3<f32> {
    let ray = reflect(-eye, normal);
    let climb = dot(ray, up);
    return ray + up * (max(abs(climb), LEAST_CLIMB) - climb);
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> FragmentOutput {
    @if(VISIBILITY_RANGE_DITHER)
    pbr_functions::visibility_range_dither(in.position, in.visibility_range_dither);
    let slot = appearance_slot(in.instance_index);
    let flags = row(slot + FLAGS) != vec4(0.0);
    let up = row(slot + PLANE).xyz;
    let look = row(slot + LOOK);
    let surface = row(slot + SURFACE);
    let point = in.world_position.xyz;
    let at_rest = rest_position(point);
    @if(FINE_RIPPLES) {
        let place = picture::noise_place(slot, at_rest) * surface.w;
        // Not those of `place`: some drivers read no buffers for the pixels beside a triangle.
        let sides = vec2(length(dpdx(at_rest)), length(dpdy(at_rest))) * length(row(slot + NOISE_U).xyz) * surface.w;
        // Between the pixel's two sides, or far water would be smooth across the line of sight too.
        let pixel_width = sqrt(max(sides.x, sides.y) * (sides.x + sides.y) * 0.5) * 0.7;
    }

    var mesh_uv = vec2(0.0);
    @if(VERTEX_UVS_A)
    mesh_uv = in.uv;
    let shaded = shade(vec4(1.0), point, in.world_normal, mesh_uv);
    let share = shaded.transmission * shaded.reflection * row(slot + PLANE).w;
    var normal = up;
    @if(READS_MATERIAL)
    var pbr = pbr_fragment::pbr_input_from_standard_material(in, is_front);
    @if(BENDS && READS_MATERIAL)
    normal = pbr.N;
    @elif(BENDS)
    normal = normalize(shaded.normal);
    normal *= select(1.0, -1.0, dot(normal, up) < 0.0);

    @if(HAS_HOLES)
    if pbr.material.base_color.a < pbr_bindings::material.thickness {
        discard;
    }
    // Only one face of a slab reflects.
    if share <= 0.0 || abs(dot(up, at_rest) - surface.x) > surface.y {
        discard;
    }

    var unresolved = 0.0;
    @if(FINE_RIPPLES) {
        let fine = water::ripples(place, pixel_width, look.x);
        let slope = normalize(row(slot + NOISE_U).xyz) * fine.slope.x + normalize(row(slot + NOISE_V).xyz) * fine.slope.y;
        normal = normalize(normal - slope * surface.z);
        unresolved = fine.unresolved * surface.z * surface.z;
    }
    let eye = pbr_functions::calculate_view(in.world_position, view.clip_from_view[3].w == 1.0);
    let cosine = clamp(dot(normal, eye), 1e-3, 1.0);
    let ray = leaving(eye, normal, up);

    @if(BENDS)
    let hit = picture::traced(slot, point, ray);
    @else
    let hit = picture::Hit(picture::uv_of(slot, point), false);
    var uv = hit.uv;
    @if(RIPPLES)
    uv = picture::drawn(slot, picture::rippled(slot, point, uv));
    @if(BLURS)
    let reflected = picture::blurred(slot, point, uv, pbr.material.perceptual_roughness, cosine);
    @else
    let reflected = picture::sharp(uv, flags.x);
    var color = reflected.color;
    @if(!WATER)
    if all(color == vec4(0.0)) {
        discard;
    }

    if flags.x {
        let range_share = reflected.height * row(slot + SCALES).x;
        color *= mix(1.0, look.z, saturate(range_share)) * saturate((1.0 - range_share) * 100.0);
    }
    @if(DISTANCE_FOG)
    if !flags.y && (pbr_bindings::material.flags & pbr_types::STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT) != 0u {
        let light = vec4(color.rgb / max(color.a, 1e-4), 1.0);
        color = vec4(pbr_functions::apply_fog(fog, light, point, view.world_position, in.position.xy).rgb, 1.0) * color.a;
    }

    var without_fresnel = 1.0;
    @if(WATER) {
        color *= f32(!hit.is_hidden);
        color += vec4(water::sky(row(slot + SKY).rgb, dot(ray, up)), 1.0) * (1.0 - color.a);
        // Ripples that are too fine to see still turn their faces toward the eye.
        without_fresnel = mix(water::reflectance(saturate(cosine + sqrt(unresolved))), 1.0, pbr.material.metallic);
    }
    // Schlick's curve for water.
    color *= mix(without_fresnel, 0.02 + 0.98 * pow(1.0 - cosine, 5.0), look.w);

    @if(DRAWS_BODY) {
        pbr.N = normal;
        pbr.material.emissive = pbr_bindings::material.emissive + vec4(shaded.emission, 0.0);
        let crest = saturate((dot(up, point) - surface.x) / max(row(slot + SKY).w, 1e-6));
        color += vec4(water::body(pbr, unresolved, crest), 1.0) * (1.0 - color.a);
    }
    return FragmentOutput(color * share);
}
