//! One object of a scene, as entities.

use std::collections::HashMap;
use std::sync::Arc;

use bevy::camera::visibility::NoFrustumCulling;
use bevy::mesh::morph::{MAX_MORPH_WEIGHTS, MeshMorphWeights};
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use undula_io::model::{self, Material, UvChannels};
use undula_io::scene::{Object, View};
use undula_io::{Error, Scene};

use super::materials::material;
use super::textures::Textures;
use crate::components::NotReflected;
use crate::liquid::RestPlace;
use crate::part_names::PartNames;

/// Each mesh once for each form that materials need of it, however many objects share it.
pub(super) type Meshes = HashMap<*const undula::mesh::Mesh, Vec<(MeshForm, Handle<Mesh>)>>;

/// What a material needs of its mesh.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct MeshForm {
    has_tangents: bool,
    channels: UvChannels,
}

impl MeshForm {
    fn of(material: &Material) -> Self {
        MeshForm { has_tangents: material.reads_tangents(), channels: UvChannels::of(material) }
    }
}

pub(super) struct ObjectEntities {
    pub(super) root: Entity,
    nodes: Vec<Entity>,
    /// What the root, and then each node, was last given. While this is empty, all are written.
    pub(super) transforms: Vec<Transform>,
    parts: Vec<Part>,
    /// Whether it is drawn from both sides, whatever its materials say.
    shows_backs: bool,
}

struct Part {
    entity: Entity,
    /// The material that it has been given, and whether for a mirrored mesh.
    material: Option<(Material, bool)>,
    weights: Vec<f32>,
}

impl ObjectEntities {
    pub(super) fn spawn(world: &mut World, parent: Entity, object: &Object, view: &View, meshes: &mut Meshes) -> Self {
        let name = Name::new(object.name.clone());
        let root = world.spawn((ChildOf(parent), name.clone(), Visibility::default())).id();
        let mut nodes = Vec::<Entity>::new();
        for node in &object.model.nodes {
            nodes.push(
                world.spawn((Visibility::default(), ChildOf(node.parent.map_or(root, |parent| nodes[parent])))).id(),
            );
        }
        let at_rest = object.model.pose(None, 0.0);
        let part = |part: &model::Part| {
            let form = MeshForm::of(&object.material(part, 0.0));
            let forms = meshes.entry(Arc::as_ptr(&part.mesh)).or_default();
            let place = forms.iter().position(|known| known.0 == form).unwrap_or_else(|| {
                forms.push((form, world.resource_mut::<Assets<Mesh>>().add(drawn_mesh(&part.mesh, form))));
                forms.len() - 1
            });
            let mesh = forms[place].1.clone();
            let skin = part.skin.map(|skin| skinned(world, &object.model.skins[skin], &nodes));
            let mut entity = world.spawn((
                Mesh3d(mesh),
                name.clone(),
                PartNames(object.model.names_of(part)),
                ChildOf(nodes[part.node]),
            ));
            if object.animation.is_some() {
                entity.insert(RestPlace(at_rest.transforms[part.node]));
            }
            if !object.is_reflected {
                entity.insert(NotReflected);
            }
            if skin.is_some() || !part.mesh.morphs.is_empty() {
                // With no effects, Bevy would cull it by its box at rest.
                entity.insert(NoFrustumCulling);
            }
            if !part.mesh.morphs.is_empty() {
                entity.insert(Morphed);
            }
            if let Some(skin) = skin {
                entity.insert(skin);
            }
            Part { entity: entity.id(), material: None, weights: Vec::new() }
        };
        // A camera that nobody has placed may well be behind a sheet.
        let shows_backs = view.position.is_none() && object.model.is_sheet();
        ObjectEntities {
            root,
            parts: object.model.parts.iter().map(part).collect(),
            nodes,
            transforms: Vec::new(),
            shows_backs,
        }
    }

    /// Whether the game has despawned none of it.
    pub(super) fn is_whole(&self, world: &World) -> bool {
        let parts = self.parts.iter().map(|part| &part.entity);
        self.nodes.iter().chain(parts).chain([&self.root]).all(|&entity| world.get_entity(entity).is_ok())
    }

