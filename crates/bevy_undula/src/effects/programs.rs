use std::sync::{Arc, Mutex, PoisonError};

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use undula::{Mount, Program, Stack};

/// Each stack shape, compiled once. Queries fill it too, and they only have shared access.
#[derive(Resource, Default)]
pub(crate) struct Programs(Mutex<HashMap<(u64, Mount), Arc<Program>>>);

impl Programs {
    pub(crate) fn get(&self, stack: &Stack, mount: Mount) -> Arc<Program> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry((stack.survey().shape(), mount)).or_insert_with(|| Arc::new(Program::compile(stack, mount))).clone()
    }
}
