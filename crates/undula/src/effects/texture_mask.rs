use crate::expr::{Scalar, fractal_noise};
use crate::param::Map;
use crate::{Effect, Spot, effect};

effect! {
    /// Limits the effect before it by a picture.
    pub struct TextureMask as "texture_mask", Mask in Object {
        /// Its red is read. Unset: soft patches, which need no UVs.
        map: Option<Map> = None;
        /// The value at which half of the effect acts.
        threshold: f32 = 0.5 => range(0.0, 1.0);
        /// The range of values over which it fades in. With the defaults, the value is the effect's share.
        softness: f32 = 1.0 => range(0.0, 1.0);
    }
}

impl Effect for TextureMask {
    fn weight(mask: &Self::Traced, spot: &mut Spot) -> Scalar {
        let (position, size) = (spot.position - spot.object.center, spot.object.size);
        let patches = || fractal_noise(position * (3.5 / size), Scalar::ZERO, 1).smoothstep(-0.35, 0.35);
        let value = mask.map.map_or_else(patches, |map| spot.sample(map));
        spot.resolve(size * 0.3);
        super::color_mask::levels(value, mask.threshold, mask.softness)
    }
}
