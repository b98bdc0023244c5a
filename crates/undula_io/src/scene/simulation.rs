//! A scene's liquid over time. It is stepped from time 0 on a fixed grid, so a moment is the same however it is reached.

use glam::Vec3;
use undula::liquid::{Contents, Vessel};

use super::Scene;
use super::scenery::Scenery;

/// Steps in a second.
pub(crate) const RATE: f64 = 240.0;
/// A step shorter than this share of the others is rounding, and would make a velocity of nothing but noise.
pub(crate) const LEAST_STEP: f64 = 0.05;
/// Liquid that has not settled this many seconds after the last key goes on in one long step.
const LONGEST_AFTERMATH: f64 = 120.0;

/// The latest key, in seconds, in a scene with liquid or springs: every step up to it may have to be taken.
pub(super) const LATEST_KEY: f64 = 3600.0;

/// Follows the liquid of one scene. Asking for later and later times costs only the steps between.
#[derive(Default)]
pub struct Simulation {
    /// The steps taken, and each object's contents after them; empty before the first.
    steps: u64,
    contents: Vec<Contents>,
    scenery: Scenery,
}

impl Simulation {
    /// Each object's contents at `time`; empty for one with no liquid.
    pub fn at(&mut self, scene: &Scene, time: f64) -> Vec<Contents> {
        let bottles: Vec<(usize, &Vessel)> =
            scene.objects.iter().enumerate().filter_map(|(i, object)| Some((i, object.vessel.as_deref()?))).collect();
        // A clip loops, so it stirs its vessel for ever.
        let has_clip = bottles.iter().any(|bottle| scene.objects[bottle.0].animation.is_some());
        let last_key = if has_clip { LATEST_KEY } else { scene.last_key };
        let wanted = (time.clamp(0.0, last_key + LONGEST_AFTERMATH) * RATE) as u64;
        if self.contents.is_empty() || wanted < self.steps {
            self.steps = 0;
            self.contents = vec![Contents::default(); scene.objects.len()];
            step(scene, &bottles, &mut self.contents, &mut self.scenery, [0.0; 2]);
        }
        while self.steps < wanted {
            let (from, is_settled) =
                (self.steps as f64 / RATE, bottles.iter().all(|bottle| self.contents[bottle.0].is_settled()));
            if is_settled && (from > last_key || bottles.is_empty()) {
                break;
            }
            self.steps += 1;
            step(scene, &bottles, &mut self.contents, &mut self.scenery, [from, self.steps as f64 / RATE]);
        }
        let (mut contents, from) = (self.contents.clone(), self.steps as f64 / RATE);
        let is_remainder = time - from >= LEAST_STEP / RATE;
        step(scene, &bottles, &mut contents, &mut self.scenery, [if is_remainder { from } else { time }, time]);
        contents
    }
}

fn step(
    scene: &Scene,
    bottles: &[(usize, &Vessel)],
    contents: &mut [Contents],
    scenery: &mut Scenery,
    [from, to]: [f64; 2],
) {
    let gravity: Vec3 = scene.gravity.at(to);
    for &(index, vessel) in bottles {
        let object = &scene.objects[index];
        if object.jumps_within(from, to) {
            contents[index].teleport();
        }
        let Some(liquid) = object.material_effect(to) else { continue };
        contents[index].step(vessel, &liquid, object.vessel_transform(to), gravity, (to - from) as f32);
    }
    for &(source, _) in bottles {
        if contents[source].stream.is_empty() {
            continue;
        }
        let mut stream = std::mem::take(&mut contents[source].stream);
        for &(target, vessel) in bottles.iter().filter(|bottle| bottle.0 != source) {
            stream.fall_into(vessel, &mut contents[target]);
        }
        // A closed model that is not sealed takes liquid in through its top.
        let lets_in = |index: usize| {
            contents[index].accepts() && scene.objects[index].vessel.as_ref().is_some_and(|vessel| !vessel.is_open())
        };
        scenery.stop(&mut stream, scene, to, |index| index != source && !lets_in(index));
        contents[source].stream = stream;
    }
}
