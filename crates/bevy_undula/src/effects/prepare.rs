//! Measures each top whose parts have changed, has its meshes prepared, and hands them to their entities.

use std::sync::Arc;

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use smallvec::SmallVec;
use undula::{Bounds, Placement};

use super::changes::PendingMeshes;
use super::enclosing::EnclosingObject;
use super::object::{EffectObject, Part, PartId, Preparation, Tree};
use super::parts::PartFinder;
use super::request::{ObjectParts, RequestBuilder};
use super::source::release;
use crate::binding::Deformation;
use crate::meshes::{Geometry, Preparations};
use crate::params::ParamBuffer;
use crate::problem::{Blocked, Reporter};

/// In each frame, meshes of this many vertices in all are prepared on the main thread, in about 0.3 ms. A small mesh then
/// has its effects in its very first frame.
const VERTICES_PREPARED_AT_ONCE: usize = 1_000;
/// Other threads cannot read assets, so each mesh is copied once. After this many vertices, the rest wait a frame.
const VERTICES_COPIED_AT_ONCE: usize = 50_000;

#[derive(Resource, Default, Deref, DerefMut)]
pub(super) struct PendingTops {
    /// Those whose parts or needs have changed.
    #[deref]
    changed: EntityHashSet,
    /// Those that wait for a job, or to start one.
    waiting: EntityHashSet,
}

pub(super) fn has_work(tops: Res<PendingTops>) -> bool {
    !tops.changed.is_empty() || !tops.waiting.is_empty()
}

#[derive(SystemParam)]
pub(super) struct Preparer<'w, 's> {
    finder: PartFinder<'w, 's>,
    objects: Query<'w, 's, &'static mut EffectObject>,
    enclosing: Query<'w, 's, (), With<EnclosingObject>>,
    preparations: ResMut<'w, Preparations>,
    reporter: Reporter<'w, 's>,
    commands: Commands<'w, 's>,
}

/// What is left of this frame's share of work, in vertices.
struct Allowance {
    to_prepare: usize,
    to_copy: usize,
}

pub(super) fn prepare(
    mut preparer: Preparer,
    tops: ResMut<PendingTops>,
    mut meshes: ResMut<PendingMeshes>,
    params: Option<Res<ParamBuffer>>,
) {
    let PendingTops { changed, waiting } = tops.into_inner();
    let mut order: Vec<Entity> = changed.iter().copied().chain(waiting.drain()).collect();
    order.sort_unstable();
    order.dedup();
    let mut allowance = Allowance { to_prepare: VERTICES_PREPARED_AT_ONCE, to_copy: VERTICES_COPIED_AT_ONCE };
    for top in order {
        let Ok(mut object) = preparer.objects.get_mut(top) else { continue };
        let has_parts = !object.parts.is_empty();
        let mut tree = object.tree.take().map(|tree| *tree).unwrap_or_default();
        let mut is_retrying = false;
        if changed.contains(&top) {
            is_retrying = !tree.released.is_empty() && (has_parts || !tree.inner.is_empty());
            if is_retrying {
                meshes.extend(tree.released.drain(..));
            }
            preparer.measure(top, &mut tree);
            // With no renderer, queries prepare the meshes that they are asked about.
            tree.needs_preparing = params.is_some();
        }
        preparer.collect(top, &mut tree);
        if tree.needs_preparing && tree.running.is_none() && !is_retrying {
            preparer.start(top, &mut tree, &mut allowance);
            preparer.collect(top, &mut tree);
        }
        if tree.needs_preparing || tree.running.is_some() {
            if changed.contains(&top) {
                preparer.publish_provisionally(top, &tree);
            }
            waiting.insert(top);
            preparer.reporter.note_loading();
        }
        let is_worth_keeping = tree.needs_preparing
            || tree.running.is_some()
            || tree.done.is_some()
            || !tree.inner.is_empty()
            || !tree.released.is_empty();
        if let (true, Ok(mut object)) = (is_worth_keeping, preparer.objects.get_mut(top)) {
            object.tree = Some(Box::new(tree));
        }
    }
    changed.clear();
}

impl Tree {
    fn roots(&self, top: Entity) -> impl Iterator<Item = Entity> {
        [top].into_iter().chain(self.inner.iter().copied())
    }
}

