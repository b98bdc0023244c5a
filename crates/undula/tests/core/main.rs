//! The core's tests, in one binary.

mod catalogue;
mod clock;
mod deformers;
mod formulas;
mod growth;
mod masks;
mod messy_vessels;
mod mirror;
mod nesting;
mod pouring;
mod preparation;
mod queries;
mod samples;
mod seams;
mod slosh;
mod vessels;
mod water;

use undula::glam::{Affine3A, Vec3, Vec4};
use undula::mesh::{Mesh, Surface};
use undula::{Deformed, Instance, Placement, Stack, Vertices};

/// The mesh with the stack applied, in world space.
fn deformed(mesh: &Mesh, stack: &Stack, world_from_object: Affine3A, time: f64) -> Mesh {
    let placement = Placement { world_from_object, ..Placement::new(mesh.bounds()) };
    deformed_by(mesh, stack, &Instance::at_time(stack, &placement, time).unwrap())
}

fn deformed_by(mesh: &Mesh, stack: &Stack, instance: &Instance) -> Mesh {
    let painted = mesh.colors.is_empty().then(|| samples::painted(mesh.clone()));
    let surface = Surface::of(painted.as_ref().unwrap_or(mesh), &instance.fields()).unwrap();
    let mut out = Mesh { colors: vec![Vec4::ZERO; mesh.positions.len()], ..mesh.clone() };
    let buffers = Deformed {
        positions: &mut out.positions,
        normals: Some(&mut out.normals),
        tangents: (!mesh.tangents.is_empty()).then_some(&mut out.tangents),
        colors: Some(&mut out.colors),
    };
    instance.deform(&Vertices { surface: Some(&surface), ..mesh.vertices() }, buffers).unwrap();
    assert!(out.positions.iter().chain(&out.normals).all(|v| v.is_finite()), "NaN from {stack:?}");
    out
}

fn degrees_between(a: Vec3, b: Vec3) -> f32 {
    a.cross(b).length().atan2(a.dot(b)).to_degrees()
}

fn largest_gap(a: &[Vec3], b: &[Vec3]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
}
