//! Draws the liquid that is in the air.

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::prelude::*;

use super::LiquidState;
use super::dress::{Outfit, Spawned};
use super::physics::Pouring;
use crate::hierarchy::Hierarchy;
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
    hierarchy: Hierarchy,
    pouring: Res<Pouring>,
    mut drawn: Local<Drawn>,
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<StandardMaterial>>),
    mut commands: Commands,
) {
    let Drawn { streams, material } = &mut *drawn;
    let mut ended = std::mem::take(streams);
    let candidates: EntityHashSet = ended.keys().chain(&pouring.sources).copied().collect();
    for (bottle, state, outfit) in bottles.iter_many(&candidates) {
        let Some(body) = outfit.body.as_ref().map(|body| body.entity).filter(|&body| hierarchy.is_shown(body)) else {
            continue;
        };
        if !state.is_changed() && ended.contains_key(&bottle) {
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
            (commands.spawn((Spawned, Mesh3d(mesh.clone()), MeshMaterial3d(material), layers)).id(), mesh)
        });
        meshes.insert(&mesh, to_bevy(&tubes)).expect("the handle is alive");
        streams.insert(bottle, (stream, mesh));
    }
    ended.values().for_each(|(stream, _)| commands.entity(*stream).try_despawn());
}
