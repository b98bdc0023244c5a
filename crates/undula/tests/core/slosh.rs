//! The rocking of the surface.

use std::f32::consts::TAU;

use undula::glam::{Affine3A, Quat, Vec3};
use undula::liquid::{Contents, EARTH_GRAVITY, Liquid, Vessel, Waves};
use undula::mesh::Mesh;

use crate::degrees_between;
use crate::vessels::unwalled;

/// A cylinder of radius 4 cm and height 20 cm.
struct Bottle {
    vessel: Vessel,
    liquid: Liquid,
    scale: Vec3,
    gravity: Vec3,
}

impl Bottle {
    fn new() -> Self {
        let liquid = unwalled(0.5);
        Bottle {
            vessel: Vessel::of(&Mesh::cylinder(64), &liquid).unwrap(),
            liquid,
            scale: Vec3::new(0.08, 0.2, 0.08),
            gravity: EARTH_GRAVITY,
        }
    }

    fn step(&self, contents: &mut Contents, pose: Affine3A, seconds: f32) -> Vec3 {
        contents.step(&self.vessel, &self.liquid, pose * Affine3A::from_scale(self.scale), self.gravity, seconds);
        assert!(contents.surface().normal.is_normalized() && contents.surface().level.is_finite());
        contents.surface().normal
    }

    /// The surface's normal at each frame from time 0.
    fn follow(&self, path: impl Fn(f32) -> Affine3A, fps: u32, seconds: u32) -> Vec<Vec3> {
        let mut contents = Contents::default();
        (0..=fps * seconds)
            .map(|frame| self.step(&mut contents, path(frame as f32 / fps as f32), 1.0 / fps as f32))
            .collect()
    }
}

fn at(x: f32, y: f32, z: f32) -> Affine3A {
    Affine3A::from_translation(Vec3::new(x, y, z))
}

/// From 0 to 1 between two times, with no jump in speed or acceleration.
fn eased(time: f32, start: f32, end: f32) -> f32 {
    let t = ((time - start) / (end - start)).clamp(0.0, 1.0);
    t * t * t * (t * (t * 6.0 - 15.0) + 10.0)
}

fn steepest(normals: &[Vec3]) -> f32 {
    normals.iter().map(|normal| degrees_between(*normal, Vec3::Y)).fold(0.0, f32::max)
}

#[test]
fn a_nudged_cylinder_rings_at_the_textbook_frequency() {
    let mut bottle = Bottle::new();
    for (radius, fill, gravity, given) in [
        (0.04, 0.5, 9.81, None),
        (0.04, 0.1, 9.81, None),
        (0.5, 0.7, 9.81, None),
        (0.04, 0.5, 1.62, None),
        (0.04, 0.5, 9.81, Some(1.5)),
    ] {
        (bottle.scale, bottle.gravity) = (Vec3::new(2.0, 5.0, 2.0) * radius, Vec3::NEG_Y * gravity);
        bottle.liquid = Liquid { frequency: given, ..unwalled(fill) };
        let normals = bottle.follow(|time| at(0.1 * radius * eased(time, 0.1, 0.2), 0.0, 0.0), 240, 4);
        let rises = (60..normals.len() - 1).filter(|&i| normals[i].x < 0.0 && normals[i + 1].x > 0.0);
        let times: Vec<f32> =
            rises.map(|i| (i as f32 + normals[i].x / (normals[i].x - normals[i + 1].x)) / 240.0).collect();
        let measured = (times.len() - 1) as f32 / (times[times.len() - 1] - times[0]);
        let expected = given.unwrap_or((1.841 * gravity / radius * (1.841 * fill * 5.0f32).tanh()).sqrt() / TAU);
        println!("{measured:.3} Hz for {expected:.3} Hz");
        assert!((measured / expected - 1.0).abs() < 0.005, "{measured} Hz for {expected} Hz");
    }
}

#[test]
fn steady_acceleration_settles_square_to_apparent_gravity() {
    let mut bottle = Bottle::new();
    bottle.liquid.recovery = 4.0;
    for (acceleration, fps) in
        [(Vec3::X * 3.0, 30), (Vec3::new(0.0, 4.0, -6.0), 60), (Vec3::new(2.0, -3.0, 2.0), 240), (Vec3::X * 3.0, 5)]
    {
        let normals = bottle.follow(|time| Affine3A::from_translation(acceleration * time * time / 2.0), fps, 3);
        assert!(
            degrees_between(normals[normals.len() - 1], acceleration - EARTH_GRAVITY) < 0.2,
            "{acceleration} at {fps} fps"
        );
    }
}

