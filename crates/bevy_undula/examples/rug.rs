//! A ball circles under a cloth.

mod common;

use bevy::prelude::*;
use bevy_undula::prelude::*;

fn main() {
    common::app().add_systems(Startup, setup).add_systems(Update, roll).run();
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    let red = MeshMaterial3d(assets.add(StandardMaterial::from(Color::srgb(0.65, 0.15, 0.12))));
    let ball = commands.spawn((Ball, Mesh3d(assets.add(Mesh::from(Sphere::new(0.3)))), red.clone())).id();
    commands.spawn((
        Mesh3d(assets.add(Plane3d::default().mesh().size(4.0, 4.0).subdivisions(160).build())),
        red,
        Effects::new().with(Rug { movers: vec![follow(ball)], profile: Profile::Drape, ..default() }),
    ));
}

#[derive(Component)]
struct Ball;

fn roll(mut ball: Single<&mut Transform, With<Ball>>, time: Res<Time>) {
    ball.translation = Quat::from_rotation_y(time.elapsed_secs()) * Vec3::new(0.9, 0.3, 0.0);
}
