//! The clocks of a scene's effects: when they repeat, and where their springs are.

use std::f64::consts::TAU;
use std::sync::{Arc, Mutex, PoisonError};

use undula::{Clock, Instance, Mount, Program};

use super::Scene;
use super::simulation::{LEAST_STEP, RATE};
use crate::Error;

/// Speeds that do not come round together within this many cycles of the slowest never do.
const MOST_CYCLES: u32 = 8;

#[derive(Debug)]
pub(super) struct Springs {
    program: Arc<Program>,
    /// The steps that were last taken, and the clock after them. Later times go on from there.
    reached: Mutex<(u32, Clock)>,
}

/// A copy may be of an edited scene, so it starts again.
impl Clone for Springs {
    fn clone(&self) -> Self {
        Springs { program: self.program.clone(), reached: Mutex::default() }
    }
}

impl Scene {
    /// An object's clock at `time`. Its springs have followed the object there from time 0.
    pub fn clock(&self, object: usize, time: f64) -> Clock {
        let Some(springs) = self.springs[object].as_ref().filter(|_| time > 0.0) else { return Clock::at(time) };
        let mut instance = Instance::new(springs.program.clone());
        let mut step = |clock: &mut Clock, moment: f64| {
            let seconds = moment - clock.time();
            match instance.update(&self.stack(object, moment), &self.objects[object].placement(moment)) {
                Ok(()) => instance.tick(clock, seconds),
                Err(_) => clock.step(seconds),
            }
        };
        // Once all is still, one step of any length is exact.
        let wanted = (time * RATE - LEAST_STEP).min(self.key_times().fold(0.0, f64::max) * RATE + 3.0).ceil() as u32;
        let (taken, reached) = &mut *springs.reached.lock().unwrap_or_else(PoisonError::into_inner);
        if wanted < *taken {
            (*taken, *reached) = Default::default();
        }
        (std::mem::replace(taken, wanted)..wanted).for_each(|number| step(reached, f64::from(number) / RATE));
        let mut clock = reached.clone();
        step(&mut clock, time);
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
            self.springs.push(
                instance
                    .program()
                    .has_springs()
                    .then(|| Springs { program: instance.program().clone(), reached: Mutex::default() }),
            );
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
