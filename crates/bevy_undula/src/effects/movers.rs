//! Movers that follow entities.

use bevy::camera::primitives::Aabb;
use bevy::ecs::query::QueryFilter;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use undula::param::Mover;
use undula::{Bounds, Stack};

use super::object::{EffectObject, FollowsEntities};
use super::source::EffectSource;
use crate::components::{Effects, OwnMover};
use crate::hierarchy::Hierarchy;
use crate::meshes::{FactsCache, from_aabb};

/// A mover that follows `entity`: the ball that fits the longest side of its meshes' box, or a mirror's plane.
///
/// An entity with no mesh is a point, and one that is despawned has no effect.
pub fn follow(entity: Entity) -> Mover {
    Mover::following(entity.to_bits())
}

#[derive(SystemParam)]
pub(crate) struct Movers<'w, 's, F: QueryFilter + 'static = ()> {
    parts: Query<'w, 's, (&'static Mesh3d, Option<&'static Aabb>, Option<&'static EffectSource>)>,
    own: Query<'w, 's, &'static OwnMover>,
    hierarchy: Hierarchy<'w, 's, F>,
    meshes: Res<'w, Assets<Mesh>>,
    facts: Res<'w, FactsCache>,
}

impl<F: QueryFilter> Movers<'_, '_, F> {
    /// Brings the movers that follow entities up to date, and returns whether any has changed.
    pub(crate) fn place(&self, stack: &mut Stack) -> bool {
        let mut changed = false;
        stack.for_each_mover(|mover| {
            let Some(id) = mover.follows else { return };
            let ball = Entity::try_from_bits(id).and_then(|entity| self.ball(entity));
            let placed = ball.map_or(Mover::following(id), |ball| Mover { follows: Some(id), ..ball });
            changed |= std::mem::replace(mover, placed) != placed;
        });
        changed
    }

    fn ball(&self, entity: Entity) -> Option<Mover> {
        if let Ok(own) = self.own.get(entity) {
            return own.0;
        }
        Some(Mover::around(self.bounds(entity), self.hierarchy.world_from(entity)?))
    }

    /// The box of the meshes at and below `entity`, in its own space.
    pub(super) fn bounds(&self, entity: Entity) -> Bounds {
        let part_bounds = |part: Entity| {
            let (mesh, aabb, source) = self.parts.get(part).ok()?;
            // With no renderer, nothing gives entities a box.
            let measured = || Some(self.facts.get(mesh.id(), self.meshes.get(mesh)?).ok()?.bounds);
            let rest = source.and_then(|source| source.rest_aabb).or(aabb.copied()).map(from_aabb).or_else(measured)?;
            Some(rest.transformed(self.hierarchy.root_from(part, entity)))
        };
        Bounds::of_all(self.hierarchy.members(entity, |_| false).into_iter().filter_map(part_bounds))
    }
}

pub(super) fn place(mut roots: Query<(&mut Effects, &mut EffectObject), With<FollowsEntities>>, movers: Movers) {
    for (mut effects, mut object) in &mut roots {
        // The user has edited nothing, so their `Changed<Effects>` should stay quiet.
        object.is_outdated |= movers.place(effects.bypass_change_detection());
    }
}
