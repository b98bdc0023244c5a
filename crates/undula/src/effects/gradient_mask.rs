use glam::Vec3;

use crate::expr::{Scalar, TINY};
use crate::{Effect, Spot, effect};

effect! {
    /// Fades the effect before it in, from one point to another.
    pub struct GradientMask as "gradient_mask", Mask in Object {
        /// Where the effect starts. Unset: the object's base, or one end of an object with no height.
        from: Option<Vec3> = None => point();
        /// Where it is whole. Unset: the opposite side.
        to: Option<Vec3> = None => point();
        /// The share of the way between them that the fade takes, around the middle.
        softness: f32 = 1.0 => range(0.0, 1.0);
    }
}

impl Effect for GradientMask {
    fn weight(mask: &Self::Traced, spot: &mut Spot) -> Scalar {
        let (object, axis) = (spot.object, spot.object.main_axis());
        let from = mask.from.or(object.base(axis));
        let (way, half) = (mask.to.or(object.base(-axis)) - from, mask.softness.max(1e-4) * 0.5);
        spot.resolve(way.length() * mask.softness.max(0.1) * 3.0);
        (spot.position - from).dot(way * (1.0 / way.dot(way).max(TINY))).smoothstep(0.5 - half, 0.5 + half)
    }
}
