//! When the plugin's systems run.

use bevy::asset::AssetEventSystems;
use bevy::camera::visibility::VisibilitySystems;
use bevy::light::SimulationLightSystems;
use bevy::prelude::*;

/// Undula's steps in `PostUpdate`, in order. Edit components before them to see the result in the same frame.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UndulaSystems {
    /// Finds the meshes that effects act on, decides how they are drawn, and steps liquid.
    Bind,
    /// Advances clocks, and writes each object's numbers and bounds.
    Update,
}

/// The steps of [`UndulaSystems::Bind`], in order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BindSteps {
    /// Caches drop what they know of edited assets.
    Forget,
    /// It comes before effects, which also act on the liquid's body.
    Liquid,
    Effects,
    /// Mirrors and labels lie on copies of meshes, which borrow those meshes' effects.
    Copies,
    /// What the others have asked for becomes one material for each mesh.
    Resolve,
}

/// The steps of [`UndulaSystems::Update`], in order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum UpdateSteps {
    Clocks,
    Write,
}

/// Where a view draws what bends light, in the render world.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ClearPass {
    /// It comes after the opaque meshes, and takes what it has drawn out of Bevy's later phases.
    Draw,
    /// It puts that back, once those have been drawn.
    Restore,
}

pub(crate) fn plugin(app: &mut App) {
    // Assets that are made before their events are sent reach the renderer in the same frame.
    let bind = UndulaSystems::Bind
        .after(TransformSystems::Propagate)
        .before(AssetEventSystems)
        .before(VisibilitySystems::VisibilityPropagate);
    let update = UndulaSystems::Update
        .after(UndulaSystems::Bind)
        .after(VisibilitySystems::CalculateBounds)
        .after(VisibilitySystems::VisibilityPropagate)
        .before(VisibilitySystems::CheckVisibility)
        .before(SimulationLightSystems::CheckLightVisibility);
    let bind_steps = (BindSteps::Forget, BindSteps::Liquid, BindSteps::Effects, BindSteps::Copies, BindSteps::Resolve);
    app.configure_sets(PostUpdate, (bind, update))
        .configure_sets(PostUpdate, bind_steps.chain().in_set(UndulaSystems::Bind))
        .configure_sets(PostUpdate, (UpdateSteps::Clocks, UpdateSteps::Write).chain().in_set(UndulaSystems::Update));
}
