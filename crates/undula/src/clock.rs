use std::f64::consts::TAU;

use glam::{Vec3, Vec4};

use crate::rings::{Asked, MOST_RINGS, Rings, Water};

/// An object's time, the phases of its effects, and the state of their springs and rings.
///
/// Phases are added up rather than multiplied out, so a change of speed never jumps. They are kept
/// in `f64` and wrapped, so the thirtieth day is as smooth as the first second.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "bevy", derive(bevy_reflect::Reflect))]
pub struct Clock {
    time: f64,
    phases: Vec<Phase>,
    springs: Vec<Spring>,
    #[cfg_attr(feature = "bevy", reflect(default))]
    rings: Vec<Rings>,
    /// The latest, oldest first.
    #[cfg_attr(feature = "bevy", reflect(default))]
    asked: Vec<Asked>,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "bevy", derive(bevy_reflect::Reflect))]
struct Phase {
    key: u64,
    angle: f64,
    /// The clock's time that the angle is for.
    time: f64,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "bevy", derive(bevy_reflect::Reflect))]
struct Spring {
    key: u64,
    time: f64,
    target: f32,
    /// The target's, over the last step.
    velocity: Option<f32>,
    /// How far the mass is from the target, and how fast that changes.
    state: (f32, f32),
}

impl Clock {
    /// A clock that has run for `time` seconds at the effects' present speeds.
    pub fn at(time: f64) -> Self {
        Clock { time, ..Clock::default() }
    }

    /// Forgets how the speeds have changed, as [`at`](Self::at) would, but keeps the springs as they are.
    pub fn reset_phases(&mut self) {
        self.phases.clear();
    }

    /// Sets where a phase stands now, in radians, for a host that has added up its speed itself.
    pub fn set_phase(&mut self, key: u64, angle: f64) {
        self.phases.retain(|phase| phase.key != key);
        self.phases.push(Phase { key, angle: angle.rem_euclid(TAU), time: self.time });
    }

    /// The seconds that it has run.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// Starts a ring in the object's [`Splash`](crate::effects::Splash), above or below a world point.
    ///
    /// `strength` is its height as a share of the amplitude, from 0 to 1. Numbers that are not finite start nothing.
    pub fn splash(&mut self, point: Vec3, strength: f32) {
        if point.is_finite() && strength.is_finite() {
            let number = self.asked.last().map_or(1, |last| last.number + 1);
            self.asked.drain(..self.asked.len().saturating_sub(MOST_RINGS - 1));
            self.asked.push(Asked { number, time: self.time, point, strength: strength.clamp(0.0, 1.0) });
        }
    }

    /// Steps by `seconds`, leaving the phases to catch up when they are next asked for.
    #[inline]
    pub fn step(&mut self, seconds: f64) {
        self.time += seconds;
    }

    /// Steps by `seconds`, and brings phases up to date. `speeds` holds each one's key and its radians per second.
    pub(crate) fn advance(&mut self, seconds: f64, speeds: impl Iterator<Item = (u64, f64)>) {
        self.step(seconds);
        for (key, speed) in speeds.filter(|(_, speed)| speed.is_finite()) {
            let index = self.phases.iter().position(|phase| phase.key == key).unwrap_or_else(|| {
                self.phases.push(Phase { key, angle: 0.0, time: 0.0 });
                self.phases.len() - 1
            });
            let phase = &mut self.phases[index];
            phase.angle += speed * (self.time - std::mem::replace(&mut phase.time, self.time));
            if !(0.0..TAU).contains(&phase.angle) {
                phase.angle = phase.angle.rem_euclid(TAU);
            }
        }
    }

    /// Brings a spring up to date, and returns how far its mass is from `target`.
    pub(crate) fn lag(&mut self, key: u64, [target, hertz, damping, limit]: [f32; 4]) -> f32 {
        let index = self.springs.iter().position(|spring| spring.key == key).unwrap_or_else(|| {
            self.springs.push(Spring { key, time: self.time, target, ..Spring::default() });
            self.springs.len() - 1
        });
        let spring = &mut self.springs[index];
        let seconds = (self.time - std::mem::replace(&mut spring.time, self.time)) as f32;
        let moved = target - std::mem::replace(&mut spring.target, target);
        if seconds <= 0.0 {
            // Moved while time stood still: no speed explains that.
            spring.velocity = spring.velocity.filter(|_| moved == 0.0);
            return spring.state.0;
        }
        let (natural, damping) = (hertz.max(1e-3) * TAU as f32, damping.clamp(0.0, 0.999));
        // The path runs straight between frames, so all its acceleration is a kick at the last one.
        let kick = spring.velocity.replace(moved / seconds).map_or(0.0, |before| moved / seconds - before);
        let fastest = natural * limit.abs();
        let kicked = (spring.state.0, (spring.state.1 - kick).max(-fastest).min(fastest));
        let frequency = natural * (1.0 - damping * damping).sqrt();
        spring.state = crate::oscillator::ring(kicked, frequency, natural * damping, seconds);
        if !(1e-6 * fastest..f32::INFINITY).contains(&(spring.state.0.abs() * natural + spring.state.1.abs())) {
            spring.state = (0.0, 0.0);
        }
        spring.state.0
    }

    /// Brings a surface's rings up to date.
    pub(crate) fn advance_rings(&mut self, key: u64, water: &Water<f32>, capacity: usize) {
        let index = self.rings.iter().position(|rings| rings.key == key).unwrap_or_else(|| {
            self.rings.push(Rings::new(key, self.time));
            self.rings.len() - 1
        });
        self.rings[index].advance(self.time, water, &self.asked, capacity);
    }

    /// The numbers of a surface's live rings.
    pub(crate) fn rings(&self, key: u64) -> &[Vec4] {
        self.rings.iter().find(|rings| rings.key == key).map_or(&[], |rings| &rings.drawn)
    }

    /// What [`lag`](Self::lag) last returned.
    pub(crate) fn last_lag(&self, key: u64) -> f32 {
        self.springs.iter().find(|spring| spring.key == key).map_or(0.0, |spring| spring.state.0)
    }

    pub(crate) fn phase(&self, key: u64) -> f32 {
        self.phases.iter().find(|phase| phase.key == key).map_or(0.0, |phase| phase.angle as f32)
    }
}
