use std::time::Duration;

use bevy::prelude::*;
use undula::Clock;

/// The time of one object's effects. It starts at the app's virtual time, so that objects move in step.
#[derive(Component, Reflect, Clone, Debug)]
#[reflect(Component, Default, Clone)]
pub struct EffectClock {
    /// Stops the clock.
    pub paused: bool,
    /// Seconds of effect time for each second of the app's.
    pub scale: f32,
    #[reflect(ignore)]
    clock: Option<Clock>,
    /// The next frame shows the time that was set, with no step added.
    #[reflect(ignore)]
    was_set: bool,
    /// The app's time when it was last stepped.
    #[reflect(ignore)]
    stepped_at: Option<Duration>,
}

impl Default for EffectClock {
    fn default() -> Self {
        EffectClock { paused: false, scale: 1.0, clock: None, was_set: false, stepped_at: None }
    }
}

/// A clock that stands where `clock` does, with its springs.
impl From<Clock> for EffectClock {
    fn from(clock: Clock) -> Self {
        EffectClock { paused: true, clock: Some(clock), was_set: true, ..default() }
    }
}

impl EffectClock {
    /// A running clock that starts at `seconds`.
    pub fn starting_at(seconds: f64) -> Self {
        EffectClock { clock: Some(Clock::at(seconds)), was_set: true, ..default() }
    }

    /// A clock that stands at `seconds`.
    pub fn paused_at(seconds: f64) -> Self {
        EffectClock { paused: true, ..Self::starting_at(seconds) }
    }

    /// Jumps to `seconds`, as if the effects had always run at their present speeds.
    pub fn set_time(&mut self, seconds: f64) {
        (self.clock, self.was_set) = (Some(Clock::at(seconds)), true);
    }

    /// The seconds that it shows; 0 until its first frame.
    pub fn time(&self) -> f64 {
        self.clock.as_ref().map_or(0.0, Clock::time)
    }

    /// How long this frame is for the object.
    pub(crate) fn seconds(&self, time: &Time) -> f64 {
        if self.paused { 0.0 } else { time.delta_secs_f64() * f64::from(self.scale) }
    }

    /// The clock, and how far to advance it in this frame; `None` if it stands still.
    #[inline]
    pub(crate) fn step(&mut self, time: &Time) -> (&mut Clock, Option<f64>) {
        let jumped = std::mem::take(&mut self.was_set) || self.clock.is_none();
        let seconds = self.seconds(time);
        self.stepped_at = Some(time.elapsed());
        let step = if jumped { Some(0.0) } else { Some(seconds).filter(|seconds| seconds.is_normal()) };
        (self.phases(time), step)
    }

    /// A copy of the clock, and the step that it has yet to take in this frame.
    pub(crate) fn ahead(&self, time: &Time) -> (Clock, f64) {
        let mut copy = self.clone();
        let (clock, step) = copy.step(time);
        (std::mem::take(clock), step.filter(|_| self.stepped_at != Some(time.elapsed())).unwrap_or(0.0))
    }

    pub(crate) fn phases(&mut self, time: &Time) -> &mut Clock {
        self.clock.get_or_insert_with(|| Clock::at(time.elapsed_secs_f64()))
    }
}
