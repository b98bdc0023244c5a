//! Scenes: objects with effects and keys, a camera and a light. A scene is a pure function of time.

mod clock;
mod effect;
mod library;
mod load;
mod look;
mod motion;
mod object;
mod options;
mod pictures;
mod probe;
mod scenery;
mod schema;
mod shorthand;
mod simulation;
mod stack_file;
mod subdivide;
mod syntax;
mod track;
pub mod values;
mod view;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

use glam::Vec3;
use undula::{Bounds, Instance, Mount, Program, Selection, Stack};

pub(crate) use clock::{common_period, turning_speeds};
pub use effect::{KeyedEffect, catalogue, effect_named};
pub use library::Library;
pub(crate) use motion::Motion;
pub use object::Object;
pub use options::{Options, Up};
pub(crate) use pictures::WRAPS;
pub use probe::Prober;
pub use schema::{default_json, json_schema, number_json};
pub use simulation::Simulation;
pub(crate) use simulation::{LEAST_STEP, RATE};
pub use stack_file::StackFile;
pub use track::{Blend, Track};
pub use undula::mesh::MaxEdge;
pub use view::View;

use crate::Error;

/// Even steps through an animation, besides its keys, for finding what holds throughout.
const SURVEY_STEPS: usize = 16;
/// This many keys cost as much to frame as another object.
const MANY_KEYS: usize = 32;

/// All that a picture or a bake is made from.
#[derive(Clone, Debug)]
pub struct Scene {
    /// At least one.
    pub objects: Vec<Object>,
    /// Camera, light, background and ground.
    pub view: View,
    /// What it had to do without, such as a missing texture.
    pub warnings: Vec<Error>,
    /// The input, then the files that it named.
    pub inputs: Vec<PathBuf>,
    /// What pulls on liquid.
    pub gravity: Track<Vec3>,
    duration: Option<f64>,
    /// After which all effects repeat.
    period: Option<f64>,
    /// The time of its last key, or 0.
    last_key: f64,
    /// For each object.
    histories: Vec<clock::History>,
    programs: Arc<RwLock<Programs>>,
}

/// By shape, since many objects have equal stacks.
type Programs = HashMap<(u64, Mount), Arc<Program>>;

impl Scene {
    /// An animation's default length in seconds: as given, else up to the last key or the end of a
    /// model's animation, else until the effects repeat, else 2.
    pub fn duration(&self) -> f64 {
        let clips =
            self.objects.iter().filter_map(|object| Some(object.model.animations[object.animation?].duration()));
        let keyed = clips.chain([self.last_key]).filter(|time| *time > 0.0 && time.is_finite()).reduce(f64::max);
        self.duration.or(keyed).or(self.period).unwrap_or(2.0)
    }

    /// The effects of an object, but for liquid, glass and mirror, at `time`, for its [`clock`](Self::clock).
    pub fn stack(&self, object: usize, time: f64) -> Stack {
        let effects = self.objects[object].effects.iter().filter(|effect| !effect.is_material());
        let mut stack = Stack { effects: effects.map(|effect| effect.at(time)).collect() };
        stack.for_each_mover(|mover| {
            if let Some(followed) = mover.follows.and_then(|index| self.objects.get(index as usize)) {
                *mover = followed.mover(time).unwrap_or(*mover);
            }
        });
        stack
    }

    fn program(&self, stack: &Stack, mount: Mount) -> Arc<Program> {
        let key = (stack.survey().shape(), mount);
        let known = self.programs.read().unwrap_or_else(PoisonError::into_inner).get(&key).cloned();
        known.unwrap_or_else(|| {
            let mut programs = self.programs.write().unwrap_or_else(PoisonError::into_inner);
            programs.entry(key).or_insert_with(|| Arc::new(Program::compile(stack, mount))).clone()
        })
    }

    /// An object's stack with its numbers at `time`, as if the object were one mesh. Its clock has not been set.
    pub(crate) fn instance(&self, object: usize, time: f64) -> Result<Instance, undula::Error> {
        self.instance_of(&self.stack(object, time), object, time)
    }

