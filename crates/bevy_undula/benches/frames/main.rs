//! Times frames with effects against a peer. Prints `name peer_ms undula_ms device` lines.

mod mirror;
mod rig;

use bevy::prelude::*;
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
    let (mut app, _) = rig::stage(Transform::from_xyz(0.0, 11.0, 8.0).looking_at(Vec3::Z, Vec3::Y), shadows)?;
    populate(app.add_systems(Update, swing).world_mut(), count, is_live);
    app.draw(0.0)?;
    Ok(app)
}

fn compare(name: &str, populate: Populate, count: usize, shadows: bool) -> Result<(), HeadlessError> {
    if rig::is_chosen(name) {
        let mut apps = [start(populate, count, false, shadows)?, start(populate, count, true, shadows)?];
        let [plain, live] = rig::median_frames(&mut apps)?;
        rig::print(name, plain, live, &apps[0]);
    }
    Ok(())
}

fn main() -> Result<(), HeadlessError> {
    compare("waves_2000", waves, 2000, false)?;
    compare("waves_2000_shadows", waves, 2000, true)?;
    compare("bottles_10000", bottles, 10_000, false)?;
    mirror::compare("mirror_quarter", 0.25, false)?;
    mirror::compare("mirror_quarter_shadows", 0.25, true)?;
    mirror::compare("mirror_full", 1.0, false)?;
    mirror::compare("mirror_full_shadows", 1.0, true)
}
