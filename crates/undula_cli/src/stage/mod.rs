//! Puts a scene into Bevy and draws it, through the plugin's public interface alone.

mod camera;
mod environment;
mod framing;
mod ground;
mod light;

use anyhow::{Context, Result};
use bevy::camera::visibility::RenderLayers;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::winit::WinitPlugin;
use bevy_undula::files::{Cast, UNREFLECTED_LAYER};
use bevy_undula::headless::Headless;
use undula_io::Scene;

use framing::Framing;

/// A running Bevy, which one scene after another can use.
pub struct Renderer {
    app: Headless,
    environment: EnvironmentMapLight,
}

impl Renderer {
    pub fn new() -> Result<Self> {
        // The command handles Ctrl-C itself.
        let mut plugins =
            DefaultPlugins.build().disable::<WinitPlugin>().disable::<bevy::app::TerminalCtrlCHandlerPlugin>();
        if std::env::var_os("RUST_LOG").is_none() {
            plugins = plugins.disable::<LogPlugin>();
        }
        let mut app = Headless::new(plugins, light::plugin)?;
        let environment = environment::studio(&mut app.world_mut().resource_mut::<Assets<Image>>());
        Ok(Renderer { app, environment })
    }
}

/// Marks the entities that go when their [`Stage`] does.
#[derive(Component)]
struct OnStage;

/// One scene in a [`Renderer`].
pub struct Stage<'a> {
    app: &'a mut Headless,
    scene: &'a Scene,
    framing: Framing,
    cast: Cast,
    camera: Entity,
    sun: Entity,
    ground: Option<Entity>,
    target: Handle<Image>,
}

impl<'a> Stage<'a> {
    pub fn new(renderer: &'a mut Renderer, scene: &'a Scene, size: UVec2) -> Result<Self> {
        let Renderer { app, environment } = renderer;
        let framing = Framing::new(scene, size.x as f32 / size.y as f32)?;
        let target = app.add_target(size)?;
        let world = app.world_mut();
        let parent = world.spawn((OnStage, Transform::default(), Visibility::default())).id();
        let cast = Cast::spawn(world, scene, parent);
        let camera = camera::spawn(world, &scene.view, target.clone(), environment.clone());
        let (sun, ground) = (world.spawn(OnStage).id(), ground::spawn(world, &scene.view, &framing));
        for entity in [camera, sun] {
            world.entity_mut(entity).insert(RenderLayers::default().with(UNREFLECTED_LAYER));
        }
        Ok(Stage { app, scene, framing, cast, camera, sun, ground, target })
    }

    /// The RGBA bytes of the scene at `time`. They do not depend on what was drawn before.
    pub fn draw(&mut self, time: f64) -> Result<Vec<u8>> {
        let (world, view) = (self.app.world_mut(), &self.scene.view);
        self.cast.show(world, self.scene, time)?;
        let eye = self.framing.eye(view, time);
        camera::set(world.entity_mut(self.camera), view, &self.framing, eye, time);
        light::set(world.entity_mut(self.sun), view, &self.framing, eye, time);
        self.ground.into_iter().for_each(|ground| ground::set(world.entity_mut(ground), view, time));
        self.app.capture(0.0, &self.target).with_context(|| self.scene.inputs[0].display().to_string())
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        let world = self.app.world_mut();
        for entity in world.query_filtered::<Entity, With<OnStage>>().iter(world).collect::<Vec<_>>() {
            world.despawn(entity);
        }
        self.app.expect_changes();
    }
}

fn color(color: undula::param::Rgba) -> Color {
    LinearRgba::from_f32_array(color.0).into()
}
