use std::f32::consts::TAU;

use glam::{Affine3A, Vec2, Vec3};
use undula::mesh::Mesh;
use undula::param::Rgba;

use super::{boat, noise, vessels};

type Shape = (&'static str, fn() -> Mesh);

pub(super) const ALL: &[Shape] = &[
    ("plane", || Mesh::plane(1)),
    ("cube", Mesh::cube),
    ("sphere", || Mesh::sphere(48)),
    ("cylinder", || Mesh::cylinder(64)),
    ("torus", || Mesh::torus(96)),
    ("bottle", || fitted(vessels::bottle())),
    ("flask", || fitted(vessels::flask())),
    ("potion", || fitted(vessels::potion())),
    ("wine_glass", || fitted(vessels::wine_glass())),
    ("tumbler", || fitted(vessels::tumbler())),
    ("pint", || fitted(vessels::pint())),
    ("decanter", || fitted(vessels::decanter())),
    ("ice", ice),
    ("pillar", pillar),
    ("fern", fern),
    ("rock", rock),
    ("knot", knot),
    ("boat", || fitted(boat::boat())),
];

/// Centred, with a longest side of 1.
fn fitted(mut mesh: Mesh) -> Mesh {
    let bounds = mesh.bounds();
    mesh.transform(
        Affine3A::from_scale(Vec3::splat(1.0 / bounds.size())) * Affine3A::from_translation(-bounds.center()),
    );
    mesh
}

/// A block with rounded edges, twice as tall as it is wide.
fn pillar() -> Mesh {
    rounded_block(Vec3::new(0.25, 0.5, 0.25), 0.05, 0.02)
}

/// A cube that has begun to melt.
fn ice() -> Mesh {
    let mut mesh = rounded_block(Vec3::splat(0.5), 0.16, 0.09);
    let dents = noise::at(mesh.positions.iter().map(|position| position * 2.3 + 7.0), 1);
    for ((position, normal), dent) in mesh.positions.iter_mut().zip(&mesh.normals).zip(dents) {
        *position += normal * dent * 0.045;
    }
    mesh.compute_smooth_normals();
    fitted(mesh)
}

/// `half` is half its sides, and `rounding` the radius of its edges.
fn rounded_block(half: Vec3, rounding: f32, max_edge: f32) -> Mesh {
    let mut cube = Mesh::cube();
    cube.transform(Affine3A::from_scale(2.0 * half));
    let parts = [undula::mesh::Part { mesh: &cube, object_from_mesh: Affine3A::IDENTITY }];
    let mut mesh = undula::mesh::Subdivision::new(&parts).apply(max_edge).expect("far below the limit").remove(0);
    mesh.tangents.clear();
    for (position, normal) in mesh.positions.iter_mut().zip(&mut mesh.normals) {
        let core = position.clamp(rounding - half, half - rounding);
        *normal = (*position - core).normalize();
        *position = core + *normal * rounding;
    }
    mesh
}

/// A tuft of arching, two-sided blades, with its colours in its vertices.
fn fern() -> Mesh {
    const BLADES: usize = 60;
    let mut tuft = Mesh::default();
    for i in 0..BLADES {
        // Spread by the golden angle; the outer blades are shorter and lean farther.
        let (turn, out) = (glam::Quat::from_rotation_y(2.4 * i as f32), (i as f32 / BLADES as f32).sqrt());
        let mut blade = Mesh::plane(12);
        blade.tangents.clear();
        for position in &mut blade.positions {
            let (across, up) = (position.x, position.z + 0.5);
            let width = 0.035 * (1.0 - up * up * up + 0.02);
            let reach = out * (0.08 + 0.42 * up * up) + 0.6 * width * across.abs();
            blade.colors.push(Rgba::hex(0x1f4d26).mix(Rgba::hex(0xa9c94a), up * (1.0 - 0.4 * out)).0.into());
            *position = turn * Vec3::new(across * width, up * (1.0 - 0.45 * out * up), reach);
        }
        blade.compute_smooth_normals();
        tuft.append(&blade);
    }
    fitted(tuft)
}

/// A boulder: a ball with flats split off it, then weathered. Its colours are in its vertices.
fn rock() -> Mesh {
    const FLATS: usize = 26;
    let mut mesh = Mesh::sphere(96);
    // Spread by the golden angle, and each at its own depth.
    let flat = |i: usize| {
        let (height, scatter) = (1.0 - (2 * i + 1) as f32 / FLATS as f32, (i as f32 * 12.9898).sin());
        let around = Vec2::from_angle(i as f32 * 2.4 + scatter) * (1.0 - height * height).sqrt();
        Vec3::new(around.x, height, around.y) / (0.8 + 0.14 * scatter)
    };
    let flats: Vec<Vec3> = (0..FLATS).map(flat).collect();
    // A high power mean of the flats is their intersection, with worn edges.
    let split = |direction: Vec3| {
        direction / flats.iter().map(|flat| flat.dot(direction).max(0.0).powi(28)).sum::<f32>().powf(1.0 / 28.0)
    };
    let solid: Vec<Vec3> = mesh.normals.iter().map(|&direction| split(direction)).collect();
    let lumps = noise::at(solid.iter().map(|point| point * Vec3::new(1.3, 2.4, 1.3)), 1);
    let grain = noise::at(solid.iter().map(|point| point * 9.0), 2);
    let strata = noise::at(solid.iter().map(|point| Vec3::new(point.x, 7.0 * point.y + 2.0 * point.x, point.z)), 3);
    for i in 0..solid.len() {
        mesh.positions[i] =
            solid[i] * (1.0 + 0.06 * lumps[i] + 0.003 * grain[i] + 0.005 * strata[i]) * Vec3::new(1.0, 0.8, 0.9);
        let shade = (0.45 + 0.3 * strata[i] + 0.25 * grain[i] + 0.2 * lumps[i]).clamp(0.0, 1.0);
        mesh.colors.push(Rgba::hex(0x45413e).mix(Rgba::hex(0xa89a8b), shade * shade).0.into());
    }
    mesh.tangents.clear();
    mesh.compute_smooth_normals();
    fitted(mesh)
}

/// A trefoil knot with a rainbow in its vertex colours.
fn knot() -> Mesh {
    let spine =
        |t: f32| Vec3::new(t.sin() + 2.0 * (2.0 * t).sin(), t.cos() - 2.0 * (2.0 * t).cos(), -1.2 * (3.0 * t).sin());
    let mut mesh = Mesh::grid([256, 32], |column, row| {
        let (t, around) = (TAU * (column % 256) as f32 / 256.0, Vec2::from_angle(TAU * (row % 32) as f32 / 32.0));
        let along = (spine(t + 1e-2) - spine(t - 1e-2)).normalize();
        let side = along.cross(Vec3::Z).normalize();
        let normal = side * around.x + along.cross(side) * around.y;
        (spine(t) + normal * 0.62, normal, along, Vec2::new(column as f32 / 256.0, row as f32 / 32.0))
    });
    let hue = |turn: f32, shift: f32| 0.56 + 0.42 * (TAU * (turn + shift)).cos();
    mesh.colors = mesh
        .uvs
        .iter()
        .map(|uv| Rgba::from_srgb([hue(uv.x, 0.0), hue(uv.x, 0.67), hue(uv.x, 0.36), 1.0]).0.into())
        .collect();
    fitted(mesh)
}
