//! Writes each vessel's parameters when they change.

use bevy::prelude::*;
use undula::liquid::{Glass, Liquid};

use super::binding::VesselBinding;
use super::clear::{ClearLook, ClearMotion};
use super::label::LabelParams;
use super::look::{glass_params, liquid_colors, liquid_motion};
use super::shell::{Anchors, Shell};
use super::state::{LiquidGravity, LiquidState};
use crate::params::{MapSlot, ParamBuffer};

type Root = (
    Entity,
    Ref<'static, VesselBinding>,
    &'static Shell,
    Option<(Ref<'static, Liquid>, Ref<'static, LiquidState>)>,
    Option<Ref<'static, Glass>>,
);

pub(super) fn write(roots: Query<Root>, anchors: Anchors, gravity: Res<LiquidGravity>, buffer: Res<ParamBuffer>) {
    let first_row = |map: &Option<MapSlot>| map.as_ref().map_or(0, |map| map.first_row());
    roots.par_iter().for_each(|(root, binding, shell, liquid, glass)| {
        let Some(placed) = anchors.place(root, shell) else { return };
        if shell.is_invalid {
            return;
        }
        let is_glass_edited = binding.is_changed() || glass.as_ref().is_some_and(Ref::is_changed);
        let is_stirred = liquid.as_ref().is_some_and(|(_, state)| state.is_changed());
        let is_edited = is_glass_edited
            || liquid.as_ref().is_some_and(|(liquid, state)| liquid.is_changed() || (state.is_driven && is_stirred));
        let glass = glass.as_ref().map(|glass| shell.glass(glass));
        let liquid =
            liquid.as_ref().and_then(|(own, state)| Some((shell.liquid(own), &**state, &**state.vessel.as_ref()?)));

        if let (Some(slots), Some((liquid, state, vessel))) = (&binding.opaque_liquid, liquid) {
            if is_edited || is_stirred {
                buffer.write(
                    &slots.motion,
                    &liquid_motion(state, vessel, &placed, liquid.fizz, slots.colors.first_row()),
                );
            }
            if is_edited {
                let texture = first_row(&binding.liquid_texture);
                buffer.write(&slots.colors, &liquid_colors(liquid, state, vessel, shell.mesh_from_object(), texture));
            }
        }
        if let (Some(slots), Some(glass)) = (&binding.toon_glass, glass)
            && (is_glass_edited || (placed.has_moved && slots.reads_place))
        {
            let maps = [slots.ramps.first_row(), first_row(&binding.glass_texture)];
            buffer.write(&slots.params, &glass_params(glass, placed.world_from_object, maps));
        }
        if let (Some(slot), Some(glass), Some(bounds)) = (&binding.label_params, glass, shell.bounds)
            && (is_glass_edited || (placed.has_moved && !binding.labels.is_empty()))
        {
            buffer.write(slot, &LabelParams::new(glass, bounds, placed.world_from_object));
        }
        for slots in &binding.lenses {
            let Some(placed) = slots.part.map_or(Some(placed), |part| anchors.place_of_mesh(part)) else { continue };
            let liquid = liquid.filter(|_| slots.has_liquid);
            if is_edited || is_stirred || placed.has_moved {
                let contents = liquid.map(|(_, state, vessel)| (state, vessel));
                let look = slots.look.first_row();
                buffer.write(
                    &slots.motion,
                    &ClearMotion::new(&slots.lens, placed.world_from_object, contents, gravity.up(), look),
                );
            }
            if is_edited {
                let mut look = ClearLook::new(&slots.lens);
                if let Some((glass, own)) = glass.zip(slots.glass) {
                    look.set_glass(glass, own, binding.glass_texture.as_ref());
                }
                if let Some((liquid, state, vessel)) = liquid {
                    look.set_liquid(liquid, liquid.clarity_in(glass), state, vessel, binding.liquid_texture.as_ref());
                }
                buffer.write(&slots.look, &look);
            }
        }
    });
}
