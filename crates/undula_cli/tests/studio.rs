//! The studio in a real window under Xvfb, used with real mouse and key events.
//!
//! Screenshots are left in Cargo's folder for test files.

#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

const PATIENCE: Duration = Duration::from_secs(180);

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

struct Window {
    studio: Running,
    _screen: Running,
    display: String,
    folder: PathBuf,
    scale: u32,
}

impl Window {
    fn open(folder: &Path, input: Option<&str>, scale: u32) -> Self {
        let size = format!("{}x{}x24", 1280 * scale, 720 * scale);
        let screen = Command::new("Xvfb")
            .args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", &size])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let mut screen = Running(screen.expect("Xvfb is installed"));
        let display = format!(":{}", BufReader::new(screen.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
        let _ = std::fs::remove_file(folder.join("marks.json"));
        let mut command = Command::new(env!("CARGO_BIN_EXE_undula"));
        command
            .arg("studio")
            .args(input)
            .current_dir(folder)
            .env("DISPLAY", &display)
            .env("UNDULA_STUDIO_MARKS", "marks.json");
        let studio = Running(command.env("WINIT_X11_SCALE_FACTOR", scale.to_string()).spawn().unwrap());
        let window = Window { studio, _screen: screen, display, folder: folder.to_owned(), scale };
        window.until("a first frame", |state| state["frame"].as_u64() > Some(3));
        // There is no window manager to do this.
        window.input("search --name Undula windowmove 0 0 windowfocus");
        window
    }

    fn state(&self) -> Value {
        std::fs::read(self.folder.join("marks.json"))
            .map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).unwrap())
    }

