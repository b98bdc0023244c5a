//! What the plugin costs besides drawing. Prints `name peer undula unit` lines.
//!
//! Arguments pick some of `crowd`, `hitch`, `level` and `heights`.

use std::alloc::System;
use std::hint::black_box;
use std::time::Instant;

use bevy::camera::RenderTarget;
use bevy::ecs::system::SystemState;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::winit::WinitPlugin;
use bevy_undula::headless::{Headless, HeadlessError};
use bevy_undula::meshes::to_bevy;
use bevy_undula::prelude::*;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use undula::mesh::Mesh as Shape;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const COUNT: usize = 10_000;

fn milliseconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64() * 1e3
}

fn median(mut numbers: Vec<f64>) -> f64 {
    numbers.sort_by(f64::total_cmp);
    numbers[numbers.len() / 2]
}

fn megabytes_held() -> f64 {
    let stats = ALLOCATOR.stats();
    (stats.bytes_allocated as f64 - stats.bytes_deallocated as f64) / 1e6
}

/// An app as a game has it, with one tiny object whose pipelines are ready.
fn start(effects: Option<Effects>) -> Result<(Headless, Entity), HeadlessError> {
    let mut app = Headless::compiling_in_background(
        DefaultPlugins.build().disable::<WinitPlugin>().disable::<LogPlugin>(),
        |_| {},
    )?;
    let target = app.add_target(UVec2::splat(64))?;
    let world = app.world_mut();
    world.spawn((Camera3d::default(), RenderTarget::from(target), Transform::from_xyz(0.0, 30.0, 300.0)));
    world.spawn(DirectionalLight { shadow_maps_enabled: true, ..default() });
    let dress = (
        Mesh3d(world.add_asset(to_bevy(&Shape::plane(1)))),
        MeshMaterial3d::<StandardMaterial>(world.add_asset(Color::WHITE)),
    );
    let first = world.spawn(dress).id();
    effects.into_iter().for_each(|effects| _ = world.entity_mut(first).insert(effects));
    app.draw(0.0)?;
    Ok((app, first))
}

/// Spawning many objects in one frame, their memory, and the main world's frame with them.
fn crowd() -> Result<(), HeadlessError> {
    let mut apps = Vec::new();
    let (mut spawning, mut memory) = ([0.0; 2], [0.0; 2]);
    for (side, effects) in [None, Some(Effects::new().with(Twist::default()))].into_iter().enumerate() {
        let (mut app, first) = start(effects.clone())?;
        let source = app.world().entity(first);
        let dress = (
            source.get::<Mesh3d>().cloned().unwrap_or_default(),
            source.get::<MeshMaterial3d<StandardMaterial>>().cloned().unwrap_or_default(),
        );
        let (before, copies) = (megabytes_held(), std::iter::repeat_n(dress, COUNT));
        spawning[side] = milliseconds(|| {
            match &effects {
                Some(effects) => drop(app.world_mut().spawn_batch(copies.map(|dress| (dress, effects.clone())))),
                None => drop(app.world_mut().spawn_batch(copies)),
            }
            app.step(0.01)
        });
        (0..4).try_for_each(|_| app.step(0.01))?;
        memory[side] = megabytes_held() - before;
        apps.push(app);
    }
    println!("spawn_{COUNT} {:.1} {:.1} ms", spawning[0], spawning[1]);
    println!("memory_{COUNT} {:.1} {:.1} MB", memory[0], memory[1]);
    main_worlds("idle", &mut apps);
    let world = apps[1].world_mut();
    world
        .query::<&mut Effects>()
        .iter_mut(world)
        .for_each(|mut effects| *effects = Effects::new().with(Wave::default()));
    apps[1].draw(0.01)?;
    apps[1].step(0.01)?;
    main_worlds("waving", &mut apps);
    apps[1].add_systems(Update, |mut objects: Query<&mut Effects>| {
        objects
            .iter_mut()
            .for_each(|mut effects| effects.get_mut::<Wave>().into_iter().for_each(|wave| wave.speed += 1e-3));
    });
    main_worlds("edited", &mut apps);
    Ok(())
}

fn main_worlds(name: &str, apps: &mut [Headless]) {
    let (mut times, mut allocations) = (<[Vec<f64>; 2]>::default(), <[Vec<f64>; 2]>::default());
    for side in (0..2000).map(|frame| frame / 10 % 2) {
        let before = ALLOCATOR.stats().allocations;
        let time = milliseconds(|| apps[side].main_mut().update());
        let allocated = ALLOCATOR.stats().allocations - before;
        times[side].push(time);
        allocations[side].push(allocated as f64);
    }
    let ([plain, own], [few, many]) = (times.map(median), allocations.map(median));
    println!("{name}_{COUNT} {plain:.3} {own:.3} ms\n{name}_{COUNT}_allocations {few} {many} calls");
}

