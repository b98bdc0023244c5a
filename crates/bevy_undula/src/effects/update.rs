//! Each frame's numbers: worked out and written to the rows on all cores. New boxes and faults are seen to afterwards.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bevy::ecs::query::QueryItem;
use bevy::prelude::*;
use bevy::utils::Parallel;

use super::bounds::{Boxes, Poses, fits};
use super::rig::{Part, Rig, Upload};
use super::{EffectClock, Effects, WORTH_THREADS};
use crate::Cause;
use crate::hierarchy::Hierarchy;
use crate::problem::Reporter;
use crate::render::Rows;

type Root = (Entity, Ref<'static, Effects>, Ref<'static, GlobalTransform>, &'static mut EffectClock, &'static mut Rig);

/// The objects that have a new box, fault or shelter in this frame.
#[derive(Resource, Default)]
pub(super) struct News(Parallel<Vec<Entity>>);

pub(super) fn advance(
    mut roots: Query<Root>,
    (poses, hierarchy): (Poses, Hierarchy),
    (rows, news): (Res<Rows>, Res<News>),
    time: Res<Time>,
    mut busy: Local<AtomicUsize>,
) {
    let were_many = std::mem::take(busy.get_mut()) >= WORTH_THREADS;
    let work = |object: QueryItem<Root>| {
        // Counting no further keeps cores from fighting over the counter.
        if busy.load(Relaxed) < WORTH_THREADS {
            busy.fetch_add(1, Relaxed);
        }
        let root = object.0;
        if advance_object(object, &poses, &hierarchy, &rows, &time) {
            news.0.borrow_local_mut().push(root);
        }
    };
    let visit = |mut object: QueryItem<Root>| {
        let (_, effects, global, clock, rig) = &mut object;
        if !rig.is_idle || rig.dirty || effects.is_changed() || (rig.reads_transforms && global.is_changed()) {
            return work(object);
        }
        let (clock, step) = clock.bypass_change_detection().step(&time);
        clock.step(step.unwrap_or(0.0));
    };
    if were_many { roots.par_iter_mut().for_each(visit) } else { roots.iter_mut().for_each(visit) }
}

/// Returns whether it has [`News`].
#[inline(never)]
fn advance_object(object: QueryItem<Root>, poses: &Poses, hierarchy: &Hierarchy, rows: &Rows, time: &Time) -> bool {
    let (root, effects, global, mut clock, rig) = object;
    let rig = rig.into_inner();
    let edited = std::mem::take(&mut rig.dirty) || effects.is_changed();
    let (clock, mut step) = clock.bypass_change_detection().step(time);
    let (has_stepped, mut has_news) = (step.is_some(), edited && rig.fault.is_some());
    rig.is_idle = true;
    for part in &mut rig.parts {
        let is_rigid_part = part.entity != root && !part.is_skinned;
        let part_moved = is_rigid_part && poses.globals.get(part.entity).is_ok_and(|global| global.is_changed());
        if part_moved {
            part.placement.object_from_mesh = hierarchy.root_from(part.entity, root);
        }
        let moved = part_moved || (global.is_changed() && part.instance.program().reads_transforms());
        let renewed = edited || moved;
        if renewed {
            part.placement.world_from_object = global.affine();
            part.placement.bounds = effects.bounds.or(rig.bounds).unwrap_or(part.placement.bounds);
            rig.fault = part.instance.update(&effects, &part.placement).err();
        }
        if rig.fault.is_some() {
            (has_news, rig.is_idle) = (has_news || renewed, false);
            continue;
        }
        let ticked = has_stepped && part.instance.program().is_animated();
        if renewed || has_stepped {
            part.instance.tick(clock, step.take().unwrap_or(0.0));
        }
        write_rows(part, renewed || ticked, rows);
        let is_posed = part.is_skinned || !part.facts.morph_reach.is_empty();
        if renewed || is_posed {
            let wanted = poses.deformed_bounds(part);
            let is_held = wanted.zip(part.culling_box).is_some_and(|(wanted, present)| fits(present, wanted));
            part.new_bounds = (!is_held).then_some(wanted);
            has_news |= !is_held || part.instance.program().reads_exposure();
        }
        let program = part.instance.program();
        rig.reads_transforms = program.reads_transforms();
        rig.is_idle &= !(is_posed || is_rigid_part || program.is_animated()) && part.upload == Upload::Nothing;
    }
    clock.step(step.unwrap_or(0.0));
    has_news
}

fn write_rows(part: &mut Part, has_changed: bool, rows: &Rows) {
    let pushes = match part.upload {
        Upload::First => 2,
        upload => u8::from(has_changed || upload == Upload::Settling),
    };
    (0..pushes).for_each(|_| rows.push(&part.slot, part.instance.row_numbers()));
    part.upload = if has_changed && part.upload != Upload::First { Upload::Settling } else { Upload::Nothing };
}

pub(super) fn publish(
    mut rigs: Query<&mut Rig>,
    mut news: ResMut<News>,
    mut boxes: Boxes,
    mut reporter: Reporter,
    mut stale: ResMut<super::stale::Stale>,
) {
    let mut roots: Vec<Entity> = news.0.drain().collect();
    roots.sort_unstable();
    for root in roots {
        let Ok(rig) = rigs.get_mut(root).map(Mut::into_inner) else { continue };
        let first = rig.parts.first().map(|part| &part.instance).filter(|_| rig.fault.is_none());
        if first.is_some_and(|instance| instance.program().reads_exposure() && instance.fields() != rig.fields) {
            stale.insert(root);
            reporter.note_loading();
        }
        if rig.fault.is_none() {
            rig.reported.retain(|known| !matches!(known.1, Cause::Effect(_)));
        }
        match &rig.fault {
            // The new shape is waiting for a map or a pipeline.
            Some(undula::Error::ShapeChanged) => {}
            Some(fault) => reporter.report(root, fault.clone().into(), &mut rig.reported),
            None => rig.parts.iter_mut().for_each(|part| {
                part.new_bounds
                    .take()
                    .into_iter()
                    .for_each(|bounds| part.culling_box = boxes.write(part.entity, bounds));
            }),
        }
    }
}
