//! The names by which an effect's `parts` and `except` know a mesh.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use undula::Selection;

/// The names that `parts` and `except` know this entity's mesh by.
///
/// Without it, they are the `Name`s of the entity and its ancestors up to the one with the effect, and the names of
/// its glTF mesh and material.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[reflect(Component, Default)]
pub struct PartNames(pub Vec<String>);

#[cfg(feature = "gltf")]
type GltfNames = (Option<&'static bevy::gltf::GltfMeshName>, Option<&'static bevy::gltf::GltfMaterialName>);

#[derive(SystemParam)]
pub(crate) struct NameFinder<'w, 's> {
    given: Query<'w, 's, &'static PartNames>,
    names: Query<'w, 's, &'static Name>,
    parents: Query<'w, 's, &'static ChildOf>,
    #[cfg(feature = "gltf")]
    gltf: Query<'w, 's, GltfNames>,
}

impl NameFinder<'_, '_> {
    /// The names of a mesh entity at or below `root`.
    pub(crate) fn names(&self, entity: Entity, root: Entity) -> Vec<String> {
        if let Ok(PartNames(names)) = self.given.get(entity) {
            return names.clone();
        }
        let mut names = Vec::new();
        #[cfg(feature = "gltf")]
        if let Ok((mesh, material)) = self.gltf.get(entity) {
            names.extend(mesh.map(|name| name.0.clone()));
            names.extend(material.map(|name| name.0.clone()));
        }
        for above in [entity].into_iter().chain(self.parents.iter_ancestors(entity)) {
            if let Ok(name) = self.names.get(above) {
                names.push(name.as_str().to_owned());
            }
            if above == root {
                break;
            }
        }
        names
    }

    /// Those of an object's mesh entities that a selection takes. With no meshes yet, no name can be wrong.
    pub(crate) fn taken(
        &self,
        selection: &Selection,
        meshes: &[Entity],
        root: Entity,
    ) -> Result<Vec<Entity>, undula::Error> {
        if selection.is_all() || meshes.is_empty() {
            return Ok(meshes.to_vec());
        }
        let names: Vec<Vec<String>> = meshes.iter().map(|&entity| self.names(entity, root)).collect();
        let is_taken = selection.resolve(&names)?;
        Ok(meshes.iter().zip(is_taken).filter(|(_, is_taken)| *is_taken).map(|(&entity, _)| entity).collect())
    }
}
