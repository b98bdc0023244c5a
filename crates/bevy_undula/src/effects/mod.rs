//! The [`Effects`] component, and the systems that carry it out.

mod bind;
mod bounds;
mod clock;
mod movers;
mod programs;
mod rig;
mod stale;
mod update;

use bevy::prelude::*;
use undula::{Bounds, Effect, Stack};

pub(crate) use bounds::Poses;
pub use clock::EffectClock;
pub(crate) use movers::Movers;
pub use movers::follow;
pub(crate) use programs::Programs;
pub use rig::EffectSource;
pub(crate) use rig::Rig;

use crate::BindSteps;
use crate::UndulaSystems;
use crate::render::Rows;

/// Fewer busy objects than this are quicker on one thread.
const WORTH_THREADS: usize = 256;

pub(crate) fn plugin(app: &mut App) {
    let bind = (stale::find, bind::bind, rig::set_aside).chain().in_set(BindSteps::Effects);
    let update = (bounds::adopt_foreign, movers::place, update::advance.in_set(Advance), update::publish)
        .chain()
        .in_set(UndulaSystems::Update);
    app.init_resource::<stale::Stale>()
        .init_resource::<Programs>()
        .init_resource::<update::News>()
        .add_systems(PostUpdate, (bind, update).run_if(resource_exists::<Rows>));
}

/// Where the clocks of objects with [`Effects`] are stepped.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Advance;

/// Effects for this entity's mesh and for all meshes below it, such as those of a glTF scene.
///
/// It dereferences to a [`Stack`]. Editing a parameter costs no material change and no draw.
/// Removing the component restores the entities as they were.
#[derive(Component, Reflect, Clone, Debug, Default, Deref, DerefMut)]
#[reflect(Component, Default, Clone)]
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
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default)]
pub struct NoEffects;
