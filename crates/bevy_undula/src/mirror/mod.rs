//! The systems that carry out [`Mirror`].
//!
//! For each camera and each mirror plane that it sees, a second camera draws the reflection. A copy of the mirror's
//! mesh, which only the first camera sees, lays that over the mirror. The mirror's own entity is drawn as it is.
//! A mirror that a reflection's camera sees is treated alike.

mod blended_depth;
mod camera;
mod components;
mod material;
mod overlay;
mod panes;
mod params;
mod pass;
mod pictures;
mod reflection;
mod resolve;
mod seen;
mod sight;
mod views;

use bevy::camera::CameraUpdateSystems;
use bevy::camera::visibility::VisibilitySystems;
use bevy::ecs::entity_disabling::Disabled;
use bevy::light::SimulationLightSystems;
use bevy::prelude::*;
use undula::mirror::Mirror;

pub use components::{MirrorHelper, MirrorLayers};
pub use views::MAX_MIRROR_PLANES;

use crate::binding;
use crate::clock::EffectClock;
use crate::components::{NotReflected, OwnMover};
use crate::schedule::{BindSteps, UpdateSteps};

/// Makes [`Mirror`] work. [`UndulaPlugin`](crate::UndulaPlugin) includes it.
pub struct MirrorPlugin;

impl Plugin for MirrorPlugin {
    fn build(&self, app: &mut App) {
        binding::add_to(app);
        app.init_resource::<panes::MeshPanes>()
            .register_type::<(Mirror, MirrorLayers, NotReflected)>()
            .register_required_components::<Mirror, panes::Panes>()
            .register_required_components::<Mirror, EffectClock>()
            .add_observer(|removal: On<Remove<Mirror>>, mut commands: Commands| {
                commands.entity(removal.entity).try_remove::<(panes::Panes, OwnMover)>();
            })
            .add_systems(PostUpdate, panes::find.in_set(BindSteps::Copies));
        if binding::renders(app) {
            add_drawing(app);
        }
    }
}

fn add_drawing(app: &mut App) {
    let plan = (reveal.in_set(BindSteps::Forget), views::plan.in_set(BindSteps::Copies).after(panes::find))
        .after(CameraUpdateSystems)
        .before(VisibilitySystems::UpdateFrusta)
        .before(SimulationLightSystems::UpdateDirectionalLightCascades);
    let show = sight::adjust
        .after(VisibilitySystems::CheckVisibility)
        .before(VisibilitySystems::MarkNewlyHiddenEntitiesInvisible);
    let trim = sight::trim_cascades
        .after(sight::adjust)
        .after(SimulationLightSystems::UpdateDirectionalLightCascades)
        .before(SimulationLightSystems::UpdateLightFrusta);
    material::load_shader(app);
    app.add_plugins(pass::plugin)
        .init_resource::<reflection::Reflections>()
        .add_systems(First, conceal)
        .add_systems(PostUpdate, (plan, show, trim, params::write.in_set(UpdateSteps::Write)));
}

fn conceal(helpers: Query<Entity, With<MirrorHelper>>, mut commands: Commands) {
    for helper in &helpers {
        commands.entity(helper).insert(Disabled);
    }
}

fn reveal(helpers: Query<Entity, (With<MirrorHelper>, With<Disabled>)>, mut commands: Commands) {
    for helper in &helpers {
        commands.entity(helper).try_remove::<Disabled>();
    }
}
