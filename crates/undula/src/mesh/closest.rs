//! The point of a surface that is closest to a given one.

use glam::{Mat3, Vec3};

use super::{Mesh, Tree};

/// A point on one of a mesh's triangles.
#[derive(Clone, Copy)]
pub(crate) struct Closest {
    pub(crate) triangle: usize,
    /// Each corner's share of it.
    pub(crate) weights: Vec3,
    pub(crate) position: Vec3,
}

impl Mesh {
    /// `tree` is around its triangles. `None` if it has none.
    pub(crate) fn closest_point(&self, tree: &Tree, point: Vec3) -> Option<Closest> {
        let mut best = None;
        let mut least = f32::INFINITY;
        let visit = |leaf: &[u32]| {
            for &triangle in leaf {
                let triangle = triangle as usize;
                let corners = self.corners(self.triangles[triangle]);
                let weights = closest_on(corners, point);
                let position = blend(corners, weights);
                if position.distance_squared(point) < least {
                    least = position.distance_squared(point);
                    best = Some(Closest { triangle, weights, position });
                }
            }
            least
        };
        tree.search(|bounds| point.distance_squared(point.clamp(bounds.min, bounds.max)), visit);
        best
    }

    /// A tree around its triangles, for [`closest_point`](Self::closest_point).
    pub(crate) fn tree(&self) -> Tree {
        const LEAF_TRIANGLES: usize = 2;
        Tree::new(self.triangles.len(), LEAF_TRIANGLES, |triangle| self.corners(self.triangles[triangle as usize]))
    }
}

fn blend([a, b, c]: [Vec3; 3], weights: Vec3) -> Vec3 {
    Mat3::from_cols(a, b, c) * weights
}

/// Each corner's share of a triangle's closest point.
fn closest_on(corners: [Vec3; 3], point: Vec3) -> Vec3 {
    let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
    let opposite_area = |i: usize| (corners[(i + 1) % 3] - point).cross(corners[(i + 2) % 3] - point).dot(normal);
    let inside = Vec3::from_array([0, 1, 2].map(opposite_area)) / normal.length_squared();
    if inside.cmpge(Vec3::ZERO).all() {
        return inside;
    }
    let mut best = Vec3::X;
    let mut least = f32::INFINITY;
    for i in 0..3 {
        let edge = corners[(i + 1) % 3] - corners[i];
        let share = ((point - corners[i]).dot(edge) / edge.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        let gap = point.distance_squared(corners[i] + edge * share);
        if gap < least {
            least = gap;
            best = Vec3::AXES[i].lerp(Vec3::AXES[(i + 1) % 3], share);
        }
    }
    best
}
