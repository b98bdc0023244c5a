//! Movers that follow entities.

use bevy::camera::primitives::Aabb;
use bevy::prelude::*;
use undula::Bounds;
use undula::param::Mover;

use super::Effects;
use super::rig::{EffectSource, Rig};
use crate::hierarchy::Hierarchy;
use crate::meshes::from_aabb;
use crate::mirror::Panes;

/// A mover that follows `entity`: the ball that fits the longest side of its meshes' box, or a mirror's plane.
///
/// An entity with no mesh is a point, and one that is despawned has no effect.
pub fn follow(entity: Entity) -> Mover {
    Mover::following(entity.to_bits())
}

pub(super) fn place(
    mut roots: Query<(&mut Effects, &mut Rig)>,
    globals: Query<&GlobalTransform>,
    boxes: Query<(&Aabb, Option<&EffectSource>), With<Mesh3d>>,
    mirrors: Query<&Panes>,
    hierarchy: Hierarchy,
) {
    let ball = |entity: Entity| {
        if let Ok(panes) = mirrors.get(entity) {
            return panes.placed.first().map(|&(_, pane)| pane.into());
        }
        let world_from_object = globals.get(entity).ok()?.affine();
        let part_bounds = |part: Entity| {
            let (&aabb, source) = boxes.get(part).ok()?;
            Some(
                from_aabb(source.and_then(|source| source.rest_aabb).unwrap_or(aabb))
                    .transformed(hierarchy.root_from(part, entity)),
            )
        };
        let bounds = Bounds::of_all(hierarchy.members(entity, |_| false).into_iter().filter_map(part_bounds));
        Some(Mover::around(bounds, world_from_object))
    };
    for (mut effects, mut rig) in roots.iter_mut().filter(|(_, rig)| rig.follows_movers) {
        // The user has edited nothing, so their `Changed<Effects>` should stay quiet.
        effects.bypass_change_detection().for_each_mover(|mover| {
            let Some(id) = mover.follows else { return };
            let placed = Entity::try_from_bits(id)
                .and_then(ball)
                .map_or(Mover::following(id), |ball| Mover { follows: Some(id), ..ball });
            rig.dirty |= std::mem::replace(mover, placed) != placed;
        });
    }
}
