//! A small headless world, and ways to compare its pictures.

use bevy::camera::{RenderTarget, ScalingMode};
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::light::CascadeShadowConfigBuilder;
use bevy::log::LogPlugin;
use bevy::math::Affine3A;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::settings::{WgpuLimits, WgpuSettings, WgpuSettingsPriority};
use bevy::render::view::NoIndirectDrawing;
use bevy::winit::WinitPlugin;
use bevy_undula::headless::Headless;
use bevy_undula::meshes::to_bevy;
use undula::Stack;
use undula::mesh::Mesh as Shape;
use undula::query::Probe;

pub const SIDE: usize = 160;
/// The time that paused clocks and CPU copies stand at.
pub const TIME: f64 = 0.7;

#[derive(Deref, DerefMut)]
pub struct Studio {
    #[deref]
    pub app: Headless,
    pub camera: Entity,
    pub target: Handle<Image>,
}

impl Studio {
    /// A camera that looks down at the origin from the front, with no MSAA, and no light but the ambient.
    pub fn new() -> Self {
        Self::with_assets(AssetPlugin::default())
    }

    pub fn with_assets(assets: AssetPlugin) -> Self {
        Self::configured(assets, |_| {})
    }

    pub fn configured(assets: AssetPlugin, configure: impl FnOnce(&mut App)) -> Self {
        Self::of(Headless::with_renderer(plugins().set(assets), renderer(true), configure).unwrap())
    }

    pub fn of(mut app: Headless) -> Self {
        let target = app.add_target(UVec2::splat(SIDE as u32)).unwrap();
        let camera = Camera { clear_color: Color::BLACK.into(), ..default() };
        let settings = (Msaa::Off, Tonemapping::None, DebandDither::Disabled, NoIndirectDrawing);
        let camera =
            app.world_mut().spawn((Camera3d::default(), camera, RenderTarget::from(target.clone()), settings)).id();
        let mut studio = Studio { app, camera, target };
        studio.look_from(Vec3::new(0.6, 1.3, 1.6), Vec3::ZERO);
        studio
    }

    pub fn lit() -> Self {
        let mut studio = Self::new();
        studio.spawn(sun());
        studio
    }

    pub fn look_from(&mut self, position: Vec3, target: Vec3) {
        self.edit(self.camera).insert(Transform::from_translation(position).looking_at(target, Vec3::Y));
    }

    pub fn orthographic(&mut self, viewport_height: f32) {
        let scaling_mode = ScalingMode::FixedVertical { viewport_height };
        self.edit_camera()
            .insert(Projection::from(OrthographicProjection { scaling_mode, ..OrthographicProjection::default_3d() }));
    }

    /// Looks along −Z at the origin, with `height` units in view.
    pub fn look_flat(&mut self, height: f32) {
        self.orthographic(height);
        self.look_from(Vec3::Z * 5.0, Vec3::ZERO);
    }

    pub fn edit_camera(&mut self) -> EntityWorldMut<'_> {
        self.edit(self.camera)
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    pub fn edit(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.app.world_mut().entity_mut(entity)
    }

    pub fn add<A: Asset>(&mut self, asset: impl Into<A>) -> Handle<A> {
        self.world_mut().resource_mut::<Assets<A>>().add(asset)
    }

    pub fn count<A: Asset>(&self) -> usize {
        self.world().resource::<Assets<A>>().len()
    }

    pub fn dressed(
        &mut self,
        shape: &Shape,
        material: impl Into<StandardMaterial>,
    ) -> (Mesh3d, MeshMaterial3d<StandardMaterial>) {
        (Mesh3d(self.add(to_bevy(shape))), MeshMaterial3d(self.add(material)))
    }

    /// A grey floor at `height`.
    pub fn floor(&mut self, height: f32) -> Entity {
        let floor = self.dressed(&Shape::plane(1), Color::srgb(0.6, 0.6, 0.6));
        self.spawn((floor, Transform::from_xyz(0.0, height, 0.0).with_scale(Vec3::splat(8.0))))
    }

