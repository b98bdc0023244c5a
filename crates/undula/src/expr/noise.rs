use super::{Scalar, Vector};

/// Smooth gradient noise with features one unit apart. It averages 0 and seldom leaves −1..1.
///
/// `seed` is a whole number below four million; each gives another pattern.
pub fn noise(point: Vector, seed: Scalar) -> Scalar {
    let cell = point.map(Scalar::floor);
    let inside = point - cell;
    // The quintic has no first or second derivative at 0 and 1, so no cell border shows in the shading.
    let fade = inside.map(|t| t * t * t * (t * (t * 6.0 - 15.0) + 10.0));
    let corner = |x: f32, y: f32, z: f32| {
        let corner = Vector { x: x.into(), y: y.into(), z: z.into() };
        let lattice = cell + corner;
        let bits = seed.hash(lattice.x).hash(lattice.y).hash(lattice.z);
        // Seven of the hash's 21 bits lead each component.
        let gradient = Vector::from_fn(|i| (bits * 0.5f32.powi(21 - 7 * i as i32)).fract() - 0.5);
        gradient.dot(inside - corner)
    };
    let edge = |y, z| corner(0.0, y, z).mix(corner(1.0, y, z), fade.x);
    let face = |z| edge(0.0, z).mix(edge(1.0, z), fade.y);
    (face(0.0).mix(face(1.0), fade.z) * 3.0).within(-4.5, 4.5)
}

/// `octaves` layers of [`noise`], each about twice as fine and half as strong as the last.
pub fn fractal_noise(point: Vector, seed: Scalar, octaves: u8) -> Scalar {
    (0..i32::from(octaves)).fold(Scalar::ZERO, |sum, octave| {
        // An uneven step and a shift keep the layers' lattices, where noise is zero, from lining up.
        let layer = point * 2.13f32.powi(octave) + Vector::ONE * (0.37 + 5.21 * octave as f32);
        sum + noise(layer, seed) * 0.5f32.powi(octave)
    })
}