#[test]
fn one_path_gives_one_tilt_curve_at_any_frame_rate() {
    let bottle = Bottle::new();
    let carried = |time: f32| {
        at(
            0.2 * eased(time, 0.2, 0.8),
            0.05 * eased(time, 0.5, 1.2),
            0.05 * (TAU * 1.3 * time).sin() * eased(time, 0.3, 1.5),
        )
    };
    let full_turn =
        |time: f32| Affine3A::from_quat(Quat::from_rotation_z(TAU * eased(time, 0.2, 2.2))) * at(0.0, 0.1, 0.0);
    for path in [&carried as &dyn Fn(f32) -> Affine3A, &full_turn] {
        let fine = bottle.follow(path, 240, 3);
        for fps in [30, 60] {
            let gaps = bottle
                .follow(path, fps, 3)
                .into_iter()
                .zip(fine.iter().step_by(240 / fps as usize))
                .map(|(a, b)| degrees_between(a, *b));
            let share = gaps.fold(0.0, f32::max) / steepest(&fine);
            println!("{fps} fps: {:.2}% of a peak of {:.1}°", share * 100.0, steepest(&fine));
            assert!(share < 0.02 && steepest(&fine) > 5.0);
        }
    }
}

#[test]
fn spawning_steady_velocity_and_a_declared_teleport_do_not_slosh() {
    let bottle = Bottle::new();
    assert_eq!(steepest(&bottle.follow(|_| at(1000.0, 0.0, 0.0), 60, 1)), 0.0);
    assert!(steepest(&bottle.follow(|time| at(7.0 * time, time, 0.0), 60, 2)) < 0.01);
    let mut contents = Contents::default();
    for frame in 0..60 {
        if frame == 30 {
            contents.teleport();
        }
        assert_eq!(bottle.step(&mut contents, at(if frame < 30 { 0.0 } else { 500.0 }, 0.0, 0.0), 1.0 / 60.0), Vec3::Y);
    }
    assert!(contents.is_settled());
}

#[test]
fn hitches_jumps_and_wild_shaking_stay_within_the_limit_and_then_settle() {
    let (mut bottle, mut random, mut contents) = (Bottle::new(), fastrand::Rng::with_seed(1), Contents::default());
    bottle.liquid.max_tilt = 25.0;
    let mut pose = Affine3A::IDENTITY;
    for _ in 0..3000 {
        pose = crate::samples::transform(&mut random) * at(10f32.powi(random.i32(-3..4)), 0.0, 0.0);
        let seconds = [0.0, 1e-6, 1.0 / 240.0, 1.0 / 30.0, 0.5][random.usize(..5)];
        assert!(degrees_between(bottle.step(&mut contents, pose, seconds), Vec3::Y) < 25.01);
    }
    for frame in 0..120 {
        pose = at(0.1 * (frame as f32 * 0.4).sin(), 0.0, 0.0);
        assert!(degrees_between(bottle.step(&mut contents, pose, 1.0 / 60.0), Vec3::Y) < 25.01);
    }
    assert!(contents.foam() > 0.5 && contents.ripple() > 0.3);
    let frames = (0..2000)
        .take_while(|_| bottle.step(&mut contents, pose, 1.0 / 60.0) != Vec3::Y || !contents.is_settled())
        .count();
    assert!(frames < 1200 && contents.foam() == 0.0, "{frames}");
}

#[test]
fn moving_while_paused_gives_no_kick() {
    let (bottle, mut contents) = (Bottle::new(), Contents::default());
    let shake = |time: f32| {
        at(0.01 * (TAU * 2.0 * time).sin() * eased(time, 0.0, 0.3) * (1.0 - eased(time, 0.5, 0.9)), 0.0, 0.0)
    };
    let paused =
        (0..60).map(|frame| bottle.step(&mut contents, shake(frame as f32 / 60.0), 1.0 / 60.0)).last().unwrap();
    let mut unmoved = contents.clone();
    for x in [1.0, 2.0, 3.0] {
        assert_eq!(bottle.step(&mut contents, at(x, 0.0, 0.0), 0.0), paused);
    }
    for _ in 0..60 {
        assert_eq!(
            bottle.step(&mut contents, at(3.0, 0.0, 0.0), 1.0 / 60.0),
            bottle.step(&mut unmoved, Affine3A::IDENTITY, 1.0 / 60.0)
        );
    }
}

