use glam::Vec3;

use crate::expr::{Scalar, Vector};
use crate::param::Rgba;
use crate::{Effect, Params, Pixel, Vertex, effect};

effect! {
    /// Whitens and thickens the surfaces that face the sky.
    pub struct Snow as "snow", Deform in World {
        /// How far round the object snow reaches: 0 leaves none and 1 covers all.
        coverage: f32 = 0.3 => range(0.0, 1.0);
        /// The width of the snow's edge, as a range of cosines.
        softness: f32 = 0.15 => range(0.0, 1.0);
        /// How thick it lies; level ground rises by twice this. Unset: 0.6% of the object's size.
        depth: Option<f32> = None => unit("m").min(0.0);
        /// Where the snow comes from.
        direction: Vec3 = Vec3::Y => direction();
        /// Keeps it off what the model itself shelters. That is worked out for each vertex, and again when the object tilts.
        sheltered: bool = false;
        /// The snow's colour.
        color: Rgba = Rgba::hex(0xf2f6fc);
    }
}

type Traced = <Snow as Params>::Traced;

/// 1 where a surface with this normal is under snow, 0 where it is bare.
fn cover(snow: &Traced, normal: Vector, exposure: impl FnOnce() -> Scalar) -> Scalar {
    let softness = snow.softness.max(1e-3);
    let threshold = (1.0 + softness) * (1.0 - 2.0 * snow.coverage);
    let open = if snow.sheltered { exposure().smoothstep(0.25, 0.75) } else { Scalar::ONE };
    open * normal.dot(snow.direction.normalize()).smoothstep(threshold - softness, threshold + softness)
}

impl Effect for Snow {
    fn deform(snow: &Traced, vertex: &mut Vertex) {
        let depth = snow.depth.or(vertex.object.size * 0.006).max(0.0);
        let normal = vertex.normal();
        let cover = cover(snow, normal, || vertex.exposure(snow.direction));
        vertex.position += (snow.direction.normalize() + normal) * (depth * cover);
        if snow.sheltered {
            vertex.resolve(vertex.object.size * 0.35);
        }
    }

    fn shade(snow: &Traced, pixel: &mut Pixel) {
        let cover = cover(snow, pixel.normal, || pixel.exposure(snow.direction));
        pixel.color = pixel.color.mix(snow.color.rgb, cover);
        pixel.emission = pixel.emission * (1.0 - cover);
        pixel.roughness = pixel.roughness.mix(0.9, cover);
        pixel.metallic *= 1.0 - cover;
        pixel.transmission *= 1.0 - cover;
    }
}
