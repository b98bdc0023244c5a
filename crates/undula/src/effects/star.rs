use glam::Vec3;

use crate::expr::{Scalar, Vector};
use crate::{Effect, Vertex, effect};

effect! {
    /// Raises ribs around an axis, so that the mesh's outline becomes a star.
    pub struct Star as "star", Deform in Object {
        /// How many ribs there are.
        points: u8 = 5 => range(1.0, 64.0);
        /// How much farther from the axis a rib's crest gets, as a share; the grooves get as much nearer.
        amount: f32 = 0.22 => range(-1.0, 1.0);
        /// Turns the ribs about the axis.
        angle: f32 = 0.0 => unit("degrees");
        /// The line that the ribs run along. Unset: the length of a rod, the normal of a sheet, or else Y.
        axis: Option<Vec3> = None => direction();
        /// A point on the axis. Unset: the object's centre.
        center: Option<Vec3> = None => point();
    }
}

impl Effect for Star {
    fn deform(star: &Self::Traced, vertex: &mut Vertex) {
        let axis = star.axis.or(vertex.object.round_axis()).normalize();
        let outward = (vertex.position - star.center.or(vertex.object.center)).reject(axis);
        let first = Vector::X.square_to(axis);
        let first = first + first.turn_offset(axis, star.angle.to_radians());
        let cosine = outward.normalize().dot(first);
        // Chebyshev's recurrence gives the cosine of a multiple of the angle, which is never worked out.
        let next = |(before, last): (Scalar, Scalar), _| (last, 2.0 * cosine * last - before);
        let rib = (1..star.points).fold((Scalar::ONE, cosine), next).1.within(-1.0, 1.0);
        vertex.position += outward * (rib * star.amount);
        vertex.resolve(vertex.object.size * (2.0 / f32::from(star.points.max(2))));
    }
}
