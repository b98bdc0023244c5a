//! Meshes that Bevy has compressed, against the same meshes as they were.

use bevy::mesh::MeshCompressionArgs;
use bevy::prelude::*;
use bevy_undula::meshes::{from_bevy, to_bevy};
use bevy_undula::prelude::*;
use undula::Stack;
use undula::mesh::Mesh as Shape;

use crate::harness::{Studio, frozen};
use crate::samples::{painted, smooth_map};

/// Off centre, and with UVs past 1, so that each range matters.
fn plain_and_compressed() -> [Mesh; 2] {
    let mut shape = painted(Shape::sphere(24));
    shape.transform(bevy::math::Affine3A::from_translation(Vec3::new(0.1, 0.2, -0.1)));
    for uv in &mut shape.uvs {
        *uv = *uv * 2.0 - 0.5;
    }
    let plain = to_bevy(&shape);
    let mut compressed = plain.clone();
    compressed.compress_mesh(&MeshCompressionArgs::regular()).unwrap();
    assert!(compressed.get_vertex_size() <= plain.get_vertex_size() / 2);
    [plain, compressed]
}

#[test]
fn a_compressed_mesh_is_read_as_it_was() {
    let [plain, read] = plain_and_compressed().map(|mesh| from_bevy(&mesh).unwrap());
    for i in 0..plain.positions.len() {
        assert!(plain.positions[i].abs_diff_eq(read.positions[i], 1e-4));
        assert!(plain.normals[i].abs_diff_eq(read.normals[i], 1e-3));
        assert!(plain.tangents[i].abs_diff_eq(read.tangents[i], 1e-3));
        assert!(plain.uvs[i].abs_diff_eq(read.uvs[i], 1e-4));
        assert!(plain.colors[i].abs_diff_eq(read.colors[i], 0.01));
    }
}

#[test]
fn a_compressed_mesh_takes_effects_and_liquid() {
    let mut studio = Studio::lit();
    studio.floor(-0.6);
    let paint = MeshMaterial3d::<StandardMaterial>(studio.add(Color::WHITE));
    let meshes = plain_and_compressed();
    let masked = Stack::new().with(Snow::default()).with(TextureMask { map: Some(smooth_map()), ..default() });
    // The first is drawn as it is, and the second needs a prepared copy.
    for stack in [Stack::new().with(Twist::default()), masked] {
        let [plain, compressed] = meshes.clone().map(|mesh| {
            let mesh = Mesh3d(studio.add(mesh));
            studio.picture_of((mesh, paint.clone(), frozen(&stack)))
        });
        compressed.assert_like(&plain, &stack);
    }
    let [plain, compressed] = meshes.map(|mesh| {
        let mesh = Mesh3d(studio.add(mesh));
        studio.picture_of((mesh, Liquid::default(), Glass::default(), EffectClock::paused_at(0.0)))
    });
    compressed.assert_like(&plain, "liquid");
    assert!(studio.problems().is_empty());
}
