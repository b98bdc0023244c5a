//! The `undula` command, run as a user runs it.

mod models;
mod outputs;

use std::path::PathBuf;
use std::process::{Command, Output};

use image::RgbImage;

struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Self {
        Desk(tempfile::tempdir().unwrap())
    }

    fn with_scene(text: &str) -> Self {
        let desk = Self::new();
        std::fs::write(desk.path("scene.toml"), text).unwrap();
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_undula"));
        command.args(line.split(' ')).current_dir(self.0.path()).env_remove("RUST_LOG");
        command
    }

    /// Runs a command that must succeed without a word on stderr, and returns what it printed.
    fn run(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        assert!(status.success() && stderr.is_empty(), "{line}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    /// Runs a command that must succeed, and returns its warnings.
    fn warnings(&self, line: &str) -> String {
        let Output { status, stderr, .. } = self.command(line).output().unwrap();
        let warnings = String::from_utf8(stderr).unwrap();
        assert!(status.success(), "{line}: {warnings}");
        warnings
    }

    fn picture(&self, name: &str) -> RgbImage {
        image::open(self.path(name)).unwrap().into_rgb8()
    }

    fn files(&self) -> usize {
        std::fs::read_dir(self.0.path()).unwrap().count()
    }
}

#[track_caller]
fn assert_fails(command: &mut Command, code: i32, words: &str) {
    let Output { status, stderr, .. } = command.output().unwrap();
    let message = String::from_utf8_lossy(&stderr);
    assert!(status.code() == Some(code) && message.contains(words), "{command:?}: {status}: {message}");
    assert!(code == 2 || message.lines().count() == 1, "{message}");
}

const SLIDING_SQUARE: &str = "duration = 1\nbackground = '#102030'\n[camera]\nposition = [0, 0, 5]\ntarget = [0, 0, 0]\northo_height = 4
[[object]]\nshape = 'cube'\nunlit = true\ncolor = { keys = [[0, '#ff8000'], [1, '#00ff80']] }\nposition = { keys = [[0, [0, 0, 0]], [1, [1, 1, 0]]] }";

#[test]
fn colours_and_places_come_out_exactly_as_given() {
    let desk = Desk::with_scene(SLIDING_SQUARE);
    desk.run("render scene.toml -o a.png --size 80x40 --time 7");
    let picture = desk.picture("a.png");
    assert_eq!(picture.dimensions(), (80, 40));
    for (x, y, pixel) in picture.enumerate_pixels() {
        assert_eq!(
            pixel.0,
            if (45..55).contains(&x) && (5..15).contains(&y) { [0, 255, 128] } else { [16, 32, 48] },
            "at {x}, {y}"
        );
    }
}

#[test]
fn a_frame_has_the_same_pixels_alone_again_and_in_a_sequence() {
    let desk = Desk::new();
    desk.run("render extrude -e wave -e snow -o frames/f_%03d.png --size 96x72 --fps 2 --duration 1.5");
    for name in ["a.png", "b.png"] {
        desk.run(&format!("render extrude -e wave -e snow -o {name} --size 96x72 --time 1"));
        assert!(desk.picture(name) == desk.picture("frames/f_002.png"));
    }
    assert!(desk.picture("frames/f_000.png") != desk.picture("a.png") && !desk.path("frames/f_003.png").exists());
}

#[test]
fn a_mirror_reflects_what_is_not_left_out() {
    let red_rows = |more: &str| {
        let desk = Desk::with_scene(&format!(
            "[camera]\nposition = [0, 3, 4]\ntarget = [0, 0, 0]\northo_height = 4
            [[object]]\nname = 'pool'\nshape = 'plane'\nscale = 9\ncolor = '#000'\nunlit = true\neffect = [{{ type = 'mirror' }}]
            [[object]]\nshape = 'plane'\nrotation = [90, 0, 0]\ncolor = '#f00'\nunlit = true\n{more}"
        ));
        desk.run("render scene.toml -o a.png --size 40x40");
        (0..40).filter(|&y| desk.picture("a.png").get_pixel(20, y).0 == [255, 0, 0]).collect::<Vec<_>>()
    };
    assert_eq!(red_rows("position = [0, 1, 0]"), (8..16).chain(24..32).collect::<Vec<_>>());
    assert_eq!(red_rows("position = [0, 1, 0]\nreflected = false"), (8..16).collect::<Vec<_>>());

    let desk = Desk::with_scene("[[object]]\nshape = 'sphere'\neffect = [{ type = 'mirror' }]");
    assert_fails(&mut desk.command("render scene.toml -o a.png"), 1, "scene.toml: a mirror must be flat");
}

/// Decodes an animation with ffmpeg.
fn frames(desk: &Desk, name: &str) -> Vec<RgbImage> {
    let pattern = desk.path(&format!("{name}_%d.png"));
    assert!(
        Command::new("ffmpeg")
            .args(["-v", "error", "-i"])
            .arg(desk.path(name))
            .arg(pattern)
            .status()
            .unwrap()
            .success()
    );
    (1..)
        .map(|i| format!("{name}_{i}.png"))
        .take_while(|name| desk.path(name).exists())
        .map(|name| desk.picture(&name))
        .collect()
}

#[test]
fn a_gif_and_an_mp4_play_the_scene() {
    let desk = Desk::with_scene(SLIDING_SQUARE);
    for name in ["a.gif", "a.mp4"] {
        desk.run(&format!("render scene.toml -o {name} --size 80x40 --fps 10 --duration 1.2"));
        let frames = frames(&desk, name);
        let is_near = |frame: usize, x, y, color: [u8; 3]| {
            (0..3).all(|c| frames[frame].get_pixel(x, y)[c].abs_diff(color[c]) <= 8)
        };
        assert_eq!(frames.len(), 12, "{name}");
        assert!(
            is_near(0, 40, 20, [255, 128, 0])
                && is_near(11, 40, 20, [16, 32, 48])
                && is_near(11, 50, 10, [0, 255, 128]),
            "{name}"
        );
    }
}

#[test]
fn a_model_of_any_size_is_framed_and_lit_alike() {
    let desk = Desk::new();
    let [tiny, huge] = [1e-6, 1e8].map(|scale| {
        std::fs::write(desk.path("scene.toml"), format!("[[object]]\nshape = 'torus'\nscale = {scale}")).unwrap();
        assert!(desk.warnings("bake scene.toml -o ring.stl").contains("an STL cannot carry UVs"));
        desk.run("render ring.stl -e wave -e snow -o a.png --size 96x72");
        desk.picture("a.png")
    });
    let differing = tiny.pixels().zip(huge.pixels()).filter(|(a, b)| (0..3).any(|c| a[c].abs_diff(b[c]) > 24)).count();
    assert!(differing < 70 && tiny.pixels().filter(|pixel| pixel[2] > 200).count() > 400, "{differing} pixels differ");
}

#[test]
fn the_gallery_has_a_picture_and_an_animation_of_each_scene() {
    let desk = Desk::new();
    // `gallery.rs` draws every scene, so a few of each kind will do here.
    let names = ["liquid", "mirror", "street", "snow", "bend"];
    desk.run(&format!("gallery {} -o out --size 48x36 --fps 1", names.join(" ")));
    let page = std::fs::read_to_string(desk.path("out/index.html")).unwrap();
    for name in names {
        let colors: std::collections::HashSet<_> = desk.picture(&format!("out/{name}.png")).pixels().copied().collect();
        assert!(colors.len() > 200 && page.contains(&format!("src=\"{name}.gif\"")), "{name}");
        assert!(std::fs::read(desk.path(&format!("out/{name}.gif"))).unwrap().starts_with(b"GIF89a"));
    }
    // A scene is not touched by those drawn before it.
    desk.run("render snow -o snow.png --size 96x72 --time 1.4");
    assert!(desk.picture("snow.png") == desk.picture("out/snow.png"));
}

#[test]
fn the_catalogue_lists_every_effect_with_its_parameters() {
    let desk = Desk::new();
    let catalogue: Vec<serde_json::Value> = serde_json::from_str(&desk.run("effects --json")).unwrap();
    let snow = catalogue.iter().find(|effect| effect["name"] == "snow").unwrap();
    assert_eq!(
        (&snow["kind"], &snow["params"][0]["name"], &snow["params"][0]["max"]),
        (&"deform".into(), &"coverage".into(), &1.into())
    );
    assert_eq!(desk.run("effects").lines().count(), catalogue.len());
    assert!(desk.run("effects wave").contains("amplitude"));
}

#[test]
fn a_failure_says_why_and_leaves_the_old_output() {
    let desk = Desk::with_scene("[[object]]\nshape = 'cube'\n");
    for name in ["old.png", "old.mp4", "old.ply"] {
        std::fs::write(desk.path(name), "old").unwrap();
    }
    desk.run("bake scene.toml -o cube.obj");
    std::fs::write(desk.path("tri.obj"), "mtllib tri.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3").unwrap();
    std::fs::write(desk.path("tri.mtl"), "newmtl a\nmap_Kd skin.png").unwrap();
    RgbImage::new(1, 1).save(desk.path("skin.png")).unwrap();
    let files = desk.files();
    assert_fails(&mut desk.command("render tri.obj -o skin.png"), 1, "also an input");
    assert_fails(&mut desk.command("render tri.obj -o a.png --fps 5"), 1, "need an animation");
    assert_fails(&mut desk.command("bake tri.obj -o old.ply -e wave:amplitude"), 1, "write it as in");
    assert_fails(&mut desk.command("bake tri.obj -o old.ply --animation Run"), 1, "no animations");
    assert_fails(&mut desk.command("render gone.glb -o old.png"), 1, "gone.glb: ");
    assert_fails(&mut desk.command("render wav -o old.png"), 1, "did you mean `wave`?");
    assert_fails(&mut desk.command("render scene.toml -o old.png --size 9000x9"), 1, "limit of 8192");
    assert_fails(&mut desk.command("render scene.toml -o old.png --size 9"), 2, "960x720");
    assert_fails(&mut desk.command("render scene.toml -o a.jpg"), 1, "a.jpg: ");
    assert_fails(&mut desk.command("bake scene.toml -o old.ply -e snow:coverage=2"), 1, "from 0 to 1");
    assert_fails(&mut desk.command("bake scene.toml -o old.ply --object ball"), 1, "unknown object `ball`");
    assert_fails(&mut desk.command("bake cube.obj -o ./cube.obj"), 1, "also an input");
    assert_fails(&mut desk.command("effects snwo"), 1, "did you mean `snow`?");
    assert_fails(desk.command("render scene.toml -o old.mp4").env("PATH", ""), 1, "needs ffmpeg");
    assert_fails(desk.command("render scene.toml -o old.png").env("WGPU_BACKEND", "none"), 1, "no graphics driver");
    assert!(desk.command("bake scene.toml -o cube.obj").env("WGPU_BACKEND", "none").status().unwrap().success());
    assert!(["old.png", "old.mp4", "old.ply"].iter().all(|name| std::fs::read(desk.path(name)).unwrap() == b"old"));
    assert_eq!(desk.files(), files);
}

#[cfg(unix)]
#[test]
fn a_full_disk_or_an_absurd_file_is_one_message_within_the_memory_cap() {
    let desk = Desk::with_scene("[[object]]\nshape = 'knot'\n");
    let limited = |limit: &str, line: &str| {
        let mut command = Command::new("sh");
        let script = format!("trap '' XFSZ; ulimit {limit}; exec \"$0\" {line}");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_undula")]).current_dir(desk.0.path());
        // The driver's shader cache would meet the limit too.
        command.env("MESA_SHADER_CACHE_DISABLE", "true");
        command
    };
    for name in ["old.ply", "old.obj", "old.stl", "old.glb", "old.png", "old.gif"] {
        std::fs::write(desk.path(name), "old").unwrap();
        let verb = if name.ends_with("png") || name.ends_with("gif") { "render --size 200x200" } else { "bake" };
        assert_fails(&mut limited("-f 8", &format!("{verb} scene.toml -o {name}")), 1, &format!("{name}: "));
        assert_eq!(std::fs::read(desk.path(name)).unwrap(), b"old");
    }
    assert_eq!(desk.files(), 7);
    for name in ["a.ply", "a.obj", "a.stl", "a.glb", "a.gltf", "a.toml"] {
        for gigabytes in [3, 100] {
            std::fs::File::create(desk.path(name)).unwrap().set_len(gigabytes << 30).unwrap();
            assert_fails(&mut limited("-v 4000000", &format!("bake {name} -o old.ply")), 1, &format!("{name}: "));
        }
    }
}

#[test]
fn a_unity_material_becomes_a_scene_that_renders() {
    let desk = Desk::new();
    let material =
        "Material:\n  m_SavedProperties:\n    m_Floats:\n    - _MirrorRange: 2\n    - _Snow: 0\n    m_Colors: []\n";
    std::fs::write(desk.path("a.mat"), material).unwrap();
    assert_fails(&mut desk.command("import a.mat -o a.toml"), 1, "--as snow or --as mirror");
    assert_fails(&mut desk.command("import a.mat --as mirror -o a.mat"), 1, "must end in .toml");
    let Output { status, stderr, .. } = desk.command("import a.mat --as mirror -o a.toml").output().unwrap();
    assert!(status.success() && String::from_utf8_lossy(&stderr).contains("no use for them: _Snow"));
    desk.run("render a.toml -o a.png --size 64x48");
}

/// All the models under `UNDULA_MODELS`, or else one of our own, side by side.
#[test]
fn every_model_shows_with_each_basic_effect() {
    let desk = Desk::with_scene("[[object]]\nshape = 'torus'");
    desk.run("bake scene.toml -o ring.glb");
    let files = std::env::var_os("UNDULA_MODELS")
        .into_iter()
        .flat_map(walkdir::WalkDir::new)
        .map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| Some((undula_io::read::model(&path, &mut Default::default()).ok()?, path));
    let models: Vec<_> = files.chain([desk.path("ring.glb")]).filter_map(read).collect();
    let side = (models.len() as f32).sqrt().ceil() as usize;
    for effect in ["vertex_color", "wave", "manual_wave", "extrude", "snow", "explosion", "rug", "glass"] {
        let middle = (side - 1) as f32 * 0.75;
        let mut text = format!(
            "background = '#000'\n[camera]\nposition = [{middle}, {middle}, 9]\ntarget = [{middle}, {middle}, 0]\northo_height = {}\n",
            side as f32 * 1.5
        );
        for (i, (model, path)) in models.iter().enumerate() {
            let bounds = model.bounds(&model.pose((!model.animations.is_empty()).then_some(0), 0.0));
            let turn = undula::glam::Quat::from_euler(undula::glam::EulerRot::XYZEx, 0.5, 0.5, 0.0);
            let cell = undula::glam::Vec3::new((i % side) as f32, (i / side) as f32, 0.0) * 1.5;
            let (scale, degrees) = (1.0 / bounds.size(), 0.5f32.to_degrees());
            let position = cell - turn * bounds.center() * scale;
            text += &format!(
                "[[object]]\nmodel = '{}'\nscale = {scale}\nposition = {position}\nrotation = [{degrees}, {degrees}, 0]\n",
                path.display()
            );
        }
        std::fs::write(desk.path("scene.toml"), text).unwrap();
        let status = desk
            .command(&format!("render scene.toml -e {effect} -o a.png --size {0}x{0}", side * 48))
            .output()
            .unwrap();
        assert!(status.status.success(), "{effect}: {}", String::from_utf8_lossy(&status.stderr));
        let picture = desk.picture("a.png");
        // A sheet may face away, which the test below covers.
        for (i, (_, path)) in models.iter().enumerate().filter(|(_, (model, _))| !model.is_sheet()) {
            let cell =
                image::imageops::crop_imm(&picture, (i % side) as u32 * 48, (side - 1 - i / side) as u32 * 48, 48, 48);
            assert!(
                cell.to_image().pixels().filter(|pixel| pixel.0 != [0; 3]).count() > 20,
                "{} with {effect}",
                path.display()
            );
        }
    }
}

#[test]
fn a_one_sided_sheet_that_faces_away_is_still_seen() {
    let desk = Desk::new();
    let corners = "AAAAAAAAAAAAAAAAAAAAAAAAgD8AAAAAAACAPwAAAAAAAAAA";
    let sheet = serde_json::json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "byteLength": 36, "uri": format!("data:;base64,{corners}") }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3 }],
        "materials": [{ "emissiveFactor": [1, 0, 0] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
        "nodes": [{ "mesh": 0 }],
    });
    std::fs::write(desk.path("a.gltf"), sheet.to_string()).unwrap();
    desk.run("render a.gltf -o a.png --size 48x48");
    assert!(desk.picture("a.png").pixels().filter(|pixel| pixel[0] > 240).count() > 200);
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_no_files() {
    let desk = Desk::new();
    let mut child = desk
        .command("render clip -o f_%d.png --size 32x24 --duration 3000")
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    while desk.files() < 3 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    assert_eq!((child.wait().unwrap().code(), desk.files()), (Some(1), 0));
}

