//! What each shaping effect promises, against Blender or against its definition.

use std::f32::consts::TAU;
use std::sync::Arc;

use undula::effects::*;
use undula::glam::{Affine3A, Vec3};
use undula::mesh::Mesh;
use undula::param::Mover;
use undula::{Clock, Effect, Instance, Kind, Mount, Placement, Program, Stack};

use crate::{deformed, deformed_by, largest_gap};

fn moved(effect: impl Effect, points: &[Vec3], time: f64) -> Vec<Vec3> {
    let mesh = Mesh { positions: points.to_vec(), normals: vec![Vec3::Y; points.len()], ..Mesh::default() };
    let stack = Stack::new().with(effect);
    deformed_by(&mesh, &stack, &Instance::at_time(&stack, &Placement::default(), time).unwrap()).positions
}

#[track_caller]
fn assert_moves(effect: impl Effect, from: [f32; 3], to: [f32; 3]) {
    let got = moved(effect, &[from.into()], 0.0)[0];
    assert!(got.abs_diff_eq(to.into(), 1e-5), "{got}");
}

#[test]
fn bend_twist_and_taper_match_blenders_simple_deform() {
    let rows: Vec<Vec<&str>> =
        include_str!("simple_deform.txt").lines().skip(1).map(|line| line.split(' ').collect()).collect();
    assert_eq!(rows.len(), 6 * 24);
    for case in rows.chunk_by(|a, b| a[..2] == b[..2]) {
        let vectors = |first: usize| {
            case.iter().map(|row| Vec3::from([0, 1, 2].map(|i| row[first + i].parse().unwrap()))).collect::<Vec<_>>()
        };
        let mesh = Mesh { positions: vectors(2), normals: vec![Vec3::Y; case.len()], ..Mesh::default() };
        let (amount, center, axis) = (case[0][1].parse().unwrap(), Some(Vec3::ZERO), Some(Vec3::Z));
        let stack = match case[0][0] {
            // Blender names the line that a bend turns about; Undula the line that is bent.
            "bend" => Stack::new().with(Bend {
                angle: amount,
                axis: Some(Vec3::X),
                direction: Some(Vec3::Y),
                center,
                ..Bend::default()
            }),
            "twist" => Stack::new().with(Twist { angle: amount, axis, center, ..Twist::default() }),
            _ => Stack::new().with(Taper { amount, axis, center, ..Taper::default() }),
        };
        let gap = largest_gap(&deformed(&mesh, &stack, Affine3A::IDENTITY, 0.0).positions, &vectors(5))
            / mesh.bounds().size();
        println!("{:?}: {gap:e}", &case[0][..2]);
        assert!(gap < 1e-4, "{:?} is {gap} off", &case[0][..2]);
    }
}

#[test]
fn every_default_shows_on_a_block_and_on_a_sheet() {
    let mut block = Mesh::sphere(16);
    block.positions.iter_mut().for_each(|position| *position *= 0.5 / position.abs().max_element());
    let needs_motion = ["jiggle", "splash"];
    for info in catalogue().filter(|info| info.kind == Kind::Deform && !needs_motion.contains(&info.name)) {
        for mesh in [&block, &Mesh::plane(16)] {
            let out = deformed(mesh, &Stack { effects: vec![(info.create)()] }, Affine3A::IDENTITY, 0.7);
            let gap = largest_gap(&out.positions, &mesh.positions);
            assert!((0.01..0.8).contains(&gap), "{} moves vertices by {gap}", info.name);
        }
    }
}

#[test]
fn a_bend_keeps_its_length_at_any_strength_and_is_rigid_past_its_end() {
    assert_moves(Bend { angle: 360.0, strength: 0.5, ..Bend::default() }, [0.0, 0.5, 0.0], [2.0 / TAU, 2.0 / TAU, 0.0]);
    let elbow = Bend { angle: 90.0, start: Some(0.0), end: Some(TAU / 40.0), ..Bend::default() };
    assert_moves(elbow.clone(), [0.0, TAU / 40.0 + 1.0, 0.2], [1.1, 0.1, 0.2]);
    assert_moves(elbow, [0.1, -0.3, 0.2], [0.1, -0.3, 0.2]);
}

#[test]
fn squash_keeps_the_volume_and_the_base_at_any_strength() {
    for (amount, strength) in [(0.6, 1.0), (-1.5, 1.0), (0.6, 0.4)] {
        let stack = Stack::new().with(Squash { amount, strength, ..Squash::default() });
        let out = deformed(&Mesh::cube(), &stack, Affine3A::IDENTITY, 0.0);
        assert!((out.volume() - 1.0).abs() < 1e-5 && out.bounds().min.y == -0.5);
        assert!((out.bounds().extent().y - (1.0 - amount * strength)).abs() < 1e-5);
    }
}

