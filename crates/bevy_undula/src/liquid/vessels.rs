//! Works out each model's cavity once, off the main thread.

use std::sync::{Arc, OnceLock, Weak};

use bevy::math::Affine3A;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::tasks::AsyncComputeTaskPool;
use undula::liquid::{Cavity, Liquid, Vessel};
use undula::mesh::Part;

use super::LiquidState;
use super::shell::Shell;
use crate::Cause;
use crate::meshes::from_bevy;
use crate::problem::Reporter;

type Answer = OnceLock<Result<Arc<Vessel>, Cause>>;

/// A claim on a vessel, which is kept as long as anyone has one.
pub(super) struct Ticket {
    answer: Arc<Answer>,
    is_delivered: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    parts: Vec<(AssetId<Mesh>, [u32; 12])>,
    wall: Option<u32>,
    cavity: Cavity,
}

#[derive(Resource, Default)]
pub(super) struct Vessels(HashMap<Key, Weak<Answer>>);

impl Vessels {
    /// The parts' meshes must be loaded.
    pub(super) fn ask(
        &mut self,
        parts: &[(Entity, AssetId<Mesh>, Affine3A)],
        liquid: &Liquid,
        meshes: &Assets<Mesh>,
    ) -> Ticket {
        let key = Key {
            parts: parts.iter().map(|part| (part.1, part.2.to_cols_array().map(f32::to_bits))).collect(),
            wall: liquid.wall.map(f32::to_bits),
            cavity: liquid.cavity,
        };
        let answer = self.0.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let read = |part: &(Entity, AssetId<Mesh>, Affine3A)| {
                Ok((meshes.get(part.1).map_or(Err(Cause::MeshUnreadable), from_bevy)?, part.2))
            };
            let (parts, liquid) = (parts.iter().map(read).collect::<Result<Vec<_>, Cause>>(), liquid.clone());
            let answer = Arc::new(Answer::new());
            let promised = answer.clone();
            let work = move || {
                let parts = parts?;
                let placed: Vec<Part> = parts
                    .iter()
                    .map(|(mesh, object_from_mesh)| Part { mesh, object_from_mesh: *object_from_mesh })
                    .collect();
                Ok(Arc::new(Vessel::new(&placed, &liquid)?))
            };
            AsyncComputeTaskPool::get().spawn(async move { _ = promised.get_or_init(work) }).detach();
            self.0.retain(|_, answer| answer.strong_count() > 0);
            self.0.insert(key, Arc::downgrade(&answer));
            answer
        });
        Ticket { answer, is_delivered: false }
    }
}

pub(super) fn forget_changed(mut events: MessageReader<AssetEvent<Mesh>>, mut vessels: ResMut<Vessels>) {
    let modified = crate::modified(&mut events);
    if !modified.is_empty() {
        vessels.0.retain(|key, _| !key.parts.iter().any(|part| modified.contains(&part.0)));
    }
}

/// Hands out the vessels that are ready. Until then an entity keeps the one it had.
pub(super) fn deliver(mut roots: Query<(Entity, &mut Shell, &mut LiquidState)>, mut reporter: Reporter) {
    for (root, shell, mut state) in
        roots.iter_mut().filter(|(_, shell, _)| shell.ticket.as_ref().is_some_and(|ticket| !ticket.is_delivered))
    {
        let Shell { ticket: Some(ticket), reported, needs_dressing, .. } = shell.into_inner() else { continue };
        let Some(answer) = ticket.answer.get() else {
            reporter.note_loading();
            continue;
        };
        state.vessel = answer.clone().map_err(|cause| reporter.report(root, cause, reported)).ok();
        // The new cavity has its centre elsewhere, which is no movement.
        state.teleport();
        (ticket.is_delivered, *needs_dressing) = (true, true);
    }
}
