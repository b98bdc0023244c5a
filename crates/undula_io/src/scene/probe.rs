//! The drawn shape of a scene's object, at any time.

use std::sync::Arc;

use glam::Affine3A;
use rayon::prelude::*;
use undula::mesh::{AUTO_TRIANGLES, Field, MaxEdge, Mesh, Subdivision, Surface};
use undula::query::{Body, Probe};
use undula::{Fields, Instance, Mount, Placement};

use super::Scene;
use crate::Error;
use crate::model::{Part, Pose};

/// Parts for one thread at a time: enough to pay for handing them over.
const PARTS_PER_TASK: usize = 64;

/// Gives an object's parts as they are drawn. It keeps what one time shares with the next.
pub struct Prober<'a> {
    scene: &'a Scene,
    object: usize,
    bodies: Option<(Vec<Field>, Vec<Arc<Body>>)>,
}

impl<'a> Prober<'a> {
    /// For the scene's object of this index.
    pub fn new(scene: &'a Scene, object: usize) -> Self {
        Prober { scene, object, bodies: None }
    }

    /// Its object's index.
    pub fn object(&self) -> usize {
        self.object
    }

    /// An error that names its object.
    pub(crate) fn error(&self, cause: undula::Error) -> Error {
        self.scene.error_in(self.object, cause)
    }

    /// One probe for each part, with animation, skins, morphs and effects applied.
    pub fn at(&mut self, time: f64) -> Result<Vec<Probe>, Error> {
        let object = &self.scene.objects[self.object];
        self.posed(time, &object.pose(time), object.transform(time))
    }

    /// The same for the effects of `time`, with the object in any pose and place.
    pub(crate) fn posed(&mut self, time: f64, pose: &Pose, world_from_object: Affine3A) -> Result<Vec<Probe>, Error> {
        self.probes(time, pose, world_from_object).map_err(|cause| self.error(cause))
    }

    fn probes(&mut self, time: f64, pose: &Pose, world_from_object: Affine3A) -> Result<Vec<Probe>, undula::Error> {
        let scene = self.scene;
        let object = &scene.objects[self.object];
        let stack = scene.stack(self.object, time);
        let clock = scene.clock(self.object, time);
        let instance = |part: &Part| {
            let placement =
                Placement { bounds: object.bounds, world_from_object, object_from_mesh: pose.transforms[part.node] };
            let mount = if part.skin.is_some() { Mount::Skinned } else { placement.rigid_mount() };
            let mut instance = Instance::new(scene.program(&stack, mount));
            instance.update(&stack, &placement)?;
            instance.tick(&mut clock.clone(), 0.0);
            Ok::<_, undula::Error>(instance)
        };
        let first = instance(&object.model.parts[0])?;
        let bodies = match &self.bodies {
            Some((fields, bodies)) if *fields == first.fields() => bodies,
            _ => &self.bodies.insert((first.fields(), self.prepare(&first)?)).1,
        };
        let probe = |(part, body): (&Part, &Arc<Body>)| {
            let joints: Vec<Affine3A> =
                object.model.joints(part, pose).into_iter().map(|joint| world_from_object * joint).collect();
            Ok(Probe::new(instance(part)?, body.clone()).posed(&pose.nodes[part.node].weights, &joints))
        };
        object.model.parts.par_iter().zip(bodies).with_min_len(PARTS_PER_TASK).map(probe).collect()
    }

    /// The body of the object's liquid, given in world space, as the effects of `time` bend it with its vessel.
    ///
    /// `None` if they leave it as it is.
    pub(crate) fn bent_liquid(&self, time: f64, body: &Mesh) -> Result<Option<Mesh>, undula::Error> {
        let object = &self.scene.objects[self.object];
        let stack = self.scene.stack(self.object, time);
        let placement = object.placement(time);
        let mut instance = Instance::new(self.scene.program(&stack, placement.rigid_mount()));
        let object_from_world = placement.world_from_object.inverse();
        let Some(liquid) = object.liquid(time) else { return Ok(None) };
        if !instance.program().deforms() || !object_from_world.is_finite() || body.triangles.is_empty() {
            return Ok(None);
        }
        instance.update(&stack, &placement)?;
        instance.tick(&mut self.scene.clock(self.object, time), 0.0);
        let size = object.bounds.size_after(placement.world_from_object);
        let max_edge = match object.max_edge {
            MaxEdge::Auto => instance.relative_max_edge().map_or(f32::INFINITY, |share| share * size),
            MaxEdge::Length(length) => length,
            MaxEdge::Off => f32::INFINITY,
        };
        let coarse = [undula::mesh::Part { mesh: body, object_from_mesh: Affine3A::IDENTITY }];
        let subdivision = Subdivision::new(&coarse);
        let budget = (object.max_edge == MaxEdge::Auto).then_some(AUTO_TRIANGLES);
        let max_edge = budget.map_or(max_edge, |budget| subdivision.edge_within(max_edge, budget));
        let mut body = subdivision.apply(max_edge)?.remove(0);
        body.transform(object_from_world);

        // As in the plugin, it goes by the names of its largest wall, and has the UVs and colours of the nearest one.
        let parts = object.model.parts_at_rest();
        let is_wall = object.taken_by(&liquid.selection());
        let size = |index: &usize| parts[*index].mesh.bounds().size();
        let largest = (0..parts.len()).filter(|&index| is_wall[index]).max_by(|a, b| size(a).total_cmp(&size(b)));
        let names = largest.map(|index| object.model.names_of(&object.model.parts[index])).unwrap_or_default();
        let mut fields = instance.fields();
        for field in &mut fields {
            if let Field::Selection(selection) = field {
                *field = Field::Parts(vec![selection.takes(&names)]);
            }
        }
        let mut lining = body.clone();
        lining.copy_nearest_attributes(Affine3A::IDENTITY, &parts);
        let surface = instance.program().reads_surface().then(|| Surface::of(&lining, &fields)).transpose()?;
        let bent = Probe::new(instance, Arc::new(Body::new(Arc::new(lining), surface))).mesh()?;
        // Its colours and what effects hide are those of the liquid, not the vessel.
        Ok(Some(Mesh { positions: bent.positions, normals: bent.normals, triangles: bent.triangles, ..body }))
    }

    /// Parts are joined where they touch at rest. Skinned ones lie in their bind pose, unless it matters which way is up.
    fn prepare(&self, instance: &Instance) -> Result<Vec<Arc<Body>>, undula::Error> {
        let model = &self.scene.objects[self.object].model;
        let placed = |(part, rest): (&Part, undula::mesh::Part)| {
            let is_bound = part.skin.is_some() && !instance.program().reads_exposure();
            (part.mesh.clone(), if is_bound { Affine3A::IDENTITY } else { rest.object_from_mesh })
        };
        let parts = model.parts.iter().zip(model.parts_at_rest()).map(placed).collect();
        let names = model.names_for(instance.program());
        Ok(Body::of_shared(parts, &names, instance)?.into_iter().map(Arc::new).collect())
    }
}
