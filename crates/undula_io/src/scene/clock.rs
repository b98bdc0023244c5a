//! The clocks of a scene's effects: how far their phases have turned, when they repeat, and where their springs are.

use std::f64::consts::TAU;
use std::sync::{Mutex, OnceLock, PoisonError};

use undula::{Clock, Instance};

use super::Scene;
use super::simulation::{LEAST_STEP, RATE};
use crate::Error;

/// Speeds that do not come round together within this many cycles of the slowest never do.
const MOST_CYCLES: u32 = 8;
/// Springs are remembered after each this many steps, so that going back in time does not start from 0.
const CHECKPOINT_STEPS: usize = 16;
/// A phase's sum is good enough once halving the step changes it by less than this share, or this many radians.
const PHASE_TOLERANCE: f64 = 1e-6;
const MOST_HALVINGS: u32 = 10;

/// What has been worked out about one object's clock.
#[derive(Debug, Default)]
pub(super) struct History {
    has_springs: bool,
    /// Whether it has springs or rings, which depend on what has happened.
    has_memory: bool,
    /// At time 0 and at each key, in order: the time, and each phase's key with how far it has turned since the first.
    phases: OnceLock<Vec<(f64, Phases)>>,
    /// The clock after each [`CHECKPOINT_STEPS`] steps so far.
    springs: Mutex<Vec<Clock>>,
}

/// For each phase, its key and a number.
type Phases = Vec<(u64, f64)>;

/// A copy may be of an edited scene, so it starts again.
impl Clone for History {
    fn clone(&self) -> Self {
        History { has_springs: self.has_springs, has_memory: self.has_memory, ..History::default() }
    }
}

impl Scene {
    /// An object's clock at `time`. Its phases have added up their speeds, and its springs and rings have followed the scene,
    /// from time 0.
    pub fn clock(&self, object: usize, time: f64) -> Clock {
        let mut clock =
            if self.histories[object].has_memory && time > 0.0 { self.sprung(object, time) } else { Clock::at(time) };
        let sums = self.histories[object].phases.get_or_init(|| self.sum_phases(object));
        if !sums.is_empty() {
            let sum_until = |time: f64| {
                let (key_time, so_far) = &sums[sums.partition_point(|sum| sum.0 <= time).saturating_sub(1)];
                added(so_far, &self.turned(object, *key_time, time), 1.0)
            };
            for (key, angle) in added(&sum_until(time), &sum_until(0.0), -1.0) {
                clock.set_phase(key, angle);
            }
        }
        clock
    }

    /// Whether an object has liquid or springs, which moving it stirs.
    pub fn reacts_to_motion(&self, object: usize) -> bool {
        self.histories[object].has_springs || self.objects[object].vessel.is_some()
    }

    /// Whether an object must be stepped from time 0.
    pub(super) fn is_stepped(&self, object: usize) -> bool {
        self.histories[object].has_memory || self.objects[object].vessel.is_some()
    }

    /// Empty if the object's speeds cannot change.
    fn sum_phases(&self, object: usize) -> Vec<(f64, Phases)> {
        let mut times: Vec<f64> = self.objects[object].key_times().collect();
        for followed in self.followed_by(object) {
            times.extend(self.objects[followed].key_times());
        }
        let first_speeds = self.speeds(object, 0.0);
        times.push(0.0);
        times.sort_by(f64::total_cmp);
        times.dedup();
        if times.len() == 1 || first_speeds.is_empty() {
            return Vec::new();
        }
        let mut sums = vec![(times[0], added(&first_speeds, &first_speeds, -1.0))];
        for span in times.windows(2) {
            let sum = added(&sums[sums.len() - 1].1, &self.turned(object, span[0], span[1]), 1.0);
            sums.push((span[1], sum));
        }
        sums
    }

    /// The speeds of an object's phases, whatever they are worked out from.
    fn speeds(&self, object: usize, time: f64) -> Phases {
        let of_stack = self.instance(object, time).map_or(Vec::new(), |instance| instance.speeds().collect());
        let of_mirror = self.objects[object].mirror(time).into_iter().flat_map(|mirror| mirror.speeds());
        of_stack
            .into_iter()
            .chain(of_mirror)
            .map(|(key, speed)| (key, if speed.is_finite() { speed } else { 0.0 }))
            .collect()
    }

    /// How far each phase turns from one time to another, with no key between them.
    fn turned(&self, object: usize, from: f64, to: f64) -> Phases {
        if from == to {
            return Vec::new();
        }
        self.refined(object, from, to, &self.gauss_rule(object, from, to), MOST_HALVINGS)
    }

