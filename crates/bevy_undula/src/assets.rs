//! Following edits to assets, and sharing what the plugin derives from them.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;

/// The assets that have been edited since `events` was last read.
pub(crate) fn modified<A: Asset>(events: &mut MessageReader<AssetEvent<A>>) -> HashSet<AssetId<A>> {
    events.read().filter_map(|event| if let AssetEvent::Modified { id } = event { Some(*id) } else { None }).collect()
}

/// The same, and those that have been removed.
pub(crate) fn changed_or_removed<A: Asset>(events: &mut MessageReader<AssetEvent<A>>) -> HashSet<AssetId<A>> {
    let id = |event: &AssetEvent<A>| match event {
        AssetEvent::Modified { id } | AssetEvent::Removed { id } => Some(*id),
        _ => None,
    };
    events.read().filter_map(id).collect()
}

/// Finds a value again by its key for as long as anything else holds it.
pub(crate) struct WeakCache<K, V>(HashMap<K, Weak<V>>);

impl<K, V> Default for WeakCache<K, V> {
    fn default() -> Self {
        WeakCache(HashMap::new())
    }
}

impl<K: Eq + Hash, V> WeakCache<K, V> {
    pub(crate) fn get(&self, key: &K) -> Option<Arc<V>> {
        self.0.get(key)?.upgrade()
    }

    pub(crate) fn insert(&mut self, key: K, value: V) -> Arc<V> {
        // Only before the table would grow, which keeps the cost for each entry constant.
        if self.0.len() == self.0.capacity() {
            self.0.retain(|_, weak| weak.strong_count() > 0);
        }
        let value = Arc::new(value);
        self.0.insert(key, Arc::downgrade(&value));
        value
    }
}

/// A mesh that another thread has made. It becomes an asset when it is first needed, and is moved, not copied.
pub(crate) struct LazyMesh {
    waiting: Mutex<Option<Mesh>>,
    asset: OnceLock<Handle<Mesh>>,
}

impl LazyMesh {
    pub(crate) fn new(mesh: Mesh) -> Self {
        LazyMesh { waiting: Mutex::new(Some(mesh)), asset: OnceLock::new() }
    }

    pub(crate) fn handle(&self, meshes: &mut Assets<Mesh>) -> &Handle<Mesh> {
        self.asset.get_or_init(|| {
            let mesh = self.waiting.lock().unwrap_or_else(PoisonError::into_inner).take();
            meshes.add(mesh.expect("it is taken only here, once"))
        })
    }
}
