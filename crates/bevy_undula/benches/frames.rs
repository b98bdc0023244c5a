//! Times frames with effects against the same frames without. Prints `name static_ms live_ms device` lines.
//!
//! Both versions of a scene run in turns, so that a busy machine slows them alike. An argument picks scenes by name.

use std::time::Instant;

use bevy::camera::RenderTarget;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::renderer::RenderAdapterInfo;
use bevy::winit::WinitPlugin;
use bevy_undula::headless::{Headless, HeadlessError};
use bevy_undula::meshes::to_bevy;
use bevy_undula::prelude::*;
use undula::liquid::Vessel;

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

/// Swings a bottle about its place, in a phase of its own.
#[derive(Component)]
struct Swing(Transform, f32);

fn swing(mut bottles: Query<(&mut Transform, &Swing)>, time: Res<Time>) {
    bottles.par_iter_mut().for_each(|(mut transform, Swing(home, phase))| {
        let swing = (time.elapsed_secs() * 4.0 + phase).sin();
        *transform = home
            .with_rotation(Quat::from_rotation_z(0.4 * swing))
            .with_translation(home.translation + home.scale * Vec3::X * 0.1 * swing);
    });
}

/// The plain version has the same two meshes for each bottle: a blended one, and a masked one inside it.
fn bottles(world: &mut World, count: usize, is_live: bool) {
    let outline = [[0.0, 0.5], [0.1, 0.5], [0.1, 0.2], [0.3, 0.05], [0.3, -0.5], [0.0, -0.5]].map(Vec2::from);
    let shape = undula::mesh::Mesh::turned(&outline, 12);
    let mut cavity = Vessel::of(&shape, &Liquid::default()).expect("a closed bottle").cavity().clone();
    cavity.compute_normals();
    let [shell, cavity] = [shape, cavity].map(|mesh| Mesh3d(world.add_asset(to_bevy(&mesh))));
    let [glass, wine] = [AlphaMode::Premultiplied, AlphaMode::Mask(0.5)].map(|alpha_mode| {
        MeshMaterial3d::<StandardMaterial>(world.add_asset(StandardMaterial { alpha_mode, ..default() }))
    });
    let mut random = fastrand::Rng::with_seed(1);
    for place in places(count) {
        let liquid =
            Liquid { fill: random.f32(), color: Rgba([random.f32(), random.f32(), random.f32(), 1.0]), ..default() };
        let mut bottle = world.spawn((shell.clone(), place, Swing(place, random.f32() * 6.0)));
        if is_live {
            bottle.insert((liquid, Glass::default()));
        } else {
            bottle.insert((glass.clone(), bevy::light::NotShadowCaster, children![(cavity.clone(), wine.clone())]));
        }
    }
}

fn start(populate: Populate, count: usize, is_live: bool, shadows: bool) -> Result<Headless, HeadlessError> {
    let mut app = Headless::new(DefaultPlugins.build().disable::<WinitPlugin>().disable::<LogPlugin>(), |app| {
        _ = app.add_systems(Update, swing)
    })?;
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
    if std::env::args().nth(1).is_some_and(|only| !only.starts_with('-') && !name.contains(&only)) {
        return Ok(());
    }
    let mut apps = [start(populate, count, false, shadows)?, start(populate, count, true, shadows)?];
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..if is_software(&apps[0]) { 9 } else { 201 } {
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
    compare("waves_2000_shadows", waves, 2000, true)?;
    compare("bottles_10000", bottles, 10_000, false)
}
