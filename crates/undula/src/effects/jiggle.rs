use glam::Vec3;

use crate::expr::Scalar;
use crate::{Effect, Vertex, effect};

effect! {
    /// Makes the mesh lag behind the object's motion and wobble back, like jelly. A still object stays still.
    pub struct Jiggle as "jiggle", Deform in Object {
        /// How fast it wobbles. The slower, the farther it lags.
        frequency: f32 = 2.5 => unit("Hz").range(0.1, 20.0);
        /// How soon it settles: 0 is never, and 1 is with no wobble.
        damping: f32 = 0.15 => range(0.0, 1.0);
        /// The farthest that the free end lags. Unset: 30% of the object's length along the axis.
        limit: Option<f32> = None => unit("m").min(0.0);
        /// From the fixed end to the free one. Unset: Y, or the longest side of an object with no height.
        axis: Option<Vec3> = None => direction();
        /// The point that follows the object exactly. Unset: the middle of the object's base.
        center: Option<Vec3> = None => point();
    }
}

impl Effect for Jiggle {
    fn deform(jiggle: &Self::Traced, vertex: &mut Vertex) {
        let (object, axis) = (vertex.object, jiggle.axis.or(vertex.object.main_axis()).normalize());
        let (anchor, long) = (jiggle.center.or(object.base(axis)), object.span(axis).max(object.size * 1e-4));
        let limit = jiggle.limit.or(long * 0.3) / object.length_from_world(Scalar::ONE);
        let tip = object.point_to_world(anchor + axis * long);
        let lag = object.vector_from_world(tip.map(|place| place.lag(jiggle.frequency, jiggle.damping, limit)));
        let offset = vertex.position - anchor;
        // What reaches far past the free end lags no more than it.
        let (along, stretch) = ((offset.dot(axis) * (1.0 / long)).abs().min(1.2), lag.dot(axis));
        // What it gains in length it loses in width.
        vertex.position += lag.reject(axis) * along.squared() + axis * stretch * along - offset.reject(axis) * (stretch * 0.5 / long);
        vertex.resolve(long * 2.0);
    }
}
