//! A scene's objects as entities.

use bevy::prelude::*;
use undula_io::scene::Simulation;
use undula_io::{Error, Scene};

use super::actor::{Actor, Meshes};
use super::textures::Textures;
use super::wear::{Playback, wear};
use crate::{EffectClock, Effects, Liquid, LiquidState};

/// The entities of a scene's objects, for a tool that sets their time itself. A game uses [`SceneFrom`](super::SceneFrom).
pub struct Cast {
    actors: Vec<Actor>,
    simulation: Simulation,
    textures: Textures,
    /// Whether its clocks and liquid were last set from outside.
    is_driven: bool,
    /// The time that it was last given.
    time: f64,
}

impl Cast {
    /// Spawns the objects as children of `parent`. They show once they are given a time.
    pub fn spawn(world: &mut World, scene: &Scene, parent: Entity) -> Self {
        let mut meshes = Meshes::new();
        let actors = scene.objects.iter().map(|object| Actor::spawn(world, parent, object, &scene.view, &mut meshes));
        Cast { actors: actors.collect(), simulation: default(), textures: default(), is_driven: false, time: 0.0 }
    }

    /// Each object's top entity.
    pub fn roots(&self) -> impl Iterator<Item = Entity> {
        self.actors.iter().map(|actor| actor.root)
    }

    /// Forgets the liquid's history. Call it when the scene's numbers have been edited.
    pub fn rewind(&mut self) {
        self.simulation = default();
        self.textures.tidy();
    }

    /// Shows the scene exactly as it is at `time`, whatever came before. Its parent must be at the origin.
    pub fn show(&mut self, world: &mut World, scene: &Scene, time: f64) -> Result<(), Error> {
        (self.is_driven, self.time) = (true, time);
        for ((index, actor), contents) in self.actors.iter_mut().enumerate().zip(self.simulation.at(scene, time)) {
            let object = &scene.objects[index];
            actor.pose(world, scene, index, time, &mut self.textures)?;
            let mut root = world.entity_mut(actor.root);
            wear(&mut root, &object.effects, time, Playback::Exact, |_| None);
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
    ///
    /// An object that the game has despawned, or a part of, is left alone.
    pub fn play(&mut self, world: &mut World, scene: &Scene, time: f64) -> Result<(), Error> {
        let (roots, was_driven): (Vec<Entity>, _) = (self.roots().collect(), std::mem::take(&mut self.is_driven));
        let before = std::mem::replace(&mut self.time, time);
        for (index, actor) in self.actors.iter_mut().enumerate() {
            if !actor.is_whole(world) {
                continue;
            }
            let object = &scene.objects[index];
            actor.pose(world, scene, index, time, &mut self.textures)?;
            let mut root = world.entity_mut(actor.root);
            wear(&mut root, &object.effects, time, Playback::Running, |followed| roots.get(followed).copied());
            root.entry::<Effects>().and_modify(|mut effects| effects.bounds = Some(object.bounds));
            let ends_differ = || !object.transform(0.0).abs_diff_eq(object.transform(scene.duration()), 1e-4);
            if object.jumps_within(before, time) || (time < before && ends_differ()) {
                root.entry::<LiquidState>().and_modify(|mut state| state.teleport());
            }
            if was_driven {
                root.entry::<EffectClock>().and_modify(|mut clock| clock.paused = false);
                root.entry::<LiquidState>().and_modify(|mut state| state.set_free());
            }
        }
        Ok(())
    }
}
