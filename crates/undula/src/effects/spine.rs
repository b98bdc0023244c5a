use crate::Vertex;
use crate::expr::{Scalar, TINY, Vector};
use crate::param::Auto;

/// A vertex, measured against a stretch of an axis.
pub(super) struct Spine {
    /// The axis, as a unit vector.
    pub(super) axis: Vector,
    /// From the axis's centre to the vertex.
    pub(super) offset: Vector,
    /// How far along the axis the vertex is, held within the ends that were set.
    pub(super) along: Scalar,
    /// Where the stretch starts along the axis.
    pub(super) start: Scalar,
    /// How long it is; never zero.
    pub(super) length: Scalar,
}

impl Spine {
    pub(super) fn new(vertex: &Vertex, axis: Vector, center: Auto<Vector>, [start, end]: [Auto<Scalar>; 2]) -> Self {
        let object = vertex.object;
        let (axis, center) = (axis.normalize(), center.or(object.center));
        let (lowest, offset) = ((object.base(axis) - center).dot(axis), vertex.position - center);
        let (first, last) = (start.or(lowest), end.or(lowest + object.span(axis)));
        // An unset end holds nothing back: a skin or an earlier effect may carry vertices past the object's box.
        let along =
            offset.dot(axis).max(start.or_quietly((-1.0 / TINY).into())).min(end.or_quietly((1.0 / TINY).into()));
        Spine { axis, offset, along, start: first, length: (last - first).max(object.size * 1e-4) }
    }
}
