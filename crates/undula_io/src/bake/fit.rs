//! Fits keys to anything that changes with time, and bounds the error of blending between them.

use super::timeline::Timeline;
use crate::Error;

/// A span is measured in at least this many intervals, each at its ends and its middle.
const LEAST_INTERVALS: usize = 4;
/// An interval is halved while its bend is more than this share of the error, which would then be overstated by that.
const BEND_SHARE: f32 = 0.08;
const MOST_HALVINGS: u32 = 6;
/// Covers what is of higher order than the bend.
const ERROR_MARGIN: f32 = 1.01;
/// A span whose error is past this share of the tolerance is as long as is worth searching for.
const GOOD_FIT: f32 = 0.92;
/// No span is shorter than this, in seconds for each second from 0. What is still too fast then is a jump.
const SHORTEST_SHARE: f64 = 4e-6;

/// Tells how far work has come, from 0 to 1, and stops it by returning an error.
pub(super) type Progress<'a> = &'a (dyn Fn(f32) -> Result<(), Error> + Sync);

/// Something that a file stores as keys, and that a player blends.
pub(super) trait Signal {
    type Sample;

    /// Its true value, so many seconds after the bake's start.
    fn at(&mut self, seconds: f64) -> Result<Self::Sample, Error>;

    /// The farthest that a vertex is from where `live` has it, if `from` is blended toward `to` by `share`.
    fn gap(&self, live: &Self::Sample, from: &Self::Sample, to: &Self::Sample, share: f32) -> f32;
}

/// A time, and the value that a player has there.
pub(super) type Key<'a, S> = (f64, &'a <S as Signal>::Sample);

/// Measures a signal against keys.
pub(super) struct Meter<'a, S: Signal> {
    pub(super) signal: &'a mut S,
    pub(super) timeline: &'a Timeline,
    /// Errors below this are not worth bounding tightly.
    pub(super) negligible: f32,
    /// Is told the share of the timeline that has been reached.
    pub(super) progress: Progress<'a>,
}

/// What looking at an interval's ends and middle found.
#[derive(Clone, Copy)]
struct Interval {
    times: [f64; 2],
    /// The largest of the three errors.
    seen: f32,
    /// How far the middle is from the chord. Elsewhere in the interval, the error can pass `seen` by no more than this,
    /// even at a kink.
    bend: f32,
}

