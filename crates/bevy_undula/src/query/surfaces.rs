//! Finds an entity's meshes, their effects and their numbers, as this frame will draw them.

use std::borrow::Cow;
use std::sync::Arc;

use bevy::ecs::entity::{EntityHashMap, EntityIndexMap};
use bevy::ecs::query::QueryFilter;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use undula::query::{Body, Hit, Probe};
use undula::{Clock, Enclosing, Placement, Stack};

use super::bodies::Bodies;
use super::shape::DrawnShape;
use crate::clock::EffectClock;
use crate::effects::{EffectObject, Movers, Nesting, ObjectParts, Part, PartFinder, RequestBuilder};
use crate::meshes::Request;
use crate::problem::{Blocked, Cause};

/// Why [`Surfaces`] has no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NoShape {
    /// The entity is gone, or neither it nor anything below it has a mesh.
    #[error("the entity has no mesh")]
    NoMesh,
    /// Try again in a later frame.
    #[error("a mesh, skin or map has not loaded yet")]
    Loading,
    /// The effects cannot be applied.
    #[error(transparent)]
    Problem(#[from] Cause),
}

impl From<Blocked> for NoShape {
    fn from(blocked: Blocked) -> Self {
        match blocked {
            Blocked::Loading => NoShape::Loading,
            Blocked::By(_, cause) => NoShape::Problem(cause),
        }
    }
}

/// A system parameter that gives objects' shapes as this frame will draw them. It needs no renderer.
///
/// It reads `Transform` and [`Effects`](crate::Effects). If the system also writes those, leave the entities that it
/// writes out with a filter, as in `Surfaces<Without<Boat>>`; as movers, these count where they were last drawn.
#[derive(SystemParam)]
pub struct Surfaces<'w, 's, F: QueryFilter + 'static = ()> {
    finder: PartFinder<'w, 's, F>,
    objects: Query<'w, 's, (&'static EffectClock, &'static EffectObject), F>,
    movers: Movers<'w, 's, F>,
    bodies: Res<'w, Bodies>,
    time: Res<'w, Time<Virtual>>,
}

/// An object as it stands in this frame.
struct Moment<'a> {
    stack: Cow<'a, Stack>,
    placement: Placement,
    clock: Clock,
}

/// What one question has found out so far, by entity.
#[derive(Default)]
struct Found<'a> {
    moments: EntityHashMap<Moment<'a>>,
    bodies: EntityHashMap<Arc<Body>>,
}

impl<F: QueryFilter> Surfaces<'_, '_, F> {
    /// The meshes at and below `entity`. For many questions about one object, call this once and ask the result.
    pub fn get(&self, entity: Entity) -> Result<DrawnShape, NoShape> {
        self.of_meshes(&self.finder.members(entity))
    }

    /// [`DrawnShape::height_at`], for one question.
    pub fn height_at(&self, entity: Entity, position: Vec3) -> Option<f32> {
        self.get(entity).ok()?.height_at(position)
    }

    /// [`DrawnShape::cast_ray`], for one question.
    pub fn cast_ray(&self, entity: Entity, ray: Ray3d) -> Option<(Entity, Hit)> {
        self.get(entity).ok()?.cast_ray(ray)
    }

    pub(super) fn of_meshes(&self, entities: &[Entity]) -> Result<DrawnShape, NoShape> {
        let mut found = Found::default();
        let mut parts = Vec::new();
        for &entity in entities {
            let Some((nesting, mut part)) = self.part(entity, &mut found)? else { continue };
            let body = self.body(&nesting, &part, &mut found)?;
            let moments: Vec<&Moment> = nesting.iter().map(|root| &found.moments[root]).collect();
            let mut enclosing = Vec::new();
            for (&outer, moment) in nesting.iter().zip(&moments).skip(1) {
                let object_from_mesh = self.finder.hierarchy.root_from(nesting[0], outer);
                enclosing.push(Enclosing {
                    stack: &moment.stack,
                    placement: Placement { object_from_mesh, ..moment.placement },
                });
            }
            let placement = Placement { object_from_mesh: part.placement.object_from_mesh, ..moments[0].placement };
            part.instance.update_nested(&moments[0].stack, &placement, &enclosing).map_err(Cause::from)?;
            let clocks: Vec<&Clock> = moments[1..].iter().map(|moment| &moment.clock).collect();
            part.instance.tick_nested(&mut moments[0].clock.clone(), 0.0, &clocks);

            let poses = &self.finder.poses;
            let joints =
                poses.joints(entity, |joint| self.finder.hierarchy.world_from(joint)).ok_or(NoShape::Loading)?;
            parts.push((entity, Probe::new(part.instance, body).posed(poses.morph_weights(entity), &joints)));
        }
        if parts.is_empty() { Err(NoShape::NoMesh) } else { Ok(DrawnShape { parts }) }
    }

