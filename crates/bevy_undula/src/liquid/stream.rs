//! Draws the liquid that is in the air.

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::prelude::*;

use super::bind::{VesselBinding, follows_walls};
use super::physics::Pouring;
use super::shell::Shell;
use super::state::LiquidState;
use crate::binding::helper;
use crate::meshes::to_bevy;

/// For each vessel that has a stream: its helper entity, in world space, and its mesh.
#[derive(Default)]
pub(super) struct Streams {
    by_vessel: EntityHashMap<(Entity, Handle<Mesh>)>,
    material: Option<Handle<StandardMaterial>>,
}

pub(super) fn draw(
    bottles: Query<(Entity, Ref<LiquidState>, &Shell, &VesselBinding)>,
    rebound: Query<(Entity, &LiquidState), Changed<VesselBinding>>,
    pouring: Res<Pouring>,
    mut streams: Local<Streams>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut commands: Commands,
) {
    let Streams { by_vessel, material } = &mut *streams;
    let mut ended = std::mem::take(by_vessel);
    let mut candidates: EntityHashSet = ended.keys().chain(&pouring.sources).copied().collect();
    // A stream that stands still may have begun before its vessel was ready to be drawn.
    for (bottle, state) in &rebound {
        if !state.stream.is_empty() {
            candidates.insert(bottle);
        }
    }
    for (bottle, state, shell, binding) in bottles.iter_many(&candidates) {
        if binding.body.is_none() {
            continue;
        }
        if !state.is_changed() && ended.contains_key(&bottle) {
            by_vessel.extend(ended.remove_entry(&bottle));
            continue;
        }
        let tubes = state.stream.mesh();
        if tubes.triangles.is_empty() {
            continue;
        }
        let (stream, mesh) = ended.remove(&bottle).unwrap_or_else(|| {
            // Light from behind shows through it, as through the liquid in the vessel.
            let wet = StandardMaterial { perceptual_roughness: 0.12, diffuse_transmission: 0.3, ..default() };
            let material = material.get_or_insert_with(|| materials.add(wet)).clone();
            let mesh = meshes.reserve_handle();
            let follows = follows_walls(shell.parts.as_deref().unwrap_or_default());
            (commands.spawn((helper(), follows, Mesh3d(mesh.clone()), MeshMaterial3d(material))).id(), mesh)
        });
        meshes.insert(&mesh, to_bevy(&tubes)).expect("the handle is alive");
        by_vessel.insert(bottle, (stream, mesh));
    }
    for (stream, _) in ended.values() {
        commands.entity(*stream).try_despawn();
    }
}
