//! Scene files, keys, `-e` and the built-in scenes.

use std::path::Path;

use undula::glam::Vec3;
use undula_io::{Scene, builtin};

use crate::{Folder, baked, load, scene};

#[test]
fn every_error_names_the_line_and_the_nearest_name() {
    let cube = "[[object]]\nshape = 'cube'\n";
    let effect = "[[object]]\nshape = 'cube'\n[[object.effect]]\n";
    let cases = [
        (format!("{cube}positon = [0, 0, 0]"), "3: unknown key `positon`; did you mean `position`?"),
        (format!("{cube}position = [0, 0]"), "3: `position` must be three numbers"),
        (format!("{cube}roughness = 2"), "3: `roughness` must be a number from 0 to 1"),
        (format!("{cube}scale = nan"), "3: `scale` must be one number or a list of 3"),
        (format!("{cube}color = 'redd'"), "3: `color` must be a colour"),
        (format!("{cube}max_edge = -1"), "3: `max_edge` must be \"auto\", \"off\" or a length above 0"),
        (format!("{cube}texture = 'builtin:rugg'"), "3: unknown built-in `rugg`; did you mean `rug`?"),
        (format!("{cube}texture = 'gone.png'"), "3: gone.png: "),
        (
            format!("{cube}scale = {{ keys = [[1, 1], [0, 2]] }}"),
            "3: the keys of `scale` must be a list of [time, value], at rising times",
        ),
        (format!("{cube}name = 'a'\n{cube}name = 'a'"), "6: another object is already called `a`"),
        (format!("{effect}type = 'waev'"), "4: unknown effect `waev`; did you mean `wave`?"),
        (format!("{effect}type = 'wave'\namplitud = 1"), "5: unknown key `amplitud`; did you mean `amplitude`?"),
        (
            format!("{effect}type = 'wave'\naxis = [0, 0, 0]"),
            "5: `axis` must be three finite numbers that are not all zero",
        ),
        (
            format!("{effect}type = 'snow'\ncoverage = {{ keys = [[0, 0],\n[1, 1.5]] }}"),
            "6: `coverage` must be a number from 0 to 1",
        ),
        (format!("{effect}type = 'rug'\nprofile = 'drap'"), "5: unknown profile `drap`; did you mean `drape`?"),
        (
            format!("{effect}type = 'rug'\nmovers = ['bal']\n{cube}name = 'ball'"),
            "5: unknown mover `bal`; did you mean `ball`?",
        ),
        (format!("{effect}type = 'box_mask'"), "4: `box_mask` limits the effect before it, but there is none"),
        (format!("{effect}type = 'glass'\n[[object.effect]]\ntype = 'box_mask'"), "6: `glass` takes no mask"),
        (format!("{effect}type = 'lattice'\noffsets = [[0, 0, 0]]"), "3: `offsets` must be a list of 16 vectors"),
        (format!("{effect}type = 'star'\npoints = 0"), "5: `points` must be a whole number from 1 to 64"),
        ("[[object]]\nshape = 'cub'".to_owned(), "2: unknown shape `cub`; did you mean `cube`?"),
        ("\n[[object]]\nname = 'x'".to_owned(), "2: an object needs either a `shape` or a `model`"),
        ("[object]\nshape = 'cube'".to_owned(), "1: `object` must be written as [[object]]"),
        (format!("duration = \n{cube}"), "1: "),
        (format!("{cube}max_edge = 1e-6"), " edges of at most 0.000001 would take more than 20000000 triangles"),
        (format!("{cube}max_edge = 1.5e-3\n").repeat(3), " `object 2`: edges of at most 0.0015 would take more"),
    ];
    for (text, expected) in cases {
        let error = Scene::parse(&text, Path::new("scene.toml")).unwrap_err().to_string();
        assert!(error.starts_with(&format!("scene.toml:{expected}")), "{error}");
    }
}

#[test]
fn rotation_is_about_the_fixed_x_then_y_then_z() {
    let turned = scene("[[object]]\nshape = 'cube'\nrotation = [90, 90, 0]\nposition = [1, 0, 0]\nscale = [1, 2, 1]");
    // X takes +Y to +Z, and Y then takes that to +X.
    assert!(turned.objects[0].transform(0.0).transform_point3(Vec3::Y).abs_diff_eq(Vec3::X * 3.0, 1e-6));
}

