use glam::Vec3;

use super::spine::Spine;
use crate::expr::Vector;
use crate::{Effect, Vertex, effect};

effect! {
    /// Slides each slice of the mesh sideways, the more the farther along an axis.
    pub struct Skew as "skew", Deform in Object {
        /// The sideways shift for each unit along the axis.
        amount: f32 = 0.4;
        /// The way that slices slide. Unset: X, or Y if the axis lies level.
        direction: Option<Vec3> = None => direction();
        /// The line that leans. Unset: Y, or the longest side of an object with no height.
        axis: Option<Vec3> = None => direction();
        /// The point of the axis that stays in place. Unset: the object's centre.
        center: Option<Vec3> = None => point();
        /// Where it starts, along the axis from `center`; the mesh before that stays rigid. Unset: the object's lower end.
        start: Option<f32> = None => unit("m");
        /// Where it ends, likewise. Unset: the object's upper end.
        end: Option<f32> = None => unit("m");
    }
}

impl Effect for Skew {
    fn deform(skew: &Self::Traced, vertex: &mut Vertex) {
        let spine = Spine::new(vertex, skew.axis.or(vertex.object.main_axis()), skew.center, [skew.start, skew.end]);
        let toward = skew.direction.or(Vector::ZERO.square_to(spine.axis)).square_to(spine.axis);
        vertex.position += toward * skew.amount * spine.along;
    }
}
