//! Puts a scene into Bevy and draws it, through the plugin's public interface alone.

mod camera;
mod environment;
mod framing;
mod ground;
mod light;

use anyhow::Result;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::winit::WinitPlugin;
use bevy_undula::files::SceneInstance;
use bevy_undula::headless::{Headless, HeadlessError};
use undula_io::Scene;
use undula_io::scene::View;

pub use framing::{Eye, Framing};

/// A running Bevy, which one scene after another can use.
pub struct Renderer(Headless);

impl Renderer {
    pub fn new() -> Result<Self> {
        Ok(Renderer(Headless::new(default_plugins().disable::<WinitPlugin>(), plugin)?))
    }
}

/// Bevy's, with a log only on request. The command handles Ctrl-C itself.
pub fn default_plugins() -> bevy::app::PluginGroupBuilder {
    let plugins = DefaultPlugins.build().disable::<bevy::app::TerminalCtrlCHandlerPlugin>();
    if std::env::var_os("RUST_LOG").is_none() { plugins.disable::<LogPlugin>() } else { plugins }
}

#[derive(Resource)]
struct Surroundings(EnvironmentMapLight);

pub fn plugin(app: &mut App) {
    let environment = environment::studio(&mut app.world_mut().resource_mut::<Assets<Image>>());
    app.insert_resource(Surroundings(environment)).add_plugins(light::plugin);
}

/// Marks the entities that go when their [`Set`] does.
#[derive(Component)]
struct OnStage;

/// A scene's objects, camera, sun and ground, in any app that has [`plugin`].
pub struct Set {
    pub framing: Framing,
    pub objects: SceneInstance,
    pub camera: Entity,
    sun: Entity,
    ground: Option<Entity>,
}

impl Set {
    pub fn spawn(world: &mut World, scene: &Scene, target: Handle<Image>, aspect: f32) -> Result<Self> {
        let framing = Framing::new(scene, aspect)?;
        let parent = world.spawn((OnStage, Transform::default(), Visibility::default())).id();
        let objects = SceneInstance::spawn(world, scene, parent);
        let camera = camera::spawn(world, &scene.view, target, world.resource::<Surroundings>().0.clone());
        let (sun, ground) = (world.spawn(OnStage).id(), ground::spawn(world, &scene.view, &framing));
        Ok(Set { framing, objects, camera, sun, ground })
    }

    /// Fits the ground and the shadows to a scene whose numbers have changed.
    pub fn refit(&mut self, world: &mut World, scene: &Scene, aspect: f32) -> Result<()> {
        self.framing = Framing::new(scene, aspect)?;
        if let Some(mut transform) = self.ground.and_then(|ground| world.get_mut::<Transform>(ground)) {
            *transform = ground::place(&scene.view, &self.framing);
        }
        Ok(())
    }

    /// Sets all but the objects. The light stays as it is for the scene's own camera.
    pub fn view_from(&self, world: &mut World, view: &View, eye: Eye, time: f64) {
        let own_eye = self.framing.eye(view, time);
        camera::set(world.entity_mut(self.camera), view, &self.framing, [eye, own_eye], time);
        light::set(world.entity_mut(self.sun), view, &self.framing, [eye, own_eye], time);
        self.ground.into_iter().for_each(|ground| ground::set(world.entity_mut(ground), view, time));
    }

    /// Despawns every set.
    pub fn strike(world: &mut World) {
        for entity in world.query_filtered::<Entity, With<OnStage>>().iter(world).collect::<Vec<_>>() {
            world.despawn(entity);
        }
    }
}

/// One scene in a [`Renderer`].
pub struct Stage<'a> {
    app: &'a mut Headless,
    scene: &'a Scene,
    set: Set,
    target: Handle<Image>,
}

impl<'a> Stage<'a> {
    pub fn new(Renderer(app): &'a mut Renderer, scene: &'a Scene, size: UVec2) -> Result<Self> {
        let target = app.add_target(size)?;
        let set = Set::spawn(app.world_mut(), scene, target.clone(), size.x as f32 / size.y as f32)?;
        Ok(Stage { app, scene, set, target })
    }

    /// The RGBA bytes of the scene at `time`. They do not depend on what was drawn before.
    pub fn capture(&mut self, time: f64) -> Result<Vec<u8>> {
        self.draw(time)?;
        self.app.read(&self.target).map_err(|error| self.in_scene(error))
    }

    pub fn draw(&mut self, time: f64) -> Result<()> {
        let (world, view) = (self.app.world_mut(), &self.scene.view);
        self.set.objects.show(world, self.scene, time)?;
        self.set.view_from(world, view, self.set.framing.eye(view, time), time);
        self.app.draw(0.0).map_err(|error| self.in_scene(error))
    }

    fn in_scene(&self, error: HeadlessError) -> anyhow::Error {
        anyhow::Error::new(error).context(self.scene.inputs[0].display().to_string())
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        Set::strike(self.app.world_mut());
        self.app.expect_changes();
    }
}
