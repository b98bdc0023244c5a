//! What effects, liquid and mirrors ask for on a mesh entity.
//!
//! These are seldom read, and stored sparsely so that adding one does not move the entity to another table.

use std::sync::Arc;

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use super::pipeline::AnyMaterial;
use super::shader::{MaterialNeeds, StackShader};
use crate::meshes::Geometry;
use crate::params::{MapSlot, Slot};

/// Runs a stack's shader inside whatever material the entity is drawn with.
#[derive(Component, Clone)]
#[component(storage = "SparseSet", clone_behavior = Ignore, on_insert = mark_pending, on_remove = mark_pending)]
pub(crate) struct Deformation {
    pub(crate) stack: Arc<StackShader>,
    pub(crate) needs: MaterialNeeds,
    /// The prepared copy of its mesh, if it needs one.
    pub(crate) geometry: Option<Arc<Geometry>>,
    pub(crate) slot: Slot,
    /// The maps that `slot` names, which must last as long as it does.
    pub(crate) _maps: Vec<MapSlot>,
}

/// Draws the entity with one of the plugin's materials, or not at all.
#[derive(Component, Clone)]
#[component(storage = "SparseSet", clone_behavior = Ignore, on_insert = mark_pending, on_remove = mark_pending)]
pub(crate) enum Appearance {
    Hidden,
    Replaced { material: Arc<dyn Replacement>, slot: Slot },
}

/// One of the plugin's own materials, which may be built on one of the game's.
pub(crate) trait Replacement: Send + Sync + 'static {
    /// Equal for those that make the same material.
    fn digest(&self) -> u64;

    /// The game's material that it is built on. Edits to that show in the same frame.
    fn source(&self) -> Option<AssetId<StandardMaterial>> {
        None
    }

    /// Makes the material, given the asset of its [`source`](Self::source).
    fn material(&self, source: Option<&StandardMaterial>) -> Box<dyn AnyMaterial>;

    fn casts_shadows(&self) -> bool {
        true
    }

    /// Whether it is lit by the entity's own normals.
    fn needs_normals(&self) -> bool {
        false
    }

    /// Whether some of the entity's own material is meant to show.
    fn shows_own_material(&self) -> bool {
        false
    }
}

/// The entities to resolve again. One that waits for an asset or a pipeline stays here.
#[derive(Resource, Default, Deref, DerefMut)]
pub(super) struct PendingDraws(EntityHashSet);

fn mark_pending(mut world: DeferredWorld, context: HookContext) {
    world.resource_mut::<PendingDraws>().insert(context.entity);
}
