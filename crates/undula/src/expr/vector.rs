use std::ops::{Add, AddAssign, Mul, Neg, Sub};

use super::Scalar;
use crate::graph::Id;

/// Three traced numbers: a point, a direction, or a colour in linear RGB.
#[derive(Clone, Copy, Debug)]
pub struct Vector {
    /// The first component; red, in a colour.
    pub x: Scalar,
    /// The second component; green, in a colour.
    pub y: Scalar,
    /// The third component; blue, in a colour.
    pub z: Scalar,
}

impl Vector {
    /// All zero.
    pub const ZERO: Vector = Vector::splat(Scalar::ZERO);
    /// All one; white, as a colour.
    pub const ONE: Vector = Vector::splat(Scalar::ONE);
    /// One along +X.
    pub const X: Vector = Vector { x: Scalar::ONE, ..Vector::ZERO };
    /// One along +Y.
    pub const Y: Vector = Vector { y: Scalar::ONE, ..Vector::ZERO };
    /// One along +Z.
    pub const Z: Vector = Vector { z: Scalar::ONE, ..Vector::ZERO };

    /// The same number three times.
    pub const fn splat(value: Scalar) -> Self {
        Vector { x: value, y: value, z: value }
    }

    /// Built from the components 0, 1 and 2, in that order.
    pub fn from_fn(component: impl FnMut(usize) -> Scalar) -> Self {
        let [x, y, z] = std::array::from_fn(component);
        Vector { x, y, z }
    }

    /// The components in order.
    pub fn to_array(self) -> [Scalar; 3] {
        [self.x, self.y, self.z]
    }

    /// Applies `f` to each component.
    pub fn map(self, mut f: impl FnMut(Scalar) -> Scalar) -> Self {
        Self::from_fn(|i| f(self.to_array()[i]))
    }

    /// Applies `f` to each pair of components.
    pub fn zip(self, other: Vector, mut f: impl FnMut(Scalar, Scalar) -> Scalar) -> Self {
        Self::from_fn(|i| f(self.to_array()[i], other.to_array()[i]))
    }

    /// The dot product.
    pub fn dot(self, other: Vector) -> Scalar {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// The right-handed cross product.
    pub fn cross(self, other: Vector) -> Self {
        let (a, b) = (self.to_array(), other.to_array());
        Self::from_fn(|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3])
    }

    /// The Euclidean length; never quite zero, so it is safe to divide by.
    pub fn length(self) -> Scalar {
        self.dot(self).sqrt()
    }

    /// Scaled to length one. Zero stays zero.
    pub fn normalize(self) -> Self {
        (self * (1.0 / self.length())).map(|component| component.within(-1.0, 1.0))
    }

    /// Its part that is square to the unit vector `axis`.
    pub fn reject(self, axis: Vector) -> Self {
        // As a matrix, whose zeros keep bounds tight.
        let row = |i: usize| [Vector::X, Vector::Y, Vector::Z][i] - axis * axis.to_array()[i];
        Self::from_fn(|i| row(i).dot(self))
    }

    /// What is added to it by a turn of `angle` radians about the unit vector `axis`.
    pub fn turn_offset(self, axis: Vector, angle: Scalar) -> Self {
        let (sideways, half) = (axis.cross(self), angle * 0.5);
        (sideways * half.cos() + axis.cross(sideways) * half.sin()) * (2.0 * half.sin())
    }

    /// The unit vector square to `axis` that is nearest to it; if it lies along `axis`, any that is square.
    pub fn square_to(self, axis: Vector) -> Self {
        let spare = Vector::select(axis.y.abs() - 0.7, Vector::X, Vector::Y);
        let wanted = self.normalize().reject(axis);
        Vector::select(wanted.length() - 1e-3, wanted, spare.reject(axis)).normalize()
    }

    /// `yes` where `test` is above zero, else `no`.
    pub fn select(test: Scalar, yes: Vector, no: Vector) -> Self {
        yes.zip(no, |yes, no| test.if_positive(yes, no))
    }

    /// `self` at `share` 0, `other` at 1.
    pub fn mix(self, other: Vector, share: Scalar) -> Self {
        self.zip(other, |a, b| a.mix(b, share))
    }

    pub(crate) fn input(part: &'static str) -> Self {
        let [x, y, z] = Scalar::inputs(part);
        Vector { x, y, z }
    }

    pub(crate) fn ids(self) -> [Id; 3] {
        self.to_array().map(|component| component.0)
    }

    pub(crate) fn is_zero(self) -> bool {
        self.ids() == [Id::ZERO; 3]
    }
}

impl Add for Vector {
    type Output = Vector;
    fn add(self, other: Vector) -> Vector {
        self.zip(other, Scalar::add)
    }
}

impl Sub for Vector {
    type Output = Vector;
    fn sub(self, other: Vector) -> Vector {
        self.zip(other, Scalar::sub)
    }
}

/// Component by component.
impl Mul for Vector {
    type Output = Vector;
    fn mul(self, other: Vector) -> Vector {
        self.zip(other, Scalar::mul)
    }
}

impl<T: Into<Scalar>> Mul<T> for Vector {
    type Output = Vector;
    fn mul(self, factor: T) -> Vector {
        self * Vector::splat(factor.into())
    }
}

impl Neg for Vector {
    type Output = Vector;
    fn neg(self) -> Vector {
        self.map(Scalar::neg)
    }
}

impl AddAssign for Vector {
    fn add_assign(&mut self, other: Vector) {
        *self = *self + other;
    }
}
