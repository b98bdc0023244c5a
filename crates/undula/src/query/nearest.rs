//! Where a point of the mesh at rest has gone.

use glam::Vec3;

use super::{Hit, Probe};

impl Probe {
    /// Where the surface point nearest to `rest`, which is in the mesh's own space, is drawn.
    ///
    /// Use it to attach something to the surface. The hit's distance is how far the effects have moved the point.
    pub fn deformed_point(&self, rest: Vec3) -> Option<Hit> {
        let closest = self.body.mesh.closest_point(self.body.tree(), rest)?;
        Some(self.hit(closest.triangle, closest.weights, self.world_from_mesh().transform_point3(rest)))
    }
}
