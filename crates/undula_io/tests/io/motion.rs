//! Bakes find all motion, and their printed error bounds what another player shows.

use fastrand::Rng;
use serde_json::json;
use undula::glam::{Affine3A, Quat, Vec3};
use undula_io::Scene;
use undula_io::bake::{ClipOptions, Report, Style};

use crate::clips::{positions, save};
use crate::gltf_file::{GltfFile, shape};
use crate::player::{Player, list};
use crate::{Folder, load, scene};

/// How many random scenes are tried, unless `UNDULA_SEEDS` asks for more.
const SEEDS: u64 = 150;

/// The farthest that a played vertex is from the live one, at these times from the bake's start.
fn worst_gap(live: &Scene, player: &Player, start: f64, times: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let mut worst = (0.0, 0.0);
    for time in times {
        let played = player.positions(0, time);
        let expected = positions(live, start + time);
        assert_eq!(played.len(), expected.len());
        for (played, expected) in played.iter().zip(expected) {
            let gap = played.distance(expected.as_dvec3());
            if gap > worst.0 || gap.is_nan() {
                worst = (gap, time);
            }
        }
    }
    worst
}

/// Bakes with the defaults, and plays `window` closely.
#[track_caller]
fn bake_and_play(live: &Scene, duration: Option<f64>, window: [f64; 2]) -> (Report, Player) {
    let folder = Folder::new();
    let report = save(live, &folder.path("a.glb"), ClipOptions { duration, ..ClipOptions::default() });
    let player = Player::open(&folder.path("a.glb"));
    let times = (0..200).map(|step| window[0] + (window[1] - window[0]) * (f64::from(step) + 0.37) / 200.0);
    let (gap, time) = worst_gap(live, &player, 0.0, times);
    assert!(gap <= report.error.into() && report.relative_error <= 0.0021, "{gap} at {time}, but {report}");
    (report, player)
}

#[test]
fn a_short_hop_between_even_samples_is_three_node_keys() {
    let live = scene(
        "duration = 4\n[[object]]\nshape = 'cube'
        position = { keys = [[1, [0, 0, 0]], [1.15, [0, 1, 0]], [1.3, [0, 0, 0]]] }",
    );
    let (report, player) = bake_and_play(&live, None, [0.9, 1.4]);
    assert!(report.frames == 0 && report.is_animated);
    assert!((player.positions(0, 1.15)[0] - player.positions(0, 0.0)[0]).y > 0.999);
}

#[test]
fn an_event_of_a_fifth_of_a_second_in_a_minute_takes_few_frames() {
    let live = scene(
        "duration = 60\n[[object]]\nshape = 'cube'\nposition = { keys = [[0, [0, 0, 0]], [60, [1, 0, 0]]] }
        effect = [{ type = 'squash', amount = { keys = [[33, 0], [33.1, 0.6], [33.2, 0]] } }]",
    );
    let (report, _) = bake_and_play(&live, None, [32.9, 33.3]);
    assert!((3..=16).contains(&report.frames), "{report}");
}

#[test]
fn a_wave_that_even_samples_would_meet_at_one_phase_keeps_its_motion() {
    for (speed, duration) in [(100.53096, 4.0), (std::f64::consts::PI, 128.0)] {
        let effect = format!("{{ type = 'wave', amplitude = 0.1, speed = {speed} }}");
        let live = scene(&format!("[[object]]\nshape = 'plane'\nmax_edge = 0.2\neffect = [{effect}]"));
        let (report, _) = bake_and_play(&live, Some(duration), [0.0, duration]);
        // One turn's frames serve all the others.
        assert!((12..=20).contains(&report.frames) && report.error > 1e-3, "{report}");
    }
}

