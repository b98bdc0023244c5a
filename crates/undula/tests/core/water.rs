//! Splashes, hulls and slabs, against plain geometry.

use undula::effects::{Hull, Splash};
use undula::glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles};
use undula::mesh::{Mesh, Part, Ray};
use undula::mirror::Faces;
use undula::param::Mover;
use undula::query::Probe;
use undula::{Clock, Error, Instance, Placement, Stack};

use crate::deformed_by;

const WAVELENGTH: f32 = 0.2;
const SPEED: f32 = 0.5;
const LIFETIME: f32 = 3.0;
const AMPLITUDE: f32 = 0.01;

/// A square of water, 10 m wide.
struct Pool {
    stack: Stack,
    placement: Placement,
    instance: Instance,
    clock: Clock,
}

impl Pool {
    fn new(movers: usize) -> Self {
        let stack = Stack::new().with(Splash {
            movers: vec![Mover::at(Vec3::Y * 9.0, 0.1); movers],
            wavelength: Some(WAVELENGTH),
            speed: Some(SPEED),
            lifetime: LIFETIME,
            amplitude: Some(AMPLITUDE),
            ..Splash::default()
        });
        let placement = Placement::new(undula::Bounds::centered(Vec3::ZERO, Vec3::new(5.0, 0.0, 5.0)));
        let instance = Instance::at_time(&stack, &placement, 0.0).unwrap();
        Pool { stack, placement, instance, clock: Clock::default() }
    }

    /// Plays on to `end`, with its mover on `path`.
    fn play(&mut self, end: f64, frames_a_second: f64, path: impl Fn(f32) -> Vec3) {
        let start = self.clock.time();
        let frames = ((end - start) * frames_a_second).round();
        for frame in 0..=frames as usize {
            let time = start + (end - start) * frame as f64 / frames;
            self.stack.for_each_mover(|mover| mover.center = path(time as f32));
            self.instance.update(&self.stack, &self.placement).unwrap();
            let seconds = time - self.clock.time();
            self.instance.tick(&mut self.clock, seconds);
        }
    }

    fn heights(&self, places: impl IntoIterator<Item = Vec2>) -> Vec<f32> {
        let positions: Vec<Vec3> = places.into_iter().map(|place| Vec3::new(place.x, 0.0, place.y)).collect();
        let probes = Mesh { normals: vec![Vec3::Y; positions.len()], positions, ..Mesh::default() };
        deformed_by(&probes, &self.stack, &self.instance).positions.iter().map(|position| position.y).collect()
    }

    /// The middle of the waves along a line, weighted by their energy, and their greatest height.
    fn waves_along(&self, start: Vec2, direction: Vec2) -> (f32, f32) {
        let distances = (0..600).map(|step| step as f32 * 0.005);
        let heights = self.heights(distances.clone().map(|distance| start + direction * distance));
        let energy: f32 = heights.iter().map(|height| height * height).sum();
        let moment: f32 = heights.iter().zip(distances).map(|(height, distance)| height * height * distance).sum();
        (moment / energy, heights.iter().fold(0.0, |highest, height| height.abs().max(highest)))
    }
}

