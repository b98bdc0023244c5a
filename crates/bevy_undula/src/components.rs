//! The components that say which meshes get effects.

use bevy::prelude::*;
use undula::{Bounds, Effect, Stack};

use crate::EffectClock;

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
