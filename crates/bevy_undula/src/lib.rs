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
mod binding;
mod clock;
mod compat;
mod components;
mod effects;
#[cfg(feature = "files")]
pub mod files;
pub mod headless;
mod hierarchy;
mod jobs;
mod limits;
mod liquid;
mod maps;
pub mod meshes;
mod mirror;
mod one_shot;
mod params;
mod part_names;
mod plugin;
mod problem;
mod query;
mod schedule;

#[cfg(feature = "animation")]
pub use animation::AnimatedParam;
pub use binding::{UndulaHelper, UndulaMaterialPlugin};
pub use clock::EffectClock;
pub use components::{Effects, NoEffects, NotReflected};
pub use effects::{EffectSource, follow};
pub use liquid::{Landing, LiquidGravity, LiquidPlugin, LiquidState, NotSplashed, Spill, Transfer};
pub use maps::{image_map, to_color};
pub use mirror::{MAX_MIRROR_PLANES, MirrorHelper, MirrorLayers, MirrorPlugin};
pub use one_shot::{EffectEnded, OneShot};
pub use part_names::PartNames;
pub use plugin::{EffectsPlugin, RegisterEffect, UndulaPlugin};
pub use problem::{Cause, Problem};
pub use query::{DrawnShape, NoShape, Surfaces};
pub use schedule::UndulaSystems;
pub use undula;
pub use undula::liquid::{Glass, Liquid};
pub use undula::mirror::Mirror;

/// The components, effects and parameter types that most games need.
pub mod prelude {
    pub use undula::Space;
    pub use undula::effects::*;
    pub use undula::liquid::{Cavity, Glass, GlassStyle, Liquid};
    pub use undula::mesh::MaxEdge;
    pub use undula::mirror::{Mirror, Reflective};
    pub use undula::param::{Mover, Ramp, Rgba, Sampling, Wrap};

    #[cfg(feature = "animation")]
    pub use crate::AnimatedParam;
    #[cfg(feature = "files")]
    pub use crate::files::{EffectsFile, EffectsFrom, SceneFile, SceneFrom};
    pub use crate::{
        EffectClock, EffectEnded, Effects, EffectsPlugin, Landing, LiquidGravity, LiquidPlugin, LiquidState,
        MirrorLayers, MirrorPlugin, NoEffects, NotReflected, NotSplashed, OneShot, PartNames, RegisterEffect, Spill,
        Surfaces, Transfer, UndulaMaterialPlugin, UndulaPlugin, follow, image_map,
    };
}
