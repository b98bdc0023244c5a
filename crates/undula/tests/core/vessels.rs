//! Cavities and levels, and messy models.

use std::collections::HashMap;
use std::f64::consts::PI;

use undula::Error;
use undula::glam::{Affine3A, DVec3, Quat, Vec2, Vec3};
use undula::liquid::{Cavity, Contents, EARTH_GRAVITY, Liquid, Plane, Vessel};
use undula::mesh::Mesh;

use crate::samples::vector;

const SEGMENTS: u32 = 64;
/// A 64-gon's area over its circle's.
const POLYGON: f64 = 0.998_394_4;

pub fn turned(points: &[[f32; 2]]) -> Mesh {
    Mesh::turned(&points.iter().copied().map(Vec2::from).collect::<Vec<_>>(), SEGMENTS)
}

pub fn unwalled(fill: f32) -> Liquid {
    Liquid { fill, wall: Some(0.0), ..Liquid::default() }
}

fn flask() -> Mesh {
    turned(&[[0.0, 1.0], [0.1, 1.0], [0.1, 0.7], [0.45, 0.0], [0.0, 0.0]])
}

/// A thin shell with an open mouth.
pub fn beaker(radius: f32, height: f32) -> Mesh {
    turned(&[[radius, height], [radius, 0.0], [0.0, 0.0]])
}

/// Thick walls, a stem and a foot. Its bowl is a cone's frustum from radius 0.1 at 0.55 to 0.27 at 1.
fn goblet() -> Mesh {
    turned(&[
        [0.0, 0.55],
        [0.1, 0.55],
        [0.27, 1.0],
        [0.3, 1.0],
        [0.12, 0.5],
        [0.02, 0.45],
        [0.02, 0.05],
        [0.25, 0.0],
        [0.0, 0.0],
    ])
}

fn frustum(low: f64, high: f64, height: f64) -> f64 {
    PI * height * (low * low + low * high + high * high) / 3.0 * POLYGON
}

pub fn moved(mut mesh: Mesh, transform: Affine3A) -> Mesh {
    mesh.transform(transform);
    mesh
}

pub fn joined(meshes: &[Mesh]) -> Mesh {
    let mut whole = Mesh::default();
    meshes.iter().for_each(|mesh| whole.append(mesh));
    whole
}

/// The share of a closed mesh below a plane, from cones that have their tip on it. It uses neither the table nor the cut.
fn share_below(mesh: &Mesh, plane: Plane) -> f64 {
    let (normal, level) = (plane.normal.as_dvec3(), f64::from(plane.level));
    let tip = normal * level;
    let clipped = |corners: [DVec3; 3]| {
        let mut kept = Vec::new();
        for (a, b) in [(0, 1), (1, 2), (2, 0)].map(|(i, j)| (corners[i] - tip, corners[j] - tip)) {
            let (from, to) = (a.dot(normal), b.dot(normal));
            kept.extend(
                (from < 0.0)
                    .then_some(a)
                    .into_iter()
                    .chain(((from < 0.0) != (to < 0.0)).then(|| a.lerp(b, from / (from - to)))),
            );
        }
        (2..kept.len()).map(|i| kept[0].dot(kept[i - 1].cross(kept[i])) / 6.0).sum::<f64>()
    };
    mesh.triangles.iter().map(|&triangle| clipped(mesh.corners(triangle).map(|corner| corner.as_dvec3()))).sum::<f64>()
        / mesh.volume()
}

fn is_closed(mesh: &Mesh) -> bool {
    let mut balance = HashMap::new();
    for (a, b) in mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
        *balance.entry((a.min(b), a.max(b))).or_insert(0) += if a < b { 1 } else { -1 };
    }
    balance.values().all(|&count| count == 0)
}

