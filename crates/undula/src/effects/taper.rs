use glam::Vec3;

use super::spine::Spine;
use crate::{Effect, Vertex, effect};

effect! {
    /// Narrows or widens the mesh along an axis.
    pub struct Taper as "taper", Deform in Object {
        /// How much the scale grows between `start` and `end`; negative narrows.
        amount: f32 = -0.8;
        /// The line that it tapers along. Unset: Y, or the object's longest side if that is clearly longer.
        axis: Option<Vec3> = None => direction();
        /// The point of the axis where the width stays. Unset: the object's centre.
        center: Option<Vec3> = None => point();
        /// Where it starts, along the axis from `center`; the mesh before that stays rigid. Unset: the object's lower end.
        start: Option<f32> = None => unit("m");
        /// Where it ends, likewise. Unset: the object's upper end.
        end: Option<f32> = None => unit("m");
    }
}

impl Effect for Taper {
    fn deform(taper: &Self::Traced, vertex: &mut Vertex) {
        let spine = Spine::new(vertex, taper.axis.or(vertex.object.long_axis()), taper.center, [taper.start, taper.end]);
        vertex.position += spine.offset.reject(spine.axis) * (spine.along * (taper.amount / spine.length));
        vertex.resolve(spine.length * 3.0);
    }
}
