//! A vertex on its way through the stack.

use super::space::{Object, Spaces};
use crate::Space;
use crate::expr::{FieldSource, Matrix, Scalar, Vector, recording};
use crate::graph::{Attribute, Axis, Mark, Op, Side};
use crate::mesh::surface::SLOPE_CHANNELS;
use crate::param::TracedMap;

/// Edges to a wavelength. With 24, a sine's crest is within 1% of its height.
const EDGES_PER_WAVE: f32 = 24.0;

/// What [`Effect::deform`](crate::Effect::deform) works on.
pub struct Vertex {
    /// Where earlier effects left it, in the effect's space. Change it to move the vertex.
    pub position: Vector,
    /// The object that it belongs to.
    pub object: Object,
    space: Space,
    pub(crate) spaces: Spaces,
    /// The undeformed position in object space.
    pub(crate) rest: Vector,
    /// Displacements so far. They stay apart because a flattened object has no way back from the world.
    pub(crate) object_offset: Vector,
    pub(crate) world_offset: Vector,
    strength: Scalar,
    pub(crate) max_edge: Option<Scalar>,
}

impl Vertex {
    /// The unit normal as earlier effects left it, averaged over all vertices at this position, so
    /// that moving along it keeps hard edges and seams closed.
    pub fn normal(&self) -> Vector {
        let from_mesh = self.spaces.mesh_to(self.space);
        let rest = rest_normal(from_mesh);
        let offset = self.offset_in(self.space);
        if offset.is_zero() {
            return rest;
        }
        let gradient = Matrix::jacobian(offset, Side::Shared).after(from_mesh.inverse());
        let stretch = Matrix(std::array::from_fn(|i| Matrix::IDENTITY.0[i] + gradient.0[i]));
        // The length is 1, but its slope is not 0: across a flat face between hard edges, it keeps the face flat.
        let bent = stretch.cofactor().times(rest).normalize() * rest.length();
        bent.map(|component| component.marked(Mark::FirstOrder).within(-1.0, 1.0))
    }

    /// The map's red, 0..=1, averaged over all vertices at this position.
    pub fn sample(&self, map: TracedMap) -> Scalar {
        FieldSource::from(map).at_vertex()
    }

    /// 1 where the mesh at rest is open toward `direction`, and 0 where it shelters itself.
    ///
    /// The direction must come from parameters and the object alone. It counts in steps of about 7°.
    pub fn exposure(&self, direction: Vector) -> Scalar {
        FieldSource::exposure(&self.object, direction).at_vertex()
    }

    /// The effect's strength times its masks, for an effect that applies them itself.
    ///
    /// Otherwise they scale the finished offset, which cuts the corner of a turn.
    pub fn take_strength(&mut self) -> Scalar {
        std::mem::replace(&mut self.strength, Scalar::ONE)
    }

    /// Asks for a mesh fine enough to show a wave of this length, where the mesh is subdivided automatically.
    ///
    /// The length must come from parameters and the object alone.
    pub fn resolve(&mut self, wavelength: Scalar) {
        self.resolve_share(wavelength / self.object.size);
    }

    /// The same for a wavelength that is given as a share of the object's size.
    pub(crate) fn resolve_share(&mut self, wavelength: Scalar) {
        let edge = wavelength / EDGES_PER_WAVE;
        self.max_edge = Some(self.max_edge.map_or(edge, |finest| finest.min(edge)));
    }

    pub(crate) fn at_rest(spaces: Spaces) -> Self {
        let rest = spaces.object_from_mesh.point(Vector::from_fn(|i| Scalar::attribute(Attribute::Position, i)));
        Vertex {
            position: rest,
            object: spaces.object(Space::Object),
            space: Space::Object,
            spaces,
            rest,
            object_offset: Vector::ZERO,
            world_offset: Vector::ZERO,
            strength: Scalar::ONE,
            max_edge: None,
        }
    }

