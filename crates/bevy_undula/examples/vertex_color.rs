//! A ball whose colours and opacity are in its vertices.

mod common;

use bevy::prelude::*;
use bevy_undula::prelude::*;

fn main() {
    common::app().add_systems(Startup, setup).run();
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    let mut ball = Sphere::new(0.9).mesh().uv(48, 24);
    let normals = ball.attribute(Mesh::ATTRIBUTE_NORMAL).and_then(|normals| normals.as_float3()).unwrap_or_default();
    let colors: Vec<Vec4> = normals.iter().map(|&normal| (Vec3::from(normal) * 0.5 + 0.5).xyzy()).collect();
    ball.insert_attribute(Mesh::ATTRIBUTE_COLOR, colors);
    commands.spawn((
        Mesh3d(assets.add(ball)),
        MeshMaterial3d(assets.add(StandardMaterial::default())),
        Transform::from_xyz(0.0, 1.0, 0.0),
        Effects::new().with(VertexColor { tint: Rgba::hex(0xffe8d0), ..default() }),
    ));
}
