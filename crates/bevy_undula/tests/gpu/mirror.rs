//! Mirrors: cases 21 to 24. Most compare a reflection with a real twin at the mirrored place.

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::RenderLayers;
use bevy::camera::{Hdr, RenderTarget, ScalingMode, Viewport};
use bevy::core_pipeline::prepass::{DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::atmosphere::ScatteringMedium;
use bevy::light::{Atmosphere, Skybox};
use bevy::material::OpaqueRendererMethod;
use bevy::math::Affine3A;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::pbr::AtmosphereSettings;
use bevy::prelude::*;
use bevy::render::render_resource::{
    Extent3d, TextureDimension, TextureFormat, TextureViewDescriptor, TextureViewDimension,
};
use bevy_undula::headless::HeadlessError;
use bevy_undula::prelude::*;
use bevy_undula::{Cause, MirrorHelper};
use undula::Stack;
use undula::mesh::{Influence, Mesh as Shape};

use crate::harness::{Picture, SIDE, Studio, frozen, sun, unlit};

const RED: Color = Color::srgb(1.0, 0.0, 0.0);
const UPSIDE_DOWN: Vec3 = Vec3::new(1.0, -1.0, 1.0);

fn is_red([r, g, b, _]: [u8; 4]) -> bool {
    r.saturating_sub(g.max(b)) > 100
}

impl Studio {
    /// A black mirror in the XZ plane.
    fn mirror_floor(&mut self, mirror: Mirror, side: f32) -> Entity {
        let floor = self.dressed(&Shape::plane(1), unlit(Color::BLACK));
        self.spawn((floor, mirror, Transform::from_scale(Vec3::splat(side)), Name::new("floor")))
    }

    fn marker(&mut self, center: Vec3, size: Vec3) -> impl Bundle + use<> {
        (self.dressed(&Shape::cube(), unlit(RED)), Transform::from_translation(center).with_scale(size))
    }

    /// The picture with `twin` in place of the mirror.
    fn picture_without(&mut self, mirror: Entity, twin: impl Bundle) -> Picture {
        self.edit(mirror).insert(Visibility::Hidden);
        let picture = self.picture_of(twin);
        self.edit(mirror).insert(Visibility::Inherited);
        picture
    }

    fn views(&mut self) -> usize {
        let world = self.world_mut();
        world.query_filtered::<(), (With<Camera>, With<MirrorHelper>)>().iter(world).count()
    }

    fn orthographic(&mut self, viewport_height: f32) {
        let scaling_mode = ScalingMode::FixedVertical { viewport_height };
        self.edit_camera()
            .insert(Projection::from(OrthographicProjection { scaling_mode, ..OrthographicProjection::default_3d() }));
    }
}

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
        let mirror =
            |i: usize| Mirror { blur: (i % 2) as f32, noise_scale: Vec2::splat((round % 2) as f32), ..default() };
        let mirrors: Vec<Entity> = (0..8).map(|i| studio.spawn((pane.clone(), places[i], mirror(i)))).collect();
        studio.step(0.01).unwrap();
        assert_eq!(studio.views(), 3, "the floor and the two that face each other");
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

/// Glass with liquid, a waving ball, a skinned box and a glossy ball, all above the floor.
fn still_life(studio: &mut Studio, style: GlassStyle) -> Vec<Entity> {
    let bottle = studio.dressed(&Shape::cylinder(24), Color::WHITE);
    let liquid = (
        Liquid { color: Rgba::hex(0xff5020), ..default() },
        Glass { style, color: Rgba([0.3, 0.6, 1.0, 0.3]), ..default() },
    );
    let ball = studio.dressed(
        &Shape::sphere(24),
        StandardMaterial { perceptual_roughness: 0.35, ..Color::srgb(0.1, 0.6, 0.2).into() },
    );
    let wave = Stack::new().with(Wave { amplitude: Some(0.12), ..default() });
    let mut limb = Shape::cube();
    limb.influences = vec![Influence { joints: [0; 4], weights: [1.0, 0.0, 0.0, 0.0] }; limb.positions.len()];
    let at = |x: f32, y: f32, z: f32| Transform::from_xyz(x, y, z).with_scale(Vec3::splat(0.4));
    let joints =
        vec![studio.spawn(at(0.55, 0.3, 0.0).with_rotation(Quat::from_rotation_y(0.6)).with_scale(Vec3::splat(0.3)))];
    let skin =
        SkinnedMesh { inverse_bindposes: studio.add::<SkinnedMeshInverseBindposes>(vec![Mat4::IDENTITY]), joints };
    let limb = studio.dressed(&limb, Color::srgb(0.8, 0.7, 0.2));
    vec![
        studio.spawn((bottle, liquid, EffectClock::paused_at(0.0), at(-0.5, 0.25, 0.0))),
        studio.spawn((ball.clone(), frozen(&wave), at(0.0, 0.35, 0.0))),
        studio.spawn((ball, at(0.1, 0.7, -0.1).with_scale(Vec3::splat(0.2)))),
        studio.spawn((limb, skin, bevy::camera::visibility::NoFrustumCulling)),
    ]
}

/// A camera that looks up from under the floor sees what the floor reflects, flipped left to right.
fn assert_reflects_as_seen_from_below(studio: &mut Studio, floor: Entity, what: &str) {
    let (eye, target) = (Vec3::new(0.3, 0.9, 2.6), Vec3::Y * -0.72);
    // The top of the picture is cut off, where the objects themselves are.
    let lower = |picture: Picture| {
        Picture(
            picture
                .0
                .iter()
                .enumerate()
                .map(|(i, &pixel)| if i / SIDE < 42 { [0, 0, 0, 255] } else { pixel })
                .collect(),
        )
    };
    studio.look_from(eye, target);
    let reflected = lower(studio.picture());
    studio
        .edit_camera()
        .insert(Transform::from_translation(eye * UPSIDE_DOWN).looking_at(target * UPSIDE_DOWN, Vec3::NEG_Y));
    let below = studio.picture_without(floor, ());
    let flipped = lower(Picture(below.0.chunks(SIDE).flat_map(|row| row.iter().rev().copied()).collect()));
    let mismatches = reflected.mismatches(&flipped, 6);
    assert!(
        flipped.covered() > 1000 && mismatches <= 12,
        "{mismatches} pixels differ for {what}: {} {}",
        reflected.save("actual"),
        flipped.save("expected")
    );
}

#[test]
fn glass_liquid_effects_skins_and_lights_reflect_and_are_tone_mapped_once() {
    let mut studio = Studio::lit();
    studio.spawn((PointLight { intensity: 4e4, ..default() }, Transform::from_xyz(0.3, 0.15, 0.6)));
    studio.spawn((
        SpotLight { intensity: 6e4, ..default() },
        Transform::from_xyz(-0.6, 0.1, 0.8).looking_at(Vec3::Y * 0.3, Vec3::Y),
    ));
    let floor = studio.mirror_floor(Mirror::default(), 30.0);
    studio.edit(floor).insert(bevy::light::NotShadowCaster);
    let things = still_life(&mut studio, GlassStyle::Toon);
    assert_reflects_as_seen_from_below(&mut studio, floor, "plain");
    studio.edit(floor).insert(Mirror { range: Some(1.0), fade_alpha: 1.0, ..default() });
    assert_reflects_as_seen_from_below(&mut studio, floor, "glass within a range");
    studio.edit_camera().insert((Hdr, Tonemapping::TonyMcMapface));
    assert_reflects_as_seen_from_below(&mut studio, floor, "tone-mapped");
    studio.orthographic(2.4);
    assert_reflects_as_seen_from_below(&mut studio, floor, "orthographic");
    studio.edit(things[0]).get_mut::<Glass>().unwrap().style = GlassStyle::Physical;
    studio.edit_camera().insert(Projection::default());
    assert_reflects_as_seen_from_below(&mut studio, floor, "physical glass");
    studio.edit(things[0]).get_mut::<Glass>().unwrap().style = GlassStyle::Toon;
    studio.edit_camera().remove::<Hdr>();
    assert_reflects_as_seen_from_below(&mut studio, floor, "tone-mapped in each shader");
}

#[test]
fn deferred_materials_fog_and_the_sky_reflect() {
    let mut studio = Studio::lit();
    let floor = studio.mirror_floor(Mirror::default(), 3000.0);
    studio.edit(floor).insert(bevy::light::NotShadowCaster);
    let fog = DistanceFog {
        color: Color::srgb(0.5, 0.5, 0.9),
        falloff: FogFalloff::Exponential { density: 0.1 },
        ..default()
    };
    let faces = [
        [255, 0, 0, 255],
        [0, 255, 0, 255],
        [40, 90, 255, 255],
        [9, 9, 9, 255],
        [250, 200, 0, 255],
        [0, 200, 200, 255],
    ];
    let size = Extent3d { depth_or_array_layers: 6, ..default() };
    let mut cube = Image::new(
        size,
        TextureDimension::D2,
        faces.concat(),
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::default(),
    );
    cube.texture_view_descriptor =
        Some(TextureViewDescriptor { dimension: Some(TextureViewDimension::Cube), ..default() });
    let sky = Skybox { image: Some(studio.add(cube)), brightness: 800.0, ..default() };
    let deferred = StandardMaterial { opaque_render_method: OpaqueRendererMethod::Deferred, ..Color::WHITE.into() };
    let ball = studio.dressed(&Shape::sphere(24), deferred);
    studio.spawn((ball, Transform::from_xyz(0.0, 0.45, 0.0).with_scale(Vec3::splat(0.7))));
    studio.edit_camera().insert((DepthPrepass, DeferredPrepass));
    assert_reflects_as_seen_from_below(&mut studio, floor, "deferred");
    studio.edit_camera().insert((sky, fog, Tonemapping::Reinhard));
    assert_reflects_as_seen_from_below(&mut studio, floor, "sky and fog");
}

#[test]
#[ignore = "needs a real GPU: Bevy's atmosphere crashes the software driver of Mesa 22"]
fn an_atmosphere_reflects() {
    let mut studio = Studio::lit();
    let air = studio.add(ScatteringMedium::earth(64, 64));
    studio.spawn(Atmosphere::earth(air));
    studio.edit_camera().insert((AtmosphereSettings::default(), bevy::camera::Exposure { ev100: 7.0 }));
    studio.look_from(Vec3::new(0.0, 2.0, 9.0), Vec3::new(0.0, 2.0, 0.0));
    studio.floor(-0.1);
    studio.picture();
    studio.mirror_floor(Mirror::default(), 3000.0);
    let picture = studio.picture();
    let [sky, reflected] = [20.5, 139.5].map(|y| picture.at(Vec2::new(30.0, y)));
    assert!(sky[2] > 60 && (0..3).all(|i| sky[i].abs_diff(reflected[i]) <= 3), "{sky:?} {reflected:?}");
}

#[test]
fn opacity_follows_height_range_and_fresnel() {
    let mut studio = Studio::new();
    let mirror = Mirror { range: Some(0.8), alpha: 0.8, fade_alpha: 0.25, ..default() };
    let floor = studio.mirror_floor(mirror.clone(), 30.0);
    let wall = studio.marker(Vec3::new(0.0, 1.0, -0.05), Vec3::new(0.5, 2.0, 0.1));
    studio.spawn(wall);
    let eye = Vec3::new(0.0, 1.0, 3.0);
    studio.look_from(eye, Vec3::Y * -0.4);
    let opacity_at = |studio: &Studio, picture: &Picture, height: f32| {
        Srgba::gamma_function(f32::from(picture.at(studio.project(Vec3::NEG_Y * height))[0]) / 255.0)
    };
    for (is_orthographic, fresnel) in [(false, 0.0), (false, 1.0), (true, 0.0)] {
        if is_orthographic {
            studio.orthographic(2.5);
        }
        studio.edit(floor).insert(Mirror { fresnel, ..mirror.clone() });
        let picture = studio.picture();
        for height in [0.05, 0.2, 0.4, 0.7, 0.85, 1.2] {
            let cosine = (eye + Vec3::Y * height).normalize().y;
            let angled = 1.0.lerp(0.02 + 0.98 * (1.0 - cosine).powi(5), fresnel);
            let expected = if height > 0.8 { 0.0 } else { 0.8.lerp(0.2, height / 0.8) * angled };
            let found = opacity_at(&studio, &picture, height);
            assert!((found - expected).abs() < 0.02, "{found} for {expected} at {height}, fresnel {fresnel}");
        }
    }
}

#[test]
fn an_even_ripple_shifts_the_reflection_by_metres_and_follows_the_clock() {
    let mut studio = Studio::new();
    studio.orthographic(2.0);
    let white = undula::param::Map::new(undula::param::Pixels::new(1, vec![[u16::MAX; 4]]).unwrap());
    let shifted = Mirror {
        noise_map: Some(white),
        noise_offset: Some(0.5),
        noise_scale: Vec2::new(0.4, -0.2),
        noise_falloff: 0.0,
        ..default()
    };
    let floor = studio.mirror_floor(shifted, 30.0);
    let marker = studio.marker(Vec3::Y * 0.4, Vec3::splat(0.25));
    studio.spawn(marker);
    let (picture, twin) = (studio.picture(), studio.marker(Vec3::new(-0.2, -0.4, 0.1), Vec3::splat(0.25)));
    picture.assert_like(&studio.picture_without(floor, twin), "a constant noise");

    let water = Mirror { noise_scale: Vec2::splat(0.4), noise_size: Some(0.5), noise_falloff: 0.0, ..default() };
    studio.edit(floor).insert((water, EffectClock::paused_at(0.0)));
    let start = studio.picture();
    assert!(studio.next_picture(1.0) == start, "paused");
    studio.edit(floor).get_mut::<EffectClock>().unwrap().paused = false;
    studio.next_picture(1.0).assert_unlike(&start, "a second later");
    studio.next_picture(3.0).assert_like(&start, "a whole tile later");
    studio.edit(floor).insert(EffectClock::paused_at(30.0 * 86_400.0));
    studio.picture().assert_like(&start, "after thirty days");
}

#[test]
fn roughness_blurs_more_with_height_and_resolution_keeps_the_place() {
    let mut studio = Studio::new();
    let floor = studio.mirror_floor(Mirror::default(), 30.0);
    let pole = studio.marker(Vec3::Y * 0.6, Vec3::new(0.2, 1.2, 0.02));
    studio.spawn(pole);
    studio.look_from(Vec3::new(0.0, 1.5, 1.5), Vec3::Y * -0.5);
    let soft_pixels = |studio: &Studio, picture: &Picture, height: f32| {
        let row = studio.project(Vec3::NEG_Y * height).y as usize;
        picture.0[row * SIDE..][..SIDE].iter().filter(|pixel| (20..240).contains(&pixel[0])).count()
    };
    let sharp = studio.picture();
    assert_eq!(soft_pixels(&studio, &sharp, 1.0), 0);
    studio.edit(floor).insert(Mirror { blur: 1.0, ..default() });
    let blurred = studio.picture();
    let [near, far] = [0.04, 1.0].map(|height| soft_pixels(&studio, &blurred, height));
    assert!(near <= 6 && far >= 14, "{near} and {far} soft pixels: {}", blurred.save("actual"));
    let polished = studio.add(StandardMaterial { perceptual_roughness: 0.0, ..unlit(Color::BLACK) });
    studio.edit(floor).insert(MeshMaterial3d::<StandardMaterial>(polished));
    studio.picture().assert_like(&sharp, "a smooth material");

    studio.edit(floor).insert(Mirror { resolution: 0.25, ..default() });
    let coarse = studio.picture();
    assert!((3..=10).contains(&soft_pixels(&studio, &coarse, 1.0)));
    assert!(coarse.count(is_red).abs_diff(sharp.count(is_red)) < sharp.count(is_red) / 5);
}

#[test]
fn the_mirror_keeps_its_material_its_shadows_and_its_holes() {
    let mut studio = Studio::new();
    studio.spawn(sun());
    let floor = studio.floor(0.0);
    let ball = studio.dressed(&Shape::sphere(16), Color::WHITE);
    let ball = studio.spawn((ball, Transform::from_xyz(-0.3, 0.35, 0.0).with_scale(Vec3::splat(0.4))));
    let plain = studio.picture();
    studio.edit(floor).insert(Mirror::default());
    let mirrored = studio.picture();
    mirrored.assert_unlike(&plain, "a reflection");
    let shadow = studio.project(Vec3::new(0.05, 0.0, -0.12));
    assert!(plain.at(shadow)[0] + 40 < plain.at(Vec2::splat(150.0))[0] && mirrored.at(shadow) == plain.at(shadow));
    studio.edit(floor).insert(Mirror { strength: 0.0, ..default() });
    assert!(studio.picture() == plain && studio.views() == 0, "strength 0");

    studio.edit(floor).insert((Mirror::default(), MirrorLayers(RenderLayers::layer(0))));
    studio.edit_camera().insert(RenderLayers::from_layers(&[0, 1]));
    studio.edit(ball).insert(RenderLayers::layer(1));
    let unreflected = studio.picture();
    studio.edit(floor).remove::<Mirror>();
    assert!(unreflected == studio.picture(), "a layer that is left out");

    let hole = StandardMaterial { alpha_mode: AlphaMode::Mask(0.5), ..Color::NONE.into() };
    let hole = MeshMaterial3d::<StandardMaterial>(studio.add(hole));
    studio.edit(floor).insert(hole).remove::<MirrorLayers>();
    let without_floor = studio.picture();
    studio.edit(floor).insert(Mirror::default());
    assert!(studio.picture() == without_floor, "a masked material");
}

#[test]
fn sun_shadows_show_in_the_reflection_unless_turned_off() {
    let mut studio = Studio::lit();
    let floor = studio.mirror_floor(Mirror::default(), 30.0);
    let block = studio.dressed(&Shape::cube(), Color::WHITE);
    let wall = Transform::from_xyz(0.2, 0.5, -0.2).with_rotation(Quat::from_rotation_y(-0.6));
    studio.spawn((block.clone(), wall.with_scale(Vec3::new(1.0, 1.0, 0.05))));
    studio.spawn((block, Transform::from_xyz(-0.3, 0.9, 0.0).with_scale(Vec3::splat(0.25))));
    studio.look_from(Vec3::new(0.0, 0.9, 2.6), Vec3::Y * -0.4);
    let shadowed = studio.picture();
    studio.edit(floor).insert(Mirror { shadows: false, ..default() });
    let lit = studio.picture();
    lit.assert_unlike(&shadowed, "shadows");
    assert!(lit.0.iter().zip(&shadowed.0).all(|(lit, shadowed)| lit[0] >= shadowed[0]));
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
