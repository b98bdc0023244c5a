//! What a scene's streams land on: its objects, without their effects, and its ground.

use glam::Vec3;
use undula::liquid::{Contact, Obstacle, Stream};
use undula::mesh::Ray;

use super::Scene;

/// Each part is made ready when a stream first comes near it.
#[derive(Default)]
pub(super) struct Scenery {
    /// By object, then by part.
    obstacles: Vec<Vec<Option<Obstacle>>>,
    /// The ground's Y, once it has been looked for.
    ground: Option<Option<f32>>,
}

impl Scenery {
    /// Stops a stream at the ground, and at each object that `is_solid`.
    pub(super) fn stop(&mut self, stream: &mut Stream, scene: &Scene, time: f64, is_solid: impl Fn(usize) -> bool) {
        let reach = stream.bounds();
        let ground = *self.ground.get_or_insert_with(|| scene.ground_height());
        self.obstacles.resize_with(scene.objects.len(), Vec::new);
        let mut nearby = Vec::new();
        for (index, (object, obstacles)) in scene.objects.iter().zip(&mut self.obstacles).enumerate() {
            let world_from_object = object.transform(time);
            let may_be_near =
                object.animation.is_some() || object.bounds.transformed(world_from_object).overlaps(reach);
            if !may_be_near || !is_solid(index) {
                continue;
            }
            let pose = object.pose(time);
            obstacles.resize_with(object.model.parts.len(), || None);
            for (part, obstacle) in object.model.parts.iter().zip(obstacles) {
                if part.skin.is_none() {
                    let mesh_from_world = (world_from_object * pose.transforms[part.node]).inverse();
                    nearby.push((&*obstacle.get_or_insert_with(|| Obstacle::new(part.mesh.clone())), mesh_from_world));
                }
            }
        }
        stream.meet_scenery(|ray| {
            let contacts =
                nearby.iter().filter_map(|(obstacle, mesh_from_world)| obstacle.cast(ray, *mesh_from_world, ()));
            contacts
                .chain(ground.and_then(|height| on_ground(ray, height)))
                .min_by(|a, b| a.distance.total_cmp(&b.distance))
        });
    }
}

fn on_ground(ray: Ray, height: f32) -> Option<Contact<()>> {
    let distance = (height - ray.origin.y) / ray.direction.y;
    (0.0..=1.0).contains(&distance).then_some(Contact { distance, normal: Vec3::Y, with: () })
}