    /// The picture once everything has settled.
    pub fn picture(&mut self) -> Picture {
        self.app.expect_changes();
        self.next_picture(0.0)
    }

    /// The very next frame, unless something is still loading.
    pub fn next_picture(&mut self, seconds: f64) -> Picture {
        Picture(self.app.capture(seconds, &self.target).unwrap().as_chunks().0.to_vec())
    }

    /// The picture with `bundle` in it for the time being.
    pub fn picture_of(&mut self, bundle: impl Bundle) -> Picture {
        let entity = self.spawn(bundle);
        let picture = self.picture();
        self.edit(entity).despawn();
        picture
    }

    /// What queries find at and below `entity`.
    pub fn shape(&mut self, entity: Entity) -> bevy_undula::DrawnShape {
        self.world_mut()
            .run_system_cached_with(|In(entity), surfaces: bevy_undula::Surfaces| surfaces.get(entity), entity)
            .unwrap()
            .unwrap()
    }

    pub fn triangles(&mut self, entity: Entity) -> usize {
        self.shape(entity).mesh().unwrap().indices().unwrap().len() / 3
    }

    /// Where a world point falls in the picture, in pixels.
    pub fn project(&self, point: Vec3) -> Vec2 {
        let camera = self.world().entity(self.camera);
        camera.get::<Camera>().unwrap().world_to_viewport(camera.get::<GlobalTransform>().unwrap(), point).unwrap()
    }
}

pub fn plugins() -> bevy::app::PluginGroupBuilder {
    let plugins = DefaultPlugins.build().disable::<WinitPlugin>().disable::<bevy::app::TerminalCtrlCHandlerPlugin>();
    // Logging is global, so it serves one test at a time.
    if std::env::var_os("RUST_LOG").is_some() { plugins } else { plugins.disable::<LogPlugin>() }
}

/// WebGPU's default limits, with room for what Bevy itself needs beyond them in this workspace.
pub fn webgpu_limits() -> WgpuLimits {
    let webgpu = WgpuLimits::default();
    // The command turns on the `material_maps` feature, which gives every standard material nine more textures.
    let layer_maps = if bevy_undula::files::DRAWS_LAYER_MAPS { 9 } else { 0 };
    WgpuLimits {
        max_sampled_textures_per_shader_stage: webgpu.max_sampled_textures_per_shader_stage + layer_maps,
        max_samplers_per_shader_stage: webgpu.max_samplers_per_shader_stage + layer_maps,
        // Ambient occlusion is off with fewer.
        max_storage_textures_per_shader_stage: 5,
        ..webgpu
    }
}

/// With no optional features.
pub fn renderer_within(limits: WgpuLimits, compiles_in_frame: bool) -> RenderPlugin {
    let settings = WgpuSettings { priority: WgpuSettingsPriority::WebGPU, limits, ..default() };
    RenderPlugin { render_creation: settings.into(), synchronous_pipeline_compilation: compiles_in_frame, ..default() }
}

/// All that the GPU has, or with `UNDULA_WEBGPU_LIMITS` set, no more than a browser promises.
pub fn renderer(compiles_in_frame: bool) -> RenderPlugin {
    match std::env::var_os("UNDULA_WEBGPU_LIMITS") {
        Some(_) => renderer_within(webgpu_limits(), compiles_in_frame),
        None => RenderPlugin { synchronous_pipeline_compilation: compiles_in_frame, ..default() },
    }
}

pub fn unlit(color: Color) -> StandardMaterial {
    StandardMaterial { base_color: color, unlit: true, ..default() }
}

pub fn sun() -> impl Bundle {
    (
        DirectionalLight { illuminance: 2500.0, shadow_maps_enabled: true, ..default() },
        CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 8.0, ..default() }.build(),
        Transform::from_xyz(-1.0, 1.2, 0.3).looking_at(Vec3::ZERO, Vec3::Y),
    )
}