    #[track_caller]
    fn until(&self, what: &str, is_so: impl Fn(&Value) -> bool) -> Value {
        let start = Instant::now();
        loop {
            let state = self.state();
            if is_so(&state) {
                return state;
            }
            if start.elapsed() > PATIENCE {
                self.screenshot("stuck");
                panic!("waited in vain for {what}: {state}");
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    fn frames(&self, count: u64) {
        let first = self.state()["frame"].as_u64().unwrap();
        self.until("more frames", |state| state["frame"].as_u64() >= Some(first + count));
    }

    fn send(&self, words: &str) {
        assert!(
            Command::new("xdotool").args(words.split(' ')).env("DISPLAY", &self.display).status().unwrap().success()
        );
    }

    fn input(&self, words: &str) {
        self.send(words);
        self.frames(3);
    }

    #[track_caller]
    fn point_at(&self, mark: &str) {
        let state = self.until(mark, |state| state["marks"][mark].is_array());
        self.input(&format!(
            "mousemove {:.0} {:.0}",
            state["marks"][mark][0].as_f64().unwrap(),
            state["marks"][mark][1].as_f64().unwrap()
        ));
    }

    #[track_caller]
    fn click(&self, mark: &str) {
        self.point_at(mark);
        self.input("click 1");
    }

    /// Leaves the button down.
    fn pull(&self, mark: &str, [x, y]: [i32; 2]) {
        self.point_at(mark);
        self.input("mousedown 1");
        (0..3).for_each(|_| self.input(&format!("mousemove_relative -- {} {}", x / 3, y / 3)));
    }

    fn drag(&self, mark: &str, by: [i32; 2]) {
        self.pull(mark, by);
        self.input("mouseup 1");
    }

    /// Bevy's input tells of modifiers once a frame, so they are held for one.
    fn shortcut(&self, key: &str) {
        ["keydown ctrl", &format!("key {key}"), "keyup ctrl"].iter().for_each(|words| self.input(words));
    }

    fn quit(mut self) {
        self.input("keydown ctrl");
        self.send("key q");
        let start = Instant::now();
        while self.studio.0.try_wait().unwrap().is_none() {
            assert!(start.elapsed() < PATIENCE, "it does not quit");
            std::thread::sleep(Duration::from_millis(20));
        }
        assert!(self.studio.0.wait().unwrap().success());
    }

    fn notice(&self, words: &str) {
        self.until(words, |state| state["notice"].as_str().is_some_and(|notice| notice.contains(words)));
    }

    fn screenshot(&self, name: &str) -> image::RgbImage {
        let (path, size) = (
            format!("{}/studio_{name}.png", env!("CARGO_TARGET_TMPDIR")),
            format!("{}x{}", 1280 * self.scale, 720 * self.scale),
        );
        let grab = [
            "-v",
            "error",
            "-y",
            "-f",
            "x11grab",
            "-draw_mouse",
            "0",
            "-video_size",
            &size,
            "-i",
            &self.display,
            "-frames:v",
            "1",
            &path,
        ];
        assert!(Command::new("ffmpeg").args(grab).status().unwrap().success());
        image::open(path).unwrap().into_rgb8()
    }

    /// The middle of the picture, paused at the timeline's middle.
    fn still(&self, name: &str) -> image::RgbImage {
        self.click("scrubber");
        self.frames(10);
        image::imageops::crop_imm(&self.screenshot(name), 300, 100, 500, 480).to_image()
    }
}

fn difference(a: &image::RgbImage, b: &image::RgbImage) -> f64 {
    a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / a.len() as f64
}

fn undula(folder: &Path, line: &str) {
    assert!(
        Command::new(env!("CARGO_BIN_EXE_undula"))
            .args(line.split(' '))
            .current_dir(folder)
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn a_model_is_opened_tuned_saved_exported_and_reopened() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, saved) = (folder.path(), || std::fs::read_to_string(folder.path().join("knot.toml")).unwrap());
    undula(folder, "bake vertex_color --time 0 -o knot.ply");
    let window = Window::open(folder, None, 1);
    window.until("the gallery scene to move", |state| state["time"].as_f64() > Some(0.1));
    window.frames(20);
    window.screenshot("start");

    window.click("open");
    ["type knot", "key Return", "key Return"].iter().for_each(|words| window.input(words));
    window.until("the model", |state| state["title"] == "knot");
    window.click("add");
    window.frames(3);
    window.screenshot("add");
    ["type twi", "key Return", "key f"].iter().for_each(|words| window.input(words));
    let usual = window.still("usual");

    let shaders = window.state()["shaders"].clone();
    window.drag("angle", [-36, 0]);
    assert_eq!(window.state()["shaders"], shaders, "a slider compiled a shader");
    let dragged = window.still("dragged");
    assert!(difference(&usual, &dragged) > 2.0);
    window.shortcut("z");
    assert!(difference(&usual, &window.still("undone")) < 0.3);
    window.shortcut("y");

    window.shortcut("q");
    window.screenshot("unsaved");
    window.click("cancel");
    window.shortcut("s");
    window.screenshot("save");
    window.input("key Return");
    window.notice("Saved");
    assert!(saved().contains("model = \"knot.ply\"") && saved().contains("type = \"twist\"\nangle = -"), "{}", saved());

    // Back to the camera that the command uses.
    window.input("key Home");
    window.click("export");
    window.click("fps");
    ["type 2", "key Return"].iter().for_each(|words| window.input(words));
    window.screenshot("export");
    window.click("start");
    window.notice("Wrote");
    undula(folder, "render knot.toml --fps 2 -o command.gif");
    assert!(std::fs::read(folder.join("knot.gif")).unwrap() == std::fs::read(folder.join("command.gif")).unwrap());
    window.quit();

    let window = Window::open(folder, Some("knot.toml"), 1);
    window.input("key f");
    let reopened = window.still("reopened");
    assert!(difference(&dragged, &reopened) < difference(&usual, &reopened) / 2.0);
    let good = saved();
    std::fs::write(folder.join("knot.toml"), good.replace("twist", "twsit")).unwrap();
    window.notice("unknown effect `twsit`");
    assert!(difference(&reopened, &window.still("broken")) < 0.3);
    std::fs::write(folder.join("knot.toml"), format!("{good}enabled = false\n")).unwrap();
    window.notice("from outside");
    assert!(difference(&reopened, &window.still("reloaded")) > 2.0);
}

#[test]
fn a_mask_is_moved_by_its_gizmo_and_a_ball_is_dragged_under_its_rug() {
    let folder = tempfile::tempdir().unwrap();
    let text = "# Mine\n[camera]\nposition = [0, 1.4, 1.4]\ntarget = [0, 0.1, 0]\n[[object]]\nshape = 'plane'\nscale = 1.5\nmax_edge = 0.04
        [[object.effect]]\ntype = 'rug'\nmovers = ['ball']\nprofile = 'drape'\n[[object.effect]]\ntype = 'sphere_mask'\nradius = 0.7
        [[object]]\nname = 'ball'\nshape = 'sphere'\nscale = 0.3\n";
    std::fs::write(folder.path().join("a.toml"), text).unwrap();
    let window = Window::open(folder.path(), Some("a.toml"), 1);
    window.drag("viewport", [90, 0]);
    window.click("effect 1");
    window.drag("knob center 0", [60, 0]);
    window.click("key radius");
    let shaded = window.still("gizmo");
    for view in ["Mask weight", "Normals", "Wireframe", "Bounds"] {
        let before = window.still("view");
        window.click(view);
        assert!(view == "Bounds" || difference(&before, &window.still(view)) > 1.0, "{view}");
    }
    assert!(difference(&shaded, &window.still("Bounds")) > 1.0);
    window.shortcut("s");
    window.notice("Saved");
    let read = |words| std::fs::read_to_string(folder.path().join("a.toml")).unwrap().contains(words);
    let scene = undula_io::Scene::load(&folder.path().join("a.toml"), &Default::default()).unwrap();
    let (ball, stack) = (scene.objects[1].transform(0.0).translation, scene.stack(0, 0.0));
    let center = stack.get::<undula::effects::SphereMask>().unwrap().center.unwrap();
    assert!(ball.x > 0.1 && ball.y == 0.0 && center.x > 0.05 && center.z == 0.0, "{ball}, {center}");
    assert!(read("radius = { ease") && read("# Mine"));
}

#[test]
fn a_bottle_sloshes_in_the_hand_scrubbing_brings_back_the_timeline_and_an_export_is_cancelled() {
    let folder = tempfile::tempdir().unwrap();
    let window = Window::open(folder.path(), Some("liquid"), 1);
    let scrubbed = window.still("scrubbed");
    window.pull("viewport", [120, -30]);
    window.screenshot("held");
    window.input("mouseup 1");
    assert_eq!(window.state()["title"], "liquid", "a keyed bottle goes back to its keys");
    assert!(difference(&scrubbed, &window.still("scrubbed_again")) < 0.3);

    ["export", "start", "cancel"].iter().for_each(|mark| window.click(mark));
    window.notice("cancelled");
    let names = std::fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name());
    assert!(!names.into_iter().any(|name| name.to_string_lossy().contains("gif")));
}

#[test]
fn it_lays_out_alike_at_double_scale() {
    let folder = tempfile::tempdir().unwrap();
    let window = Window::open(folder.path(), Some("box_mask"), 2);
    window.click("effect 1");
    let mark = &window.until("the mask's card", |state| state["marks"]["softness"].is_array())["marks"]["export"];
    window.frames(12);
    window.screenshot("double");
    assert!(mark[0].as_f64() > Some(2400.0) && mark[1].as_f64() < Some(60.0), "{mark}");
}
