//! Splashes, hulls and masked mirrors in scene files.

use std::path::Path;

use undula::effects::Hull;
use undula::glam::Vec3;
use undula_io::{Options, Scene};

fn scene(name: &str) -> Scene {
    Scene::load(Path::new(name), &Options::default()).unwrap()
}

fn water_at(scene: &Scene, time: f64) -> Vec<Vec3> {
    undula_io::bake(scene, time, Some("water")).unwrap().parts.remove(0).mesh.positions
}

#[test]
fn rings_follow_from_time_alone() {
    let played = scene("splash");
    for time in [0.4, 5.0, 1.0] {
        water_at(&played, time);
    }
    let after_others = water_at(&played, 2.0);
    assert!(after_others == water_at(&scene("splash"), 2.0));
    assert!(after_others.iter().any(|position| position.y > 0.005));
    assert!(water_at(&played, 0.0).iter().all(|position| position.y == 0.0));
}

#[test]
fn a_hull_is_measured_on_its_boat() {
    let stack = scene("hull").stack(0, 0.0);
    let underside = stack.get::<Hull>().unwrap().underside.clone().unwrap();
    let height = |u, v| underside.pixels().unwrap().sample(undula::glam::Vec2::new(u, v), 0);
    assert!(height(0.5, 0.5) < 0.03 && height(0.97, 0.05) == 1.0);
}

#[test]
fn a_mirror_takes_masks_and_glass_does_not() {
    let parse = |effects: &str| {
        Scene::parse(&format!("[[object]]\nshape = 'plane'\neffect = [{effects}]"), Path::new("a.toml"))
    };
    let masked =
        parse("{ type = 'wave' }, { type = 'mirror' }, { type = 'sphere_mask' }, { type = 'box_mask' }").unwrap();
    let names: Vec<&str> = masked.stack(0, 0.0).effects.iter().map(|effect| effect.info().name).collect();
    assert_eq!(names, ["wave", "reflective", "sphere_mask", "box_mask"]);
    assert!(parse("{ type = 'glass' }, { type = 'box_mask' }").unwrap_err().to_string().contains("takes no mask"));
}

#[test]
fn a_thin_cube_is_a_slab_and_a_thick_one_is_refused() {
    let parse = |object: &str| Scene::parse(&format!("[[object]]\n{object}"), Path::new("a.toml"));
    assert!(parse("shape = 'cube'\nscale = [2, 1, 0.05]\neffect = [{ type = 'mirror' }]").is_ok());
    let error = parse("shape = 'cube'\neffect = [{ type = 'mirror' }]").unwrap_err().to_string();
    assert!(error.contains("thin slab") && error.contains("`parts`"), "{error}");
}
