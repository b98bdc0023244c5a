//! Passes and bounds.

use bevy::camera::primitives::Aabb;
use bevy::core_pipeline::prepass::{DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass};
use bevy::material::OpaqueRendererMethod;
use bevy::math::Affine3A;
use bevy::prelude::*;
use bevy_undula::prelude::*;
use undula::Stack;
use undula::mesh::Mesh as Shape;

use crate::harness::{SIDE, Studio, assert_same_depths, baked, frozen, sun};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Prepass {
    None,
    Depth,
    DepthAndNormal,
    Deferred,
}

/// Calls `check` under each kind of light, with a floor that takes shadows, and a material for the pass.
fn under_each_light(prepass: Prepass, check: impl Fn(&mut Studio, StandardMaterial, &str)) {
    let mut studio = Studio::new();
    let mut camera = studio.edit_camera();
    match prepass {
        Prepass::None => &mut camera,
        Prepass::Depth => camera.insert(DepthPrepass),
        Prepass::DepthAndNormal => camera.insert((DepthPrepass, NormalPrepass)),
        Prepass::Deferred => camera.insert((DepthPrepass, DeferredPrepass, MotionVectorPrepass)),
    };
    let opaque_render_method =
        if prepass == Prepass::Deferred { OpaqueRendererMethod::Deferred } else { OpaqueRendererMethod::Forward };
    let material = StandardMaterial { base_color: Color::srgb(0.8, 0.4, 0.3), opaque_render_method, ..default() };
    studio.floor(-0.2);
    let place = Transform::from_xyz(-1.2, 0.9, 0.2).looking_at(Vec3::ZERO, Vec3::Y);
    for name in ["sun", "spot", "point"] {
        let light = match name {
            "sun" => studio.spawn(sun()),
            "spot" => studio.spawn((SpotLight { intensity: 8e4, shadow_maps_enabled: true, ..default() }, place)),
            _ => studio.spawn((PointLight { intensity: 8e4, shadow_maps_enabled: true, ..default() }, place)),
        };
        check(&mut studio, material.clone(), name);
        studio.edit(light).despawn();
    }
}

fn rug_matches_its_baked_copy(prepass: Prepass) {
    let stack = Stack::new().with(Rug { radius: Some(0.3), height: Some(0.35), ..default() });
    let shape = Shape { tangents: Vec::new(), ..Shape::plane(64) };
    under_each_light(prepass, |studio, material, light| {
        let two_sided = StandardMaterial { double_sided: true, cull_mode: None, ..material.clone() };
        let (rest, copy) =
            (studio.dressed(&shape, material), studio.dressed(&baked(&shape, &stack, Affine3A::IDENTITY), two_sided));
        let live = studio.spawn((rest.clone(), frozen(&stack)));
        let (live, live_depths) = look_at(studio, live, prepass);
        let copy = studio.spawn(copy);
        let (copy, copy_depths) = look_at(studio, copy, prepass);
        live.assert_like(&copy, light);
        live.assert_unlike(&studio.picture_of(rest), light);
        assert_same_depths(&live_depths, &copy_depths);
    });
}

/// The picture and the depths with `entity`, which is then despawned.
fn look_at(studio: &mut Studio, entity: Entity, prepass: Prepass) -> (crate::harness::Picture, Vec<f32>) {
    let picture = studio.picture();
    let depths = if prepass == Prepass::None { Vec::new() } else { studio.depths() };
    studio.edit(entity).despawn();
    (picture, depths)
}

/// A sheet whose half is clipped away is a sheet of half the width, in its shadow too.
fn discarded_pixels_cast_no_shadow(prepass: Prepass) {
    under_each_light(prepass, |studio, material, light| {
        let sheet = studio.dressed(&Shape::plane(1), material);
        let clipped =
            studio.picture_of((sheet.clone(), Effects::new().with(Clip { normal: Vec3::NEG_X, ..default() })));
        let half = Transform::from_xyz(-0.25, 0.0, 0.0).with_scale(Vec3::new(0.5, 1.0, 1.0));
        clipped.assert_like(&studio.picture_of((sheet.clone(), half)), light);
        let burnt = Explosion { ramp_offset: 1.0, ..default() };
        studio.picture_of((sheet, Effects::new().with(burnt))).assert_like(&studio.picture(), light);
    });
}

macro_rules! for_each_prepass {
    ($($name:ident: $prepass:ident),*) => {$(
        #[test]
        fn $name() {
            rug_matches_its_baked_copy(Prepass::$prepass);
            discarded_pixels_cast_no_shadow(Prepass::$prepass);
        }
    )*};
}
for_each_prepass!(no_prepass: None, depth_prepass: Depth, normal_prepass: DepthAndNormal, deferred: Deferred);

#[test]
fn colour_effects_reach_the_deferred_pass() {
    let mut studio = Studio::lit();
    let mut ball = |opaque_render_method| {
        let ball = studio.dressed(
            &Shape::sphere(32),
            StandardMaterial { base_color: Color::srgb(0.5, 0.1, 0.1), opaque_render_method, ..default() },
        );
        studio.edit_camera().insert((DepthPrepass, DeferredPrepass));
        studio.picture_of((ball, Effects::new().with(Snow::default())))
    };
    let (forward, deferred) = (ball(OpaqueRendererMethod::Forward), ball(OpaqueRendererMethod::Deferred));
    deferred.assert_like(&forward, "snow");
    assert!(deferred.count(|[r, _, b, _]| r > 100 && b >= r) > 500);
}