#[test]
fn the_reference_page_is_up_to_date_and_has_every_picture() {
    let docs = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
    let is_current = Desk::new().run("effects --markdown") == std::fs::read_to_string(docs.join("effects.md")).unwrap();
    assert!(is_current, "docs/effects.md is stale: run scripts/reference");
    for info in undula_io::scene::catalogue() {
        assert!(docs.join(format!("pictures/{}.jpg", info.name)).is_file(), "run scripts/reference {}", info.name);
    }
}

#[test]
fn a_glb_gets_the_animation_unless_a_time_is_given_and_an_export_names_its_parameters() {
    let desk = Desk::new();
    assert!(desk.run("bake manual_wave -o a.glb").contains("looping; worst error"));
    assert_eq!(desk.run("bake wave --time 1 -o a.glb"), "");
    assert_fails(&mut desk.command("bake wave --frames 4 -o a.ply"), 1, "only a .glb");
    assert_fails(&mut desk.command("export liquid --to glsl -o a.glsl"), 1, "no effect to export");
    desk.run("export wave --to hlsl -o a.hlsl");
    let code = std::fs::read_to_string(desk.path("a.hlsl")).unwrap();
    assert!(code.contains("result.wave2_amplitude = 0.035;") && code.contains("void Undula_float(float3 Position"));
}

