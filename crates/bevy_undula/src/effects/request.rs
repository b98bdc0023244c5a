//! What the meshes under a top must be prepared for. Binding and queries both ask.

use std::sync::Arc;

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::query::QueryFilter;
use bevy::math::{Affine3A, Mat3A};
use bevy::prelude::*;
use smallvec::SmallVec;
use undula::mesh::{AUTO_TRIANGLES, MaxEdge, SEAM_EDGE};
use undula::{Bounds, Enclosing, Instance, Placement};

use super::object::{Needs, Part};
use super::parts::PartFinder;
use crate::meshes::{CROWD_STEP, Detail, ObjectRequest, PartRequest, Request, round_edge_down};
use crate::problem::{Blocked, Cause};

/// Automatic edges are at least this share of their object's size.
const FINEST_SHARE: f32 = 1e-3;
/// Objects that share a mesh share one budget. A share below this many triangles is not worth a copy.
const LEAST_BUDGET: usize = 64;
/// A mesh stays as it is until its edges could be this many times as long.
const COARSENING_SLACK: f32 = 4.0;

/// An object and its parts, of which there is at least one.
pub(crate) struct ObjectParts<'a> {
    /// The object, then those around it.
    pub(crate) nesting: SmallVec<Entity, 2>,
    pub(crate) parts: &'a [Part],
}

/// The edges that an instance's effects need, in its object's space. `settings` has one entry for each stack.
pub(super) fn detail(instance: &Instance, enclosing: &[Enclosing], settings: &[MaxEdge]) -> Detail {
    let own = Placement { object_from_mesh: Affine3A::IDENTITY, ..*instance.placement() };
    let placements = [own].into_iter().chain(enclosing.iter().map(|object| object.placement));
    let program = instance.program();
    let mut detail = Detail::ANY;
    for (depth, (placement, setting)) in placements.zip(settings).enumerate() {
        let share = instance.relative_max_edge_at(depth);
        let has_seams = program.deforms() && program.selects_parts();
        match *setting {
            MaxEdge::Length(length) if length > 0.0 => {
                detail.exact = detail.exact.min(length / stretch(own.bounds, own.world_from_object.matrix3));
            }
            MaxEdge::Auto if share.is_some() || has_seams => {
                let size = size_for_edges(&placement) / stretch(own.bounds, placement.object_from_mesh.matrix3);
                detail.automatic =
                    detail.automatic.min(share.map_or(f32::INFINITY, |share| size * share.max(FINEST_SHARE)));
                detail.at_seams = detail.at_seams.min(if has_seams { size * SEAM_EDGE } else { f32::INFINITY });
            }
            _ => {}
        }
    }
    detail.map(|edge| if edge > 0.0 { edge } else { f32::INFINITY })
}

/// The most that a matrix lengthens any side of a box that has a length.
fn stretch(bounds: Bounds, matrix: Mat3A) -> f32 {
    let lengths = Vec3::new(matrix.x_axis.length(), matrix.y_axis.length(), matrix.z_axis.length());
    Vec3::select(bounds.extent().cmpgt(Vec3::ZERO), lengths, Vec3::ZERO).max_element()
}

/// An object's size in its own space, made smaller if an uneven scale stretches some edges more than the whole.
fn size_for_edges(placement: &Placement) -> f32 {
    let Placement { bounds, world_from_object, .. } = *placement;
    // An object that is scaled to nothing gives NaN, which `min` passes over.
    bounds.size().min(bounds.size_after(world_from_object) / stretch(bounds, world_from_object.matrix3))
}

impl Needs {
    /// Whether meshes that were prepared for these needs will do for `wanted`.
    pub(super) fn allow(&self, wanted: Detail) -> bool {
        let will_do = |(present, wanted): (f32, f32)| wanted >= 0.99 * present && wanted <= COARSENING_SLACK * present;
        self.detail.to_array().into_iter().zip(wanted.to_array()).all(will_do)
    }
}

