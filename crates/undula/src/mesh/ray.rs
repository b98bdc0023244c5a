use glam::Vec3;

use crate::Bounds;

/// Triangles count as this much larger, as a share of their size, so that no ray slips between two.
const OVERLAP: f32 = 1e-4;

/// A half-line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// Distances along it are multiples of this.
    pub direction: Vec3,
}

impl Ray {
    /// How far along it enters a box: 0 from inside, and infinity if it misses.
    pub fn entry(&self, bounds: Bounds) -> f32 {
        let (mut near, mut far) = (0f32, f32::INFINITY);
        for axis in 0..3 {
            let [low, high] =
                [bounds.min, bounds.max].map(|side| (side[axis] - self.origin[axis]) / self.direction[axis]);
            // NaN comes of running in a side's own plane, or of an unbounded box; neither rules anything out.
            if !(low.is_nan() || high.is_nan()) {
                (near, far) = (near.max(low.min(high)), far.min(low.max(high)));
            }
        }
        if near <= far * (1.0 + 1e-5) { near } else { f32::INFINITY }
    }

    /// How far along it meets a triangle, from either side, and each corner's share of that point.
    #[inline]
    pub fn hit(&self, [a, b, c]: [Vec3; 3]) -> Option<(f32, Vec3)> {
        let (to_b, to_c, from_a) = (b - a, c - a, self.origin - a);
        let (normal, swept) = (to_b.cross(to_c), from_a.cross(self.direction));
        let scale = -1.0 / normal.dot(self.direction);
        let (u, v, distance) = (to_c.dot(swept) * scale, -to_b.dot(swept) * scale, from_a.dot(normal) * scale);
        let weights = Vec3::new(1.0 - u - v, u, v);
        (weights.cmpge(Vec3::splat(-OVERLAP)).all() && distance >= 0.0).then_some((distance, weights))
    }
}
