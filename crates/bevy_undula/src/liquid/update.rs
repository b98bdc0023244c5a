//! Writes each vessel's parameters when they change.

use bevy::prelude::*;
use undula::liquid::{Glass, Liquid};

use super::bind::VesselBinding;
use super::look::{glass_params, liquid_colors, liquid_motion};
use super::shell::Shell;
use super::state::LiquidState;
use crate::params::{MapSlot, ParamBuffer};

type Root = (
    Ref<'static, VesselBinding>,
    &'static Shell,
    Ref<'static, GlobalTransform>,
    Option<(Ref<'static, Liquid>, Ref<'static, LiquidState>)>,
    Option<Ref<'static, Glass>>,
);

pub(super) fn write(roots: Query<Root>, buffer: Res<ParamBuffer>) {
    let first_row = |map: &Option<MapSlot>| map.as_ref().map_or(0, |map| map.first_row());
    roots.par_iter().for_each(|(binding, shell, global, liquid, glass)| {
        if shell.is_invalid {
            return;
        }
        if let (Some(body), Some((liquid, state))) = (&binding.body, liquid)
            && let Some(vessel) = &state.vessel
        {
            let is_edited = binding.is_changed() || liquid.is_changed();
            if is_edited || state.is_changed() {
                buffer.write(&body.motion, &liquid_motion(&state, vessel, &global, body.colors.first_row()));
            }
            if is_edited || (state.is_driven && state.is_changed()) {
                buffer.write(
                    &body.colors,
                    &liquid_colors(shell.liquid(&liquid), &state, vessel, first_row(&body.texture)),
                );
            }
        }
        if let (Some(slots), Some(glass), Some(bounds)) = (&binding.glass, glass, shell.bounds)
            && (binding.is_changed() || glass.is_changed() || (global.is_changed() && slots.reads_place))
        {
            let maps = [slots.ramps.first_row(), first_row(&slots.texture)];
            buffer.write(&slots.params, &glass_params(shell.glass(&glass), bounds, &global, maps));
        }
    });
}
