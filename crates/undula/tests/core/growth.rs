//! Inputs whose cost could grow faster than their size. Were it to, these would not end.

use undula::effects::Snow;
use undula::glam::{Affine3A, Vec3, Vec4};
use undula::mesh::Mesh;
use undula::{Mount, Program, Stack};

use crate::deformed;

#[test]
fn the_code_of_stacked_snow_grows_with_the_stack() {
    let length = |count: usize| {
        let mut stack = Stack::new();
        for _ in 0..count {
            stack = stack.with(Snow::default());
        }
        format!("{:?}", Program::compile(&stack, Mount::Whole).wgsl()).len()
    };
    assert!(length(48) < 3 * length(24));
}

#[test]
fn a_cones_fan_of_thin_triangles_shelters_its_base() {
    const SIDES: u32 = 100_000;
    let mut cone = Mesh { positions: vec![Vec3::Y, Vec3::ZERO], normals: vec![Vec3::Y; 2], ..Mesh::default() };
    for side in 0..SIDES {
        let angle = std::f32::consts::TAU * side as f32 / SIDES as f32;
        cone.positions.push(Vec3::new(angle.cos(), 0.2, -angle.sin()));
        cone.normals.push(Vec3::new(angle.cos(), 1.25, -angle.sin()).normalize());
        cone.triangles.push([0, 2 + side, 2 + (side + 1) % SIDES]);
    }
    let mut ground = Mesh::plane(4);
    ground.transform(Affine3A::from_scale(Vec3::splat(0.9)));
    ground.uvs.clear();
    ground.tangents.clear();
    let first_of_ground = cone.positions.len();
    cone.append(&ground);
    cone.colors = vec![Vec4::W; cone.positions.len()];
    let stack = Stack::new().with(Snow { sheltered: true, coverage: 0.8, ..Snow::default() });
    let colors = deformed(&cone, &stack, Affine3A::IDENTITY, 0.0).colors;
    assert!(colors[2..first_of_ground].iter().all(|color| color.x > 0.8));
    assert!(colors[first_of_ground..].iter().all(|color| color.x == 0.0));
}
