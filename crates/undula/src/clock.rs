use std::f64::consts::TAU;

/// An object's time, and the phases of its effects.
///
/// Phases are added up rather than multiplied out, so a change of speed never jumps. They are kept
/// in `f64` and wrapped, so the thirtieth day is as smooth as the first second.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    time: f64,
    phases: Vec<Phase>,
}

#[derive(Clone, Debug)]
struct Phase {
    key: u64,
    angle: f64,
    /// The clock's time that the angle is for.
    time: f64,
}

impl Clock {
    /// A clock that has run for `time` seconds at the effects' present speeds.
    pub fn at(time: f64) -> Self {
        Clock { time, phases: Vec::new() }
    }

    /// The seconds that it has run.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// Steps by `seconds`, leaving the phases to catch up when they are next asked for.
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

    pub(crate) fn phase(&self, key: u64) -> f32 {
        self.phases.iter().find(|phase| phase.key == key).map_or(0.0, |phase| phase.angle as f32)
    }
}
