//! Where a point of the mesh at rest has gone.

use glam::Vec3;

use super::{Hit, Probe};

impl Probe {
    /// Where the surface point nearest to `rest`, which is in the mesh's own space, is drawn.
    ///
    /// Use it to attach something to the surface. The hit's distance is how far the effects have moved the point.
    pub fn deformed_point(&self, rest: Vec3) -> Option<Hit> {
        let mesh = &self.body.mesh;
        let mut best: Option<(f32, usize, Vec3)> = None;
        let visit = |leaf: &[u32]| {
            let tried = leaf.iter().map(|&triangle| {
                let (gap, weights) = nearest_on(mesh.corners(mesh.triangles[triangle as usize]), rest);
                (gap, triangle as usize, weights)
            });
            best = tried.chain(best).min_by(|a, b| a.0.total_cmp(&b.0));
            best.map_or(f32::INFINITY, |best| best.0)
        };
        self.body.tree().search(|bounds| rest.distance_squared(rest.clamp(bounds.min, bounds.max)), visit);
        best.map(|(_, triangle, weights)| self.hit(triangle, weights, self.world_from_mesh().transform_point3(rest)))
    }
}

/// The squared distance to a triangle's nearest point, and each corner's share of that point.
fn nearest_on(corners: [Vec3; 3], point: Vec3) -> (f32, Vec3) {
    let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
    let opposite_area = |i: usize| (corners[(i + 1) % 3] - point).cross(corners[(i + 2) % 3] - point).dot(normal);
    let inside = Vec3::from_array([0, 1, 2].map(opposite_area)) / normal.length_squared();
    let on_edge = |i: usize| {
        let edge = corners[(i + 1) % 3] - corners[i];
        let share = (point - corners[i]).dot(edge) / edge.length_squared().max(f32::MIN_POSITIVE);
        Vec3::AXES[i].lerp(Vec3::AXES[(i + 1) % 3], share.clamp(0.0, 1.0))
    };
    let gap =
        |weights: Vec3| point.distance_squared(glam::Mat3::from_cols(corners[0], corners[1], corners[2]) * weights);
    let nearest_edge =
        || [0, 1, 2].map(on_edge).into_iter().min_by(|&a, &b| gap(a).total_cmp(&gap(b))).unwrap_or(Vec3::X);
    let weights = if inside.cmpge(Vec3::ZERO).all() { inside } else { nearest_edge() };
    (gap(weights), weights)
}
