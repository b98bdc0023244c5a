//! The mesh's, the object's and the world's coordinates, traced.

use std::ops::Range;

use crate::Space;
use crate::expr::{Matrix, Scalar, TINY, Transform, Vector};
use crate::graph::Attribute;
use crate::param::TracedMover;

/// How a mesh hangs in the world. The simpler the mount, the less code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mount {
    /// The mesh's space is the world's; the placement's transforms are ignored.
    Origin,
    /// The mesh is the whole object. Results stay in its space unless [`Program::gives_world`](crate::Program::gives_world).
    Whole,
    /// The mesh is a rigid part of its object.
    Part,
    /// Each vertex brings its own matrix to the world.
    Skinned,
}

/// The inputs that hold a placement's two transforms; its bounds come before them.
pub(crate) const TRANSFORM_INPUTS: Range<u32> = 6..30;

/// With a height below this share of its size, an object has none but for rounding.
const FLAT_SHARE: f32 = 1e-4;
/// With a height above this share of its size, an object counts as long along Y.
const UPRIGHT_SHARE: f32 = 0.7;
/// A rod is at most this share as wide as it is long.
const ROD_SHARE: f32 = 0.4;
/// A sheet is at most this share as thick as it is wide.
const SHEET_SHARE: f32 = 0.2;

/// The object that an effect is on, in the effect's space.
#[derive(Clone, Copy)]
pub struct Object {
    /// The longest side of its box at rest. Lengths that the user left unset should follow it.
    pub size: Scalar,
    /// The middle of that box.
    pub center: Vector,
    /// The unit normal of its XZ plane.
    pub up: Vector,
    /// The sides of its box, as vectors.
    sides: [Vector; 3],
    from_world: Transform,
    to_world: Transform,
    pub(crate) to_object: Matrix,
    per_world_unit: Scalar,
}

impl Object {
    /// How long its box is along a unit vector.
    pub fn span(&self, axis: Vector) -> Scalar {
        Vector::from_fn(|i| self.sides[i].dot(axis).abs()).dot(Vector::ONE)
    }

    /// The point straight under its centre where its box starts, if the unit vector `axis` is up.
    pub fn base(&self, axis: Vector) -> Vector {
        self.center - axis * (self.span(axis) * 0.5)
    }

    /// The way that it stands: Y, however wide it is. Only if it has no height at all, its longest side.
    pub fn main_axis(&self) -> Vector {
        Vector::select(self.span(Vector::Y) - self.size * FLAT_SHARE, Vector::Y, self.longest_level_axis())
    }

    /// The way that it is long: Y, unless X or Z is clearly longer.
    pub fn long_axis(&self) -> Vector {
        Vector::select(self.span(Vector::Y) - self.size * UPRIGHT_SHARE, Vector::Y, self.longest_level_axis())
    }

    /// The axis that it is most nearly round about: the normal of a sheet, the length of a rod, and else Y.
    pub fn round_axis(&self) -> Vector {
        let [x, y, z] = [Vector::X, Vector::Y, Vector::Z].map(|axis| self.span(axis));
        let length = x.max(y).max(z);
        let thickness = x.min(y).min(z);
        let width = x + y + z - length - thickness;
        let unless_sheet = Vector::select(width - length * ROD_SHARE, Vector::Y, self.long_axis());
        Vector::select(thickness - width * SHEET_SHARE, unless_sheet, self.face_axis())
    }

    /// The way that its surface mostly faces: the normal of a standing sheet, and else Y.
    pub fn face_axis(&self) -> Vector {
        let [x, y, z] = [Vector::X, Vector::Y, Vector::Z].map(|axis| self.span(axis));
        let unless_z = Vector::select(y.min(z) * SHEET_SHARE - x, Vector::X, Vector::Y);
        Vector::select(y.min(x) * SHEET_SHARE - z, Vector::Z, unless_z)
    }

    fn longest_level_axis(&self) -> Vector {
        Vector::select(self.span(Vector::Z) - self.span(Vector::X) * 1.001, Vector::Z, Vector::X)
    }

    /// The unit vector along its thinnest side: a sheet's normal.
    pub fn thin_axis(&self) -> Vector {
        let [x, y, z] = self.sides;
        let larger = |a: Vector, b: Vector| Vector::select(b.length() - a.length() * 1.001, b, a);
        larger(larger(x.cross(y), z.cross(x)), y.cross(z)).normalize()
    }

