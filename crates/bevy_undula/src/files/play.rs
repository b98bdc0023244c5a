//! Keeps entities in step with their files.

use std::sync::Arc;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use undula_io::Scene;
use undula_io::scene::{KeyedEffect, StackFile};

use super::apply::FileEffects;
use super::components::{EffectsFile, EffectsFrom, SceneFile, SceneFrom};
use super::instance::SceneInstance;
use crate::clock::EffectClock;
use crate::problem::{Cause, Problem};

pub(super) fn plugin(app: &mut App) {
    let systems = (
        play_scenes.run_if(any_with_component::<SceneFrom>.or_else(any_with_component::<Playing>)),
        play_stacks.run_if(any_with_component::<EffectsFrom>),
    );
    app.register_type::<(SceneObjects, KeysApplied)>()
        .add_systems(PostUpdate, systems.before(TransformSystems::Propagate));
}

#[derive(Component)]
struct Playing {
    scene: Arc<Scene>,
    /// `None` once it has failed.
    instance: Option<SceneInstance>,
}

/// On the entity that a scene's objects hang from. One that has been loaded or cloned makes way for a live one.
#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component)]
#[require(Transform, Visibility)]
struct SceneObjects;

/// The time that an entity's keys have in this frame.
fn key_time(clock: &mut EffectClock, time: &Time) -> f64 {
    clock.start_from_zero_unless_set();
    clock.ahead(time).time()
}

type IsScene = Or<(With<SceneFrom>, With<Playing>)>;

fn play_scenes(world: &mut World, roots: &mut QueryState<Entity, IsScene>) {
    let time = *world.resource::<Time>();
    for root in roots.iter(world).collect::<Vec<_>>() {
        let file =
            world.get::<SceneFrom>(root).and_then(|from| world.resource::<Assets<SceneFile>>().get(&from.0)).cloned();
        // It is gone if it was among the objects of a scene that has just been replaced.
        let Ok(mut playing) = world.get_entity_mut(root).map(|mut root| root.take::<Playing>()) else { continue };
        let is_outdated =
            |playing: &mut Playing| file.as_ref().is_none_or(|file| !Arc::ptr_eq(&file.0, &playing.scene));
        if playing.take_if(is_outdated).is_some() || (playing.is_none() && file.is_some()) {
            despawn_objects(world, root);
        }
        let (Some(SceneFile(scene)), Some(mut clock)) = (file, world.get_mut::<EffectClock>(root)) else { continue };
        let seconds = key_time(clock.bypass_change_detection(), &time);
        let mut playing = playing.unwrap_or_else(|| {
            let parent = world.spawn((SceneObjects, ChildOf(root))).id();
            let instance = SceneInstance::spawn(world, &scene, parent);
            for object in instance.roots() {
                world.entity_mut(object).insert(EffectClock::starting_at(seconds));
            }
            Playing { instance: Some(instance), scene }
        });
        let looped = seconds.rem_euclid(playing.scene.duration());
        if let Some(Err(error)) = playing.instance.as_mut().map(|instance| instance.play(world, &playing.scene, looped))
        {
            error!("{error}");
            world.write_message(Problem { entity: root, label: error.place, cause: Cause::LoadFailed(error.cause) });
            playing.instance = None;
        }
        world.entity_mut(root).insert(playing);
    }
}

fn despawn_objects(world: &mut World, root: Entity) {
    for child in world.get::<Children>(root).map(|children| children.to_vec()).unwrap_or_default() {
        if world.get::<SceneObjects>(child).is_some() {
            world.despawn(child);
        }
    }
}

/// The file that an entity was last given, what its movers were found to be, and what it then said.
#[derive(Component)]
struct Applied {
    file: Arc<StackFile>,
    followed: Vec<Option<Entity>>,
    effects: FileEffects,
}

/// The time of the keys that an entity's effects have. It is saved, so that a loaded entity keeps the game's edits too.
#[derive(Component, Reflect, Clone)]
#[reflect(Component)]
struct KeysApplied(f64);

fn play_stacks(
    mut entities: Query<(Entity, &EffectsFrom, &mut EffectClock, Option<&Applied>)>,
    files: Res<Assets<EffectsFile>>,
    names: Query<(Entity, &Name)>,
    renamed: Query<(), Changed<Name>>,
    time: Res<Time>,
    mut commands: Commands,
) {
    let by_name = std::cell::LazyCell::new(|| {
        names.iter().map(|(entity, name)| (name.as_str(), entity)).collect::<HashMap<_, _>>()
    });
    let any_renamed = !renamed.is_empty();
    for (entity, from, mut clock, applied) in &mut entities {
        let Some(EffectsFile(file)) = files.get(&from.0).cloned() else { continue };
        let applied = applied.filter(|applied| Arc::ptr_eq(&applied.file, &file));
        let followed = match applied {
            Some(applied) if !any_renamed => applied.followed.clone(),
            _ => file.names.iter().map(|name| by_name.get(name.as_str()).copied()).collect(),
        };
        if applied.is_none_or(|applied| applied.followed != followed) || file.effects.iter().any(KeyedEffect::is_keyed)
        {
            let seconds = key_time(clock.bypass_change_detection(), &time);
            commands
                .entity(entity)
                .queue_silenced(move |entity: EntityWorldMut| apply_file(entity, file, followed, seconds));
        }
    }
}

fn apply_file(mut entity: EntityWorldMut, file: Arc<StackFile>, followed: Vec<Option<Entity>>, seconds: f64) {
    let at = |time: f64| FileEffects::at(&file.effects, time, |name| followed[name]);
    let effects = at(seconds);
    match (entity.take::<Applied>(), entity.get::<KeysApplied>()) {
        (Some(before), _) if Arc::ptr_eq(&before.file, &file) => effects.update(&before.effects, &mut entity),
        (None, Some(&KeysApplied(saved))) => effects.update(&at(saved), &mut entity),
        _ => effects.replace(&mut entity),
    }
    entity.insert((Applied { file, followed, effects }, KeysApplied(seconds)));
}
