use glam::{Affine2, Vec2, Vec3};
use undula::param::Rgba;

use super::Track;
use super::syntax::Item;
use crate::Error;
use crate::model::{Alpha, Material, Picture};

/// What the scene file changes about the model's materials.
#[derive(Clone, Debug, Default)]
pub(super) struct Look {
    color: Option<Track<Rgba>>,
    metallic: Option<Track<f32>>,
    roughness: Option<Track<f32>>,
    uv_scale: Option<Track<Vec3>>,
    uv_offset: Option<Track<Vec3>>,
    texture: Option<Picture>,
    normal_map: Option<Picture>,
    unlit: Option<bool>,
}

impl Look {
    pub(super) fn read(table: Item) -> Result<Self, Error> {
        let pair = |item: Item| item.spread().map(|[u, v]| Vec3::new(u, v, 0.0));
        Ok(Look {
            color: table.keyed("color", Item::color)?,
            metallic: table.keyed("metallic", Item::share)?,
            roughness: table.keyed("roughness", Item::share)?,
            uv_scale: table.keyed("uv_scale", pair)?,
            uv_offset: table.keyed("uv_offset", pair)?,
            texture: table.read("texture", Item::picture)?,
            normal_map: table.read("normal_map", Item::picture)?,
            unlit: table.read("unlit", Item::flag)?,
        })
    }

    pub(super) fn over(&self, mut material: Material, time: f64) -> Material {
        if let Some(texture) = &self.texture {
            (material.texture, material.color) = (Some(texture.clone().into()), Rgba::WHITE);
        }
        material.normal_map = self.normal_map.clone().map(Into::into).or(material.normal_map);
        material.color = self.color.as_ref().map_or(material.color, |track| track.at(time));
        material.metallic = self.metallic.as_ref().map_or(material.metallic, |track| track.at(time));
        material.roughness = self.roughness.as_ref().map_or(material.roughness, |track| track.at(time));
        material.unlit = self.unlit.unwrap_or(material.unlit);
        if self.color.is_some() && material.color.0[3] < 1.0 {
            material.alpha = Alpha::Blend;
        }
        let [scale, offset] = [(&self.uv_scale, Vec2::ONE), (&self.uv_offset, Vec2::ZERO)]
            .map(|(track, unset)| track.as_ref().map_or(unset, |track| track.at(time).truncate()));
        material.uv_transform = Affine2::from_scale_angle_translation(scale, 0.0, offset) * material.uv_transform;
        material
    }

    pub(super) fn key_times(&self) -> impl Iterator<Item = f64> {
        let vectors = self.uv_scale.iter().chain(&self.uv_offset).flat_map(Track::times);
        let numbers = self.metallic.iter().chain(&self.roughness).flat_map(Track::times);
        vectors.chain(numbers).chain(self.color.iter().flat_map(Track::times))
    }
}
