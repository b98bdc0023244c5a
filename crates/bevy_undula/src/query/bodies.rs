//! Meshes that have been prepared for queries. Only those that are asked about are.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use undula::mesh::{Field, Part};
use undula::query::Body;

use super::{NoShape, Placed};
use crate::Cause;
use crate::meshes::from_bevy;

/// Bodies that have not been asked about for this long may be dropped.
const KEPT_FOR: Duration = Duration::from_secs(30);

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Bodies>().add_systems(PostUpdate, forget_changed.after(bevy::asset::AssetEventSystems));
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    meshes: Vec<AssetId<Mesh>>,
    /// `None` if no surface is needed.
    fields: Option<Vec<Field>>,
    /// For each part, whether its UVs and its colours are read.
    reads: Vec<(bool, bool)>,
    /// The object, where it matters how its parts lie.
    root: Option<Entity>,
}

struct Entry {
    bodies: Result<Vec<Arc<Body>>, Cause>,
    used: Duration,
}

#[derive(Resource, Default)]
pub(super) struct Bodies(Mutex<HashMap<Key, Entry>>);

impl Bodies {
    pub(super) fn get(
        &self,
        root: Entity,
        parts: &[Placed],
        names: &[Vec<String>],
        assets: &Assets<Mesh>,
        now: Duration,
    ) -> Result<Vec<Arc<Body>>, NoShape> {
        let instance = &parts.first().ok_or(NoShape::NoMesh)?.instance;
        let program = instance.program();
        let fields = program.reads_surface().then(|| instance.fields_for(names)).transpose().map_err(Cause::from)?;
        let key = Key {
            meshes: parts.iter().map(|part| part.mesh).collect(),
            fields,
            reads: names.iter().map(|names| (program.reads_uvs(names), program.masks_by_colors(names))).collect(),
            root: (program.reads_exposure() || (program.reads_surface() && parts.len() > 1)).then_some(root),
        };
        let prepare = || {
            let read = |part: &Placed| assets.get(part.mesh).ok_or(Cause::MeshUnreadable).and_then(from_bevy);
            let meshes = parts.iter().map(read).collect::<Result<Vec<_>, _>>()?;
            let placed: Vec<Part> = meshes
                .iter()
                .zip(parts)
                .map(|(mesh, part)| Part { mesh, object_from_mesh: part.joining_pose })
                .collect();
            Ok(Body::of_parts(&placed, names, instance)?.into_iter().map(Arc::new).collect())
        };
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.len() == known.capacity() && !known.contains_key(&key) {
            known.retain(|_, entry| entry.used + KEPT_FOR > now);
        }
        let entry = known.entry(key).or_insert_with(|| Entry { bodies: prepare(), used: now });
        entry.used = now;
        Ok(entry.bodies.clone()?)
    }
}

fn forget_changed(mut events: MessageReader<AssetEvent<Mesh>>, mut bodies: ResMut<Bodies>) {
    let changed = crate::changed_or_removed(&mut events);
    if !changed.is_empty() {
        let known = bodies.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        known.retain(|key, _| !key.meshes.iter().any(|id| changed.contains(id)));
    }
}
