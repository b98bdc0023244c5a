use std::f32::consts::{PI, TAU};

use glam::Vec3;

use crate::expr::{Scalar, Vector};
use crate::param::Rgba;
use crate::expr::noise;
use crate::{Effect, Needs, Object, Params, Pixel, Vertex, WaterKind, effect};

effect! {
    /// An ocean: waves with sharp crests and wide troughs, whose water moves in circles.
    pub struct Gerstner as "gerstner", Deform in Object {
        /// How many waves are added up, each shorter, lower and faster than the last.
        waves: u8 = 4 => range(1.0, 16.0);
        /// How far the longest wave's crest rises. Unset: 4% of its length.
        amplitude: Option<f32> = None => unit("m");
        /// The longest wave's length. Unset: half the object's size.
        wavelength: Option<f32> = None => unit("m").positive();
        /// How sharp the crests are: 0 is a sine, and 1 the sharpest that does not fold over.
        steepness: f32 = 0.75 => range(0.0, 1.0);
        /// How fast the longest wave repeats. The whole sea repeats after two of its cycles.
        speed: f32 = PI => unit("rad/s");
        /// The way that the longest wave travels.
        direction: Vec3 = Vec3::X => direction();
        /// How far to either side of that the others travel.
        spread: f32 = 60.0 => unit("degrees").range(0.0, 180.0);
        /// Up.
        axis: Vec3 = Vec3::Y => direction();
        /// The colour that the highest crests take. Unset: none.
        foam: Option<Rgba> = None;
    }
}

impl Effect for Gerstner {
    fn deform(sea: &Self::Traced, vertex: &mut Vertex) {
        let (trains, up) = (trains(sea, &vertex.object, vertex.position), sea.axis.normalize());
        let offset = |train: &Train| {
            let sideways = train.heading * (sea.steepness.saturate() * train.share / train.frequency);
            up * train.amplitude * train.angle.sin() + sideways * train.angle.cos()
        };
        vertex.position += trains.iter().map(offset).fold(Vector::ZERO, |sum, offset| sum + offset);
        vertex.resolve(trains.last().map_or(Scalar::ONE, |shortest| 2.0 * TAU / shortest.frequency));
    }

    fn shade(sea: &Self::Traced, pixel: &mut Pixel) {
        let Some(foam) = sea.foam else { return };
        let trains = trains(sea, &pixel.object, pixel.position);
        let pinch = trains.iter().fold(Scalar::ZERO, |sum, train| sum + train.angle.sin() * train.share);
        let froth = noise(pixel.position * (trains[0].frequency * 3.0), Scalar::ZERO);
        let cover = (pinch + 0.12 * froth).smoothstep(0.45, 0.85) * foam.alpha;
        pixel.color = pixel.color.mix(foam.rgb, cover);
        pixel.roughness = pixel.roughness.mix(0.9, cover);
        pixel.transmission *= 1.0 - cover;
    }

    fn needs(&self) -> Needs {
        Needs { water: WaterKind::Sea, ..Needs::default() }
    }
}

/// One of the waves, as one point sees it.
struct Train {
    heading: Vector,
    /// In radians a unit.
    frequency: Scalar,
    amplitude: Scalar,
    /// Of the steepness.
    share: f32,
    angle: Scalar,
}

fn trains(sea: &<Gerstner as Params>::Traced, object: &Object, position: Vector) -> Vec<Train> {
    let (up, count) = (sea.axis.normalize(), sea.waves.max(1));
    let (ahead, wavelength) = (sea.direction.square_to(up), sea.wavelength.or(object.size * 0.5));
    let amplitude = sea.amplitude.or(wavelength * 0.04);
    let train = |i: u8| {
        // In deep water a wave's pace goes with the root of its frequency. Half steps make the sum repeat.
        let pace = 1.0 + 0.5 * f32::from(i);
        // The golden ratio scatters the headings, starting from straight ahead.
        let side = (0.5 + 0.618 * f32::from(i)).fract() * 2.0 - 1.0;
        let heading = ahead + ahead.turn_offset(up, sea.spread.to_radians() * side);
        let frequency = TAU * pace * pace / wavelength;
        let angle = position.dot(heading * frequency) + (2.4 * f32::from(i) - (sea.speed * pace).phase());
        Train { heading, frequency, amplitude: amplitude * pace.powf(-2.2), share: 1.0 / f32::from(count), angle }
    };
    (0..count).map(train).collect()
}
