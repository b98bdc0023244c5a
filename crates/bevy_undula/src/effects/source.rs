//! The component that says whose effects act on a mesh entity.

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use crate::binding::Deformation;

/// On each mesh entity that [`Effects`](crate::Effects) act on. It is neither saved nor cloned, but made again.
#[derive(Component, Clone)]
#[component(clone_behavior = Ignore, on_remove = note_loss)]
pub struct EffectSource {
    pub(super) root: Entity,
    /// The outermost object around `root`, or else that itself.
    pub(super) top: Entity,
    pub(super) mesh: Handle<Mesh>,
    pub(super) material: Handle<StandardMaterial>,
    /// The entity's box without effects, and the one that was last put in its place.
    pub(super) rest_aabb: Option<Aabb>,
    pub(super) written_aabb: Option<Aabb>,
    pub(super) stopped_culling: bool,
}

impl EffectSource {
    /// The nearest entity at or above this one whose effects act on it.
    pub fn root(&self) -> Entity {
        self.root
    }

    /// The entity's mesh, as of the last frame.
    pub fn mesh(&self) -> &Handle<Mesh> {
        &self.mesh
    }

    /// The entity's standard material, as of the last frame; the default handle if it has another type.
    pub fn material(&self) -> &Handle<StandardMaterial> {
        &self.material
    }
}

/// A mesh entity that its object no longer has.
pub(super) struct LostPart {
    pub(super) entity: Entity,
    pub(super) root: Entity,
    pub(super) top: Entity,
}

#[derive(Resource, Default, Deref, DerefMut)]
pub(super) struct LostParts(Vec<LostPart>);

fn note_loss(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(&EffectSource { root, top, .. }) = world.get(entity) {
        world.resource_mut::<LostParts>().push(LostPart { entity, root, top });
    }
}

/// Undoes all that effects did to a mesh entity, but keeps a box that the game has put there since.
pub(super) fn release(mut entity: EntityWorldMut) {
    let Some(source) = entity.take::<EffectSource>() else { return };
    entity.remove::<Deformation>();
    if let Some(rest) = source.rest_aabb
        && entity.get::<Aabb>() == source.written_aabb.as_ref()
    {
        entity.insert(rest);
    }
    if source.stopped_culling {
        entity.remove::<NoFrustumCulling>();
    }
}
