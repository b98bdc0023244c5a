//! Steps the liquid that is moving, and passes streams to the vessels under them.

use bevy::prelude::*;
use undula::liquid::Liquid;

use super::shell::Shell;
use super::{LiquidGravity, LiquidState, Spill};
use crate::EffectClock;

type Bottle = (
    Ref<'static, Liquid>,
    Ref<'static, GlobalTransform>,
    &'static mut LiquidState,
    &'static Shell,
    Option<&'static EffectClock>,
);

pub(super) fn step(mut bottles: Query<Bottle>, gravity: Res<LiquidGravity>, time: Res<Time>) {
    bottles.par_iter_mut().for_each(|(liquid, global, state, shell, clock)| {
        let is_disturbed = global.is_changed() || liquid.is_changed() || gravity.is_changed();
        if (state.is_settled() && !is_disturbed)
            || state.is_driven
            || state.vessel.is_none()
            || shell.is_invalid
            || !global.affine().is_finite()
        {
            return;
        }
        let LiquidState { contents, vessel: Some(vessel), time: elapsed, .. } = state.into_inner() else { return };
        let seconds = clock.map_or(time.delta_secs_f64(), |clock| clock.seconds(&time)).max(0.0);
        contents.step(vessel, &liquid, global.affine(), gravity.0, seconds as f32);
        *elapsed += seconds;
    });
}

pub(super) fn catch(mut bottles: Query<(Entity, &mut LiquidState), With<Liquid>>) {
    let pouring =
        bottles.iter().filter(|(_, state)| !state.stream.is_empty() && !state.is_driven).map(|(entity, _)| entity);
    for source in pouring.collect::<Vec<_>>() {
        let Ok(mut stream) = bottles.get_mut(source).map(|(_, mut state)| std::mem::take(&mut state.stream)) else {
            continue;
        };
        let reach = stream.bounds();
        let is_near = |state: &LiquidState| {
            !state.is_driven && state.vessel.as_ref().is_some_and(|vessel| state.may_catch(vessel, reach))
        };
        for (_, state) in bottles.iter_mut().filter(|(entity, state)| *entity != source && is_near(state)) {
            if let LiquidState { contents, vessel: Some(vessel), .. } = state.into_inner() {
                stream.fall_into(vessel, contents);
            }
        }
        if let Ok((_, mut state)) = bottles.get_mut(source) {
            state.stream = stream;
        }
    }
}

/// Keeps `Liquid::fill` and `Liquid::color` true, and sends the spills.
pub(super) fn report(
    mut bottles: Query<(Entity, &mut Liquid, &mut LiquidState, &Shell), Changed<LiquidState>>,
    mut spills: MessageWriter<Spill>,
    time: Res<Time>,
) {
    for (entity, mut liquid, mut state, shell) in &mut bottles {
        if state.vessel.is_none() || state.is_driven || shell.is_invalid {
            continue;
        }
        if state.has_poured(&liquid) {
            state.report_to(&mut liquid);
        }
        if let Some(outflow) = state.outflow().filter(|_| time.delta_secs() > 0.0) {
            spills.write(Spill {
                entity,
                position: outflow.position,
                velocity: outflow.velocity,
                rate: outflow.rate,
                color: super::color(outflow.color),
            });
        }
    }
}
