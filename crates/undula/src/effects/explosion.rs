use std::f32::consts::PI;

use crate::expr::{Scalar, TINY, Vector, fractal_noise};
use crate::param::{Map, Ramp, Rgba};
use crate::{Effect, Object, Params, Pixel, Vertex, effect};

effect! {
    /// A boiling fireball. Raising `ramp_offset` cools it to smoke and burns it away.
    pub struct Explosion as "explosion", Deform in Object {
        /// How far the billows swell. Unset: 12% of the object's size.
        amount: Option<f32> = None => unit("m");
        /// How fast they boil.
        speed: f32 = PI => unit("rad/s");
        /// Its red drives the billows and the colour. Unset: seamless 3D noise.
        noise_map: Option<Map> = None;
        /// The size of the 3D noise's largest features. Unset: 40% of the object's size.
        noise_scale: Option<f32> = None => unit("m").positive();
        /// Picks the 3D noise's pattern.
        seed: u16 = 0;
        /// The colour and emission for each noise value, from hot at 0 to cold at 1.
        ramp: Ramp = fire();
        /// Added to the noise value before the ramp and the clip.
        ramp_offset: f32 = 0.0 => range(-1.0, 1.0);
        /// Pixels whose place on the ramp is above this are discarded.
        clip_range: f32 = 0.95 => range(0.0, 1.0);
        /// Multiplies the emission. Above 1 it feeds a camera's bloom.
        glow: f32 = 1.0 => min(0.0);
    }
}

type Traced = <Explosion as Params>::Traced;

/// White-hot to smoke.
fn fire() -> Ramp {
    let stops = [(0.1, 0xfffbe6), (0.27, 0xffd23c), (0.41, 0xf5800f), (0.54, 0x8f2406), (0.68, 0x241310), (0.9, 0x171616)];
    Ramp::Stops(stops.map(|(place, color)| (place, Rgba::hex(color))).into())
}

fn noise_scale(explosion: &Traced, object: &Object) -> Scalar {
    explosion.noise_scale.or(object.size * 0.4).max(TINY)
}

/// 0 to 1. Pixels take more octaves than vertices, which could not resolve them.
fn billows(explosion: &Traced, object: &Object, position: Vector, octaves: u8) -> Scalar {
    let noise = fractal_noise(position * (1.0 / noise_scale(explosion, object)), explosion.seed, octaves);
    // A soft limit: a clamp would leave flat spots with creased rims.
    (0.5 + 0.5 * noise / (noise * noise + 1.4).sqrt()).within(0.0, 1.0)
}

impl Effect for Explosion {
    fn deform(explosion: &Traced, vertex: &mut Vertex) {
        let value = match explosion.noise_map {
            Some(map) => vertex.sample(map),
            None => billows(explosion, &vertex.object, vertex.position, 2),
        };
        let amount = explosion.amount.or(vertex.object.size * 0.12);
        let normal = vertex.normal();
        vertex.position += normal * (value * amount * (explosion.speed.phase() + 10.0 * value).sin());
        vertex.resolve(noise_scale(explosion, &vertex.object));
    }

    fn shade(explosion: &Traced, pixel: &mut Pixel) {
        let value = match explosion.noise_map {
            Some(map) => pixel.sample(map),
            None => billows(explosion, &pixel.object, pixel.position, 4),
        };
        let place = (value + explosion.ramp_offset).saturate();
        pixel.discard_if_positive(place * explosion.strength.min(1.0) - explosion.clip_range);
        pixel.color = explosion.ramp.at(place);
        pixel.emission = pixel.color * explosion.glow;
        pixel.roughness = Scalar::ONE;
        pixel.metallic = Scalar::ZERO;
        pixel.transmission = Scalar::ZERO;
    }
}
