//! Plays a GLB in `f64`. It is written from the glTF specification, and shares no code with Undula's reader.

use std::path::Path;

use serde_json::Value;
use undula::glam::{DMat4, DQuat, DVec3, DVec4};

pub struct Player {
    pub json: Value,
    binary: Vec<u8>,
    /// The numbers of each accessor.
    numbers: Vec<Vec<f64>>,
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn index(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

impl Player {
    pub fn open(path: &Path) -> Self {
        let bytes = std::fs::read(path).unwrap();
        let json_end = 20 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
        let json = serde_json::from_slice(&bytes[20..json_end]).unwrap();
        let mut player = Player { json, binary: bytes[json_end + 8..].to_vec(), numbers: Vec::new() };
        player.numbers = list(&player.json["accessors"]).iter().map(|accessor| player.decode(accessor)).collect();
        player
    }

    /// The bytes of a buffer view.
    pub fn view(&self, view: &Value) -> &[u8] {
        let view = &self.json["bufferViews"][index(view)];
        assert!(view["byteStride"].is_null());
        &self.binary[view["byteOffset"].as_u64().unwrap_or(0) as usize..][..index(&view["byteLength"])]
    }

    /// `count` numbers, from where an accessor or a piece of a sparse one points.
    fn read(&self, source: &Value, component_type: &Value, count: usize) -> Vec<f64> {
        let bytes = &self.view(&source["bufferView"])[source["byteOffset"].as_u64().unwrap_or(0) as usize..];
        let number = |i: usize| match index(component_type) {
            5121 => f64::from(bytes[i]),
            5123 => f64::from(u16::from_le_bytes(bytes[2 * i..][..2].try_into().unwrap())),
            5125 => f64::from(u32::from_le_bytes(bytes[4 * i..][..4].try_into().unwrap())),
            5126 => f64::from(f32::from_le_bytes(bytes[4 * i..][..4].try_into().unwrap())),
            other => panic!("component type {other}"),
        };
        (0..count).map(number).collect()
    }

    fn decode(&self, accessor: &Value) -> Vec<f64> {
        let width = match accessor["type"].as_str().unwrap() {
            "SCALAR" => 1,
            "MAT4" => 16,
            vector => vector[3..].parse().unwrap(),
        };
        let mut numbers = vec![0.0; width * index(&accessor["count"])];
        if accessor.get("bufferView").is_some() {
            numbers = self.read(accessor, &accessor["componentType"], numbers.len());
        }
        if let Some(sparse) = accessor.get("sparse") {
            let count = index(&sparse["count"]);
            let places = self.read(&sparse["indices"], &sparse["indices"]["componentType"], count);
            let values = self.read(&sparse["values"], &accessor["componentType"], count * width);
            for (place, value) in places.iter().zip(values.chunks(width)) {
                numbers[*place as usize * width..][..width].copy_from_slice(value);
            }
        }
        numbers
    }

    pub fn accessor(&self, accessor: &Value) -> &[f64] {
        &self.numbers[index(accessor)]
    }

    /// The names in one of the file's lists.
    pub fn names(&self, of: &str) -> Vec<&str> {
        list(&self.json[of]).iter().filter_map(|entry| entry["name"].as_str()).collect()
    }

    /// A sampler's value. Outside its keys, the first and the last hold.
    fn sample(&self, sampler: &Value, is_rotation: bool, time: f64) -> Vec<f64> {
        let times = self.accessor(&sampler["input"]);
        let output = self.accessor(&sampler["output"]);
        let interpolation = sampler["interpolation"].as_str().unwrap_or("LINEAR");
        assert!(times.is_sorted_by(|earlier, later| earlier < later), "times must rise");
        let stride = output.len() / times.len();
        // A cubic key is a tangent in, a value and a tangent out.
        let width = if interpolation == "CUBICSPLINE" { stride / 3 } else { stride };
        let piece = |key: usize, piece: usize| &output[key * stride + piece * width..][..width];
        let value = |key: usize| piece(key, usize::from(interpolation == "CUBICSPLINE"));
        let next = times.partition_point(|&key| key <= time);
        if next == 0 || next == times.len() || interpolation == "STEP" {
            return value(next.saturating_sub(1)).to_vec();
        }
        let span = times[next] - times[next - 1];
        let t = (time - times[next - 1]) / span;
        let from = value(next - 1);
        let to = value(next);
        if interpolation == "CUBICSPLINE" {
            let hermite = |i: usize| {
                (2.0 * t.powi(3) - 3.0 * t * t + 1.0) * from[i]
                    + span * (t.powi(3) - 2.0 * t * t + t) * piece(next - 1, 2)[i]
                    + (3.0 * t * t - 2.0 * t.powi(3)) * to[i]
                    + span * (t.powi(3) - t * t) * piece(next, 0)[i]
            };
            return (0..width).map(hermite).collect();
        }
        if is_rotation {
            let [from, to] = [from, to].map(|turn| DQuat::from_slice(turn).normalize());
            return from.slerp(to, t).to_array().to_vec();
        }
        from.iter().zip(to).map(|(from, to)| from + (to - from) * t).collect()
    }

    /// Whether a time lies in a jump. No two keys may be at one time, so that takes a few steps of an `f32`.
    pub fn is_in_jump(&self, time: f64) -> bool {
        let is_near = |key: f64| (key - time).abs() < 2e-6 * time.max(1.0);
        let mut samplers = list(&self.json["animations"][0]["samplers"]).iter();
        samplers.any(|sampler| self.accessor(&sampler["input"]).iter().filter(|&&key| is_near(key)).count() > 1)
    }

    /// A node's property while the animation plays.
    fn property(&self, animation: &Value, node: usize, path: &str, time: f64) -> Option<Vec<f64>> {
        for channel in list(&animation["channels"]) {
            if channel["target"]["node"] == node && channel["target"]["path"] == path {
                let sampler = &animation["samplers"][index(&channel["sampler"])];
                return Some(self.sample(sampler, path == "rotation", time));
            }
        }
        let at_rest = self.json["nodes"][node].get(path)?;
        Some(list(at_rest).iter().map(|number| number.as_f64().unwrap()).collect())
    }

    /// Every vertex in the world, node by node down the tree, at `time` in one of the animations.
    pub fn positions(&self, animation: usize, time: f64) -> Vec<DVec3> {
        let animation = &self.json["animations"][animation];
        let mut transforms = vec![DMat4::IDENTITY; list(&self.json["nodes"]).len()];
        let mut order = Vec::new();
        let roots = list(&self.json["scenes"][0]["nodes"]).iter().rev();
        let mut waiting: Vec<(usize, DMat4)> = roots.map(|root| (index(root), DMat4::IDENTITY)).collect();
        while let Some((node, parent)) = waiting.pop() {
            assert!(self.json["nodes"][node]["matrix"].is_null());
            let property = |path| self.property(animation, node, path, time);
            let local = DMat4::from_scale_rotation_translation(
                property("scale").map_or(DVec3::ONE, |scale| DVec3::from_slice(&scale)),
                property("rotation").map_or(DQuat::IDENTITY, |turn| DQuat::from_slice(&turn).normalize()),
                property("translation").map_or(DVec3::ZERO, |place| DVec3::from_slice(&place)),
            );
            transforms[node] = parent * local;
            order.push(node);
            for child in list(&self.json["nodes"][node]["children"]).iter().rev() {
                waiting.push((index(child), transforms[node]));
            }
        }

        let mut positions = Vec::new();
        for node in order {
            let Some(mesh) = self.json["nodes"][node].get("mesh") else { continue };
            let weights = self.property(animation, node, "weights", time).unwrap_or_default();
            for primitive in list(&self.json["meshes"][index(mesh)]["primitives"]) {
                let points = self.morphed(primitive, &weights);
                match self.json["nodes"][node].get("skin") {
                    Some(skin) => positions.extend(self.skinned(&points, primitive, index(skin), &transforms)),
                    None => positions.extend(points.iter().map(|&point| transforms[node].transform_point3(point))),
                }
            }
        }
        positions
    }

    fn morphed(&self, primitive: &Value, weights: &[f64]) -> Vec<DVec3> {
        let mut numbers = self.accessor(&primitive["attributes"]["POSITION"]).to_vec();
        for (target, &weight) in list(&primitive["targets"]).iter().zip(weights) {
            if weight != 0.0 {
                for (number, offset) in numbers.iter_mut().zip(self.accessor(&target["POSITION"])) {
                    *number += weight * offset;
                }
            }
        }
        numbers.chunks(3).map(DVec3::from_slice).collect()
    }

    fn skinned(&self, points: &[DVec3], primitive: &Value, skin: usize, transforms: &[DMat4]) -> Vec<DVec3> {
        let skin = &self.json["skins"][skin];
        let binds = self.accessor(&skin["inverseBindMatrices"]);
        let attributes = &primitive["attributes"];
        let mut moved = vec![DVec4::ZERO; points.len()];
        for set in 0.. {
            let Some(joints) = attributes.get(format!("JOINTS_{set}")) else { break };
            let weights = self.accessor(&attributes[format!("WEIGHTS_{set}")]);
            for (slot, &joint) in self.accessor(joints).iter().enumerate() {
                let joint = joint as usize;
                let matrix = transforms[index(&skin["joints"][joint])] * DMat4::from_cols_slice(&binds[16 * joint..]);
                moved[slot / 4] += weights[slot] * (matrix * points[slot / 4].extend(1.0));
            }
        }
        moved.into_iter().map(DVec4::truncate).collect()
    }
}
