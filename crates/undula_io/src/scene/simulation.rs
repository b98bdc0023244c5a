//! A scene's liquid over time. It is stepped from time 0 on a fixed grid, so a moment is the same however it is reached.

use glam::Vec3;
use undula::liquid::{Contents, Vessel};

use super::Scene;

/// Steps in a second.
pub(crate) const RATE: f64 = 240.0;
/// A step shorter than this share of the others is rounding, and would make a velocity of nothing but noise.
pub(crate) const LEAST_STEP: f64 = 0.05;
/// Liquid that has not settled this many seconds after the last key is left as it is.
const LONGEST_AFTERMATH: f64 = 120.0;

/// The latest key, in seconds, in a scene with liquid or springs: every step up to it may have to be taken.
pub(super) const LATEST_KEY: f64 = 3600.0;

/// Follows the liquid of one scene. Asking for later and later times costs only the steps between.
#[derive(Default)]
pub struct Simulation {
    /// The steps taken, and each object's contents after them; empty before the first.
    steps: u64,
    contents: Vec<Contents>,
}

impl Simulation {
    /// Each object's contents at `time`; empty for one with no liquid.
    pub fn at(&mut self, scene: &Scene, time: f64) -> Vec<Contents> {
        let bottles: Vec<(usize, &Vessel)> =
            scene.objects.iter().enumerate().filter_map(|(i, object)| Some((i, object.vessel.as_deref()?))).collect();
        let last_key = scene.last_key;
        let wanted = (time.clamp(0.0, last_key + LONGEST_AFTERMATH) * RATE) as u64;
        if self.contents.is_empty() || wanted < self.steps {
            *self = Simulation { steps: 0, contents: vec![Contents::default(); scene.objects.len()] };
            step(scene, &bottles, &mut self.contents, 0.0, 0.0);
        }
        while self.steps < wanted {
            let (from, is_settled) =
                (self.steps as f64 / RATE, bottles.iter().all(|bottle| self.contents[bottle.0].is_settled()));
            if is_settled && (from > last_key || bottles.is_empty()) {
                break;
            }
            self.steps += 1;
            step(scene, &bottles, &mut self.contents, from, self.steps as f64 / RATE);
        }
        let (mut contents, from) = (self.contents.clone(), self.steps as f64 / RATE);
        let is_remainder = (LEAST_STEP / RATE..1.0 / RATE).contains(&(time - from));
        step(scene, &bottles, &mut contents, if is_remainder { from } else { time }, time);
        contents
    }
}

fn step(scene: &Scene, bottles: &[(usize, &Vessel)], contents: &mut [Contents], from: f64, to: f64) {
    let gravity: Vec3 = scene.gravity.at(to);
    for &(index, vessel) in bottles {
        let object = &scene.objects[index];
        if object.jumps_within(from, to) {
            contents[index].teleport();
        }
        let Some(liquid) = object.material_effect(to) else { continue };
        contents[index].step(vessel, &liquid, object.transform(to), gravity, (to - from) as f32);
    }
    for &(source, _) in bottles {
        let mut stream = std::mem::take(&mut contents[source].stream);
        for &(target, vessel) in bottles.iter().filter(|bottle| bottle.0 != source) {
            stream.fall_into(vessel, &mut contents[target]);
        }
        contents[source].stream = stream;
    }
}
