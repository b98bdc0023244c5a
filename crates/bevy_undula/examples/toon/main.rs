//! A stylised game's own material takes effects: a swaying mushroom under snow, and a puff that plays once.

#[path = "../common/mod.rs"]
mod common;
mod toon;

use bevy::prelude::*;
use bevy_undula::prelude::*;

use toon::Toon;

const SECONDS_BETWEEN_PUFFS: f32 = 2.0;

fn main() {
    let mut app = common::app();
    toon::load_shader(&mut app);
    app.add_plugins((MaterialPlugin::<Toon>::default(), UndulaMaterialPlugin::<Toon>::default()));
    app.add_systems(Startup, setup).add_systems(Update, puff).run();
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    let stem = (
        Mesh3d(assets.add(Mesh::from(Capsule3d::new(0.22, 1.0)))),
        MeshMaterial3d(assets.add(Toon::from(Color::srgb(0.95, 0.85, 0.65)))),
        Transform::from_xyz(0.0, 0.6, 0.0),
    );
    let cap = (
        Mesh3d(assets.add(Mesh::from(Sphere::new(0.75)))),
        MeshMaterial3d(assets.add(Toon::from(Color::srgb(0.85, 0.2, 0.15)))),
        Transform::from_xyz(0.0, 1.35, 0.0).with_scale(Vec3::new(1.0, 0.55, 1.0)),
    );
    let snow = Snow { coverage: 0.08, softness: 0.07, depth: Some(0.02), ..default() };
    commands.spawn((Effects::new().with(Wind::default()).with(snow), Visibility::default(), children![stem, cap]));
}

fn puff(mut commands: Commands, assets: Res<AssetServer>, time: Res<Time>, mut next: Local<f32>) {
    if time.elapsed_secs() < *next {
        return;
    }
    *next += SECONDS_BETWEEN_PUFFS;
    commands.spawn((
        Mesh3d(assets.add(Mesh::from(Sphere::new(0.3)))),
        MeshMaterial3d(assets.add(Toon::from(Color::srgb(0.7, 0.5, 0.9)))),
        Transform::from_xyz(1.4, 0.5, 0.0),
        Effects::new().with(Noise::default()).once_then_despawn(1.0),
    ));
}
