//! What the plugin keeps for an object with effects, and for each of its meshes.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::mesh::MeshTag;
use bevy::prelude::*;
use rustc_hash::FxBuildHasher;
use undula::{Bounds, Instance, Placement};

use super::Effects;
use crate::meshes::MeshFacts;
use crate::problem::Reported;
use crate::render::{EffectMaterial, Slot};

/// On the entity that has [`Effects`].
#[derive(Component, Default)]
pub(crate) struct Rig {
    /// The [`structure`] that it was bound for; `None` if binding failed.
    pub(super) structure: Option<u64>,
    pub(super) parts: smallvec::SmallVec<[Part; 1]>,
    /// The object at rest, as measured when bound.
    pub(crate) bounds: Option<Bounds>,
    /// What its meshes were prepared with.
    pub(super) fields: Vec<undula::mesh::Field>,
    /// Its numbers must be worked out again, though `Effects` has not changed.
    pub(super) dirty: bool,
    /// Nothing but an edit can change it, or a move if it `reads_transforms`.
    pub(super) is_idle: bool,
    pub(super) reads_transforms: bool,
    /// While its numbers are unusable, the last good ones stay on the GPU.
    pub(super) fault: Option<undula::Error>,
    pub(super) reported: Reported,
}

/// Beside a [`Rig`] whose movers follow entities.
#[derive(Component)]
pub(super) struct Follows;

/// One mesh of a [`Rig`].
pub(super) struct Part {
    pub(super) entity: Entity,
    pub(super) instance: Instance,
    pub(super) placement: Placement,
    pub(super) facts: Arc<MeshFacts>,
    pub(super) is_skinned: bool,
    /// Its box without effects, in its own space.
    pub(super) rest: Bounds,
    /// The box that the entity was last given.
    pub(super) culling_box: Option<Bounds>,
    /// The box that it needs, if that one will not do; the inner `None` turns culling off.
    pub(super) new_bounds: Option<Option<Bounds>>,
    pub(super) slot: Slot,
    pub(super) upload: Upload,
}

/// What a part's rows need in this frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Upload {
    /// There is no last frame, so it equals this one.
    First,
    /// It changed in the last frame, so that frame's rows must catch up.
    Settling,
    Nothing,
}

/// A digest of all that needs new meshes or materials when it changes.
pub(super) fn structure(effects: &Effects) -> u64 {
    let survey = effects.survey();
    let mut hasher = FxBuildHasher.build_hasher();
    (survey.shape(), survey.follows, effects.needs()).hash(&mut hasher);
    for map in &survey.maps {
        map.digest().hash(&mut hasher);
    }
    hasher.finish()
}

/// On each mesh under [`Effects`]: the mesh and material that it had, and gets back.
///
/// While effects are on, the entity's `MeshMaterial3d<StandardMaterial>` is gone, and its `Mesh3d`
/// may hold a prepared copy. Edit the assets named here, or insert new components; both show.
#[derive(Component, Clone)]
pub struct EffectSource {
    pub(super) root: Entity,
    pub(super) mesh: Handle<Mesh>,
    pub(super) material: Handle<StandardMaterial>,
    pub(super) drawn_mesh: AssetId<Mesh>,
    pub(super) tag: Option<MeshTag>,
    /// The entity's box without effects, and the one that was last put in its place.
    pub(super) rest_aabb: Option<Aabb>,
    pub(super) written_aabb: Option<Aabb>,
    pub(super) stopped_culling: bool,
}

impl EffectSource {
    /// The entity whose [`Effects`] act on this mesh.
    pub fn root(&self) -> Entity {
        self.root
    }

    /// The user's mesh.
    pub fn mesh(&self) -> &Handle<Mesh> {
        &self.mesh
    }

    /// The user's mesh, given the entity's component: they may have put another there since.
    pub(crate) fn own_mesh<'a>(&'a self, present: &'a Mesh3d) -> &'a Handle<Mesh> {
        if present.id() == self.drawn_mesh { &self.mesh } else { &present.0 }
    }

    /// The user's material.
    pub fn material(&self) -> &Handle<StandardMaterial> {
        &self.material
    }
}

/// Undoes all that binding did to a mesh entity, but keeps what the user has put there since.
pub(super) fn release(mut entity: EntityWorldMut) {
    let Some(source) = entity.take::<EffectSource>() else { return };
    entity.remove::<(MeshMaterial3d<EffectMaterial>, MeshTag)>().insert_if_new(MeshMaterial3d(source.material));
    if let Some(mut mesh) = entity.get_mut::<Mesh3d>().filter(|mesh| mesh.id() == source.drawn_mesh) {
        mesh.0 = source.mesh;
    }
    if let Some(tag) = source.tag {
        entity.insert(tag);
    }
    if let Some(rest) = source.rest_aabb.filter(|_| entity.get::<Aabb>() == source.written_aabb.as_ref()) {
        entity.insert(rest);
    }
    if source.stopped_culling {
        entity.remove::<NoFrustumCulling>();
    }
}

/// Holds a material that the user has inserted while the object waits. Bevy cannot draw an entity that has two.
pub(super) fn set_aside(
    mut parts: Query<(Entity, &mut EffectSource, &MeshMaterial3d<StandardMaterial>)>,
    mut commands: Commands,
) {
    for (entity, mut source, material) in &mut parts {
        source.material = material.0.clone();
        commands.entity(entity).remove::<MeshMaterial3d<StandardMaterial>>();
    }
}
