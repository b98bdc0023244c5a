//! Animated bakes, played back and compared with the live scene.

use std::path::Path;

use glam::{Vec2, Vec3};
use undula_io::bake::{Clip, ClipOptions, Report, Style};
use undula_io::export::{Target, export};
use undula_io::{Options, Scene};

use crate::{Folder, baked, load, scene};

const LOPSIDED: &str = "[[object]]\nname = 'flag'\nshape = 'plane'\ntexture = 'builtin:flag'\nscale = [3, 1, 2]\nmax_edge = 0.06
    rotation = { keys = [[0, [0, 0, 20]], [2, [0, 360, 20]]] }\neffect = [{ type = 'wave' }, { type = 'wave', speed = -6.2831853, direction = [1, 0, 2] }]";

pub fn save(scene: &Scene, path: &Path, options: ClipOptions) -> Report {
    Clip::new(scene, options).unwrap().save(path, &|_| Ok(())).unwrap()
}

fn frames(count: usize) -> ClipOptions {
    ClipOptions { frames: Some(count), ..ClipOptions::default() }
}

pub fn positions(scene: &Scene, time: f64) -> Vec<Vec3> {
    undula_io::bake(scene, time, None).unwrap().parts.into_iter().flat_map(|part| part.mesh.positions).collect()
}

/// The worst gap at seeded times, over two turns if it loops.
fn worst_gap(live: &Scene, report: &Report, played: impl Fn(f64) -> Vec<Vec3>) -> f32 {
    let mut random = fastrand::Rng::with_seed(1);
    let times = (0..60).map(|_| random.f64() * report.duration).chain([0.0, report.duration - 1e-4]);
    let gap = |time: f64| {
        let played = played(if report.loops { time + report.duration } else { time });
        positions(live, time).iter().zip(played).map(|(live, played)| live.distance(played)).fold(0.0, f32::max)
    };
    times.map(gap).fold(0.0, f32::max)
}

#[track_caller]
fn assert_plays(live: &Scene, path: &Path, options: ClipOptions) -> Report {
    let (report, file) = (save(live, path, options), load(path, &[]).unwrap());
    let gap = worst_gap(live, &report, |time| positions(&file, time));
    assert!(
        gap <= report.error + 1e-5 && gap >= 0.5 * report.error - 1e-5,
        "{}: {gap}, but {report}",
        live.inputs[0].display()
    );
    report
}

fn document(path: &Path) -> gltf::Document {
    gltf::Gltf::from_slice(&std::fs::read(path).unwrap()).unwrap().document
}

#[test]
fn a_morph_bake_plays_within_its_stated_error_and_keeps_names_and_textures() {
    let (folder, live) = (Folder::new(), scene(LOPSIDED));
    let report = assert_plays(&live, &folder.path("a.glb"), frames(8));
    assert!(report.loops && report.duration == 2.0 && report.left_out.is_empty());
    let file = document(&folder.path("a.glb"));
    assert_eq!((file.nodes().next().unwrap().name(), file.textures().len()), (Some("flag"), 1));
    let targets: Vec<_> = file.meshes().next().unwrap().primitives().next().unwrap().morph_targets().collect();
    assert!(targets.len() == 8 && targets.iter().all(|target| target.normals().is_some()));
    let normals = [&live, &load(&folder.path("a.glb"), &[]).unwrap()].map(|scene| baked(scene, 0.75).normals);
    assert!(normals[0].iter().zip(&normals[1]).all(|(live, played)| live.abs_diff_eq(*played, 1e-3)));
}

#[test]
fn every_animated_model_keeps_its_motion_and_its_nodes() {
    let folder = Folder::new();
    for path in crate::corpus::models(&folder) {
        let options = Options {
            effects: vec!["twist".into()],
            max_edge: Some(undula_io::scene::MaxEdge::Off),
            ..Options::default()
        };
        let Some(live) = Scene::load(&path, &options).ok().filter(|scene| scene.objects[0].animation.is_some()) else {
            continue;
        };
        let report = save(&live, &folder.path("a.glb"), frames(12));
        let file = load(&folder.path("a.glb"), &[]).unwrap();
        // Parts may come back in another order.
        let center = |points: Vec<Vec3>| undula::Bounds::around(points).center();
        let time = report.duration * 0.37;
        assert!(
            center(positions(&live, time)).distance(center(positions(&file, time))) <= report.error + 1e-4,
            "{}",
            path.display()
        );
        let names = |scene: &Scene| {
            scene.objects[0].model.nodes.iter().filter_map(|node| node.name.clone()).collect::<Vec<_>>()
        };
        assert!(names(&live).iter().all(|name| names(&file).contains(name)), "{}", path.display());
    }
}

#[test]
fn the_fewest_frames_that_meet_the_error_are_chosen() {
    let (folder, live) = (Folder::new(), scene("[[object]]\nshape = 'plane'\neffect = [{ type = 'wave' }]"));
    let chosen = assert_plays(&live, &folder.path("a.glb"), ClipOptions::default());
    // A chord of a sine of height 0.05 strays by 0.05 · (1 − cos(π / frames)).
    assert!(chosen.frames == 12 && chosen.relative_error <= 0.002, "{chosen}");
    assert!(save(&live, &folder.path("a.glb"), frames(11)).relative_error > 0.002);
}

#[test]
fn a_scene_that_does_not_loop_ends_on_its_last_frame() {
    let folder = Folder::new();
    let live = scene(
        "[[object]]\nshape = 'cube'\nmax_edge = 0.2\neffect = [{ type = 'twist', angle = { keys = [[0, 0], [3, 90]] } }]",
    );
    let report = assert_plays(&live, &folder.path("a.glb"), frames(6));
    assert!(!report.loops && report.relative_error < 0.005, "{report}");
}