impl Preparer<'_, '_> {
    /// Finds the bounds of each object, with those of the objects inside it.
    fn measure(&mut self, top: Entity, tree: &mut Tree) {
        tree.inner.sort_unstable();
        tree.inner.dedup();
        let is_inside = |object: &EffectObject| !object.parts.is_empty() && object.enclosing.last() == Some(&top);
        tree.inner.retain(|&root| self.objects.get(root).is_ok_and(is_inside));

        let mut around_inner = EntityHashMap::<Bounds>::new();
        for &root in &tree.inner {
            let Ok(object) = self.objects.get(root) else { continue };
            let Some(own) = own_bounds(&object.parts) else { continue };
            for &outer in &object.enclosing {
                let placed = own.transformed(self.finder.hierarchy.root_from(root, outer));
                let bounds = around_inner.entry(outer).or_insert(placed);
                *bounds = Bounds::of_all([*bounds, placed]);
            }
        }
        for &outer in around_inner.keys().filter(|&&outer| !self.enclosing.contains(outer)) {
            self.commands.entity(outer).try_insert(EnclosingObject::default());
        }
        for root in tree.roots(top).chain(around_inner.keys().copied()) {
            let Ok(mut object) = self.objects.get_mut(root) else { continue };
            let bounds = own_bounds(&object.parts)
                .into_iter()
                .chain(around_inner.get(&root).copied())
                .reduce(|a, b| Bounds::of_all([a, b]));
            object.is_outdated |= object.bounds != bounds;
            object.bounds = bounds;
        }
    }

    fn start(&mut self, top: Entity, tree: &mut Tree, allowance: &mut Allowance) {
        let mut objects = SmallVec::<ObjectParts, 1>::new();
        for root in tree.roots(top) {
            // The top may be inside another by now, which then has it in its own tree.
            if let Ok(object) = self.objects.get(root)
                && !object.parts.is_empty()
                && object.enclosing.last().unwrap_or(&root) == &top
            {
                let nesting = [root].into_iter().chain(object.enclosing.iter().copied()).collect();
                objects.push(ObjectParts { nesting, parts: &object.parts });
            }
        }
        let place = |root: Entity| {
            let own = self.finder.effects.get(root).ok().and_then(|effects| effects.bounds);
            let bounds = own.or_else(|| self.objects.get(root).ok()?.bounds).unwrap_or(Placement::default().bounds);
            let world_from_object = self.finder.poses.world_from(root).filter(|place| place.is_finite());
            Placement { world_from_object: world_from_object.unwrap_or_default(), ..Placement::new(bounds) }
        };
        let started = RequestBuilder::new(&self.finder, &objects, place).and_then(|builder| {
            let job = start_job(&builder, &self.finder, &mut self.preparations, allowance)?;
            Ok((job, builder.needs))
        });
        let roots: SmallVec<Entity, 1> = objects.iter().map(|object| object.nesting[0]).collect();
        drop(objects);
        match started {
            Ok((job, needs)) => {
                tree.needs_preparing = false;
                for (root, needs) in roots.into_iter().zip(needs) {
                    let Ok(mut object) = self.objects.get_mut(root) else { continue };
                    object.prepared_for = Some(needs);
                    if job.is_none() {
                        for part in &mut object.parts {
                            part.mesh.is_prepared = true;
                            publish(part, None, &mut self.commands);
                        }
                    }
                }
                if job.is_none() {
                    tree.done = None;
                }
                tree.running = job;
            }
            Err(Blocked::Loading) => {}
            Err(Blocked::By(entity, cause)) => {
                tree.needs_preparing = false;
                if let Ok(mut object) = self.objects.get_mut(top) {
                    object.structure = None;
                    self.reporter.report(entity, cause, &mut object.reported);
                }
            }
        }
    }

    /// Hands out the results of the tree's job, if it has ended.
    fn collect(&mut self, top: Entity, tree: &mut Tree) {
        let Some((job, ids)) = tree.running.take_if(|(job, _)| job.get().is_some()) else { return };
        match job.get() {
            Some(Ok(geometries)) => {
                for (id, geometry) in ids.iter().zip(geometries) {
                    // Most of a level stays as it is, and need not be looked up.
                    if id.settled == Some(Arc::as_ptr(geometry).addr()) {
                        continue;
                    }
                    let Ok(mut object) = self.objects.get_mut(id.root) else { continue };
                    let Some(part) = object.part_mut(id.entity).filter(|part| part.mesh.program == id.program) else {
                        continue;
                    };
                    // A mesh that has been edited since takes it too, or one that is edited in every frame would never show.
                    if part.mesh.id == id.mesh {
                        part.mesh.is_prepared = part.mesh.facts.serial == id.serial;
                        publish(part, Some(geometry), &mut self.commands);
                    }
                }
            }
            // What has changed since may have mended it.
            Some(Err(fault)) if !tree.needs_preparing => {
                let culprit = fault.part.map_or(top, |part| ids[part].entity);
                if let Ok(mut object) = self.objects.get_mut(top) {
                    object.structure = None;
                    self.reporter.report(culprit, fault.cause.clone(), &mut object.reported);
                }
                for id in ids.iter().filter(|id| fault.part.is_none() || id.entity == culprit) {
                    self.commands.entity(id.entity).queue_silenced(release);
                    if fault.part.is_none() {
                        tree.released.push(id.entity);
                    }
                }
            }
            _ => {}
        }
        tree.done = Some(job);
    }