    /// The same vertex for the effects of an object around its own. Claims the inputs of that object's placement.
    pub(crate) fn for_enclosing(&self) -> Self {
        let (spaces, enclosing_from_object) = self.spaces.trace_enclosing();
        // Bounds are worked out from the range of `self.rest`, so the new rest position must follow from that node.
        let rest = enclosing_from_object.point(self.rest);
        Vertex { rest, world_offset: self.offset_in(Space::World), ..Self::at_rest(spaces) }
    }

    /// Takes over the movement of a vertex that [`for_enclosing`](Self::for_enclosing) gave.
    pub(crate) fn follow(&mut self, enclosing: &Vertex) {
        self.object_offset = Vector::ZERO;
        self.world_offset = enclosing.offset_in(Space::World);
    }

    /// Runs one effect, and returns whether it moves anything.
    pub(crate) fn apply(
        &mut self,
        space: Space,
        strength: Scalar,
        weight: Scalar,
        deform: impl FnOnce(&mut Vertex),
    ) -> bool {
        let start = self.position_in(space);
        (self.position, self.object, self.space) = (start, self.spaces.object(space), space);
        self.strength = strength * weight;
        deform(self);
        // Rounding must not let an effect that took its strength act at 0.
        let share = if self.strength.0 == Scalar::ONE.0 { strength.abs().if_positive(1.0, 0.0) } else { self.strength };
        let moved = (self.position - start) * share;
        *(if space == Space::World { &mut self.world_offset } else { &mut self.object_offset }) += moved;
        !moved.is_zero()
    }

    pub(crate) fn position_in(&self, space: Space) -> Vector {
        self.spaces.object_to(space).point(self.rest + self.object_offset)
            + self.spaces.world_to(space).matrix.times(self.world_offset)
    }

    pub(crate) fn offset_in(&self, space: Space) -> Vector {
        self.spaces.object_to(space).matrix.times(self.object_offset)
            + self.spaces.world_to(space).matrix.times(self.world_offset)
    }
}

pub(crate) fn surface(channel: usize) -> Scalar {
    Scalar::attribute(Attribute::Surface, channel)
}

fn lobe(index: usize) -> Vector {
    Vector::from_fn(|i| surface(4 * index + i))
}

/// Above zero where faces with different normals meet.
fn hardness() -> Scalar {
    lobe(1).dot(lobe(1))
}

/// Gives a value from the mesh its slope across the vertex's own face.
pub(crate) fn with_slope(value: Scalar, slope: Vector) -> Scalar {
    let shared = slope.map(|own| hardness().if_positive(0.0, own));
    Scalar(recording(|r| {
        let id = r.graph.insert(Op::Mark(Mark::Held), &[value.0]);
        for (side, slope) in [(Side::Own, slope), (Side::Shared, shared)] {
            (0..).zip(slope.ids()).for_each(|(axis, slope)| r.graph.set_derivative(id, Axis::Mesh(axis, side), slope));
        }
        id
    }))
}

/// The shared normal of the undeformed mesh, as if `from_mesh` had been applied to the mesh first.
fn rest_normal(from_mesh: Matrix) -> Vector {
    let carry = from_mesh.for_normals();
    let unmoved = from_mesh.0.map(Vector::ids) == Matrix::IDENTITY.0.map(Vector::ids);
    // An uneven scale turns each face's normal differently, so they are averaged only afterwards.
    let carried = |i| if unmoved { lobe(i) } else { carry.times(lobe(i)).normalize() * lobe(i).length() };
    let normal = (carried(0) + carried(1) + carried(2)).normalize();
    let turn = Matrix(from_mesh.0.map(Vector::normalize));
    let slopes = Matrix(SLOPE_CHANNELS.map(|channels| {
        let slope = Vector::from_fn(|i| surface(channels[i]));
        let stretched = carry.times(slope) * (1.0 / carry.times(lobe(0)).length());
        let smooth = stretched - normal * normal.dot(stretched);
        turn.times(slope).zip(smooth, |hard, smooth| hardness().if_positive(hard, smooth))
    }));
    let by_component = slopes.transposed().0;
    Vector::from_fn(|i| with_slope(normal.to_array()[i], by_component[i]).within(-1.0, 1.0))
}
