//! A scene's objects as entities.

use bevy::prelude::*;
use undula::liquid::Liquid;
use undula::mesh::MaxEdge;
use undula_io::scene::Simulation;
use undula_io::{Error, Scene};

use super::apply::FileEffects;
use super::object::{Meshes, ObjectEntities};
use super::textures::Textures;
use crate::clock::EffectClock;
use crate::components::Effects;
use crate::liquid::LiquidState;

/// The entities of a scene's objects, for a tool that sets their time itself. A game uses [`SceneFrom`](crate::files::SceneFrom).
pub struct SceneInstance {
    objects: Vec<ObjectEntities>,
    /// What each object was last given.
    effects: Vec<Option<FileEffects>>,
    simulation: Simulation,
    textures: Textures,
    /// Whether its clocks and liquid were last set from outside.
    is_driven: bool,
    /// The time that it was last given.
    time: f64,
}

impl SceneInstance {
    /// Spawns the objects as children of `parent`. They show once they are given a time.
    pub fn spawn(world: &mut World, scene: &Scene, parent: Entity) -> Self {
        let mut meshes = Meshes::new();
        let mut objects = Vec::new();
        for object in &scene.objects {
            let entities = ObjectEntities::spawn(world, parent, object, &scene.view, &mut meshes);
            // The scene has subdivided its meshes already, but not the liquid in them.
            let max_edge = if object.vessel.is_some() { object.max_edge } else { MaxEdge::Off };
            let mut effects = Effects::new().with_max_edge(max_edge);
            effects.bounds = Some(object.bounds);
            world.entity_mut(entities.root).insert(effects);
            objects.push(entities);
        }
        let effects = objects.iter().map(|_| None).collect();
        SceneInstance { objects, effects, simulation: default(), textures: default(), is_driven: false, time: 0.0 }
    }

    /// Each object's top entity.
    pub fn roots(&self) -> impl Iterator<Item = Entity> {
        self.objects.iter().map(|object| object.root)
    }

    /// Forgets the liquid's history. Call it when the scene's numbers have been edited.
    pub fn rewind(&mut self) {
        self.simulation = default();
        self.textures.tidy();
    }

    /// Makes the next [`play`](Self::play) put back every object and node that has been moved by hand.
    pub fn reset_transforms(&mut self) {
        for object in &mut self.objects {
            object.transforms.clear();
        }
    }

    /// Shows the scene exactly as it is at `time`, whatever came before. Its parent must be at the origin.
    pub fn show(&mut self, world: &mut World, scene: &Scene, time: f64) -> Result<(), Error> {
        self.is_driven = true;
        self.time = time;
        self.reset_transforms();
        for (index, contents) in self.simulation.at(scene, time).into_iter().enumerate() {
            let object = &scene.objects[index];
            self.objects[index].pose(world, scene, index, time, &mut self.textures)?;
            let mut root = world.entity_mut(self.objects[index].root);
            FileEffects::at(&object.effects, time, |_| None).replace(&mut root);
            self.effects[index] = None;
            if let Some(mut effects) = root.get_mut::<Effects>() {
                **effects = scene.stack(index, time);
            }
            root.insert(EffectClock::from(scene.clock(index, time)));
            match &object.vessel {
                Some(vessel) if object.liquid(time).is_some() => {
                    root.insert(LiquidState::driven(vessel.clone(), contents, time))
                }
                _ => root.remove::<Liquid>(),
            };
        }
        Ok(())
    }

    /// Sets all keys to `time`, but lets clocks, springs and liquid run by themselves, from where they were shown.
    ///
    /// What has no keys stays as the game has edited it. An object that the game has despawned, or a part of, is left alone.
    pub fn play(&mut self, world: &mut World, scene: &Scene, time: f64) -> Result<(), Error> {
        let roots: Vec<Entity> = self.roots().collect();
        let was_driven = std::mem::take(&mut self.is_driven);
        let before = std::mem::replace(&mut self.time, time);
        for (index, entities) in self.objects.iter_mut().enumerate() {
            if !entities.is_whole(world) {
                continue;
            }
            let object = &scene.objects[index];
            entities.pose(world, scene, index, time, &mut self.textures)?;
            let mut root = world.entity_mut(entities.root);
            let effects = FileEffects::at(&object.effects, time, |followed| roots.get(followed).copied());
            match &self.effects[index] {
                Some(earlier) => effects.update(earlier, &mut root),
                None => effects.replace(&mut root),
            }
            self.effects[index] = Some(effects);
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
