use super::{Scalar, TINY, Vector};
use crate::graph::{Axis, Side};

/// A traced 3×3 matrix, by columns.
#[derive(Clone, Copy)]
pub(crate) struct Matrix(pub(crate) [Vector; 3]);

impl Matrix {
    pub(crate) const IDENTITY: Matrix = Matrix([Vector::X, Vector::Y, Vector::Z]);

    /// How `point` changes along each axis of the undeformed mesh.
    pub(crate) fn jacobian(point: Vector, side: Side) -> Self {
        Matrix([0, 1, 2].map(|axis| point.map(|component| component.derivative(Axis::Mesh(axis, side)))))
    }

    pub(crate) fn times(self, v: Vector) -> Vector {
        self.0[0] * v.x + self.0[1] * v.y + self.0[2] * v.z
    }

    pub(crate) fn after(self, first: Matrix) -> Self {
        Matrix(first.0.map(|column| self.times(column)))
    }

    pub(crate) fn transposed(self) -> Self {
        Matrix([0, 1, 2].map(|row| Vector::from_fn(|column| self.0[column].to_array()[row])))
    }

    /// The inverse transpose times the determinant. It carries normals, even where a scale is zero.
    pub(crate) fn cofactor(self) -> Self {
        Matrix([0, 1, 2].map(|i| self.0[(i + 1) % 3].cross(self.0[(i + 2) % 3])))
    }

    pub(crate) fn determinant(self) -> Scalar {
        self.0[0].dot(self.cofactor().0[0])
    }

    /// Carries normals and keeps them pointing outward under a mirroring.
    pub(crate) fn for_normals(self) -> Self {
        let sign = self.determinant().sign();
        Matrix(self.cofactor().0.map(|column| column * sign))
    }

    /// All zero if there is no inverse.
    pub(crate) fn inverse(self) -> Self {
        let determinant = self.determinant();
        let scale = (determinant.abs() - TINY * TINY).if_positive(1.0 / determinant.abs().max(TINY * TINY), 0.0)
            * determinant.sign();
        Matrix(self.cofactor().transposed().0.map(|column| column * scale))
    }
}

/// A traced affine transform.
#[derive(Clone, Copy)]
pub(crate) struct Transform {
    pub(crate) matrix: Matrix,
    pub(crate) translation: Vector,
}

impl Transform {
    pub(crate) const IDENTITY: Transform = Transform { matrix: Matrix::IDENTITY, translation: Vector::ZERO };

    /// From twelve numbers, column by column.
    pub(crate) fn from_fn(mut entry: impl FnMut(usize) -> Scalar) -> Self {
        let [x, y, z, translation] = [0, 3, 6, 9].map(|start| Vector::from_fn(|row| entry(start + row)));
        Transform { matrix: Matrix([x, y, z]), translation }
    }

    pub(crate) fn point(self, point: Vector) -> Vector {
        self.matrix.times(point) + self.translation
    }

    pub(crate) fn after(self, first: Transform) -> Self {
        Transform { matrix: self.matrix.after(first.matrix), translation: self.point(first.translation) }
    }

    pub(crate) fn inverse(self) -> Self {
        let matrix = self.matrix.inverse();
        Transform { matrix, translation: -matrix.times(self.translation) }
    }
}
