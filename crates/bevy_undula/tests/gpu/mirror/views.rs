//! Where reflections lie, and which views are made for them.

use bevy::camera::{RenderTarget, Viewport};
use bevy::core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass, NormalPrepass};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::math::Affine3A;
use bevy::prelude::*;
use bevy::render::render_resource::Extent3d;
use bevy_undula::Cause;
use bevy_undula::headless::HeadlessError;
use bevy_undula::prelude::*;
use undula::mesh::Mesh as Shape;

use super::{RED, UPSIDE_DOWN, is_red};
use crate::harness::{SIDE, Studio, unlit};

#[test]
fn a_marker_reflects_where_its_twin_would_be_for_any_camera() {
    let mut studio = Studio::new();
    let floor = studio.mirror_floor(Mirror::default(), 30.0);
    let (place, size) = (Vec3::new(0.25, 0.3, -0.1), Vec3::new(0.3, 0.2, 0.15));
    let marker = studio.marker(place, size);
    studio.spawn(marker);
    let check = |studio: &mut Studio, what: &str| {
        let (picture, twin) = (studio.picture(), studio.marker(place * UPSIDE_DOWN, size));
        assert_eq!(
            picture.mismatches(&studio.picture_without(floor, twin), 4),
            0,
            "{what}: {}",
            picture.save("actual")
        );
        picture.assert_unlike(&studio.picture_without(floor, ()), what);
    };
    check(&mut studio, "perspective");
    studio.edit_camera().insert(Msaa::Sample4);
    check(&mut studio, "multisampled");
    studio.edit_camera().insert((Msaa::Off, Transform::from_xyz(-0.8, 2.5, 0.6).looking_to(Vec3::NEG_Y, Vec3::Z)));
    check(&mut studio, "straight on");
    studio.look_from(Vec3::new(0.3, 0.06, 1.5), Vec3::ZERO);
    check(&mut studio, "grazing");
    studio.look_from(Vec3::new(2.0, 2.0, 3.0), Vec3::ZERO);
    studio.orthographic(1.5);
    check(&mut studio, "orthographic");

    let half = |x: u32, order: isize| Camera {
        viewport: Some(Viewport {
            physical_position: UVec2::new(x, 10),
            physical_size: UVec2::new(80, 140),
            ..default()
        }),
        order,
        clear_color: Color::BLACK.into(),
        ..default()
    };
    let (target, beside) = (studio.target.clone(), Transform::from_xyz(-1.0, 1.0, 1.0).looking_at(Vec3::ZERO, Vec3::Y));
    studio.edit_camera().insert(half(0, 0));
    let settings =
        (Msaa::Off, Tonemapping::None, bevy::render::view::NoIndirectDrawing, RenderTarget::from(target.clone()));
    let second = studio.spawn((Camera3d::default(), half(80, 1), beside, settings));
    check(&mut studio, "split screen");
    studio.picture();
    assert_eq!(studio.views(), 2);
    studio.edit(second).despawn();

    studio.edit_camera().insert((Camera { viewport: None, ..half(0, 0) }, Projection::default()));
    for size in [UVec2::new(70, 31), UVec2::splat(SIDE as u32)] {
        let extent = Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
        studio.world_mut().resource_mut::<Assets<Image>>().get_mut(&target).unwrap().resize(extent);
        studio.picture();
    }
    studio.look_from(Vec3::new(0.6, 1.3, 1.6), Vec3::ZERO);
    check(&mut studio, "resized");
}

#[test]
fn a_moving_mirror_and_one_that_comes_into_view_are_right_in_the_same_frame() {
    let mut studio = Studio::new();
    let floor = studio.mirror_floor(Mirror::default(), 1.0);
    let marker = studio.marker(Vec3::new(0.0, 0.25, 0.0), Vec3::splat(0.2));
    studio.spawn(marker);
    studio.picture();
    for (x, height, side) in [(0.0, 0.05, 1.0), (0.0, -0.1, 3.0), (50.0, 0.0, 1.0), (0.1, 0.1, 0.8)] {
        studio.edit(floor).insert(Transform::from_xyz(x, height, 0.0).with_scale(Vec3::splat(side)));
        let first = studio.next_picture(0.1);
        assert!(first == studio.picture(), "at height {height}: {}", first.save("actual"));
    }
}

