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

#[test]
fn an_undamped_slosh_rocks_on_and_a_stream_lands_on_objects_and_the_ground() {
    let undamped = scene(&format!("{SHAKEN}recovery = 0"));
    let tilts = [300.0, 300.3, 300.6].map(|time| Simulation::default().at(&undamped, time)[0].surface().normal.x);
    assert!((tilts[0] - tilts[1]).abs() + (tilts[1] - tilts[2]).abs() > 0.05, "{tilts:?}");

    let vial = "ground = true\nground_height = -1\n[[object]]\nshape = 'tumbler'\nscale = 0.04\nposition = [0, 1.5, 0]
rotation = [0, 0, 180]\neffect = [{ type = 'liquid', sealed = false }]\n";
    for (more, height) in [("", -1.0), ("[[object]]\nshape = 'cube'", 0.5)] {
        let contents = &Simulation::default().at(&scene(&format!("{vial}{more}")), 4.0)[0];
        assert!(contents.stream.puddle_litres() > 0.8 * contents.spilled_litres());
        assert!((contents.stream.puddle_mesh().bounds().min.y - height).abs() < 1e-3);
    }
}

/// Vessels that users have had trouble with, if they lie beside `UNDULA_MODELS`.
#[test]
fn real_vessels_hold_what_they_should_and_keep_their_labels_and_clips() {
    let Some(folder) = std::env::var_os("UNDULA_MODELS").map(|models| Path::new(&models).join("../cases/vessels"))
    else {
        return;
    };
    if !folder.is_dir() {
        return;
    }
    let filled = |name: &str, liquid: &str| load(&folder.join(name), &[liquid, "glass"]).unwrap();
    let vessel = |scene: &Scene| scene.objects[0].vessel.clone().unwrap();
    let frappe = filled("frappe.gltf", "liquid");
    assert!((vessel(&frappe).capacity() * 1e3 - 10.2).abs() < 0.5, "{:?}", vessel(&frappe));
    assert!(vessel(&frappe).bounds().min.y < 0.02 && frappe.warnings[0].to_string().contains("it leaks near"));
    let cup = filled("cup_saucer.stl", "liquid");
    assert!(vessel(&cup).bounds().extent().max_element() < 0.5 * cup.objects[0].bounds.size());
    let [upright, leaning] =
        ["tube20_closed.stl", "tube20_closed_diag.stl"].map(|name| vessel(&filled(name, "liquid")));
    assert!((leaning.capacity() / upright.capacity() - 1.0).abs() < 0.01, "{leaning:?} and {upright:?}");
    let soda = filled("soda-bottle.gltf", "liquid: wall=0.03");
    assert!(soda.objects[0].bounds.grown(-0.028).contains(vessel(&soda).bounds()));
    let pour = Scene::load(&folder.join("long_pour.toml"), &Default::default()).unwrap();
    let after = Simulation::default().at(&pour, 5.0);
    assert!(after[1].caught_litres() > 0.99 * after[0].spilled_litres() && after[0].fill() == 0.0);

    let whisky = filled("whisky_anim.glb", "liquid");
    let bake = undula_io::bake(&whisky, 0.0, None).unwrap();
    let glass = bake.parts.iter().filter(|part| part.material.alpha == undula_io::model::Alpha::Blend);
    assert_eq!(glass.map(|part| part.name.as_str()).collect::<Vec<_>>(), ["Bottle"]);
    let [start, tipped] = [0.0, whisky.duration() / 2.0].map(|time| baked(&whisky, time));
    assert!((tipped.volume() / start.volume() - 1.0).abs() < 0.01);
    assert!(tipped.bounds().center().distance(start.bounds().center()) > 0.01, "the liquid stays behind");
}