    /// Lets new parts show their effects before their own meshes are ready, where another mesh can stand in.
    fn publish_provisionally(&mut self, top: Entity, tree: &Tree) {
        for root in tree.roots(top) {
            let Ok(mut object) = self.objects.get_mut(root) else { continue };
            let kind = |part: &Part| (part.mesh.facts.serial, part.mesh.program);
            let mut missing: HashSet<_> =
                object.parts.iter().filter(|part| !part.mesh.is_published).map(kind).collect();
            let mut of_equal_parts = HashMap::new();
            for part in &object.parts {
                if missing.is_empty() {
                    break;
                }
                if part.mesh.is_prepared && part.mesh.names.is_none() && missing.remove(&kind(part)) {
                    of_equal_parts.insert(kind(part), part.mesh.geometry.clone());
                }
            }
            for part in object.parts.iter_mut().filter(|part| !part.mesh.is_published) {
                let needs_no_copy = !part.instance.program().reads_surface() && !part.mesh.facts.lacks_normals;
                let stand_in =
                    of_equal_parts.get(&kind(part)).cloned().or(needs_no_copy.then(|| part.mesh.geometry.clone()));
                if let Some(geometry) = stand_in {
                    publish(part, geometry.as_ref(), &mut self.commands);
                }
            }
        }
    }
}

/// `None` if the game's meshes will do.
fn start_job(
    builder: &RequestBuilder<()>,
    finder: &PartFinder,
    preparations: &mut Preparations,
    allowance: &mut Allowance,
) -> Result<Option<Preparation>, Blocked> {
    let subdivides = builder.subdivides();
    if !subdivides && !builder.adds_attributes() {
        return Ok(None);
    }
    let mut vertices = 0;
    let mut ids = Vec::new();
    for (root, Part { entity, mesh, .. }) in builder.parts() {
        if mesh.facts.known_copy().is_none()
            && let Some(asset) = finder.meshes.get(mesh.id)
        {
            if allowance.to_copy == 0 {
                return Err(Blocked::Loading);
            }
            mesh.facts.copy(asset);
            allowance.to_copy = allowance.to_copy.saturating_sub(mesh.facts.vertex_count);
        }
        vertices += mesh.facts.vertex_count;
        let is_settled = mesh.is_prepared && mesh.is_published;
        let settled = mesh.geometry.as_ref().map(|geometry| Arc::as_ptr(geometry).addr());
        ids.push(PartId {
            root,
            entity: *entity,
            mesh: mesh.id,
            serial: mesh.facts.serial,
            program: mesh.program,
            settled: if is_settled { settled } else { None },
        });
    }
    let request = builder.build()?;
    let finds_shelter = builder.needs.iter().any(|needs| !needs.fields.is_empty());
    if subdivides || finds_shelter || vertices > allowance.to_prepare {
        return Ok(Some((preparations.start(request), ids)));
    }
    let (job, took_work) = preparations.run_now(&request);
    if took_work {
        allowance.to_prepare -= vertices;
    }
    Ok(Some((job, ids)))
}

fn own_bounds(parts: &[Part]) -> Option<Bounds> {
    let boxes = parts.iter().filter(|part| !part.mesh.is_helper).map(|part| part.mesh.bounds_in_object);
    boxes.reduce(|a, b| Bounds::of_all([a, b]))
}

/// Has the part's entity drawn with its effects and this geometry, unless it is already.
fn publish(part: &mut Part, geometry: Option<&Arc<Geometry>>, commands: &mut Commands) {
    let mesh = &mut part.mesh;
    if mesh.is_published && mesh.geometry.as_ref().map(Arc::as_ptr) == geometry.map(Arc::as_ptr) {
        return;
    }
    mesh.geometry = geometry.cloned();
    mesh.is_published = true;
    if let Some(deformation) = &mesh.deformation {
        commands.entity(part.entity).try_insert(Deformation { geometry: geometry.cloned(), ..deformation.clone() });
    }
}
