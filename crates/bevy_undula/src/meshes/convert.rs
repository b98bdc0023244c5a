//! Bevy's meshes as Undula's, and back.

use bevy::asset::RenderAssetUsages;
use bevy::camera::primitives::Aabb;
use bevy::math::Affine3A;
use bevy::mesh::morph::MorphAttributes;
use bevy::mesh::{Indices, MeshVertexAttribute, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;
use bytemuck::Pod;
use undula::Bounds;
use undula::mesh::{Influence, Morph, Part, Subdivision};

use super::compressed::decompressed;
use crate::problem::Cause;

/// A copy of a triangle mesh with no edge longer than `max_edge`, as the plugin makes one for effects that need more vertices.
///
/// The surface does not move, and its UVs, colours, skin weights and morph targets are kept.
pub fn subdivided(mesh: &Mesh, max_edge: f32) -> Result<Mesh, Cause> {
    let parts = [Part { mesh: &from_bevy(mesh)?, object_from_mesh: Affine3A::IDENTITY }];
    Ok(to_bevy(&Subdivision::new(&parts).apply(max_edge)?[0]))
}

pub(crate) fn from_aabb(aabb: Aabb) -> Bounds {
    Bounds::centered(aabb.center.into(), aabb.half_extents.into())
}

/// Reads a Bevy mesh. Lines and points give no triangles.
pub fn from_bevy(mesh: &Mesh) -> Result<undula::mesh::Mesh, Cause> {
    let mesh = &*decompressed(mesh);
    let positions = mesh.try_attribute_option(Mesh::ATTRIBUTE_POSITION).map_err(|_| Cause::MeshUnreadable)?;
    let count = positions.and_then(VertexAttributeValues::as_float3).ok_or(Cause::NoPositions)?.len();
    let indices: Vec<u32> = match mesh.indices() {
        Some(indices) => indices.iter().map(|index| index as u32).collect(),
        None => (0..count as u32).collect(),
    };
    let triangles = match mesh.primitive_topology() {
        PrimitiveTopology::TriangleList => indices.as_chunks().0.to_vec(),
        PrimitiveTopology::TriangleStrip => {
            // An index past the end restarts the strip.
            indices.split(|&index| index as usize >= count).flat_map(undula::mesh::strip_triangles).collect()
        }
        _ => Vec::new(),
    };
    let influences =
        attribute(mesh, Mesh::ATTRIBUTE_JOINT_INDEX).into_iter().zip(attribute(mesh, Mesh::ATTRIBUTE_JOINT_WEIGHT));
    let morph = |target: &[MorphAttributes]| Morph {
        positions: target.iter().map(|offsets| offsets.position).collect(),
        normals: target.iter().map(|offsets| offsets.normal).collect(),
        tangents: target.iter().map(|offsets| offsets.tangent).collect(),
    };
    let converted = undula::mesh::Mesh {
        positions: attribute(mesh, Mesh::ATTRIBUTE_POSITION),
        normals: attribute(mesh, Mesh::ATTRIBUTE_NORMAL),
        tangents: attribute(mesh, Mesh::ATTRIBUTE_TANGENT),
        uvs: attribute(mesh, Mesh::ATTRIBUTE_UV_0),
        second_uvs: attribute(mesh, Mesh::ATTRIBUTE_UV_1),
        colors: attribute(mesh, Mesh::ATTRIBUTE_COLOR),
        influences: influences.map(|(joints, weights)| Influence { joints, weights }).collect(),
        morphs: mesh.get_morph_targets().unwrap_or_default().chunks(count.max(1)).map(morph).collect(),
        triangles,
        ..default()
    };
    converted.validate()?;
    Ok(converted)
}

/// Empty unless the mesh has the attribute in its usual format.
pub(super) fn attribute<T: Pod>(mesh: &Mesh, wanted: MeshVertexAttribute) -> Vec<T> {
    let found = mesh.attributes().find(|(attribute, _)| (attribute.id, attribute.format) == (wanted.id, wanted.format));
    found.map_or_else(Vec::new, |(_, values)| {
        values.get_bytes().chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
    })
}

/// Makes a Bevy mesh, with the first two UV sets and each vertex's four strongest joints.
pub fn to_bevy(mesh: &undula::mesh::Mesh) -> Mesh {
    let joints =
        VertexAttributeValues::Uint16x4(mesh.strongest_influences().map(|influence| influence.joints).collect());
    let weights: Vec<[f32; 4]> = mesh.strongest_influences().map(|influence| influence.weights).collect();
    let optional: [(_, VertexAttributeValues); 7] = [
        (Mesh::ATTRIBUTE_NORMAL, mesh.normals.clone().into()),
        (Mesh::ATTRIBUTE_TANGENT, mesh.tangents.clone().into()),
        (Mesh::ATTRIBUTE_UV_0, mesh.uvs.clone().into()),
        (Mesh::ATTRIBUTE_UV_1, mesh.second_uvs.clone().into()),
        (Mesh::ATTRIBUTE_COLOR, mesh.colors.clone().into()),
        (Mesh::ATTRIBUTE_JOINT_INDEX, joints),
        (Mesh::ATTRIBUTE_JOINT_WEIGHT, weights.into()),
    ];
    let mut converted = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, mesh.positions.clone())
        .with_inserted_indices(Indices::U32(mesh.triangles.as_flattened().to_vec()));
    for (attribute, values) in optional.into_iter().filter(|(_, values)| !values.is_empty()) {
        converted.insert_attribute(attribute, values);
    }
    if !mesh.morphs.is_empty() {
        let offsets = |morph: &Morph, i: usize| {
            [&morph.positions, &morph.normals, &morph.tangents].map(|list| list.get(i).copied().unwrap_or_default())
        };
        let targets =
            mesh.morphs.iter().flat_map(|morph| (0..mesh.positions.len()).map(move |i| offsets(morph, i).into()));
        converted.set_morph_targets(targets.collect());
    }
    converted
}
