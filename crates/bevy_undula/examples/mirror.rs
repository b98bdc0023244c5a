//! A cube sinks into a pool that reflects it, with a fade and a ripple.

mod common;

use bevy::prelude::*;
use bevy_undula::prelude::*;

fn main() {
    common::app().add_systems(Startup, setup).add_systems(Update, bob).run();
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    let pool = commands
        .spawn((
            Mesh3d(assets.add(Mesh::from(Plane3d::new(Vec3::Y, Vec2::splat(2.2))))),
            MeshMaterial3d(assets.add(StandardMaterial::from(Color::srgb(0.05, 0.2, 0.3)))),
            Mirror { range: Some(2.0), alpha: 0.8, fade_alpha: 0.0, noise_scale: Vec2::splat(0.3), ..default() },
        ))
        .id();
    commands.spawn((
        Mesh3d(assets.add(Mesh::from(Cuboid::default()))),
        MeshMaterial3d(assets.add(StandardMaterial::from(Color::srgb(0.9, 0.4, 0.2)))),
        Transform::from_rotation(Quat::from_euler(EulerRot::XYZ, 0.6, 0.0, 0.7)),
        Effects::new().with(Clip { mirror: Some(follow(pool)), ..default() }),
    ));
}

fn bob(mut cube: Single<&mut Transform, With<Effects>>, time: Res<Time>) {
    cube.translation.y = 0.4 + 0.6 * time.elapsed_secs().sin();
}
