//! Keyed node properties, as glTF defines them.

use glam::{Quat, Vec3, Vec4};

use super::Node;

/// One of a model's animations.
#[derive(Clone, Debug)]
pub struct Animation {
    /// Its name in the file.
    pub name: String,
    /// What it moves.
    pub channels: Vec<Channel>,
    /// The data that a glTF file has attached to it.
    pub extras: Option<serde_json::Value>,
}

/// The keys of one property of one node.
#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    /// The node.
    pub node: usize,
    /// What it sets.
    pub property: Property,
    /// How it runs between keys.
    pub interpolation: Interpolation,
    /// The keys' times, rising; at least one.
    pub times: Vec<f32>,
    /// The keys' numbers, the same count for each.
    pub values: Vec<f32>,
}

/// What a [`Channel`] sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// Three numbers.
    Translation,
    /// A quaternion.
    Rotation,
    /// Three numbers.
    Scale,
    /// One number for each morph target.
    Weights,
}

/// How a [`Channel`] runs between keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// Held.
    Step,
    /// Straight, or along the sphere for a rotation.
    Linear,
    /// A Hermite spline; each key holds its in-tangent, its value and its out-tangent.
    Cubic,
}

impl Animation {
    /// The time of its last key, in seconds.
    pub fn duration(&self) -> f64 {
        self.channels
            .iter()
            .filter_map(|channel| channel.times.last())
            .fold(0.0, |last, &time| last.max(f64::from(time)))
    }

    pub(super) fn apply(&self, time: f64, nodes: &mut [Node]) {
        let duration = self.duration();
        let within = if duration > 0.0 { time.rem_euclid(duration) } else { time };
        // The end of each round shows the last key, as an animation that does not loop would.
        let time = if within == 0.0 && time > 0.0 { duration } else { within };
        for channel in &self.channels {
            let node = &mut nodes[channel.node];
            let numbers = channel.sample(time as f32);
            match channel.property {
                Property::Translation => node.translation = Vec3::from_slice(&numbers),
                Property::Rotation => node.rotation = unit(&numbers),
                Property::Scale => node.scale = Vec3::from_slice(&numbers),
                Property::Weights => node.weights = numbers,
            }
        }
    }
}

fn unit(numbers: &[f32]) -> Quat {
    Quat::from_vec4(Vec4::from_slice(numbers).normalize_or(Vec4::W))
}

impl Channel {
    /// A channel of keys at times that do not fall, each with [its numbers](Self::key). Two at one time make a jump.
    ///
    /// glTF wants times that rise even as `f32`s, so a key gives way to the next by the least that it can.
    pub(crate) fn of_keys(
        node: usize,
        property: Property,
        interpolation: Interpolation,
        keys: Vec<(f64, Vec<f32>)>,
    ) -> Self {
        let mut times = Vec::with_capacity(keys.len());
        let mut latest = f32::INFINITY;
        for (time, _) in keys.iter().rev() {
            // Rounded down, so that a jump has happened by its exact time.
            let nearest = *time as f32;
            let rounded = if f64::from(nearest) > *time { nearest.next_down() } else { nearest };
            if latest < 0.0 {
                break;
            }
            times.push(rounded.clamp(0.0, latest));
            latest = times[times.len() - 1].next_down();
        }
        times.reverse();
        let skipped = keys.len() - times.len();
        let values = keys.into_iter().skip(skipped).flat_map(|key| key.1).collect();
        Channel { node, property, interpolation, times, values }
    }

    /// How many numbers one value has.
    pub(crate) fn width(&self) -> usize {
        self.values.len() / self.times.len() / if self.interpolation == Interpolation::Cubic { 3 } else { 1 }
    }

    /// A key's value, between its two tangents if the channel is cubic.
    pub(crate) fn key(&self, index: usize) -> &[f32] {
        let length = self.values.len() / self.times.len();
        &self.values[index * length..][..length]
    }

    /// Whether it ever changes.
    pub(crate) fn moves(&self) -> bool {
        let has_tangent = |key: &[f32]| key[..self.width()].iter().chain(&key[2 * self.width()..]).any(|&n| n != 0.0);
        (1..self.times.len()).any(|index| self.key(index) != self.key(0))
            || (self.interpolation == Interpolation::Cubic && self.times.len() > 1 && has_tangent(self.key(0)))
    }

    /// The keys that run from time `from` to `to` exactly as it does, with one at each end.
    pub(crate) fn keys_between(&self, from: f64, to: f64) -> Vec<(f64, Vec<f32>)> {
        let first = self.times.partition_point(|&time| time <= from as f32);
        let last = self.times.partition_point(|&time| time < to as f32);
        let mut keys = vec![(from, self.key_at(from as f32))];
        for index in first..last {
            keys.push((f64::from(self.times[index]), self.whole_key(index)));
        }
        keys.push((to, self.key_at(to as f32)));
        keys
    }

