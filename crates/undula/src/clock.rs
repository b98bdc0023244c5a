use std::f64::consts::TAU;

/// An object's time, and the phases of its effects.
///
/// Phases are added up rather than multiplied out, so a change of speed never jumps. They are kept
/// in `f64` and wrapped, so the thirtieth day is as smooth as the first second.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    time: f64,
    phases: Vec<(u64, f64)>,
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

    /// Steps by `seconds`. `speeds` holds each phase's key and its radians per second.
    pub(crate) fn advance(&mut self, seconds: f64, speeds: impl Iterator<Item = (u64, f32)>) {
        for (key, speed) in speeds.filter(|(_, speed)| speed.is_finite()) {
            let speed = f64::from(speed);
            let index = self.phases.iter().position(|phase| phase.0 == key).unwrap_or_else(|| {
                self.phases.push((key, (speed * self.time).rem_euclid(TAU)));
                self.phases.len() - 1
            });
            let phase = &mut self.phases[index].1;
            *phase += speed * seconds;
            if !(0.0..TAU).contains(phase) {
                *phase = phase.rem_euclid(TAU);
            }
        }
        self.time += seconds;
    }

    pub(crate) fn phase(&self, key: u64) -> f32 {
        self.phases.iter().find(|phase| phase.0 == key).map_or(0.0, |phase| phase.1 as f32)
    }
}
