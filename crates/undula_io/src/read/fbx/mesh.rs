//! An FBX mesh as parts, one for each material.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use undula::mesh::{Mesh, Morph, triangulate};
use undula::param::Rgba;

use super::{named, vec3};
use crate::error::Fault;
use crate::model::{Material, MeshInfo, Part};

pub(super) fn skin_deformer(mesh: &ufbx::Mesh) -> Option<&ufbx::SkinDeformer> {
    (&mesh.skin_deformers).into_iter().find(|skin| !skin.weights.is_empty())
}

pub(super) fn weights_of(skin: &ufbx::SkinDeformer, vertex: usize) -> &[ufbx::SkinWeight] {
    let Some(entry) = skin.vertices.get(vertex) else { return &[] };
    &skin.weights.as_ref()[entry.weight_begin as usize..][..entry.num_weights as usize]
}

/// One for each morph target.
pub(super) fn blend_channels(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::BlendChannel> {
    mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels)
}

/// Each part, after the slot of its material.
pub(super) fn parts(source: &ufbx::Mesh) -> Result<Vec<(usize, Part)>, Fault> {
    let morph_names = blend_channels(source).map(|channel| channel.element.name.to_string());
    let extras = (!source.blend_deformers.is_empty())
        .then(|| serde_json::json!({ "targetNames": morph_names.collect::<Vec<_>>() }));
    let info = Arc::new(MeshInfo { name: named(&source.element), extras });
    let mut parts = Vec::new();
    for faces in source.material_parts.iter().filter(|faces| faces.num_triangles > 0) {
        let mesh = mesh(source, &faces.face_indices);
        let material = Material::plain(&mesh);
        parts.push((faces.index as usize, Part { info: Some(info.clone()), ..Part::new(mesh, material)? }));
    }
    Ok(parts)
}

fn mesh(source: &ufbx::Mesh, faces: &[u32]) -> Mesh {
    let mut mesh = Mesh::default();
    // FBX keeps attributes for each corner of a face. This has, for each vertex here, a corner that it stands for.
    let mut corners: Vec<usize> = Vec::new();
    let mut known = HashMap::<Vec<u64>, u32>::new();
    let mut polygon = Vec::new();
    for face in faces.iter().map(|&face| source.faces[face as usize]) {
        polygon.clear();
        for corner in (face.index_begin as usize..).take(face.num_indices as usize) {
            polygon.push(*known.entry(corner_key(source, corner)).or_insert_with(|| {
                corners.push(corner);
                mesh.positions.push(vec3(source.vertex_position[corner]));
                corners.len() as u32 - 1
            }));
        }
        triangulate(&polygon, &mesh.positions, &mut mesh.triangles);
    }

    if source.vertex_normal.exists {
        mesh.normals = corners.iter().map(|&corner| vec3(source.vertex_normal[corner])).collect();
    }
    mesh.more_uvs.resize(source.uv_sets.len().saturating_sub(2), Vec::new());
    for (uvs, set) in mesh.uv_sets_mut().zip(source.uv_sets.iter().filter(|set| set.vertex_uv.exists)) {
        // V runs up the picture in FBX.
        uvs.extend(
            corners.iter().map(|&corner| set.vertex_uv[corner]).map(|uv| Vec2::new(uv.x as f32, 1.0 - uv.y as f32)),
        );
    }
    if source.vertex_color.exists {
        for color in corners.iter().map(|&corner| source.vertex_color[corner]) {
            mesh.colors.push(Rgba::from_srgb([color.x, color.y, color.z, color.w].map(|c| c as f32)).0.into());
        }
    }
    let vertices: Vec<usize> = corners.iter().map(|&corner| source.vertex_indices[corner] as usize).collect();
    if let Some(skin) = skin_deformer(source) {
        add_skin(&mut mesh, skin, &vertices);
    }
    for channel in blend_channels(source) {
        mesh.morphs.push(channel.target_shape.as_ref().map_or_else(Morph::default, |shape| morph(shape, &vertices)));
    }
    mesh
}

/// Equal for corners that can share a vertex.
fn corner_key(source: &ufbx::Mesh, corner: usize) -> Vec<u64> {
    let mut numbers = vec![f64::from(source.vertex_indices[corner])];
    if source.vertex_normal.exists {
        let normal = source.vertex_normal[corner];
        numbers.extend([normal.x, normal.y, normal.z]);
    }
    for set in source.uv_sets.iter().filter(|set| set.vertex_uv.exists) {
        numbers.extend([set.vertex_uv[corner].x, set.vertex_uv[corner].y]);
    }
    if source.vertex_color.exists {
        let color = source.vertex_color[corner];
        numbers.extend([color.x, color.y, color.z, color.w]);
    }
    numbers.into_iter().map(f64::to_bits).collect()
}

fn add_skin(mesh: &mut Mesh, skin: &ufbx::SkinDeformer, vertices: &[usize]) {
    mesh.more_influences = vec![Vec::new(); skin.max_weights_per_vertex.div_ceil(4).saturating_sub(1)];
    let mut pairs = Vec::new();
    for &vertex in vertices {
        pairs.clear();
        pairs.extend(weights_of(skin, vertex).iter().map(|entry| (entry.cluster_index as u16, entry.weight as f32)));
        if pairs.is_empty() {
            // The joint after the clusters is the mesh's own node.
            pairs.push((skin.clusters.len() as u16, 1.0));
        }
        mesh.push_influences(&mut pairs);
    }
}

fn morph(shape: &ufbx::BlendShape, vertices: &[usize]) -> Morph {
    let offsets = |list: &[ufbx::Vec3]| -> Vec<Vec3> {
        let offset = |&vertex: &usize| list.get(ufbx::get_blend_shape_offset_index(shape, vertex) as usize).copied();
        vertices.iter().map(offset).map(|offset| offset.map_or(Vec3::ZERO, vec3)).collect()
    };
    let normals = if shape.normal_offsets.is_empty() { Vec::new() } else { offsets(&shape.normal_offsets) };
    Morph { positions: offsets(&shape.position_offsets), normals, tangents: Vec::new() }
}
