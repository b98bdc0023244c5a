//! Finds the mesh entities whose objects, mesh or stack shapes no longer match their part.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::utils::Parallel;

use super::enclosing::EnclosingObject;
use super::object::{EffectObject, FollowsEntities, structure};
use super::source::EffectSource;
use crate::binding::put;
use crate::components::{Effects, NoEffects};
use crate::hierarchy::{AttachedTo, Hierarchy, Toggled, Touched};

/// Fewer busy objects than this are quicker on one thread.
pub(super) const WORTH_THREADS: usize = 256;

/// The entities to bind again. One that waits for an asset stays here.
#[derive(Resource, Default, Deref, DerefMut)]
pub(super) struct PendingMeshes(EntityHashSet);

#[derive(SystemParam)]
pub(super) struct Changes<'w, 's> {
    lost_effects: RemovedComponents<'w, 's, Effects>,
    exemptions: Toggled<'w, 's, NoEffects>,
    parents: Touched<'w, 's, ChildOf>,
    attached: Query<'w, 's, Entity, Added<AttachedTo>>,
    meshes: Touched<'w, 's, Mesh3d>,
    mesh_assets: MessageReader<'w, 's, AssetEvent<Mesh>>,
    materials: Touched<'w, 's, MeshMaterial3d<StandardMaterial>>,
}

type MeshEntity = (Option<&'static Mesh3d>, Option<&'static MeshMaterial3d<StandardMaterial>>);

#[derive(SystemParam)]
pub(super) struct Meshes<'w, 's> {
    entities: Query<'w, 's, MeshEntity>,
    sources: Query<'w, 's, (Entity, &'static mut EffectSource)>,
    exempt: Query<'w, 's, (), With<NoEffects>>,
    hierarchy: Hierarchy<'w, 's>,
}

pub(super) fn find(
    mut changes: Changes,
    mut meshes: Meshes,
    mut objects: Query<(Entity, Ref<Effects>, &mut EffectObject)>,
    mut pending: ResMut<PendingMeshes>,
    mut reshaped: Local<Parallel<Vec<(Entity, bool)>>>,
    mut edit_count: Local<usize>,
    mut commands: Commands,
) {
    if objects.is_empty() && changes.lost_effects.is_empty() {
        return;
    }
    let edited = std::sync::atomic::AtomicUsize::new(0);
    let check = |(root, effects, mut object): (Entity, Ref<Effects>, Mut<EffectObject>)| {
        if !effects.is_changed() {
            return;
        }
        count_up_to_threshold(&edited);
        let structure = Some(structure(&effects));
        if object.structure != structure {
            object.structure = structure;
            reshaped.borrow_local_mut().push((root, effects.survey().follows));
        }
    };
    if *edit_count >= WORTH_THREADS {
        objects.par_iter_mut().for_each(check);
    } else {
        objects.iter_mut().for_each(check);
    }
    *edit_count = edited.into_inner();

    let mut roots = Vec::new();
    for (root, follows) in reshaped.drain() {
        roots.push(root);
        if follows {
            commands.entity(root).try_insert(FollowsEntities);
        }
    }
    for root in changes.lost_effects.read() {
        roots.push(root);
        if !objects.contains(root)
            && let Ok(mut root) = commands.get_entity(root)
        {
            put::<(EffectObject, FollowsEntities, EnclosingObject)>(&mut root, None);
        }
    }
    roots.extend(changes.exemptions.read().chain(changes.parents.read()).chain(&changes.attached));

    // A new hierarchy names every entity in it, and each must be visited only once.
    let mut visited = EntityHashSet::new();
    for root in roots {
        if visited.contains(&root) {
            continue;
        }
        for entity in
            meshes.hierarchy.members(root, |entity| visited.contains(&entity) || meshes.exempt.contains(entity))
        {
            visited.insert(entity);
            pending.insert(entity);
            pending.extend(meshes.hierarchy.attachments(entity).iter().copied());
        }
    }
    meshes.note_swaps(&mut changes, &mut pending);
}

/// Counting no further keeps cores from fighting over the counter.
pub(super) fn count_up_to_threshold(counter: &std::sync::atomic::AtomicUsize) {
    use std::sync::atomic::Ordering::Relaxed;

    if counter.load(Relaxed) < WORTH_THREADS {
        counter.fetch_add(1, Relaxed);
    }
}

impl Meshes<'_, '_> {
    fn note_swaps(&mut self, changes: &mut Changes, pending: &mut PendingMeshes) {
        // Bevy also marks the mesh of an entity whose material has changed.
        for entity in changes.meshes.read() {
            let present = self.entities.get(entity).ok().and_then(|(mesh, _)| Some(&mesh?.0));
            if present != self.sources.get(entity).ok().map(|(_, source)| &source.mesh) {
                pending.insert(entity);
            }
        }
        for entity in changes.materials.read() {
            if let Ok((_, mut source)) = self.sources.get_mut(entity) {
                source.material =
                    self.entities.get(entity).ok().and_then(|(_, own)| Some(own?.0.clone())).unwrap_or_default();
            }
        }
        let modified = crate::assets::modified(&mut changes.mesh_assets);
        if !modified.is_empty() {
            let edited = self.sources.iter().filter(|(_, source)| modified.contains(&source.mesh.id()));
            pending.extend(edited.map(|(entity, _)| entity));
        }
    }
}
