//! A bottle that sloshes as it swings, and pours while Space is held.

mod common;

use bevy::prelude::*;
use bevy_undula::prelude::*;

fn main() {
    common::app().add_systems(Startup, setup).add_systems(Update, (swing, refill)).run();
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    let bottle = ConicalFrustum { radius_top: 0.12, radius_bottom: 0.45, height: 1.3 };
    commands.spawn((
        Mesh3d(assets.add(Mesh::from(bottle))),
        Liquid { fill: 0.6, sealed: false, ..default() },
        Glass::default(),
    ));
}

fn swing(mut bottle: Single<&mut Transform, With<Liquid>>, keys: Res<ButtonInput<KeyCode>>, time: Res<Time>) {
    let tilt = if keys.pressed(KeyCode::Space) { -1.9 } else { 0.0 };
    bottle.translation = Vec3::new(0.4 * (2.5 * time.elapsed_secs()).sin(), 1.2, 0.0);
    bottle.rotation.smooth_nudge(&Quat::from_rotation_z(tilt), 3.0, time.delta_secs());
}

fn refill(mut liquid: Single<&mut Liquid>, mut spills: MessageReader<Spill>, time: Res<Time>) {
    match spills.read().last() {
        Some(spill) => info!("{:.1} litres a second at {:.2}", spill.rate, spill.position),
        None if liquid.fill < 0.6 => liquid.fill += 0.1 * time.delta_secs(),
        None => {}
    }
}
