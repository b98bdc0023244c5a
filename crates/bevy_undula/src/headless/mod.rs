//! Rendering with no window, one whole frame at a time.
//!
//! Bevy skips whatever is not ready and only logs a broken shader. Here a picture is taken only when
//! all of it was drawn, and anything else is an error.

mod error;
mod readback;
mod readiness;

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use bevy::app::PluginGroupBuilder;
use bevy::asset::RenderAssetUsages;
use bevy::light::cluster::GlobalClusterSettings;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::error_handler::{RenderErrorHandler, RenderErrorPolicy};
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::{Extent3d, PollType, TextureDimension, TextureFormat, TextureUsages};
use bevy::render::renderer::RenderDevice;
use bevy::render::settings::WgpuSettings;
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;

pub use error::HeadlessError;

use crate::liquid::LiquidPlugin;
use crate::mirror::MirrorPlugin;
use crate::plugin::{EffectsPlugin, UndulaPlugin};

/// How long a frame may wait for assets and pipelines.
const PATIENCE: Duration = Duration::from_secs(300);

/// The first error that the GPU reported.
#[derive(Resource)]
struct GpuFailure(String);

/// A Bevy app with [`UndulaPlugin`] that is stepped by hand. It dereferences to the [`App`].
#[derive(Deref, DerefMut)]
pub struct Headless {
    #[deref]
    app: App,
    watch: readiness::Watch,
}

impl Headless {
    /// Starts an app from `DefaultPlugins`, less `WinitPlugin` if that is built in. `configure` may add more.
    ///
    /// It adds [`UndulaPlugin`], unless `plugins` has one of the plugins that make that up.
    pub fn new(plugins: PluginGroupBuilder, configure: impl FnOnce(&mut App)) -> Result<Self, HeadlessError> {
        Self::with_renderer(plugins, RenderPlugin { synchronous_pipeline_compilation: true, ..default() }, configure)
    }

    /// Like [`new`](Self::new), but pipelines compile on other threads, as in a game. A [`step`](Self::step) does not wait for them.
    pub fn compiling_in_background(
        plugins: PluginGroupBuilder,
        configure: impl FnOnce(&mut App),
    ) -> Result<Self, HeadlessError> {
        Self::with_renderer(plugins, default(), configure)
    }

    /// Like [`new`](Self::new), with a choice of GPU, features and limits.
    pub fn with_renderer(
        plugins: PluginGroupBuilder,
        render: RenderPlugin,
        configure: impl FnOnce(&mut App),
    ) -> Result<Self, HeadlessError> {
        if !has_driver() {
            return Err(HeadlessError::NoDriver);
        }
        let mut plugins = plugins
            .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
            .set(render);
        if plugins.contains::<PipelinedRenderingPlugin>() {
            plugins = plugins.disable::<PipelinedRenderingPlugin>();
        }
        let has_some = plugins.contains::<EffectsPlugin>()
            || plugins.contains::<LiquidPlugin>()
            || plugins.contains::<MirrorPlugin>();
        if !has_some {
            plugins = plugins.add(UndulaPlugin);
        }
        let mut app = App::new();
        app.add_plugins(plugins).insert_resource(RenderErrorHandler(|error, main_world, _| {
            main_world.get_resource_or_insert_with(|| GpuFailure(format!("{:?}: {}", error.ty, error.description)));
            RenderErrorPolicy::StopRendering
        }));
        configure(&mut app);
        app.finish();
        app.cleanup();
        app.world_mut().resource_mut::<Time<Virtual>>().set_max_delta(Duration::MAX);
        // The GPU sorts lights into clusters in no fixed order, which would change sums from run to run.
        app.world_mut().resource_mut::<GlobalClusterSettings>().gpu_clustering = None;
        Ok(Headless { app, watch: default() })
    }

    /// An 8-bit sRGB image for a camera to draw to. For pixels that repeat exactly, give the camera `NoIndirectDrawing`.
    pub fn add_target(&mut self, size: UVec2) -> Result<Handle<Image>, HeadlessError> {
        let limit = self.world().resource::<RenderDevice>().limits().max_texture_dimension_2d;
        if size.min_element() == 0 || size.max_element() > limit {
            return Err(HeadlessError::Size { size, limit });
        }
        let extent = Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
        let mut image = Image::new_uninit(
            extent,
            TextureDimension::D2,
            TextureFormat::Rgba8UnormSrgb,
            RenderAssetUsages::default(),
        );
        image.texture_descriptor.usage |= TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        Ok(self.world_mut().resource_mut::<Assets<Image>>().add(image))
    }

    /// Makes frames wait until an asset and all that it depends on have loaded. Meshes and standard materials in use need no mention.
    pub fn wait_for(&mut self, asset: impl Into<UntypedHandle>) {
        self.watch.assets.push(asset.into());
    }

    /// Makes the next [`draw`](Self::draw) wait as the first did. Call it after adding a camera or a light, which Bevy takes some frames to settle.
    pub fn expect_changes(&mut self) {
        self.watch.quiet_frames = 0;
    }

    /// Runs one frame that is `seconds` after the last, and waits for the GPU. It may be incomplete.
    pub fn step(&mut self, seconds: f64) -> Result<(), HeadlessError> {
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f64(seconds)));
        self.app.update();
        let waited = self.world().resource::<RenderDevice>().poll(PollType::wait_indefinitely());
        waited.map_err(|error| HeadlessError::Gpu(error.to_string()))?;
        if let Some(GpuFailure(failure)) = self.world().get_resource() {
            return Err(HeadlessError::Gpu(failure.clone()));
        }
        self.watch.first_problem(self.app.world()).map_or(Ok(()), |problem| Err(problem.into()))
    }

    /// Runs a frame that is `seconds` after the last, and repeats it with time standing still until it is complete.
    pub fn draw(&mut self, seconds: f64) -> Result<(), HeadlessError> {
        let start = Instant::now();
        self.step(seconds)?;
        while let Some(awaited) = self.watch.awaited(&mut self.app)? {
            if start.elapsed() > PATIENCE {
                return Err(HeadlessError::TimedOut(awaited));
            }
            self.step(0.0)?;
        }
        Ok(())
    }

    /// [Draws](Self::draw) a frame, and returns the RGBA bytes of `target`, top row first.
    pub fn capture(&mut self, seconds: f64, target: &Handle<Image>) -> Result<Vec<u8>, HeadlessError> {
        self.draw(seconds)?;
        self.read(target)
    }

    /// The RGBA bytes of `target` as the last frame left it, top row first.
    pub fn read(&self, target: &Handle<Image>) -> Result<Vec<u8>, HeadlessError> {
        readback::read_image(&self.app, target)
    }
}

/// Whether there is anything to draw with. Bevy panics if there is not.
pub fn has_driver() -> bool {
    let Some(backends) = WgpuSettings::default().backends else { return false };
    // Kept, so that the driver stays loaded: NVIDIA's no longer loads once it has been unloaded a few dozen times.
    static INSTANCE: OnceLock<wgpu::Instance> = OnceLock::new();
    let settings = wgpu::InstanceDescriptor { backends, ..wgpu::InstanceDescriptor::new_without_display_handle() };
    let instance = INSTANCE.get_or_init(|| wgpu::Instance::new(settings));
    !bevy::tasks::block_on(instance.enumerate_adapters(backends)).is_empty()
}
