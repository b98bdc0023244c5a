use glam::Vec3;

use crate::expr::{Scalar, Vector};
use crate::{Effect, Vertex, effect};

effect! {
    /// Pulls the mesh toward a sphere.
    pub struct Spherify as "spherify", Deform in Object {
        /// How far toward the sphere vertices go; 1 is all the way.
        amount: f32 = 0.8 => range(-1.0, 1.0);
        /// The sphere's radius. Unset: 60% of the object's size.
        radius: Option<f32> = None => unit("m").positive();
        /// The sphere's centre. Unset: the object's centre.
        center: Option<Vec3> = None => point();
    }
}

impl Effect for Spherify {
    fn deform(spherify: &Self::Traced, vertex: &mut Vertex) {
        let (object, radius) = (vertex.object, spherify.radius.or(vertex.object.size * 0.6));
        vertex.position += toward_round(vertex.position - spherify.center.or(object.center), radius) * spherify.amount;
        vertex.resolve(object.size * 1.2);
    }
}

/// What takes an offset to the length `radius`. Near the centre, where that would tear the mesh, it only scales.
pub(super) fn toward_round(offset: Vector, radius: Scalar) -> Vector {
    let rounded = offset * (1.0 / offset.length().max(radius * 0.25));
    rounded.map(|component| component.within(-1.0, 1.0)) * radius - offset
}
