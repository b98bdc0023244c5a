//! A fireball that burns out every four seconds.

mod common;

use bevy::prelude::*;
use bevy_undula::prelude::*;

fn main() {
    common::app().add_systems(Startup, setup).add_systems(Update, burn).run();
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((
        Mesh3d(assets.add(Sphere::new(0.9).mesh().uv(192, 96))),
        MeshMaterial3d(assets.add(StandardMaterial::default())),
        Transform::from_xyz(0.0, 1.1, 0.0),
        Effects::new().with(Explosion { glow: 4.0, ..default() }),
    ));
}

fn burn(mut effects: Single<&mut Effects>, time: Res<Time>) {
    if let Some(explosion) = effects.get_mut::<Explosion>() {
        explosion.ramp_offset = (time.elapsed_secs() / 4.0).fract().powi(2) * 1.2 - 0.3;
    }
}