    fn instance_of(&self, stack: &Stack, object: usize, time: f64) -> Result<Instance, undula::Error> {
        let mut instance = Instance::new(self.program(stack, Mount::Whole));
        instance.update(stack, &self.objects[object].placement(time))?;
        Ok(instance)
    }

    /// The object of this name.
    pub fn find(&self, name: &str) -> Result<usize, Error> {
        let names = self.objects.iter().map(|object| object.name.as_str());
        names
            .clone()
            .position(|known| known == name)
            .ok_or_else(|| Error::in_file(&self.inputs[0], syntax::unknown("object", name, names)))
    }

    /// World boxes that together hold every object, with its effects, throughout the animation.
    pub fn extents(&self) -> Result<Vec<Bounds>, Error> {
        let (mut boxes, duration) = (Vec::new(), self.duration());
        for (index, object) in self.objects.iter().enumerate() {
            // The more objects or keys, the less the outline of each matters.
            let crowd = self.objects.len().max(object.key_times().count() / MANY_KEYS);
            let across = (18 / crowd.isqrt() as u32).max(2);
            let times = self.survey_times(index, duration);
            for (names, parts) in self.groups_of_parts(index) {
                let mut cells = Vec::new();
                for &time in &times {
                    if cells.is_empty() || object.animation.is_some() {
                        cells = object.model.cells(&parts, &object.pose(time), across);
                    }
                    let stack = self.stack(index, time).on_part(&names);
                    let instance =
                        self.instance_of(&stack, index, time).map_err(|cause| self.error_in(index, cause))?;
                    for &cell in &cells {
                        let reached = instance.snug_bounds(cell);
                        boxes.push(if reached.is_finite() {
                            reached
                        } else {
                            cell.transformed(object.transform(time))
                        });
                    }
                }
            }
        }
        Ok(boxes)
    }

    /// The Y of its ground, if it has one.
    pub(crate) fn ground_height(&self) -> Option<f32> {
        self.view.ground?;
        Some(self.view.ground_under(Bounds::of_all(self.extents().ok()?)))
    }

    /// An object's parts, grouped by the effects that take them, with the names of one part of each group.
    fn groups_of_parts(&self, index: usize) -> Vec<(Vec<String>, Vec<usize>)> {
        let model = &self.objects[index].model;
        let selections: Vec<Selection> =
            self.stack(index, 0.0).effects.iter().map(|effect| effect.selection()).collect();
        if selections.iter().all(Selection::is_all) {
            return vec![(Vec::new(), (0..model.parts.len()).collect())];
        }
        let mut groups = BTreeMap::new();
        for (number, part) in model.parts.iter().enumerate() {
            let names = model.names_of(part);
            let taken: Vec<bool> = selections.iter().map(|selection| selection.takes(&names)).collect();
            groups.entry(taken).or_insert((names, Vec::new())).1.push(number);
        }
        groups.into_values().collect()
    }

    /// An error that names the input and, where there are several, the object.
    pub fn error_in(&self, object: usize, cause: impl Display) -> Error {
        match self.objects.len() {
            1 => Error::in_file(&self.inputs[0], cause),
            _ => Error::in_file(&self.inputs[0], format!("`{}`: {cause}", self.objects[object].name)),
        }
    }

    fn key_times(&self) -> impl Iterator<Item = f64> {
        self.objects.iter().flat_map(Object::key_times).chain(self.view.key_times()).chain(self.gravity.times())
    }

    /// Times spread over the animation, with an object's keys among them.
    fn survey_times(&self, index: usize, duration: f64) -> Vec<f64> {
        let even = (0..=SURVEY_STEPS).map(|step| duration * step as f64 / SURVEY_STEPS as f64);
        let mut times: Vec<f64> = even.chain(self.objects[index].key_times()).collect();
        times.sort_by(f64::total_cmp);
        times.dedup();
        times
    }

    /// Visits an object's effects at those times.
    fn survey(&self, index: usize, duration: f64, visit: &mut dyn FnMut(f64, &Instance)) -> Result<(), undula::Error> {
        for time in self.survey_times(index, duration) {
            visit(time, &self.instance(index, time)?);
        }
        Ok(())
    }
}
