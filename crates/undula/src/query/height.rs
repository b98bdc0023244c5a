//! Heights. A flat mesh that provably does not fold is searched by Newton's method; any other by a ray.

use glam::{Affine2, Mat2, Mat3, Vec2, Vec3, Vec3Swizzles};

use super::sheet::{SLACK, weights};
use super::{Hit, Probe};
use crate::Bounds;
use crate::mesh::Ray;

/// Each step is exact within one triangle, so more than a few mean that the point is off the mesh.
const MOST_STEPS: usize = 10;

#[derive(Debug)]
pub(super) struct Walk {
    /// From the world's X and Z to the point of the sheet that rests there.
    first_guess: Affine2,
}

impl Probe {
    /// The world Y of the highest surface straight above or below `position`; `None` beside the mesh.
    #[inline]
    pub fn height_at(&self, position: Vec3) -> Option<f32> {
        self.walk_to(position.xz()).map(|found| found.2).or_else(|| Some(self.cast_down(position)?.position.y))
    }

    /// The same point, with its normal.
    pub fn surface_at(&self, position: Vec3) -> Option<Hit> {
        let walked = self.walk_to(position.xz()).map(|(triangle, weights, _)| self.hit(triangle, weights, position));
        walked.or_else(|| self.cast_down(position).map(|hit| Hit { distance: hit.position.distance(position), ..hit }))
    }

    #[cold]
    fn cast_down(&self, position: Vec3) -> Option<Hit> {
        let reached =
            (!self.is_posed).then(|| self.bounds_now(self.body.tree().bounds())).filter(|bounds| bounds.is_finite());
        let bounds = reached.unwrap_or_else(|| Bounds::around(self.positions().iter().copied()));
        let ray = Ray { origin: position.with_y(bounds.max.y + 0.01 * bounds.size()), direction: Vec3::NEG_Y };
        self.first_hit(ray, self.has_holes())
    }

    /// Whether heights pass through discarded pixels. A boat must float on the water that its hull hides.
    fn has_holes(&self) -> bool {
        let program = self.instance.program();
        program.discards() && !program.outputs.carries_boats
    }

    /// The triangle that is drawn over a point, its corners' shares there, and the height.
    #[inline]
    fn walk_to(&self, target: Vec2) -> Option<(usize, Vec3, f32)> {
        let walk = self.walk.get_or_init(|| self.plan_walk()).as_ref()?;
        let sheet = self.body.sheet()?;
        let mut guess = walk.first_guess.transform_point2(target);
        for _ in 0..MOST_STEPS {
            let entry = sheet.find(guess)?;
            let [a, b, c] = self.corners(entry.vertices);
            let (to_b, to_c, offset) = ((b - a).xz(), (c - a).xz(), target - a.xz());
            let shares = Vec2::new(offset.perp_dot(to_c), to_b.perp_dot(offset)) / to_b.perp_dot(to_c);
            let weights = weights(shares);
            if weights.cmpge(Vec3::splat(-40.0 * SLACK)).all() {
                return Some((entry.triangle as usize, weights, weights.dot(Vec3::new(a.y, b.y, c.y))));
            }
            guess = entry.point(shares);
        }
        None
    }

    fn plan_walk(&self) -> Option<Walk> {
        let (program, placement) = (self.instance.program(), self.instance.placement());
        let sheet = self.body.sheet().filter(|_| !self.is_posed && !self.has_holes())?;
        let [u, v] = sheet.axes;
        let level = |matrix: Mat3| Mat2::from_cols((matrix * u).xz(), (matrix * v).xz());

        // The Jacobian lies within `spread` of `middle`. If it strays from that by less than all of it, nothing folds.
        let ranges = program.stretch().run(&self.instance.values, sheet.bounds.transformed(placement.object_from_mesh));
        let middle = Mat3::from_cols_array(&ranges.map(|range| range.low.midpoint(range.high)));
        let spread = Mat3::from_cols_array(&ranges.map(|range| (range.high - range.low) / 2.0));
        let to_world = Mat3::from(self.to_world.matrix3);
        let back = level(to_world * middle).inverse();
        let stray =
            |axis: Vec3| (0..3).map(|i| (back * to_world.col(i).xz()).abs() * (spread * axis.abs())[i]).sum::<Vec2>();
        let is_unfolded = stray(u).length_squared() + stray(v).length_squared() < 1.0;

        let placed = self.world_from_mesh();
        let resting =
            Affine2::from_mat2_translation(level(placed.matrix3.into()), placed.transform_point3(sheet.origin).xz());
        Some(Walk { first_guess: resting.inverse() }).filter(|walk| is_unfolded && walk.first_guess.is_finite())
    }
}
