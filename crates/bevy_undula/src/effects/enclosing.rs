//! Objects with others inside. Their numbers are worked out first, so that all cores can read them for the inner ones.

use bevy::prelude::*;
use undula::mesh::MaxEdge;
use undula::{Clock, Instance, Placement, Stack};

use super::object::EffectObject;
use super::programs::Programs;
use crate::clock::EffectClock;
use crate::components::Effects;
use crate::limits::stack_within_limits;
use crate::problem::Reporter;

/// On an object that has had another inside it.
#[derive(Component, Default)]
pub(crate) struct EnclosingObject {
    /// As it is drawn.
    pub(super) stack: Stack,
    pub(super) max_edge: MaxEdge,
    pub(super) placement: Placement,
    /// A copy of its clock, with this frame's phases.
    pub(super) clock: Clock,
    /// Whether its stack or its placement has changed in this frame.
    pub(super) has_changed: bool,
    pub(super) has_clock_moved: bool,
    /// Ticks its clock, since it may have no parts of its own. `None` while its numbers are unusable.
    pub(super) instance: Option<Instance>,
}

type Object = (
    Entity,
    Ref<'static, Effects>,
    &'static GlobalTransform,
    &'static mut EffectClock,
    &'static mut EffectObject,
    &'static mut EnclosingObject,
);

pub(super) fn update(mut objects: Query<Object>, programs: Res<Programs>, mut reporter: Reporter) {
    for (root, effects, global, mut clock, mut object, state) in &mut objects {
        let is_edited = state.is_added() || effects.is_changed() || object.is_outdated;
        let state = state.into_inner();
        state.has_changed = is_edited || state.placement.world_from_object != global.affine();
        if state.has_changed {
            let bounds = effects.bounds.or(object.bounds).unwrap_or(state.placement.bounds);
            state.placement = Placement { world_from_object: global.affine(), ..Placement::new(bounds) };
            if let Err(error) = renew(state, &effects, is_edited, &programs) {
                reporter.report(root, error.into(), &mut object.reported);
            }
        }
        let clock = clock.bypass_change_detection();
        state.has_clock_moved = clock.has_moved();
        if let Some(instance) = &mut state.instance {
            instance.tick(clock.state_mut(), 0.0);
            state.clock.clone_from(clock.state_mut());
        }
    }
}

fn renew(
    state: &mut EnclosingObject,
    effects: &Effects,
    is_edited: bool,
    programs: &Programs,
) -> Result<(), undula::Error> {
    let mut instance = match state.instance.take() {
        Some(instance) if !is_edited => instance,
        _ => {
            state.stack = stack_within_limits(effects)?.into_owned();
            state.max_edge = effects.max_edge;
            programs.instance_for_clock(&state.stack)
        }
    };
    instance.update(&state.stack, &state.placement)?;
    state.instance = Some(instance);
    Ok(())
}
