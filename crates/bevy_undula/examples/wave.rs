//! A sheet with a travelling wave that tints its crests.

mod common;

use bevy::prelude::*;
use bevy_undula::prelude::*;

fn main() {
    common::app().add_systems(Startup, setup).run();
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    let wave = Wave { color_a: Some(Rgba::hex(0x0b3d6b)), color_b: Some(Rgba::hex(0x7fe0e6)), ..default() };
    commands.spawn((
        Mesh3d(assets.add(Plane3d::default().mesh().size(3.0, 3.0).subdivisions(96).build())),
        MeshMaterial3d(assets.add(StandardMaterial::default())),
        Transform::from_xyz(0.0, 0.5, 0.0),
        Effects::new().with(wave),
    ));
}
