//! An effect of your own, with no shader code. `pulse.rs` is all of it.

#[path = "../common/mod.rs"]
mod common;
mod pulse;

use bevy::prelude::*;
use bevy_undula::prelude::*;

fn main() {
    common::app().register_effect::<pulse::Pulse>().add_systems(Startup, setup).run();
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((
        Mesh3d(assets.add(Sphere::new(0.8).mesh().uv(64, 128))),
        MeshMaterial3d(assets.add(StandardMaterial::from(Color::srgb(0.85, 0.3, 0.4)))),
        Transform::from_xyz(0.0, 1.0, 0.0),
        Effects::new().with(pulse::Pulse::default()),
    ));
}
