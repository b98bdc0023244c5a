//! Reflections on surfaces that move or are bumpy, masks, splashes and hulls.

use std::f32::consts::{FRAC_PI_2, PI};

use bevy::asset::RenderAssetUsages;
use bevy::camera::RenderTarget;
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy_undula::meshes::from_bevy;
use bevy_undula::prelude::*;
use undula::mesh::Mesh as Shape;
use undula::{Effect, Stack, Vertex, effect};

use super::{RED, is_red};
use crate::harness::{Studio, frozen, unlit};

const SIZE: UVec2 = UVec2::new(480, 360);
/// The two waves of the swell: their heights, and their radians to a metre along X and Z.
const SWELL: [(f32, Vec2); 2] = [(0.02, Vec2::new(0.9, 1.9)), (0.008, Vec2::new(-2.6, 1.7))];

effect! {
    /// Two still waves, whose formula the tests know.
    pub struct Swell as "swell", Deform in World {}
}

impl Effect for Swell {
    fn deform(_: &Self::Traced, vertex: &mut Vertex) {
        let place = vertex.position;
        for (height, frequency) in SWELL {
            vertex.position.y += (place.x * frequency.x + place.z * frequency.y).sin() * height;
        }
    }
}

/// The height of the swell and its slope.
fn swell(place: DVec2) -> (f64, DVec2) {
    let mut sum = (0.0, DVec2::ZERO);
    for (height, frequency) in SWELL {
        let (sin, cos) = place.dot(frequency.as_dvec2()).sin_cos();
        sum = (sum.0 + f64::from(height) * sin, sum.1 + frequency.as_dvec2() * f64::from(height) * cos);
    }
    sum
}

/// How far along a ray it first meets a ball.
fn meets(origin: DVec3, direction: DVec3, (center, radius): (Vec3, f32)) -> Option<f64> {
    let to_center = center.as_dvec3() - origin;
    let along = to_center.dot(direction);
    let half_chord = (f64::from(radius).powi(2) - (to_center - direction * along).length_squared()).sqrt();
    (along + half_chord > 0.0).then_some(along - half_chord)
}

impl Studio {
    /// Which pixels show one of the balls, directly or in a surface, by tracing each pixel's ray.
    fn traced(&self, balls: &[(Vec3, f32)], surface: impl Fn(DVec2) -> (f64, DVec2)) -> Vec<bool> {
        let camera = self.world().entity(self.camera);
        let (camera, global) = (camera.get::<Camera>().unwrap(), camera.get::<GlobalTransform>().unwrap());
        let mut shown = Vec::new();
        for index in 0..SIZE.element_product() {
            let ray =
                camera.viewport_to_world(global, UVec2::new(index % SIZE.x, index / SIZE.x).as_vec2() + 0.5).unwrap();
            let (origin, direction) = (ray.origin.as_dvec3(), ray.direction.as_dvec3());
            let mut distance = f64::INFINITY;
            if direction.y < -0.1 {
                distance = -origin.y / direction.y;
                for _ in 0..20 {
                    distance = (surface((origin + direction * distance).xz()).0 - origin.y) / direction.y;
                }
            }
            let point = origin + direction * distance;
            let slope = surface(point.xz()).1;
            let reflected = direction.reflect(DVec3::new(-slope.x, 1.0, -slope.y).normalize());
            let is_direct = |&ball: &(Vec3, f32)| meets(origin, direction, ball).is_some_and(|own| own < distance);
            shown.push(balls.iter().any(|ball| is_direct(ball) || meets(point, reflected, *ball).is_some()));
        }
        shown
    }

    fn widen(&mut self) {
        let target = self.add_target(SIZE).unwrap();
        self.edit_camera().insert(RenderTarget::from(target.clone()));
        self.target = target;
    }

    fn red_balls(&mut self, balls: &[(Vec3, f32)]) {
        let ball = self.dressed(&Shape::sphere(32), unlit(RED));
        for &(center, radius) in balls {
            self.spawn((ball.clone(), Transform::from_translation(center).with_scale(Vec3::splat(2.0 * radius))));
        }
    }

