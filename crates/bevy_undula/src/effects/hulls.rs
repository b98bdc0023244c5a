//! Measures the boats that `Hull` effects follow.

use std::any::Any;
use std::hash::BuildHasher;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use undula::effects::Hull;
use undula::mesh::Part;
use undula::param::{Map, Mover};

use super::movers::Movers;
use super::object::FollowsEntities;
use crate::components::Effects;
use crate::hierarchy::Hierarchy;
use crate::meshes::{FactsCache, from_bevy};
use crate::problem::{Cause, Reported, Reporter};

/// A boat is measured again when its box has changed by about this share of its size.
const BOX_STEP: f32 = 0.003;

/// The undersides that an object's effects have been given.
#[derive(Component, Clone, Default)]
pub(super) struct Measured {
    /// Each with a digest of what it was measured on.
    undersides: Vec<(u64, Map)>,
    reported: Reported,
}

#[derive(SystemParam)]
pub(super) struct Boats<'w, 's> {
    parts: Query<'w, 's, &'static Mesh3d>,
    hierarchy: Hierarchy<'w, 's>,
    meshes: Res<'w, Assets<Mesh>>,
    facts: Res<'w, FactsCache>,
    movers: Movers<'w, 's>,
}

impl Boats<'_, '_> {
    /// Those of its meshes that have loaded.
    fn meshes_of(&self, boat: Entity) -> Vec<(Entity, AssetId<Mesh>)> {
        let mut found = Vec::new();
        for entity in self.hierarchy.members(boat, |_| false) {
            if let Ok(mesh) = self.parts.get(entity)
                && self.meshes.contains(mesh)
            {
                found.push((entity, mesh.id()));
            }
        }
        found
    }

    /// It changes when a mesh is added or edited, when the boat turns over, and when a part has moved its box.
    fn digest(&self, boat: Entity, meshes: &[(Entity, AssetId<Mesh>)], axes: [Vec3; 3]) -> u64 {
        let mut serials = Vec::new();
        for &(_, id) in meshes {
            serials.extend(self.meshes.get(id).and_then(|mesh| Some(self.facts.get(id, mesh).ok()?.serial)));
        }
        let bounds = self.movers.bounds(boat);
        // From a power of two, so that rounding in the box does not change it.
        let step = bounds.size().log2().round().exp2() * BOX_STEP;
        let corners = [bounds.min, bounds.max].map(|corner| (corner / step).round().as_ivec3());
        rustc_hash::FxBuildHasher.hash_one((serials, axes.map(Vec3::as_ivec3), corners, step.to_bits()))
    }

    fn measure(
        &self,
        boat: Entity,
        meshes: &[(Entity, AssetId<Mesh>)],
        axes: [Vec3; 3],
    ) -> Result<Map, (Entity, Cause)> {
        let mut shapes = Vec::new();
        for &(entity, mesh) in meshes {
            let Some(mesh) = self.meshes.get(mesh) else { continue };
            shapes.push((from_bevy(mesh).map_err(|cause| (entity, cause))?, self.hierarchy.root_from(entity, boat)));
        }
        let parts: Vec<Part> = shapes.iter().map(|(mesh, placed)| Part { mesh, object_from_mesh: *placed }).collect();
        Ok(Hull::measure(&parts, self.movers.bounds(boat), axes))
    }
}

pub(super) fn measure(
    mut objects: Query<(Entity, &mut Effects, Option<&Measured>), With<FollowsEntities>>,
    boats: Boats,
    mut reporter: Reporter,
    mut commands: Commands,
) {
    for (root, mut effects, before) in &mut objects {
        if effects.get::<Hull>().is_none() {
            continue;
        }
        let before = before.cloned().unwrap_or_default();
        let mut now = Measured { undersides: Vec::new(), reported: before.reported };
        let mut has_changed = false;
        for effect in &mut effects.bypass_change_detection().effects {
            let Some(hull) = (effect.as_mut() as &mut dyn Any).downcast_mut::<Hull>() else { continue };
            let Some(boat) = hull.boat.and_then(|boat| Entity::try_from_bits(boat.follows?)) else { continue };
            let meshes = boats.meshes_of(boat);
            let axes = Mover::upright_axes(boats.hierarchy.world_from(boat).unwrap_or_default());
            let digest = boats.digest(boat, &meshes, axes);
            let known = before.undersides.iter().find(|(known, _)| *known == digest);
            match known.map_or_else(|| boats.measure(boat, &meshes, axes), |(_, map)| Ok(map.clone())) {
                Ok(map) => {
                    has_changed |= hull.underside.replace(map.clone()).as_ref() != Some(&map);
                    now.undersides.push((digest, map));
                }
                Err((entity, cause)) => reporter.report(entity, cause, &mut now.reported),
            }
        }
        if has_changed {
            effects.set_changed();
            reporter.note_loading();
        }
        commands.entity(root).try_insert(now);
    }
}
