//! The meshes and materials that vessels share.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, Weak};

use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use rustc_hash::FxBuildHasher;
use undula::liquid::{Glass, GlassStyle, Liquid, Vessel};
use undula::param::{Map, Param, Survey};

use super::look::ramps;
use crate::meshes::{FactsCache, Prepared, Request, to_bevy};
use crate::problem::{Blocked, Reporter};
use crate::render::{GlassExtension, GlassKey, GlassMaterial, LiquidMaterial, Rows};
use crate::{WeakHandle, maps};

#[derive(Resource, Default)]
pub(super) struct Known {
    bodies: Vec<(Weak<Vessel>, WeakHandle<Mesh>)>,
    liquids: HashMap<(Option<u64>, bool), WeakHandle<LiquidMaterial>>,
    glasses: HashMap<(Option<AssetId<StandardMaterial>>, u64), WeakHandle<GlassMaterial>>,
}

pub(super) fn glass_key(glass: &Glass) -> GlassKey {
    let has_label = glass.has_bands() || glass.strength < 1.0;
    GlassKey { is_physical: glass.style == GlassStyle::Physical, has_label, is_textured: glass.texture.is_some() }
}

pub(super) fn digest(map: Option<&Map>) -> Option<u64> {
    map.and_then(Map::pixels).map(|pixels| pixels.digest())
}

/// Equal for glass that can share a material.
pub(super) fn glass_cut(glass: &Glass) -> u64 {
    let (mut hasher, mut survey, mut numbers) = (FxBuildHasher.build_hasher(), Survey::default(), Vec::new());
    for ramp in [&glass.ramp, &glass.specular_ramp] {
        ramp.survey(&mut survey);
        ramp.write(&mut numbers);
    }
    (glass.style, glass_key(glass), survey.shape(), bytemuck::cast_slice::<f32, u32>(&numbers)).hash(&mut hasher);
    survey.maps.iter().chain(&glass.texture).for_each(|map| digest(Some(map)).hash(&mut hasher));
    hasher.finish()
}

#[derive(SystemParam)]
pub(super) struct Wardrobe<'w> {
    known: ResMut<'w, Known>,
    meshes: ResMut<'w, Assets<Mesh>>,
    facts: ResMut<'w, FactsCache>,
    prepared: ResMut<'w, Prepared>,
    pub(super) images: ResMut<'w, Assets<Image>>,
    pub(super) sources: Res<'w, Assets<StandardMaterial>>,
    liquids: ResMut<'w, Assets<LiquidMaterial>>,
    glasses: ResMut<'w, Assets<GlassMaterial>>,
    pub(super) rows: ResMut<'w, Rows>,
}

impl Wardrobe<'_> {
    /// Makes glass over these materials afresh from now on.
    pub(super) fn forget(&mut self, edited: &HashSet<AssetId<StandardMaterial>>) {
        self.known.glasses.retain(|key, _| key.0.is_none_or(|source| !edited.contains(&source)));
    }

    /// The mesh, or a copy with normals if it has none and they are `wanted`.
    pub(super) fn with_normals(
        &mut self,
        entity: Entity,
        mesh: &Handle<Mesh>,
        wanted: bool,
        reporter: &Reporter,
    ) -> Result<Handle<Mesh>, Blocked> {
        let asset = self.meshes.get(mesh).ok_or_else(|| reporter.missing(entity, mesh))?;
        if !wanted || !self.facts.get(mesh.id(), asset).is_ok_and(|facts| facts.lacks_normals && !facts.is_empty) {
            return Ok(mesh.clone());
        }
        let copies = self.prepared.get(
            &[Request { mesh: mesh.id(), object_from_mesh: Affine3A::IDENTITY, masks_by_colors: false }],
            None,
            &mut self.meshes,
        );
        Ok(copies.map_err(|(_, cause)| Blocked::By(entity, cause))?.remove(0))
    }

    pub(super) fn body(&mut self, vessel: &Arc<Vessel>) -> Handle<Mesh> {
        let bodies = &mut self.known.bodies;
        let known = bodies.iter().find(|body| body.0.as_ptr() == Arc::as_ptr(vessel)).and_then(|body| body.1.upgrade());
        known.unwrap_or_else(|| {
            let mut cavity = vessel.cavity().clone();
            cavity.compute_normals();
            let handle = self.meshes.add(to_bevy(&cavity));
            bodies.retain(|body| body.0.strong_count() > 0 && body.0.as_ptr() != Arc::as_ptr(vessel));
            bodies.push((Arc::downgrade(vessel), WeakHandle::new(&handle)));
            handle
        })
    }

    pub(super) fn liquid(&mut self, liquid: &Liquid, unlit: bool) -> Handle<LiquidMaterial> {
        crate::shared(&mut self.known.liquids, (digest(liquid.texture.as_ref()), unlit), &mut self.liquids, || {
            let texture = color_texture(liquid.texture.as_ref(), &mut self.images);
            LiquidMaterial { rows: self.rows.buffer().clone(), texture, unlit }
        })
    }

    pub(super) fn glass(&mut self, glass: &Glass, source: Option<&Handle<StandardMaterial>>) -> Handle<GlassMaterial> {
        // With no label, all that matters about the source is which faces it shows.
        let source = source.map(Handle::id).filter(|&id| {
            glass_key(glass).has_label
                || self.sources.get(id).is_some_and(|source| source.cull_mode != StandardMaterial::default().cull_mode)
        });
        crate::shared(&mut self.known.glasses, (source, glass_cut(glass)), &mut self.glasses, || {
            let ramps = self.images.add(maps::texture(&ramps(glass), false));
            let texture = color_texture(glass.texture.as_ref(), &mut self.images);
            let extension = GlassExtension { rows: self.rows.buffer().clone(), ramps, texture, key: glass_key(glass) };
            extension.over(source.and_then(|id| self.sources.get(id)).unwrap_or(&default()))
        })
    }
}

fn color_texture(map: Option<&Map>, images: &mut Assets<Image>) -> Option<Handle<Image>> {
    Some(images.add(maps::texture(map?.pixels()?, true)))
}
