//! A cube rises out of a plane in mid air, and its shadow with it.

mod common;

use bevy::prelude::*;
use bevy_undula::prelude::*;

fn main() {
    common::app().add_systems(Startup, setup).add_systems(Update, bob).run();
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((
        Mesh3d(assets.add(Mesh::from(Cuboid::default()))),
        MeshMaterial3d(assets.add(StandardMaterial::from(Color::srgb(0.2, 0.6, 0.6)))),
        Transform::from_rotation(Quat::from_euler(EulerRot::XYZ, 0.6, 0.0, 0.7)),
        Effects::new().with(Clip { point: Vec3::Y * 0.8, ..default() }),
    ));
}

fn bob(mut cube: Single<&mut Transform, With<Effects>>, time: Res<Time>) {
    cube.translation.y = 1.0 + 0.7 * time.elapsed_secs().sin();
}
