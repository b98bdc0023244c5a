//! Each frame's numbers: worked out and written to the parameter buffer on all cores. New boxes, faults and needs are
//! seen to afterwards.

use std::borrow::Cow;
use std::sync::atomic::AtomicUsize;

use bevy::ecs::query::QueryItem;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::utils::Parallel;
use smallvec::SmallVec;
use undula::mesh::MaxEdge;
use undula::{Clock, Enclosing, Placement};

use super::bounds::{Boxes, fits};
use super::changes::{WORTH_THREADS, count_up_to_threshold};
use super::enclosing::EnclosingObject;
use super::object::{EffectObject, Part, Upload};
use super::poses::Poses;
use super::prepare::PendingTops;
use super::request::detail;
use crate::clock::EffectClock;
use crate::components::Effects;
use crate::hierarchy::Hierarchy;
use crate::limits::stack_within_limits;
use crate::params::ParamBuffer;
use crate::problem::{Cause, Reporter};

type Object =
    (Entity, Ref<'static, Effects>, Ref<'static, GlobalTransform>, &'static mut EffectClock, &'static mut EffectObject);

/// The objects that need something done on the main thread in this frame.
#[derive(Resource, Default)]
pub(super) struct PendingUpdates {
    /// They have a new box or fault.
    to_publish: Parallel<Vec<Entity>>,
    /// The tops of those whose meshes no longer suit their numbers.
    to_prepare: Parallel<Vec<Entity>>,
}

#[derive(SystemParam)]
pub(super) struct Updater<'w, 's> {
    poses: Poses<'w, 's>,
    hierarchy: Hierarchy<'w, 's>,
    enclosing: Query<'w, 's, &'static EnclosingObject>,
    params: Option<Res<'w, ParamBuffer>>,
    pending: Res<'w, PendingUpdates>,
}

pub(super) fn advance(mut objects: Query<Object>, updater: Updater, mut busy: Local<AtomicUsize>) {
    let were_many = std::mem::take(busy.get_mut()) >= WORTH_THREADS;
    let visit = |item: QueryItem<Object>| {
        let (_, effects, global, _, object) = &item;
        if !object.is_idle
            || object.is_outdated
            || effects.is_changed()
            || (object.reads_transforms && global.is_changed())
        {
            count_up_to_threshold(&busy);
            updater.advance(item);
        }
    };
    if were_many {
        objects.par_iter_mut().for_each(visit);
    } else {
        objects.iter_mut().for_each(visit);
    }
}

/// The objects around one, as they stand in this frame.
#[derive(Default)]
struct Surroundings<'a> {
    states: SmallVec<&'a EnclosingObject, 2>,
    clocks: SmallVec<&'a Clock, 2>,
    /// Filled in when first needed.
    placed: Vec<Enclosing<'a>>,
}

