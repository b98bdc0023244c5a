//! Times frames with effects against the same frames without. Prints `name static_ms live_ms device` lines.
//!
//! Both versions of a scene run in turns, so that a busy machine slows them alike.

use std::time::Instant;

use bevy::camera::RenderTarget;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::renderer::RenderAdapterInfo;
use bevy::winit::WinitPlugin;
use bevy_undula::headless::{Headless, HeadlessError};
use bevy_undula::prelude::*;

/// Fills a world with `count` objects, with or without effects.
type Populate = fn(&mut World, usize, bool);

/// Places for `count` objects, in a square that fills the view.
fn places(count: usize) -> impl Iterator<Item = Transform> {
    let side = (count as f32).sqrt().ceil() as usize;
    let cell = 10.0 / side as f32;
    (0..count).map(move |i| {
        let [x, z] = [i % side, i / side].map(|step| (step as f32 + 0.5) * cell - 5.0);
        Transform::from_xyz(x, 0.0, z).with_scale(Vec3::splat(cell * 0.8))
    })
}

fn waves(world: &mut World, count: usize, is_live: bool) {
    let mut random = fastrand::Rng::with_seed(1);
    let (ball, material) = (
        world.add_asset::<Mesh>(Sphere::new(0.5).mesh().uv(16, 10)),
        world.add_asset::<StandardMaterial>(Color::WHITE),
    );
    for place in places(count) {
        let wave = Wave {
            amplitude: Some(0.1 * random.f32()),
            frequency: Some(3.0 + 5.0 * random.f32()),
            speed: 6.0 * random.f32(),
            ..default()
        };
        let mut object = world.spawn((Mesh3d(ball.clone()), MeshMaterial3d(material.clone()), place));
        if is_live {
            object.insert(Effects::new().with(wave));
        }
    }
}

fn start(populate: Populate, count: usize, is_live: bool, shadows: bool) -> Result<Headless, HeadlessError> {
    let mut app = Headless::new(DefaultPlugins.build().disable::<WinitPlugin>().disable::<LogPlugin>(), |_| {})?;
    let target = app.add_target(if is_software(&app) { UVec2::new(640, 360) } else { UVec2::new(1920, 1080) })?;
    let world = app.world_mut();
    world.spawn((
        Camera3d::default(),
        RenderTarget::from(target),
        Transform::from_xyz(0.0, 11.0, 8.0).looking_at(Vec3::Z, Vec3::Y),
    ));
    world.spawn((
        DirectionalLight { shadow_maps_enabled: shadows, ..default() },
        Transform::from_xyz(-1.0, 2.0, 1.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    populate(world, count, is_live);
    app.draw(0.0)?;
    Ok(app)
}

fn is_software(app: &App) -> bool {
    app.world().resource::<RenderAdapterInfo>().device_type == wgpu::DeviceType::Cpu
}

fn compare(name: &str, populate: Populate, count: usize, shadows: bool) -> Result<(), HeadlessError> {
    let mut apps = [start(populate, count, false, shadows)?, start(populate, count, true, shadows)?];
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..if is_software(&apps[0]) { 11 } else { 201 } {
        for (app, times) in apps.iter_mut().zip(&mut times) {
            let start = Instant::now();
            app.step(1.0 / 60.0)?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    let [plain, live] = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    });
    println!("{name} {plain:.2} {live:.2} {}", apps[0].world().resource::<RenderAdapterInfo>().name);
    Ok(())
}

fn main() -> Result<(), HeadlessError> {
    compare("waves_2000", waves, 2000, false)?;
    compare("waves_2000_shadows", waves, 2000, true)
}