    fn red_pixels(&mut self) -> Vec<bool> {
        self.picture().0.into_iter().map(is_red).collect()
    }
}

/// The farthest that a pixel of either picture lies from one that is alike in the other, up to 20.
fn greatest_miss(a: &[bool], b: &[bool]) -> f32 {
    const FARTHEST: i32 = 20;
    let mut greatest = 0f32;
    for index in (0..a.len()).filter(|&index| a[index] != b[index]) {
        let pixel = UVec2::new(index as u32 % SIZE.x, index as u32 / SIZE.x).as_ivec2();
        for (own, other) in [(a, b), (b, a)] {
            let mut nearest = FARTHEST as f32;
            for y in -FARTHEST..=FARTHEST {
                for x in -FARTHEST..=FARTHEST {
                    let near = (pixel + IVec2::new(x, y)).clamp(IVec2::ZERO, SIZE.as_ivec2() - 1);
                    if other[(near.y * SIZE.x as i32 + near.x) as usize] == own[index] {
                        nearest = nearest.min(IVec2::new(x, y).as_vec2().length());
                    }
                }
            }
            greatest = greatest.max(nearest);
        }
    }
    greatest
}

/// Saves a picture with the drawn pixels in red and the traced ones in green, and returns its path.
fn saved(drawn: &[bool], traced: &[bool]) -> &'static str {
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/drawn_and_traced.png");
    let color = |x: u32, y: u32| {
        let index = (y * SIZE.x + x) as usize;
        image::Rgb([drawn[index], traced[index], false].map(|is_on| u8::from(is_on) * 255))
    };
    image::RgbImage::from_fn(SIZE.x, SIZE.y, color).save(path).unwrap();
    path
}

#[test]
fn on_a_swell_reflections_are_within_two_pixels_of_traced_rays() {
    let mut studio = Studio::new();
    studio.widen();
    let sea = studio.dressed(&Shape::plane(200), unlit(Color::BLACK));
    let stack = Stack::new().with(Swell::default());
    studio.spawn((sea, Mirror::default(), frozen(&stack), Transform::from_scale(Vec3::splat(16.0))));
    // One floats in a trough, one hangs low, and one is high and far.
    let balls =
        [(Vec3::new(-0.9, 0.0, -0.4), 0.3), (Vec3::new(0.1, 0.45, 0.0), 0.15), (Vec3::new(1.4, 1.2, -2.0), 0.3)];
    studio.red_balls(&balls);
    for (eye, is_orthographic) in
        [(Vec3::new(0.0, 1.5, 4.0), false), (Vec3::new(-1.5, 3.0, 3.0), false), (Vec3::new(0.5, 3.0, 5.0), true)]
    {
        studio.look_from(eye, Vec3::Y * -0.2);
        if is_orthographic {
            studio.orthographic(4.0);
        }
        let drawn = studio.red_pixels();
        let traced = studio.traced(&balls, swell);
        let miss = greatest_miss(&drawn, &traced);
        let if_flat = greatest_miss(&drawn, &studio.traced(&balls, |_| (0.0, DVec2::ZERO)));
        println!("from {eye}: {miss} pixels off, and {if_flat} from a flat mirror");
        assert!(miss <= 2.0 && if_flat > 6.0, "{miss} pixels off from {eye}: see {}", saved(&drawn, &traced));
    }
}

