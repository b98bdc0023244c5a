use crate::expr::Scalar;
use crate::{Effect, Spot, choice, effect};

choice! {
    /// The part of a colour that [`ColorMask`] reads.
    pub enum Channel {
        /// Red.
        Red = "red",
        /// Green.
        Green = "green",
        /// Blue.
        Blue = "blue",
        /// Alpha.
        Alpha = "alpha",
    }
}

effect! {
    /// Limits the effect before it by painted vertex colours, which then do not tint the mesh.
    pub struct ColorMask as "color_mask", Mask in Object {
        /// The channel that is read. With alpha, the colours still tint.
        channel: Channel = Channel::Red;
        /// The value at which half of the effect acts.
        threshold: f32 = 0.5 => range(0.0, 1.0);
        /// The range of values over which it fades in. With the defaults, the value is the effect's share.
        softness: f32 = 1.0 => range(0.0, 1.0);
    }
}

impl Effect for ColorMask {
    fn weight(mask: &Self::Traced, spot: &mut Spot) -> Scalar {
        levels(spot.vertex_color(mask.channel as usize), mask.threshold, mask.softness)
    }
}

pub(super) fn levels(value: Scalar, threshold: Scalar, softness: Scalar) -> Scalar {
    ((value - threshold) * (1.0 / softness.max(1e-4)) + 0.5).saturate()
}
