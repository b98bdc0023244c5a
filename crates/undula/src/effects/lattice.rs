use std::f32::consts::TAU;

use glam::Vec3;

use crate::expr::{Scalar, TINY, Vector};
use crate::param::ParamError;
use crate::{Effect, Vertex, effect};

/// The share of its size by which the cage acts beyond its sides, so that a face that lies in one has its slope.
const MARGIN: f32 = 2e-3;

effect! {
    /// Shapes the mesh with a cage of control points.
    pub struct Lattice as "lattice", Deform in Object {
        /// How far each control point is moved, as a share of the cage's size. X counts first, then Y, then Z. Empty: an S-curve.
        offsets: Vec<Vec3> = Vec::new();
        /// Control points along X.
        points_x: u8 = 2 => range(2.0, 6.0);
        /// Control points along Y.
        points_y: u8 = 4 => range(2.0, 6.0);
        /// Control points along Z.
        points_z: u8 = 2 => range(2.0, 6.0);
        /// The cage's sides. Unset: those of the object's box.
        size: Option<Vec3> = None => unit("m");
        /// The cage's centre. Unset: the object's centre.
        center: Option<Vec3> = None => point();
    }
}

impl Effect for Lattice {
    fn deform(lattice: &Self::Traced, vertex: &mut Vertex) {
        let (object, counts) = (vertex.object, counts([lattice.points_x, lattice.points_y, lattice.points_z]));
        let fitted = Vector::from_fn(|i| object.span([Vector::X, Vector::Y, Vector::Z][i]));
        let size = lattice.size.or(fitted.map(|side| side.max(object.size * 0.1))).map(|side| side.abs().max(TINY));
        let inside = (vertex.position - lattice.center.or(object.center)) * size.map(|side| 1.0 / side) + Vector::ONE * 0.5;
        let offset = |i: usize| match lattice.offsets.as_slice() {
            [] => Vector::from_fn(|axis| Lattice::example_offset(counts, i)[axis].into()),
            offsets => offsets.get(i).copied().unwrap_or(Vector::ZERO),
        };
        let mut points: Vec<Vector> = (0..counts.iter().product()).map(|i| offset(i) * size).collect();
        // Inside the cage, a blend of the control points lies between their extremes. A little beyond it, nearly so.
        let farthest = points.iter().fold(Vector::ZERO, |most, point| most.zip(*point, |most, own| most.max(own.abs())));
        for (count, share) in counts.into_iter().zip(inside.to_array()) {
            let weights = bernstein(count, share.clamp(-MARGIN, 1.0 + MARGIN));
            let blended = |row: &[Vector]| row.iter().zip(&weights).fold(Vector::ZERO, |sum, (point, weight)| sum + *point * *weight);
            points = points.chunks(count).map(blended).collect();
        }
        vertex.position += points[0].zip(farthest * 1.1, |offset, most| offset.within(-most, most));
        vertex.resolve(object.size * 1.2);
    }

    fn check(&self) -> Result<(), ParamError> {
        let count: usize = self.counts().iter().product();
        let expected = || format!("a list of {count} vectors, one for each control point, not {}", self.offsets.len());
        if [0, count].contains(&self.offsets.len()) { Ok(()) } else { Err(ParamError::Invalid { name: "offsets", expected: expected() }) }
    }
}

impl Lattice {
    /// The control points along each axis.
    pub fn counts(&self) -> [usize; 3] {
        counts([self.points_x, self.points_y, self.points_z])
    }

    /// Where control point `index` rests, as shares of the cage's sides from its centre.
    pub fn resting_point([x, y, z]: [usize; 3], index: usize) -> Vec3 {
        let share = |step: usize, count: usize| (step % count) as f32 / (count - 1) as f32 - 0.5;
        Vec3::new(share(index, x), share(index / x, y), share(index / (x * y), z))
    }

    /// The offset that a control point has while `offsets` is empty.
    pub fn example_offset(counts: [usize; 3], index: usize) -> Vec3 {
        let point = Self::resting_point(counts, index);
        Vec3::new(0.5 * (TAU * point.y).sin(), 0.4 * point.x * point.z, 0.0) - point.with_y(0.0) * (point.y + 0.5) * 0.4
    }
}

fn counts(points: [u8; 3]) -> [usize; 3] {
    points.map(|count| count.clamp(2, 6).into())
}

/// The weights of `count` control points of a Bézier curve.
fn bernstein(count: usize, share: Scalar) -> Vec<Scalar> {
    (1..count).fold(vec![Scalar::ONE], |weights, _| {
        let padded = |i: Option<usize>| i.and_then(|i| weights.get(i).copied()).unwrap_or(Scalar::ZERO);
        (0..=weights.len()).map(|i| padded(Some(i)) * (1.0 - share) + padded(i.checked_sub(1)) * share).collect()
    })
}
