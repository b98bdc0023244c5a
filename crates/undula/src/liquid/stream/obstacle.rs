//! A mesh that streams can land on.

use std::sync::Arc;

use glam::Affine3A;

use super::Contact;
use crate::mesh::{Mesh, Ray, Tree};

/// A rigid mesh, ready for the short rays of [`Stream::meet_scenery`](super::Stream::meet_scenery).
#[derive(Debug)]
pub struct Obstacle {
    mesh: Arc<Mesh>,
    tree: Tree,
}

impl Obstacle {
    /// For a [valid](Mesh::validate) mesh.
    pub fn new(mesh: Arc<Mesh>) -> Self {
        Obstacle { tree: mesh.tree(), mesh }
    }

    /// Where a ray in world space first meets it, up to a distance of 1. The contact is `with` what is given.
    pub fn cast<T>(&self, ray: Ray, mesh_from_world: Affine3A, with: T) -> Option<Contact<T>> {
        let own = Ray {
            origin: mesh_from_world.transform_point3(ray.origin),
            direction: mesh_from_world.transform_vector3(ray.direction),
        };
        let mut nearest = f32::INFINITY;
        let mut met = None;
        let visit = |leaf: &[u32]| {
            for &triangle in leaf {
                let corners = self.mesh.corners(self.mesh.triangles[triangle as usize]);
                if let Some((distance, _)) = own.hit(corners).filter(|hit| hit.0 <= nearest.min(1.0)) {
                    nearest = distance;
                    met = Some(corners);
                }
            }
            nearest
        };
        self.tree
            .search(|bounds| Some(own.entry(bounds)).filter(|&entry| entry <= 1.0).unwrap_or(f32::INFINITY), visit);
        let [a, b, c] = met?;
        let normal = (mesh_from_world.matrix3.transpose() * (b - a).cross(c - a)).try_normalize()?;
        Some(Contact { distance: nearest, normal, with })
    }
}
