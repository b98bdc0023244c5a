use glam::Vec3;

use super::spine::Spine;
use crate::expr::Vector;
use crate::{Effect, Object, Vertex, effect};

/// An object bends across its thinner side if that is at most this share of the other.
const THIN_SHARE: f32 = 0.5;

effect! {
    /// Curves the mesh's axis into an arc, keeping its length.
    pub struct Bend as "bend", Deform in Object {
        /// How far the arc turns between `start` and `end`.
        angle: f32 = 70.0 => unit("degrees");
        /// The side that it bends toward. Unset: X, or Y if the axis lies level; for a sheet, out of its plane.
        direction: Option<Vec3> = None => direction();
        /// The line that is bent. Unset: Y, or the object's longest side if that is clearly longer.
        axis: Option<Vec3> = None => direction();
        /// The point of the axis that stays in place. Unset: the object's centre.
        center: Option<Vec3> = None => point();
        /// Where it starts, along the axis from `center`; the mesh before that stays rigid. Unset: the object's lower end.
        start: Option<f32> = None => unit("m");
        /// Where it ends, likewise. Unset: the object's upper end.
        end: Option<f32> = None => unit("m");
    }
}

impl Effect for Bend {
    fn deform(bend: &Self::Traced, vertex: &mut Vertex) {
        let spine = Spine::new(vertex, bend.axis.or(vertex.object.long_axis()), bend.center, [bend.start, bend.end]);
        let toward = bend.direction.or(easy_direction(&vertex.object, spine.axis)).square_to(spine.axis);
        let angle = spine.along * (bend.angle.to_radians() / spine.length) * vertex.take_strength();
        // The chord of the arc, which needs no radius and so holds at an angle of zero.
        let half = angle * 0.5;
        let chord = (spine.axis * half.cos() + toward * half.sin()) * half.sinc() - spine.axis;
        let from_arc = spine.offset - spine.axis * spine.along;
        vertex.position += chord * spine.along + from_arc.turn_offset(spine.axis.cross(toward), angle);
        vertex.resolve(spine.length * (180.0 / bend.angle.abs().max(120.0)));
    }
}

/// The way across `axis` in which the object gives. Bent within its own plane, a wide sheet would fold over itself.
fn easy_direction(object: &Object, axis: Vector) -> Vector {
    let usual = Vector::ZERO.square_to(axis);
    let other = axis.cross(usual);
    // The sign makes it +X, +Y or +Z for an axis that is one of those.
    let other = Vector::select(other.dot(Vector::ONE), other, -other);
    Vector::select(object.span(usual) * THIN_SHARE - object.span(other), other, usual)
}