impl<S: Signal> Meter<'_, S> {
    /// A bound on the error from one key to the next. Past `limit`, it may stop at any error that it has seen.
    pub(super) fn span_error(&mut self, from: Key<S>, to: Key<S>, limit: f32) -> Result<f32, Error> {
        let probes = &self.timeline.probes;
        (self.progress)((from.0 / probes[probes.len() - 1].max(f64::MIN_POSITIVE)) as f32)?;
        let first = probes.partition_point(|&time| time <= from.0);
        let inside = &probes[first..probes.partition_point(|&time| time < to.0).max(first)];
        let pieces = LEAST_INTERVALS.div_ceil(inside.len() + 1);

        let mut intervals = Vec::new();
        let mut seen = 0f32;
        let mut left = (from.0, self.signal.at(from.0)?);
        let mut left_error = self.error(&left, from, to);
        for &end in inside.iter().chain([&to.0]) {
            let start = left.0;
            for piece in 1..=pieces {
                let time = if piece == pieces { end } else { start + (end - start) * piece as f64 / pieces as f64 };
                let right = (time, self.signal.at(time)?);
                let right_error = self.error(&right, from, to);
                let mut interval = self.interval(&left, &right, from, to)?;
                interval.seen = interval.seen.max(left_error).max(right_error);
                seen = seen.max(interval.seen);
                if seen > limit {
                    return Ok(seen);
                }
                intervals.push(interval);
                left = right;
                left_error = right_error;
            }
        }
        let mut bound = seen;
        for interval in intervals {
            bound = bound.max(self.bound(interval, from, to, bound, MOST_HALVINGS)?);
        }
        Ok(bound * ERROR_MARGIN)
    }

    fn error(&self, live: &(f64, S::Sample), from: Key<S>, to: Key<S>) -> f32 {
        let share = if to.0 > from.0 { (live.0 - from.0) / (to.0 - from.0) } else { 0.0 };
        self.signal.gap(&live.1, from.1, to.1, share as f32)
    }

    /// Its `seen` is that of the middle alone.
    fn interval(
        &mut self,
        left: &(f64, S::Sample),
        right: &(f64, S::Sample),
        from: Key<S>,
        to: Key<S>,
    ) -> Result<Interval, Error> {
        let time = left.0.midpoint(right.0);
        let middle = (time, self.signal.at(time)?);
        // The two sides of a known jump have nothing between them.
        let is_jump = right.0 - left.0 < shortest_span(right.0);
        let bend = if is_jump { 0.0 } else { self.signal.gap(&middle.1, &left.1, &right.1, 0.5) };
        Ok(Interval { times: [left.0, right.0], seen: self.error(&middle, from, to), bend })
    }

    /// A bound on the error in an interval, which is tight if it is above `known`.
    fn bound(&mut self, interval: Interval, from: Key<S>, to: Key<S>, known: f32, halvings: u32) -> Result<f32, Error> {
        let Interval { times: [start, end], seen, bend } = interval;
        if seen + bend <= known || bend <= BEND_SHARE * known.max(seen).max(self.negligible) {
            return Ok(seen + bend);
        }
        if halvings == 0 {
            // It may be a jump, of which the middle shows half.
            return Ok(seen + 2.0 * bend);
        }
        let mut bound = seen;
        for ends in [[start, start.midpoint(end)], [start.midpoint(end), end]] {
            let left = (ends[0], self.signal.at(ends[0])?);
            let right = (ends[1], self.signal.at(ends[1])?);
            let mut half = self.interval(&left, &right, from, to)?;
            half.seen = half.seen.max(self.error(&left, from, to)).max(self.error(&right, from, to));
            drop((left, right));
            bound = bound.max(self.bound(half, from, to, known.max(bound), halvings - 1)?);
        }
        Ok(bound)
    }

    /// The same for a span in a file, where its times, which run up to `latest`, are rounded to `f32`s.
    pub(super) fn played_error(&mut self, from: Key<S>, to: Key<S>, latest: f64) -> Result<f32, Error> {
        let speed = self.signal.gap(to.1, from.1, from.1, 0.0) / (to.0 - from.0).max(shortest_span(to.0)) as f32;
        Ok(self.span_error(from, to, f32::INFINITY)? + speed * latest as f32 * 2.0 * f32::EPSILON)
    }

    /// The error of a span whose keys have the signal's own values.
    fn chord_error(&mut self, from: f64, to: f64, limit: f32) -> Result<f32, Error> {
        let first = self.signal.at(from)?;
        let last = self.signal.at(to)?;
        self.span_error((from, &first), (to, &last), limit)
    }

    /// The times of keys that keep the error within `tolerance`, for each of the timeline's segments.
    ///
    /// If that takes more than `most`, it gives up, and tells about how many it would take.
    pub(super) fn fit(&mut self, tolerance: f32, most: usize) -> Result<Result<Vec<Vec<f64>>, f32>, Error> {
        let timeline = self.timeline;
        let mut fitted: Vec<Vec<f64>> = Vec::new();
        let mut count = 0;
        for keys in &timeline.segments {
            let mut times = vec![keys[0]];
            let mut from = 0;
            while from + 1 < keys.len() {
                match self.farthest_key(&keys[from..], tolerance)? {
                    0 => {
                        let room = most.saturating_sub(count + times.len());
                        times.extend(self.split(keys[from], keys[from + 1], tolerance, room)?);
                        from += 1;
                    }
                    reached => {
                        from += reached;
                        times.push(keys[from]);
                    }
                }
                if count + times.len() > most {
                    let done = timeline.probes.partition_point(|&time| time <= times[times.len() - 1]);
                    return Ok(Err(most as f32 * timeline.probes.len() as f32 / done as f32));
                }
            }
            count += times.len();
            fitted.push(times);
        }
        Ok(Ok(fitted))
    }

    /// The index of a far one of `keys` that one span from the first reaches within the tolerance; 0 if none does.
    fn farthest_key(&mut self, keys: &[f64], tolerance: f32) -> Result<usize, Error> {
        let mut reached = 0;
        let mut missed = keys.len();
        // Doubles until it misses, and then halves what is left.
        while reached + 1 < missed {
            let next = if missed == keys.len() { (2 * reached).clamp(1, missed - 1) } else { reached.midpoint(missed) };
            if self.chord_error(keys[0], keys[next], tolerance)? <= tolerance {
                reached = next;
            } else {
                missed = next;
            }
        }
        Ok(reached)
    }

    /// The times after `from` and up to `to` of spans that each keep the tolerance. It stops after `room` and one more.
    fn split(&mut self, from: f64, to: f64, tolerance: f32, room: usize) -> Result<Vec<f64>, Error> {
        let mut times = Vec::new();
        let mut time = from;
        let mut length = (to - from) / 2.0;
        let mut lengths = (f64::INFINITY, 0f64);
        while time < to && times.len() <= room {
            length = self.longest_span(time, to - time, length, tolerance)?;
            if length >= to - time {
                time = to;
            } else {
                time += length;
                lengths = (lengths.0.min(length), lengths.1.max(length));
            }
            times.push(time);
        }
        // Spans of about one length do better if they share out what the last one leaves over.
        if time == to && lengths.1 < 1.2 * lengths.0 {
            let count = times.len();
            let even =
                |index: usize| if index == count { to } else { from + (to - from) * index as f64 / count as f64 };
            for index in 0..count {
                if self.chord_error(even(index), even(index + 1), tolerance)? > tolerance {
                    return Ok(times);
                }
            }
            return Ok((1..=count).map(even).collect());
        }
        Ok(times)
    }

    /// The error grows with the square of a span's length, which tells what to try after `guess`.
    fn longest_span(&mut self, from: f64, most: f64, mut guess: f64, tolerance: f32) -> Result<f64, Error> {
        let shortest = shortest_span(from).min(most);
        let mut good = 0.0;
        let mut bad = f64::INFINITY;
        loop {
            guess = guess.clamp(shortest, most);
            let share = self.chord_error(from, from + guess, 4.0 * tolerance)? / tolerance;
            if share <= 1.0 {
                good = guess;
            } else {
                bad = guess;
            }
            if (share <= 1.0 && (share > GOOD_FIT || guess == most)) || good > 0.95 * bad || bad <= shortest {
                return Ok(good.max(shortest));
            }
            let predicted = guess * f64::from((1.0 + GOOD_FIT) / 2.0 / share).sqrt().clamp(0.25, 4.0);
            // Where the square does not hold, as beside a kink, predictions would creep.
            let is_inside = predicted > good * 1.02 && predicted < bad * 0.98;
            guess = if is_inside || bad.is_infinite() { predicted.max(good * 1.02) } else { good.midpoint(bad) };
        }
    }
}

fn shortest_span(time: f64) -> f64 {
    SHORTEST_SHARE * time.max(1.0)
}

/// A tolerance at which a fit that needs `needed` keys should need no more than `most`.
pub(super) fn loosened(tolerance: f32, needed: f32, most: usize) -> f32 {
    tolerance * ((needed / most as f32).powi(2) * 1.1).clamp(1.2, 16.0)
}