    /// A point of the effect's space, in the world.
    pub fn point_to_world(&self, point: Vector) -> Vector {
        self.to_world.point(point)
    }

    /// A world offset, in the effect's space.
    pub fn vector_from_world(&self, vector: Vector) -> Vector {
        self.from_world.matrix.times(vector)
    }

    /// A world point, in the effect's space.
    pub fn point_from_world(&self, point: Vector) -> Vector {
        self.from_world.point(point)
    }

    /// The unit normal, in the effect's space, of a surface whose world normal is given.
    pub fn normal_from_world(&self, normal: Vector) -> Vector {
        self.from_world.matrix.for_normals().times(normal).normalize()
    }

    /// A mover's centre in the effect's space, or `fixed` if there is none; and 1 unless it is missing.
    pub fn followed(&self, mover: Option<TracedMover>, fixed: Vector) -> (Vector, Scalar) {
        mover.map_or((fixed, Scalar::ONE), |mover| (self.point_from_world(mover.center), mover.present))
    }

    /// A world length, in the effect's space.
    pub fn length_from_world(&self, length: Scalar) -> Scalar {
        length * self.per_world_unit
    }
}

/// A traced [`Placement`](crate::Placement).
#[derive(Clone, Copy)]
pub(crate) struct Spaces {
    center: Vector,
    extent: Vector,
    pub(crate) world_from_object: Transform,
    pub(crate) object_from_mesh: Transform,
}

impl Spaces {
    /// Claims the first inputs, in the order that an instance writes them.
    pub(crate) fn trace(mount: Mount) -> Self {
        let [center, extent] = [(); 2].map(|()| Vector::from_fn(|_| Scalar::input()));
        let [placed, part] = [(); 2].map(|()| Transform::from_fn(|_| Scalar::input()));
        let (world_from_object, object_from_mesh) = match mount {
            Mount::Origin => (Transform::IDENTITY, Transform::IDENTITY),
            Mount::Whole => (placed, Transform::IDENTITY),
            Mount::Part => (placed, part),
            Mount::Skinned => {
                (placed, placed.inverse().after(Transform::from_fn(|i| Scalar::attribute(Attribute::Skin, i))))
            }
        };
        Spaces { center, extent, world_from_object, object_from_mesh }
    }

    /// Those of an object around this one. Claims the inputs of its placement, whose `object_from_mesh` says where
    /// this object lies in it; that is returned too.
    pub(crate) fn trace_enclosing(&self) -> (Self, Transform) {
        let enclosing = Self::trace(Mount::Part);
        let enclosing_from_object = enclosing.object_from_mesh;
        (
            Spaces { object_from_mesh: enclosing_from_object.after(self.object_from_mesh), ..enclosing },
            enclosing_from_object,
        )
    }

    pub(crate) fn object_to(&self, space: Space) -> Transform {
        match space {
            Space::Object => Transform::IDENTITY,
            Space::World => self.world_from_object,
        }
    }

    pub(crate) fn world_to(&self, space: Space) -> Transform {
        match space {
            Space::Object => self.world_from_object.inverse(),
            Space::World => Transform::IDENTITY,
        }
    }

    pub(crate) fn mesh_to(&self, space: Space) -> Matrix {
        self.object_to(space).matrix.after(self.object_from_mesh.matrix)
    }

    fn size(&self, space: Space) -> Scalar {
        let axes = self.object_to(space).matrix.0;
        let sides = Vector::from_fn(|i| axes[i].length()) * self.extent;
        sides.x.max(sides.y).max(sides.z).max(TINY)
    }

    pub(crate) fn object(&self, space: Space) -> Object {
        let transform = self.object_to(space);
        Object {
            size: self.size(space),
            center: transform.point(self.center),
            up: transform.matrix.for_normals().0[1].normalize(),
            sides: std::array::from_fn(|i| transform.matrix.0[i] * self.extent.to_array()[i]),
            from_world: self.world_to(space),
            to_world: if space == Space::World { Transform::IDENTITY } else { self.world_from_object },
            to_object: transform.matrix.inverse(),
            per_world_unit: if space == Space::World {
                Scalar::ONE
            } else {
                self.size(space) / self.size(Space::World)
            },
        }
    }
}