#[test]
fn volume_is_kept_at_any_tilt_in_concave_and_lopsided_vessels() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut horn = flask();
    horn.positions.iter_mut().for_each(|p| p.x += 0.8 * p.y * p.y);
    let hourglass =
        turned(&[[0.0, 1.0], [0.3, 1.0], [0.3, 0.8], [0.04, 0.6], [0.04, 0.4], [0.4, 0.1], [0.4, 0.0], [0.0, 0.0]]);
    let slender = turned(&[[0.0, 3.0], [0.04, 3.0], [0.04, 2.0], [0.15, 2.0], [0.15, 0.0], [0.0, 0.0]]);
    let shapes = [
        ("flask", flask()),
        ("cube", Mesh::cube()),
        ("torus", Mesh::torus(32)),
        ("horn", horn),
        ("hourglass", hourglass),
        ("slender", slender),
        ("goblet", goblet()),
        ("leaning flask", moved(flask(), Affine3A::from_rotation_z(0.05))),
    ];
    for (name, mesh) in shapes {
        let vessel = Vessel::of(&mesh, &unwalled(0.5)).unwrap();
        let error = |i: usize| {
            // Half of the tilts are slight, where flat bottoms and shoulders make the level change fastest.
            let normal = (vector(&mut random) * if i.is_multiple_of(2) { 1.0 } else { 0.1 }
                + Vec3::AXES[i % 3] * (i % 2) as f32)
                .normalize();
            let fill = (random.f32() * 1.1 - 0.05).clamp(0.002, 0.998);
            (share_below(vessel.cavity(), vessel.surface(Affine3A::IDENTITY, normal, fill)) - f64::from(fill)).abs()
        };
        let worst = (0..3000).map(error).fold(0.0, f64::max);
        println!("{name}: {:.2}% of capacity at worst", worst * 100.0);
        assert!(worst < 0.005, "{name}: {worst}");
    }
}

#[test]
fn a_flask_is_level_with_gravity_at_any_turn_pivot_and_scale() {
    for (pivot, scale, gravity) in
        [(Vec3::ZERO, Vec3::ONE, EARTH_GRAVITY), (Vec3::X * 2.0, Vec3::new(0.3, -0.5, 0.2), Vec3::new(4.0, 0.0, -3.0))]
    {
        let mesh = moved(flask(), Affine3A::from_translation(pivot));
        let vessel = Vessel::of(&mesh, &unwalled(0.5)).unwrap();
        for (fill, degrees) in
            [0.0, 0.1, 0.5, 0.9, 1.0].into_iter().flat_map(|fill| (0..=12).map(move |step| (fill, step as f32 * 15.0)))
        {
            let transform = Affine3A::from_scale_rotation_translation(
                scale,
                Quat::from_rotation_z(degrees.to_radians()),
                Vec3::new(3.0, 1.0, -2.0),
            );
            let mut contents = Contents::default();
            contents.step(&vessel, &unwalled(fill), transform, gravity, 0.01);
            let (body, capacity) = (contents.body(&vessel), moved(mesh.clone(), transform).volume());
            assert!(contents.surface().normal.abs_diff_eq(-gravity.normalize(), 1e-6));
            assert!((contents.capacity_litres() / (capacity * 1e3) - 1.0).abs() < 1e-4);
            assert!(
                is_closed(&body)
                    && (body.volume() / capacity - f64::from(fill)).abs()
                        < if fill.fract() == 0.0 { 1e-5 } else { 0.005 },
                "{fill} at {degrees}°"
            );
            assert_eq!(body.triangles.is_empty(), fill == 0.0);
        }
    }
}

#[test]
fn a_ring_of_liquid_has_a_hole_in_its_top() {
    let vessel = Vessel::of(&Mesh::torus(48), &unwalled(0.5)).unwrap();
    let body = vessel.body(Affine3A::IDENTITY, vessel.surface(Affine3A::IDENTITY, Vec3::Y, 0.5));
    let tops = body
        .triangles
        .iter()
        .map(|&triangle| body.corners(triangle))
        .filter(|corners| corners.iter().all(|corner| corner.y.abs() < 1e-3));
    let area: f32 = tops.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum();
    assert!(is_closed(&body) && (area / (std::f32::consts::PI * (0.25 - 0.04)) - 1.0).abs() < 0.01, "{area}");
}

