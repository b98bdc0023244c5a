//! Following edits to assets, and sharing the assets that the plugin makes.

use std::hash::Hash;
use std::sync::{Arc, Weak};

use bevy::asset::StrongHandle;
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

/// Remembers an asset without keeping it, so that it goes when its last user does.
///
/// `Assets::get_strong_handle` would do, but Bevy counts its results in 16 bits.
pub(crate) struct WeakHandle<A: Asset> {
    pub(crate) id: AssetId<A>,
    handle: Weak<StrongHandle>,
}

impl<A: Asset> WeakHandle<A> {
    pub(crate) fn new(handle: &Handle<A>) -> Self {
        let weak = if let Handle::Strong(strong) = handle { Arc::downgrade(strong) } else { Weak::new() };
        WeakHandle { id: handle.id(), handle: weak }
    }

    pub(crate) fn upgrade(&self) -> Option<Handle<A>> {
        self.handle.upgrade().map(Handle::Strong)
    }
}

/// The asset that is `known` under `key` if it still has a user, or else a new one.
pub(crate) fn shared<K: Eq + Hash, A: Asset>(
    known: &mut HashMap<K, WeakHandle<A>>,
    key: K,
    assets: &mut Assets<A>,
    make: impl FnOnce() -> A,
) -> Handle<A> {
    known.get(&key).and_then(WeakHandle::upgrade).unwrap_or_else(|| {
        // Only before the table would grow, which keeps the cost per asset constant.
        if known.len() == known.capacity() {
            known.retain(|_, weak| weak.upgrade().is_some());
        }
        let handle = assets.add(make());
        known.insert(key, WeakHandle::new(&handle));
        handle
    })
}
