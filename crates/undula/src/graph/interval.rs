//! Interval arithmetic: the range of a result, given the ranges of its operands.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::Vec4;

use super::Math;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub(crate) low: f32,
    pub(crate) high: f32,
}

/// Relative padding after each operation: several roundings' worth.
const ROUNDING: f32 = 4.0 * f32::EPSILON;
/// WGSL allows a GPU's sine this absolute error.
const SINE_ERROR: f32 = 1.0 / 2048.0;

impl Interval {
    pub(crate) const ANY: Interval = Interval::new(f32::NEG_INFINITY, f32::INFINITY);

    pub(crate) const fn new(low: f32, high: f32) -> Self {
        Interval { low, high }
    }

    pub(crate) const fn exactly(value: f32) -> Self {
        Interval::new(value, value)
    }

    #[inline(always)]
    pub(crate) fn apply(math: Math, a: Self, b: Self, c: Self) -> Self {
        let rising = |f: fn(f32) -> f32| Interval::new(f(a.low), f(a.high));
        let result = match math {
            Math::Add => a.plus(b),
            Math::Sub => Interval::new(a.low - b.high, a.high - b.low),
            Math::Mul => a.times(b),
            Math::Div if b.low > 0.0 || b.high < 0.0 => a.times(Interval::new(1.0 / b.high, 1.0 / b.low)),
            Math::Div => Self::ANY,
            Math::Neg => Interval::new(-a.high, -a.low),
            Math::Abs => Interval::new(a.low.max(-a.high).max(0.0), a.high.max(-a.low)),
            Math::Min => Interval::new(a.low.min(b.low), a.high.min(b.high)),
            Math::Max => Interval::new(a.low.max(b.low), a.high.max(b.high)),
            Math::Sqrt => rising(|x| x.max(0.0).sqrt()),
            Math::Floor => rising(f32::floor),
            Math::Exp2 => rising(f32::exp2),
            Math::Log2 => rising(|x| x.max(0.0).log2()),
            Math::Sin => a.sine(),
            Math::Cos => Interval::new(a.low + FRAC_PI_2, a.high + FRAC_PI_2).sine(),
            Math::Hash => Interval::new(0.0, (1 << 21) as f32),
            Math::Select if a.low > 0.0 => b,
            Math::Select if a.high <= 0.0 => c,
            Math::Select => Interval::new(b.low.min(c.low), b.high.max(c.high)),
        };
        let padded =
            Interval::new(result.low - result.low.abs() * ROUNDING, result.high + result.high.abs() * ROUNDING);
        if padded.low <= padded.high { padded } else { Self::ANY }
    }

    fn plus(self, other: Self) -> Self {
        Interval::new(self.low + other.low, self.high + other.high)
    }

    fn times(self, other: Self) -> Self {
        let ends = Vec4::new(self.low, self.low, self.high, self.high)
            * Vec4::new(other.low, other.high, other.low, other.high);
        // Zero times an unbounded end is zero, not NaN.
        let ends = Vec4::select(ends.is_nan_mask(), Vec4::ZERO, ends);
        Interval::new(ends.min_element(), ends.max_element())
    }

    fn sine(self) -> Self {
        let reaches = |angle: f32| self.low.abs() > 1e3 || ((self.low - angle) / TAU).ceil() * TAU + angle <= self.high;
        let ends = || [self.low, self.high].map(|end| Math::Sin.apply(end, 0.0, 0.0));
        let low = if reaches(1.5 * PI) { -1.0 } else { ends()[0].min(ends()[1]) };
        let high = if reaches(FRAC_PI_2) { 1.0 } else { ends()[0].max(ends()[1]) };
        Interval::new(low - SINE_ERROR, high + SINE_ERROR)
    }
}

#[cfg(test)]
mod tests {
    use super::{Interval, Math, Math::*};

    #[test]
    fn every_operation_contains_its_samples() {
        let all: [Math; 16] = [Add, Sub, Mul, Div, Neg, Abs, Min, Max, Sqrt, Floor, Sin, Cos, Exp2, Log2, Hash, Select];
        let mut random = fastrand::Rng::with_seed(1);
        for math in all {
            for _ in 0..5000 {
                let [a, b, c] = [(); 3].map(|()| {
                    let (low, width) = (random.f32() * 20.0 - 10.0, random.f32().powi(3) * 10.0);
                    (Interval::new(low, low + width), low + width * random.f32())
                });
                let (range, value) = (Interval::apply(math, a.0, b.0, c.0), math.apply(a.1, b.1, c.1));
                assert!(value.is_nan() || (range.low..=range.high).contains(&value), "{math:?} of {a:?}, {b:?}, {c:?}");
            }
        }
    }
}
