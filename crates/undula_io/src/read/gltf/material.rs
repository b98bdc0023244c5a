//! Materials: what can be drawn of each, beside the JSON that it came from.

use std::sync::Arc;

use glam::Vec3;
use serde_json::Value;
use undula::param::{Rgba, Wrap};

use super::glossy;
use crate::model::gltf_source::{
    Contents, GltfFile, GltfMaterial, NEAREST, SPECULAR_GLOSSINESS, image_indices, number, numbers, uv_set,
    uv_transform, wrap_code,
};
use crate::model::{Alpha, Layers, Material, Texture};

pub(super) fn material(json: Value, file: &Arc<GltfFile>) -> Material {
    let as_read = core(&json, file);
    let contents =
        Contents { layers: layers(&json["extensions"], file), as_read: as_read.clone(), json, file: file.clone() };
    Material { source: Some(GltfMaterial(Arc::new(contents))), ..as_read }
}

fn share(value: &Value, default: f32) -> f32 {
    number(value, default).clamp(0.0, 1.0)
}

fn core(json: &Value, file: &GltfFile) -> Material {
    let pbr = &json["pbrMetallicRoughness"];
    let extensions = &json["extensions"];
    let strength = number(&extensions["KHR_materials_emissive_strength"]["emissiveStrength"], 1.0);
    let mut material = Material {
        name: json["name"].as_str().filter(|name| !name.is_empty()).map(Arc::from),
        color: Rgba(numbers(&pbr["baseColorFactor"], 1.0)),
        texture: texture(&pbr["baseColorTexture"], file),
        metallic: share(&pbr["metallicFactor"], 1.0),
        roughness: share(&pbr["roughnessFactor"], 1.0),
        metallic_roughness: texture(&pbr["metallicRoughnessTexture"], file),
        normal_map: texture(&json["normalTexture"], file),
        normal_scale: number(&json["normalTexture"]["scale"], 1.0),
        occlusion: texture(&json["occlusionTexture"], file),
        occlusion_strength: share(&json["occlusionTexture"]["strength"], 1.0),
        emission: Vec3::from(numbers(&json["emissiveFactor"], 0.0)) * strength,
        emission_texture: texture(&json["emissiveTexture"], file),
        alpha: match json["alphaMode"].as_str() {
            Some("MASK") => Alpha::Mask(number(&json["alphaCutoff"], 0.5)),
            Some("BLEND") => Alpha::Blend,
            _ => Alpha::Opaque,
        },
        double_sided: json["doubleSided"] == true,
        unlit: extensions.get("KHR_materials_unlit").is_some(),
        ..Material::default()
    };
    if let Some(glossy) = extensions.get(SPECULAR_GLOSSINESS) {
        material.color = Rgba(numbers(&glossy["diffuseFactor"], 1.0));
        material.texture = texture(&glossy["diffuseTexture"], file);
        material.metallic_roughness = None;
        let gloss =
            Vec3::from(numbers(&glossy["specularFactor"], 1.0)).extend(number(&glossy["glossinessFactor"], 1.0));
        glossy::convert(&mut material, gloss.saturate(), texture(&glossy["specularGlossinessTexture"], file));
    }
    material
}

fn layers(extensions: &Value, file: &GltfFile) -> Layers {
    let transmission = &extensions["KHR_materials_transmission"];
    let diffuse = &extensions["KHR_materials_diffuse_transmission"];
    let volume = &extensions["KHR_materials_volume"];
    let specular = &extensions["KHR_materials_specular"];
    let clearcoat = &extensions["KHR_materials_clearcoat"];
    let anisotropy = &extensions["KHR_materials_anisotropy"];
    Layers {
        transmission: share(&transmission["transmissionFactor"], 0.0),
        transmission_texture: texture(&transmission["transmissionTexture"], file),
        diffuse_transmission: share(&diffuse["diffuseTransmissionFactor"], 0.0),
        diffuse_transmission_texture: texture(&diffuse["diffuseTransmissionTexture"], file),
        thickness: number(&volume["thicknessFactor"], 0.0).max(0.0),
        thickness_texture: texture(&volume["thicknessTexture"], file),
        ior: number(&extensions["KHR_materials_ior"]["ior"], Layers::NONE.ior).max(1.0),
        attenuation_color: numbers(&volume["attenuationColor"], 1.0).into(),
        attenuation_distance: number(&volume["attenuationDistance"], f32::INFINITY).max(f32::MIN_POSITIVE),
        specular: share(&specular["specularFactor"], 1.0),
        specular_texture: texture(&specular["specularTexture"], file),
        specular_color: numbers(&specular["specularColorFactor"], 1.0).into(),
        specular_color_texture: texture(&specular["specularColorTexture"], file),
        clearcoat: share(&clearcoat["clearcoatFactor"], 0.0),
        clearcoat_texture: texture(&clearcoat["clearcoatTexture"], file),
        clearcoat_roughness: share(&clearcoat["clearcoatRoughnessFactor"], 0.0),
        clearcoat_roughness_texture: texture(&clearcoat["clearcoatRoughnessTexture"], file),
        clearcoat_normal_map: texture(&clearcoat["clearcoatNormalTexture"], file),
        clearcoat_normal_scale: number(&clearcoat["clearcoatNormalTexture"]["scale"], 1.0),
        anisotropy: share(&anisotropy["anisotropyStrength"], 0.0),
        anisotropy_rotation: number(&anisotropy["anisotropyRotation"], 0.0),
        anisotropy_texture: texture(&anisotropy["anisotropyTexture"], file),
    }
}

fn texture(info: &Value, file: &GltfFile) -> Option<Texture> {
    let texture = file.textures.get(info["index"].as_u64()? as usize)?;
    let sampler = texture["sampler"].as_u64().and_then(|index| file.samplers.get(index as usize)).unwrap_or_default();
    let wrap = |key: &str| {
        [Wrap::Clamp, Wrap::Mirror].into_iter().find(|&wrap| sampler[key] == wrap_code(wrap)).unwrap_or_default()
    };
    Some(Texture {
        picture: image_indices(texture).find_map(|image| file.images.get(image)?.as_ref()?.picture.clone())?,
        wrap: [wrap("wrapS"), wrap("wrapT")],
        nearest: sampler["magFilter"] == NEAREST,
        uv_set: uv_set(info),
        transform: uv_transform(info),
    })
}
