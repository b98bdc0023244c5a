//! What the render world must know of see-through meshes to sort them into layers.

use std::sync::Arc;

use bevy::camera::primitives::Aabb;
use bevy::core_pipeline::core_3d::Transparent3d;
use bevy::light::NotShadowCaster;
use bevy::math::Affine3A;
use bevy::pbr::Transmissive3d;
use bevy::prelude::*;
use bevy::render::Extract;
use bevy::render::render_phase::ViewSortedRenderPhases;
use bevy::render::sync_world::{MainEntity, MainEntityHashMap};
use undula::Bounds;

use super::lens::GpuLens;

/// On a mesh entity that bends light, or that lies right on one that does.
#[derive(Component, Clone)]
#[component(clone_behavior = Ignore)]
pub(in crate::liquid) struct Piece {
    /// Pieces that have the same are drawn in one layer.
    pub(in crate::liquid) group: Entity,
    pub(in crate::liquid) depth: Depth,
    /// Whether it reads the picture blurred, as frosted glass does.
    pub(in crate::liquid) blurs: bool,
    /// On one piece of each vessel: its lens, the slot of that, and what takes the lens to this mesh's space.
    pub(in crate::liquid) beam: Option<(Arc<GpuLens>, u32, Affine3A)>,
}

/// Where a piece is sorted among the others.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::liquid) enum Depth {
    /// By its nearest point, so that it is drawn after what it holds.
    Nearest,
    /// By its farthest, as it may lie in a vessel or around one.
    Farthest,
    /// It is an ordinary see-through mesh, which is drawn right after its group.
    Cover,
}

pub(super) struct Placed {
    /// `None` for the game's own see-through meshes.
    pub(super) piece: Option<Piece>,
    pub(super) bounds: Option<Bounds>,
    pub(super) world_from_mesh: Affine3A,
    pub(super) casts_shadows: bool,
}

/// It is empty unless something that bends light is in sight.
#[derive(Resource, Default, Deref)]
pub(super) struct Pieces(MainEntityHashMap<Placed>);

type Place = (&'static GlobalTransform, Option<&'static Aabb>, Has<NotShadowCaster>);

pub(super) fn extract(
    own: Extract<Query<(Entity, &Piece, &ViewVisibility, Place)>>,
    others: Extract<Query<Place>>,
    transparent: Res<ViewSortedRenderPhases<Transparent3d>>,
    transmissive: Res<ViewSortedRenderPhases<Transmissive3d>>,
    mut pieces: ResMut<Pieces>,
) {
    let placed = |piece, (global, aabb, casts_none): (&GlobalTransform, Option<&Aabb>, bool)| Placed {
        piece,
        bounds: aabb.map(|aabb| Bounds { min: aabb.min().into(), max: aabb.max().into() }),
        world_from_mesh: global.affine(),
        casts_shadows: !casts_none,
    };
    pieces.0.clear();
    for (entity, piece, visibility, place) in &own {
        if visibility.get() {
            pieces.0.insert(entity.into(), placed(Some(piece.clone()), place));
        }
    }
    if pieces.is_empty() {
        return;
    }
    // The phases still hold the last frame's meshes. One that is new is drawn after all layers, for a frame.
    let blended = transparent.values().flat_map(|phase| phase.items.keys());
    for &(_, entity) in blended.chain(transmissive.values().flat_map(|phase| phase.items.keys())) {
        if !pieces.contains_key(&entity)
            && let Ok(place) = others.get(MainEntity::id(&entity))
        {
            pieces.0.insert(entity, placed(None, place));
        }
    }
}
