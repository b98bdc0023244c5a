//! Materials and their pictures.

use ::gltf::json::{Image, Index};
use glam::{Affine2, Vec2, Vec3};
use serde_json::Value;
use undula::param::Rgba;

use super::document::{file_name, inline_data};
use super::{Document, glossy};
use crate::Error;
use crate::model::{Alpha, Material, Picture, Texture, Wrap};
use crate::read::Notes;

/// glTF's number for sampling without a filter.
const NEAREST: u64 = 9728;
const TRANSFORM: &str = "KHR_texture_transform";

fn number(value: &Value, default: f32) -> f32 {
    value.as_f64().map(|number| number as f32).filter(|number| number.is_finite()).unwrap_or(default)
}

fn numbers<const N: usize>(value: &Value, default: f32) -> [f32; N] {
    std::array::from_fn(|i| number(&value[i], default))
}

impl Document<'_> {
    pub(super) fn materials(&self, notes: &mut Notes) -> Vec<Material> {
        let mut pictures = vec![None; self.root.images.len()];
        // Only those that textures name: a file may hold a second copy of each, in a format that is not read.
        for index in self.root.textures.iter().map(|texture| texture.source.value()) {
            if let Some(unread @ None) = pictures.get_mut(index) {
                *unread = Some(self.picture(index, &self.root.images[index], notes));
            }
        }
        let pictures: Vec<Option<Picture>> = pictures.into_iter().map(Option::flatten).collect();
        self.materials.iter().map(|source| self.material(source, &pictures)).collect()
    }

    fn picture(&self, index: usize, image: &Image, notes: &mut Notes) -> Option<Picture> {
        let bytes = match (image.buffer_view, &image.uri) {
            (Some(view), _) => self.view(view).map(<[u8]>::to_vec),
            (None, Some(uri)) => match inline_data(uri) {
                Some(bytes) => bytes,
                None => return notes.picture(self.path, &file_name(self.path, uri)),
            },
            (None, None) => Err("it has no data".into()),
        };
        let name = format!("{}: image {index}", self.path.display());
        let picture = bytes.map_err(|cause| Error::at(&name, cause)).and_then(|bytes| Picture::from_bytes(name, bytes));
        picture.map_err(|error| notes.warnings.push(error)).ok()
    }

    fn material(&self, source: &Value, pictures: &[Option<Picture>]) -> Material {
        let (pbr, extensions) = (&source["pbrMetallicRoughness"], &source["extensions"]);
        let glossy = extensions.get("KHR_materials_pbrSpecularGlossiness");
        let (color, color_texture) = match glossy {
            Some(glossy) => (&glossy["diffuseFactor"], &glossy["diffuseTexture"]),
            None => (&pbr["baseColorFactor"], &pbr["baseColorTexture"]),
        };
        let infos =
            [color_texture, &source["normalTexture"], &pbr["metallicRoughnessTexture"], &source["emissiveTexture"]];
        let moved = &infos.into_iter().find(|info| info.is_object()).unwrap_or(color_texture)["extensions"][TRANSFORM];
        let texture = |info: &Value| self.texture(info, pictures);
        let mut material = Material {
            color: Rgba(numbers(color, 1.0)),
            texture: texture(color_texture),
            metallic: number(&pbr["metallicFactor"], 1.0).clamp(0.0, 1.0),
            roughness: number(&pbr["roughnessFactor"], 1.0).clamp(0.0, 1.0),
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
        };
        if let Some(glossy) = glossy {
            let gloss =
                Vec3::from(numbers(&glossy["specularFactor"], 1.0)).extend(number(&glossy["glossinessFactor"], 1.0));
            material.metallic_roughness = None;
            glossy::convert(&mut material, gloss.saturate(), texture(&glossy["specularGlossinessTexture"]));
        }
        // What lets light through is shown as see-through, without refraction.
        let clear = number(&extensions["KHR_materials_transmission"]["transmissionFactor"], 0.0).min(1.0)
            * (1.0 - material.metallic);
        if clear > 0.0 {
            (material.color, material.alpha) =
                (material.color.with_alpha(material.color.0[3] * (1.0 - 0.75 * clear)), Alpha::Blend);
        }
        material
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
            second_uvs: info["extensions"][TRANSFORM].get("texCoord").unwrap_or(&info["texCoord"]) == 1,
        })
    }
}
