//! Scene and effect files as assets, and the components that play them.

use std::sync::Arc;

use bevy::prelude::*;

use crate::clock::EffectClock;

/// A scene file, as an asset.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct SceneFile(pub Arc<undula_io::Scene>);

/// A file of `[[effect]]` tables, as an asset.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct EffectsFile(pub Arc<undula_io::scene::StackFile>);

/// Spawns a scene's objects below this entity, and plays its keys in a loop. Its camera, light and ground are left out.
///
/// Keys follow the entity's [`EffectClock`], which starts at 0 with the scene unless its time has been set.
#[derive(Component, Reflect, Clone, Debug)]
#[reflect(Component)]
#[require(Transform, Visibility, EffectClock)]
pub struct SceneFrom(pub Handle<SceneFile>);

/// Gives this entity the effects, liquid, glass and mirror of a file, in place of any that it has.
///
/// Keys follow the entity's [`EffectClock`], which starts at 0 with the effects unless its time has been set. Movers are found by their `Name`.
#[derive(Component, Reflect, Clone, Debug)]
#[reflect(Component)]
#[require(EffectClock)]
pub struct EffectsFrom(pub Handle<EffectsFile>);

/// Whether the maps of transmission, clearcoat, specular and anisotropy are drawn: the `material_maps` feature.
pub const DRAWS_LAYER_MAPS: bool = cfg!(feature = "material_maps");