    /// Gives the entities the place, pose and materials of object `index` at `time`.
    ///
    /// Only what differs from the last call is written, so the game may edit the rest.
    pub(super) fn pose(
        &mut self,
        world: &mut World,
        scene: &Scene,
        index: usize,
        time: f64,
        textures: &mut Textures,
    ) -> Result<(), Error> {
        let object = &scene.objects[index];
        let (scale, rotation, translation) = object.placing(time);
        let pose = object.pose(time);
        let mut transforms = vec![Transform { translation, rotation, scale }];
        for node in &pose.nodes {
            transforms.push(Transform { translation: node.translation, rotation: node.rotation, scale: node.scale });
        }
        for (place, &entity) in [&self.root].into_iter().chain(&self.nodes).enumerate() {
            match (self.transforms.get(place), world.get_mut::<Transform>(entity)) {
                (Some(&before), Some(own)) => write_changes(own, transforms[place], before),
                _ => _ = world.entity_mut(entity).insert(transforms[place]),
            }
        }
        self.transforms = transforms;
        for (part, source) in self.parts.iter_mut().zip(&object.model.parts) {
            if source.mesh.morphs.len() > MAX_MORPH_WEIGHTS {
                return Err(
                    scene.error_in(index, format!("Bevy draws at most {MAX_MORPH_WEIGHTS} morph targets on a mesh"))
                );
            }
            if !source.mesh.morphs.is_empty() {
                let mut weights = pose.nodes[source.node].weights.clone();
                weights.resize(source.mesh.morphs.len(), 0.0);
                if part.weights != weights {
                    part.weights.clone_from(&weights);
                    world.entity_mut(part.entity).insert(MeshMorphWeights::Value { weights });
                }
            }
            let is_mirrored = (object.transform(time) * pose.transforms[source.node]).matrix3.determinant() < 0.0;
            let mut wanted = (object.material(source, time), is_mirrored);
            wanted.0.double_sided |= self.shows_backs;
            if part.material.as_ref() != Some(&wanted) {
                let material = material(world, textures, &wanted.0, is_mirrored)?;
                world.entity_mut(part.entity).insert(MeshMaterial3d(material));
                part.material = Some(wanted);
            }
        }
        Ok(())
    }
}

#[derive(Component)]
pub(super) struct Morphed;

/// Bevy finds a mesh's morph weights only when it extracts the entity a second time, which it never does for one that
/// stands still. A change to `NoFrustumCulling` makes it do so.
pub(super) fn refresh_morphed(mut parts: Query<&mut NoFrustumCulling, With<Morphed>>) {
    for mut marker in &mut parts {
        marker.set_changed();
    }
}

fn write_changes(mut own: Mut<Transform>, now: Transform, before: Transform) {
    if now.translation != before.translation {
        own.translation = now.translation;
    }
    if now.rotation != before.rotation {
        own.rotation = now.rotation;
    }
    if now.scale != before.scale {
        own.scale = now.scale;
    }
}

fn drawn_mesh(source: &undula::mesh::Mesh, form: MeshForm) -> Mesh {
    let mut mesh = crate::meshes::to_bevy(source);
    let second_uvs = form.channels.second_uvs(source);
    if !second_uvs.is_empty() {
        mesh.insert_attribute(Mesh::ATTRIBUTE_UV_1, second_uvs);
    }
    if !form.has_tangents {
        // With tangents and no normal map, Bevy lights back faces as front ones.
        mesh.remove_attribute(Mesh::ATTRIBUTE_TANGENT);
    } else if source.tangents.is_empty() {
        // It fails only without UVs, and then no map can be laid on the mesh anyway.
        let _ = mesh.generate_tangents();
    }
    mesh
}

fn skinned(world: &mut World, skin: &model::Skin, nodes: &[Entity]) -> SkinnedMesh {
    let (joints, binds): (Vec<Entity>, Vec<Mat4>) =
        skin.joints.iter().map(|&(node, bind)| (nodes[node], Mat4::from(bind))).unzip();
    SkinnedMesh { inverse_bindposes: world.resource_mut::<Assets<SkinnedMeshInverseBindposes>>().add(binds), joints }
}
