//! Scene files and effect stacks as assets. Both follow edits when Bevy's `file_watcher` feature is on.

mod actor;
mod cast;
mod loader;
mod materials;
mod play;
mod textures;
mod wear;

use std::marker::PhantomData;
use std::sync::{Arc, PoisonError};

use bevy::asset::io::file::FileAssetReader;
use bevy::prelude::*;
use undula::Effect;

pub use cast::Cast;
use loader::{Loader, OwnEffects};
pub use undula_io;

use crate::EffectClock;

/// Whether the maps of transmission, clearcoat, specular and anisotropy are drawn: the `material_maps` feature.
pub const DRAWS_LAYER_MAPS: bool = cfg!(feature = "material_maps");

pub(crate) fn plugin(app: &mut App) {
    let relative = app.get_added_plugins::<AssetPlugin>().first().map(|plugin| plugin.file_path.clone());
    let folder = FileAssetReader::get_base_path().join(relative.unwrap_or_default());
    let own = app.world_mut().get_resource_or_init::<OwnEffects>().clone();
    app.init_asset::<SceneFile>()
        .init_asset::<EffectsFile>()
        .register_asset_loader(Loader::<SceneFile> { folder: folder.clone(), own: own.clone(), asset: PhantomData })
        .register_asset_loader(Loader::<EffectsFile> { folder, own, asset: PhantomData })
        .register_type::<(SceneFrom, EffectsFrom)>()
        .add_systems(PostUpdate, actor::refresh_morphed)
        .add_plugins(play::plugin);
}

/// A scene file, as an asset.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct SceneFile(pub Arc<undula_io::Scene>);

/// A file of `[[effect]]` tables, as an asset.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct EffectsFile(pub Arc<undula_io::scene::StackFile>);

/// Spawns a scene's objects below this entity, and plays its keys in a loop. Its camera, light and ground are left out.
#[derive(Component, Reflect, Clone, Debug)]
#[reflect(Component)]
#[require(Transform, Visibility)]
pub struct SceneFrom(pub Handle<SceneFile>);

/// Gives this entity the effects, liquid, glass and mirror of a file, in place of any that it has.
///
/// Keys follow the entity's [`EffectClock`], and movers are found by their `Name`.
#[derive(Component, Reflect, Clone, Debug)]
#[reflect(Component)]
#[require(EffectClock)]
pub struct EffectsFrom(pub Handle<EffectsFile>);

/// Adds [`register_effect`](Self::register_effect) to an `App`.
pub trait RegisterEffect {
    /// Lets files name an effect of your own. In Rust it works without this.
    fn register_effect<E: Effect>(&mut self) -> &mut Self;
}

impl RegisterEffect for App {
    fn register_effect<E: Effect>(&mut self) -> &mut Self {
        let own = self.world_mut().get_resource_or_init::<OwnEffects>().clone();
        own.0.write().unwrap_or_else(PoisonError::into_inner).push(E::describe());
        self
    }
}