    /// A mesh with no effects counts as an object of its own, with an empty stack.
    fn part<'a>(&'a self, entity: Entity, found: &mut Found<'a>) -> Result<Option<(Nesting, Part)>, NoShape> {
        if !self.finder.has_mesh(entity) {
            return Ok(None);
        }
        let mut nesting = self.finder.nesting(entity);
        if nesting.is_empty() {
            nesting.push(entity);
        }
        for (depth, &root) in nesting.iter().enumerate() {
            if !found.moments.contains_key(&root) {
                found.moments.insert(root, self.moment(root)?);
            }
            if let (1.., Some(Moment { stack, placement, clock })) = (depth, found.moments.get_mut(&root)) {
                // An inner part only reads this clock, so its phases must be brought up to date here.
                let mut instance = self.finder.programs.instance_for_clock(stack);
                instance.update(stack, placement).map_err(Cause::from)?;
                instance.tick(clock, 0.0);
            }
        }
        let stacks: Vec<&Stack> = nesting.iter().map(|root| found.moments[root].stack.as_ref()).collect();
        Ok(self.finder.part(entity, &nesting, &stacks)?.map(|part| (nesting, part)))
    }

    fn moment(&self, root: Entity) -> Result<Moment<'_>, NoShape> {
        let mut stack = self.finder.stack(root)?;
        if stack.survey().follows {
            self.movers.place(stack.to_mut());
        }
        let state = self.objects.get(root).ok();
        let own_bounds = self.finder.effects.get(root).ok().and_then(|effects| effects.bounds);
        let bounds =
            own_bounds.or(state.and_then(|(_, object)| object.bounds)).unwrap_or_else(|| self.finder.measure(root));
        let world_from_object = self.finder.hierarchy.world_from(root).ok_or(NoShape::NoMesh)?;
        let clock = state.map(|(clock, _)| clock.ahead(&self.time.as_generic())).unwrap_or_default();
        Ok(Moment { stack, placement: Placement { world_from_object, ..Placement::new(bounds) }, clock })
    }

    /// The mesh that the part is drawn with, or will be.
    fn body<'a>(&'a self, nesting: &Nesting, part: &Part, found: &mut Found<'a>) -> Result<Arc<Body>, NoShape> {
        let bound = self.objects.get(nesting[0]).ok().and_then(|(_, object)| object.part(part.entity));
        let is_ready = |bound: &&Part| {
            bound.mesh.is_prepared
                && bound.mesh.program == part.mesh.program
                && Arc::ptr_eq(&bound.mesh.facts, &part.mesh.facts)
        };
        let geometry = bound.filter(is_ready).map(|bound| bound.mesh.geometry.as_ref());
        if let Some(Some(geometry)) = geometry {
            return Ok(geometry.body.clone());
        }
        if !part.mesh.facts.is_readable {
            return Err(Cause::MeshUnreadable.into());
        }
        if geometry.is_some() || found.moments[&nesting[0]].stack.effects.is_empty() {
            let asset = self.finder.meshes.get(part.mesh.id).ok_or(NoShape::Loading)?;
            return Ok(self.bodies.get(&Request::of_mesh(part.mesh.facts.copy(asset)), self.time.elapsed())?.remove(0));
        }
        if !found.bodies.contains_key(&part.entity) {
            self.prepare_top(nesting[nesting.len() - 1], found)?;
        }
        found.bodies.get(&part.entity).cloned().ok_or(NoShape::NoMesh)
    }

    /// Prepares all meshes under a top, as binding does.
    fn prepare_top<'a>(&'a self, top: Entity, found: &mut Found<'a>) -> Result<(), NoShape> {
        let mut by_object = EntityIndexMap::<(Nesting, Vec<Part>)>::new();
        for entity in self.finder.members(top) {
            if let Some((nesting, part)) = self.part(entity, found)? {
                by_object.entry(nesting[0]).or_insert((nesting, Vec::new())).1.push(part);
            }
        }
        let objects: Vec<ObjectParts> =
            by_object.values().map(|(nesting, parts)| ObjectParts { nesting: nesting.clone(), parts }).collect();
        let builder = RequestBuilder::new(&self.finder, &objects, |root| found.moments[&root].placement)?;
        let bodies = self.bodies.get(&builder.build()?, self.time.elapsed())?;
        found.bodies.extend(builder.parts().map(|(_, part)| part.entity).zip(bodies));
        Ok(())
    }
}
