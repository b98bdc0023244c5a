use glam::Vec3;

use crate::{Effect, Vertex, effect};

effect! {
    /// Pulls the mesh toward a cylinder.
    pub struct Cylindrify as "cylindrify", Deform in Object {
        /// How far toward the cylinder vertices go; 1 is all the way.
        amount: f32 = 0.8 => range(-1.0, 1.0);
        /// The cylinder's radius. Unset: 60% of the object's size.
        radius: Option<f32> = None => unit("m").positive();
        /// The cylinder's axis.
        axis: Vec3 = Vec3::Y => direction();
        /// A point on the axis. Unset: the object's centre.
        center: Option<Vec3> = None => point();
    }
}

impl Effect for Cylindrify {
    fn deform(cylindrify: &Self::Traced, vertex: &mut Vertex) {
        let (object, radius) = (vertex.object, cylindrify.radius.or(vertex.object.size * 0.6));
        let offset = (vertex.position - cylindrify.center.or(object.center)).reject(cylindrify.axis.normalize());
        vertex.position += super::spherify::toward_round(offset, radius) * cylindrify.amount;
        vertex.resolve(object.size * 1.2);
    }
}
