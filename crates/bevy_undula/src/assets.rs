//! Following edits to assets, and sharing the assets that the plugin makes.

use std::hash::Hash;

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

/// The asset that is `known` under `key` if it still has a user, or else a new one.
///
/// Ids are kept rather than handles, so that an asset goes when its last user does.
pub(crate) fn shared<K: Eq + Hash, A: Asset>(
    known: &mut HashMap<K, AssetId<A>>,
    key: K,
    assets: &mut Assets<A>,
    make: impl FnOnce() -> A,
) -> Handle<A> {
    known.get(&key).and_then(|&id| assets.get_strong_handle(id)).unwrap_or_else(|| {
        // Only before the table would grow, which keeps the cost per asset constant.
        if known.len() == known.capacity() {
            known.retain(|_, id| assets.contains(*id));
        }
        let handle = assets.add(make());
        known.insert(key, handle.id());
        handle
    })
}
