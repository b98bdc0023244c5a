use glam::Vec3;

use super::spine::Spine;
use crate::{Effect, Vertex, effect};

effect! {
    /// Swells the mesh around the middle of an axis, or pinches it.
    pub struct Bulge as "bulge", Deform in Object {
        /// How much wider the middle gets; negative pinches.
        amount: f32 = 0.4 => min(-1.0);
        /// The line that it swells around. Unset: Y, or the object's longest side if that is clearly longer.
        axis: Option<Vec3> = None => direction();
        /// A point on the axis. Unset: the object's centre.
        center: Option<Vec3> = None => point();
        /// Where it starts, along the axis from `center`; the mesh before that stays rigid. Unset: the object's lower end.
        start: Option<f32> = None => unit("m");
        /// Where it ends, likewise. Unset: the object's upper end.
        end: Option<f32> = None => unit("m");
    }
}

impl Effect for Bulge {
    fn deform(bulge: &Self::Traced, vertex: &mut Vertex) {
        let spine = Spine::new(vertex, bulge.axis.or(vertex.object.long_axis()), bulge.center, [bulge.start, bulge.end]);
        let from_middle = (spine.along - spine.start) * (2.0 / spine.length) - 1.0;
        let swell = (1.0 - from_middle.squared()).max(0.0).squared();
        vertex.position += spine.offset.reject(spine.axis) * (swell * bulge.amount);
        vertex.resolve(spine.length);
    }
}
