//! Binary glTF.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Write;

use glam::{Affine2, Vec3, Vec4};
use serde_json::{Value, json};
use undula::mesh::Mesh;

use crate::error::Fault;
use crate::model::baked::BakedPart;
use crate::model::{Alpha, Material, Texture};

// glTF's names for these are OpenGL's numbers.
const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const VERTEX_BUFFER: u32 = 34_962;
const INDEX_BUFFER: u32 = 34_963;
const NEAREST: u32 = 9728;
const LINEAR: u32 = 9729;

#[derive(Default)]
pub(crate) struct Document {
    lists: BTreeMap<&'static str, Vec<Value>>,
    bytes: Vec<u8>,
    /// By picture id.
    images: HashMap<usize, usize>,
    extensions: BTreeSet<&'static str>,
}

pub(super) fn write(parts: &[BakedPart], out: &mut impl Write) -> Result<(), Fault> {
    let mut document = Document::default();
    let node =
        |part: &BakedPart| document.primitive(part, &part.mesh).map(|primitive| document.placed(&part.name, primitive));
    let roots = parts.iter().map(node).collect::<Result<_, _>>()?;
    document.finish(roots, out)
}

impl Document {
    /// Writes the file, with these nodes at the top of its scene.
    pub(crate) fn finish(mut self, roots: Vec<usize>, out: &mut impl Write) -> Result<(), Fault> {
        // The format allows no empty list, and an empty vessel bakes to nothing.
        self.push("scenes", if roots.is_empty() { json!({}) } else { json!({ "nodes": roots }) });
        if !self.bytes.is_empty() {
            self.push("buffers", json!({ "byteLength": self.bytes.len() }));
        }
        let mut root = json!(self.lists);
        root["asset"] = json!({ "version": "2.0", "generator": "Undula" });
        root["scene"] = json!(0);
        if !self.extensions.is_empty() {
            root["extensionsUsed"] = json!(self.extensions);
        }
        let text = serde_json::to_vec(&root)?;
        let length = u32::try_from(28 + text.len().next_multiple_of(4) + self.bytes.len())
            .map_err(|_| "a GLB file holds at most 4 GB")?;
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length };
        Ok(gltf::Glb { header, json: text.into(), bin: (!self.bytes.is_empty()).then(|| self.bytes.into()) }
            .to_writer(out)?)
    }

    pub(crate) fn push(&mut self, list: &'static str, item: Value) -> usize {
        self.lists.entry(list).or_default().push(item);
        self.count(list) - 1
    }

    pub(crate) fn count(&self, list: &str) -> usize {
        self.lists.get(list).map_or(0, Vec::len)
    }

    /// Adds a node that holds only this primitive.
    pub(crate) fn placed(&mut self, name: &str, primitive: Value) -> usize {
        let mesh = self.push("meshes", json!({ "primitives": [primitive] }));
        self.push("nodes", json!({ "name": name, "mesh": mesh }))
    }

    /// Adds an accessor for a vertex attribute of `width` numbers.
    pub(crate) fn attribute(&mut self, numbers: &[f32], width: usize) -> usize {
        self.dense(numbers, width, false, Some(VERTEX_BUFFER))
    }

    /// Adds an accessor for an animation.
    pub(crate) fn numbers(&mut self, numbers: &[f32], width: usize, with_range: bool) -> usize {
        self.dense(numbers, width, with_range, None)
    }

    /// Adds an accessor for a morph target, which is sparse if that makes it smaller.
    pub(crate) fn offsets(&mut self, offsets: &[Vec3]) -> usize {
        let (mut indices, mut values): (Vec<u32>, Vec<Vec3>) =
            (0..).zip(offsets.iter().copied()).filter(|(_, offset)| *offset != Vec3::ZERO).unzip();
        if 4 * indices.len() >= 3 * offsets.len() {
            return self.dense(bytemuck::cast_slice(offsets), 3, true, Some(VERTEX_BUFFER));
        }
        // The format wants at least one.
        indices.resize(indices.len().max(1), 0);
        values.resize(indices.len(), Vec3::ZERO);
        let mut accessor = described(bytemuck::cast_slice(offsets), 3, true);
        accessor["sparse"] = json!({
            "count": indices.len(),
            "indices": { "bufferView": self.view(bytemuck::cast_slice(&indices), None), "componentType": UNSIGNED_INT },
            "values": { "bufferView": self.view(bytemuck::cast_slice(&values), None) },
        });
        self.push("accessors", accessor)
    }

    fn dense(&mut self, numbers: &[f32], width: usize, with_range: bool, target: Option<u32>) -> usize {
        let mut accessor = described(numbers, width, with_range);
        accessor["bufferView"] = json!(self.view(bytemuck::cast_slice(numbers), target));
        self.push("accessors", accessor)
    }

    fn view(&mut self, bytes: &[u8], target: Option<u32>) -> usize {
        let mut view = json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() });
        target.into_iter().for_each(|target| view["target"] = json!(target));
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    /// Adds the data of `mesh`, with the look of `part`.
    pub(crate) fn primitive(&mut self, part: &BakedPart, mesh: &Mesh) -> Result<Value, Fault> {
        // The format allows only unit normals and tangents, and colours up to 1.
        let normals: Vec<Vec3> = mesh.normals.iter().map(|normal| normal.normalize_or(Vec3::Y)).collect();
        let tangents: Vec<Vec4> =
            mesh.tangents.iter().map(|t| t.truncate().normalize_or(Vec3::X).extend(t.w.signum())).collect();
        let [colors, flat_colors] =
            [&mesh.colors, &part.flat_colors].map(|list| list.iter().map(|color| color.saturate()).collect::<Vec<_>>());
        let lists: [(&str, &[f32], usize); 6] = [
            ("NORMAL", bytemuck::cast_slice(&normals), 3),
            ("TANGENT", bytemuck::cast_slice(&tangents), 4),
            ("TEXCOORD_0", bytemuck::cast_slice(if mesh.uvs.is_empty() { &mesh.second_uvs } else { &mesh.uvs }), 2),
            ("TEXCOORD_1", bytemuck::cast_slice(&mesh.second_uvs), 2),
            ("COLOR_0", bytemuck::cast_slice(&colors), 4),
            ("COLOR_1", bytemuck::cast_slice(&flat_colors), 4),
        ];
        let mut attributes =
            json!({ "POSITION": self.dense(bytemuck::cast_slice(&mesh.positions), 3, true, Some(VERTEX_BUFFER)) });
        for (semantic, numbers, width) in lists.into_iter().filter(|list| !list.1.is_empty()) {
            attributes[semantic] = json!(self.attribute(numbers, width));
        }
        let view = self.view(bytemuck::cast_slice(&mesh.triangles), Some(INDEX_BUFFER));
        let indices = self.push("accessors", json!({ "bufferView": view, "componentType": UNSIGNED_INT, "count": 3 * mesh.triangles.len(), "type": "SCALAR" }));
        let material = self.material(&part.material, [!mesh.uvs.is_empty(), !mesh.second_uvs.is_empty()])?;
        Ok(json!({ "attributes": attributes, "indices": indices, "material": material }))
    }

    fn material(&mut self, material: &Material, has_uvs: [bool; 2]) -> Result<usize, Fault> {
        let strength = material.emission.max_element().max(1.0);
        let mut out = json!({
            "pbrMetallicRoughness": {
                "baseColorFactor": Vec4::from(material.color.0).saturate().to_array(),
                "metallicFactor": material.metallic,
                "roughnessFactor": material.roughness,
            },
            "emissiveFactor": (material.emission / strength).to_array(),
            "doubleSided": material.double_sided,
        });
        match material.alpha {
            Alpha::Opaque => {}
            Alpha::Blend => out["alphaMode"] = json!("BLEND"),
            Alpha::Mask(cutoff) => (out["alphaMode"], out["alphaCutoff"]) = (json!("MASK"), json!(cutoff)),
        }
        if material.unlit {
            self.extend(&mut out, "KHR_materials_unlit", json!({}));
        }
        if strength > 1.0 {
            self.extend(&mut out, "KHR_materials_emissive_strength", json!({ "emissiveStrength": strength }));
        }
        let slots = [
            (&material.texture, true, "baseColorTexture"),
            (&material.metallic_roughness, true, "metallicRoughnessTexture"),
            (&material.normal_map, false, "normalTexture"),
            (&material.occlusion, false, "occlusionTexture"),
            (&material.emission_texture, false, "emissiveTexture"),
        ];
        for (texture, is_pbr, key) in slots {
            if let Some(texture) = texture.as_ref().filter(|texture| has_uvs[usize::from(texture.second_uvs)]) {
                let owner = if is_pbr { &mut out["pbrMetallicRoughness"] } else { &mut out };
                owner[key] = self.texture(texture, material.uv_transform)?;
            }
        }
        Ok(self.push("materials", out))
    }

    fn texture(&mut self, texture: &Texture, uv_transform: Affine2) -> Result<Value, Fault> {
        if !self.images.contains_key(&texture.picture.id()) {
            let (bytes, media_type) = texture.picture.encoded()?;
            let view = self.view(&bytes, None);
            let image = self.push("images", json!({ "bufferView": view, "mimeType": media_type }));
            self.images.insert(texture.picture.id(), image);
        }
        let filter = if texture.nearest { NEAREST } else { LINEAR };
        let sampler = self.push(
            "samplers",
            json!({ "wrapS": texture.wrap[0] as u32, "wrapT": texture.wrap[1] as u32, "magFilter": filter }),
        );
        let index = self.push("textures", json!({ "source": self.images[&texture.picture.id()], "sampler": sampler }));
        let mut info = json!({ "index": index, "texCoord": u8::from(texture.second_uvs) });
        if uv_transform != Affine2::IDENTITY {
            let (scale, angle, offset) = uv_transform.to_scale_angle_translation();
            self.extend(
                &mut info,
                "KHR_texture_transform",
                json!({ "scale": scale.to_array(), "rotation": -angle, "offset": offset.to_array() }),
            );
        }
        Ok(info)
    }

    fn extend(&mut self, owner: &mut Value, extension: &'static str, contents: Value) {
        self.extensions.insert(extension);
        owner["extensions"][extension] = contents;
    }
}

/// An accessor for these numbers, with no place yet.
fn described(numbers: &[f32], width: usize, with_range: bool) -> Value {
    let kind = if width == 1 { "SCALAR".to_owned() } else { format!("VEC{width}") };
    let mut accessor = json!({ "componentType": FLOAT, "count": numbers.len() / width, "type": kind });
    if with_range {
        let extremes = |pick: fn(f32, f32) -> f32| {
            (0..width).map(|i| numbers.iter().copied().skip(i).step_by(width).reduce(pick)).collect::<Vec<_>>()
        };
        (accessor["min"], accessor["max"]) = (json!(extremes(f32::min)), json!(extremes(f32::max)));
    }
    accessor
}
