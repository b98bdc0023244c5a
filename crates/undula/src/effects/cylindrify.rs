use glam::Vec3;

use crate::expr::Vector;
use crate::{Effect, Vertex, effect};

effect! {
    /// Pulls the mesh toward a cylinder.
    pub struct Cylindrify as "cylindrify", Deform in Object {
        /// How far toward the cylinder vertices go; 1 is all the way.
        amount: f32 = 0.8 => range(-1.0, 1.0);
        /// The cylinder's radius. Unset: 60% of the object's width across the axis.
        radius: Option<f32> = None => unit("m").positive();
        /// The cylinder's axis. Unset: the length of a rod, the normal of a sheet, or else Y.
        axis: Option<Vec3> = None => direction();
        /// A point on the axis. Unset: the object's centre.
        center: Option<Vec3> = None => point();
    }
}

impl Effect for Cylindrify {
    fn deform(cylindrify: &Self::Traced, vertex: &mut Vertex) {
        let object = vertex.object;
        let axis = cylindrify.axis.or(object.round_axis()).normalize();
        let first = Vector::ZERO.square_to(axis);
        let width = object.span(first).max(object.span(axis.cross(first)));
        let radius = cylindrify.radius.or(width.max(object.size * 1e-4) * 0.6);
        let offset = (vertex.position - cylindrify.center.or(object.center)).reject(axis);
        vertex.position += super::spherify::toward_round(offset, radius) * cylindrify.amount;
        vertex.resolve(object.size * 1.2);
    }
}
