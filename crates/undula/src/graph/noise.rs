//! Gradient noise with its slope, written once for traced numbers and for the CPU's own.

use std::ops::{Add, Mul, Sub};

use super::{Id, Math};

/// What noise is made of.
pub(crate) trait Number:
    Copy + From<f32> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    fn floor(self) -> Self;
    fn hash(self, other: Self) -> Self;
}

impl Number for f32 {
    #[inline(always)]
    fn floor(self) -> Self {
        Math::Floor.apply(self, 0.0, 0.0)
    }
    #[inline(always)]
    fn hash(self, other: Self) -> Self {
        Math::Hash.apply(self, other, 0.0)
    }
}

/// One use of [`noise`] in a graph. The CPU runs it as one step, which keeps its hundreds of terms in registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NoiseCall {
    pub(crate) inputs: [Id; 4],
    pub(crate) results: [Id; 4],
}

/// A value, then its slope along x, y and z.
type Sloped<T> = [T; 4];

/// Blends two corners along one axis, by a share that has the given slope.
#[inline(always)]
fn blend<T: Number>(low: Sloped<T>, high: Sloped<T>, axis: usize, (share, slope): (T, T)) -> Sloped<T> {
    let mixed = |i: usize| low[i] + (high[i] - low[i]) * share;
    let mut blended = [mixed(0), mixed(1), mixed(2), mixed(3)];
    blended[1 + axis] = blended[1 + axis] + (high[0] - low[0]) * slope;
    blended
}

/// The quintic has no first or second derivative at 0 and 1, so no cell border shows in the shading.
#[inline(always)]
fn fade<T: Number>(t: T) -> (T, T) {
    let hump = t - t * t;
    (t * t * t * (t * (t * 6.0.into() - 15.0.into()) + 10.0.into()), hump * hump * 30.0.into())
}

#[inline(always)]
fn corner<T: Number>(bits: T, offset: [T; 3]) -> Sloped<T> {
    // Seven of the hash's 21 bits lead each component.
    let component = |scale: f32| bits * scale.into() - (bits * scale.into()).floor() - 0.5.into();
    let [x, y, z] = [bits * (1.0 / 2_097_152.0).into() - 0.5.into(), component(1.0 / 16_384.0), component(1.0 / 128.0)];
    [x * offset[0] + y * offset[1] + z * offset[2], x, y, z]
}

/// A third of the noise at a point, for a seed, and its slope.
#[inline(always)]
pub(crate) fn noise<T: Number>([x, y, z, seed]: [T; 4]) -> Sloped<T> {
    noise_in([x.floor(), y.floor(), z.floor(), seed], [x, y, z])
}

/// The same, given the lowest corner of the point's cell, and then the seed.
#[inline(always)]
pub(crate) fn noise_in<T: Number>(cell: [T; 4], [x, y, z]: [T; 3]) -> Sloped<T> {
    let (seed, one) = (cell[3], T::from(1.0));
    let [x, y, z] = [x - cell[0], y - cell[1], z - cell[2]];
    // A macro, because closures this large are not always inlined.
    macro_rules! across {
        ($axis:literal, $inside:ident, $bits:expr, |$next:ident| $corner:expr) => {{
            let ($next, far) = ($bits.hash(cell[$axis]), $bits.hash(cell[$axis] + one));
            let near = $corner;
            let ($next, $inside, weights) = (far, $inside - one, fade($inside));
            blend(near, $corner, $axis, weights)
        }};
    }
    across!(0, x, seed, |in_x| across!(1, y, in_x, |in_xy| across!(2, z, in_xy, |bits| corner(bits, [x, y, z]))))
}