#[test]
fn each_kind_of_model_holds_what_it_should() {
    let mut inside_out = Mesh::cube();
    inside_out.flip_winding();
    let lying = Affine3A::from_rotation_x(std::f32::consts::FRAC_PI_2);
    let lifted = |mesh, y| moved(mesh, Affine3A::from_translation(Vec3::Y * y));
    let can = |radius: f32, height: f32| turned(&[[0.0, height], [radius, height], [radius, 0.0], [0.0, 0.0]]);
    let finned =
        joined(&[Mesh::cube(), lifted(moved(Mesh::plane(1), Affine3A::from_scale(Vec3::new(1.4, 1.0, 1.0))), 0.1)]);
    let bottle = turned(&[
        [0.0, 0.05],
        [0.25, 0.05],
        [0.25, 0.6],
        [0.05, 0.6],
        [0.05, 1.0],
        [0.1, 1.0],
        [0.1, 0.65],
        [0.3, 0.65],
        [0.3, 0.0],
        [0.0, 0.0],
    ]);
    let dimpled = turned(&[[0.0, 0.95], [0.1, 0.95], [0.1, 1.0], [0.3, 1.0], [0.3, 0.0], [0.0, 0.0]]);
    let cases = [
        ("inside out", inside_out.clone(), 1.0, false),
        ("thin shell", beaker(0.3, 0.8), frustum(0.3, 0.3, 0.8), true),
        ("thin shell, Z up", moved(beaker(0.3, 0.8), lying), frustum(0.3, 0.3, 0.8), true),
        ("goblet", goblet(), frustum(0.1, 0.27, 0.45), true),
        ("goblet twice", joined(&[goblet(), goblet()]), frustum(0.1, 0.27, 0.45), true),
        ("thick bottle", bottle.clone(), frustum(0.25, 0.25, 0.55) + frustum(0.05, 0.05, 0.4), true),
        (
            "corked bottle",
            joined(&[bottle, lifted(can(0.06, 0.15), 0.9)]),
            frustum(0.25, 0.25, 0.55) + frustum(0.05, 0.05, 0.3),
            false,
        ),
        ("dimpled solid", dimpled, frustum(0.3, 0.3, 1.0) - frustum(0.1, 0.1, 0.05), false),
        ("two walls", joined(&[moved(Mesh::cube(), Affine3A::from_scale(Vec3::splat(1.2))), inside_out]), 1.0, false),
        (
            "overlapping shells",
            joined(&[can(0.3, 0.6), lifted(can(0.1, 0.6), 0.4)]),
            frustum(0.3, 0.3, 0.6) + frustum(0.1, 0.1, 0.4),
            false,
        ),
        (
            "levels of detail",
            joined(&[Mesh::cylinder(SEGMENTS), Mesh::cylinder(16), Mesh::cylinder(8)]),
            frustum(0.5, 0.5, 1.0),
            false,
        ),
        ("a sheet through it", finned, 1.0, false),
    ];
    for (name, mesh, capacity, is_open) in cases {
        let vessel = Vessel::of(&mesh, &unwalled(1.0)).unwrap();
        let error = vessel.capacity() / capacity - 1.0;
        println!(
            "{name}: {:+.2}%, {} triangles for {}",
            error * 100.0,
            vessel.cavity().triangles.len(),
            mesh.triangles.len()
        );
        assert!(
            error.abs() < 0.005 && vessel.is_open() == is_open && is_closed(vessel.cavity()),
            "{name}: off by {error}"
        );
    }
}

#[test]
fn an_open_vessel_is_full_at_its_lowest_lip() {
    let mut slanted = beaker(0.3, 0.8);
    slanted.positions.iter_mut().for_each(|p| p.y *= 1.0 + 0.3 * p.x);
    for (mesh, brim) in [(goblet(), 1.0), (slanted, 0.8 * 0.91)] {
        let level = Vessel::of(&mesh, &Liquid::default()).unwrap().surface(Affine3A::IDENTITY, Vec3::Y, 1.0).level;
        assert!((level - brim).abs() < 0.003, "{level} for {brim}");
    }
}

#[test]
fn the_wall_insets_and_the_cavity_can_be_chosen() {
    let capacity = |mesh: &Mesh, liquid| Vessel::of(mesh, &liquid).map(|vessel| vessel.capacity());
    let walled = |wall| Liquid { wall: Some(wall), ..Liquid::default() };
    assert!((capacity(&Mesh::cube(), walled(0.1)).unwrap() - 0.512).abs() < 1e-3);
    assert!((capacity(&Mesh::sphere(48), walled(0.1)).unwrap() / Mesh::sphere(48).volume() - 0.512).abs() < 1e-3);
    assert!((capacity(&beaker(0.3, 0.8), walled(0.05)).unwrap() / frustum(0.25, 0.25, 0.75) - 1.0).abs() < 0.01);
    assert!(
        (capacity(&goblet(), Liquid { cavity: Cavity::Inside, ..walled(0.0) }).unwrap() / goblet().volume() - 1.0)
            .abs()
            < 1e-5
    );
    assert_eq!(capacity(&Mesh::cube(), Liquid { cavity: Cavity::Bowl, ..Liquid::default() }), Err(Error::NoSuchCavity));
    assert_eq!(capacity(&Mesh::cube(), walled(0.7)), Err(Error::WallTooThick(0.7)));
}

#[test]
fn a_model_that_can_hold_nothing_says_so() {
    let tilted = moved(Mesh::plane(4), Affine3A::from_quat(Quat::from_rotation_arc(Vec3::Y, Vec3::ONE.normalize())));
    for mesh in [Mesh::default(), Mesh::plane(3), tilted, turned(&[[0.3, 1.0], [0.3, 0.0]])] {
        assert_eq!(Vessel::of(&mesh, &Liquid::default()).err(), Some(Error::HoldsNothing));
    }
}
