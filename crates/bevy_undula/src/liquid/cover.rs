//! What a vessel's meshes give up while they are hidden or drawn as glass, and get back afterwards.

use bevy::light::NotShadowCaster;
use bevy::mesh::MeshTag;
use bevy::prelude::*;

use crate::hierarchy::InVessel;
use crate::render::GlassMaterial;

/// On a vessel's mesh while it is hidden or drawn as glass: what it gets back.
#[derive(Component, Clone)]
#[require(InVessel)]
pub(super) struct Covered {
    pub(super) root: Entity,
    pub(super) material: Option<Handle<StandardMaterial>>,
    pub(super) tag: Option<MeshTag>,
    pub(super) cast_shadow: bool,
    /// The user's mesh, and the copy with normals that stands in for it.
    pub(super) stand_in: Option<(Handle<Mesh>, AssetId<Mesh>)>,
}

impl Covered {
    pub(super) fn source_mesh<'a>(&'a self, present: &'a Mesh3d) -> &'a Handle<Mesh> {
        self.stand_in.as_ref().filter(|stand_in| stand_in.1 == present.id()).map_or(&present.0, |stand_in| &stand_in.0)
    }
}

/// Gives meshes back what `root` took from them.
pub(super) fn uncover(commands: &mut Commands, root: Entity, entities: impl Iterator<Item = Entity>) {
    let restore = move |mut entity: EntityWorldMut| {
        let Some(covered) = entity.get::<Covered>().filter(|covered| covered.root == root).cloned() else { return };
        entity.remove::<(Covered, InVessel, MeshMaterial3d<GlassMaterial>, MeshTag)>();
        if let Some(mesh) = entity.get::<Mesh3d>().map(|mesh| covered.source_mesh(mesh).clone()) {
            entity.insert(Mesh3d(mesh));
        }
        if covered.cast_shadow {
            entity.remove::<NotShadowCaster>();
        } else {
            entity.insert(NotShadowCaster);
        }
        covered.material.into_iter().for_each(|material| _ = entity.insert_if_new(MeshMaterial3d(material)));
        covered.tag.into_iter().for_each(|tag| _ = entity.insert(tag));
    };
    entities.for_each(|entity| _ = commands.entity(entity).queue_silenced(restore));
}

/// Holds a material that the user has inserted while the vessel cannot be dressed. Bevy cannot draw an entity that has two.
pub(super) fn set_aside(
    mut parts: Query<(Entity, &mut Covered, &MeshMaterial3d<StandardMaterial>)>,
    mut commands: Commands,
) {
    for (entity, mut covered, material) in &mut parts {
        covered.material = Some(material.0.clone());
        commands.entity(entity).remove::<MeshMaterial3d<StandardMaterial>>();
    }
}