#[test]
fn a_slanted_mirror_hides_what_is_behind_it_and_meets_a_pole() {
    let slant = Quat::from_rotation_x(0.5) * Quat::from_rotation_z(-0.2);
    let place = |local: Vec3, size: Vec3| Transform { translation: slant * local, rotation: slant, scale: size };
    let mut pane = Shape::plane(3);
    pane.transform(Affine3A::from_scale_rotation_translation(Vec3::splat(8.0), slant, Vec3::ZERO));
    for has_prepass in [false, true] {
        let mut studio = Studio::new();
        if has_prepass {
            studio.edit_camera().insert((DepthPrepass, NormalPrepass, MotionVectorPrepass));
        }
        let (glass, green) = (studio.dressed(&pane, unlit(Color::BLACK)), Color::srgb(0.0, 1.0, 0.0));
        let mirror = studio.spawn((glass, Mirror::default()));
        let hidden = studio.dressed(&Shape::cube(), unlit(green));
        // Large, and close under the mirror, so that no culling can stand in for the cut.
        let hidden = studio.spawn((
            hidden,
            bevy::camera::visibility::NoFrustumCulling,
            place(Vec3::Y * -1.01, Vec3::splat(2.0)),
        ));
        let pole = studio.dressed(&Shape::cube(), unlit(RED));
        studio.spawn((pole.clone(), place(Vec3::Y * 0.2, Vec3::new(0.08, 0.7, 0.08))));
        studio.look_from(Vec3::new(0.3, 0.2, 2.2), Vec3::ZERO);
        let picture = studio.picture();
        assert_eq!(picture.count(|pixel| pixel[1] > 0), 0, "the box shows: {}", picture.save("actual"));
        studio.edit(hidden).despawn();
        let twin = (pole, place(Vec3::Y * -0.2, Vec3::new(0.08, 0.7, 0.08)));
        picture.assert_like(&studio.picture_without(mirror, twin), "the pole");

        let rippling = Mirror {
            range: Some(0.6),
            fade_alpha: 1.0,
            noise_scale: Vec2::splat(0.5),
            noise_size: Some(0.7),
            ..default()
        };
        studio.edit(mirror).insert(rippling);
        for _ in 0..5 {
            let rippled = studio.next_picture(0.7);
            rippled.assert_unlike(&picture, "ripple");
            for step in -3..=3 {
                let on_pole = studio.project(slant * Vec3::new(0.0, step as f32 * 0.012, 0.04));
                assert!(is_red(rippled.at(on_pole)), "a gap at {step}: {}", rippled.save("actual"));
            }
        }

        for height in [0.1, 1e-3, 1e-6, 0.0, -1e-6, -0.1] {
            studio.look_from(slant * Vec3::new(0.0, height, 1.5), Vec3::ZERO);
            let picture = studio.next_picture(0.0);
            assert!(picture.count(is_red) > 100, "the pole is gone at {height}");
            assert_eq!(picture.count(|[_, g, b, a]| g > 0 || b > 0 || a < 255), 0, "stray colour at {height}");
        }
        assert_eq!(studio.views(), 0, "from behind");
    }
}

