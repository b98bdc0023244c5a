//! The primitive operations, and the one definition of what each computes.

use std::f32::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, PI};

/// Arithmetic on up to three numbers. Everything an effect does is composed of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Math {
    Add,
    Sub,
    Mul,
    Div,
    Neg,
    Abs,
    Min,
    Max,
    Sqrt,
    Floor,
    Sin,
    Cos,
    Exp2,
    Log2,
    /// Scrambles two whole numbers into a whole number below 2^21, bit for bit alike on every device.
    Hash,
    /// `if a > 0 { b } else { c }`.
    Select,
}

/// Odd multipliers that spread the bits of [`Math::Hash`].
pub(crate) const HASH_FACTORS: [u32; 3] = [0x9e37_79b1, 0x85eb_ca6b, 0x2c1b_3c6d];

/// Adding 1.5 · 2^23 leaves a number's nearest integer in the low bits of the sum.
const ROUNDER: f32 = 12_582_912.0;

impl Math {
    pub(crate) fn arity(self) -> usize {
        use Math::*;
        match self {
            Neg | Abs | Sqrt | Floor | Sin | Cos | Exp2 | Log2 => 1,
            Add | Sub | Mul | Div | Min | Max | Hash => 2,
            Select => 3,
        }
    }

    /// Free of branches and calls where it matters, so that a loop over it vectorises.
    #[inline(always)]
    pub(crate) fn apply(self, a: f32, b: f32, c: f32) -> f32 {
        match self {
            Math::Add => a + b,
            Math::Sub => a - b,
            Math::Mul => a * b,
            Math::Div => a / b,
            Math::Neg => -a,
            Math::Abs => a.abs(),
            Math::Min => pick(a < b, a, b),
            Math::Max => pick(a > b, a, b),
            Math::Sqrt => a.sqrt(),
            Math::Floor => a.floor(),
            Math::Sin => shifted_sine(a, 0.0),
            Math::Cos => shifted_sine(a, 0.5),
            Math::Exp2 => exp2(a),
            Math::Log2 => log2(a),
            Math::Hash => hash(a, b),
            Math::Select => pick(a > 0.0, b, c),
        }
    }
}

#[inline(always)]
fn pick(condition: bool, yes: f32, no: f32) -> f32 {
    if condition { yes } else { no }
}

/// `sin(x + shift·π)`, within 2e-7 plus the rounding of `x`.
#[inline(always)]
fn shifted_sine(x: f32, shift: f32) -> f32 {
    // π in two parts; the first has few enough bits to multiply exactly.
    const PI_HIGH: f32 = 3.140_625;
    const PI_LOW: f32 = (std::f64::consts::PI - PI_HIGH as f64) as f32;
    let rounded = (x * FRAC_1_PI + shift) + ROUNDER;
    let half_turns = (rounded - ROUNDER) - shift;
    let r = (x - half_turns * PI_HIGH) - half_turns * PI_LOW;
    // Huge arguments reduce badly; this keeps their result a sine of something.
    let r = pick(r.abs() < 0.51 * PI, r, 0.0);
    let r2 = r * r;
    let series =
        -1.0 / 6.0 + r2 * (1.0 / 120.0 + r2 * (-1.0 / 5040.0 + r2 * (1.0 / 362_880.0 - r2 * (1.0 / 39_916_800.0))));
    f32::from_bits((r + r * r2 * series).to_bits() ^ (rounded.to_bits() << 31))
}

/// Within 3e-7 of its size, and 0 below 2^−126.
#[inline(always)]
fn exp2(x: f32) -> f32 {
    let rounded = pick(x > -127.0, pick(x < 127.0, x, 127.0), -127.0) + ROUNDER;
    let r = pick(x.abs() < 127.0, x - (rounded - ROUNDER), 0.0) * LN_2;
    let series =
        1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0))))));
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

/// For a positive, normal number.
#[inline(always)]
fn log2(x: f32) -> f32 {
    // The exponent that leaves a mantissa between √½ and √2.
    let exponent = (x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32) >> 23;
    let mantissa = f32::from_bits(x.to_bits().wrapping_sub((exponent as u32) << 23));
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let s2 = s * s;
    let log = exponent as f32 + s * (2.0 / LN_2) * (1.0 + s2 * (1.0 / 3.0 + s2 * (0.2 + s2 * (1.0 / 7.0))));
    pick(x > 0.0, log, f32::NAN)
}

#[inline(always)]
fn hash(a: f32, b: f32) -> f32 {
    let whole = |x: f32| (x + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits());
    let [first, second, third] = HASH_FACTORS;
    let h = whole(a).wrapping_mul(first) ^ whole(b).wrapping_add(1).wrapping_mul(second);
    let h = (h ^ (h >> 15)).wrapping_mul(third);
    (h >> 11) as i32 as f32
}

#[cfg(test)]
mod tests {
    use super::Math;

    #[test]
    fn exp2_and_log2_match_f64() {
        for step in -100_000..100_000 {
            let x = step as f32 * 1e-3;
            let power = f64::from(x).exp2();
            assert!((f64::from(Math::Exp2.apply(x, 0.0, 0.0)) / power - 1.0).abs() < 3e-7, "exp2 {x}");
            assert!((Math::Log2.apply(power as f32, 0.0, 0.0) - x).abs() < 3e-7 * x.abs().max(1.0), "log2 {power}");
        }
        assert_eq!(Math::Exp2.apply(-1e9, 0.0, 0.0), 0.0);
    }

    #[test]
    fn sine_and_cosine_match_f64() {
        for step in -200_000..200_000 {
            let x = step as f32 * 1e-3;
            let (sin, cos) = f64::from(x).sin_cos();
            assert!((f64::from(Math::Sin.apply(x, 0.0, 0.0)) - sin).abs() < 1e-6, "sin {x}");
            assert!((f64::from(Math::Cos.apply(x, 0.0, 0.0)) - cos).abs() < 1e-6, "cos {x}");
        }
        assert!(Math::Sin.apply(1e30, 0.0, 0.0).abs() <= 1.0);
    }
}