/// The stack on the mesh as it is, with its clock stopped at [`TIME`].
pub fn frozen(stack: &Stack) -> impl Bundle + use<> {
    (
        bevy_undula::Effects::from(stack.clone()).with_max_edge(undula::mesh::MaxEdge::Off),
        bevy_undula::EffectClock::paused_at(TIME),
    )
}

/// The CPU's copy of the shape at [`TIME`], in world space.
pub fn baked(shape: &Shape, stack: &Stack, world_from_object: Affine3A) -> Shape {
    let drawn = Probe::at_time(stack, shape.clone(), world_from_object, TIME).unwrap().mesh().unwrap();
    Shape { triangles: shape.triangles.clone(), ..drawn }
}

#[derive(Clone, PartialEq)]
pub struct Picture(pub Vec<[u8; 4]>);

/// The pixels of the 3×3 block around one.
fn around(index: usize) -> impl Iterator<Item = usize> {
    let near = |at: usize| at.saturating_sub(1)..(at + 2).min(SIDE);
    near(index / SIDE).flat_map(move |y| near(index % SIDE).map(move |x| y * SIDE + x))
}

/// Fails if a depth is outside the range of the expected ones within one pixel.
#[track_caller]
pub fn assert_same_depths(actual: &[f32], expected: &[f32]) {
    for (i, depth) in actual.iter().enumerate() {
        assert!(
            around(i).any(|j| expected[j] < depth + 1e-6) && around(i).any(|j| expected[j] > depth - 1e-6),
            "the depth of pixel {i}"
        );
    }
}

impl Picture {
    pub fn at(&self, point: Vec2) -> [u8; 4] {
        self.0[point.y as usize * SIDE + point.x as usize]
    }

    pub fn count(&self, test: impl Fn([u8; 4]) -> bool) -> usize {
        self.0.iter().filter(|pixel| test(**pixel)).count()
    }

    /// The pixels that are not background.
    pub fn covered(&self) -> usize {
        self.count(|pixel| pixel[..3] != [0; 3])
    }

    /// The pixels that are more than `levels` outside the range of the other picture's within one pixel.
    pub fn mismatches(&self, other: &Picture, levels: u8) -> usize {
        let strays = |a: &Picture, b: &Picture, i: usize, channel: usize| {
            let (value, near) = (a.0[i][channel], || around(i).map(|j| b.0[j][channel]));
            near().all(|near| near > value.saturating_add(levels))
                || near().all(|near| near < value.saturating_sub(levels))
        };
        (0..self.0.len())
            .filter(|&i| (0..3).any(|channel| strays(self, other, i, channel) || strays(other, self, i, channel)))
            .count()
    }

    /// Fails, and saves both pictures, if more than a few pixels mismatch.
    #[track_caller]
    pub fn assert_like(&self, other: &Picture, what: impl std::fmt::Debug) {
        self.assert_within(other, 4, 6, what);
    }

    /// The same if more than `pixels` are off by more than `levels`.
    #[track_caller]
    pub fn assert_within(&self, other: &Picture, levels: u8, pixels: usize, what: impl std::fmt::Debug) {
        let mismatches = self.mismatches(other, levels);
        assert!(self.covered() > 200, "an empty picture for {what:?}");
        assert!(
            mismatches <= pixels,
            "{mismatches} pixels differ for {what:?}: see {} and {}",
            self.save("actual"),
            other.save("expected")
        );
    }

    #[track_caller]
    pub fn assert_unlike(&self, other: &Picture, what: impl std::fmt::Debug) {
        assert!(self.mismatches(other, 4) > 60, "the pictures hardly differ for {what:?}");
    }

    pub fn save(&self, name: &str) -> String {
        let test = std::thread::current().name().unwrap_or_default().replace(':', "_");
        let path = format!("{}/{test}_{name}.ppm", env!("CARGO_TARGET_TMPDIR"));
        let pixels = self.0.iter().flat_map(|pixel| &pixel[..3]).copied();
        std::fs::write(&path, format!("P6 {SIDE} {SIDE} 255\n").bytes().chain(pixels).collect::<Vec<u8>>()).unwrap();
        path
    }
}
