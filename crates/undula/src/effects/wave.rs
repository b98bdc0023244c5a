use std::f32::consts::{PI, TAU};

use glam::Vec3;

use crate::expr::{Scalar, Vector};
use crate::param::Rgba;
use crate::{Effect, Object, Params, Pixel, Vertex, effect};

effect! {
    /// A travelling sine wave, which can also tint its crests and troughs.
    pub struct Wave as "wave", Deform in Object {
        /// How far a crest rises. Unset: 5% of the object's size.
        amplitude: Option<f32> = None => unit("m");
        /// How fast the wave repeats in space. Unset: one and a half waves across the object's size.
        frequency: Option<f32> = None => unit("rad/m");
        /// How fast the wave repeats in time.
        speed: f32 = PI => unit("rad/s");
        /// The line along which crests follow each other.
        direction: Vec3 = Vec3::X => direction();
        /// The way vertices move.
        axis: Vec3 = Vec3::Y => direction();
        /// The tint of troughs. With neither colour set there is no tint; with one, the other is white.
        color_a: Option<Rgba> = None;
        /// The tint of crests.
        color_b: Option<Rgba> = None;
        /// Multiplies the tint.
        tint_amount: f32 = 1.0 => min(0.0);
    }
}

type Traced = <Wave as Params>::Traced;

fn frequency(wave: &Traced, object: &Object) -> Scalar {
    wave.frequency.or(1.5 * TAU / object.size)
}

/// −1 in a trough, 1 on a crest.
fn swing(wave: &Traced, object: &Object, position: Vector) -> Scalar {
    (wave.speed.phase() + position.dot(wave.direction.normalize() * frequency(wave, object))).sin()
}

impl Effect for Wave {
    fn deform(wave: &Traced, vertex: &mut Vertex) {
        let amplitude = wave.amplitude.or(vertex.object.size * 0.05);
        vertex.position += wave.axis.normalize() * amplitude * swing(wave, &vertex.object, vertex.position);
        vertex.resolve(TAU / frequency(wave, &vertex.object).abs());
    }

    fn shade(wave: &Traced, pixel: &mut Pixel) {
        if wave.color_a.is_some() || wave.color_b.is_some() {
            let [trough, crest] = [wave.color_a, wave.color_b].map(|color| color.map_or(Vector::ONE, |color| color.rgb));
            let height = swing(wave, &pixel.object, pixel.position) * 0.5 + 0.5;
            pixel.color = pixel.color * (trough * wave.tint_amount).mix(crest * wave.tint_amount, height);
        }
    }
}