#[test]
fn a_normal_map_bends_the_reflection_by_its_angle() {
    let mut studio = Studio::new();
    studio.widen();
    let texel = [134, 128, 255, 255];
    let format = TextureFormat::Rgba8Unorm;
    let map = Image::new_fill(Extent3d::default(), TextureDimension::D2, &texel, format, RenderAssetUsages::default());
    let material = StandardMaterial { normal_map_texture: Some(studio.add(map)), ..unlit(Color::BLACK) };
    let floor = studio.dressed(&Shape::plane(1), material);
    studio.spawn((floor, Mirror::default(), Transform::from_scale(Vec3::splat(16.0))));
    let balls = [(Vec3::new(-0.4, 0.25, 0.0), 0.25), (Vec3::new(0.6, 1.0, -1.0), 0.25)];
    studio.red_balls(&balls);
    studio.look_from(Vec3::new(0.0, 3.0, 3.5), Vec3::Y * -0.2);
    let drawn = studio.red_pixels();
    // The plane's tangent is +X.
    let slope = DVec2::new(1.0 - 2.0 * f64::from(texel[0]) / 255.0, 0.0);
    let miss = greatest_miss(&drawn, &studio.traced(&balls, |_| (0.0, slope)));
    assert!(miss <= 2.0, "{miss} pixels off");
    assert!(greatest_miss(&drawn, &studio.traced(&balls, |_| (0.0, DVec2::ZERO))) > 6.0);
}

#[test]
fn masks_say_where_a_mirror_reflects() {
    let mut studio = Studio::new();
    let floor = studio.mirror_floor(Mirror::default(), 3.0);
    let sky = studio.marker(Vec3::Y * 6.0, Vec3::new(90.0, 0.1, 90.0));
    studio.spawn(sky);
    let puddle = SphereMask { space: Space::World, center: Some(Vec3::X * 0.2), radius: Some(0.4), ..default() };
    for invert in [false, true] {
        let mask = SphereMask { invert, ..puddle.clone() };
        studio.edit(floor).insert(Effects::new().with(Reflective::default()).with(mask));
        let picture = studio.picture();
        assert_eq!(is_red(picture.at(studio.project(Vec3::X * 0.2))), !invert);
        assert_eq!(is_red(picture.at(studio.project(Vec3::X * -0.45))), invert);
    }
    assert!(studio.problems().is_empty());
}

#[test]
fn a_splash_is_drawn_where_queries_find_it() {
    let mut studio = Studio::lit();
    let ball = studio.spawn(Transform::from_xyz(-0.4, 0.0, 0.0));
    let splash = Splash { movers: vec![follow(ball)], wavelength: Some(0.2), amplitude: Some(0.02), ..default() };
    let water = studio.dressed(&Shape::plane(96), Color::WHITE);
    let effects = Effects::new().with(splash).with_max_edge(MaxEdge::Off);
    let pool = studio.spawn((water.clone(), effects, Transform::from_scale(Vec3::splat(1.6))));
    let still = studio.picture();
    studio.edit(pool).get_mut::<EffectClock>().unwrap().splash(Vec3::new(0.3, 0.0, -0.3), 1.0);
    for _ in 0..20 {
        studio.edit(ball).get_mut::<Transform>().unwrap().translation += Vec3::new(0.03, 0.0, 0.01);
        studio.step(0.04).unwrap();
    }
    let drawn = studio.picture();
    drawn.assert_unlike(&still, "rings");
    let found = from_bevy(&studio.shape(pool).mesh().unwrap()).unwrap();
    let near_asked = |position: &&Vec3| position.xz().distance(Vec2::new(0.3, -0.54)) < 0.1;
    assert!(
        found.positions.iter().filter(near_asked).any(|position| position.y > 0.005),
        "the ring that was asked for"
    );
    studio.edit(pool).despawn();
    let twin = studio.dressed(&found, Color::WHITE);
    drawn.assert_like(&studio.picture_of(twin), "the CPU's rings");
}

#[test]
fn rain_rings_the_shading_and_the_reflection_and_repeats() {
    let mut studio = Studio::lit();
    let rain = |rainfall| Effects::new().with(Splash { rings: 0, rain: true, rainfall, ..default() });
    let floor = studio.floor(0.0);
    let marker = studio.marker(Vec3::new(0.0, 0.6, -0.5), Vec3::ONE);
    studio.spawn(marker);
    for has_mirror in [false, true] {
        if has_mirror {
            studio.edit(floor).insert(Mirror { ripples: Some(0.0), ..default() });
        }
        studio.edit(floor).insert((rain(0.0), EffectClock::paused_at(0.5)));
        let dry = studio.picture();
        studio.edit(floor).insert(rain(1.0));
        let wet = studio.picture();
        wet.assert_unlike(&dry, has_mirror);
        studio.edit(floor).insert(EffectClock::paused_at(1.5));
        studio.picture().assert_unlike(&wet, "other drops");
        studio.edit(floor).insert(EffectClock::paused_at(4.5));
        studio.picture().assert_like(&wet, "four seconds later");
    }
}