#[test]
fn a_ring_starts_where_a_ball_falls_in_stays_there_spreads_and_dies() {
    // At 8 frames a second, it passes through the surface between two of them.
    for frames_a_second in [8.0, 60.0, 240.0] {
        let mut pool = Pool::new(1);
        let path = |time: f32| Vec3::new(1.0 + 0.3 * time, 4.0 * (0.44 - time), -2.0);
        pool.play(0.375, frames_a_second, path);
        assert_eq!(pool.waves_along(Vec2::new(1.0, -2.0), Vec2::X).1, 0.0, "before it lands");
        let center = path(0.44).xz();
        let mut highest = 2.0 * AMPLITUDE;
        for time in [1.5, 2.5] {
            pool.play(time, frames_a_second, path);
            let [right, left, front] = [Vec2::X, Vec2::NEG_X, Vec2::Y].map(|way| pool.waves_along(center, way));
            let expected = SPEED * (time as f32 - 0.44);
            assert!((right.0 - expected).abs() < 0.05, "{} for {expected} at {frames_a_second}", right.0);
            assert!((right.0 - left.0).abs() < 0.03 && (right.0 - front.0).abs() < 0.03, "it is off centre");
            assert!(right.1 > 0.01 * AMPLITUDE && right.1 < 0.8 * highest, "{} after {highest}", right.1);
            highest = right.1;
        }
        pool.play(0.625 + f64::from(LIFETIME), frames_a_second, path);
        assert_eq!(pool.waves_along(center, Vec2::X).1, 0.0, "after its life");
    }
}

#[test]
fn a_wake_has_the_angle_of_its_speed_and_a_still_body_has_none() {
    for (pace, frames_a_second) in [(1.0, 60.0), (1.0, 240.0), (1.5, 60.0)] {
        let mut pool = Pool::new(1);
        pool.play(2.5, frames_a_second, |time| Vec3::X * pace * (time - 2.5));
        let behind = 1.5;
        let height = pool.waves_along(Vec2::NEG_X * behind, Vec2::Y).1;
        let across = pool.heights((0..600).map(|step| Vec2::new(-behind, step as f32 * 0.005)));
        let edge = across.iter().rposition(|&height| height != 0.0).unwrap() as f32 * 0.005;
        // The rings all touch a cone whose sine is the ratio of the speeds. Each starts at half the ball's radius, and
        // its crests reach a wavelength and a quarter beyond it.
        let angle = (SPEED / pace).asin();
        let expected = behind * angle.tan() + (0.05 + 1.25 * WAVELENGTH) / angle.cos();
        assert!((edge - expected).abs() < 0.1 * WAVELENGTH, "{edge} for {expected} at {pace} m/s");
        assert!(height > 0.1 * AMPLITUDE, "only {height} high");
        assert_eq!(pool.waves_along(Vec2::X * 0.4, Vec2::X).1, 0.0, "ahead of it");
    }
    let mut pool = Pool::new(1);
    pool.play(1.0, 60.0, |_| Vec3::ZERO);
    assert_eq!(pool.waves_along(Vec2::ZERO, Vec2::X).1, 0.0);
}

#[test]
fn a_teleport_starts_no_ring() {
    let mut pool = Pool::new(1);
    pool.play(1.0, 60.0, |time| if time < 0.5 { Vec3::new(-3.0, 0.5, 0.0) } else { Vec3::ZERO });
    assert_eq!(pool.waves_along(Vec2::NEG_X * 2.5, Vec2::X).1, 0.0);
}

#[test]
fn a_boat_floats_on_the_water_that_its_hull_hides_and_rays_pass_through_that() {
    let cube = Mesh::cube();
    let underside =
        Hull::measure(&[Part { mesh: &cube, object_from_mesh: Affine3A::IDENTITY }], cube.bounds(), Vec3::AXES);
    let boat = Mover::around(cube.bounds(), Affine3A::IDENTITY);
    let stack = Stack::new().with(Hull { boat: Some(boat), underside: Some(underside), ..Hull::default() });
    let sea = Probe::at_time(&stack, Mesh::plane(4), Affine3A::from_scale(Vec3::splat(5.0)), 0.0).unwrap();
    assert_eq!(sea.height_at(Vec3::X * 0.1), Some(0.0));
    let is_hit = |x: f32| sea.cast_ray(Ray { origin: Vec3::new(x, 1.0, 0.1), direction: Vec3::NEG_Y }).is_some();
    assert!(!is_hit(0.45) && is_hit(0.55));
}