#[test]
fn keys_blend_are_held_outside_and_ease_on_request() {
    for (ease, quarter) in [("", 0.25), (", ease = 'smooth'", 0.15625)] {
        let moving = scene(&format!(
            "duration = 1\n[[object]]\nshape = 'cube'\nposition = {{ keys = [[1, [0, 0, 0]], [5, [8, 0, 0]]]{ease} }}"
        ));
        assert_eq!(
            [-3.0, 2.0, 3.0, 99.0].map(|time| baked(&moving, time).bounds().center().x),
            [0.0, 8.0 * quarter, 4.0, 8.0]
        );
    }
}

#[test]
fn a_keyed_speed_is_added_up() {
    let wave = "[[object]]\nshape = 'plane'\n[[object.effect]]\ntype = 'wave'\namplitude = 1\nfrequency = 0\nspeed = { keys = [[1, 2], [3, 0]] }";
    for (time, phase) in [(0.5, 1.0f32), (2.0, 3.5), (3.0, 4.0), (1000.0, 4.0)] {
        assert!((baked(&scene(wave), time).positions[0].y - phase.sin()).abs() < 1e-5, "at {time}");
    }
}

#[test]
fn a_rug_follows_the_object_that_it_names() {
    let rug = scene(
        "[[object]]\nshape = 'plane'\nscale = [4, 1, 4]\n[[object.effect]]\ntype = 'rug'\nmovers = ['ball']\nprofile = 'drape'
        [[object]]\nname = 'ball'\nshape = 'sphere'\nscale = 0.8\nposition = { keys = [[0, [-1, 0.1, 0]], [4, [1, 0.1, 0]]] }",
    );
    let top = baked(&rug, 3.0).positions.into_iter().max_by(|a, b| a.y.total_cmp(&b.y)).unwrap();
    assert!(top.abs_diff_eq(Vec3::new(0.5, 0.5, 0.0), 0.02), "{top}");
}

#[test]
fn clip_takes_the_plane_of_the_mirror_that_it_names() {
    let sinking = scene(
        "[[object]]\nshape = 'sphere'\neffect = [{ type = 'clip', mirror = 'wall' }]
        [[object]]\nname = 'wall'\nshape = 'plane'\nrotation = [90, 0, 0]\neffect = [{ type = 'mirror' }]
        position = { keys = [[0, [3, 0, 0]], [2, [3, 0, 0.4]]] }",
    );
    let ball = baked(&sinking, 1.0);
    assert!(ball.positions.iter().zip(&ball.colors).all(|(p, color)| (p.z >= 0.2) == (color.w > 0.0)));
    assert!(undula_io::bake(&sinking, 0.0, Some("wall")).unwrap().left_out[0].cause.contains("reflection"));
}

#[test]
fn a_mirrored_object_bakes_right_side_out() {
    assert!((baked(&scene("[[object]]\nshape = 'cube'\nscale = [-2, 1, 1]"), 0.0).volume() - 2.0).abs() < 1e-5);
}

#[test]
fn only_effects_that_need_vertices_get_them() {
    let count = |effect: &str| {
        baked(&scene(&format!("[[object]]\nshape = 'cube'\n[[object.effect]]\ntype = '{effect}'")), 0.0).positions.len()
    };
    assert_eq!([count("snow"), count("extrude"), count("clip")], [24; 3]);
    assert!(count("wave") > 5000);
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let (folder, text) = (
        Folder::new(),
        "[[object]]\nshape = 'cube'\ncolor = '#b5452f'\n[[object.effect]]\ntype = 'extrude'\namount = 1.0\n",
    );
    let clean = load(&folder.file("clean.toml", text), &[]).unwrap();
    let typed = format!("\u{feff}{}", text.replace('\n', "\r\n").replace("b5452f", "B5452F").replace("1.0", "1"));
    let typed = load(&folder.file("Mön Scène.TOML", typed), &[]).unwrap();
    let [clean, typed] = [clean, typed].map(|scene| undula_io::bake(&scene, 0.0, None).unwrap().parts.remove(0));
    assert_eq!((clean.mesh, clean.material), (typed.mesh, typed.material));
}

#[test]
fn an_option_adds_effects_in_order() {
    let folder = Folder::new();
    let model = folder.file("sheet.obj", "v 0 0 0\nv 0 0 1\nv 1 0 0\nf 1 2 3\n");
    let lifted =
        load(&model, &["extrude: amount=0.5", " wave : amplitude=0.25, frequency=0, speed=1, axis=[1,0,0]"]).unwrap();
    assert!(baked(&lifted, std::f64::consts::FRAC_PI_2).positions[0].abs_diff_eq(Vec3::new(0.25, 0.5, 0.0), 1e-6));
    let error = load(&model, &["wave: sped=1"]).unwrap_err();
    assert_eq!(error.to_string(), "-e 'wave: sped=1': unknown key `sped`; did you mean `speed`?");
}

