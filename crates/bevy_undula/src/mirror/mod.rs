//! The [`Mirror`] component, and the systems that carry it out.
//!
//! For each camera and each mirror plane that it sees, a second camera draws the reflection. A copy of the mirror's
//! mesh, which only the first camera sees, lays that over the mirror. The mirror's own entity is never changed.

mod camera;
mod overlay;
mod panes;
mod pictures;
mod sight;
mod views;

use bevy::camera::CameraUpdateSystems;
use bevy::camera::visibility::{RenderLayers, VisibilitySystems};
use bevy::ecs::entity_disabling::Disabled;
use bevy::light::SimulationLightSystems;
use bevy::prelude::*;
use undula::mirror::Mirror;

use panes::Panes;
pub use views::MAX_MIRROR_PLANES;

use crate::BindSteps;
use crate::render::Rows;
use crate::{EffectClock, UndulaSystems};

pub(crate) fn plugin(app: &mut App) {
    let draws = resource_exists::<Rows>;
    let plan = (panes::find, (reveal, views::plan).chain().run_if(draws))
        .chain()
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
    let write = overlay::write.in_set(UndulaSystems::Update).after(crate::effects::Advance);
    app.init_resource::<views::Reflections>()
        .init_resource::<panes::Known>()
        .register_required_components::<Mirror, Panes>()
        .register_required_components::<Mirror, EffectClock>()
        .add_observer(|removal: On<Remove, Mirror>, mut commands: Commands| {
            commands.entity(removal.entity).try_remove::<(Panes, crate::effects::OwnMover)>();
        })
        .add_systems(First, conceal)
        .add_systems(PostUpdate, (plan.in_set(BindSteps::Claim), (write, show, trim).run_if(draws)));
}

/// Beside a [`Mirror`]: the render layers that it reflects. Without it, a mirror reflects those of each camera.
///
/// Lights follow layers too, so keep one that the lights are on.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[reflect(Component, Default)]
pub struct MirrorLayers(pub RenderLayers);

/// Keeps this entity's mesh out of all mirrors.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default)]
pub struct NotReflected;

/// Marks the cameras and meshes that are spawned for reflections.
///
/// They are `Disabled` from `First` until [`UndulaSystems::Bind`], so a game's own queries do not find them.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct MirrorHelper;

fn conceal(helpers: Query<Entity, With<MirrorHelper>>, mut commands: Commands) {
    helpers.iter().for_each(|helper| _ = commands.entity(helper).insert(Disabled));
}

fn reveal(helpers: Query<Entity, (With<MirrorHelper>, With<Disabled>)>, mut commands: Commands) {
    helpers.iter().for_each(|helper| _ = commands.entity(helper).remove::<Disabled>());
}
