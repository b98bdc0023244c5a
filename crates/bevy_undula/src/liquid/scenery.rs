//! The meshes that streams land on.

use bevy::camera::primitives::Aabb;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use undula::Bounds;
use undula::liquid::{Contact, Obstacle};
use undula::mesh::Ray;

use crate::binding::UndulaHelper;
use crate::hierarchy::Hierarchy;
use crate::jobs::{Job, Jobs};
use crate::meshes::FactsCache;

/// A mesh of up to this many triangles is made ready at once, and a larger one on another thread.
const QUICK_TRIANGLES: usize = 5000;
/// Meshes within this many metres of a stream are made ready before it reaches them.
const LOOK_AHEAD: f32 = 1.0;

/// Lets streams fall through this entity's mesh, as they should through foliage, smoke or a trigger.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default)]
pub struct NotSplashed;

/// A mesh near a stream.
pub(super) struct Nearby {
    pub(super) entity: Entity,
    bounds: Bounds,
    mesh_from_world: Affine3A,
    obstacle: Job<Option<Obstacle>>,
}

impl Nearby {
    pub(super) fn is_within(&self, reach: Bounds) -> bool {
        self.bounds.overlaps(reach)
    }
}

/// The first of these that a ray meets, up to a distance of 1.
pub(super) fn cast(meshes: &[&Nearby], ray: Ray) -> Option<Contact<Entity>> {
    let contacts = meshes
        .iter()
        .filter(|mesh| ray.entry(mesh.bounds) <= 1.0)
        .filter_map(|mesh| mesh.obstacle.get()?.as_ref()?.cast(ray, mesh.mesh_from_world, mesh.entity));
    contacts.min_by(|a, b| a.distance.total_cmp(&b.distance))
}

type IsSolid = (Without<UndulaHelper>, Without<NotSplashed>, Without<SkinnedMesh>);

#[derive(SystemParam)]
pub(super) struct Scenery<'w, 's> {
    entities: Query<'w, 's, (Entity, &'static Mesh3d, &'static GlobalTransform, Option<&'static Aabb>), IsSolid>,
    hierarchy: Hierarchy<'w, 's>,
    meshes: Res<'w, Assets<Mesh>>,
    facts: Res<'w, FactsCache>,
    jobs: Local<'s, Jobs<Option<Obstacle>>>,
    /// Those that have been near a stream since there last was none, by their meshes' serial numbers.
    kept: Local<'s, HashMap<u64, Job<Option<Obstacle>>>>,
}

impl Scenery<'_, '_> {
    /// The meshes that are shown near any of these boxes.
    pub(super) fn near(&mut self, reaches: &[Bounds]) -> Vec<Nearby> {
        let mut found = Vec::new();
        if reaches.is_empty() {
            self.kept.clear();
            return found;
        }
        let all = Bounds::of_all(reaches.iter().copied()).grown(LOOK_AHEAD);
        for (entity, mesh, global, aabb) in &self.entities {
            let is_near = |own: Bounds| {
                let own = own.transformed(global.affine());
                own.overlaps(all) && reaches.iter().any(|reach| reach.grown(LOOK_AHEAD).overlaps(own))
            };
            // An app that draws nothing has no boxes.
            if aabb.is_some_and(|aabb| !is_near(Bounds { min: aabb.min().into(), max: aabb.max().into() })) {
                continue;
            }
            let Some(asset) = self.meshes.get(mesh) else { continue };
            let Ok(facts) = self.facts.get(mesh.id(), asset) else { continue };
            if !facts.is_readable || !is_near(facts.bounds) || !self.hierarchy.is_shown(entity) {
                continue;
            }
            let obstacle = self.kept.entry(facts.serial).or_insert_with(|| {
                let copy = facts.copy(asset);
                let make = move || copy.plain().ok().map(Obstacle::new);
                if facts.triangle_count <= QUICK_TRIANGLES {
                    self.jobs.insert_done(facts.serial, make())
                } else {
                    self.jobs.start(facts.serial, make)
                }
            });
            found.push(Nearby {
                entity,
                bounds: facts.bounds.transformed(global.affine()),
                mesh_from_world: global.affine().inverse(),
                obstacle: obstacle.clone(),
            });
        }
        // A mesh that is edited in every frame leaves one behind in each.
        if self.kept.len() > 2 * found.len() + 64 {
            self.kept.retain(|_, job| std::sync::Arc::strong_count(job) > 1);
        }
        found
    }
}
