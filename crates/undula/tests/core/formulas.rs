//! Each effect against its written definition, in f64.

use std::f64::consts::{FRAC_PI_2, TAU};

use undula::effects::*;
use undula::glam::{Affine3A, DVec3, Quat, Vec3, Vec4};
use undula::mesh::Mesh;
use undula::param::{Map, Mover, Pixels, Ramp, Rgba};
use undula::{Effect, Space, Stack};

use crate::{deformed, degrees_between};

const TIME: f64 = 1.3;

/// `formula` takes the rest position and normal, in the object's space, and gives the world position.
fn check(mesh: &Mesh, effect: impl Effect, placed: Affine3A, formula: impl Fn(DVec3, DVec3) -> DVec3) -> Mesh {
    let out = deformed(mesh, &Stack::new().with(effect), placed, TIME);
    for ((rest, normal), moved) in mesh.positions.iter().zip(&mesh.normals).zip(&out.positions) {
        let expected = formula(rest.as_dvec3(), normal.as_dvec3());
        assert!(moved.as_dvec3().distance(expected) < 2e-5, "{rest} went to {moved}, not {expected}");
    }
    out
}

fn plane(size: f32) -> Mesh {
    let mut mesh = Mesh::plane(97);
    mesh.transform(Affine3A::from_scale(Vec3::splat(size)));
    mesh
}

fn flat_map(red: u16) -> Option<Map> {
    Pixels::new(1, vec![[red, 0, 0, u16::MAX]]).map(Map::new)
}

#[test]
fn wave_moves_and_tints() {
    let (trough, crest) = (Rgba([1.0, 0.0, 0.2, 1.0]), Rgba([0.0, 1.0, 0.6, 1.0]));
    let wave = Wave {
        amplitude: Some(0.3),
        frequency: Some(2.5),
        speed: 1.7,
        direction: Vec3::Z * 2.0,
        color_a: Some(trough),
        color_b: Some(crest),
        tint_amount: 0.8,
        ..Wave::default()
    };
    let swing = |p: DVec3| (1.7 * TIME + 2.5 * p.z).sin();
    let out = check(&plane(4.0), wave.clone(), Affine3A::IDENTITY, |p, _| p + DVec3::Y * 0.3 * swing(p));
    for (position, color) in out.positions.iter().zip(&out.colors) {
        let expected = Vec4::from(trough.mix(crest, (1.0 + swing(position.as_dvec3()) as f32) / 2.0).0)
            * Vec4::new(0.8, 0.8, 0.8, 1.0);
        assert!(color.abs_diff_eq(expected, 1e-5));
    }

    let placed = Affine3A::from_scale_rotation_translation(Vec3::splat(2.0), Quat::from_rotation_y(0.6), Vec3::ONE);
    let to_world = |p| placed.as_daffine3().transform_point3(p);
    check(&plane(2.0), wave.clone(), placed, |p, _| to_world(p + DVec3::Y * 0.3 * swing(p)));
    check(&plane(2.0), Wave { space: Space::World, ..wave }, placed, |p, _| {
        to_world(p) + DVec3::Y * 0.3 * swing(to_world(p))
    });
}

#[test]
fn manual_wave_repeats_both_ways() {
    let wave =
        ManualWave { cycle: 0.3, height: Some(0.4), size_x: Some(0.7), size_z: Some(1.2), ..ManualWave::default() };
    let lifted = |p: DVec3, u: f64| p + DVec3::Y * 0.2 * (TAU * (0.3 + u * p.z / 1.44)).sin();
    check(&plane(4.0), wave.clone(), Affine3A::IDENTITY, |p, _| {
        lifted(p, (p.x / 0.7 * FRAC_PI_2).sin().asin() / FRAC_PI_2)
    });
    check(&plane(4.0), ManualWave { repeat: Repeat::Wrap, cycle: -2.7, ..wave }, Affine3A::IDENTITY, |p, _| {
        lifted(p, (p.x / 0.7) % 1.0)
    });
}

#[test]
fn extrude_follows_its_map() {
    for (map, scale) in [(None, 1.0), (flat_map(0), -1.0), (flat_map(u16::MAX), 1.0), (flat_map(1 << 15), 0.0)] {
        check(
            &Mesh::sphere(9),
            Extrude { amount: Some(0.2), map, ..Extrude::default() },
            Affine3A::IDENTITY,
            |p, n| p + n * 0.2 * scale,
        );
    }
}

#[test]
fn snow_rises_in_world_space() {
    let turned = Affine3A::from_rotation_z(1.0);
    for coverage in [0.0, 0.4, 1.0] {
        let snow = Snow { coverage, softness: 0.2, depth: Some(0.1), ..Snow::default() };
        check(&Mesh::sphere(24), snow, turned, |p, n| {
            let [p, n] = [p, n].map(|v| turned.as_daffine3().transform_vector3(v));
            let t = ((n.y - (1.2 * (1.0 - 2.0 * f64::from(coverage)) - 0.2)) / 0.4).clamp(0.0, 1.0);
            p + (DVec3::Y + n) * 0.1 * t * t * (3.0 - 2.0 * t)
        });
    }
}

