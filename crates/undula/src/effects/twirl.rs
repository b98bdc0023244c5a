use glam::Vec3;

use crate::{Effect, Vertex, effect};

effect! {
    /// Swirls the mesh about an axis, most at the axis itself.
    pub struct Twirl as "twirl", Deform in Object {
        /// How far it turns at the axis.
        angle: f32 = 120.0 => unit("degrees");
        /// How far from the axis it reaches. Unset: 75% of the object's size.
        radius: Option<f32> = None => unit("m").positive();
        /// The line that it turns about. Unset: Y, or the normal of a standing sheet.
        axis: Option<Vec3> = None => direction();
        /// A point on the axis. Unset: the object's centre.
        center: Option<Vec3> = None => point();
    }
}

impl Effect for Twirl {
    fn deform(twirl: &Self::Traced, vertex: &mut Vertex) {
        let (axis, radius) = (twirl.axis.or(vertex.object.face_axis()).normalize(), twirl.radius.or(vertex.object.size * 0.75));
        let outward = (vertex.position - twirl.center.or(vertex.object.center)).reject(axis);
        let nearness = (1.0 - outward.dot(outward) * (1.0 / radius.squared())).max(0.0);
        let angle = nearness.squared() * twirl.angle.to_radians() * vertex.take_strength();
        vertex.position += outward.turn_offset(axis, angle);
        vertex.resolve(radius * (90.0 / twirl.angle.abs().max(90.0)));
    }
}
