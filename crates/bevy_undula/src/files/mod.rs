//! Scene files and effect stacks as assets. Both follow edits when Bevy's `file_watcher` feature is on.

mod apply;
mod components;
mod instance;
mod loader;
mod materials;
mod object;
mod play;
mod textures;

use std::marker::PhantomData;
use std::sync::PoisonError;

use bevy::asset::ReflectHandle;
use bevy::asset::io::file::FileAssetReader;
use bevy::prelude::*;
use undula::EffectInfo;

pub use components::{DRAWS_LAYER_MAPS, EffectsFile, EffectsFrom, SceneFile, SceneFrom};
pub use instance::SceneInstance;
use loader::{Loader, OwnEffects};
pub use undula_io;

pub(crate) fn plugin(app: &mut App) {
    let relative = app.get_added_plugins::<AssetPlugin>().first().map(|plugin| plugin.file_path.clone());
    let folder = FileAssetReader::get_base_path().join(relative.unwrap_or_default());
    let own = app.world_mut().get_resource_or_init::<OwnEffects>().clone();
    app.init_asset::<SceneFile>()
        .init_asset::<EffectsFile>()
        .register_asset_loader(Loader::<SceneFile> { folder: folder.clone(), own: own.clone(), asset: PhantomData })
        .register_asset_loader(Loader::<EffectsFile> { folder, own, asset: PhantomData })
        .register_type::<(SceneFrom, EffectsFrom)>()
        // These let a saved game name the files by their paths.
        .register_type_data::<Handle<SceneFile>, ReflectHandle>()
        .register_type_data::<Handle<EffectsFile>, ReflectHandle>()
        .add_systems(PostUpdate, object::refresh_morphed)
        .add_plugins(play::plugin);
}

/// Lets files name an effect of the game's own.
pub(crate) fn register_effect(app: &mut App, info: &'static EffectInfo) {
    let own = app.world_mut().get_resource_or_init::<OwnEffects>().clone();
    own.0.write().unwrap_or_else(PoisonError::into_inner).push(info);
}