#[test]
fn every_effect_has_a_built_in_scene_that_loops() {
    for info in undula_io::scene::catalogue() {
        assert!(
            builtin::scene(info.name).is_some_and(|text| text.contains(&format!("type = \"{}\"", info.name))),
            "{}",
            info.name
        );
    }
    for name in builtin::scene_names() {
        let scene = load(Path::new(name), &[]).unwrap();
        let [first, last] = [0.0, scene.duration()].map(|time| undula_io::bake(&scene, time, None).unwrap().parts);
        for (first, last) in first.iter().zip(&last) {
            // A fireball starts as a speck and ends burnt away.
            let is_unseen = |mesh: &undula::mesh::Mesh| {
                mesh.bounds().size() < 0.05
                    || (!mesh.colors.is_empty() && mesh.colors.iter().all(|color| color.w == 0.0))
            };
            let is_same = first
                .mesh
                .positions
                .iter()
                .zip(&last.mesh.positions)
                .all(|(a, b)| a.abs_diff_eq(*b, if name == "jiggle" { 1e-2 } else { 1e-4 }));
            // Liquid is cut afresh, so its vertices do not pair up.
            let is_same = is_same
                || (first.name.ends_with(" liquid")
                    && first.mesh.bounds().grown(1e-3).contains(last.mesh.bounds())
                    && (first.mesh.volume() / last.mesh.volume() - 1.0).abs() < 0.01);
            assert!(is_same || (is_unseen(&first.mesh) && is_unseen(&last.mesh)), "{name}: {}", first.name);
        }
    }
}

#[test]
fn the_duration_is_the_time_after_which_all_effects_repeat() {
    let duration = |effects: &str| {
        scene(&format!("[[object]]\nshape = 'plane'\nmax_edge = 'off'\neffect = [{effects}]")).duration()
    };
    assert_eq!(["{ type = 'wave' }", "{ type = 'gerstner' }", "{ type = 'twist' }"].map(duration), [2.0, 4.0, 2.0]);
    let both = duration("{ type = 'wave', speed = 2 }, { type = 'ripple', speed = -3 }");
    assert!((both - std::f64::consts::TAU).abs() < 1e-6);
}

#[test]
fn a_jiggle_trails_its_keys_and_a_still_one_is_warned_of() {
    let jelly = "[[object]]\nshape = 'cube'\neffect = [{ type = 'jiggle' }]\n";
    let moving = scene(&format!("{jelly}position = {{ keys = [[1, [0, 0, 0]], [2, [1, 0, 0]]] }}"));
    let trail = |time: f64| baked(&moving, time).bounds().min.x - moving.objects[0].transform(time).translation.x + 0.5;
    assert!(trail(0.9) == 0.0 && trail(1.1) < -0.04 && trail(500.0) == 0.0);
    let late = scene(&format!("{jelly}position = {{ keys = [[41, [0, 0, 0]], [42, [1, 0, 0]]] }}"));
    assert!(baked(&late, 41.1).bounds().min.distance(baked(&moving, 1.1).bounds().min) < 5e-3);
    assert!(moving.warnings.is_empty() && scene(jelly).warnings[0].cause.contains("never moves"));
}

undula::effect! {
    /// Raises the mesh.
    struct Lift as "lift", Deform in Object {
        /// How far.
        height: f32 = 1.0;
    }
}

impl undula::Effect for Lift {
    fn deform(lift: &Self::Traced, vertex: &mut undula::Vertex) {
        vertex.position.y += lift.height;
    }
}

#[test]
fn an_effect_of_ones_own_is_keyed_masked_and_baked() {
    let options = undula_io::Options { own_effects: vec![<Lift as undula::Params>::describe()], ..Default::default() };
    let text = "[[object]]\nshape = 'cube'\neffect = [{ type = 'lift', height = { keys = [[0, 0], [1, 4]] } }, { type = 'gradient_mask' }]";
    let bounds = baked(&Scene::parse_with(text, Path::new("own.toml"), &options).unwrap(), 0.5).bounds();
    assert_eq!([bounds.min.y, bounds.max.y], [-0.5, 2.5]);
}