impl Updater<'_, '_> {
    #[inline(never)]
    fn advance(&self, (root, effects, global, mut clock, object): QueryItem<Object>) {
        let object = object.into_inner();
        let mut around = Surroundings::default();
        for &outer in &object.enclosing {
            let Some(state) = self.enclosing.get(outer).ok().filter(|state| state.instance.is_some()) else {
                // It stands still until the outer one is mended.
                object.is_outdated = true;
                return;
            };
            around.states.push(state);
            around.clocks.push(&state.clock);
        }
        let is_edited = std::mem::take(&mut object.is_outdated) || effects.is_changed();
        let had_fault = object.fault.is_some();
        if is_edited || had_fault {
            object.fault = None;
            match stack_within_limits(&effects) {
                Ok(Cow::Borrowed(_)) => object.clamped = None,
                Ok(Cow::Owned(clamped)) => object.clamped = Some(Box::new(clamped)),
                Err(error) => object.fault = Some(error),
            }
        }
        let has_changed = is_edited || had_fault || around.states.iter().any(|state| state.has_changed);
        let clock = clock.bypass_change_detection();
        let has_clock_moved = clock.has_moved() || around.states.iter().any(|state| state.has_clock_moved);
        let stack = object.clamped.as_deref().unwrap_or(&effects);

        let mut must_publish = had_fault || object.fault.is_some();
        let mut has_checked_needs = false;
        object.is_idle = around.states.is_empty();
        for part in &mut object.parts {
            if object.fault.is_some() {
                break;
            }
            let has_part_moved =
                part.is_rigid_part && self.poses.globals.get(part.entity).is_ok_and(|own| own.is_changed());
            if has_part_moved {
                part.placement.object_from_mesh = self.hierarchy.root_from(part.entity, root);
            }
            // Bevy marks a root as changed whenever anything below it has, so the transforms are compared.
            let has_object_moved = global.is_changed() && part.placement.world_from_object != global.affine();
            let has_moved = has_part_moved || (has_object_moved && part.instance.program().reads_transforms());
            let is_renewed = has_changed || has_moved || part.upload == Upload::First;
            if is_renewed {
                part.placement.world_from_object = global.affine();
                part.placement.bounds = effects.bounds.or(object.bounds).unwrap_or(part.placement.bounds);
                self.place_surroundings(root, &object.enclosing, &mut around);
                if let Err(error) = part.instance.update_nested(stack, &part.placement, &around.placed) {
                    object.fault = Some(error);
                    must_publish = true;
                    break;
                }
                if let (Some(needs), false) = (&object.prepared_for, std::mem::replace(&mut has_checked_needs, true)) {
                    let mut settings = SmallVec::<MaxEdge, 4>::from([effects.max_edge]);
                    settings.extend(around.states.iter().map(|state| state.max_edge));
                    let has_tilted = !needs.fields.is_empty() && needs.fields != part.instance.fields();
                    if has_tilted || !needs.allow(detail(&part.instance, &around.placed, &settings)) {
                        self.pending
                            .to_prepare
                            .borrow_local_mut()
                            .push(object.enclosing.last().copied().unwrap_or(root));
                    }
                }
            }
            let is_animated = part.instance.program().is_animated();
            let is_ticked = is_renewed || (has_clock_moved && is_animated);
            if is_ticked {
                part.instance.tick_nested(clock.state_mut(), 0.0, &around.clocks);
            }
            self.write_rows(part, is_ticked);
            if std::mem::take(&mut part.needs_bounds) || is_renewed || part.is_posed {
                must_publish |= self.find_bounds(part);
            }
            object.reads_transforms = part.instance.program().reads_transforms();
            object.is_idle &= !(part.is_posed || part.is_rigid_part || is_animated) && part.upload == Upload::Nothing;
        }
        object.is_idle &= object.fault.is_none();
        if must_publish {
            self.pending.to_publish.borrow_local_mut().push(root);
        }
    }

    fn place_surroundings(&self, root: Entity, enclosing: &[Entity], around: &mut Surroundings) {
        for (&outer, state) in enclosing.iter().zip(&around.states).skip(around.placed.len()) {
            let placement = Placement { object_from_mesh: self.hierarchy.root_from(root, outer), ..state.placement };
            around.placed.push(Enclosing { stack: &state.stack, placement });
        }
    }

    fn write_rows(&self, part: &mut Part, has_changed: bool) {
        let pushes = match part.upload {
            Upload::First => 2,
            upload => u8::from(has_changed || upload == Upload::Settling),
        };
        if let (Some(params), Some((slot, count))) = (&self.params, &part.rows) {
            for _ in 0..pushes {
                params.push(slot, *count, part.instance.row_numbers());
            }
        }
        part.upload = if has_changed && part.upload != Upload::First { Upload::Settling } else { Upload::Nothing };
    }

    /// Returns whether the part needs a new box.
    fn find_bounds(&self, part: &mut Part) -> bool {
        if part.rows.is_none() {
            return false;
        }
        let wanted = self.poses.deformed_bounds(part);
        let is_held = wanted.zip(part.culling_box).is_some_and(|(wanted, present)| fits(present, wanted));
        part.new_bounds = (!is_held).then_some(wanted);
        !is_held
    }
}

pub(super) fn publish(
    mut objects: Query<&mut EffectObject>,
    mut pending: ResMut<PendingUpdates>,
    mut tops: ResMut<PendingTops>,
    mut boxes: Boxes,
    mut reporter: Reporter,
) {
    for top in pending.to_prepare.drain() {
        tops.insert(top);
        reporter.note_loading();
    }
    let mut roots: Vec<Entity> = pending.to_publish.drain().collect();
    roots.sort_unstable();
    for root in roots {
        let Ok(object) = objects.get_mut(root).map(Mut::into_inner) else { continue };
        match &object.fault {
            // The new shape is waiting for a map.
            Some(undula::Error::ShapeChanged) => {}
            Some(fault) => reporter.report(root, fault.clone().into(), &mut object.reported),
            None => {
                // If it goes wrong again, that is news.
                let is_about_numbers = |cause: &Cause| {
                    matches!(cause, Cause::Effect(undula::Error::Param { .. } | undula::Error::NotFinite))
                };
                object.reported.retain(|(_, cause)| !is_about_numbers(cause));
                for part in &mut object.parts {
                    if let Some(bounds) = part.new_bounds.take() {
                        part.culling_box = boxes.write(part.entity, bounds);
                    }
                }
            }
        }
    }
}