#[test]
fn simple_shapers_follow_their_definitions() {
    assert_moves(Skew { amount: 0.5, ..Skew::default() }, [0.1, 0.4, 0.2], [0.3, 0.4, 0.2]);
    assert_moves(Spherify { amount: 1.0, radius: Some(1.0), ..Spherify::default() }, [0.3, 0.4, 0.0], [0.6, 0.8, 0.0]);
    assert_moves(
        Cylindrify { amount: 1.0, radius: Some(1.0), ..Cylindrify::default() },
        [0.3, 0.2, 0.4],
        [0.6, 0.2, 0.8],
    );
    assert_moves(Bulge { amount: 0.5, ..Bulge::default() }, [0.2, 0.0, 0.4], [0.3, 0.0, 0.6]);
    assert_moves(Bulge::default(), [0.2, 0.5, 0.4], [0.2, 0.5, 0.4]);
    assert_moves(Twirl { angle: 160.0, radius: Some(0.4), ..Twirl::default() }, [0.2, 0.3, 0.0], [0.0, 0.3, -0.2]);
    let magnet =
        Magnet { pull: 1.0, radius: Some(1.0), mover: Some(Mover::at(Vec3::Y * 0.5, 0.0)), ..Magnet::default() };
    assert_moves(magnet.clone(), [0.0; 3], [0.0, 0.5 * 0.75f32.powi(3), 0.0]);
    assert_moves(magnet, [0.0, -0.5, 0.0], [0.0, -0.5, 0.0]);
    for step in 0..20 {
        let (angle, star) = (step as f32, Star { points: 7, amount: 0.3, ..Star::default() });
        let point = Vec3::new(angle.cos(), 0.0, angle.sin()) * 0.4;
        assert_moves(star, point.into(), (point * (1.0 + 0.3 * (7.0 * angle).cos())).into());
    }
}

#[test]
fn a_melted_mesh_stays_on_the_floor_and_spreads() {
    let out = deformed(
        &Mesh::sphere(24),
        &Stack::new().with(Melt { amount: 0.7, ..Melt::default() }),
        Affine3A::IDENTITY,
        0.0,
    );
    assert!((out.bounds().min.y + 0.5).abs() < 1e-5 && out.bounds().extent().y < 0.45 && out.bounds().extent().x > 1.4);
}

#[test]
fn ripples_run_outward_and_end_at_their_radius() {
    let ripple = Ripple { amplitude: Some(0.1), wavelength: Some(0.1), radius: Some(0.5), ..Ripple::default() };
    for (distance, time) in [(0.2f32, 0.0), (0.33, 0.3), (0.6, 0.3)] {
        let rounded = distance.hypot(0.02);
        let height = 0.1 * (1.0 - rounded / 0.5).max(0.0).powi(2) * (TAU * (rounded / 0.1 - time as f32)).sin();
        assert!((moved(ripple.clone(), &[Vec3::X * distance], time)[0].y - height).abs() < 1e-5);
    }
}

#[test]
fn one_gerstner_wave_moves_water_in_circles_and_many_never_fold() {
    let circle =
        Gerstner { waves: 1, wavelength: Some(TAU), amplitude: Some(0.4), steepness: 0.4, ..Gerstner::default() };
    for time in [0.0, 0.3, 1.1] {
        assert!((moved(circle.clone(), &[Vec3::X], time)[0].distance(Vec3::X) - 0.4).abs() < 1e-5);
        let sea = Stack::new().with(Gerstner { steepness: 1.0, waves: 8, ..Gerstner::default() });
        assert!(deformed(&Mesh::plane(80), &sea, Affine3A::IDENTITY, time).normals.iter().all(|normal| normal.y > 0.0));
    }
}

#[test]
fn wind_leaves_the_root_and_the_pole_in_place() {
    for time in [0.0, 0.4, 1.3] {
        let plant = moved(Wind::default(), &[Vec3::new(0.2, -0.5, 0.1), Vec3::Y * 0.5], time);
        assert!(plant[0] == Vec3::new(0.2, -0.5, 0.1) && plant[1].x > 0.02 && plant[1].y < 0.5);
        let (cloth, flag) = (Mesh::plane(8), Stack::new().with(Wind { style: WindStyle::Flag, ..Wind::default() }));
        let flown = deformed(&cloth, &flag, Affine3A::IDENTITY, time).positions;
        assert!(cloth.positions.iter().zip(flown).all(|(rest, flown)| (*rest == flown) == (rest.x == -0.5)));
    }
}

#[test]
fn a_lattice_reproduces_any_affine_map_and_wants_an_offset_for_each_point() {
    let map = Affine3A::from_axis_angle(Vec3::ONE.normalize(), 0.8) * Affine3A::from_translation(Vec3::X);
    let offset = |i| map.transform_point3(Lattice::resting_point([3, 4, 2], i)) - Lattice::resting_point([3, 4, 2], i);
    let mut lattice = Lattice { points_x: 3, offsets: (0..24).map(offset).collect(), ..Lattice::default() };
    let point = Vec3::new(0.1, -0.3, 0.4);
    assert_moves(lattice.clone(), point.into(), map.transform_point3(point).into());
    lattice.offsets.pop();
    let error = Instance::at_time(&Stack::new().with(lattice), &Placement::default(), 0.0).unwrap_err();
    assert_eq!(
        error.to_string(),
        "lattice: `offsets` must be a list of 24 vectors, one for each control point, not 23"
    );
}

