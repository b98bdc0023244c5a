use glam::Vec3;

use crate::{Effect, Vertex, effect};

effect! {
    /// Flattens or stretches the mesh along an axis, and keeps its volume.
    pub struct Squash as "squash", Deform in Object {
        /// The share of its length that it loses; negative stretches.
        amount: f32 = 0.3 => range(-4.0, 0.95);
        /// The line that it is pressed along. Unset: Y, or the longest side of an object with no height.
        axis: Option<Vec3> = None => direction();
        /// The point that stays in place. Unset: the middle of the object's base.
        center: Option<Vec3> = None => point();
    }
}

impl Effect for Squash {
    fn deform(squash: &Self::Traced, vertex: &mut Vertex) {
        let axis = squash.axis.or(vertex.object.main_axis()).normalize();
        let offset = vertex.position - squash.center.or(vertex.object.base(axis));
        let length = (1.0 - squash.amount * vertex.take_strength()).max(0.01);
        vertex.position += axis * (offset.dot(axis) * (length - 1.0)) + offset.reject(axis) * (1.0 / length.sqrt() - 1.0);
    }
}
