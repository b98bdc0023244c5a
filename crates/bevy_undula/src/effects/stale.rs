//! Finds the objects whose meshes, materials or stack shape no longer match their binding.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use undula::liquid::{Glass, Liquid};

use super::rig::{EffectSource, Rig, release, structure};
use super::{Effects, NoEffects};
use crate::hierarchy::Ownership;

/// The roots to bind again. One that waits for an asset stays here.
#[derive(Resource, Default, Deref, DerefMut)]
pub(super) struct Stale(EntityHashSet);

type Source = MeshMaterial3d<StandardMaterial>;
type Regrouped = Or<(Changed<ChildOf>, Added<Effects>, Added<NoEffects>, Added<Liquid>, Added<Glass>)>;
type Redressed = Or<(Changed<Mesh3d>, Changed<Source>)>;

#[derive(SystemParam)]
pub(super) struct Changes<'w, 's> {
    edited: Query<'w, 's, (Entity, &'static Effects, Option<&'static Rig>), Changed<Effects>>,
    regrouped: Query<'w, 's, Entity, Regrouped>,
    redressed: Query<'w, 's, Entity, Redressed>,
    lost_effects: RemovedComponents<'w, 's, Effects>,
    lost_exemption: RemovedComponents<'w, 's, NoEffects>,
    lost_parent: RemovedComponents<'w, 's, ChildOf>,
    lost_mesh: RemovedComponents<'w, 's, Mesh3d>,
    mesh_events: MessageReader<'w, 's, AssetEvent<Mesh>>,
}

pub(super) fn find(
    mut changes: Changes,
    ownership: Ownership,
    roots: Query<(), With<Effects>>,
    meshes: Query<(&Mesh3d, Has<Source>)>,
    sources: Query<&EffectSource>,
    mut stale: ResMut<Stale>,
    mut commands: Commands,
) {
    if roots.is_empty() && changes.lost_effects.is_empty() {
        return;
    }
    for (root, effects, rig) in &changes.edited {
        if rig.and_then(|rig| rig.structure) != Some(structure(effects)) {
            stale.insert(root);
        }
    }
    let mut regrouped: Vec<Entity> = changes.lost_effects.read().collect();
    stale.extend(regrouped.iter().copied());
    regrouped.extend(changes.regrouped.iter().chain(changes.lost_exemption.read()).chain(changes.lost_parent.read()));
    let suspects = regrouped.iter().flat_map(|&top| ownership.members(top));
    for entity in suspects.chain(&changes.redressed).chain(changes.lost_mesh.read()) {
        let (mesh, source) = (meshes.get(entity).ok(), sources.get(entity).ok());
        let owner = mesh.and_then(|_| ownership.nearest_border(entity)).filter(|&owner| roots.contains(owner));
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

    let modified = crate::modified(&mut changes.mesh_events);
    if !modified.is_empty() {
        stale.extend(sources.iter().filter(|source| modified.contains(&source.mesh.id())).map(|source| source.root));
    }
}
