// A vessel that is small in the picture, taken as a round lens. It costs about as much as a standard material.

import bevy_pbr::render::{mesh_view_bindings::view, pbr_functions, pbr_types};
import bevy_undula::liquid::clear::backdrop;
import bevy_undula::liquid::clear::foam::head;
import bevy_undula::liquid::clear::lens::{AXIS, CAVITY, COLOR, FOAM, LIQUID, TOP, absorption, field, fresnel, lens, met_by, scattering};
import bevy_undula::liquid::lighting::{brightest, environment};
import bevy_undula::params::params::row;
import bevy_undula::liquid::clear::path::HAZE;

// Whether there is a cavity behind the surface is asked this share of the width inside it.
const PROBE_DEPTH = 0.1;
// Those that a ray passes in an empty vessel.
const FACES = 4.0;

// `surface` is the pixel, `position` where that lies in the vessel, and `tint` what the glass lets through.
fn estimate(surface: pbr_types::PbrInput, position: vec3<f32>, tint: vec3<f32>, roughness: f32, pixel_width: f32) -> backdrop::Gathered {
    let ray = -surface.V;
    var normal = -met_by(-surface.N, ray);
    let cosine = -dot(normal, ray);
    var depth = -dot(lens.surface, vec4(position, 1.0));
    var probe = position - normal * PROBE_DEPTH * lens.width;
    let to_surface = depth / min(dot(lens.surface.xyz, ray), -1e-6);
    if depth < 0.0 && to_surface < lens.size {
        probe = position + ray * to_surface;
        normal = lens.surface.xyz;
        depth = 0.0;
    }
    let is_liquid = depth >= 0.0 && field(probe, CAVITY).w < 0.0;
    let is_solid = lens.thickness > 0.5 * lens.width;
    let liquid = row(lens.look + LIQUID);
    let ior = select(select(1.0, lens.glass_ior, is_solid), liquid.x, is_liquid);

    // It leaves a cylinder at the angle at which it came in.
    let inside = refract(ray, normal, 1.0 / ior);
    let axis = normalize(lens.frame * row(lens.look + AXIS).xyz + lens.up * 1e-6);
    let across = normalize(inside - axis * dot(inside, axis) + ray * 1e-4);
    let far_normal = select(reflect(normal, across), across, depth == 0.0);
    let bent = select(ray, normalize(refract(inside, -far_normal, ior) + inside * 1e-3), ior > 1.0);
    let here = view.clip_from_world * surface.world_position;
    let beyond = here + view.clip_from_world * vec4(ray * lens.width, 0.0);
    var pixel = backdrop::pixel_of(beyond + view.clip_from_world * vec4(bent * lens.size, 0.0));
    // What lies in the vessel, or before it, is not bent.
    if max(backdrop::depth_at(pixel), backdrop::depth_at(surface.frag_coord.xy)) * beyond.w > beyond.z {
        pixel = surface.frag_coord.xy;
    }

    let span = -dot(inside, normal) * lens.liquid_width * f32(is_liquid);
    let color = row(lens.look + COLOR);
    let absorbed = absorption(color.rgb, lens.liquid_width) * color.w * span;
    let cloudiness = 1.0 - exp(-scattering(row(lens.look + TOP).w) * span);
    let foam = f32(is_liquid && depth < head() * lens.liquid_width) * saturate(20.0 * head());
    let outer_ior = select(ior, lens.glass_ior, lens.glass_ior > 1.0);
    let reflectance = fresnel(cosine, 1.0 / outer_ior);
    // Each further face takes about as much as the first, which is what outlines an empty glass.
    let lost = 1.0 - pow(1.0 - reflectance, select(FACES, 2.0, ior > 1.0));
    let passed = tint * (1.0 - lost);
    let matte = mix(color.rgb * max(cloudiness, HAZE * (1.0 - exp(-brightest(absorbed)))), row(lens.look + FOAM).rgb, foam);

    var gathered: backdrop::Gathered;
    let seen = backdrop::color_at(pixel, 0.6 * roughness * roughness * lens.width / pixel_width);
    // What goes straight through is left to blending, so that other distant vessels show behind it.
    let straight = select(min(passed.r, min(passed.g, passed.b)), 0.0, ior > 1.0 || is_liquid);
    gathered.picture_share = vec3(straight);
    gathered.emptiness = straight;
    backdrop::add_picture(&gathered, seen, passed * exp(-absorbed) * (1.0 - cloudiness) * (1.0 - foam) - straight);
    let mirrored = reflect(ray, surface.N);
    let pictured = backdrop::pictured_share(mirrored, ray, lens.up);
    backdrop::add_picture(&gathered, backdrop::glimpse(surface.world_position.xyz, mirrored, 2.0 * lens.size, 0.0), vec3(reflectance * pictured));
    var pbr = surface;
    pbr.specular_occlusion = 1.0 - pictured;
    pbr.material.base_color = vec4(matte * tint, 1.0);
    pbr.material.perceptual_roughness = roughness;
    pbr.material.reflectance = vec3((outer_ior - 1.0) / (outer_ior + 1.0) / 0.4);
    gathered.light = pbr_functions::apply_pbr_lighting(pbr).rgb + tint * color.rgb * liquid.y * span / lens.liquid_width;
    gathered.light += environment(mirrored, roughness) * (lost - reflectance);
    return gathered;
}
