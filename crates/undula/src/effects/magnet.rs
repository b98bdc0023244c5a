use glam::Vec3;

use crate::expr::Vector;
use crate::param::Mover;
use crate::{Effect, Vertex, effect};

effect! {
    /// Draws nearby vertices toward a point, or pushes them away.
    pub struct Magnet as "magnet", Deform in Object {
        /// The share of the way to the point that the nearest vertices go; negative pushes.
        pull: f32 = 0.9 => range(-2.0, 1.0);
        /// How far it reaches. Unset: the object's size.
        radius: Option<f32> = None => unit("m").positive();
        /// The point. Unset: above the object, and to its right.
        center: Option<Vec3> = None => point();
        /// Something to follow, whose centre is used instead.
        mover: Option<Mover> = None;
    }
}

impl Effect for Magnet {
    fn deform(magnet: &Self::Traced, vertex: &mut Vertex) {
        let object = vertex.object;
        let beside = object.center + Vector::X * (object.span(Vector::X) * 0.5) + Vector::Y * (object.span(Vector::Y) * 0.5 + object.size * 0.25);
        let (pole, present) = object.followed(magnet.mover, magnet.center.or(beside));
        let (offset, radius) = (pole - vertex.position, magnet.radius.or(object.size));
        let nearness = (1.0 - offset.dot(offset) * (1.0 / radius.squared())).max(0.0);
        // The offset times this falloff is longest at 0.24 radii.
        let drawn = (offset * (nearness.squared() * nearness)).map(|component| component.within(radius * -0.25, radius * 0.25));
        vertex.position += drawn * (magnet.pull * present);
        vertex.resolve(radius * 0.8);
    }
}
