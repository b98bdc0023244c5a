//! The time of an object's effects, liquid and mirror.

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
    clock: Option<Clock>,
    /// Whether the game has chosen its time, which otherwise started at the app's.
    has_own_start: bool,
    /// The next frame shows the time that was set, with no step added.
    was_set: bool,
    /// Whether its time has changed in this frame.
    #[reflect(ignore)]
    has_moved: bool,
    /// The app's time when it was last advanced.
    #[reflect(ignore)]
    advanced_at: Option<Duration>,
    /// Those that were asked for before its first frame.
    #[reflect(ignore)]
    early_splashes: Vec<(Vec3, f32)>,
}

impl Default for EffectClock {
    fn default() -> Self {
        EffectClock {
            paused: false,
            scale: 1.0,
            clock: None,
            has_own_start: false,
            was_set: false,
            has_moved: false,
            advanced_at: None,
            early_splashes: Vec::new(),
        }
    }
}

/// A clock that stands where `clock` does, with its springs.
impl From<Clock> for EffectClock {
    fn from(clock: Clock) -> Self {
        EffectClock { paused: true, clock: Some(clock), has_own_start: true, was_set: true, ..default() }
    }
}

impl EffectClock {
    /// A running clock that starts at `seconds`.
    pub fn starting_at(seconds: f64) -> Self {
        EffectClock { paused: false, ..Self::paused_at(seconds) }
    }

    /// A clock that stands at `seconds`.
    pub fn paused_at(seconds: f64) -> Self {
        Clock::at(seconds).into()
    }

    /// Jumps to `seconds`, as if the effects had always run at their present speeds.
    pub fn set_time(&mut self, seconds: f64) {
        self.clock = Some(Clock::at(seconds));
        self.has_own_start = true;
        self.was_set = true;
    }

    /// Starts a ring in the object's [`Splash`](undula::effects::Splash), above or below a world point.
    ///
    /// `strength` is its height as a share of the amplitude, from 0 to 1.
    pub fn splash(&mut self, point: Vec3, strength: f32) {
        match &mut self.clock {
            Some(clock) => clock.splash(point, strength),
            None => self.early_splashes.push((point, strength)),
        }
    }

    /// The seconds that it shows; 0 until its first frame.
    pub fn time(&self) -> f64 {
        self.clock.as_ref().map_or(0.0, Clock::time)
    }

    /// Makes it count from now, unless the game has set its time.
    #[cfg(feature = "files")]
    pub(crate) fn start_from_zero_unless_set(&mut self) {
        if !self.has_own_start {
            self.set_time(0.0);
        }
    }

    /// How long this frame is for the object.
    pub(crate) fn seconds(&self, time: &Time) -> f64 {
        if self.paused { 0.0 } else { time.delta_secs_f64() * f64::from(self.scale) }
    }

    pub(crate) fn has_moved(&self) -> bool {
        self.has_moved
    }

    /// Its phases, springs and rings. They catch up with its time when an instance ticks them.
    pub(crate) fn state_mut(&mut self) -> &mut Clock {
        self.clock.get_or_insert_default()
    }

    /// A copy of its state, with the time that this frame will draw.
    pub(crate) fn ahead(&self, time: &Time) -> Clock {
        let mut copy = self.clone();
        if self.advanced_at != Some(time.elapsed()) {
            copy.advance(time);
        }
        copy.clock.unwrap_or_default()
    }

    #[inline]
    fn advance(&mut self, time: &Time) {
        let seconds = self.seconds(time);
        let has_jumped = std::mem::take(&mut self.was_set) || self.clock.is_none();
        let clock = self.clock.get_or_insert_with(|| Clock::at(time.elapsed_secs_f64()));
        if has_jumped {
            for (point, strength) in self.early_splashes.drain(..) {
                clock.splash(point, strength);
            }
        } else if seconds.is_normal() {
            clock.step(seconds);
        }
        self.has_moved = has_jumped || seconds.is_normal();
        self.advanced_at = Some(time.elapsed());
    }
}

pub(crate) fn advance(mut clocks: Query<&mut EffectClock>, time: Res<Time>) {
    // A step takes about 15 ns, so only a crowd is worth waking other cores for.
    const WORTH_THREADS: usize = 8192;
    let step = |mut clock: Mut<EffectClock>| clock.bypass_change_detection().advance(&time);
    if clocks.iter().len() >= WORTH_THREADS {
        clocks.par_iter_mut().for_each(step);
    } else {
        for clock in &mut clocks {
            step(clock);
        }
    }
}