#[test]
fn explosion_swells_colours_and_clips() {
    let ramp = Ramp::Stops(vec![(0.0, Rgba([1.0, 0.0, 0.0, 1.0])), (1.0, Rgba([0.0, 1.0, 0.0, 1.0]))]);
    let explosion = Explosion {
        amount: Some(0.3),
        speed: 2.0,
        noise_map: flat_map(u16::MAX / 5),
        ramp,
        ramp_offset: 0.1,
        ..Explosion::default()
    };
    let formula = |p, n| p + n * 0.2 * 0.3 * (2.0 * TIME + 2.0).sin();
    let kept =
        check(&Mesh::sphere(6), Explosion { clip_range: 0.31, ..explosion.clone() }, Affine3A::IDENTITY, formula);
    assert!(kept.colors.iter().all(|color| color.abs_diff_eq(Vec4::new(0.7, 0.3, 0.0, 1.0), 1e-5)));
    let clipped = check(&Mesh::sphere(6), Explosion { clip_range: 0.29, ..explosion }, Affine3A::IDENTITY, formula);
    assert!(clipped.colors.iter().all(|color| color.w == 0.0));
}

#[test]
fn rug_is_measured_in_world_units_in_its_own_plane() {
    let placed =
        Affine3A::from_scale_rotation_translation(Vec3::new(4.0, 9.0, 3.0), Quat::from_rotation_x(0.5), Vec3::X);
    let (center, up) = (DVec3::new(1.2, 2.0, 0.9), Quat::from_rotation_x(0.5).as_dquat() * DVec3::Y);
    let rug = Rug { radius: Some(1.1), height: Some(0.4), sweep: 1.5, ..Rug::default() };
    let fixed = Rug { center: Some(center.as_vec3()), ..rug.clone() };
    for rug in
        [fixed, Rug { movers: vec![Mover::following(1), Mover::at(center.as_vec3(), 0.3), Mover::following(2)], ..rug }]
    {
        check(&Mesh::plane(60), rug, placed, |p, _| {
            let p = placed.as_daffine3().transform_point3(p);
            p + up * 0.4 * (1.5 * FRAC_PI_2 * (1.0 - (p - center).reject_from(up).length() / 1.1).max(0.0)).sin()
        });
    }
}

#[test]
fn sixteen_movers_each_lift_the_rug_and_a_crowd_is_no_taller() {
    let movers: Vec<Mover> =
        (0..16).map(|i| Mover::at(Vec3::new((i % 4) as f32 - 1.5, 0.0, (i / 4) as f32 - 1.5) * 0.25, 0.0)).collect();
    let rug = Rug { movers: movers.clone(), radius: Some(0.3), height: Some(0.1), ..Rug::default() };
    let out = deformed(&Mesh::plane(64), &Stack::new().with(rug), Affine3A::IDENTITY, 0.0);
    assert!(out.positions.iter().all(|p| p.y <= 0.1 + 1e-6));
    for mover in movers {
        assert!(out.positions.iter().any(|p| p.abs_diff_eq(mover.center + Vec3::Y * 0.1, 1e-5)));
    }
}

#[test]
fn a_drape_rests_on_its_spheres_and_meets_the_floor_without_a_crease() {
    let mut random = fastrand::Rng::with_seed(5);
    for count in [1, 1, 1, 1, 2, 3, 16] {
        let ball = |_| {
            let radius = 0.15 + 0.15 * random.f32();
            Mover::at(
                crate::samples::vector(&mut random) * Vec3::new(0.8, 0.7 * radius, 0.8) + Vec3::Y * 0.3 * radius,
                radius,
            )
        };
        let movers: Vec<Mover> = (0..count).map(ball).collect();
        let rug = Rug { movers: movers.clone(), profile: Profile::Drape, ..Rug::default() };
        let out = deformed(&Mesh::plane(300), &Stack::new().with(rug), Affine3A::from_scale(Vec3::splat(4.0)), 0.0);
        for mover in &movers {
            let gap = out.positions.iter().map(|p| p.distance(mover.center) - mover.radius).fold(f32::MAX, f32::min);
            assert!(gap >= 0.0 && (count > 1 || gap < 0.015 * mover.radius), "a gap of {gap} at {mover:?}");
        }
        assert!(out.positions[0].y.abs() < 1e-9);
        for (position, normal) in out.positions.iter().zip(&out.normals).filter(|(p, _)| p.y < 1e-4) {
            assert!(degrees_between(*normal, Vec3::Y) < 3.0, "a crease at {position}");
        }
    }
}

#[test]
fn clip_hides_what_is_drawn_behind_its_plane() {
    let stack = Stack::new().with(Clip { point: Vec3::Y, ..Clip::default() }).with(Wave::default());
    let out = deformed(&Mesh::sphere(20), &stack, Affine3A::from_translation(Vec3::Y * 1.1), TIME);
    assert!(out.positions.iter().zip(&out.colors).all(|(p, color)| (color.w == 0.0) == (p.y < 1.0)));
}

#[test]
fn vertex_colours_count_once() {
    let mesh = Mesh { colors: vec![Vec4::new(0.5, 0.4, 0.2, 0.5); 24], ..Mesh::cube() };
    let tinted = VertexColor { tint: Rgba([1.0, 0.5, 0.5, 0.5]), ..VertexColor::default() };
    let out = deformed(&mesh, &Stack::new().with(tinted).with(VertexColor::default()), Affine3A::IDENTITY, 0.0);
    assert!(out.colors[0].abs_diff_eq(Vec4::new(0.5, 0.2, 0.1, 0.25), 1e-6));
}
