//! Reads scene and effect files for Bevy's asset server.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext};
use bevy::prelude::*;
use undula::EffectInfo;
use undula_io::scene::StackFile;
use undula_io::{Error, Options, Scene};

use super::components::{DRAWS_LAYER_MAPS, EffectsFile, SceneFile};

/// The game's own effects. Loaders share the list, so it may grow after they are made.
#[derive(Resource, Clone, Default)]
pub(super) struct OwnEffects(pub(super) Arc<RwLock<Vec<&'static EffectInfo>>>);

pub(super) trait Parsed: Asset + Sized {
    const ENDING: &str;

    /// The asset, and the files that it names.
    fn parse(text: &str, path: &Path, own: Vec<&'static EffectInfo>) -> Result<(Self, Vec<PathBuf>), Error>;
}

impl Parsed for SceneFile {
    const ENDING: &str = "scene.toml";

    fn parse(text: &str, path: &Path, own_effects: Vec<&'static EffectInfo>) -> Result<(Self, Vec<PathBuf>), Error> {
        let scene = Scene::parse_with(text, path, &Options { own_effects, ..default() })?;
        for warning in scene.warnings.iter().chain(&undula_io::losses::of_picture(&scene, DRAWS_LAYER_MAPS)?) {
            warn!("{warning}");
        }
        let named = scene.inputs[1..].to_vec();
        Ok((SceneFile(Arc::new(scene)), named))
    }
}

impl Parsed for EffectsFile {
    const ENDING: &str = "effects.toml";

    fn parse(text: &str, path: &Path, own: Vec<&'static EffectInfo>) -> Result<(Self, Vec<PathBuf>), Error> {
        StackFile::parse(text, path, &own)
            .map(|file| (file.inputs.clone(), file))
            .map(|(named, file)| (EffectsFile(Arc::new(file)), named))
    }
}

#[derive(TypePath)]
pub(super) struct Loader<A> {
    /// The asset folder, where models and pictures are read from.
    pub(super) folder: PathBuf,
    pub(super) own: OwnEffects,
    pub(super) asset: PhantomData<A>,
}

impl<A: Parsed> AssetLoader for Loader<A> {
    type Asset = A;
    type Settings = ();
    type Error = BevyError;

    async fn load(&self, reader: &mut dyn Reader, _: &(), context: &mut LoadContext<'_>) -> Result<A> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let own = self.own.0.read().unwrap_or_else(PoisonError::into_inner).clone();
        let (asset, named) = A::parse(&String::from_utf8(bytes)?, &self.folder.join(context.path().path()), own)?;
        for path in named.iter().filter_map(|path| path.strip_prefix(&self.folder).ok()) {
            // Reading a file is what makes Bevy watch it. One that is missing has been reported already.
            let _ = context.read_asset_bytes(path.to_owned()).await;
        }
        Ok(asset)
    }

    fn extensions(&self) -> &[&str] {
        &[A::ENDING]
    }
}
