use glam::Vec3;

use super::spine::Spine;
use crate::{Effect, Vertex, effect};

effect! {
    /// Turns each slice of the mesh about an axis, the more the farther along it.
    pub struct Twist as "twist", Deform in Object {
        /// How far it turns between `start` and `end`.
        angle: f32 = 120.0 => unit("degrees");
        /// The line that it turns about. Unset: Y, or the object's longest side if that is clearly longer.
        axis: Option<Vec3> = None => direction();
        /// The point of the axis where nothing turns. Unset: the object's centre.
        center: Option<Vec3> = None => point();
        /// Where it starts, along the axis from `center`; the mesh before that stays rigid. Unset: the object's lower end.
        start: Option<f32> = None => unit("m");
        /// Where it ends, likewise. Unset: the object's upper end.
        end: Option<f32> = None => unit("m");
    }
}

impl Effect for Twist {
    fn deform(twist: &Self::Traced, vertex: &mut Vertex) {
        let spine = Spine::new(vertex, twist.axis.or(vertex.object.long_axis()), twist.center, [twist.start, twist.end]);
        let angle = spine.along * (twist.angle.to_radians() / spine.length) * vertex.take_strength();
        vertex.position += spine.offset.turn_offset(spine.axis, angle);
        vertex.resolve(spine.length * (120.0 / twist.angle.abs().max(90.0)));
    }
}
