//! The systems that carry out [`Liquid`] and [`Glass`].
//!
//! Physics needs only the meshes, so it also runs in an app that draws nothing.

mod bind;
mod glass_material;
mod liquid_material;
mod look;
mod physics;
mod shell;
mod state;
mod stream;
mod update;
mod vessels;

use bevy::prelude::*;
use undula::liquid::{Glass, Liquid};

pub use state::{LiquidGravity, LiquidState, Spill};

use crate::binding;
use crate::schedule::{BindSteps, UpdateSteps};

/// Makes [`Liquid`] and [`Glass`] work. [`UndulaPlugin`](crate::UndulaPlugin) includes it.
pub struct LiquidPlugin;

impl Plugin for LiquidPlugin {
    fn build(&self, app: &mut App) {
        binding::add_to(app);
        let renders = binding::renders(app);
        let bind = (shell::gather, shell::deliver, bind::bind.run_if(move || renders));
        let steps = (shell::find_changed, bind.chain().run_if(shell::needs_attention), physics::step, physics::pour);
        app.init_resource::<LiquidGravity>()
            .init_resource::<vessels::Vessels>()
            .init_resource::<physics::Pouring>()
            .init_resource::<shell::VesselsOfMeshes>()
            .add_message::<Spill>()
            .register_type::<(Liquid, Glass, LiquidGravity)>()
            .register_required_components::<Liquid, LiquidState>()
            .register_required_components::<Liquid, shell::Shell>()
            .register_required_components::<Glass, shell::Shell>()
            .add_observer(bind::unbind)
            .add_systems(PostUpdate, steps.chain_ignore_deferred().in_set(BindSteps::Liquid));
        if renders {
            liquid_material::load_shader(app);
            glass_material::load_shader(app);
            app.add_systems(PostUpdate, stream::draw.after(physics::pour).in_set(BindSteps::Liquid))
                .add_systems(PostUpdate, update::write.in_set(UpdateSteps::Write));
        }
    }
}
