//! Mesh effects for Bevy, with matching normals, shadows, motion vectors and bounds.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_undula::prelude::*;
//!
//! fn main() {
//!     App::new().add_plugins((DefaultPlugins, UndulaPlugin)).add_systems(Startup, setup).run();
//! }
//!
//! fn setup(mut commands: Commands, mut meshes: ResMut<Assets<Mesh>>, mut materials: ResMut<Assets<StandardMaterial>>) {
//!     let rock = meshes.add(Sphere::new(0.5));
//!     let granite = materials.add(Color::srgb(0.3, 0.3, 0.3));
//!     commands.spawn((Mesh3d(rock), MeshMaterial3d(granite), Effects::new().with(Snow::default())));
//! }
//! ```

#[cfg(feature = "animation")]
mod animation;
mod assets;
mod clock;
mod components;
mod effects;
#[cfg(feature = "files")]
pub mod files;
pub mod headless;
mod hierarchy;
mod liquid;
mod maps;
pub mod meshes;
mod mirror;
mod part_names;
mod problem;
mod query;
mod render;

use bevy::asset::AssetEventSystems;
use bevy::camera::visibility::VisibilitySystems;
use bevy::light::SimulationLightSystems;
use bevy::prelude::*;

#[cfg(feature = "animation")]
pub use animation::AnimatedParam;
pub use clock::EffectClock;
pub use components::{Effects, NoEffects};
pub use effects::{EffectSource, follow};
pub use liquid::{LiquidGravity, LiquidState, Spill};
pub use maps::{image_map, to_color};
pub use mirror::{MAX_MIRROR_PLANES, MirrorHelper, MirrorLayers, NotReflected};
pub use part_names::PartNames;
pub use problem::{Cause, Problem};
pub use query::{DrawnShape, NoShape, Surfaces};
pub use undula;
pub use undula::liquid::{Glass, Liquid};
pub use undula::mirror::Mirror;

use assets::{WeakHandle, changed_or_removed, modified, shared};

/// The components, effects and parameter types that most games need.
pub mod prelude {
    pub use undula::Space;
    pub use undula::effects::*;
    pub use undula::liquid::{Cavity, Glass, GlassStyle, Liquid};
    pub use undula::mirror::Mirror;
    pub use undula::param::{Mover, Ramp, Rgba, Sampling, Wrap};

    #[cfg(feature = "animation")]
    pub use crate::AnimatedParam;
    #[cfg(feature = "files")]
    pub use crate::files::{EffectsFile, EffectsFrom, RegisterEffect, SceneFile, SceneFrom};
    pub use crate::{
        EffectClock, Effects, LiquidGravity, LiquidState, MirrorLayers, NoEffects, NotReflected, PartNames, Spill,
        Surfaces, UndulaPlugin, follow, image_map,
    };
}

/// Makes [`Effects`], [`Liquid`], [`Glass`] and [`Mirror`] work. Add it after `DefaultPlugins`.
pub struct UndulaPlugin;

/// Undula's steps in `PostUpdate`, in order. Edit components before them to see the result in the same frame.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UndulaSystems {
    /// Finds the meshes that effects act on, gives them their materials, and steps liquid.
    Bind,
    /// Advances clocks, and writes each object's numbers and bounds.
    Update,
}

/// The steps of [`UndulaSystems::Bind`].
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum BindSteps {
    /// Effects claim their rows and materials, and give back the meshes that they have lost.
    Effects,
    /// Vessels and mirrors claim theirs.
    Claim,
    /// The buffer grows to hold the rows.
    Grow,
    /// Materials follow the buffer and their sources.
    Refresh,
}

impl Plugin for UndulaPlugin {
    fn build(&self, app: &mut App) {
        app.add_message::<Problem>()
            .init_resource::<problem::Loading>()
            .configure_sets(
                PostUpdate,
                (
                    // Assets made before their events are sent reach the renderer in the same frame.
                    UndulaSystems::Bind
                        .after(TransformSystems::Propagate)
                        .before(AssetEventSystems)
                        .before(VisibilitySystems::VisibilityPropagate),
                    UndulaSystems::Update
                        .after(VisibilitySystems::CalculateBounds)
                        .before(VisibilitySystems::CheckVisibility)
                        .before(SimulationLightSystems::CheckLightVisibility),
                ),
            )
            .configure_sets(
                PostUpdate,
                (BindSteps::Effects, BindSteps::Claim, BindSteps::Grow, BindSteps::Refresh)
                    .chain()
                    .in_set(UndulaSystems::Bind),
            )
            .add_systems(First, problem::reset_loading)
            .add_plugins((
                render::plugin,
                meshes::plugin,
                effects::plugin,
                liquid::plugin,
                mirror::plugin,
                query::plugin,
            ))
            .register_type::<(
                Effects,
                EffectClock,
                NoEffects,
                PartNames,
                Liquid,
                Glass,
                Mirror,
                MirrorLayers,
                NotReflected,
                LiquidGravity,
            )>();
        #[cfg(feature = "files")]
        app.add_plugins(files::plugin);
    }
}
