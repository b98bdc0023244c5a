//! Liquid in scene files and bakes.

use std::path::Path;

use undula::glam::Vec3;
use undula_io::Scene;
use undula_io::scene::Simulation;

use crate::{baked, load, scene};

const SHAKEN: &str =
    "[[object]]\nshape = 'cube'\nposition = { ease = 'smooth', keys = [[0.5, [0, 0, 0]], [1, [0.2, 0, 0]]] }
[[object.effect]]\ntype = 'liquid'\nfill = 0.4\nwall = 0\n";

#[test]
fn liquid_alone_bakes_to_a_closed_body_and_glass_adds_the_vessel() {
    for time in [0.0, 0.77, 1.2, 1e6] {
        assert!((baked(&scene(SHAKEN), time).volume() - 0.4).abs() < 0.005);
    }
    assert!(
        baked(&scene(SHAKEN), 1.2).bounds().max.y > 0.0
            && (baked(&scene(SHAKEN), 1e6).bounds().max.y + 0.1).abs() < 1e-3
    );
    let volumes = |text: &str| {
        undula_io::bake(&scene(text), 0.0, None)
            .unwrap()
            .parts
            .iter()
            .map(|part| (part.mesh.volume() * 100.0).round())
            .collect::<Vec<_>>()
    };
    assert_eq!(volumes(SHAKEN), [40.0]);
    assert_eq!(volumes(&format!("{SHAKEN}[[object.effect]]\ntype = 'glass'")), [40.0, 100.0]);
    assert_eq!(volumes(&SHAKEN.replace("0.4", "0")), [0.0; 0]);
    assert_eq!(volumes(&format!("{SHAKEN}strength = 0")), [100.0]);
}

#[test]
fn baked_liquid_bends_with_its_vessel() {
    let skewed = format!("{SHAKEN}[[object.effect]]\ntype = 'skew'\namount = 0.5");
    let straight = baked(&scene(SHAKEN), 0.0);
    let bent = baked(&scene(&skewed), 0.0);
    // A shear keeps the volume, and moves the top of a body that is 0.4 high by 0.2 against its base.
    assert!((bent.volume() - 0.4).abs() < 0.005, "{}", bent.volume());
    let widening = (bent.bounds().max - bent.bounds().min) - (straight.bounds().max - straight.bounds().min);
    assert!((widening.length() - 0.2).abs() < 0.005, "{widening}");
}

#[test]
fn a_moment_is_the_same_however_it_is_reached() {
    let (shaken, mut played) = (scene(SHAKEN), Simulation::default());
    for time in [0.3, 0.81, 1.234, 0.9, 2.0] {
        assert_eq!(played.at(&shaken, time)[0].surface(), Simulation::default().at(&shaken, time)[0].surface());
    }
}

#[test]
fn gravity_is_a_key_and_two_keys_at_one_time_are_a_teleport() {
    let jumping = scene(
        "gravity = [-5, 0, 0]\n[[object]]\nshape = 'cube'\nposition = { keys = [[1, [0, 0, 0]], [1, [0, 9, 0]]] }\n[[object.effect]]\ntype = 'liquid'",
    );
    assert!(
        [0.5, 1.0, 1.1].iter().all(|&time| Simulation::default().at(&jumping, time)[0].surface().normal == Vec3::X)
    );
}

#[test]
fn the_pouring_scene_loses_not_a_drop() {
    let (pouring, mut played) = (load(Path::new("pouring"), &[]).unwrap(), Simulation::default());
    let mut litres = |time| {
        played.at(&pouring, time).iter().map(|contents| contents.litres() + contents.stream.litres()).sum::<f64>()
    };
    let start = litres(0.0);
    assert!((1..58).all(|tenth| (litres(f64::from(tenth) / 10.0) / start - 1.0).abs() < 1e-5));
    let [poured, refilled] = [5.79, 5.8].map(|time| played.at(&pouring, time));
    for (poured, refilled) in poured.iter().zip(&refilled) {
        let colors = [poured, refilled].map(|contents| contents.color().to_hex_text());
        assert!(
            (poured.fill() - refilled.fill()).abs() < 0.005 && colors[0] == colors[1],
            "{} and {}",
            poured.fill(),
            colors[0]
        );
    }
    assert!(poured[1].caught_litres() > 0.3 * start);
}

#[test]
fn what_a_vessel_cannot_be_is_an_error() {
    for (text, cause) in [
        (SHAKEN.replace("[1, [0.2", "[1e9, [0.2"), "later than 3600 seconds"),
        (SHAKEN.replace("cube", "plane"), "it can hold no liquid"),
        (SHAKEN.replace("wall = 0", "wall = 3"), "leaves no room"),
        (SHAKEN.replace("wall = 0", "wall = { keys = [[0, 0], [1, 0.1]] }"), "`wall` cannot be keyed"),
        (format!("{SHAKEN}[[object.effect]]\ntype = 'liquid'"), "takes one `liquid`"),
        (format!("{SHAKEN}sealed = 'no'"), "true or false"),
    ] {
        assert!(Scene::parse(&text, Path::new("a.toml")).unwrap_err().cause.contains(cause), "{cause}");
    }
}
