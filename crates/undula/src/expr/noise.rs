use super::{Scalar, Vector, recording};
use crate::graph::Math;
use crate::graph::noise::Number;

/// Smooth gradient noise with features one unit apart. It averages 0 and seldom leaves −1..1.
///
/// `seed` is a whole number below four million; each gives another pattern.
pub fn noise(point: Vector, seed: Scalar) -> Scalar {
    let inputs = [point.x, point.y, point.z, seed];
    let formulas = crate::graph::noise::noise(inputs).map(|formula| formula.0);
    let value = recording(|r| r.graph.call_noise(inputs.map(|input| input.0), formulas))[0];
    (Scalar(value) * 3.0).within(-4.5, 4.5)
}

/// A number from 0 to 1 that is scrambled from two whole numbers.
pub(crate) fn random(a: Scalar, b: Scalar) -> Scalar {
    const HASHES: f32 = (1 << 21) as f32;
    a.hash(b) * (1.0 / HASHES)
}

impl Number for Scalar {
    fn floor(self) -> Self {
        Scalar::floor(self)
    }
    fn hash(self, other: Self) -> Self {
        Scalar::math(Math::Hash, [self, other])
    }
}

/// `octaves` layers of [`noise`], each about twice as fine and half as strong as the last.
pub fn fractal_noise(point: Vector, seed: Scalar, octaves: u8) -> Scalar {
    (0..i32::from(octaves)).fold(Scalar::ZERO, |sum, octave| {
        // An uneven step and a shift keep the layers' lattices, where noise is zero, from lining up.
        let layer = point * 2.13f32.powi(octave) + Vector::ONE * (0.37 + 5.21 * octave as f32);
        sum + noise(layer, seed) * 0.5f32.powi(octave)
    })
}
