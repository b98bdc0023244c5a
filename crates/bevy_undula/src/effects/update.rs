//! Each frame's numbers: worked out on all cores, then written to the rows and the boxes.

use bevy::prelude::*;

use super::bounds::{Boxes, Poses};
use super::rig::{Part, Rig, Upload};
use super::{EffectClock, Effects};
use crate::Cause;
use crate::hierarchy::Hierarchy;
use crate::problem::Reporter;
use crate::render::Rows;

type Root = (Entity, Ref<'static, Effects>, Ref<'static, GlobalTransform>, &'static mut EffectClock, &'static mut Rig);

pub(super) fn advance(mut roots: Query<Root>, poses: Poses, hierarchy: Hierarchy, time: Res<Time>) {
    roots.par_iter_mut().for_each(|(root, effects, global, mut clock, rig)| {
        let rig = rig.into_inner();
        let edited = std::mem::take(&mut rig.dirty) || effects.is_changed();
        let (clock, mut step) = clock.bypass_change_detection().step(&time);
        let has_stepped = step.is_some();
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
                rig.has_news |= renewed;
                continue;
            }
            let ticked = has_stepped && part.instance.program().is_animated();
            if renewed || has_stepped {
                part.instance.tick(clock, step.take().unwrap_or(0.0));
            }
            if (renewed || ticked) && part.upload != Upload::First {
                part.upload = Upload::Changed;
            }
            if renewed || part.is_skinned || !part.facts.morph_reach.is_empty() {
                part.new_bounds = Some(poses.deformed_bounds(part));
            }
            rig.has_news |= part.upload != Upload::Nothing || part.new_bounds.is_some();
        }
        clock.step(step.unwrap_or(0.0));
    });
}

pub(super) fn publish(
    mut rigs: Query<(Entity, &mut Rig)>,
    mut rows: ResMut<Rows>,
    mut boxes: Boxes,
    mut reporter: Reporter,
    mut stale: ResMut<super::stale::Stale>,
) {
    for (root, rig) in rigs.iter_mut().filter(|(_, rig)| rig.has_news) {
        let rig = rig.into_inner();
        rig.has_news = false;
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
                write_rows(part, &mut rows);
                part.new_bounds.take().into_iter().for_each(|bounds| boxes.write(part.entity, bounds));
            }),
        }
    }
}

fn write_rows(part: &mut Part, rows: &mut Rows) {
    if part.upload == Upload::Nothing {
        return;
    }
    let rows = rows.edit(&part.slot);
    let (now, before) = rows.split_at_mut(rows.len() / 2);
    if part.upload == Upload::First {
        part.instance.write_rows(now);
    }
    before.copy_from_slice(now);
    if part.upload == Upload::Changed {
        part.instance.write_rows(now);
    }
    part.upload = if part.upload == Upload::Changed { Upload::Settling } else { Upload::Nothing };
}