#[test]
fn noise_stays_within_its_amplitude_and_loops() {
    let noise = Noise { amplitude: Some(0.1), speed: TAU, along: Along::Axis, octaves: 3, ..Noise::default() };
    let [first, middle, last] = [0.0, 0.5, 1.0].map(|time| moved(noise.clone(), &Mesh::plane(30).positions, time));
    assert!(largest_gap(&first, &last) < 1e-5 && largest_gap(&first, &middle) > 0.05);
    assert!(first.iter().all(|point| point.y.abs() < 0.1));
}

#[test]
fn displace_raises_the_surface_by_its_map() {
    let (map, mesh) = (crate::samples::smooth_map(), Mesh::plane(7));
    let stack =
        Stack::new().with(Displace { map: Some(map.clone()), height: Some(0.2), level: 0.25, ..Displace::default() });
    for (point, &uv) in deformed(&mesh, &stack, Affine3A::IDENTITY, 0.0).positions.iter().zip(&mesh.uvs) {
        assert!((point.y - 0.2 * (map.pixels().unwrap().sample(uv, 0) - 0.25)).abs() < 1e-6);
    }
}

/// How far the top of a jiggling cube is from its place, each tenth of a second, as it follows `path` along X.
fn lags(fps: u32, path: impl Fn(f32) -> f32) -> Vec<f32> {
    let stack = Stack::new().with(Jiggle { frequency: 1.0, damping: 0.2, ..Jiggle::default() });
    let (mut instance, mut clock) = (Instance::new(Arc::new(Program::compile(&stack, Mount::Whole))), Clock::at(0.0));
    let tip = Mesh { positions: vec![Vec3::Y * 0.5], normals: vec![Vec3::Y], ..Mesh::default() };
    let frame = |frame: u32| {
        let place = Vec3::X * path(frame as f32 / fps as f32);
        instance
            .update(&stack, &Placement { world_from_object: Affine3A::from_translation(place), ..Placement::default() })
            .unwrap();
        instance.tick(&mut clock, if frame == 0 { 0.0 } else { 1.0 / f64::from(fps) });
        deformed_by(&tip, &stack, &instance).positions[0].x
    };
    (0..8 * fps).map(frame).collect::<Vec<_>>().into_iter().step_by(fps as usize / 10).collect()
}

#[test]
fn jiggle_rings_as_a_damped_spring_at_any_frame_rate() {
    for fps in [30, 240] {
        // The object sets off at 1 m/s, half a second in.
        for (tenth, lag) in lags(fps, |time| (time - 0.5).max(0.0)).into_iter().enumerate() {
            let (since, frequency) = ((tenth as f32 / 10.0 - 0.5).max(0.0), TAU * 0.96f32.sqrt());
            let expected = -(-0.2 * TAU * since).exp() * (frequency * since).sin() / frequency;
            assert!((lag - expected).abs() < 1e-3, "{lag} for {expected} at {tenth} tenths, {fps} fps");
        }
    }
    assert!(lags(60, |time| 50.0 + 3.0 * time).iter().all(|lag| lag.abs() < 1e-3), "steady motion");
    let teleported = lags(60, |time| if time > 0.5 { 1000.0 } else { 0.0 });
    assert!(teleported.iter().all(|lag| lag.abs() <= 0.301) && teleported.last().unwrap().abs() < 1e-3);
}

#[test]
fn sheltered_snow_stays_off_the_ground_under_a_roof() {
    let (mut mesh, mut roof) = (Mesh::plane(20), Mesh::plane(4));
    roof.transform(Affine3A::from_translation(Vec3::Y * 0.2) * Affine3A::from_scale(Vec3::splat(0.4)));
    mesh.append(&roof);
    mesh.colors = vec![undula::glam::Vec4::W; mesh.positions.len()];
    // Tilted, the roof's shadow slides along the ground.
    for (tilt, shadow) in [(0.0f32, 0.0), (-0.6, 0.2 * 0.6f32.tan())] {
        let stack = Stack::new().with(Snow { sheltered: true, coverage: 0.5, ..Snow::default() });
        let out = deformed(&mesh, &stack, Affine3A::from_rotation_z(tilt), 0.0);
        for (rest, color) in mesh.positions.iter().zip(&out.colors) {
            let from_shadow = (rest.x - shadow).abs().max(rest.z.abs());
            assert!(rest.y > 0.0 || from_shadow > 0.13 || color.x == 0.0, "snow at {rest}");
            assert!((rest.y == 0.0 && from_shadow < 0.27) || color.x > 0.8, "none at {rest}");
        }
    }
}
