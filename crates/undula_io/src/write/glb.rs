//! Binary glTF.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Write;

use glam::{Affine2, Vec3, Vec4};
use serde_json::{Value, json};

use crate::BakedPart;
use crate::error::Fault;
use crate::model::{Alpha, Material, Texture};

// glTF's names for these are OpenGL's numbers.
const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const VERTEX_BUFFER: u32 = 34_962;
const INDEX_BUFFER: u32 = 34_963;
const NEAREST: u32 = 9728;
const LINEAR: u32 = 9729;

#[derive(Default)]
struct Document {
    lists: BTreeMap<&'static str, Vec<Value>>,
    bytes: Vec<u8>,
    /// By picture id.
    images: HashMap<usize, usize>,
    extensions: BTreeSet<&'static str>,
}

pub(super) fn write(parts: &[BakedPart], out: &mut impl Write) -> Result<(), Fault> {
    let mut document = Document::default();
    let nodes = parts.iter().map(|part| document.part(part)).collect::<Result<Vec<_>, _>>()?;
    // The format allows no empty list, and an empty vessel bakes to nothing.
    document.push("scenes", if nodes.is_empty() { json!({}) } else { json!({ "nodes": nodes }) });
    if !nodes.is_empty() {
        document.push("buffers", json!({ "byteLength": document.bytes.len() }));
    }
    let mut root = json!(document.lists);
    root["asset"] = json!({ "version": "2.0", "generator": "Undula" });
    root["scene"] = json!(0);
    if !document.extensions.is_empty() {
        root["extensionsUsed"] = json!(document.extensions);
    }
    let text = serde_json::to_vec(&root)?;
    let length = u32::try_from(28 + text.len().next_multiple_of(4) + document.bytes.len())
        .map_err(|_| "a GLB file holds at most 4 GB")?;
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length };
    Ok(gltf::Glb { header, json: text.into(), bin: (!nodes.is_empty()).then(|| document.bytes.into()) }
        .to_writer(out)?)
}

impl Document {
    fn push(&mut self, list: &'static str, item: Value) -> usize {
        let list = self.lists.entry(list).or_default();
        list.push(item);
        list.len() - 1
    }

    fn view(&mut self, bytes: &[u8], target: Option<u32>) -> usize {
        let mut view = json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() });
        target.into_iter().for_each(|target| view["target"] = json!(target));
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    /// Adds a part, and returns its node.
    fn part(&mut self, BakedPart { name, mesh, material, .. }: &BakedPart) -> Result<usize, Fault> {
        // The format allows only unit normals and tangents, and colours up to 1.
        let normals: Vec<Vec3> = mesh.normals.iter().map(|normal| normal.normalize_or(Vec3::Y)).collect();
        let tangents: Vec<Vec4> =
            mesh.tangents.iter().map(|t| t.truncate().normalize_or(Vec3::X).extend(t.w.signum())).collect();
        let colors: Vec<Vec4> = mesh.colors.iter().map(|color| color.saturate()).collect();
        let lists: [(&str, &[u8], usize); 6] = [
            ("POSITION", bytemuck::cast_slice(&mesh.positions), 3),
            ("NORMAL", bytemuck::cast_slice(&normals), 3),
            ("TANGENT", bytemuck::cast_slice(&tangents), 4),
            ("TEXCOORD_0", bytemuck::cast_slice(&mesh.uvs), 2),
            ("TEXCOORD_1", bytemuck::cast_slice(&mesh.second_uvs), 2),
            ("COLOR_0", bytemuck::cast_slice(&colors), 4),
        ];
        let mut attributes = json!({});
        for (semantic, bytes, width) in lists.into_iter().filter(|list| !list.1.is_empty()) {
            let view = self.view(bytes, Some(VERTEX_BUFFER));
            let mut accessor = json!({ "bufferView": view, "componentType": FLOAT, "count": mesh.positions.len(), "type": format!("VEC{width}") });
            if semantic == "POSITION" {
                let bounds = mesh.bounds();
                (accessor["min"], accessor["max"]) = (json!(bounds.min.to_array()), json!(bounds.max.to_array()));
            }
            attributes[semantic] = json!(self.push("accessors", accessor));
        }
        let view = self.view(bytemuck::cast_slice(&mesh.triangles), Some(INDEX_BUFFER));
        let indices = self.push("accessors", json!({ "bufferView": view, "componentType": UNSIGNED_INT, "count": 3 * mesh.triangles.len(), "type": "SCALAR" }));
        let material = self.material(material, [!mesh.uvs.is_empty(), !mesh.second_uvs.is_empty()])?;
        let mesh = self.push(
            "meshes",
            json!({ "primitives": [{ "attributes": attributes, "indices": indices, "material": material }] }),
        );
        Ok(self.push("nodes", json!({ "name": name, "mesh": mesh })))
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
