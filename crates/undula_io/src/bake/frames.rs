//! Chooses the moments that become an object's morph targets, and the keys that play them.

use glam::Vec3;

use super::fit::{Meter, Progress, Signal, loosened};
use super::shape::Shape;
use super::timeline::Timeline;
use crate::Error;
use crate::model::{Channel, Interpolation, Property};

/// Shapes within this share of the tolerance of each other are stored once.
const SAME_SHARE: f32 = 0.02;
/// A fit may have this many keys for each frame allowed, since keys can share frames.
const KEYS_PER_FRAME: usize = 4;
/// Past this many times the object's size, a looser tolerance saves no frame.
const LOOSEST_SIZES: f32 = 100.0;

/// The frames of one object.
pub(super) struct Frames {
    /// For each morph target, the seconds at which the object has that shape.
    pub(super) moments: Vec<f64>,
    /// For each stretch between jumps, its keys: a time, and the target that is whole then.
    segments: Vec<Vec<(f64, usize)>>,
}

impl Frames {
    /// `count` frames at even steps. If the bake loops, the last leads back to the first; else it is the end.
    pub(super) fn even(count: usize, duration: f64, loops: bool) -> Self {
        let spans = count - usize::from(!loops);
        let time = |key: usize| duration * key as f64 / spans as f64;
        Frames {
            moments: (0..count).map(time).collect(),
            segments: vec![(0..=spans).map(|key| (time(key), key % count)).collect()],
        }
    }

    /// Frames that keep the error within `tolerance`, or as near to that as `most` of them can. `None` if no number of
    /// frames up to that can follow the object's jumps.
    pub(super) fn fitted(
        shape: &mut Shape,
        timeline: &Timeline,
        mut tolerance: f32,
        (most, size): (usize, f32),
        progress: Progress,
    ) -> Result<Option<Self>, Error> {
        let jumps = timeline.segments.len() - 1;
        while tolerance < LOOSEST_SIZES * size {
            let mut meter = Meter { signal: &mut *shape, timeline, negligible: tolerance, progress };
            let needed = match meter.fit(tolerance * (1.0 - SAME_SHARE), KEYS_PER_FRAME * most + 2 * jumps)? {
                Ok(times) => match Self::shared(shape, times, tolerance * SAME_SHARE)? {
                    frames if frames.moments.len() <= most => return Ok(Some(frames)),
                    frames => frames.moments.len() as f32,
                },
                Err(needed) => needed,
            };
            tolerance = loosened(tolerance, needed, most);
        }
        Ok(None)
    }

    /// Frames for keys at these times, with one for all keys whose shapes are within `distance` of it.
    fn shared(shape: &mut Shape, times: Vec<Vec<f64>>, distance: f32) -> Result<Self, Error> {
        let mut frames = Frames { moments: Vec::new(), segments: Vec::new() };
        let mut fingerprints: Vec<Vec<Vec3>> = Vec::new();
        for segment in times {
            let mut keys = Vec::new();
            for time in segment {
                let sample = shape.at(time)?;
                let fingerprint = sample.fingerprint();
                let reach = undula::Bounds::around(fingerprint.iter().copied()).size() * 1e-4;
                let is_alike = |&frame: &usize| {
                    fingerprints[frame].iter().zip(&fingerprint).all(|(a, b)| a.abs_diff_eq(*b, reach))
                };
                let mut alike = (0..fingerprints.len()).filter(is_alike);
                // Where a small bump moves, all fingerprints are alike. The first is likely the rest, and the last a hold.
                let mut found = None;
                for frame in [alike.next(), alike.next_back()].into_iter().flatten() {
                    if found.is_none() && shape.at(frames.moments[frame])?.is_near(&sample, distance, shape) {
                        found = Some(frame);
                    }
                }
                keys.push((time, found.unwrap_or(frames.moments.len())));
                if found.is_none() {
                    frames.moments.push(time);
                    fingerprints.push(fingerprint);
                }
            }
            frames.segments.push(keys);
        }
        Ok(frames)
    }

    /// Whether all its frames have one shape, within `distance`.
    pub(super) fn are_equal(&self, shape: &mut Shape, distance: f32) -> Result<bool, Error> {
        let first = shape.at(self.moments[0])?;
        for &moment in &self.moments[1..] {
            if !shape.at(moment)?.is_near(&first, distance, shape) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A bound on the error of playing its keys `delay` seconds later than the moments that they were taken from.
    pub(super) fn error(&self, meter: &mut Meter<Shape>, delay: f64) -> Result<f32, Error> {
        let start = meter.signal.start;
        let mut worst = 0f32;
        for keys in &self.segments {
            let mut from = (keys[0].0, meter.signal.at(self.moments[keys[0].1])?);
            // A segment of one key is a span with no length.
            for &(time, frame) in &keys[usize::from(keys.len() > 1)..] {
                let to = (time, meter.signal.at(self.moments[frame])?);
                meter.signal.start = start + delay;
                let error = meter.played_error((from.0, &from.1), (to.0, &to.1), delay + time);
                meter.signal.start = start;
                worst = worst.max(error?);
                meter.negligible = meter.negligible.max(worst);
                from = to;
            }
        }
        Ok(worst)
    }

    /// How many numbers [`weights`](Self::weights) has for each round.
    pub(super) fn weight_count(&self) -> usize {
        self.segments.iter().map(Vec::len).sum::<usize>() * self.moments.len()
    }

    /// The channel that fades each frame into the next for `duration`, again after each `period`.
    pub(super) fn weights(&self, duration: f64, period: Option<f64>) -> Channel {
        let one_hot = |frame: usize| (0..self.moments.len()).map(|i| f32::from(i == frame)).collect::<Vec<f32>>();
        let Some(period) = period else {
            let segments =
                self.segments.iter().map(|keys| keys.iter().map(|&(time, frame)| (time, one_hot(frame))).collect());
            return super::channels::of_segments(Property::Weights, segments.collect());
        };
        let mut keys = vec![(0.0, one_hot(self.segments[0][0].1))];
        for round in 0..(duration / period).ceil() as usize {
            keys.extend(
                self.segments[0][1..].iter().map(|&(time, frame)| (round as f64 * period + time, one_hot(frame))),
            );
        }
        Channel::of_keys(0, Property::Weights, Interpolation::Linear, keys).between(0.0, duration)
    }
}
