use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub};

use super::recording;
use crate::graph::{Attribute, Axis, Id, Mark, Math, Op, Rate};

/// A traced number.
#[derive(Clone, Copy, Debug)]
pub struct Scalar(pub(crate) Id);

/// Small enough to vanish beside real data, large enough to divide by and square.
pub const TINY: f32 = 1e-15;

impl From<f32> for Scalar {
    fn from(value: f32) -> Self {
        Scalar(recording(|r| r.graph.constant(value)))
    }
}

impl Scalar {
    /// Zero.
    pub const ZERO: Scalar = Scalar(Id::ZERO);
    /// One.
    pub const ONE: Scalar = Scalar(Id::ONE);

    pub(super) fn math<const N: usize>(math: Math, operands: [Scalar; N]) -> Self {
        Scalar(recording(|r| r.graph.math(math, &operands.map(|operand| operand.0))))
    }

    /// The sine of an angle in radians.
    pub fn sin(self) -> Self {
        Self::math(Math::Sin, [self])
    }

    /// The cosine of an angle in radians.
    pub fn cos(self) -> Self {
        Self::math(Math::Cos, [self])
    }

    /// `sin(x) / x`, which is 1 at 0.
    pub fn sinc(self) -> Self {
        // Near 0 a GPU's sine is too rough to divide.
        let (square, is_large) = (self.min(0.5).max(-0.5).squared(), self.abs() - 0.5);
        let series = 1.0 + square * (-1.0 / 6.0 + square * (1.0 / 120.0 - square * (1.0 / 5040.0)));
        is_large.if_positive(self.abs().sin() / self.abs().max(0.25), series)
    }

    /// Itself times itself.
    pub fn squared(self) -> Self {
        self * self
    }

    /// An angle in degrees, as radians.
    pub fn to_radians(self) -> Self {
        self * 1f32.to_radians()
    }

    /// The square root. Zero and negative numbers give nearly zero, with no slope.
    pub fn sqrt(self) -> Self {
        Self::math(Math::Sqrt, [self.max(TINY * TINY)])
    }

    /// The nearest number between `low` and `high`.
    pub fn clamp(self, low: impl Into<Scalar>, high: impl Into<Scalar>) -> Self {
        self.max(low).min(high)
    }

    /// A positive number raised to `exponent`. Zero and negative numbers count as nearly zero.
    pub fn pow(self, exponent: impl Into<Scalar>) -> Self {
        Self::math(Math::Exp2, [Self::math(Math::Log2, [self.max(TINY)]) * exponent.into()])
    }

    /// The largest whole number that is not greater.
    pub fn floor(self) -> Self {
        Self::math(Math::Floor, [self])
    }

    /// What lies above [`floor`](Self::floor): 0 to 1.
    pub fn fract(self) -> Self {
        (self - self.floor()).within(0.0, 1.0)
    }

    /// The magnitude.
    pub fn abs(self) -> Self {
        Self::math(Math::Abs, [self])
    }

    /// −1 for negative numbers, else 1.
    pub fn sign(self) -> Self {
        (-self).if_positive(-1.0, 1.0)
    }

    /// The smaller of the two.
    pub fn min(self, other: impl Into<Scalar>) -> Self {
        Self::math(Math::Min, [self, other.into()])
    }

    /// The larger of the two.
    pub fn max(self, other: impl Into<Scalar>) -> Self {
        Self::math(Math::Max, [self, other.into()])
    }

    /// Limited to 0..=1.
    pub fn saturate(self) -> Self {
        self.clamp(0.0, 1.0)
    }

    /// `self` at `share` 0, `other` at 1.
    pub fn mix(self, other: impl Into<Scalar>, share: impl Into<Scalar>) -> Self {
        self + (other.into() - self) * share.into()
    }

    /// 0 below `start`, 1 above `end`, and an S-curve between.
    pub fn smoothstep(self, start: impl Into<Scalar>, end: impl Into<Scalar>) -> Self {
        let start = start.into();
        let t = ((self - start) * (1.0 / (end.into() - start))).saturate();
        (t * t * (3.0 - 2.0 * t)).within(0.0, 1.0)
    }

    /// `yes` where this is above zero, else `no`.
    pub fn if_positive(self, yes: impl Into<Scalar>, no: impl Into<Scalar>) -> Self {
        Self::math(Math::Select, [self, yes.into(), no.into()])
    }

