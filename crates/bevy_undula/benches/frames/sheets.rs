//! One large mesh that fills the view.

use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use bevy_undula::meshes::to_bevy;
use bevy_undula::prelude::*;
use bevy_water::material::{StandardWaterMaterial, WaterMaterial};
use undula::Stack;

fn sheet(world: &mut World, cells: u32) -> impl Bundle + use<> {
    let mut mesh = undula::mesh::Mesh { tangents: Vec::new(), ..undula::mesh::Mesh::plane(cells) };
    mesh.colors = mesh.uvs.iter().map(|uv| uv.extend(0.5).extend(1.0)).collect();
    (Mesh3d(world.add_asset(to_bevy(&mesh))), Transform::from_scale(Vec3::splat(12.0)))
}

/// A grid of `cells` on each side.
pub fn with_stack(app: &mut App, cells: u32, stack: Stack) {
    let world = app.world_mut();
    let dressed = (sheet(world, cells), MeshMaterial3d::<StandardMaterial>(world.add_asset(Color::WHITE)));
    world.spawn((dressed, Effects::from(stack)));
}

const WATER_CELLS: u32 = 256;

fn water_look() -> StandardMaterial {
    StandardMaterial { perceptual_roughness: 0.22, ..default() }
}

/// At its default quality, which has four layers of waves.
pub fn peer_water(app: &mut App) {
    let world = app.world_mut();
    let material = StandardWaterMaterial {
        base: water_look(),
        extension: WaterMaterial { amplitude: 0.3, coord_scale: Vec2::splat(12.0), ..default() },
    };
    let dressed = (sheet(world, WATER_CELLS), MeshMaterial3d::<StandardWaterMaterial>(world.add_asset(material)));
    world.spawn((dressed, NotShadowCaster));
}

pub fn own_water(app: &mut App) {
    let world = app.world_mut();
    let dressed = (sheet(world, WATER_CELLS), MeshMaterial3d::<StandardMaterial>(world.add_asset(water_look())));
    world.spawn((dressed, NotShadowCaster, Effects::new().with(Gerstner { foam: Some(Rgba::WHITE), ..default() })));
}
