//! Quantized UVs. Their true range is kept in the texture transforms of their material.

use std::collections::HashMap;

use ::gltf::json::accessor::ComponentType;
use ::gltf::json::mesh::{Primitive, Semantic};
use ::gltf::json::validation::Checked;
use glam::Affine2;
use undula::mesh::Mesh;

use super::Document;
use crate::model::Material;
use crate::model::gltf_source::{retain_texture_infos, set_uv_transform, uv_set, uv_transform};

pub(super) const QUANTIZATION: &str = "KHR_mesh_quantization";

/// The materials that go with dequantized UVs, by the index of the original and the UV sets that were changed.
#[derive(Default)]
pub(super) struct Dequantized(HashMap<(usize, Vec<usize>), Material>);

impl Dequantized {
    /// Gives a primitive's quantized UVs their true values, which effects' maps and other formats need. Returns the
    /// material that lays its textures on them as before.
    pub(super) fn apply(
        &mut self,
        document: &Document,
        primitive: &Primitive,
        mesh: &mut Mesh,
        material: &Material,
    ) -> Material {
        let (Some(index), Some(source)) = (primitive.material, &material.source) else { return material.clone() };
        let mut transforms = HashMap::<usize, Affine2>::new();
        for (set, uvs) in mesh.uv_sets_mut().enumerate().filter(|&(set, _)| is_quantized(document, primitive, set)) {
            let texture = material.textures().find(|texture| texture.uv_set == set);
            let Some(transform) = texture.map(|texture| texture.transform) else { continue };
            if transform != Affine2::IDENTITY && transform.inverse().is_finite() {
                for uv in uvs {
                    *uv = transform.transform_point2(*uv);
                }
                transforms.insert(set, transform);
            }
        }
        if transforms.is_empty() {
            return material.clone();
        }
        let mut sets: Vec<usize> = transforms.keys().copied().collect();
        sets.sort_unstable();
        let rewritten = || {
            let mut json = source.json.clone();
            retain_texture_infos(&mut json, &mut |info| {
                if let Some(&applied) = transforms.get(&uv_set(info)) {
                    let own = uv_transform(info);
                    set_uv_transform(info, if own == applied { Affine2::IDENTITY } else { own * applied.inverse() });
                }
                true
            });
            super::material::material(json, &source.file)
        };
        self.0.entry((index.value(), sets)).or_insert_with(rewritten).clone()
    }
}

fn is_quantized(document: &Document, primitive: &Primitive, set: usize) -> bool {
    let index = primitive.attributes.get(&Checked::Valid(Semantic::TexCoords(set as u32)));
    let accessor = index.and_then(|&index| document.root.get(index));
    let is_whole = accessor.is_some_and(
        |accessor| !matches!(accessor.component_type, Checked::Valid(component) if component.0 == ComponentType::F32),
    );
    is_whole
        && document
            .root
            .extensions_used
            .iter()
            .chain(&document.root.extensions_required)
            .any(|name| name == QUANTIZATION)
}
