//! Builds the glTF files that tests read.

use base64::Engine;
use serde_json::{Value, json};
use undula::glam::{Affine3A, Vec3};
use undula::mesh::Mesh;

use crate::{Folder, baked, scene};

pub struct GltfFile {
    pub json: Value,
}

pub fn data_uri(media_type: &str, bytes: &[u8]) -> String {
    format!("data:{media_type};base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes))
}

/// A built-in shape, with no edge longer than `max_edge`, and then transformed.
pub fn shape(name: &str, max_edge: f32, transform: Affine3A) -> Mesh {
    let mut mesh = baked(&scene(&format!("[[object]]\nshape = '{name}'\nmax_edge = {max_edge}")), 0.0);
    mesh.transform(transform);
    mesh
}

/// A rectangle from `corner`, in `rows` strips along `up`.
pub fn strip(corner: Vec3, across: Vec3, up: Vec3, rows: u32) -> Mesh {
    let mut mesh = Mesh::default();
    for row in 0..=rows {
        let left = corner + up * row as f32 / rows as f32;
        mesh.positions.extend([left, left + across]);
        if row < rows {
            mesh.triangles.extend([[0, 1, 3], [0, 3, 2]].map(|corners| corners.map(|corner| corner + 2 * row)));
        }
    }
    mesh
}

impl GltfFile {
    pub fn new() -> Self {
        GltfFile { json: json!({ "asset": { "version": "2.0" } }) }
    }

    /// A file with a named node for each mesh.
    pub fn of_parts(parts: &[(&str, &Mesh)]) -> Self {
        let mut file = Self::new();
        for (name, mesh) in parts {
            let mesh = file.mesh(mesh);
            file.push("nodes", json!({ "name": name, "mesh": mesh }));
        }
        file
    }

    /// Adds to one of the file's lists, and returns the index.
    pub fn push(&mut self, list: &str, entry: Value) -> usize {
        if self.json[list].is_null() {
            self.json[list] = json!([]);
        }
        let entries = self.json[list].as_array_mut().unwrap();
        entries.push(entry);
        entries.len() - 1
    }

    /// Adds an accessor, for which `fields` gives the type and count.
    pub fn accessor(&mut self, bytes: &[u8], mut fields: Value) -> usize {
        let uri = data_uri("application/octet-stream", bytes);
        let buffer = self.push("buffers", json!({ "byteLength": bytes.len(), "uri": uri }));
        fields["bufferView"] = self.push("bufferViews", json!({ "buffer": buffer, "byteLength": bytes.len() })).into();
        self.push("accessors", fields)
    }

    pub fn floats(&mut self, numbers: &[f32], width: usize) -> usize {
        let kind = ["SCALAR", "VEC2", "VEC3", "VEC4"][width - 1];
        let fields = json!({ "componentType": 5126, "type": kind, "count": numbers.len() / width });
        self.accessor(bytemuck::cast_slice(numbers), fields)
    }

    /// Adds a mesh of one primitive.
    pub fn mesh(&mut self, mesh: &Mesh) -> usize {
        let mut attributes = json!({ "POSITION": self.floats(bytemuck::cast_slice(&mesh.positions), 3) });
        if !mesh.normals.is_empty() {
            attributes["NORMAL"] = self.floats(bytemuck::cast_slice(&mesh.normals), 3).into();
        }
        if !mesh.uvs.is_empty() {
            attributes["TEXCOORD_0"] = self.floats(bytemuck::cast_slice(&mesh.uvs), 2).into();
        }
        let fields = json!({ "componentType": 5125, "type": "SCALAR", "count": 3 * mesh.triangles.len() });
        let indices = self.accessor(bytemuck::cast_slice(&mesh.triangles), fields);
        self.push("meshes", json!({ "primitives": [{ "attributes": attributes, "indices": indices }] }))
    }

    pub fn primitive(&mut self, mesh: usize) -> &mut Value {
        &mut self.json["meshes"][mesh]["primitives"][0]
    }

    /// Gives a mesh one more set of joints and weights, four of each for a vertex.
    pub fn add_influences(&mut self, mesh: usize, set: usize, joints: &[u8], weights: &[f32]) {
        let joints = self.accessor(joints, json!({ "componentType": 5121, "type": "VEC4", "count": joints.len() / 4 }));
        let weights = self.floats(weights, 4);
        let attributes = &mut self.primitive(mesh)["attributes"];
        attributes[format!("JOINTS_{set}")] = joints.into();
        attributes[format!("WEIGHTS_{set}")] = weights.into();
    }

    /// Adds a clip with no channels.
    pub fn clip(&mut self, name: &str) {
        self.push("animations", json!({ "name": name, "channels": [], "samplers": [] }));
    }

    /// Adds a channel to the last clip.
    pub fn channel(&mut self, node: usize, path: &str, interpolation: &str, times: &[f32], values: &[f32]) {
        let width = match path {
            "rotation" => 4,
            "weights" => 1,
            _ => 3,
        };
        let sampler = json!({
            "input": self.floats(times, 1),
            "output": self.floats(values, width),
            "interpolation": interpolation,
        });
        let clip = self.json["animations"].as_array_mut().unwrap().last_mut().unwrap();
        let channel =
            json!({ "sampler": clip["samplers"].as_array().unwrap().len(), "target": { "node": node, "path": path } });
        clip["samplers"].as_array_mut().unwrap().push(sampler);
        clip["channels"].as_array_mut().unwrap().push(channel);
    }

    /// Adds a texture, with its image.
    pub fn texture(&mut self, media_type: &str, bytes: &[u8]) -> usize {
        let image = self.push("images", json!({ "uri": data_uri(media_type, bytes) }));
        self.push("textures", json!({ "source": image }))
    }

    pub fn save(&self, folder: &Folder, name: &str) -> std::path::PathBuf {
        folder.file(name, self.json.to_string())
    }
}
