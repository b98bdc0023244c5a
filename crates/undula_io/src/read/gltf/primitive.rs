//! One primitive's geometry, plain or compressed with Draco.

use ::gltf::json::mesh::{Mode, Primitive, Semantic};
use ::gltf::json::validation::Checked;
use ::gltf::json::{Accessor, Index};
use draco_core::{DecoderBuffer, MeshDecoder};
use glam::{Vec3, Vec4};
use serde_json::Value;
use undula::mesh::{Mesh, Morph};

use super::accessor::{Numbers, full_scale};
use super::{Document, valid};
use crate::error::Fault;

pub(super) const DRACO: &str = "KHR_draco_mesh_compression";

pub(super) fn has_surface(primitive: &Primitive) -> bool {
    let is_thin =
        matches!(primitive.mode, Checked::Valid(Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip));
    !is_thin && primitive.attributes.contains_key(&Checked::Valid(Semantic::Positions))
}

impl Document<'_> {
    /// A primitive that [has a surface](has_surface).
    pub(super) fn primitive(&self, primitive: &Primitive) -> Result<Mesh, Fault> {
        let extension = primitive.extensions.as_ref().and_then(|extensions| extensions.others.get(DRACO));
        let draco = extension.map(|extension| self.decode_draco(extension)).transpose()?;
        let stated = self.get(primitive.attributes[&Checked::Valid(Semantic::Positions)], "accessor")?;
        let (indices, used) = match (&draco, primitive.indices) {
            (Some(mesh), _) => (Some(mesh.faces().as_flattened().iter().map(|point| point.0).collect()), 0..usize::MAX),
            (None, Some(indices)) => {
                let mut indices = self.indices(indices)?;
                let (first, last) =
                    (indices.iter().copied().min().unwrap_or(0), indices.iter().copied().max().unwrap_or(0));
                if u64::from(last) >= stated.count.0 {
                    return Err(undula::Error::IndexOutOfRange { index: last, count: stated.count.0 as usize }.into());
                }
                // Many primitives may share one long list of vertices, of which each uses a stretch.
                indices.iter_mut().for_each(|index| *index -= first);
                (Some(indices), first as usize..last as usize + 1)
            }
            (None, None) => (None, 0..usize::MAX),
        };
        if draco.is_none() && stated.buffer_view.is_none() && stated.sparse.is_none() {
            return Err(format!("its {} positions have no data", stated.count.0).into());
        }
        let attribute = |semantic: Semantic| -> Result<Vec<Vec4>, Fault> {
            let id = extension.and_then(|extension| extension["attributes"][semantic.to_string()].as_u64());
            let Some(&accessor) = primitive.attributes.get(&Checked::Valid(semantic)) else { return Ok(Vec::new()) };
            let numbers = match draco.as_ref().zip(id) {
                Some((mesh, id)) => self.draco_attribute(mesh, id as u32, accessor)?,
                None => self.numbers_in(accessor, used.clone())?,
            };
            Ok(numbers.padded().collect())
        };
        let offsets = |accessor: Option<Index<Accessor>>| -> Result<Vec<Vec3>, Fault> {
            let numbers = accessor.map(|accessor| self.numbers_in(accessor, used.clone())).transpose()?;
            Ok(numbers.iter().flat_map(Numbers::padded).map(Vec4::truncate).collect())
        };
        let morph = |target: &::gltf::json::mesh::MorphTarget| {
            Ok(Morph {
                positions: offsets(target.positions)?,
                normals: offsets(target.normals)?,
                tangents: offsets(target.tangents)?,
            })
        };
        let positions: Vec<Vec3> = attribute(Semantic::Positions)?.into_iter().map(Vec4::truncate).collect();
        let indices = indices.unwrap_or_else(|| (0..positions.len() as u32).collect());
        let mode = if draco.is_some() { Mode::Triangles } else { valid(primitive.mode, "primitive mode")? };
        let mut mesh = Mesh {
            positions,
            normals: attribute(Semantic::Normals)?.into_iter().map(Vec4::truncate).collect(),
            tangents: attribute(Semantic::Tangents)?,
            colors: attribute(Semantic::Colors(0))?,
            morphs: primitive.targets.iter().flatten().map(morph).collect::<Result<_, Fault>>()?,
            triangles: triangles(&indices, mode),
            ..Mesh::default()
        };
        // Sets are numbered without gaps.
        let count_from = |first: u32, semantic: fn(u32) -> Semantic| {
            (first..).take_while(|&set| primitive.attributes.contains_key(&Checked::Valid(semantic(set)))).count()
        };
        mesh.more_uvs.resize(count_from(2, Semantic::TexCoords), Vec::new());
        for (uvs, set) in mesh.uv_sets_mut().zip(0..) {
            uvs.extend(attribute(Semantic::TexCoords(set))?.iter().map(|uv| uv.truncate().truncate()));
        }
        let mut sets = Vec::new();
        for set in 0..count_from(0, Semantic::Joints).min(count_from(0, Semantic::Weights)) as u32 {
            sets.push((attribute(Semantic::Joints(set))?, attribute(Semantic::Weights(set))?));
        }
        add_influences(&mut mesh, &sets);
        Ok(mesh)
    }

    fn decode_draco(&self, extension: &Value) -> Result<draco_core::Mesh, Fault> {
        let view = extension["bufferView"].as_u64().ok_or("its Draco data has no buffer view")?;
        let mut mesh = draco_core::Mesh::new();
        let decoded =
            MeshDecoder::new().decode(&mut DecoderBuffer::new(self.view(Index::new(view as u32))?), &mut mesh);
        decoded.map_err(|error| format!("its Draco data is damaged: {error}"))?;
        Ok(mesh)
    }

    fn draco_attribute(&self, mesh: &draco_core::Mesh, id: u32, accessor: Index<Accessor>) -> Result<Numbers, Fault> {
        let attribute = mesh.attribute_by_unique_id(id).ok_or(format!("its Draco data lacks attribute {id}"))?;
        let width = usize::from(attribute.num_components()).max(1);
        let scale = full_scale(self.get(accessor, "accessor")?)?
            .filter(|_| attribute.data_type() != draco_core::DataType::Float32);
        let values = attribute
            .read_f32s(mesh.num_points(), width)
            .into_iter()
            .map(|value| value / scale.unwrap_or(1.0))
            .collect();
        Ok(Numbers { width, values })
    }
}

/// `sets` has the joints and the weights of each four influences.
fn add_influences(mesh: &mut Mesh, sets: &[(Vec<Vec4>, Vec<Vec4>)]) {
    let count = sets.iter().map(|(joints, weights)| joints.len().min(weights.len())).min().unwrap_or(0);
    mesh.more_influences.resize(sets.len().saturating_sub(1), Vec::new());
    let mut pairs = Vec::new();
    for vertex in 0..count {
        pairs.clear();
        for (joints, weights) in sets {
            pairs.extend(joints[vertex].as_u16vec4().to_array().into_iter().zip(weights[vertex].to_array()));
        }
        if !pairs.iter().any(|pair| pair.1 > 0.0) {
            // A vertex with no weights goes with the first joint that it names.
            pairs[0].1 = 1.0;
        }
        mesh.push_influences(&mut pairs);
    }
}

fn triangles(indices: &[u32], mode: Mode) -> Vec<[u32; 3]> {
    match mode {
        Mode::Triangles => indices.as_chunks().0.to_vec(),
        Mode::TriangleStrip => undula::mesh::strip_triangles(indices).collect(),
        Mode::TriangleFan => undula::mesh::fan_triangles(indices).collect(),
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => Vec::new(),
    }
}
