//! A scene's objects as entities.

use std::any::Any;

use bevy::prelude::*;
use undula::param::Mover;
use undula::{Kind, Stack};
use undula_io::scene::{KeyedEffect, Pace, Simulation};
use undula_io::{Error, Scene};

use super::actor::{Actor, Meshes};
use super::materials::Textures;
use crate::{EffectClock, Effects, Glass, Liquid, LiquidState, Mirror, follow};

/// The entities of a scene's objects, for a tool that sets their time itself. A game uses [`SceneFrom`](super::SceneFrom).
pub struct Cast {
    actors: Vec<Actor>,
    simulation: Simulation,
    textures: Textures,
    /// Whether its clocks and liquid were last set from outside.
    is_driven: bool,
}

impl Cast {
    /// Spawns the objects as children of `parent`. They show once they are given a time.
    pub fn spawn(world: &mut World, scene: &Scene, parent: Entity) -> Self {
        let mut meshes = Meshes::new();
        let actors = scene.objects.iter().map(|object| Actor::spawn(world, parent, object, &scene.view, &mut meshes));
        Cast { actors: actors.collect(), simulation: default(), textures: default(), is_driven: false }
    }

    /// Each object's top entity.
    pub fn roots(&self) -> impl Iterator<Item = Entity> {
        self.actors.iter().map(|actor| actor.root)
    }

    /// Whether none of its entities has been despawned, as showing and playing need.
    pub fn is_whole(&self, world: &World) -> bool {
        self.actors.iter().flat_map(Actor::entities).all(|entity| world.get_entity(entity).is_ok())
    }

    /// Forgets the liquid's history. Call it when the scene's numbers have been edited.
    pub fn rewind(&mut self) {
        self.simulation = default();
    }

    /// Shows the scene exactly as it is at `time`, whatever came before. Its parent must be at the origin.
    pub fn show(&mut self, world: &mut World, scene: &Scene, time: f64) -> Result<(), Error> {
        self.is_driven = true;
        for ((index, actor), contents) in self.actors.iter_mut().enumerate().zip(self.simulation.at(scene, time)) {
            let object = &scene.objects[index];
            actor.pose(world, scene, index, time, &mut self.textures)?;
            let mut root = world.entity_mut(actor.root);
            wear(&mut root, &object.effects, time, Pace::Set, |_| None);
            let mut effects = Effects::from(scene.stack(index, time));
            effects.bounds = Some(object.bounds);
            root.insert((effects, EffectClock::from(scene.clock(index, time))));
            match object.vessel.clone().filter(|_| object.liquid(time).is_some()) {
                Some(vessel) => root.insert(LiquidState::driven(vessel, contents, time)),
                None => root.remove::<Liquid>(),
            };
        }
        Ok(())
    }

    /// Sets all keys to `time`, but lets clocks, springs and liquid run by themselves, from where they were shown.
    pub fn play(&mut self, world: &mut World, scene: &Scene, time: f64) -> Result<(), Error> {
        let (roots, was_driven): (Vec<Entity>, _) = (self.roots().collect(), std::mem::take(&mut self.is_driven));
        for (index, actor) in self.actors.iter_mut().enumerate() {
            let object = &scene.objects[index];
            actor.pose(world, scene, index, time, &mut self.textures)?;
            let mut root = world.entity_mut(actor.root);
            wear(&mut root, &object.effects, time, Pace::Running, |followed| roots.get(followed).copied());
            root.entry::<Effects>().and_modify(|mut effects| effects.bounds = Some(object.bounds));
            if was_driven {
                root.entry::<EffectClock>().and_modify(|mut clock| clock.paused = false);
                root.entry::<LiquidState>().and_modify(|mut state| state.set_free());
            }
        }
        Ok(())
    }
}

/// Gives an entity the components for `effects`, and takes away those that it has no use for.
pub(super) fn wear(
    entity: &mut EntityWorldMut,
    effects: &[KeyedEffect],
    time: f64,
    pace: Pace,
    find: impl Fn(usize) -> Option<Entity>,
) {
    let (materials, effects): (Vec<_>, _) =
        effects.iter().map(|effect| effect.at(time, pace)).partition(|effect| effect.info().kind == Kind::Material);
    let mut stack = Stack { effects };
    stack.for_each_mover(|mover| {
        let followed = mover.follows.and_then(|place| find(place as usize));
        *mover = followed.map_or(Mover { follows: None, ..*mover }, follow);
    });
    entity.insert(Effects::from(stack));
    put::<Liquid>(entity, &materials, pace);
    put::<Glass>(entity, &materials, pace);
    put::<Mirror>(entity, &materials, pace);
}

/// What the file last said. Pouring changes a liquid's `fill`, which must not be set back in every frame.
#[derive(Component)]
struct Written<T: Component>(T);

fn put<T: Component + Clone + PartialEq>(
    entity: &mut EntityWorldMut,
    materials: &[Box<dyn undula::AnyEffect>],
    pace: Pace,
) {
    let is_unchanged =
        |wanted: &T| entity.contains::<T>() && entity.get::<Written<T>>().is_some_and(|written| written.0 == *wanted);
    match materials.iter().find_map(|material| (material.as_ref() as &dyn Any).downcast_ref::<T>()) {
        Some(wanted) if pace == Pace::Running && is_unchanged(wanted) => {}
        Some(wanted) => _ = entity.insert((wanted.clone(), Written(wanted.clone()))),
        None => _ = entity.remove::<(T, Written<T>)>(),
    }
}