#[test]
fn killing_a_render_or_a_bake_at_any_moment_leaves_the_old_file_or_the_whole_new_one() {
    let desk = Desk::new();
    let jobs = [
        ("render clip --size 64x48 --fps 20", "a.gif"),
        ("bake wave --frames 60", "a.glb"),
        ("bake wave --time 1 --max-edge 0.005", "a.obj"),
    ];
    for (line, name) in jobs {
        let (line, start) = (format!("{line} -o {name}"), std::time::Instant::now());
        desk.warnings(&line);
        let (length, whole) = (start.elapsed(), std::fs::read(desk.path(name)).unwrap());
        let mut cut_short = 0;
        for share in [0.1, 0.4, 0.6, 0.8, 0.9, 0.95, 1.0] {
            std::fs::write(desk.path(name), "old").unwrap();
            let mut child = desk.command(&line).stdout(std::process::Stdio::null()).spawn().unwrap();
            std::thread::sleep(length.mul_f64(share));
            child.kill().and_then(|()| child.wait()).unwrap();
            let left = std::fs::read(desk.path(name)).unwrap();
            assert!(left == b"old" || left == whole, "{line}, killed at {share}");
            cut_short += usize::from(left == b"old");
        }
        assert!(cut_short > 0, "{line}");
    }
}

#[test]
fn a_deformed_model_fills_the_picture_and_stays_inside_it() {
    let desk = Desk::with_scene("[[object]]\nshape = 'torus'\nrotation = [60, 0, 0]\ncolor = '#ff0000'");
    for effect in ["twist:angle=270", "bend", "noise"] {
        desk.run(&format!("render scene.toml -e {effect} --time 0 -o a.png --size 64x64"));
        let picture = desk.picture("a.png");
        let red = picture.enumerate_pixels().filter(|(.., pixel)| pixel[0] > pixel[2].saturating_add(40));
        let seen = undula::Bounds::around(red.map(|(x, y, _)| [x as f32, y as f32, 0.0].into()));
        assert!(
            seen.size() > 32.0 && seen.min.x.min(seen.min.y) > 2.0 && seen.max.max_element() < 61.0,
            "{effect}: {seen:?}"
        );
    }
}