    /// The same as a channel.
    pub(crate) fn between(&self, from: f64, to: f64) -> Channel {
        Channel::of_keys(self.node, self.property, self.interpolation, self.keys_between(from, to))
    }

    /// The same motion, with one more key a little before and after each jump.
    ///
    /// Blender merges keys that are within a hundredth of a frame, and would else ramp from the key before those.
    pub(crate) fn with_guarded_jumps(&self) -> Channel {
        const GUARD_SECONDS: f32 = 1e-3;
        const LONGEST_JUMP: f32 = 5e-4;
        if self.interpolation == Interpolation::Step {
            return self.clone();
        }
        let is_jump = |from: usize| {
            self.times.get(from + 1).is_some_and(|next| next - self.times[from] < LONGEST_JUMP)
                && self.key(from) != self.key(from + 1)
        };
        let mut keys = Vec::new();
        for (index, &time) in self.times.iter().enumerate() {
            let guard = |offset: f32| (f64::from(time + offset), self.key_at(time + offset));
            let has_room =
                |other: usize| self.times.get(other).is_some_and(|other| (other - time).abs() > 3.0 * GUARD_SECONDS);
            if index > 0 && is_jump(index) && has_room(index - 1) {
                keys.push(guard(-GUARD_SECONDS));
            }
            keys.push((f64::from(time), self.key(index).to_vec()));
            if index > 0 && is_jump(index - 1) && has_room(index + 1) {
                keys.push(guard(GUARD_SECONDS));
            }
        }
        Channel::of_keys(self.node, self.property, self.interpolation, keys)
    }

    /// A key, with no tangent toward the time before the first key or after the last, where the value is held.
    fn whole_key(&self, index: usize) -> Vec<f32> {
        let mut key = self.key(index).to_vec();
        if self.interpolation == Interpolation::Cubic {
            if index == 0 {
                key[..self.width()].fill(0.0);
            }
            if index + 1 == self.times.len() {
                key[2 * self.width()..].fill(0.0);
            }
        }
        key
    }

    /// The key that could be put at `time` without changing anything.
    fn key_at(&self, time: f32) -> Vec<f32> {
        if self.interpolation != Interpolation::Cubic {
            return self.sample(time);
        }
        let (from, to, t) = self.span_at(time);
        if self.times[from] == time {
            return self.whole_key(from);
        }
        let mut slope = vec![0.0; self.width()];
        if from != to {
            // The derivatives of the Hermite basis.
            let ease = 6.0 * t * (1.0 - t) / (self.times[to] - self.times[from]);
            let leaving = (1.0 - t) * (1.0 - 3.0 * t);
            let arriving = t * (3.0 * t - 2.0);
            slope =
                self.blend(&[(3 * from + 1, -ease), (3 * from + 2, leaving), (3 * to + 1, ease), (3 * to, arriving)]);
        }
        [slope.clone(), self.sample(time), slope].concat()
    }

    /// The keys before and after a time, and the share of the way between them.
    fn span_at(&self, time: f32) -> (usize, usize, f32) {
        let passed = self.times.partition_point(|&key| key <= time);
        let from = passed.saturating_sub(1);
        let to = passed.min(self.times.len() - 1);
        let span = self.times[to] - self.times[from];
        (from, to, if span > 0.0 { (time - self.times[from]) / span } else { 0.0 })
    }

    fn value(&self, index: usize) -> &[f32] {
        &self.values[index * self.width()..][..self.width()]
    }

    /// The sum of some values, each given by its index and its weight.
    fn blend(&self, terms: &[(usize, f32)]) -> Vec<f32> {
        (0..self.width()).map(|i| terms.iter().map(|&(index, weight)| self.value(index)[i] * weight).sum()).collect()
    }

    fn sample(&self, time: f32) -> Vec<f32> {
        let (from, to, t) = self.span_at(time);
        match self.interpolation {
            Interpolation::Step => self.value(from).to_vec(),
            Interpolation::Linear if self.property == Property::Rotation => {
                unit(self.value(from)).slerp(unit(self.value(to)), t).to_array().to_vec()
            }
            Interpolation::Linear => self.blend(&[(from, 1.0 - t), (to, t)]),
            Interpolation::Cubic => {
                let span = self.times[to] - self.times[from];
                let ease = t * t * (3.0 - 2.0 * t);
                let leaving = span * t * (1.0 - t) * (1.0 - t);
                let arriving = span * t * t * (t - 1.0);
                self.blend(&[
                    (3 * from + 1, 1.0 - ease),
                    (3 * from + 2, leaving),
                    (3 * to + 1, ease),
                    (3 * to, arriving),
                ])
            }
        }
    }
}