#[test]
fn sixty_four_rings_that_the_game_asks_for_live_at_once() {
    let mut pool = Pool::new(0);
    let center = |number: usize| Vec2::new((number % 9) as f32 - 4.0, (number / 9) as f32 - 4.0);
    for number in 0..65 {
        pool.clock.splash(Vec3::new(center(number).x, 3.0, center(number).y), 1.0);
    }
    pool.clock.splash(Vec3::NAN, 1.0);
    pool.play(0.4, 60.0, |_| Vec3::ZERO);
    let heights = pool.heights((0..65).map(|number| center(number) + Vec2::X * (0.4 * SPEED + WAVELENGTH / 4.0)));
    assert_eq!(heights[0], 0.0, "the oldest has made room");
    assert!(heights[1] > 0.3 * AMPLITUDE && heights[1..].iter().all(|height| (height - heights[1]).abs() < 1e-5));
    let reach = pool.instance.reach(pool.placement.bounds);
    assert!((reach.world.max.y - 2.0 * AMPLITUDE).abs() < 1e-5, "{reach:?}");
}

#[test]
fn the_underside_of_a_ball_is_a_half_sphere_and_never_lies_below_it() {
    let ball = Mesh::sphere(64);
    let object_from_mesh =
        Affine3A::from_scale_rotation_translation(Vec3::new(3.0, 1.0, 2.0), Quat::IDENTITY, Vec3::ONE);
    let map = Hull::measure(
        &[Part { mesh: &ball, object_from_mesh }],
        ball.bounds().transformed(object_from_mesh),
        Vec3::AXES,
    );
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..2000 {
        let uv = Vec2::new(random.f32(), random.f32());
        let (found, radius) = (map.pixels().unwrap().sample(uv, 0), uv.distance(Vec2::splat(0.5)));
        let expected = if radius < 0.5 { 0.5 - (0.25 - radius * radius).sqrt() } else { 1.0 };
        assert!(found >= expected - 1e-4 && (radius > 0.45 || found < expected + 0.025), "{found} for {expected}");
    }
}

#[test]
fn a_slab_reflects_on_its_large_faces_whether_its_mesh_or_its_transform_is_thin() {
    let turn = Quat::from_euler(undula::glam::EulerRot::XYZ, 0.4, 0.9, 0.2);
    for shape in [Mesh::cube(), Mesh::cylinder(48)] {
        let thin = Affine3A::from_scale_rotation_translation(Vec3::new(2.0, 0.1, 1.0), turn, Vec3::X);
        let mut slab = shape.clone();
        slab.transform(thin);
        for (mesh, transform) in [(&shape, thin), (&slab, Affine3A::IDENTITY)] {
            let panes = Faces::of(mesh).unwrap().reflecting(transform).unwrap();
            assert_eq!(panes.len(), 2);
            for pane in panes.iter().map(|pane| pane.transformed(transform).unwrap()) {
                assert!(pane.normal.dot(turn * Vec3::Y).abs() > 0.9999, "{pane:?}");
                assert!((pane.plane().height_of(Vec3::X) + 0.05).abs() < 1e-3, "{pane:?}");
            }
        }
        assert!(matches!(Faces::of(&shape).unwrap().reflecting(Affine3A::IDENTITY), Err(Error::NotFlat { .. })));
    }
    let mut foil = Mesh::cube();
    foil.transform(Affine3A::from_scale(Vec3::new(20.0, 0.02, 20.0)));
    let panes = Faces::of(&foil).unwrap().reflecting(Affine3A::IDENTITY).unwrap();
    assert_eq!(panes.len(), 2);
    for (pane, side) in panes.iter().zip([Vec3::Y, Vec3::NEG_Y]) {
        assert!(pane.normal.abs_diff_eq(side, 1e-5) && pane.center.abs_diff_eq(side * 0.01, 1e-5), "{pane:?}");
    }
    assert!(matches!(Faces::of(&Mesh::sphere(16)), Err(Error::NotFlat { .. })));
}
