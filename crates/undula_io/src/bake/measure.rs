//! How far playing a clip strays from the live effects.

use glam::Vec3;
use undula::Bounds;

use super::clip::Progress;
use super::{Clip, nodes};
use crate::Error;

/// Moments at which the error is measured, from each frame to the next.
const PROBES_PER_FRAME: usize = 8;
/// Covers what lies between those moments.
const ERROR_MARGIN: f32 = 1.04;

/// What measuring a number of frames found.
pub(super) struct Measured {
    pub(super) error: f32,
    pub(super) relative_error: f32,
    /// For each part, whether its frames differ.
    pub(super) varies: Vec<bool>,
}

impl Clip<'_> {
    /// The error falls with the square of the number of frames, which gives a good guess to search from.
    pub(super) fn fewest_frames(&mut self, progress: Progress) -> Result<usize, Error> {
        let (mut too_few, mut enough, mut guess) = (1, self.options.style.max_frames(), 8);
        for round in 0.. {
            let share = |done: f32| 1.0 - 0.7f32.powf(round as f32 + done);
            let excess =
                self.measure(guess, false, &|done| progress(share(done)))?.relative_error / self.options.tolerance;
            *(if excess <= 1.0 { &mut enough } else { &mut too_few }) = guess;
            if enough - too_few <= 1 {
                break;
            }
            let predicted = if round < 4 {
                (guess as f32 * excess.sqrt()).ceil() as usize
            } else {
                (3 * too_few).min(too_few.midpoint(enough))
            };
            guess = predicted.clamp(too_few + 1, enough - 1);
        }
        Ok(enough)
    }

    /// Plays `frames` frames beside the live scene. Unless `as_played`, nodes are where they should be, not where their keys put them.
    pub(super) fn measure(&mut self, frames: usize, as_played: bool, progress: Progress) -> Result<Measured, Error> {
        let mut measured = Measured { error: 0.0, relative_error: 0.0, varies: vec![false; self.sizes.len()] };
        let spans = self.spans(frames);
        let mut from = self.stored(0.0)?;
        for span in 0..spans {
            progress(span as f32 / spans as f32)?;
            let to = self.stored(self.time_of(((span + 1) % frames) as f64, frames))?;
            for step in 1..=PROBES_PER_FRAME {
                let share = step as f32 / PROBES_PER_FRAME as f32;
                let seconds = self.time_of(span as f64 + f64::from(share), frames);
                let (live, places) = (self.positions(seconds)?, self.places(seconds, as_played));
                for (part, live) in live.iter().enumerate() {
                    let played = from[part]
                        .iter()
                        .zip(&to[part])
                        .map(|(from, to)| places[part].transform_point3(from.lerp(*to, share)));
                    let error = largest_gap(live, played) * ERROR_MARGIN;
                    measured.error = measured.error.max(error);
                    measured.relative_error = measured.relative_error.max(error / self.sizes[part]);
                }
            }
            for (part, varies) in measured.varies.iter_mut().enumerate() {
                *varies |= largest_gap(&from[part], to[part].iter().copied())
                    > 1e-5 * Bounds::around(from[part].iter().copied()).size();
            }
            from = to;
        }
        Ok(measured)
    }

    /// Each part's positions, in the space that the file keeps them in.
    fn stored(&mut self, seconds: f64) -> Result<Vec<Vec<Vec3>>, Error> {
        let mut parts = self.positions(seconds)?;
        for (positions, place) in parts.iter_mut().zip(self.places(seconds, false)) {
            let back = nodes::inverse(place);
            positions.iter_mut().for_each(|position| *position = back.transform_point3(*position));
        }
        Ok(parts)
    }
}

pub(super) fn largest_gap(positions: &[Vec3], others: impl Iterator<Item = Vec3>) -> f32 {
    positions.iter().zip(others).map(|(one, other)| one.distance_squared(other)).fold(0.0, f32::max).sqrt()
}
