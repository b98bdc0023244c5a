//! The clocks of a scene's effects: when they repeat, and where their springs are.

use std::f64::consts::TAU;
use std::sync::Arc;

use undula::{Clock, Instance, Mount, Program};

use super::Scene;
use crate::Error;

/// Steps in a second, for springs.
const RATE: f64 = 240.0;
/// Springs have forgotten what happened this many seconds ago.
const MEMORY: f64 = 20.0;
/// Speeds that do not come round together within this many cycles of the slowest never do.
const MOST_CYCLES: u32 = 8;

impl Scene {
    /// An object's clock at `time`. Its springs have followed the object there from time 0.
    pub fn clock(&self, object: usize, time: f64) -> Clock {
        let Some(program) = &self.springs[object] else { return Clock::at(time) };
        let first = ((time - MEMORY).max(0.0) * RATE).ceil().min(time * RATE);
        let steps = (0..(MEMORY * RATE) as u32).map(|step| (first + f64::from(step)) / RATE);
        let (mut instance, mut clock) = (Instance::new(program.clone()), Clock::at(first / RATE));
        // A last step of nothing but rounding would make a velocity of nothing but noise.
        for moment in steps.take_while(|moment| *moment < time - 0.05 / RATE).chain([time]) {
            let seconds = moment - clock.time();
            match instance.update(&self.stack(object, moment), &self.objects[object].placement(moment)) {
                Ok(()) => instance.tick(&mut clock, seconds),
                Err(_) => clock.step(seconds),
            }
        }
        clock.reset_phases();
        clock
    }

    /// Whether an object has liquid or springs, which moving it stirs.
    pub fn reacts_to_motion(&self, object: usize) -> bool {
        self.springs[object].is_some() || self.objects[object].vessel.is_some()
    }

    pub(super) fn survey_clocks(&mut self) -> Result<(), Error> {
        let mut speeds = Vec::new();
        for (index, object) in self.objects.iter().enumerate() {
            let stack = self.stack(index, 0.0);
            let mut instance = Instance::new(Arc::new(Program::compile(&stack, Mount::Whole)));
            instance.update(&stack, &object.placement(0.0)).map_err(|cause| self.error_in(index, cause))?;
            speeds.extend(instance.speeds().map(|speed| f64::from(speed.abs())).filter(|speed| speed.is_normal()));
            self.springs.push(instance.program().has_springs().then(|| instance.program().clone()));
            if instance.program().has_springs() && !object.moves() {
                self.warnings
                    .push(self.error_in(index, "it never moves, so it does not jiggle; key its position or rotation"));
            }
        }
        self.period = speeds.iter().copied().reduce(f64::min).map(|slowest| {
            let is_whole = |turns: f64| (turns - turns.round()).abs() < 1e-3;
            let meets = |cycles: &u32| speeds.iter().all(|speed| is_whole(speed / slowest * f64::from(*cycles)));
            let period = f64::from((1..=MOST_CYCLES).find(meets).unwrap_or(1)) * TAU / slowest;
            // A speed of π, as an `f32`, means two seconds.
            Some((period * 1e3).round() / 1e3).filter(|round| (round / period - 1.0).abs() < 1e-6).unwrap_or(period)
        });
        Ok(())
    }
}