    fn refined(&self, object: usize, from: f64, to: f64, whole: &Phases, halvings: u32) -> Phases {
        let middle = from.midpoint(to);
        let early = self.gauss_rule(object, from, middle);
        let late = self.gauss_rule(object, middle, to);
        let both = added(&early, &late, 1.0);
        let agrees = both.iter().zip(whole).all(|(a, b)| (a.1 - b.1).abs() <= PHASE_TOLERANCE * a.1.abs().max(1.0));
        if agrees || halvings == 0 {
            return both;
        }
        let early = self.refined(object, from, middle, &early, halvings - 1);
        added(&early, &self.refined(object, middle, to, &late, halvings - 1), 1.0)
    }

    /// Two-point Gauss quadrature, which is exact for a speed that follows its keys straight or smoothly.
    fn gauss_rule(&self, object: usize, from: f64, to: f64) -> Phases {
        let half = (to - from) / 2.0;
        let [early, late] = [-1.0, 1.0].map(|side| self.speeds(object, from.midpoint(to) + side * half / 3f64.sqrt()));
        added(&early, &late, 1.0).into_iter().map(|(key, sum)| (key, sum * half)).collect()
    }

    /// The clock at `time`, with its springs and rings stepped there and no phases.
    fn sprung(&self, object: usize, time: f64) -> Clock {
        let step = |clock: &mut Clock, moment: f64| {
            let seconds = moment - clock.time();
            match self.instance(object, moment) {
                Ok(mut instance) => instance.tick(clock, seconds),
                Err(_) => clock.step(seconds),
            }
        };
        // Once all is still, one step of any length is exact.
        let wanted = (time * RATE - LEAST_STEP).min(self.last_key * RATE + 3.0).ceil() as usize;
        let mut checkpoints = self.histories[object].springs.lock().unwrap_or_else(PoisonError::into_inner);
        if checkpoints.is_empty() {
            checkpoints.push(Clock::default());
        }
        let nearest = (wanted / CHECKPOINT_STEPS).min(checkpoints.len() - 1);
        let mut clock = checkpoints[nearest].clone();
        for number in nearest * CHECKPOINT_STEPS..wanted {
            step(&mut clock, number as f64 / RATE);
            if number + 1 == checkpoints.len() * CHECKPOINT_STEPS {
                checkpoints.push(clock.clone());
            }
        }
        step(&mut clock, time);
        clock.reset_phases();
        clock
    }

    pub(super) fn survey_clocks(&mut self) -> Result<(), Error> {
        let mut speeds = Vec::new();
        for index in 0..self.objects.len() {
            let instance = self.instance(index, 0.0).map_err(|cause| self.error_in(index, cause))?;
            speeds.extend(turning_speeds(&instance));
            let has_springs = instance.program().has_springs();
            self.histories.push(History {
                has_springs,
                has_memory: has_springs || instance.program().has_rings(),
                ..History::default()
            });
            if has_springs && !self.objects[index].moves() {
                self.warnings
                    .push(self.error_in(index, "it never moves, so it does not jiggle; key its position or rotation"));
            }
        }
        let slowest_cycle = || Some(TAU / speeds.iter().copied().reduce(f64::min)?);
        self.period = common_period(&speeds, 1e-3).or_else(slowest_cycle).map(|period| {
            // A speed of π, as an `f32`, means two seconds.
            Some((period * 1e3).round() / 1e3).filter(|round| (round / period - 1.0).abs() < 1e-6).unwrap_or(period)
        });
        Ok(())
    }
}

/// The sizes of an instance's speeds, but for those that are zero.
pub(crate) fn turning_speeds(instance: &Instance) -> impl Iterator<Item = f64> {
    instance.speeds().map(|(_, speed)| speed.abs()).filter(|speed| speed.is_normal())
}

/// The seconds after which all speeds have made whole turns, each within `tolerance` of a turn.
pub(crate) fn common_period(speeds: &[f64], tolerance: f64) -> Option<f64> {
    let slowest = speeds.iter().copied().reduce(f64::min)?;
    let is_whole = |turns: f64| (turns - turns.round()).abs() < tolerance;
    let meets = |cycles: &u32| speeds.iter().all(|speed| is_whole(speed / slowest * f64::from(*cycles)));
    Some(f64::from((1..=MOST_CYCLES).find(meets)?) * TAU / slowest)
}

/// `first` plus `second` times a factor, where either may be empty.
fn added(first: &Phases, second: &Phases, factor: f64) -> Phases {
    let mut sum = first.clone();
    for (index, &(key, number)) in second.iter().enumerate() {
        match sum.get_mut(index) {
            Some(entry) => entry.1 += number * factor,
            None => sum.push((key, number * factor)),
        }
    }
    sum
}
