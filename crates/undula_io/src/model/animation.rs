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
}

/// The keys of one property of one node.
#[derive(Clone, Debug)]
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
        // The end itself shows the last key, as an animation that does not loop would.
        let time = if duration == 0.0 || time == duration { time } else { time.rem_euclid(duration) };
        for channel in &self.channels {
            let (node, numbers) = (&mut nodes[channel.node], channel.sample(time as f32));
            match channel.property {
                Property::Translation => node.translation = Vec3::from_slice(&numbers),
                Property::Rotation => node.rotation = Quat::from_vec4(Vec4::from_slice(&numbers).normalize_or(Vec4::W)),
                Property::Scale => node.scale = Vec3::from_slice(&numbers),
                Property::Weights => node.weights = numbers,
            }
        }
    }
}

impl Channel {
    /// How many numbers one value has.
    pub(crate) fn width(&self) -> usize {
        self.values.len() / self.times.len() / if self.interpolation == Interpolation::Cubic { 3 } else { 1 }
    }

    fn sample(&self, time: f32) -> Vec<f32> {
        let passed = self.times.partition_point(|&key| key <= time);
        let (from, to) = (passed.saturating_sub(1), passed.min(self.times.len() - 1));
        let span = self.times[to] - self.times[from];
        let t = if span > 0.0 { (time - self.times[from]) / span } else { 0.0 };
        let value = |index: usize| &self.values[index * self.width()..][..self.width()];
        let blend = |terms: &[(usize, f32)]| {
            (0..self.width()).map(|i| terms.iter().map(|&(index, weight)| value(index)[i] * weight).sum()).collect()
        };
        match self.interpolation {
            Interpolation::Step => value(from).to_vec(),
            Interpolation::Linear if self.property == Property::Rotation => {
                let [from, to] =
                    [from, to].map(|key| Quat::from_vec4(Vec4::from_slice(value(key)).normalize_or(Vec4::W)));
                from.slerp(to, t).to_array().to_vec()
            }
            Interpolation::Linear => blend(&[(from, 1.0 - t), (to, t)]),
            Interpolation::Cubic => {
                let ease = t * t * (3.0 - 2.0 * t);
                let (leaving, arriving) = (span * t * (1.0 - t) * (1.0 - t), span * t * t * (t - 1.0));
                blend(&[(3 * from + 1, 1.0 - ease), (3 * from + 2, leaving), (3 * to + 1, ease), (3 * to, arriving)])
            }
        }
    }
}