/// Compares each pixel's motion with that of the point drawn there, from two CPU copies of a plane.
#[track_caller]
fn assert_motion(studio: &mut Studio, before: &Shape, after: &Shape) {
    let (motion, mut checked, mut largest) = (studio.motion(), 0, 0.0f32);
    for &triangle in &after.triangles {
        let [now, then] = [after, before].map(|shape| shape.corners(triangle));
        let [a, b, c] = now.map(|corner| studio.project(corner));
        let pixel = ((a + b + c) / 3.0).floor() + 0.5;
        let weights = Vec3::new(
            (b - pixel).perp_dot(c - pixel),
            (c - pixel).perp_dot(a - pixel),
            (a - pixel).perp_dot(b - pixel),
        ) / (b - a).perp_dot(c - a);
        if weights.min_element() > 0.05 {
            let expected = pixel - studio.project(Mat3::from_cols(then[0], then[1], then[2]) * weights);
            let drawn = motion[pixel.y as usize * SIDE + pixel.x as usize];
            assert!(drawn.distance(expected) < 0.1, "{drawn} instead of {expected} at {pixel}");
            (checked, largest) = (checked + 1, largest.max(expected.length()));
        }
    }
    assert!(checked > 500 && largest > 1.0, "{checked} pixels, moving up to {largest}");
}

#[track_caller]
fn assert_still(studio: &mut Studio) {
    assert!(studio.next_picture(0.0).covered() > 1000);
    assert!(studio.motion().iter().all(|motion| motion.length() < 1e-3));
}

#[test]
fn motion_vectors_follow_a_scrubbed_cycle_and_a_mover() {
    let (mut studio, shape) = (Studio::new(), Shape::plane(32));
    studio.edit_camera().insert((DepthPrepass, MotionVectorPrepass));
    studio.look_from(Vec3::new(0.2, 1.7, 1.0), Vec3::ZERO);
    let sheet = studio.dressed(&shape, Color::WHITE);

    let wave = |cycle| Stack::new().with(ManualWave { cycle, height: Some(0.08), ..default() });
    studio.picture_of((sheet.clone(), frozen(&wave(0.0))));
    let entity = studio.spawn((sheet, frozen(&wave(0.1))));
    assert_still(&mut studio);
    studio.edit(entity).get_mut::<Effects>().unwrap().get_mut::<ManualWave>().unwrap().cycle = 0.3;
    studio.next_picture(0.016);
    assert_motion(
        &mut studio,
        &baked(&shape, &wave(0.1), Affine3A::IDENTITY),
        &baked(&shape, &wave(0.3), Affine3A::IDENTITY),
    );
    assert_still(&mut studio);

    let rug = |mover| Stack::new().with(Rug { movers: vec![mover], radius: Some(0.35), ..default() });
    let ball = studio.spawn(Transform::from_xyz(-0.1, 0.0, 0.0));
    studio.edit(entity).insert(frozen(&rug(follow(ball))));
    studio.picture();
    assert_still(&mut studio);
    studio.edit(ball).insert(Transform::from_xyz(0.1, 0.0, 0.0));
    studio.next_picture(0.016);
    let [before, after] = [-0.1, 0.1].map(|x| baked(&shape, &rug(Mover::at(Vec3::X * x, 0.0)), Affine3A::IDENTITY));
    assert_motion(&mut studio, &before, &after);
    assert_still(&mut studio);
}

#[test]
fn an_effect_that_reaches_into_view_is_drawn_and_a_far_copy_is_culled() {
    let mut studio = Studio::lit();
    studio.look_flat(2.0);
    let ball = studio.dressed(&Shape::sphere(12), Color::WHITE);
    // With no frequency, the whole ball rises.
    let lift = |amplitude| Wave { amplitude: Some(amplitude), frequency: Some(0.0), speed: 1.0, ..default() };
    let at_crest = EffectClock::paused_at(std::f64::consts::FRAC_PI_2);
    let [near, far] = [0.0, 50.0].map(|x| {
        studio.spawn((
            ball.clone(),
            Transform::from_xyz(x, -6.0, 0.0),
            Effects::new().with(lift(0.1)),
            at_crest.clone(),
        ))
    });
    let is_visible = |studio: &Studio, entity| studio.world().get::<ViewVisibility>(entity).unwrap().get();
    assert_eq!(studio.picture().covered(), 0);

    for entity in [near, far] {
        *studio.edit(entity).get_mut::<Effects>().unwrap().get_mut::<Wave>().unwrap() = lift(6.0);
    }
    let whole = studio.next_picture(0.0).covered();
    assert!(whole > 4000 && is_visible(&studio, near) && !is_visible(&studio, far));

    // Bevy resets the box when the mesh or the material changes.
    studio.world_mut().resource_mut::<Assets<Mesh>>().get_mut(&ball.0).unwrap().scale_by(Vec3::splat(0.5));
    studio.world_mut().resource_mut::<Assets<StandardMaterial>>().get_mut(&ball.1).unwrap().base_color =
        Color::srgb(1.0, 0.5, 0.5);
    for _ in 0..4 {
        assert!((studio.next_picture(0.0).covered() as f32 / whole as f32 - 0.25).abs() < 0.02);
        assert!(!is_visible(&studio, far));
    }
    assert!(studio.world().get::<Aabb>(near).unwrap().half_extents.x < 1.0);
}

#[test]
fn a_flattened_mesh_that_rises_into_view_is_drawn() {
    let mut studio = Studio::lit();
    studio.look_flat(2.0);
    let sheet = studio.dressed(&Shape::plane(32), Color::WHITE);
    let flat = Transform::from_xyz(0.0, -3.0, 0.0).with_scale(Vec3::new(2.0, 0.0, 2.0));
    assert!(
        studio.picture_of((sheet, flat, Effects::new().with(Rug { height: Some(3.5), ..default() }))).covered() > 1000
    );
}
