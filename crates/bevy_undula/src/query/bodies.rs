//! Meshes that queries have had to prepare themselves: with no renderer, or before the drawn ones are ready.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use undula::query::Body;

use crate::meshes::{Prepared, Request, prepare};
use crate::problem::Cause;

/// Bodies that have not been asked about for this long may be dropped.
const KEPT_FOR: Duration = Duration::from_secs(30);

struct Entry {
    prepared: Prepared,
    used: Duration,
}

/// By the digests of their requests.
#[derive(Resource, Default)]
pub(super) struct Bodies(Mutex<HashMap<u64, Entry>>);

impl Bodies {
    pub(super) fn get(&self, request: &Request, now: Duration) -> Result<Vec<Arc<Body>>, Cause> {
        let digest = request.digest();
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.len() == known.capacity() && !known.contains_key(&digest) {
            known.retain(|_, entry| entry.used + KEPT_FOR > now);
        }
        let entry = known.entry(digest).or_insert_with(|| Entry { prepared: prepare(request, false), used: now });
        entry.used = now;
        match &entry.prepared {
            Ok(geometries) => Ok(geometries.iter().map(|geometry| geometry.body.clone()).collect()),
            Err(fault) => Err(fault.cause.clone()),
        }
    }
}
