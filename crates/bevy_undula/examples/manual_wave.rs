//! A wave with no clock, scrubbed back and forth by a system.

mod common;

use bevy::prelude::*;
use bevy_undula::prelude::*;

fn main() {
    common::app().add_systems(Startup, setup).add_systems(Update, scrub).run();
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((
        Mesh3d(assets.add(Plane3d::default().mesh().size(3.0, 3.0).subdivisions(96).build())),
        MeshMaterial3d(assets.add(StandardMaterial::from(Color::srgb(0.9, 0.5, 0.3)))),
        Transform::from_xyz(0.0, 0.5, 0.0),
        Effects::new().with(ManualWave::default()),
    ));
}

fn scrub(mut effects: Single<&mut Effects>, time: Res<Time>) {
    if let Some(wave) = effects.get_mut::<ManualWave>() {
        wave.cycle = time.elapsed_secs().sin();
    }
}
