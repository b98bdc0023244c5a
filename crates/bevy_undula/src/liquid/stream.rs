//! Draws the liquid that is in the air.

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

use super::LiquidState;
use super::dress::{Added, Outfit};
use crate::meshes::to_bevy;

/// For each vessel that has a stream: its entity, in world space, and its mesh.
#[derive(Default)]
pub(super) struct Drawn {
    streams: EntityHashMap<(Entity, Handle<Mesh>)>,
    material: Option<Handle<StandardMaterial>>,
}

pub(super) fn draw(
    bottles: Query<(Entity, Ref<LiquidState>, &Outfit)>,
    layers: Query<&RenderLayers>,
    mut drawn: Local<Drawn>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut commands: Commands,
) {
    let Drawn { streams, material } = &mut *drawn;
    let mut ended = std::mem::take(streams);
    for (bottle, state, outfit) in bottles.iter().filter(|(_, state, _)| !state.stream.is_empty()) {
        let Some((body, _)) = outfit.body else { continue };
        if !state.is_changed() {
            streams.extend(ended.remove_entry(&bottle));
            continue;
        }
        let tubes = state.stream.mesh();
        if tubes.triangles.is_empty() {
            continue;
        }
        let (stream, mesh) = ended.remove(&bottle).unwrap_or_else(|| {
            // Light from behind shows through it, as through the liquid in the vessel.
            let wet = StandardMaterial { perceptual_roughness: 0.12, diffuse_transmission: 0.3, ..default() };
            let (mesh, material) =
                (meshes.reserve_handle(), material.get_or_insert_with(|| materials.add(wet)).clone());
            let layers = layers.get(body).cloned().unwrap_or_default();
            (commands.spawn((Added, Mesh3d(mesh.clone()), MeshMaterial3d(material), layers)).id(), mesh)
        });
        meshes.insert(&mesh, to_bevy(&tubes)).expect("the handle is alive");
        streams.insert(bottle, (stream, mesh));
    }
    ended.values().for_each(|(stream, _)| commands.entity(*stream).try_despawn());
}
