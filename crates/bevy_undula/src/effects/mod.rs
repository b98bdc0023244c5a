//! The [`Effects`] component, and the systems that carry it out.

mod bind;
mod bounds;
mod movers;
mod rig;
mod stale;
mod update;

use bevy::prelude::*;
use undula::{Bounds, Clock, Effect, Stack};

pub use movers::follow;
pub use rig::EffectSource;

use crate::UndulaSystems;
use crate::render::{BindSteps, Rows};

pub(crate) fn plugin(app: &mut App) {
    let bind = (stale::find, bind::bind).chain().in_set(BindSteps::Claim);
    let update = (bounds::adopt_foreign, movers::place, update::advance.in_set(Advance), update::publish)
        .chain()
        .in_set(UndulaSystems::Update);
    app.init_resource::<stale::Stale>().add_systems(PostUpdate, (bind, update).run_if(resource_exists::<Rows>));
}

/// Where the clocks of objects with [`Effects`] are stepped.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Advance;

/// Effects for this entity's mesh and for all meshes below it, such as those of a glTF scene.
///
/// It dereferences to a [`Stack`]. Editing a parameter costs no material change and no draw.
/// Removing the component restores the entities as they were.
#[derive(Component, Clone, Debug, Default, Deref, DerefMut)]
#[require(EffectClock, Transform)]
pub struct Effects {
    #[deref]
    stack: Stack,
    /// The object's box at rest, in its own space, which unset lengths follow. `None` measures the meshes.
    pub bounds: Option<Bounds>,
}

impl Effects {
    /// No effects yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// With one more effect, applied after the others.
    pub fn with(mut self, effect: impl Effect) -> Self {
        self.push(effect);
        self
    }
}

impl From<Stack> for Effects {
    fn from(stack: Stack) -> Self {
        Effects { stack, bounds: None }
    }
}

/// Keeps this entity and its descendants out of an ancestor's [`Effects`], liquid and glass.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct NoEffects;

/// The time of one object's effects. It starts at the app's virtual time, so that objects move in step.
#[derive(Component, Clone, Debug)]
pub struct EffectClock {
    /// Stops the clock.
    pub paused: bool,
    /// Seconds of effect time for each second of the app's.
    pub scale: f32,
    clock: Option<Clock>,
    /// The next frame shows the time that was set, with no step added.
    was_set: bool,
}

impl Default for EffectClock {
    fn default() -> Self {
        EffectClock { paused: false, scale: 1.0, clock: None, was_set: false }
    }
}

impl EffectClock {
    /// A running clock that starts at `seconds`.
    pub fn starting_at(seconds: f64) -> Self {
        EffectClock { clock: Some(Clock::at(seconds)), was_set: true, ..default() }
    }

    /// A clock that stands at `seconds`.
    pub fn paused_at(seconds: f64) -> Self {
        EffectClock { paused: true, ..Self::starting_at(seconds) }
    }

    /// Jumps to `seconds`, as if the effects had always run at their present speeds.
    pub fn set_time(&mut self, seconds: f64) {
        (self.clock, self.was_set) = (Some(Clock::at(seconds)), true);
    }

    /// The seconds that it shows; 0 until its first frame.
    pub fn time(&self) -> f64 {
        self.clock.as_ref().map_or(0.0, Clock::time)
    }

    /// How long this frame is for the object.
    pub(crate) fn seconds(&self, time: &Time) -> f64 {
        if self.paused { 0.0 } else { time.delta_secs_f64() * f64::from(self.scale) }
    }

    /// The clock, and how far to advance it in this frame; `None` if it stands still.
    pub(crate) fn step(&mut self, time: &Time) -> (&mut Clock, Option<f64>) {
        let jumped = std::mem::take(&mut self.was_set) || self.clock.is_none();
        let seconds = self.seconds(time);
        let step = if jumped { Some(0.0) } else { Some(seconds).filter(|seconds| seconds.is_normal()) };
        (self.phases(time), step)
    }

    pub(crate) fn phases(&mut self, time: &Time) -> &mut Clock {
        self.clock.get_or_insert_with(|| Clock::at(time.elapsed_secs_f64()))
    }
}
