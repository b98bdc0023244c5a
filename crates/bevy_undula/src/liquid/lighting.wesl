// The scene's lights, for shading that Bevy's standard lighting does not cover. All light here is exposed.

import bevy_pbr::render::{
    clustered_forward as clustering,
    pbr_lighting as lighting,
    mesh_view_bindings as bindings,
    mesh_view_types::POINT_LIGHT_FLAGS_SPOT_LIGHT_Y_NEGATIVE,
};

const PI: f32 = 3.1415927;

struct Light {
    // The unit direction to it.
    toward: vec3<f32>,
    // How bright it makes a white surface that faces it.
    color: vec3<f32>,
}

// The lights that reach a pixel: the suns, then point lights, then spots.
struct Lights {
    count: u32,
    first_lamp: u32,
    first_spot: u32,
}

fn lights_at(pixel: vec2<f32>, position: vec4<f32>, is_orthographic: bool) -> Lights {
    let cluster = clustering::view_fragment_cluster_index(pixel, (bindings::view.view_from_world * position).z, is_orthographic);
    let ranges = clustering::unpack_clusterable_object_index_ranges(cluster);
    let lamps = ranges.first_reflection_probe_index_offset - ranges.first_point_light_index_offset;
    return Lights(bindings::lights.n_directional_lights + lamps, ranges.first_point_light_index_offset, ranges.first_spot_light_index_offset);
}

fn light(lights: Lights, number: u32, position: vec3<f32>) -> Light {
    if number < bindings::lights.n_directional_lights {
        let sun = &bindings::lights.directional_lights[number];
        return Light((*sun).direction_to_light, (*sun).color.rgb * bindings::view.exposure / PI);
    }
    let index = lights.first_lamp + number - bindings::lights.n_directional_lights;
    let lamp = &bindings::clustered_lights.data[clustering::get_clusterable_object_id(index)];
    let offset = (*lamp).position_radius.xyz - position;
    var falloff = lighting::getDistanceAttenuation(dot(offset, offset), (*lamp).color_inverse_square_range.w);
    if index >= lights.first_spot {
        // Bevy packs the axis's x and z, then the cone's scale and offset.
        let cone = (*lamp).light_custom_data;
        let rise = sqrt(saturate(1.0 - dot(cone.xy, cone.xy)));
        let axis = vec3(cone.x, select(rise, -rise, ((*lamp).flags & POINT_LIGHT_FLAGS_SPOT_LIGHT_Y_NEGATIVE) != 0u), cone.y);
        let inside = saturate(dot(-axis, normalize(offset)) * cone.z + cone.w);
        falloff *= inside * inside;
    }
    return Light(normalize(offset), (*lamp).color_inverse_square_range.rgb * falloff * bindings::view.exposure / PI);
}

// What the ambient light and the camera's environment map send from a direction.
fn environment(direction: vec3<f32>, roughness: f32) -> vec3<f32> {
    var light = bindings::lights.ambient_color.rgb;
    @if(ENVIRONMENT_MAP) {
        let probes = &bindings::light_probes;
        if (*probes).view_cubemap_index >= 0 {
            let turn = (*probes).view_rotation;
            // Cube maps are left-handed.
            let turned = (direction + 2.0 * cross(turn.xyz, cross(turn.xyz, direction) + turn.w * direction)) * vec3(1.0, 1.0, -1.0);
            let level = roughness * f32((*probes).smallest_specular_mip_level_for_view);
            @if(MULTIPLE_LIGHT_PROBES_IN_ARRAY)
            let texel = textureSampleLevel(bindings::specular_environment_maps[(*probes).view_cubemap_index], bindings::environment_map_sampler, turned, level);
            @else
            let texel = textureSampleLevel(bindings::specular_environment_map, bindings::environment_map_sampler, turned, level);
            light += texel.rgb * (*probes).intensity_for_view;
        }
    }
    return light * bindings::view.exposure;
}

fn brightest(color: vec3<f32>) -> f32 {
    return max(color.r, max(color.g, color.b));
}

// What a painted rim or highlight is multiplied by: the hue of its light, which fades out when that is dim.
fn paint_light(light: vec3<f32>) -> vec3<f32> {
    const DIM = 0.25;
    return light / max(brightest(light), DIM);
}

// The same for all the light that reaches a point, from any side.
fn rim_light(lights: Lights, position: vec3<f32>, normal: vec3<f32>) -> vec3<f32> {
    var total = environment(normal, 1.0);
    for (var number = 0u; number < lights.count; number++) {
        total += light(lights, number, position).color;
    }
    return paint_light(total);
}
