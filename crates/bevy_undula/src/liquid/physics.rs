//! Steps the liquid that is moving, and passes streams to the vessels under them.

use bevy::prelude::*;
use bevy::utils::Parallel;
use undula::liquid::{Contents, Liquid, Outflow};

use super::shell::Shell;
use super::state::{LiquidGravity, LiquidState, Spill};
use crate::clock::EffectClock;
use crate::hierarchy::Hierarchy;

type Bottle = (
    Entity,
    Ref<'static, Liquid>,
    Ref<'static, GlobalTransform>,
    &'static mut LiquidState,
    &'static Shell,
    Option<&'static EffectClock>,
);

/// The vessels whose stream has moved in this frame. There are seldom many, so they are listed rather than searched for.
#[derive(Resource, Default)]
pub(super) struct Pouring {
    found: Parallel<Vec<Entity>>,
    pub(super) sources: Vec<Entity>,
}

pub(super) fn step(mut bottles: Query<Bottle>, pouring: Res<Pouring>, gravity: Res<LiquidGravity>, time: Res<Time>) {
    bottles.par_iter_mut().for_each(|(entity, liquid, global, state, shell, clock)| {
        if state.is_driven && state.is_changed() {
            pouring.found.borrow_local_mut().push(entity);
        }
        let is_disturbed = global.is_changed() || liquid.is_changed() || gravity.is_changed();
        if (state.is_settled() && !is_disturbed) || state.is_driven || shell.is_invalid || !global.affine().is_finite()
        {
            return;
        }
        let LiquidState { contents, vessel: Some(vessel), time: elapsed, .. } = state.into_inner() else { return };
        let seconds = clock.map_or(time.delta_secs_f64(), |clock| clock.seconds(&time)).max(0.0);
        contents.step(vessel, shell.liquid(&liquid), global.affine(), gravity.0, seconds as f32);
        *elapsed += seconds;
        if seconds > 0.0 && !contents.stream.is_empty() {
            pouring.found.borrow_local_mut().push(entity);
        }
    });
}

/// Passes streams on, keeps `Liquid::fill` and `Liquid::color` true, and sends the spills.
pub(super) fn pour(
    mut bottles: Query<(Entity, &mut Liquid, &mut LiquidState)>,
    mut pouring: ResMut<Pouring>,
    mut spills: MessageWriter<Spill>,
    hierarchy: Hierarchy,
) {
    let Pouring { found, sources } = &mut *pouring;
    *sources = found.drain().collect();
    // Threads list them in no fixed order.
    sources.sort_unstable();
    for &mut source in sources {
        let Ok((_, liquid, mut state)) = bottles.get_mut(source) else { continue };
        if state.is_driven {
            continue;
        }
        report(liquid, &mut state);
        if let Some(Outflow { position, velocity, rate, color }) = state.outflow() {
            spills.write(Spill { entity: source, position, velocity, rate, color: color.into() });
        }
        let mut stream = std::mem::take(&mut state.stream);
        let reach = stream.bounds();
        let is_near = |state: &LiquidState| {
            !state.is_driven && state.vessel.as_ref().is_some_and(|vessel| state.may_catch(vessel, reach))
        };
        for (target, liquid, state) in &mut bottles {
            if target == source || !is_near(&state) || !hierarchy.is_shown(target) {
                continue;
            }
            if let LiquidState { contents, vessel: Some(vessel), .. } = state.into_inner() {
                stream.fall_into(vessel, contents);
                report(liquid, contents);
            }
        }
        if let Ok((.., mut state)) = bottles.get_mut(source) {
            state.stream = stream;
        }
    }
}

fn report(mut liquid: Mut<Liquid>, contents: &mut Contents) {
    if contents.has_poured(&liquid) {
        contents.report_to(&mut liquid);
    }
}
