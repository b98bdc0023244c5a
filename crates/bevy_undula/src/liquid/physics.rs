//! Steps the liquid that is moving, and passes streams to the vessels and the scenery under them.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::system::SystemChangeTick;
use bevy::prelude::*;
use bevy::utils::Parallel;
use undula::Bounds;
use undula::liquid::{Arrival, Contents, Liquid, Outflow};

use super::scenery::{self, Nearby, Scenery};
use super::shell::{Anchors, Shell, VesselsOfMeshes};
use super::state::{Landing, LiquidGravity, LiquidState, Spill, Transfer};
use crate::clock::EffectClock;
use crate::hierarchy::Hierarchy;

/// A vessel goes by fixed time until this many moves in a row were made outside it. A single one is a jump.
const FIXED_MOVES: u8 = 2;

/// The vessels whose stream has moved in this frame. There are seldom many, so they are listed rather than searched for.
#[derive(Resource, Default)]
pub(super) struct Pouring {
    found: Parallel<Vec<Entity>>,
    pub(super) sources: Vec<Entity>,
}

/// This frame's fixed steps. What they move does not move evenly from frame to frame, but does in their own time.
#[derive(Resource, Default)]
pub(super) struct FixedSteps {
    /// From the start of the first to the end of the last.
    ticks: Option<[Tick; 2]>,
    seconds: f64,
}

pub(super) fn note_fixed_step(mut steps: ResMut<FixedSteps>, time: Res<Time<Fixed>>, now: SystemChangeTick) {
    steps.ticks.get_or_insert([now.this_run(); 2]);
    steps.seconds += time.delta_secs_f64();
}

pub(super) fn end_fixed_step(mut steps: ResMut<FixedSteps>, now: SystemChangeTick) {
    if let Some([_, end]) = &mut steps.ticks {
        *end = now.this_run();
    }
}

type Bottle = (Entity, Ref<'static, Liquid>, &'static mut LiquidState, &'static Shell, Option<&'static EffectClock>);

pub(super) fn step(
    mut bottles: Query<Bottle>,
    anchors: Anchors,
    transforms: Query<(Ref<Transform>, Option<&ChildOf>)>,
    (pouring, gravity, time): (Res<Pouring>, Res<LiquidGravity>, Res<Time>),
    mut fixed: ResMut<FixedSteps>,
    now: SystemChangeTick,
) {
    let FixedSteps { ticks, seconds: fixed_seconds } = std::mem::take(&mut *fixed);
    // It goes by the nearest transform, at or above the entity, that has changed.
    let was_moved_by_fixed_step = |mut entity: Entity, [start, end]: [Tick; 2]| {
        loop {
            let (transform, parent) = transforms.get(entity).ok()?;
            if transform.is_changed() {
                let is_after = |tick| transform.last_changed().is_newer_than(tick, now.this_run());
                return Some(is_after(start) && !is_after(end));
            }
            entity = parent?.parent();
        }
    };
    bottles.par_iter_mut().for_each(|(entity, liquid, state, shell, clock)| {
        if state.is_driven && state.is_changed() {
            pouring.found.borrow_local_mut().push(entity);
        }
        let Some(placed) = anchors.place(entity, shell) else { return };
        // Bubbles and wisps never rest.
        let is_disturbed =
            placed.has_moved || liquid.fizz > 0.0 || liquid.glow > 0.0 || liquid.is_changed() || gravity.is_changed();
        if (state.is_settled() && !is_disturbed) || state.is_driven || shell.is_invalid {
            return;
        }
        let LiquidState { contents, vessel: Some(vessel), time: elapsed, fixed_moves, .. } = state.into_inner() else {
            return;
        };
        if let (true, Some(ticks)) = (placed.has_moved, ticks) {
            let is_fixed = was_moved_by_fixed_step(placed.entity, ticks) == Some(true);
            *fixed_moves = if is_fixed { FIXED_MOVES } else { fixed_moves.saturating_sub(1) };
        }
        let mut seconds = clock.map_or(time.delta_secs_f64(), |clock| clock.seconds(&time)).max(0.0);
        *elapsed += seconds;
        if *fixed_moves > 0 && seconds > 0.0 {
            seconds *= fixed_seconds / time.delta_secs_f64();
        }
        contents.step(vessel, shell.liquid(&liquid), placed.world_from_object, gravity.0, seconds as f32);
        if seconds > 0.0 && !contents.stream.is_empty() {
            pouring.found.borrow_local_mut().push(entity);
        }
    });
}

/// Passes streams on to other vessels, keeps `Liquid::fill` and `Liquid::color` true, and sends the spills.
pub(super) fn pour(
    mut bottles: Query<(Entity, &mut Liquid, &mut LiquidState)>,
    mut pouring: ResMut<Pouring>,
    mut spills: MessageWriter<Spill>,
    mut transfers: MessageWriter<Transfer>,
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
        if state.stream.litres() == 0.0 {
            continue;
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
            if let LiquidState { contents, vessel: Some(vessel), .. } = state.into_inner()
                && let Some(Arrival { position, litres, color }) = stream.fall_into(vessel, contents)
            {
                transfers.write(Transfer { from: source, to: target, position, litres, color: color.into() });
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

/// Stops streams at the scenery, and sends the landings.
pub(super) fn land(
    mut states: Query<&mut LiquidState>,
    pouring: Res<Pouring>,
    owners: Res<VesselsOfMeshes>,
    mut scenery: Scenery,
    mut landings: MessageWriter<Landing>,
) {
    let mut sources = Vec::new();
    let mut reaches: Vec<Bounds> = Vec::new();
    for &source in &pouring.sources {
        if let Some(state) = states.get(source).ok().filter(|state| !state.is_driven) {
            sources.push(source);
            reaches.push(state.stream.bounds());
        }
    }
    let mut nearby = scenery.near(&reaches);
    // A closed model that is not sealed takes liquid in through its top.
    let lets_in =
        |state: &LiquidState| state.accepts() && state.vessel.as_ref().is_some_and(|vessel| !vessel.is_open());
    nearby
        .retain(|mesh| !owners.vessel_of(mesh.entity).and_then(|vessel| states.get(vessel).ok()).is_some_and(lets_in));
    for (source, reach) in sources.into_iter().zip(reaches) {
        let is_in_the_way = |mesh: &&Nearby| mesh.is_within(reach) && owners.vessel_of(mesh.entity) != Some(source);
        let meshes: Vec<&Nearby> = nearby.iter().filter(is_in_the_way).collect();
        let Ok(mut state) = states.get_mut(source) else { continue };
        if let Some((Arrival { position, litres, color }, on)) =
            state.stream.meet_scenery(|ray| scenery::cast(&meshes, ray))
        {
            landings.write(Landing { from: source, on, position, litres, color: color.into() });
        }
    }
}
