//! Snow stays on top of a tumbling ring.

mod common;

use bevy::prelude::*;
use bevy_undula::prelude::*;

fn main() {
    common::app().add_systems(Startup, setup).add_systems(Update, tumble).run();
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((
        Mesh3d(assets.add(Torus::new(0.4, 1.0).mesh().major_resolution(96).minor_resolution(48).build())),
        MeshMaterial3d(assets.add(StandardMaterial::from(Color::srgb(0.3, 0.22, 0.18)))),
        Transform::from_xyz(0.0, 1.1, 0.0),
        Effects::new().with(Snow::default()),
    ));
}

fn tumble(mut ring: Single<&mut Transform, With<Effects>>, time: Res<Time>) {
    ring.rotate_x(0.5 * time.delta_secs());
}