#[test]
fn each_plane_in_sight_costs_one_view_and_all_is_freed() {
    let mut studio = Studio::new();
    let pane = studio.dressed(&Shape::plane(1), Color::WHITE);
    let facing = |normal: Vec3, place: Vec3| {
        Transform::from_translation(place).with_rotation(Quat::from_rotation_arc(Vec3::Y, normal))
    };
    let places = [
        facing(Vec3::Y, Vec3::X * -0.5),
        facing(Vec3::Y, Vec3::X * 0.5),
        facing(Vec3::X, Vec3::new(-0.9, 0.5, -0.6)),
        facing(Vec3::NEG_X, Vec3::new(0.9, 0.5, -0.6)),
        facing(Vec3::NEG_Z, Vec3::new(0.0, 0.5, -1.5)),
        facing(Vec3::Y, Vec3::new(30.0, 0.2, 0.0)),
        facing(Vec3::NEG_Z, Vec3::Z * 9.0),
        facing(Vec3::NEG_Y, Vec3::Y * 20.0),
    ];
    studio.look_from(Vec3::new(0.0, 1.0, 2.5), Vec3::ZERO);
    let census = |studio: &mut Studio| {
        (0..3).for_each(|_| studio.step(0.0).unwrap());
        let world = studio.world_mut();
        (world.query::<&Transform>().iter(world).count(), studio.count::<Image>())
    };
    studio.picture();
    let before = census(&mut studio);
    for round in 0..100 {
        let mirror = |i: usize| Mirror {
            blur: (i % 2) as f32,
            noise_scale: Vec2::splat((round % 2) as f32),
            bounces: (round % 3) as u8,
            ..default()
        };
        let mirrors: Vec<Entity> = (0..8).map(|i| studio.spawn((pane.clone(), places[i], mirror(i)))).collect();
        studio.step(0.01).unwrap();
        assert_eq!(studio.views() == 3, round % 3 == 0, "the floor and the two that face each other, then bounces");
        if round % 2 == 0 {
            mirrors.iter().for_each(|&mirror| _ = studio.edit(mirror).remove::<Mirror>());
            studio.step(0.01).unwrap();
            assert_eq!(studio.views(), 0);
        }
        mirrors.into_iter().for_each(|mirror| studio.edit(mirror).despawn());
    }
    assert_eq!(census(&mut studio), before);
}

#[test]
fn a_games_own_queries_find_only_its_own_camera() {
    #[derive(Resource, Default)]
    struct Found(usize);
    let mut studio = Studio::new();
    studio
        .init_resource::<Found>()
        .add_systems(Update, |_: Single<&Camera3d>, _: Single<&Mesh3d>, mut found: ResMut<Found>| found.0 += 1);
    studio.mirror_floor(Mirror::default(), 2.0);
    (0..4).for_each(|_| studio.step(0.0).unwrap());
    assert_eq!((studio.views(), studio.world().resource::<Found>().0), (1, 4));
}

#[test]
fn clip_follows_a_moving_mirror() {
    let mut studio = Studio::new();
    let floor = studio.mirror_floor(Mirror { strength: 0.0, ..default() }, 0.01);
    let tilt = Transform::from_xyz(2.0, 0.1, 0.0).with_rotation(Quat::from_rotation_x(0.4));
    let ball = studio.dressed(&Shape::sphere(16), unlit(RED));
    for space in [Space::World, Space::Object] {
        let squashed = Transform::from_rotation(Quat::from_rotation_z(0.7)).with_scale(Vec3::new(1.2, 0.6, 1.0));
        studio.edit(floor).insert(Transform::from_xyz(5.0, -3.0, 0.0));
        let clip = Clip { mirror: Some(follow(floor)), space, ..default() };
        let sinking = studio.spawn((ball.clone(), squashed, Effects::new().with(clip)));
        let whole = studio.picture();
        studio.edit(floor).insert(tilt.with_scale(Vec3::splat(0.01)));
        let followed = studio.next_picture(0.0);
        studio.edit(sinking).insert(Effects::new().with(Clip {
            point: tilt.translation,
            normal: *tilt.up(),
            ..default()
        }));
        followed.assert_like(&studio.picture(), space);
        followed.assert_unlike(&whole, space);
        studio.edit(sinking).despawn();
    }
}

#[test]
fn a_mesh_that_is_not_flat_is_named() {
    let mut studio = Studio::new();
    let ball = studio.dressed(&Shape::sphere(8), Color::WHITE);
    studio.spawn((ball, Mirror::default(), Name::new("orb")));
    let Err(HeadlessError::Effect(problem)) = studio.draw(0.0) else { panic!("no problem was reported") };
    assert!(matches!(problem.cause, Cause::Effect(undula::Error::NotFlat { .. })));
    assert!(problem.to_string().starts_with("orb: a mirror must be flat"), "{problem}");
    studio.draw(0.0).expect("it is reported once");
}
