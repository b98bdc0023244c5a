use glam::{Affine2, Vec2, Vec3};
use undula::param::Rgba;

use super::Track;
use super::syntax::Item;
use crate::Error;
use crate::model::{Alpha, Material, Texture};

/// What the scene file changes about the model's materials.
#[derive(Clone, Debug, Default)]
pub(crate) struct Look {
    color: Option<Track<Rgba>>,
    metallic: Option<Track<f32>>,
    roughness: Option<Track<f32>>,
    uv_scale: Option<Track<Vec3>>,
    uv_offset: Option<Track<Vec3>>,
    texture: Option<Texture>,
    normal_map: Option<Texture>,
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
            texture: table.read("texture", Item::texture)?,
            normal_map: table.read("normal_map", Item::texture)?,
            unlit: table.read("unlit", Item::flag)?,
        })
    }

    pub(super) fn over(&self, mut material: Material, time: f64) -> Material {
        if let Some(texture) = &self.texture {
            material.texture = Some(texture.clone());
            material.color = Rgba::WHITE;
        }
        if let Some(normal_map) = &self.normal_map {
            material.normal_map = Some(normal_map.clone());
            material.normal_scale = 1.0;
        }
        material.color = self.color.as_ref().map_or(material.color, |track| track.at(time));
        material.metallic = self.metallic.as_ref().map_or(material.metallic, |track| track.at(time));
        material.roughness = self.roughness.as_ref().map_or(material.roughness, |track| track.at(time));
        material.unlit = self.unlit.unwrap_or(material.unlit);
        if self.color.is_some() && material.color.0[3] < 1.0 {
            material.alpha = Alpha::Blend;
        }
        let [scale, offset] = [(&self.uv_scale, Vec2::ONE), (&self.uv_offset, Vec2::ZERO)]
            .map(|(track, unset)| track.as_ref().map_or(unset, |track| track.at(time).truncate()));
        material.tiling = Affine2::from_scale_angle_translation(scale, 0.0, offset);
        material
    }

    pub(super) fn changes_within(&self, from: f64, to: f64) -> bool {
        let Look { color, metallic, roughness, uv_scale, uv_offset, texture: _, normal_map: _, unlit: _ } = self;
        color.iter().any(|track| track.changes_within(from, to))
            || metallic.iter().chain(roughness).any(|track| track.changes_within(from, to))
            || uv_scale.iter().chain(uv_offset).any(|track| track.changes_within(from, to))
    }

    pub(super) fn key_times(&self) -> impl Iterator<Item = f64> {
        let vectors = self.uv_scale.iter().chain(&self.uv_offset).flat_map(Track::times);
        let numbers = self.metallic.iter().chain(&self.roughness).flat_map(Track::times);
        vectors.chain(numbers).chain(self.color.iter().flat_map(Track::times))
    }
}
