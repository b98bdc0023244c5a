use std::f32::consts::TAU;

use crate::expr::TINY;
use crate::{Effect, Vertex, choice, effect};

choice! {
    /// How [`ManualWave`] continues past its first tile.
    pub enum Repeat {
        /// Reflected at each border, so the surface is continuous.
        Mirror = "mirror",
        /// Started afresh at each border, which leaves a cliff there.
        Wrap = "wrap",
    }
}

effect! {
    /// A saddle-shaped wave with no clock: you move it by setting `cycle`.
    pub struct ManualWave as "manual_wave", Deform in Object {
        /// The place in the cycle; 0 and 1 give the same shape.
        cycle: f32 = 0.0;
        /// From trough to crest. Unset: 10% of the object's size.
        height: Option<f32> = None => unit("m");
        /// The width of one tile along X. Unset: the object's size.
        size_x: Option<f32> = None => unit("m").positive();
        /// The square root of the wavelength along Z, at a tile's border. Unset: half the square root of the object's size.
        size_z: Option<f32> = None => unit("√m").positive();
        /// How the wave continues past its first tile.
        repeat: Repeat = Repeat::Mirror;
    }
}

impl Effect for ManualWave {
    fn deform(wave: &Self::Traced, vertex: &mut Vertex) {
        let size = vertex.object.size;
        let size_x = wave.size_x.or(size).max(TINY);
        let size_z = wave.size_z.or(size.sqrt() * 0.5);
        let wavelength = (size_z * size_z).max(TINY);
        let tiles = vertex.position.x / size_x;
        let across = match wave.repeat {
            Repeat::Mirror => 1.0 - (((tiles + 1.0) * 0.25).fract() * 4.0 - 2.0).abs(),
            Repeat::Wrap => tiles - tiles.sign() * tiles.abs().floor(),
        };
        let angle = wave.cycle.fract() * TAU + across * vertex.position.z * (TAU / wavelength);
        vertex.position.y += wave.height.or(size * 0.1) * 0.5 * angle.sin();
        // Along X the wave gets finer the farther it is from z = 0.
        let farthest = vertex.object.center.z.abs() + size * 0.5;
        vertex.resolve(wavelength.min(wavelength * size_x / farthest));
    }
}
