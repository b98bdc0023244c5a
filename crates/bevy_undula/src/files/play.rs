//! Keeps entities in step with their files.

use std::sync::Arc;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use undula_io::Scene;
use undula_io::scene::{KeyedEffect, StackFile};

use super::cast::Cast;
use super::wear::{Playback, wear};
use super::{EffectsFile, EffectsFrom, SceneFile, SceneFrom};
use crate::{Cause, EffectClock, Problem};

pub(super) fn plugin(app: &mut App) {
    let systems = (
        play_scenes.run_if(any_with_component::<SceneFrom>.or_else(any_with_component::<Playing>)),
        wear_stacks.run_if(any_with_component::<EffectsFrom>),
    );
    app.add_systems(PostUpdate, systems.before(TransformSystems::Propagate));
}

#[derive(Component)]
struct Playing {
    scene: Arc<Scene>,
    /// `None` once it has failed.
    cast: Option<Cast>,
    /// The entity that the cast hangs from.
    stage: Entity,
    seconds: f64,
}

type IsScene = Or<(With<SceneFrom>, With<Playing>)>;

fn play_scenes(world: &mut World, roots: &mut QueryState<Entity, IsScene>) {
    for root in roots.iter(world).collect::<Vec<_>>() {
        let file =
            world.get::<SceneFrom>(root).and_then(|from| world.resource::<Assets<SceneFile>>().get(&from.0)).cloned();
        // An outdated scene may have had it below its stage.
        let Ok(mut playing) = world.get_entity_mut(root).map(|mut root| root.take::<Playing>()) else { continue };
        let is_outdated =
            |playing: &mut Playing| file.as_ref().is_none_or(|file| !Arc::ptr_eq(&file.0, &playing.scene));
        let seconds =
            playing.as_ref().map_or(0.0, |playing| playing.seconds + world.resource::<Time>().delta_secs_f64());
        if let Some(outdated) = playing.take_if(is_outdated) {
            let _ = world.try_despawn(outdated.stage);
        }
        let Some(SceneFile(scene)) = file else { continue };
        let mut playing = playing.unwrap_or_else(|| {
            let stage = world.spawn((Transform::default(), Visibility::default(), ChildOf(root))).id();
            Playing { cast: Some(Cast::spawn(world, &scene, stage)), scene, stage, seconds }
        });
        playing.seconds = seconds;
        let played =
            playing.cast.as_mut().map(|cast| cast.play(world, &playing.scene, seconds % playing.scene.duration()));
        if let Some(Err(error)) = played {
            error!("{error}");
            world.write_message(Problem { entity: root, label: error.place, cause: Cause::LoadFailed(error.cause) });
            playing.cast = None;
        }
        world.entity_mut(root).insert(playing);
    }
}

/// The file that an entity was last given, with what its movers were found to be.
#[derive(Component)]
struct Worn(Arc<StackFile>, Vec<Option<Entity>>);

fn wear_stacks(
    wearers: Query<(Entity, &EffectsFrom, &EffectClock, Option<&Worn>)>,
    files: Res<Assets<EffectsFile>>,
    names: Query<(Entity, &Name)>,
    renamed: Query<(), Changed<Name>>,
    mut commands: Commands,
) {
    let by_name = std::cell::LazyCell::new(|| {
        names.iter().map(|(entity, name)| (name.as_str(), entity)).collect::<HashMap<_, _>>()
    });
    let any_renamed = !renamed.is_empty();
    for (entity, from, clock, worn) in &wearers {
        let Some(EffectsFile(file)) = files.get(&from.0).cloned() else { continue };
        let worn = worn.filter(|worn| Arc::ptr_eq(&worn.0, &file));
        let followed = match worn {
            Some(worn) if !any_renamed => worn.1.clone(),
            _ => file.names.iter().map(|name| by_name.get(name.as_str()).copied()).collect(),
        };
        if worn.is_none_or(|worn| worn.1 != followed) || file.effects.iter().any(KeyedEffect::is_keyed) {
            let time = clock.time();
            commands.entity(entity).queue_silenced(move |mut entity: EntityWorldMut| {
                wear(&mut entity, &file.effects, time, Playback::Running, |name| followed[name]);
                entity.insert(Worn(file, followed));
            });
        }
    }
}
