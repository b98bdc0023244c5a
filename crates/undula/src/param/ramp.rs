use super::color::traced_from_srgb;
use super::{Map, Param, ParamKind, Rgba, Survey, TracedMap, Value, converts_as};
use crate::expr::{Scalar, Vector};

/// The most colour stops in a [`Ramp`].
pub const MAX_STOPS: usize = 32;

/// A colour for each number from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "bevy", derive(bevy_reflect::Reflect))]
pub enum Ramp {
    /// Colours at rising places, blended between. With none, it is white.
    Stops(Vec<(f32, Rgba)>),
    /// The middle row of an sRGB picture, left to right.
    Map(Map),
}

/// A [`Ramp`] inside an effect.
pub struct TracedRamp(Source);

enum Source {
    Stops(Vec<(Scalar, Vector)>),
    Map { map: TracedMap, width: Scalar },
}

impl TracedRamp {
    /// The linear colour at `place`, which is 0..=1.
    pub fn at(&self, place: Scalar) -> Vector {
        match &self.0 {
            Source::Stops(stops) => {
                stops.windows(2).fold(stops.first().map_or(Vector::ONE, |stop| stop.1), |color, pair| {
                    let ((start, from), (end, to)) = (pair[0], pair[1]);
                    color + (to - from) * ((place - start) * (1.0 / (end - start).max(1e-6))).saturate()
                })
            }
            Source::Map { map, width } => {
                // From the first texel's centre to the last one's, so that the ends do not wrap.
                let u = place * (1.0 - 1.0 / *width) + 0.5 / *width;
                Vector::from_fn(|channel| traced_from_srgb(map.sample([u, 0.5.into()], channel)))
            }
        }
    }
}

impl Param for Ramp {
    type Traced = TracedRamp;
    const KIND: ParamKind = ParamKind::Ramp;

    fn trace(&self) -> TracedRamp {
        TracedRamp(match self {
            Ramp::Stops(stops) => Source::Stops(
                stops.iter().map(|(_, color)| (Scalar::inputs::<1>("place")[0], color.trace().rgb)).collect(),
            ),
            Ramp::Map(_) => Source::Map { map: TracedMap::next(None), width: Scalar::inputs::<1>("width")[0] },
        })
    }
    fn write(&self, numbers: &mut Vec<f32>) {
        match self {
            Ramp::Stops(stops) => stops.iter().for_each(|(place, color)| {
                place.write(numbers);
                color.write(numbers);
            }),
            Ramp::Map(map) => numbers.push(map.pixels().map_or(1, |pixels| pixels.size()[0]) as f32),
        }
    }
    fn survey(&self, survey: &mut Survey) {
        match self {
            Ramp::Stops(stops) => survey.note(stops.len()),
            Ramp::Map(map) => {
                survey.note(usize::MAX);
                survey.maps.push(map.clone());
            }
        }
    }
    converts_as!(Ramp);
}
