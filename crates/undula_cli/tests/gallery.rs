//! Each gallery scene against its reference picture. `UNDULA_BLESS=1` writes the pictures anew: look at them.

#[path = "../src/stage/mod.rs"]
#[expect(dead_code, reason = "only the set is used here")]
mod stage;

use std::path::Path;

use bevy::prelude::*;
use bevy::winit::WinitPlugin;
use bevy_undula::headless::Headless;
use image::{DynamicImage, RgbImage, RgbaImage};
use undula_io::{Scene, builtin};

/// References are half this size, which averages out how drivers differ at edges.
const SIZE: UVec2 = UVec2::new(256, 192);
/// A pixel differs if it is this many levels off, and a picture if this many pixels do.
const LEVELS: u8 = 20;
const PIXELS: usize = 20;

/// `shown`, with the camera, light and ground that `scene` gets.
fn picture(app: &mut Headless, shown: &Scene, scene: &Scene) -> RgbImage {
    let (target, time, aspect) = (app.add_target(SIZE).unwrap(), scene.duration() * 0.35, 4.0 / 3.0);
    let world = app.world_mut();
    stage::Set::strike(world);
    let mut set = stage::Set::spawn(world, shown, target.clone(), aspect).unwrap();
    set.refit(world, scene, aspect).unwrap();
    set.objects.show(world, shown, time).unwrap();
    set.view_from(world, &scene.view, set.framing.eye(&scene.view, time), time);
    app.expect_changes();
    let drawn = DynamicImage::from(RgbaImage::from_raw(SIZE.x, SIZE.y, app.capture(0.0, &target).unwrap()).unwrap());
    drawn.thumbnail_exact(SIZE.x / 2, SIZE.y / 2).into_rgb8()
}

fn differing(a: &RgbImage, b: &RgbImage) -> usize {
    a.pixels().zip(b.pixels()).filter(|(a, b)| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > LEVELS)).count()
}

#[test]
fn each_scene_matches_its_reference_and_would_not_with_its_effect_off() {
    let mut app = Headless::new(stage::default_plugins().disable::<WinitPlugin>(), stage::plugin).unwrap();
    let mut failures = Vec::new();
    for name in builtin::scene_names() {
        let (scene, path) = (Scene::load(Path::new(name), &default()).unwrap(), format!("tests/gallery/{name}.png"));
        let (mut bare, is_effect) = (scene.clone(), undula_io::scene::effect_named(name).is_ok());
        for object in &mut bare.objects {
            object.effects.retain(|effect| is_effect && effect.info().name != name);
        }
        let [drawn, without] = [&scene, &bare].map(|shown| picture(&mut app, shown, &scene));
        if std::env::var_os("UNDULA_BLESS").is_some() {
            drawn.save(&path).unwrap();
        }
        let reference = image::open(&path).unwrap().into_rgb8();
        let [on, off] = [&drawn, &without].map(|picture| differing(picture, &reference));
        println!("{name}: {on} pixels differ, and {off} with the effect off");
        if on > PIXELS || off <= 2 * PIXELS {
            failures.push((name, on, off));
        }
    }
    assert!(failures.is_empty(), "pixels that differ, with the effect on and off: {failures:?}");
}