/// Puts together the [`Request`] for the objects under one top.
pub(crate) struct RequestBuilder<'a, 'w, 's, F: QueryFilter + 'static> {
    finder: &'a PartFinder<'w, 's, F>,
    objects: &'a [ObjectParts<'a>],
    /// For each of `objects`, an instance with its present numbers, if its meshes may need anything.
    instances: Vec<Option<Instance>>,
    pub(super) needs: Vec<Needs>,
    budget: usize,
}

impl<'a, 'w, 's, F: QueryFilter> RequestBuilder<'a, 'w, 's, F> {
    /// `place` gives an object's bounds and its transform.
    pub(crate) fn new(
        finder: &'a PartFinder<'w, 's, F>,
        objects: &'a [ObjectParts<'a>],
        place: impl Fn(Entity) -> Placement,
    ) -> Result<Self, Blocked> {
        let mut builder =
            RequestBuilder { finder, objects, instances: Vec::new(), needs: Vec::new(), budget: budget(objects) };
        for ObjectParts { nesting, parts } in objects {
            let setting = |&root: &Entity| finder.effects.get(root).map_or(MaxEdge::Off, |effects| effects.max_edge);
            let settings: SmallVec<MaxEdge, 2> = nesting.iter().map(setting).collect();
            let stacks = nesting.iter().map(|&root| finder.stack(root)).collect::<Result<SmallVec<_, 2>, _>>()?;
            let mut enclosing = SmallVec::<Enclosing, 1>::new();
            for (&root, stack) in nesting.iter().zip(&stacks).skip(1) {
                let object_from_mesh = finder.hierarchy.root_from(nesting[0], root);
                enclosing.push(Enclosing { stack, placement: Placement { object_from_mesh, ..place(root) } });
            }
            let mut instance = Instance::new(parts[0].instance.program().clone());
            match instance.update_nested(&stacks[0], &place(nesting[0]), &enclosing) {
                // The parts for the new shape are waiting for an asset.
                Err(undula::Error::ShapeChanged) => return Err(Blocked::Loading),
                Err(error) => return Err(Blocked::By(nesting[0], error.into())),
                Ok(()) => {}
            }
            let wanted = detail(&instance, &enclosing, &settings).map(round_edge_down);
            let fields = if instance.program().reads_exposure() { instance.fields() } else { Vec::new() };
            builder.needs.push(Needs { detail: wanted, fields });
            builder.instances.push(instance.program().reads_surface().then_some(instance));
        }
        Ok(builder)
    }

    /// The edges for the object at `index`, without those that there is no budget for.
    fn affordable_detail(&self, index: usize) -> Detail {
        let detail = self.needs[index].detail;
        if self.budget == 0 { Detail { exact: detail.exact, ..Detail::ANY } } else { detail }
    }

    /// Whether any part of the object at `index` may have an edge that is too long.
    fn is_coarse(&self, index: usize) -> bool {
        let max_edge = self.affordable_detail(index).to_array().into_iter().fold(f32::INFINITY, f32::min);
        let has_long_edge = |part: &Part| {
            let facts = &part.mesh.facts;
            let longest = self.finder.meshes.get(part.mesh.id).map_or(0.0, |mesh| facts.longest_edge(mesh));
            longest * stretch(facts.bounds, part.mesh.joining_pose.matrix3) > max_edge
        };
        max_edge.is_finite() && self.objects[index].parts.iter().any(has_long_edge)
    }

    /// Whether any mesh may have to be subdivided.
    pub(super) fn subdivides(&self) -> bool {
        (0..self.objects.len()).any(|index| self.is_coarse(index))
    }

    /// Whether any mesh needs a surface, or normals.
    pub(super) fn adds_attributes(&self) -> bool {
        let mut parts = self.objects.iter().flat_map(|object| object.parts);
        self.instances.iter().any(Option::is_some) || parts.any(|part| part.mesh.facts.lacks_normals)
    }

    /// The parts that the request has, in its order, each with its object. The CPU cannot prepare the rest.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (Entity, &'a Part)> + use<'a, F> {
        let parts = self.objects.iter().flat_map(|object| object.parts.iter().map(|part| (object.nesting[0], part)));
        parts.filter(|(_, part)| part.mesh.facts.is_readable)
    }

    pub(crate) fn build(&self) -> Result<Request, Blocked> {
        let mut numbers = EntityHashMap::new();
        let mut objects = Vec::new();
        for (index, ObjectParts { nesting, parts }) in self.objects.iter().enumerate() {
            let top = nesting[nesting.len() - 1];
            let top_from_object = self.finder.hierarchy.root_from(nesting[0], top);
            let mut numbered = SmallVec::new();
            for &root in nesting {
                let next = numbers.len();
                numbered
                    .push((*numbers.entry(root).or_insert(next), self.finder.hierarchy.root_from(root, top).matrix3));
            }
            let instance = self.instances[index].as_ref();
            let fields =
                instance.map(|instance| instance.field_depths().iter().copied().zip(instance.fields()).collect());
            let scale = stretch(Placement::default().bounds, top_from_object.matrix3);
            let detail = if self.is_coarse(index) {
                self.affordable_detail(index).map(|edge| edge * scale)
            } else {
                Detail::ANY
            };
            let readable = parts.iter().filter(|part| part.mesh.facts.is_readable);
            let parts = readable.map(|part| self.part_request(part, top_from_object)).collect::<Result<_, _>>()?;
            objects.push(ObjectRequest { nesting: numbered, fields, detail, parts });
        }
        let is_subdivided = objects.iter().any(|object| object.detail != Detail::ANY);
        // Where a lone mesh lies matters only to its shelter, and equal meshes should share their copies.
        if let [ObjectRequest { nesting, detail, parts, .. }] = &mut objects[..]
            && let [part] = &mut parts[..]
            && self.needs[0].fields.is_empty()
        {
            let scale = stretch(self.objects[0].parts[0].mesh.facts.bounds, part.root_from_mesh.matrix3);
            *detail = detail.map(|edge| round_edge_down(edge / scale));
            part.root_from_mesh = Affine3A::IDENTITY;
            for (_, axes) in nesting {
                *axes = Mat3A::IDENTITY;
            }
        }
        Ok(Request { objects, budget: if is_subdivided { self.budget } else { 0 } })
    }

    fn part_request(&self, part: &Part, top_from_object: Affine3A) -> Result<PartRequest, Blocked> {
        let mesh = &part.mesh;
        let source = match mesh.facts.known_copy() {
            Some(copy) => Arc::clone(copy),
            None => {
                mesh.facts.copy(self.finder.meshes.get(mesh.id).ok_or(Blocked::By(part.entity, Cause::MeshUnreadable))?)
            }
        };
        Ok(PartRequest {
            source,
            root_from_mesh: top_from_object * mesh.joining_pose,
            names: mesh.names.clone(),
            reads: mesh.reads,
            is_lining: mesh.is_helper,
            present: mesh.geometry.clone(),
        })
    }
}

/// The triangles that automatic subdivision may add. All copies of an object together get as many as one would.
fn budget(objects: &[ObjectParts]) -> usize {
    let mut count = 0;
    let mut triangles = 0;
    let mut crowd = 1;
    for part in objects.iter().flat_map(|object| object.parts) {
        count += 1;
        triangles += part.mesh.facts.triangle_count;
        crowd = crowd.max(part.mesh.facts.crowd());
    }
    // The crowd is rounded up, so a level's own parts must not pass for copies of it.
    let copies = if count == 0 || crowd < CROWD_STEP * count { 1 } else { crowd / count };
    let share = AUTO_TRIANGLES / copies;
    if copies > 1 && share < triangles.max(LEAST_BUDGET) { 0 } else { share }
}