/// The longest frame while a stack of a new shape comes in, against the usual frame.
fn hitch() -> Result<(), HeadlessError> {
    let (mut app, object) = start(Some(Effects::new().with(Wave::default())))?;
    let frames = |app: &mut Headless| (0..300).map(|_| milliseconds(|| app.step(0.01))).collect::<Vec<_>>();
    let usual = median(frames(&mut app));
    app.world_mut()
        .entity_mut(object)
        .insert(Effects::new().with(Wave::default()).with(Noise::default()).with(Twist::default()));
    println!("new_shape {usual:.1} {:.1} ms", frames(&mut app).into_iter().fold(0.0, f64::max));
    Ok(())
}

/// One mesh joins a level of 1,000 that has effects on its root. Times the main world's frame in which it does, plus the
/// one that takes the prepared meshes, against two like frames in which nothing joins.
fn level(name: &str, effects: Effects, on_every_tenth: Option<Effects>) -> Result<(), HeadlessError> {
    let (mut app, _) = start(None)?;
    let world = app.world_mut();
    let material = MeshMaterial3d::<StandardMaterial>(world.add_asset(Color::WHITE));
    let shapes = [Shape::sphere(12), Shape::cube(), Shape::torus(16)];
    let meshes = shapes.map(|shape| Mesh3d(world.add_asset(to_bevy(&shape))));
    let root = world.spawn((Transform::default(), Visibility::default(), effects)).id();
    let mut random = fastrand::Rng::with_seed(1);
    let mut add = |world: &mut World, index: usize| {
        let place = Transform::from_xyz(random.f32() * 100.0, random.f32() * 3.0, random.f32() * 100.0);
        let place = place.with_rotation(Quat::from_rotation_y(random.f32()));
        let mut child = world.spawn((meshes[index % 3].clone(), material.clone(), place, ChildOf(root)));
        if let Some(own) = &on_every_tenth
            && index.is_multiple_of(10)
        {
            child.insert(own.clone());
        }
    };
    for index in 0..1000 {
        add(world, index);
    }

    let mut times = [Vec::new(), Vec::new()];
    for round in 0..22 {
        let side = round % 2;
        app.draw(0.01)?;
        // Drawing has emptied the caches.
        for _ in 0..3 {
            app.main_mut().update();
        }
        if side == 1 {
            add(app.world_mut(), round / 2);
        }
        let joining = milliseconds(|| app.main_mut().update());
        // Long enough for the preparation to end.
        std::thread::sleep(std::time::Duration::from_secs(1));
        times[side].push(joining + milliseconds(|| app.main_mut().update()));
    }
    let [quiet, joined] = times.map(median);
    println!("{name} {quiet:.2} {joined:.2} ms");
    Ok(())
}

/// The height of a sea of four waves, against `bevy_water`'s.
fn heights() -> Result<(), Box<dyn std::error::Error>> {
    let (mut app, sea) = start(None)?;
    let mesh = Mesh3d(app.world_mut().add_asset(to_bevy(&Shape::plane(256))));
    app.world_mut().entity_mut(sea).insert((mesh, Effects::new().with(Gerstner::default())));
    let shape = SystemState::<Surfaces>::new(app.world_mut()).get(app.world())?.get(sea)?;
    let mut random = fastrand::Rng::with_seed(1);
    let points: Vec<Vec3> = (0..20_000).map(|_| Vec3::new(random.f32() - 0.5, 0.0, random.f32() - 0.5) * 0.8).collect();
    let each = |ask: &dyn Fn(Vec3) -> f32| {
        let round =
            |_| milliseconds(|| points.iter().map(|&point| ask(point)).sum::<f32>()) * 1e6 / points.len() as f64;
        median((0..7).map(round).collect())
    };
    let peer = each(&|point| bevy_water::get_wave_height(0.3, 0.0, 1.0, Vec2::X, point * 12.0));
    println!("water_height {peer:.0} {:.0} ns", each(&|point| shape.height_at(point).unwrap_or_default()));
    Ok(())
}

fn is_chosen(name: &str) -> bool {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    chosen.is_empty() || chosen.iter().any(|argument| argument == name)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if is_chosen("crowd") {
        crowd()?;
    }
    if is_chosen("hitch") {
        hitch()?;
    }
    if is_chosen("level") {
        let snow = |sheltered| Effects::new().with(Snow { sheltered, ..default() });
        level("level_child", snow(false), None)?;
        level("level_child_sheltered", snow(true), None)?;
        level("level_child_windy", snow(false), Some(Effects::new().with(Wind::default())))?;
    }
    if is_chosen("heights") {
        heights()?;
    }
    Ok(())
}
