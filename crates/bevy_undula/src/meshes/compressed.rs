//! Reads the meshes that Bevy has compressed, as with `Mesh::compress_mesh` or the glTF loader's `mesh_compression`.

use std::borrow::Cow;

use bevy::mesh::{
    MeshVertexAttribute, VertexAttributeValues as Values, octahedral_decode_signed, octahedral_decode_tangent,
};
use bevy::prelude::*;

/// The attributes that Bevy can compress, in their usual formats.
const COMPRESSIBLE: [MeshVertexAttribute; 7] = [
    Mesh::ATTRIBUTE_POSITION,
    Mesh::ATTRIBUTE_NORMAL,
    Mesh::ATTRIBUTE_TANGENT,
    Mesh::ATTRIBUTE_UV_0,
    Mesh::ATTRIBUTE_UV_1,
    Mesh::ATTRIBUTE_COLOR,
    Mesh::ATTRIBUTE_JOINT_WEIGHT,
];

/// The mesh with all of Bevy's attributes in their usual formats.
pub(super) fn decompressed(mesh: &Mesh) -> Cow<'_, Mesh> {
    let mut decoded = Vec::new();
    for attribute in COMPRESSIBLE {
        if let Ok(Some(values)) = mesh.try_attribute_option(attribute)
            && let Some(values) = decode(mesh, attribute, values)
        {
            decoded.push((attribute, values));
        }
    }
    if decoded.is_empty() {
        return Cow::Borrowed(mesh);
    }

    // A clone would keep the private flags that tell the renderer to decode it.
    let mut plain = Mesh::new(mesh.primitive_topology(), mesh.asset_usage);
    for (attribute, values) in mesh.attributes() {
        plain.insert_attribute(*attribute, values.clone());
    }
    for (attribute, values) in decoded {
        plain.insert_attribute(attribute, values);
    }
    if let Some(indices) = mesh.indices() {
        plain.insert_indices(indices.clone());
    }
    if let Some(targets) = mesh.morph_targets() {
        plain.set_morph_targets(targets.clone());
    }
    Cow::Owned(plain)
}

/// `None` unless the values are in a format that Bevy compresses this attribute to.
fn decode(mesh: &Mesh, attribute: MeshVertexAttribute, values: &Values) -> Option<Values> {
    let is = |other: MeshVertexAttribute| attribute.id == other.id;
    let has_shares = is(Mesh::ATTRIBUTE_COLOR) || is(Mesh::ATTRIBUTE_JOINT_WEIGHT);
    match values {
        Values::Snorm16x4(positions) if is(Mesh::ATTRIBUTE_POSITION) => {
            let bounds = mesh.final_aabb?;
            let center = Vec3::from(bounds.min.midpoint(bounds.max));
            let half_size = Vec3::from(bounds.max) - center;
            each(positions, |position| center + half_size * Vec4::from(position.map(signed)).truncate())
        }
        Values::Snorm16x2(normals) if is(Mesh::ATTRIBUTE_NORMAL) => {
            each(normals, |normal| octahedral_decode_signed(normal.map(signed).into()))
        }
        Values::Snorm16x2(tangents) if is(Mesh::ATTRIBUTE_TANGENT) => {
            each(tangents, |tangent| Vec4::from(octahedral_decode_tangent(tangent.map(signed).into())))
        }
        Values::Unorm16x2(uvs) if is(Mesh::ATTRIBUTE_UV_0) || is(Mesh::ATTRIBUTE_UV_1) => {
            // With no range, the GPU reads them as they are.
            let range = mesh.final_uv_ranges[usize::from(is(Mesh::ATTRIBUTE_UV_1))];
            let low = range.map_or(Vec2::ZERO, |range| range.min);
            let high = range.map_or(Vec2::ONE, |range| range.max);
            each(uvs, |uv| low + (high - low) * Vec2::from(uv.map(unsigned)))
        }
        Values::Unorm8x4(shares) if has_shares => each(shares, |four| four.map(|byte| f32::from(byte) / 255.0)),
        Values::Snorm8x4(shares) if has_shares => each(shares, |four| four.map(|byte| f32::from(byte) / 127.0)),
        Values::Unorm16x4(shares) if has_shares => each(shares, |four| four.map(unsigned)),
        Values::Snorm16x4(shares) if has_shares => each(shares, |four| four.map(signed)),
        Values::Float16x4(shares) if has_shares => each(shares, |four| four.map(f32::from)),
        _ => None,
    }
}

fn each<T: Copy, U>(values: &[T], decode: impl Fn(T) -> U) -> Option<Values>
where
    Values: From<Vec<U>>,
{
    Some(values.iter().map(|&value| decode(value)).collect::<Vec<U>>().into())
}

fn signed(value: i16) -> f32 {
    (f32::from(value) / f32::from(i16::MAX)).max(-1.0)
}

fn unsigned(value: u16) -> f32 {
    f32::from(value) / f32::from(u16::MAX)
}
