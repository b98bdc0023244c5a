//! A ball under a cloth rolls to wherever the mouse points on it.

mod common;

use bevy::prelude::*;
use bevy_undula::prelude::*;

const RADIUS: f32 = 0.3;

fn main() {
    common::app().add_plugins(MeshPickingPlugin).add_systems(Startup, setup).add_systems(Update, roll).run();
}

/// Where the ball is heading.
#[derive(Component)]
struct Goal(Vec3);

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    let red = MeshMaterial3d(assets.add(StandardMaterial::from(Color::srgb(0.65, 0.15, 0.12))));
    let ball = (Goal(Vec3::Y * RADIUS), Mesh3d(assets.add(Mesh::from(Sphere::new(RADIUS)))), red.clone());
    let rug = Rug { movers: vec![follow(commands.spawn(ball).id())], profile: Profile::Drape, ..default() };
    let cloth = Mesh3d(assets.add(Plane3d::default().mesh().size(4.0, 4.0).subdivisions(160).build()));
    commands.spawn((cloth, red, Effects::new().with(rug))).observe(aim);
}

/// The pointer hits the cloth as it is drawn, bulge and all.
fn aim(pointer: On<PointerMove>, mut goal: Single<&mut Goal>) {
    if let Some(position) = pointer.hit.position {
        goal.0 = position.clamp(Vec3::splat(-1.3), Vec3::splat(1.3)).with_y(RADIUS);
    }
}

fn roll(ball: Single<(&mut Transform, &Goal)>, time: Res<Time>) {
    let (mut transform, goal) = ball.into_inner();
    transform.translation.smooth_nudge(&goal.0, 6.0, time.delta_secs());
}
