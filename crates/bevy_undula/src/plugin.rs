//! The plugins that put the others together.

use bevy::prelude::*;
use undula::mirror::Reflective;
use undula::{Effect, Fields};

use crate::liquid::LiquidPlugin;
use crate::mirror::MirrorPlugin;
use crate::{binding, effects, query};

/// Adds [`EffectsPlugin`], [`LiquidPlugin`], [`MirrorPlugin`] and, with the `files` feature, scene and effect files.
///
/// Add it after `DefaultPlugins`. A game that needs only some of those can add just them.
pub struct UndulaPlugin;

impl Plugin for UndulaPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins((EffectsPlugin, LiquidPlugin, MirrorPlugin));
        #[cfg(feature = "files")]
        app.add_plugins(crate::files::plugin);
    }
}

/// Makes [`Effects`](crate::Effects) and [`Surfaces`](crate::Surfaces) work. [`UndulaPlugin`] includes it.
pub struct EffectsPlugin;

impl Plugin for EffectsPlugin {
    fn build(&self, app: &mut App) {
        binding::add_to(app);
        app.add_plugins((effects::plugin, query::plugin));
        let mut registry = app.world().resource::<AppTypeRegistry>().write();
        for info in undula::effects::catalogue() {
            (info.create)().register(&mut registry);
        }
        Reflective::default().register(&mut registry);
    }
}

/// Adds [`register_effect`](Self::register_effect) to an `App`.
pub trait RegisterEffect {
    /// Lets files and saved games name an effect of your own. In Rust it works without this.
    fn register_effect<E: Effect>(&mut self) -> &mut Self;
}

impl RegisterEffect for App {
    fn register_effect<E: Effect>(&mut self) -> &mut Self {
        E::default().register(&mut self.world().resource::<AppTypeRegistry>().write());
        #[cfg(feature = "files")]
        crate::files::register_effect(self, E::describe());
        self
    }
}
