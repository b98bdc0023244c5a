//! The systems that carry out [`Liquid`] and [`Glass`].
//!
//! Physics needs only the meshes, so it also runs in an app that draws nothing.

mod bind;
mod binding;
mod clear;
mod glass_material;
mod glazing;
mod glow;
mod label;
mod liquid_material;
mod look;
mod physics;
mod scenery;
mod shell;
mod state;
mod stream;
mod update;
mod vessels;
mod wanted;

use bevy::prelude::*;
use bevy::shader::load_shader_library;
use undula::liquid::{Glass, Liquid};

pub use scenery::NotSplashed;
#[cfg(feature = "files")]
pub(crate) use shell::RestPlace;
pub use state::{Landing, LiquidGravity, LiquidState, Spill, Transfer};

use crate::schedule::{BindSteps, UpdateSteps};

/// Makes [`Liquid`] and [`Glass`] work. [`UndulaPlugin`](crate::UndulaPlugin) includes it.
pub struct LiquidPlugin;

impl Plugin for LiquidPlugin {
    fn build(&self, app: &mut App) {
        crate::binding::add_to(app);
        let renders = crate::binding::renders(app);
        let bind = (shell::gather, shell::deliver, bind::bind.run_if(move || renders));
        let steps = (
            shell::find_changed,
            bind.chain().run_if(shell::needs_attention),
            physics::step,
            physics::pour,
            physics::land,
        );
        app.init_resource::<LiquidGravity>()
            .init_resource::<vessels::Vessels>()
            .init_resource::<physics::Pouring>()
            .init_resource::<shell::VesselsOfMeshes>()
            .init_resource::<physics::FixedSteps>()
            .add_message::<Spill>()
            .add_message::<Transfer>()
            .add_message::<Landing>()
            .register_type::<(Liquid, Glass, LiquidGravity, NotSplashed)>()
            .register_required_components::<Liquid, LiquidState>()
            .register_required_components::<Liquid, shell::Shell>()
            .register_required_components::<Glass, shell::Shell>()
            .add_observer(binding::unbind)
            .add_systems(FixedFirst, physics::note_fixed_step)
            .add_systems(FixedLast, physics::end_fixed_step)
            .add_systems(PostUpdate, steps.chain_ignore_deferred().in_set(BindSteps::Liquid));
        if renders {
            liquid_material::load_shader(app);
            glass_material::load_shader(app);
            label::load_shader(app);
            load_shader_library!(app, "froth.wesl");
            load_shader_library!(app, "lighting.wesl");
            app.add_plugins(clear::plugin)
                .add_systems(PostUpdate, (stream::draw, glow::shine).after(physics::land).in_set(BindSteps::Liquid))
                .add_systems(PostUpdate, label::follow_glass.in_set(BindSteps::Copies))
                .add_systems(PostUpdate, update::write.in_set(UpdateSteps::Write));
        }
    }
}
