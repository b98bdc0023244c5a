//! A ring that breathes.

mod common;

use bevy::prelude::*;
use bevy_undula::prelude::*;

fn main() {
    common::app().add_systems(Startup, setup).add_systems(Update, breathe).run();
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((
        Mesh3d(assets.add(Mesh::from(Torus::new(0.6, 1.2)))),
        MeshMaterial3d(assets.add(StandardMaterial::from(Color::srgb(0.9, 0.3, 0.2)))),
        Transform::from_xyz(0.0, 0.6, 0.0),
        Effects::new().with(Extrude::default()),
    ));
}

fn breathe(mut effects: Single<&mut Effects>, time: Res<Time>) {
    if let Some(extrude) = effects.get_mut::<Extrude>() {
        extrude.amount = Some(0.2 * (2.0 * time.elapsed_secs()).sin());
    }
}
