//! The one way in which effects, liquid and mirrors change how a mesh entity is drawn.
//!
//! They put a [`Deformation`] or an [`Appearance`] on the entity. From those and the game's own material, `resolve`
//! derives the material to draw, which takes the place of the game's in the render world only.

mod derived;
mod helper;
mod material_types;
mod pipeline;
mod prepare;
mod requests;
mod resolve;
mod shader;
mod warmup;

use bevy::prelude::*;
use bevy::render::RenderApp;

pub use helper::UndulaHelper;
pub(crate) use helper::{Follows, helper, put};
pub use material_types::UndulaMaterialPlugin;
pub(crate) use pipeline::{AnyMaterial, flags};
pub(crate) use requests::{Appearance, Deformation, Replacement};
#[cfg(feature = "picking")]
pub(crate) use resolve::Drawn;
pub(crate) use shader::{MaterialNeeds, StackShaders};

use crate::clock::{self, EffectClock};
use crate::compat::instances::InstancesPlugin;
use crate::components::{Effects, NoEffects};
use crate::params::ParamsPlugin;
use crate::part_names::PartNames;
use crate::schedule::{self, UpdateSteps};
use crate::{meshes, one_shot, problem};

/// What the other plugins share. Each of them adds it.
struct BindingPlugin;

pub(crate) fn add_to(app: &mut App) {
    if !app.is_plugin_added::<BindingPlugin>() {
        app.add_plugins(BindingPlugin);
    }
}

/// A server does not, and runs only clocks, physics and queries.
pub(crate) fn renders(app: &App) -> bool {
    app.get_sub_app(RenderApp).is_some()
}

impl Plugin for BindingPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins((schedule::plugin, problem::plugin, one_shot::plugin, meshes::plugin))
            .register_type::<(Effects, EffectClock, NoEffects, PartNames, UndulaHelper)>()
            .add_systems(PostUpdate, clock::advance.in_set(UpdateSteps::Clocks));
        if renders(app) {
            app.add_plugins((ParamsPlugin, InstancesPlugin, shader::plugin, helper::plugin)).add_plugins((
                resolve::plugin,
                prepare::plugin,
                warmup::plugin,
            ));
            material_types::register::<StandardMaterial>(app);
        }
    }
}
