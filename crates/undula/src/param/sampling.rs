//! How a map is laid on a mesh's UVs.

use glam::Vec2;

use crate::expr::Scalar;

/// What lies beyond a picture's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "bevy", derive(serde::Serialize, serde::Deserialize))]
pub enum Wrap {
    /// The picture again.
    #[default]
    Repeat,
    /// Its edge.
    Clamp,
    /// Its mirror image.
    Mirror,
}

/// A map is read at `uv * scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    /// How often it fits across the UVs.
    pub scale: Vec2,
    /// How far it is shifted, in pictures.
    pub offset: Vec2,
    /// Along U and V.
    pub wrap: [Wrap; 2],
}

impl Default for Sampling {
    fn default() -> Self {
        Sampling { scale: Vec2::ONE, offset: Vec2::ZERO, wrap: [Wrap::Repeat; 2] }
    }
}

impl Sampling {
    /// Where a sampler that repeats must read. It stays half a texel inside an edge that does not repeat, or the
    /// filter would take in the opposite one.
    pub(super) fn place(&self, uv: Vec2, half_texel: Vec2) -> Vec2 {
        let placed = uv * self.scale + self.offset;
        Vec2::from([0, 1].map(|axis| {
            let inside = match self.wrap[axis] {
                Wrap::Repeat => return placed[axis],
                Wrap::Clamp => placed[axis],
                Wrap::Mirror => 1.0 - (placed[axis].rem_euclid(2.0) - 1.0).abs(),
            };
            inside.max(half_texel[axis]).min(1.0 - half_texel[axis])
        }))
    }
}

/// A [`Sampling`] inside an effect.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TracedSampling {
    scale: [Scalar; 2],
    offset: [Scalar; 2],
    half_texel: [Scalar; 2],
    wrap: [Wrap; 2],
}

impl TracedSampling {
    /// Claims the inputs for the scale, the offset and half a texel.
    pub(super) fn new(wrap: [Wrap; 2]) -> Self {
        let [scale, offset, half_texel] = ["scale", "offset", "half_texel"].map(Scalar::inputs);
        TracedSampling { scale, offset, half_texel, wrap }
    }

    /// As [`Sampling::place`].
    pub(crate) fn place(&self, uv: [Scalar; 2]) -> [Scalar; 2] {
        [0, 1].map(|axis| {
            let placed = uv[axis] * self.scale[axis] + self.offset[axis];
            let inside = match self.wrap[axis] {
                Wrap::Repeat => return placed,
                Wrap::Clamp => placed,
                Wrap::Mirror => 1.0 - ((placed * 0.5).fract() * 2.0 - 1.0).abs(),
            };
            inside.clamp(self.half_texel[axis], 1.0 - self.half_texel[axis])
        })
    }
}
