//! Each nesting of stack shapes, compiled once.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError};

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use undula::{Instance, Mount, Program, Stack};

/// By their digests. Queries fill it too, and they only have shared access.
#[derive(Resource, Default)]
pub(crate) struct Programs(Mutex<HashMap<u64, Arc<Program>>>);

impl Programs {
    /// The program for an object's stack and those of the objects around it, and a digest of their shapes.
    pub(super) fn get(&self, stack: &Stack, enclosing: &[&Stack], mount: Mount) -> (Arc<Program>, u64) {
        let mut hasher = DefaultHasher::new();
        mount.hash(&mut hasher);
        for stack in [&stack].into_iter().chain(enclosing) {
            stack.survey().shape().hash(&mut hasher);
        }
        let digest = hasher.finish();
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let program = known.entry(digest).or_insert_with(|| Arc::new(Program::compile_nested(stack, enclosing, mount)));
        (program.clone(), digest)
    }

    /// An instance of a stack by itself, whose ticks keep its object's clock up to date.
    pub(crate) fn instance_for_clock(&self, stack: &Stack) -> Instance {
        Instance::new(self.get(stack, &[], Mount::Whole).0)
    }
}