fn vanishing_cube() -> GltfFile {
    let mut file = GltfFile::of_parts(&[("cube", &shape("cube", 2.0, Affine3A::IDENTITY))]);
    file.clip("go");
    file.channel(0, "translation", "LINEAR", &[0.0, 2.0], &[0.0, 0.0, 0.0, 2.0, 0.0, 0.0]);
    file.channel(0, "scale", "STEP", &[0.0, 1.3, 2.0], &[1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    file
}

#[test]
fn a_step_to_a_scale_of_zero_stays_a_step_of_the_node() {
    let folder = Folder::new();
    let path = vanishing_cube().save(&folder, "a.gltf");
    let (report, player) = bake_and_play(&load(&path, &[]).unwrap(), None, [0.0, 2.0]);
    assert!(report.frames == 0 && player.json["meshes"][0]["primitives"][0]["targets"].is_null());
    assert_eq!(player.json["animations"][0]["samplers"][1]["interpolation"], "STEP");

    let report = save(&load(&path, &["wave"]).unwrap(), &folder.path("a.glb"), ClipOptions::default());
    let losses = format!("{:?}", report.left_out);
    assert!(losses.contains("scaled flat") && !losses.contains("no number of frames"), "{losses}");
}

#[test]
fn a_jump_in_an_effect_stays_a_jump() {
    let live = scene(
        "duration = 2\n[[object]]\nshape = 'cube'\nmax_edge = 0.5
        effect = [{ type = 'twist', angle = { keys = [[0.7, 0], [0.7, 90]] } }]",
    );
    assert_eq!(bake_and_play(&live, None, [0.69, 0.71]).0.frames, 2);
}

#[test]
fn the_error_holds_for_a_spring_that_is_kicked_just_after_a_step_of_its_simulation() {
    let folder = Folder::new();
    // The second key is a hundredth of a step after step 453.
    let live = scene(
        "duration = 2.2\n[[object]]\nshape = 'cube'\nmax_edge = 1\neffect = [{ type = 'jiggle', space = 'world' }]
        position = { keys = [[1.84, [-1.7, 1.2, 1.3]], [1.88754, [1.7, -1.5, 1.8]], [1.96, [-0.5, 1.7, -1.1]]] }",
    );
    let report = save(&live, &folder.path("a.glb"), ClipOptions::default());
    let times = (0..2000).map(|step| 1.88 + f64::from(step) * 1e-5);
    let (gap, time) = worst_gap(&live, &Player::open(&folder.path("a.glb")), 0.0, times);
    assert!(gap <= report.error.into(), "{gap} at {time}, but {report}");
}

#[test]
fn a_jump_is_still_one_when_its_bake_is_baked_again() {
    let folder = Folder::new();
    let live = scene(
        "[[object]]\nshape = 'cube'\nposition = { keys = [[0, [0, 0, 0]], [1, [0.2, 0, 0]], [1, [0.7, 0, 0]], [2, [1, 0, 0]]] }",
    );
    save(&live, &folder.path("a.glb"), ClipOptions::default());
    bake_and_play(&load(&folder.path("a.glb"), &["ripple"]).unwrap(), None, [0.9, 1.1]);

    // Textures cannot jump, and more frames would not help.
    let report = save(&live, &folder.path("b.glb"), ClipOptions { style: Style::Textures, ..ClipOptions::default() });
    assert!(report.frames == 120 && report.left_out[0].cause.contains("cannot jump"), "{report}");
}

fn between(random: &mut Rng, least: f64, most: f64) -> f64 {
    least + random.f64() * (most - least)
}

/// Writes random scenes, and remembers the times of their keys.
struct Author {
    random: Rng,
    duration: f64,
    key_times: Vec<f64>,
}

impl Author {
    /// A constant or keys. Keys come far apart, in short bursts, or two at one time.
    fn keyed(&mut self, width: usize, least: f64, most: f64) -> String {
        let value = |random: &mut Rng| {
            let numbers: Vec<f64> = (0..width).map(|_| between(random, least, most)).collect();
            if width == 1 { format!("{:?}", numbers[0]) } else { format!("{numbers:?}") }
        };
        if self.random.bool() {
            return value(&mut self.random);
        }
        let mut time = between(&mut self.random, 0.0, 0.7 * self.duration);
        let mut keys = Vec::new();
        let mut last_step = 1.0;
        for _ in 0..self.random.usize(2..5) {
            keys.push(format!("[{time:?}, {}]", value(&mut self.random)));
            self.key_times.push(time);
            last_step = match self.random.usize(..6) {
                0 if last_step > 0.0 => 0.0,
                0..3 => between(&mut self.random, 0.005, 0.1),
                _ => between(&mut self.random, 0.1, 0.5 * self.duration),
            };
            time += last_step;
        }
        let ease = if self.random.bool() { "linear" } else { "smooth" };
        format!("{{ ease = '{ease}', keys = [{}] }}", keys.join(", "))
    }

    fn effect(&mut self) -> String {
        let fastest = if self.random.usize(..4) == 0 { 120.0 } else { 8.0 };
        let speed = self.keyed(1, -fastest, fastest);
        let length = self.keyed(1, -0.15, 0.15);
        let angle = self.keyed(1, -200.0, 200.0);
        let share = self.keyed(1, 0.0, 0.8);
        let center = self.keyed(3, -0.6, 0.6);
        let mut fields = match self.random.usize(..12) {
            0 | 1 => format!("type = 'wave', speed = {speed}, amplitude = {length}"),
            2 => format!("type = 'ripple', speed = {speed}, center = {center}"),
            3 => format!("type = 'noise', speed = {speed}"),
            4 => format!("type = 'gerstner', speed = {speed}, waves = 3"),
            5 => format!("type = 'wind', speed = {speed}, amount = {share}"),
            6 => format!("type = 'twist', angle = {angle}"),
            7 => format!("type = 'bend', angle = {angle}"),
            8 => format!("type = 'squash', amount = {share}"),
            9 => format!("type = 'magnet', center = {center}, radius = 0.4"),
            10 => format!("type = 'extrude', amount = {length}"),
            _ => "type = 'jiggle'".to_owned(),
        };
        if self.random.usize(..4) == 0 {
            fields += ", space = 'world'";
        }
        if self.random.usize(..5) == 0 {
            fields += &format!(" }}, {{ type = 'sphere_mask', radius = 0.5, center = {}", self.keyed(3, -0.6, 0.6));
        }
        format!("{{ {fields} }}")
    }

    /// A column with a morph target and a clip, either on two joints or hanging from them.
    fn model(&mut self) -> GltfFile {
        let mesh = shape("cube", 0.7, Affine3A::from_scale(Vec3::new(0.4, 1.0, 0.3)));
        let mut file = GltfFile::new();
        file.mesh(&mesh);
        let swelling: Vec<Vec3> = mesh.positions.iter().map(|point| point.with_y(0.0) * point.y).collect();
        let target = file.floats(bytemuck::cast_slice(&swelling), 3);
        file.primitive(0)["targets"] = json!([{ "POSITION": target }]);
        file.push("nodes", json!({ "name": "hip", "children": [1], "translation": [0, -0.2, 0] }));
        file.push("nodes", json!({ "name": "chest", "translation": [0.1, 0.3, 0] }));
        file.push("nodes", json!({ "name": "body", "mesh": 0 }));
        if self.random.bool() {
            let weights: Vec<f32> = mesh.positions.iter().flat_map(|p| [0.5 - p.y, 0.5 + p.y, 0.0, 0.0]).collect();
            file.add_influences(0, 0, &[0, 1, 0, 0].repeat(mesh.positions.len()), &weights);
            file.json["nodes"][2]["skin"] = file.push("skins", json!({ "joints": [0, 1] })).into();
        } else {
            file.json["nodes"][1]["children"] = json!([2]);
        }
        file.clip("move");
        let length = between(&mut self.random, 0.5, 3.0) as f32;
        for (node, path) in [(0, "translation"), (1, "rotation"), (2, "weights")] {
            let interpolation = ["LINEAR", "STEP", "CUBICSPLINE"][self.random.usize(..3)];
            let middle = length * (0.1 + 0.7 * self.random.f32());
            let times = [0.0, middle, middle + 0.03, length];
            self.key_times.extend(times.map(f64::from));
            let mut values = Vec::new();
            for _ in times {
                let numbers = Vec3::from([(); 3].map(|()| self.random.f32() - 0.5));
                let value = match path {
                    "translation" => numbers.to_array().to_vec(),
                    "rotation" => Quat::from_scaled_axis(numbers).to_array().to_vec(),
                    _ => vec![numbers.x + 0.5],
                };
                values.extend(value.repeat(if interpolation == "CUBICSPLINE" { 3 } else { 1 }));
            }
            file.channel(node, path, interpolation, &times, &values);
        }
        file
    }

    fn scene(&mut self, folder: &Folder) -> String {
        let mut text = format!("duration = {:?}\n", self.duration);
        for number in 0..self.random.usize(1..3) {
            text += "[[object]]\nmax_edge = 0.4\n";
            if self.random.usize(..3) == 0 {
                self.model().save(folder, &format!("{number}.gltf"));
                text += &format!("model = '{number}.gltf'\n");
            } else {
                text += if self.random.bool() { "shape = 'cube'\n" } else { "shape = 'plane'\n" };
            }
            for (key, least, most) in [("position", -2.0, 2.0), ("rotation", -400.0, 400.0), ("scale", 0.3, 2.0)] {
                if self.random.bool() {
                    text += &format!("{key} = {}\n", self.keyed(3, least, most));
                }
            }
            let effects: Vec<String> = (0..self.random.usize(..3)).map(|_| self.effect()).collect();
            text += &format!("effect = [{}]\n", effects.join(", "));
        }
        text
    }

    fn options(&mut self) -> ClipOptions {
        let mut options = ClipOptions::default();
        match self.random.usize(..8) {
            0 => options.frames = Some(self.random.usize(2..40)),
            1 => options.start = between(&mut self.random, 0.0, 3.0),
            2 => options.follows_clip = true,
            3 => options.tolerance = 0.02,
            _ => {}
        }
        options
    }
}

#[test]
fn no_player_finds_a_larger_error_in_a_random_scene_than_the_one_printed() {
    let seeds = std::env::var("UNDULA_SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    let mut faults = Vec::new();
    let mut near_the_bound = 0;
    for seed in 0..seeds {
        let folder = Folder::new();
        let mut random = Rng::with_seed(seed);
        let duration = between(&mut random, 1.0, 6.0);
        let mut author = Author { random, duration, key_times: Vec::new() };
        let text = author.scene(&folder);
        let live = load(&folder.file("a.toml", &text), &[]).unwrap();
        let options = author.options();
        let report = save(&live, &folder.path("a.glb"), options.clone());
        let player = Player::open(&folder.path("a.glb"));
        assert_eq!(report.is_animated, !list(&player.json["animations"]).is_empty());

        let mut times: Vec<f64> = (0..200).map(|_| author.random.f64() * duration).collect();
        for key in &author.key_times {
            times.extend([-0.02, -1e-4, 1e-4, 0.002, 0.02].map(|offset| key + offset - options.start));
        }
        times.retain(|time| (0.0..duration).contains(time) && !player.is_in_jump(*time));
        let (gap, time) = worst_gap(&live, &player, options.start, times);
        if gap > report.error.into() || gap.is_nan() {
            let kept = folder.0.keep();
            faults.push(format!("seed {seed}: {gap} at {time} s, but {report}; {options:?}; see {}", kept.display()));
        }
        near_the_bound += u64::from(gap > 0.5 * f64::from(report.error));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    // A bound that is always far too large would pass the above.
    assert!(near_the_bound > seeds / 2, "{near_the_bound} of {seeds}");
}
