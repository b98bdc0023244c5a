//! Finds the objects whose meshes, materials or stack shape no longer match their binding.

use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;

use super::rig::{EffectSource, Rig, release, structure};
use super::{Effects, WORTH_THREADS};
use crate::hierarchy::{Changes, Ownership};

/// The roots to bind again. One that waits for an asset stays here.
#[derive(Resource, Default, Deref, DerefMut)]
pub(super) struct Stale(EntityHashSet);

type Source = MeshMaterial3d<StandardMaterial>;
#[expect(clippy::type_complexity, reason = "a system's parameters")]
pub(super) fn find(
    (mut changes, ownership): (Changes, Ownership),
    edited: Query<(Entity, &Effects, Option<&Rig>), Changed<Effects>>,
    (mut lost_effects, mut mesh_events): (RemovedComponents<Effects>, MessageReader<AssetEvent<Mesh>>),
    (roots, meshes): (Query<(), With<Effects>>, Query<(&Mesh3d, Has<Source>)>),
    sources: Query<&EffectSource>,
    (mut stale, mut reshaped): (ResMut<Stale>, Local<bevy::utils::Parallel<Vec<Entity>>>),
    mut commands: Commands,
) {
    if roots.is_empty() && lost_effects.is_empty() {
        return;
    }
    let check = |(root, effects, rig): (Entity, &Effects, Option<&Rig>)| {
        if rig.and_then(|rig| rig.structure) != Some(structure(effects)) {
            reshaped.borrow_local_mut().push(root);
        }
    };
    if edited.iter().inspect(|&object| check(object)).nth(WORTH_THREADS).is_some() {
        edited.par_iter().for_each(check);
    }
    stale.extend(reshaped.drain());
    stale.extend(lost_effects.read());
    for entity in changes.suspects(&ownership) {
        let (mesh, source) = (meshes.get(entity).ok(), sources.get(entity).ok());
        let has_effects = |&owner: &Entity| roots.contains(owner) && !ownership.is_vessel(owner);
        let owner = mesh.and_then(|_| ownership.nearest_border(entity)).filter(has_effects);
        let is_bound = mesh.zip(source).is_some_and(|((mesh, has_new_material), source)| {
            owner == Some(source.root) && mesh.id() == source.drawn_mesh && !has_new_material
        });
        if !is_bound {
            stale.extend(owner.into_iter().chain(source.map(|source| source.root)));
            if source.is_some() && owner.is_none() {
                commands.entity(entity).queue_silenced(release);
            }
        }
    }

    let modified = crate::modified(&mut mesh_events);
    if !modified.is_empty() {
        stale.extend(sources.iter().filter(|source| modified.contains(&source.mesh.id())).map(|source| source.root));
    }
}