#[test]
fn a_vessel_that_is_scaled_to_nothing_for_a_while_keeps_its_fill() {
    let (bottle, mut contents) = (Bottle::new(), Contents::default());
    for scale in [1.0, 0.0, 0.0, 1.0] {
        bottle.step(&mut contents, Affine3A::from_scale(Vec3::splat(scale)), 0.02);
    }
    assert!((contents.fill() - 0.5).abs() < 1e-5 && contents.surface().normal.y > 0.999);
}

#[test]
fn a_jump_that_no_hand_could_make_is_a_teleport_but_a_sudden_stop_is_not() {
    let bottle = Bottle::new();
    let turned = |angle: f32| Affine3A::from_quat(Quat::from_rotation_z(angle));
    for fps in [30, 60, 144] {
        let snapped = |time: f32| at(1.4 * time + if time > 0.5 { 0.3 } else { 0.0 }, 0.0, 0.0);
        assert!(steepest(&bottle.follow(snapped, fps, 1)) < 0.1, "{fps} fps");
        assert!(steepest(&bottle.follow(|time| turned(if time > 0.5 { 1.5 } else { 0.0 }), fps, 1)) < 0.1, "{fps} fps");
        assert!(steepest(&bottle.follow(|time| at(5.0 * time.min(0.5), 0.0, 0.0), fps, 1)) > 20.0, "{fps} fps");
    }
}

#[test]
fn a_hard_shake_raises_waves_that_ride_up_the_wall_and_keep_the_volume() {
    /// Points along each side of a vessel's box.
    const SIDE: usize = 56;
    let cone = crate::vessels::turned(&[[0.0, 0.5], [0.12, 0.5], [0.5, -0.5], [0.0, -0.5]]);
    type IsInside = fn(Vec3) -> bool;
    let shapes: [(Mesh, IsInside); 4] = [
        (Mesh::cylinder(64), |point| point.with_y(0.0).length() < 0.5),
        (Mesh::cube(), |_| true),
        (Mesh::sphere(32), |point| point.length() < 0.5),
        (cone, |point| point.with_y(0.0).length() < 0.31 - 0.38 * point.y),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for (number, (mesh, is_inside)) in shapes.into_iter().enumerate() {
        let mut bottle = Bottle { vessel: Vessel::of(&mesh, &unwalled(0.5)).unwrap(), ..Bottle::new() };
        let mut points = Vec::new();
        for index in 0..SIDE.pow(3) {
            let cell = Vec3::from([index % SIDE, index / SIDE % SIDE, index / SIDE / SIDE].map(|i| i as f32));
            let point = (cell + Vec3::new(random.f32(), random.f32(), random.f32())) / SIDE as f32 - 0.5;
            points.extend(is_inside(point).then_some(point * bottle.scale));
        }
        let mut highest = 0f32;
        let mut worst = 0f32;
        for (fill, lean) in [(0.1, 0.0), (0.5, 0.0), (0.85, 0.0), (0.3, 0.8), (0.6, 1.5)] {
            bottle.liquid.fill = fill;
            let mut contents = Contents::default();
            for frame in 0..150 {
                let swing = 0.04 * (frame as f32 * 0.31).sin() * (1.0 - eased(frame as f32, 60.0, 80.0));
                let pose = at(swing, 0.0, 0.5 * swing) * Affine3A::from_rotation_z(lean);
                bottle.step(&mut contents, pose, 1.0 / 60.0);
                if frame % 13 != 12 {
                    continue;
                }
                let waves = contents.waves(&bottle.vessel);
                let mut under = 0;
                for &point in &points {
                    let rise = waves.height_at(pose.transform_vector3(point));
                    let height = contents.surface().height_of(pose.transform_point3(point));
                    under += usize::from(height < rise);
                    highest = highest.max(if height < rise { height } else { 0.0 });
                }
                worst = worst.max((under as f32 / points.len() as f32 - fill).abs());
            }
        }
        println!(
            "shape {number}: waves of {:.1} mm, and {:.2}% of the capacity at worst",
            highest * 1e3,
            worst * 100.0
        );
        assert!(highest > 0.006 && worst < 0.005, "shape {number}");
    }

    let (bottle, mut contents) = (Bottle::new(), Contents::default());
    for frame in 0..120 {
        bottle.step(&mut contents, at(0.2 * eased(frame as f32, 0.0, 90.0), 0.0, 0.0), 1.0 / 60.0);
        assert_eq!(contents.waves(&bottle.vessel), Waves::default(), "a gentle move leaves the surface flat");
    }
}
