//! Materials, read as plain JSON, because the `gltf` crate's fields for extensions come and go with its features.

use ::gltf::json::{Image, Index};
use glam::{Affine2, Vec2, Vec3};
use serde_json::Value;
use undula::param::Rgba;

use super::Document;
use crate::Error;
use crate::error::Fault;
use crate::model::{Alpha, Material, Picture, Texture, Wrap};

/// glTF's number for sampling without a filter.
const NEAREST: u64 = 9728;

fn number(value: &Value, default: f32) -> f32 {
    value.as_f64().map_or(default, |number| number as f32)
}

fn numbers<const N: usize>(value: &Value, default: f32) -> [f32; N] {
    std::array::from_fn(|i| number(&value[i], default))
}

impl Document<'_> {
    pub(super) fn materials(&self, warnings: &mut Vec<Error>) -> Vec<Material> {
        let picture = |(i, image)| {
            self.picture(i, image)
                .map_err(|cause| warnings.push(Error::in_file(self.path, format!("image {i}: {cause}"))))
                .ok()
        };
        let pictures: Vec<Option<Picture>> = self.root.images.iter().enumerate().map(picture).collect();
        self.root.materials.iter().map(|source| self.material(&serde_json::json!(source), &pictures)).collect()
    }

    fn picture(&self, index: usize, image: &Image) -> Result<Picture, Fault> {
        let bytes = match (image.buffer_view, &image.uri) {
            (Some(view), _) => self.view(view)?.to_vec(),
            (None, Some(uri)) => self.fetch(uri)?,
            (None, None) => return Err("it has no data".into()),
        };
        Ok(Picture::from_bytes(format!("{}: image {index}", self.path.display()), bytes))
    }

    fn material(&self, source: &Value, pictures: &[Option<Picture>]) -> Material {
        let (pbr, extensions) = (&source["pbrMetallicRoughness"], &source["extensions"]);
        let glossy = extensions.get("KHR_materials_pbrSpecularGlossiness");
        let (color, color_texture) = match glossy {
            Some(glossy) => (&glossy["diffuseFactor"], &glossy["diffuseTexture"]),
            None => (&pbr["baseColorFactor"], &pbr["baseColorTexture"]),
        };
        let moved = &color_texture["extensions"]["KHR_texture_transform"];
        let texture = |info: &Value| self.texture(info, pictures);
        Material {
            color: Rgba(numbers(color, 1.0)),
            texture: texture(color_texture),
            metallic: glossy.map_or(number(&pbr["metallicFactor"], 1.0), |_| 0.0),
            roughness: glossy
                .map_or(number(&pbr["roughnessFactor"], 1.0), |glossy| 1.0 - number(&glossy["glossinessFactor"], 1.0)),
            metallic_roughness: texture(&pbr["metallicRoughnessTexture"]),
            normal_map: texture(&source["normalTexture"]),
            occlusion: texture(&source["occlusionTexture"]),
            emission: Vec3::from(numbers(&source["emissiveFactor"], 0.0))
                * number(&extensions["KHR_materials_emissive_strength"]["emissiveStrength"], 1.0),
            emission_texture: texture(&source["emissiveTexture"]),
            uv_transform: Affine2::from_scale_angle_translation(
                Vec2::from(numbers(&moved["scale"], 1.0)),
                -number(&moved["rotation"], 0.0),
                Vec2::from(numbers(&moved["offset"], 0.0)),
            ),
            alpha: match source["alphaMode"].as_str() {
                Some("MASK") => Alpha::Mask(number(&source["alphaCutoff"], 0.5)),
                Some("BLEND") => Alpha::Blend,
                _ => Alpha::Opaque,
            },
            double_sided: source["doubleSided"] == true,
            unlit: extensions.get("KHR_materials_unlit").is_some(),
        }
    }

    fn texture(&self, info: &Value, pictures: &[Option<Picture>]) -> Option<Texture> {
        let texture: &::gltf::json::Texture = self.root.get(Index::new(info["index"].as_u64()? as u32))?;
        let sampler = serde_json::json!(texture.sampler.and_then(|sampler| self.root.get(sampler)));
        let wrap = |key: &str| {
            [Wrap::Clamp, Wrap::Mirror].into_iter().find(|&wrap| sampler[key] == wrap as u32).unwrap_or(Wrap::Repeat)
        };
        Some(Texture {
            picture: pictures.get(texture.source.value())?.clone()?,
            wrap: [wrap("wrapS"), wrap("wrapT")],
            nearest: sampler["magFilter"] == NEAREST,
            second_uvs: info["texCoord"] == 1,
        })
    }
}
