//! Meshes, their primitives and their morph targets.

use std::collections::HashMap;

use glam::{Vec3, Vec4};
use serde_json::{Value, json};
use undula::mesh::{Mesh, Morph};

use super::Document;
use crate::bake::BakedPart;
use crate::error::Fault;
use crate::model::gltf_source::{member, set_or_remove};

/// The accessors of one morph target of one primitive.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    positions: usize,
    normals: Option<usize>,
    tangents: Option<usize>,
    /// Whether any offset is not zero.
    pub(crate) moves: bool,
}

impl Target {
    pub(crate) fn to_json(self) -> Value {
        let mut target = json!({ "POSITION": self.positions });
        set_or_remove(&mut target, "NORMAL", self.normals.map(Into::into));
        set_or_remove(&mut target, "TANGENT", self.tangents.map(Into::into));
        target
    }
}

/// The indices of the parts that make up each of a file's meshes: those with one node and one skin.
pub(crate) fn group_by_node(parts: &[BakedPart], skin: impl Fn(&BakedPart) -> Option<usize>) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut places = HashMap::new();
    for (index, part) in parts.iter().enumerate() {
        let place = *places.entry((part.node, skin(part))).or_insert(groups.len());
        groups.resize(groups.len().max(place + 1), Vec::new());
        groups[place].push(index);
    }
    groups
}

impl Document {
    /// Adds a mesh that is named as that of `part`. `target_names` replace any that its file gave it.
    pub(crate) fn mesh(
        &mut self,
        part: &BakedPart,
        primitives: Vec<Value>,
        target_names: Option<Vec<String>>,
    ) -> usize {
        let name = part.info.as_ref().and_then(|info| info.name.as_deref()).unwrap_or(&part.name);
        let mut extras = part.info.as_ref().and_then(|info| info.extras.clone()).unwrap_or_default();
        let mut entry = json!({ "name": name });
        let target_count = primitives[0]["targets"].as_array().map_or(0, Vec::len);
        if let Some(names) = target_names {
            *member(&mut extras, "targetNames") = json!(names);
            // Where nothing plays the frames, the first one shows.
            entry["weights"] = (0..target_count).map(|frame| f32::from(frame == 0)).collect();
        } else if target_count == 0 {
            set_or_remove(&mut extras, "targetNames", None);
        }
        if !extras.is_null() && extras != json!({}) {
            entry["extras"] = extras;
        }
        entry["primitives"] = primitives.into();
        self.push("meshes", entry)
    }

    /// Adds the vertices and triangles of `mesh`, with the colours and the material of `part`.
    pub(crate) fn primitive(&mut self, part: &BakedPart, mesh: &Mesh) -> Result<Value, Fault> {
        let mut attributes = json!({ "POSITION": self.positions(&mesh.positions)? });
        let mut add = |document: &mut Document, name: &str, numbers: &[f32], width: usize| {
            if !numbers.is_empty() {
                attributes[name] = json!(document.attribute(numbers, width)?);
            }
            Ok::<(), Fault>(())
        };
        // The format allows only unit normals and tangents, and colours up to 1.
        let normals: Vec<Vec3> = mesh.normals.iter().map(|normal| normal.normalize_or(Vec3::Y)).collect();
        add(self, "NORMAL", bytemuck::cast_slice(&normals), 3)?;
        let unit = |tangent: &Vec4| tangent.truncate().normalize_or(Vec3::X).extend(tangent.w.signum());
        add(self, "TANGENT", bytemuck::cast_slice(&mesh.tangents.iter().map(unit).collect::<Vec<_>>()), 4)?;
        for (name, colors) in [("COLOR_0", &part.mesh.colors), ("COLOR_1", &part.flat_colors)] {
            add(self, name, bytemuck::cast_slice(&colors.iter().map(|color| color.saturate()).collect::<Vec<_>>()), 4)?;
        }
        let uv_sets: Vec<_> = mesh.uv_sets().collect();
        for set in 0..uv_sets.len() {
            // Sets are numbered without gaps, so a later one stands in for one that is missing.
            if let Some(uvs) = uv_sets[set..].iter().find(|uvs| !uvs.is_empty()) {
                add(self, &format!("TEXCOORD_{set}"), bytemuck::cast_slice(uvs), 2)?;
            }
        }
        for (set, influences) in mesh.influence_sets().enumerate() {
            let weights: Vec<f32> = influences.iter().flat_map(|influence| influence.weights).collect();
            add(self, &format!("WEIGHTS_{set}"), &weights, 4)?;
        }
        for (set, influences) in mesh.influence_sets().enumerate() {
            let joints: Vec<[u16; 4]> = influences.iter().map(|influence| influence.joints).collect();
            attributes[format!("JOINTS_{set}")] = json!(self.joints(&joints)?);
        }
        let has_uvs: Vec<bool> = uv_sets.iter().map(|uvs| !uvs.is_empty()).collect();
        let material = self.material(&part.material, &has_uvs)?;
        Ok(json!({ "attributes": attributes, "indices": self.indices(&mesh.triangles)?, "material": material }))
    }

    /// Adds a morph target for a mesh of `vertex_count` vertices.
    pub(crate) fn target(&mut self, morph: &Morph, vertex_count: usize) -> Result<Target, Fault> {
        let mut optional = |offsets: &[Vec3]| (!offsets.is_empty()).then(|| self.offsets(offsets)).transpose();
        let normals = optional(&morph.normals)?;
        let tangents = optional(&morph.tangents)?;
        let positions = match optional(&morph.positions)? {
            Some(positions) => positions,
            None => self.offsets(&vec![Vec3::ZERO; vertex_count])?,
        };
        let moves = morph.positions.iter().chain(&morph.normals).any(|&offset| offset != Vec3::ZERO);
        Ok(Target { positions, normals, tangents, moves })
    }
}