#[test]
fn targets_are_sparse_where_few_vertices_move() {
    let folder = Folder::new();
    let live = scene(
        "[[object]]\nshape = 'plane'\neffect = [{ type = 'rug', radius = 0.1, center = { keys = [[0, [-0.3, 0, 0]], [1, [0.3, 0, 0]]] } }]",
    );
    assert_plays(&live, &folder.path("a.glb"), frames(20));
    let dense = 20 * 24 * baked(&live, 0.0).positions.len() as u64;
    assert!(std::fs::metadata(folder.path("a.glb")).unwrap().len() < dense / 4);
}

#[test]
fn more_frames_than_bevy_plays_are_refused_with_the_way_out() {
    let cause = Clip::new(&scene(LOPSIDED), frames(257)).err().unwrap().cause;
    assert!(cause.contains("256") && cause.contains("--vat"), "{cause}");
}

/// Written from docs/other-engines.md, and given nothing but the files.
fn decoder(folder: &Path) -> impl Fn(Vec2, f64) -> (Vec3, Vec3) + use<> {
    let json: serde_json::Value = serde_json::from_slice(&std::fs::read(folder.join("a.json")).unwrap()).unwrap();
    let [positions, normals] =
        ["positions", "normals"].map(|key| image::open(folder.join(json[key].as_str().unwrap())).unwrap().into_rgb8());
    move |address, time| {
        let [width, rows, frames, duration] =
            ["width", "rows", "frames", "duration"].map(|key| json[key].as_f64().unwrap());
        let [min, max] = ["min", "max"].map(|key| Vec3::from([0, 1, 2].map(|i| json[key][i].as_f64().unwrap() as f32)));
        let (x, y, place) =
            ((address.x * width as f32) as u32, (address.y * rows as f32) as u32, (time / duration).fract() * frames);
        let texel = |picture: &image::RgbImage, block: u32| {
            Vec3::from(picture.get_pixel(x, block * rows as u32 + y).0.map(f32::from))
        };
        let [from, to] = [place as u32, (place as u32 + 1) % frames as u32].map(|frame| {
            let level = (texel(&positions, 2 * frame) * 256.0 + texel(&positions, 2 * frame + 1)) / 65535.0;
            (min + level * (max - min), texel(&normals, frame) / 127.5 - 1.0)
        });
        (from.0.lerp(to.0, place.fract() as f32), from.1.lerp(to.1, place.fract() as f32).normalize())
    }
}

#[test]
fn a_texture_bake_decodes_from_its_files_alone_in_any_vertex_order() {
    let (folder, live) = (Folder::new(), scene(LOPSIDED));
    let report = save(&live, &folder.path("a.glb"), ClipOptions { style: Style::Textures, ..frames(50) });
    let mesh = baked(&load(&folder.path("a.glb"), &[]).unwrap(), 0.0);
    assert!(mesh.positions.len() > 2 * 1024 && image::open(folder.path("a_normals.png")).unwrap().width() == 1024);
    assert_eq!(mesh.uvs, baked(&live, 0.0).uvs);
    // Each vertex is decoded from its own address, so the order plays no part.
    let (decode, addresses) = (decoder(folder.0.path()), &mesh.second_uvs);
    let gap = worst_gap(&live, &report, |time| addresses.iter().map(|&address| decode(address, time).0).collect());
    assert!(report.loops && gap <= report.error && gap > 0.5 * report.error, "{gap}, but {report}");
    assert!(
        addresses
            .iter()
            .zip(baked(&live, 0.4).normals)
            .all(|(&address, live)| decode(address, 0.4).1.abs_diff_eq(live, 0.01))
    );
}

#[test]
fn whatever_a_clip_cannot_carry_is_named() {
    let folder = Folder::new();
    for (name, words) in [
        ("explosion", &["discarded", "glow", "colours that change"][..]),
        ("liquid", &["glass", "moving liquid"]),
        ("mirror", &["reflection"]),
    ] {
        let report = save(&load(Path::new(name), &[]).unwrap(), &folder.path("a.glb"), frames(2));
        assert!(
            words.iter().all(|word| report.left_out.iter().any(|loss| loss.cause.contains(word))),
            "{:?}",
            report.left_out
        );
    }
}

#[test]
fn colours_over_a_texture_multiply_it_where_they_can_and_else_come_beside_it() {
    let part = |effect: &str| {
        let text = format!("[[object]]\nshape = 'cube'\ntexture = 'builtin:wood'\neffect = [{effect}]");
        undula_io::bake(&scene(&text), 0.0, None).unwrap().parts.remove(0)
    };
    let tinted = part("{ type = 'vertex_color', tint = '#f00' }");
    assert!(tinted.flat_colors.is_empty() && tinted.mesh.colors.iter().all(|color| color.truncate() == Vec3::X));
    let snowy = part("{ type = 'snow' }");
    assert!(snowy.material.texture.is_some() && snowy.mesh.colors.iter().all(|color| *color == glam::Vec4::ONE));
    assert!(
        snowy.flat_colors.iter().zip(&snowy.mesh.normals).all(|(color, normal)| (color.z > 0.8) == (normal.y > 0.9))
    );
}

#[test]
fn a_name_with_markup_stays_text_in_an_export() {
    let live = scene(
        "[[object]]\nname = '</title><script>alert(\"x\")</script>'\nshape = 'cube'\neffect = [{ type = 'skew' }]",
    );
    let files = export(&live, None, 0.0, &Target::Three("./</script>".into()), Path::new("out")).unwrap().files;
    let page = String::from_utf8(files.last().unwrap().1.clone()).unwrap();
    assert!(page.contains("<title>&lt;/title&gt;&lt;script&gt;") && page.matches("</script>").count() == 2);
}
