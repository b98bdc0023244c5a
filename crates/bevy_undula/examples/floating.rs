//! Crates ride the waves, by asking for the water's height and normal.

mod common;

use bevy::prelude::*;
use bevy_undula::prelude::*;

fn main() {
    common::app().add_systems(Startup, setup).add_systems(Update, float).run();
}

#[derive(Component)]
struct Sea;

#[derive(Component)]
struct Crate;

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    let water = StandardMaterial { perceptual_roughness: 0.25, ..Color::srgb(0.06, 0.35, 0.47).into() };
    commands.spawn((
        Sea,
        Mesh3d(assets.add(Plane3d::default().mesh().size(16.0, 16.0).subdivisions(300).build())),
        MeshMaterial3d(assets.add(water)),
        Transform::from_xyz(0.0, 0.5, -3.0),
        Effects::new().with(Gerstner { wavelength: Some(4.0), foam: Some(Rgba::WHITE), ..default() }),
    ));
    let wood = MeshMaterial3d(assets.add(StandardMaterial::from(Color::srgb(0.7, 0.45, 0.2))));
    let cube = Mesh3d(assets.add(Mesh::from(Cuboid::new(0.4, 0.3, 0.4))));
    for [x, z] in [[0.0, 0.0], [-1.4, 0.6], [1.2, -0.9], [0.7, 1.4], [-0.8, -1.6]] {
        commands.spawn((Crate, cube.clone(), wood.clone(), Transform::from_xyz(x, 0.0, z)));
    }
}

fn float(
    surfaces: Surfaces<Without<Crate>>,
    sea: Single<Entity, With<Sea>>,
    mut crates: Query<&mut Transform, With<Crate>>,
) {
    let Ok(water) = surfaces.get(*sea) else { return };
    for mut transform in &mut crates {
        if let Some((_, hit)) = water.surface_at(transform.translation) {
            transform.translation = hit.position;
            transform.rotation = Quat::from_rotation_arc(Vec3::Y, hit.normal);
        }
    }
}
