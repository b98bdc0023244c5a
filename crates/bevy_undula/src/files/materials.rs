//! A model's materials as Bevy's.

use bevy::mesh::UvChannel;
use bevy::prelude::*;
use bevy::render::render_resource::Face;
use undula_io::Error;
use undula_io::model::{Alpha, Material, Texture, UvChannels};

use super::textures::{Contents, Textures};

/// Bevy's `reflectance` for a glTF `specularFactor` of 1.
const FULL_REFLECTANCE: f32 = 0.5;

pub(super) fn material(
    world: &mut World,
    textures: &mut Textures,
    source: &Material,
    is_mirrored: bool,
) -> Result<Handle<StandardMaterial>, Error> {
    let channels = UvChannels::of(source);
    let channel = |texture: &Option<Texture>| match texture {
        Some(texture) if channels.is_on_second(texture) => UvChannel::Uv1,
        _ => UvChannel::Uv0,
    };
    let mut image = |texture: &Option<Texture>, contents| {
        texture.as_ref().map(|texture| textures.image(world, texture, contents)).transpose()
    };
    let layers = source.layers();
    let material = StandardMaterial {
        base_color: crate::to_color(source.color),
        base_color_texture: image(&source.texture, Contents::Colors)?,
        base_color_channel: channel(&source.texture),
        metallic: source.metallic,
        perceptual_roughness: source.roughness,
        metallic_roughness_texture: image(&source.metallic_roughness, Contents::Numbers)?,
        metallic_roughness_channel: channel(&source.metallic_roughness),
        normal_map_texture: image(&source.normal_map, Contents::normals(source.normal_scale))?,
        normal_map_channel: channel(&source.normal_map),
        occlusion_texture: image(&source.occlusion, Contents::occlusion(source.occlusion_strength))?,
        occlusion_channel: channel(&source.occlusion),
        emissive: LinearRgba::from_vec3(source.emission),
        emissive_texture: image(&source.emission_texture, Contents::Colors)?,
        emissive_channel: channel(&source.emission_texture),
        specular_transmission: layers.transmission,
        diffuse_transmission: layers.diffuse_transmission,
        thickness: layers.thickness,
        ior: layers.ior,
        attenuation_color: LinearRgba::from_vec3(layers.attenuation_color).into(),
        attenuation_distance: layers.attenuation_distance,
        reflectance: FULL_REFLECTANCE * layers.specular,
        specular_tint: LinearRgba::from_vec3(layers.specular_color).into(),
        clearcoat: layers.clearcoat,
        clearcoat_perceptual_roughness: layers.clearcoat_roughness,
        anisotropy_strength: layers.anisotropy,
        anisotropy_rotation: layers.anisotropy_rotation,
        uv_transform: source.tiling * channels.transform,
        alpha_mode: match source.alpha {
            Alpha::Opaque => AlphaMode::Opaque,
            Alpha::Mask(cutoff) => AlphaMode::Mask(cutoff),
            Alpha::Blend => AlphaMode::Blend,
        },
        unlit: source.unlit,
        // Bevy takes a mirrored mesh's front faces for back faces.
        double_sided: source.double_sided && !is_mirrored,
        cull_mode: (!source.double_sided).then_some(if is_mirrored { Face::Front } else { Face::Back }),
        ..default()
    };
    #[cfg(feature = "material_maps")]
    let material = StandardMaterial {
        specular_transmission_texture: image(&layers.transmission_texture, Contents::Numbers)?,
        specular_transmission_channel: channel(&layers.transmission_texture),
        diffuse_transmission_texture: image(&layers.diffuse_transmission_texture, Contents::Numbers)?,
        diffuse_transmission_channel: channel(&layers.diffuse_transmission_texture),
        thickness_texture: image(&layers.thickness_texture, Contents::Numbers)?,
        thickness_channel: channel(&layers.thickness_texture),
        specular_texture: image(&layers.specular_texture, Contents::Numbers)?,
        specular_channel: channel(&layers.specular_texture),
        // Bevy halves the reflectance again where there is a map of it.
        reflectance: material.reflectance * if layers.specular_texture.is_some() { 2.0 } else { 1.0 },
        specular_tint_texture: image(&layers.specular_color_texture, Contents::Colors)?,
        specular_tint_channel: channel(&layers.specular_color_texture),
        clearcoat_texture: image(&layers.clearcoat_texture, Contents::Numbers)?,
        clearcoat_channel: channel(&layers.clearcoat_texture),
        clearcoat_roughness_texture: image(&layers.clearcoat_roughness_texture, Contents::Numbers)?,
        clearcoat_roughness_channel: channel(&layers.clearcoat_roughness_texture),
        clearcoat_normal_texture: image(
            &layers.clearcoat_normal_map,
            Contents::normals(layers.clearcoat_normal_scale),
        )?,
        clearcoat_normal_channel: channel(&layers.clearcoat_normal_map),
        anisotropy_texture: image(&layers.anisotropy_texture, Contents::Numbers)?,
        anisotropy_channel: channel(&layers.anisotropy_texture),
        ..material
    };
    Ok(world.resource_mut::<Assets<StandardMaterial>>().add(material))
}
