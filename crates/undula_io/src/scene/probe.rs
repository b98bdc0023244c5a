//! The drawn shape of a scene's object, at any time.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Affine3A;
use undula::mesh::Field;
use undula::query::{Body, Probe};
use undula::{Instance, Mount, Placement, Program};

use super::Scene;
use crate::Error;
use crate::model::Part;

/// Gives an object's parts as they are drawn. It keeps what one time shares with the next.
pub struct Prober<'a> {
    scene: &'a Scene,
    object: usize,
    programs: HashMap<Mount, Arc<Program>>,
    bodies: Option<(Vec<Field>, Vec<Arc<Body>>)>,
}

impl<'a> Prober<'a> {
    /// For the scene's object of this index.
    pub fn new(scene: &'a Scene, object: usize) -> Self {
        Prober { scene, object, programs: HashMap::new(), bodies: None }
    }

    /// Its object's index.
    pub fn object(&self) -> usize {
        self.object
    }

    /// One probe for each part, with animation, skins, morphs and effects applied.
    pub fn at(&mut self, time: f64) -> Result<Vec<Probe>, Error> {
        self.probes(time).map_err(|cause| self.scene.error_in(self.object, cause))
    }

    fn probes(&mut self, time: f64) -> Result<Vec<Probe>, undula::Error> {
        let object = &self.scene.objects[self.object];
        let (stack, mut clock) = (self.scene.stack(self.object, time), self.scene.clock(self.object, time));
        let (pose, placement) = (object.pose(time), object.placement(time));
        let mut probes = Vec::new();
        for (index, part) in object.model.parts.iter().enumerate() {
            let placement = Placement { object_from_mesh: pose.transforms[part.node], ..placement };
            let mount = if part.skin.is_some() { Mount::Skinned } else { placement.rigid_mount() };
            let program = self.programs.entry(mount).or_insert_with(|| Arc::new(Program::compile(&stack, mount)));
            let mut instance = Instance::new(program.clone());
            instance.update(&stack, &placement)?;
            instance.tick(&mut clock, 0.0);
            let bodies = match &self.bodies {
                Some((fields, bodies)) if index > 0 || *fields == instance.fields() => bodies,
                _ => &self.bodies.insert((instance.fields(), self.prepare(&instance)?)).1,
            };
            let joints: Vec<Affine3A> =
                object.model.joints(part, &pose).into_iter().map(|joint| placement.world_from_object * joint).collect();
            probes.push(Probe::new(instance, bodies[index].clone()).posed(&pose.nodes[part.node].weights, &joints));
        }
        Ok(probes)
    }

    /// Parts are joined where they touch at rest. Skinned ones lie in their bind pose, unless it matters which way is up.
    fn prepare(&self, instance: &Instance) -> Result<Vec<Arc<Body>>, undula::Error> {
        let model = &self.scene.objects[self.object].model;
        let placed = |(part, rest): (&Part, undula::mesh::Part)| {
            let is_bound = part.skin.is_some() && !instance.program().reads_exposure();
            (part.mesh.clone(), if is_bound { Affine3A::IDENTITY } else { rest.object_from_mesh })
        };
        let parts = model.parts.iter().zip(model.parts_at_rest()).map(placed).collect();
        Ok(Body::of_shared(parts, instance)?.into_iter().map(Arc::new).collect())
    }
}
