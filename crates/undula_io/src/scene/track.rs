//! Values that change with time.

use glam::Vec3;
use undula::param::{Ramp, Rgba, Value};

/// A value, or keys that it runs through. It is held before the first key and after the last.
#[derive(Clone, Debug, PartialEq)]
pub struct Track<T> {
    /// At least one, at rising times.
    pub(crate) keys: Vec<(f64, T)>,
    pub(crate) smooth: bool,
}

/// A value that can be keyed.
pub trait Blend: Clone {
    /// `self` at `share` 0, `other` at 1.
    fn blend(&self, other: &Self, share: f32) -> Self;
}

impl<T: Blend> Track<T> {
    /// A track that never changes.
    pub fn constant(value: T) -> Self {
        Track { keys: vec![(0.0, value)], smooth: false }
    }

    /// The value at `time` seconds.
    pub fn at(&self, time: f64) -> T {
        let passed = self.keys.partition_point(|key| key.0 <= time);
        match (passed.checked_sub(1).map(|from| &self.keys[from]), self.keys.get(passed)) {
            (Some(from), Some(to)) => {
                let t = (time - from.0) / (to.0 - from.0);
                from.1.blend(&to.1, if self.smooth { t * t * (3.0 - 2.0 * t) } else { t } as f32)
            }
            _ => self.keys[passed.saturating_sub(1)].1.clone(),
        }
    }

    /// Whether it jumps after `from` and up to `to`, by two keys at one time.
    pub(crate) fn jumps_within(&self, from: f64, to: f64) -> bool {
        let later = &self.keys[self.keys.partition_point(|key| key.0 <= from)..];
        later.windows(2).take_while(|pair| pair[0].0 <= to).any(|pair| pair[0].0 == pair[1].0)
    }

    /// The keys' times.
    pub fn times(&self) -> impl Iterator<Item = f64> {
        self.keys.iter().map(|key| key.0)
    }
}

impl<T: Blend + PartialEq> Track<T> {
    /// Whether its value changes after `from` and up to `to`.
    pub(crate) fn changes_within(&self, from: f64, to: f64) -> bool {
        self.keys.windows(2).any(|pair| {
            let is_jump = pair[0].0 == pair[1].0;
            let has_begun = if is_jump { pair[0].0 <= to } else { pair[0].0 < to };
            from < to && pair[1].0 > from && has_begun && pair[0].1 != pair[1].1
        })
    }
}

impl Blend for f32 {
    fn blend(&self, other: &Self, share: f32) -> Self {
        // Rounding must not carry it past either key, and so out of a parameter's range.
        (self + (other - self) * share).clamp(self.min(*other), self.max(*other))
    }
}

impl Blend for Vec3 {
    fn blend(&self, other: &Self, share: f32) -> Self {
        self.lerp(*other, share)
    }
}

impl Blend for Rgba {
    fn blend(&self, other: &Self, share: f32) -> Self {
        self.mix(*other, share)
    }
}

/// What cannot be blended is held until the next key.
impl Blend for Value {
    fn blend(&self, other: &Self, share: f32) -> Self {
        match (self, other) {
            (Value::Number(a), Value::Number(b)) => Value::Number(a.blend(b, share)),
            (Value::Vector(a), Value::Vector(b)) => Value::Vector(a.blend(b, share)),
            (Value::Vectors(a), Value::Vectors(b)) => {
                Value::Vectors(a.iter().zip(b).map(|(a, b)| a.blend(b, share)).collect())
            }
            (Value::Color(a), Value::Color(b)) => Value::Color(a.blend(b, share)),
            (Value::Ramp(Ramp::Stops(a)), Value::Ramp(Ramp::Stops(b))) if a.len() == b.len() => Value::Ramp(
                Ramp::Stops(a.iter().zip(b).map(|(a, b)| (a.0.blend(&b.0, share), a.1.blend(&b.1, share))).collect()),
            ),
            _ => self.clone(),
        }
    }
}
