//! What the game can ask about the shape that is drawn.

mod bodies;
#[cfg(feature = "picking")]
mod picking;
mod server;
mod shape;

use std::borrow::Cow;

use bevy::ecs::query::QueryFilter;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;
use undula::query::{Hit, Probe};
use undula::{Bounds, Clock, Instance, Mount, Placement, Stack};

pub use shape::DrawnShape;

use crate::effects::{Movers, Poses, Programs, Rig};
use crate::hierarchy::Ownership;
use crate::meshes::FactsCache;
use crate::part_names::NameFinder;
use crate::{Cause, EffectClock, EffectSource, Effects};

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((bodies::plugin, server::plugin));
    #[cfg(feature = "picking")]
    app.add_plugins(picking::plugin);
}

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

type Root = (&'static Effects, &'static EffectClock, Option<&'static Rig>);

/// A system parameter that gives objects' shapes as this frame will draw them. It needs no renderer.
///
/// It reads `Transform` and [`Effects`]. If the system also writes those, leave the entities that it writes
/// out with a filter, as in `Surfaces<Without<Boat>>`; as movers, these count where they were last drawn.
#[derive(SystemParam)]
pub struct Surfaces<'w, 's, F: QueryFilter + 'static = ()> {
    roots: Query<'w, 's, Root, F>,
    parts: Query<'w, 's, (&'static Mesh3d, Option<&'static EffectSource>)>,
    ownership: Ownership<'w, 's, F>,
    movers: Movers<'w, 's, F>,
    poses: Poses<'w, 's>,
    names: NameFinder<'w, 's>,
    meshes: Res<'w, Assets<Mesh>>,
    images: Option<Res<'w, Assets<Image>>>,
    facts: Res<'w, FactsCache>,
    programs: Res<'w, Programs>,
    bodies: Res<'w, bodies::Bodies>,
    time: Res<'w, Time<Virtual>>,
}

/// One mesh of an object, with its numbers for this frame.
struct Placed {
    entity: Entity,
    mesh: AssetId<Mesh>,
    /// Where it lies when the object's parts are joined.
    joining_pose: Affine3A,
    instance: Instance,
}

impl<F: QueryFilter> Surfaces<'_, '_, F> {
    /// The meshes at and below `entity`. For many questions about one object, call this once and ask the result.
    pub fn get(&self, entity: Entity) -> Result<DrawnShape, NoShape> {
        let root = self.ownership.nearest_border(entity).unwrap_or(entity);
        let (placed, _) = self.place(root)?;
        let names = |part: &Placed| {
            if part.instance.program().selects_parts() { self.names.names(part.entity, root) } else { Vec::new() }
        };
        let names: Vec<Vec<String>> = placed.iter().map(names).collect();
        let bodies = self.bodies.get(root, &placed, &names, &self.meshes, self.time.elapsed())?;
        let hierarchy = &self.ownership.hierarchy;
        let wanted = placed
            .into_iter()
            .zip(bodies)
            .filter(|(part, _)| hierarchy.lineage(part.entity).any(|above| above == entity));
        let probe = |(part, body): (Placed, _)| {
            let joints = self.poses.joints(part.entity, |joint| hierarchy.world_from(joint)).ok_or(NoShape::Loading)?;
            Ok((part.entity, Probe::new(part.instance, body).posed(self.poses.morph_weights(part.entity), &joints)))
        };
        let parts = wanted.map(probe).collect::<Result<Vec<_>, NoShape>>()?;
        if parts.is_empty() { Err(NoShape::NoMesh) } else { Ok(DrawnShape { parts }) }
    }

    /// [`DrawnShape::height_at`], for one question.
    pub fn height_at(&self, entity: Entity, position: Vec3) -> Option<f32> {
        self.get(entity).ok()?.height_at(position)
    }

    /// [`DrawnShape::cast_ray`], for one question.
    pub fn cast_ray(&self, entity: Entity, ray: Ray3d) -> Option<(Entity, Hit)> {
        self.get(entity).ok()?.cast_ray(ray)
    }

    /// An object's meshes, and its clock once this frame's step is taken.
    fn place(&self, root: Entity) -> Result<(Vec<Placed>, Clock), NoShape> {
        let (hierarchy, own) = (&self.ownership.hierarchy, self.roots.get(root).ok());
        let stack = own.map_or(Ok(Cow::Owned(Stack::new())), |(effects, ..)| self.ready_stack(effects))?;
        let (mut clock, mut step) = own.map(|(_, clock, _)| clock.ahead(&self.time.as_generic())).unwrap_or_default();
        let mut parts = Vec::new();
        for entity in self.ownership.members(root) {
            let Ok((mesh, source)) = self.parts.get(entity) else { continue };
            let mesh = source.map_or(&mesh.0, |source| source.own_mesh(mesh)).id();
            let facts = self.facts.get(mesh, self.meshes.get(mesh).ok_or(NoShape::Loading)?)?;
            parts.extend((!facts.is_empty).then(|| (entity, mesh, facts.bounds, hierarchy.root_from(entity, root))));
        }
        let measured = || {
            Bounds::of_all(parts.iter().map(|&(entity, _, bounds, rigid)| {
                bounds.transformed(self.poses.bind_pose(entity, root).unwrap_or(rigid))
            }))
        };
        let bounds = own.and_then(|(effects, _, rig)| effects.bounds.or(rig?.bounds)).unwrap_or_else(measured);
        let world_from_object = hierarchy.world_from(root).ok_or(NoShape::NoMesh)?;
        let place = |&(entity, mesh, _, object_from_mesh): &(Entity, _, _, Affine3A)| {
            let mount = self.poses.mount(entity, root);
            let mut instance = Instance::new(self.programs.get(&stack, mount));
            instance.update(&stack, &Placement { bounds, world_from_object, object_from_mesh }).map_err(Cause::from)?;
            instance.tick(&mut clock, std::mem::take(&mut step));
            let skinned = (mount == Mount::Skinned).then(|| self.poses.joining_pose(entity, root, instance.program()));
            Ok(Placed { entity, mesh, joining_pose: skinned.unwrap_or(object_from_mesh), instance })
        };
        let placed = parts.iter().map(place).collect::<Result<_, NoShape>>()?;
        clock.step(step);
        Ok((placed, clock))
    }

    /// With its maps read and its movers where they are now.
    fn ready_stack<'a>(&self, effects: &'a Effects) -> Result<Cow<'a, Stack>, NoShape> {
        let (survey, mut stack) = (effects.survey(), Cow::Borrowed(&**effects));
        for map in survey.maps.iter().filter(|map| map.pixels().is_none()) {
            crate::maps::filled(map, self.images.as_ref().ok_or(NoShape::Loading)?)?.ok_or(NoShape::Loading)?;
        }
        if survey.follows {
            self.movers.place(stack.to_mut());
        }
        Ok(stack)
    }
}