    /// The same number, with a promise that it lies in `low..=high`.
    ///
    /// Bounds are worked out one operation at a time, which overestimates long formulas. A promise
    /// makes them tight and cheap; a false one gets the mesh culled while in view.
    pub fn within(self, low: impl Into<Scalar>, high: impl Into<Scalar>) -> Self {
        let operands = [self.0, low.into().0, high.into().0];
        Scalar(recording(|r| r.graph.mark(Mark::Within, &operands)))
    }

    /// The angle that turns at this speed, in radians per second, wrapped to one turn.
    ///
    /// The clock adds it up in `f64`, so a change of speed never makes it jump.
    ///
    /// # Panics
    /// If the speed depends on the vertex or on another phase.
    pub fn phase(self) -> Self {
        recording(|r| {
            assert!(r.graph.rate(self.0) <= Rate::Object, "a phase's speed must come from parameters alone");
            let known = r
                .phases
                .iter()
                .copied()
                .find(|id| r.graph.node(*id).args[0] == self.0 && r.clock_keys[id].depth == r.depth);
            Scalar(known.unwrap_or_else(|| {
                let id = r.insert_clocked(Op::Phase, &[self.0]);
                r.phases.push(id);
                id
            }))
        })
    }

    /// How far a mass on a spring trails behind this number as it changes, at most `limit` either way.
    ///
    /// `frequency` is in hertz, and `damping` runs from 0 (rings for ever) to 1 (no overshoot).
    ///
    /// # Panics
    /// If any of the four depends on the vertex or on the clock.
    pub fn lag(self, frequency: Scalar, damping: Scalar, limit: Scalar) -> Self {
        let inputs = [self, frequency, damping, limit].map(|input| input.0);
        let lag = recording(|r| {
            assert!(inputs.iter().all(|&id| r.graph.rate(id) <= Rate::Object), "a spring must hang from the object");
            let id = r.insert_clocked(Op::Lag, &[]);
            r.springs.push((id, inputs));
            id
        });
        Scalar(lag).clamp(-limit, limit)
    }

    /// The next numbers of the parameter that is being traced.
    pub(crate) fn inputs<const N: usize>(part: &'static str) -> [Self; N] {
        recording(|r| {
            let (param, first) = (r.params.len().saturating_sub(1), r.input_count as usize);
            r.inputs.push(super::InputGroup { param, part, range: first..first + N });
        });
        std::array::from_fn(|_| Self::input())
    }

    /// The object's next number.
    pub(crate) fn input() -> Self {
        recording(|r| {
            r.input_count += 1;
            Scalar(r.graph.insert(Op::Input(r.input_count - 1), &[]))
        })
    }

    pub(crate) fn attribute(attribute: Attribute, component: usize) -> Self {
        Scalar(recording(|r| r.graph.insert(Op::Attribute(attribute, component as u8), &[])))
    }

    pub(crate) fn marked(self, mark: Mark) -> Self {
        Scalar(recording(|r| r.graph.mark(mark, &[self.0])))
    }

    /// The pixel's `field` on a GPU, and this number on the CPU.
    pub(crate) fn provided_as(self, field: &'static str) -> Self {
        Scalar(recording(|r| r.graph.insert(Op::Mark(Mark::Provided(field)), &[self.0])))
    }

    pub(crate) fn derivative(self, axis: Axis) -> Self {
        Scalar(recording(|r| r.graph.derivative(self.0, axis)))
    }
}

macro_rules! operators {
    ($($Trait:ident $method:ident),*) => {$(
        impl $Trait for Scalar {
            type Output = Scalar;
            fn $method(self, other: Scalar) -> Scalar {
                Scalar::math(Math::$Trait, [self, other])
            }
        }

        impl $Trait<f32> for Scalar {
            type Output = Scalar;
            fn $method(self, other: f32) -> Scalar {
                self.$method(Scalar::from(other))
            }
        }

        impl $Trait<Scalar> for f32 {
            type Output = Scalar;
            fn $method(self, other: Scalar) -> Scalar {
                Scalar::from(self).$method(other)
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Scalar {
    type Output = Scalar;
    fn neg(self) -> Scalar {
        Scalar::math(Math::Neg, [self])
    }
}

impl AddAssign for Scalar {
    fn add_assign(&mut self, other: Scalar) {
        *self = *self + other;
    }
}

impl MulAssign for Scalar {
    fn mul_assign(&mut self, other: Scalar) {
        *self = *self * other;
    }
}