#[test]
fn a_hull_keeps_water_out_and_leaves_no_gap_around_itself() {
    let mut studio = Studio::new();
    let mut bowl = Shape::sphere(48);
    bowl.triangles =
        bowl.triangles.iter().copied().filter(|&face| bowl.corners(face).iter().all(|at| at.y < 1e-3)).collect();
    let bowl = studio.dressed(&bowl, StandardMaterial { cull_mode: None, ..unlit(RED) });
    let placed = Transform::from_xyz(0.1, 0.15, 0.0).with_scale(Vec3::new(1.2, 0.6, 0.7));
    let boat = studio.spawn((placed.with_rotation(Quat::from_rotation_y(0.6)), Visibility::default(), children![bowl]));
    let water = studio.mirror_floor(Mirror { alpha: 0.2, ..default() }, 30.0);
    let blue = MeshMaterial3d::<StandardMaterial>(studio.add(unlit(Color::srgb(0.0, 0.0, 1.0))));
    studio.edit(water).insert(blue);
    studio.look_from(Vec3::new(0.3, 1.8, 1.0), Vec3::ZERO);
    assert!(!is_red(studio.picture().at(studio.project(Vec3::X * 0.1))), "it starts flooded");

    studio.edit(water).insert(Effects::new().with(Hull { boat: Some(follow(boat)), ..default() }));
    for shift in [0.0, -0.3] {
        studio.edit(boat).get_mut::<Transform>().unwrap().translation.x += shift;
        let picture = studio.picture();
        let global = *studio.world().get::<GlobalTransform>(boat).unwrap();
        for step in 0..24 {
            // The water stands a quarter of the ball below its middle, where its radius is 0.433.
            let around = Quat::from_rotation_y(step as f32 * 0.26) * Vec3::X * 0.38;
            let inside = global.transform_point(around - Vec3::Y * 0.25);
            assert!(is_red(picture.at(studio.project(inside))), "water at {inside}: {}", picture.save("actual"));
        }
        assert_eq!(picture.count(|pixel| pixel[..3] == [0; 3]), 0, "a hole in the water");
    }

    // The same boat, from a model that lies on its side or upside down.
    let upright = studio.picture();
    let placed = *studio.world().get::<Transform>(boat).unwrap();
    let mesh = studio.world().get::<Children>(boat).unwrap()[0];
    for turn in [Quat::from_rotation_x(FRAC_PI_2), Quat::from_rotation_z(PI)] {
        let scale = (turn.inverse() * placed.scale).abs();
        studio.edit(boat).insert(Transform { rotation: placed.rotation * turn, scale, ..placed });
        studio.edit(mesh).insert(Transform::from_rotation(turn.inverse()));
        studio.picture().assert_like(&upright, turn);
    }
}

#[test]
fn a_sea_reflects_the_clear_colour_and_more_of_it_toward_the_horizon() {
    let mut studio = Studio::new();
    studio.edit_camera().get_mut::<Camera>().unwrap().clear_color = RED.into();
    let sea = studio.dressed(&Shape::plane(64), Color::BLACK);
    let calm = Stack::new().with(Gerstner { amplitude: Some(1e-3), steepness: 0.0, ..default() });
    studio.spawn((sea, Mirror::default(), frozen(&calm), Transform::from_scale(Vec3::splat(60.0))));
    studio.look_from(Vec3::new(0.0, 1.0, 2.0), Vec3::ZERO);
    let picture = studio.picture();
    let redness =
        |row: usize| picture.0[row * 160..][..160].iter().map(|pixel| usize::from(pixel[0])).sum::<usize>() / 160;
    let [far, near] = [5, 155].map(redness);
    assert!(near > 30 && far > near + 60, "{far} far away and {near} nearby");
}
