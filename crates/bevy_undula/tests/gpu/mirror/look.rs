//! A mirror's opacity, ripple, blur and shadows.

use bevy::camera::visibility::RenderLayers;
use bevy::prelude::*;
use bevy_undula::prelude::*;
use undula::mesh::Mesh as Shape;

use super::is_red;
use crate::harness::{Picture, SIDE, Studio, sun, unlit};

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
