use crate::expr::{Scalar, fractal_noise};
use crate::param::Map;
use crate::{Effect, Spot, effect};

effect! {
    /// Limits the effect before it by a picture.
    pub struct TextureMask as "texture_mask", Mask in Object {
        /// Its red is read. Unset: soft patches, which need no UVs.
        map: Option<Map> = None;
        /// The size of those patches. Unset: 29% of the object's size.
        scale: Option<f32> = None => unit("m").positive();
        /// How many layers of ever finer noise fray their edges.
        octaves: u8 = 1 => range(1.0, 8.0);
        /// The value at which half of the effect acts.
        threshold: f32 = 0.5 => range(0.0, 1.0);
        /// The range of values over which it fades in. With the defaults, the value is the effect's share.
        softness: f32 = 1.0 => range(0.0, 1.0);
    }
}

impl Effect for TextureMask {
    fn weight(mask: &Self::Traced, spot: &mut Spot) -> Scalar {
        let scale = mask.scale.or(spot.object.size / 3.5);
        let point = (spot.position - spot.object.center) * (1.0 / scale);
        let patches = || fractal_noise(point, Scalar::ZERO, mask.octaves.clamp(1, 8)).smoothstep(-0.35, 0.35);
        let value = mask.map.map_or_else(patches, |map| spot.sample(map));
        spot.resolve(scale * 1.05);
        super::color_mask::levels(value, mask.threshold, mask.softness)
    }
}
