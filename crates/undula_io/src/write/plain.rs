//! The formats that hold meshes and nothing else.

use std::io::{Result, Write};

use glam::{Vec2, Vec4};
use undula::param::Rgba;

use crate::BakedPart;

/// These formats count V up from the bottom of the picture.
fn flipped(uv: Vec2) -> [f32; 2] {
    [uv.x, 1.0 - uv.y]
}

pub(super) fn ply(mut parts: Vec<BakedPart>, out: &mut impl Write) -> Result<()> {
    // A PLY that went in comes out with the same vertices in the same order.
    parts.iter_mut().for_each(|part| part.mesh.merge_copies(&part.copied));
    let meshes = || parts.iter().map(|part| &part.mesh);
    let (has_uvs, has_colors) =
        (meshes().any(|mesh| !mesh.uvs.is_empty()), meshes().any(|mesh| !mesh.colors.is_empty()));
    writeln!(out, "ply\nformat binary_little_endian 1.0")?;
    writeln!(out, "element vertex {}", meshes().map(|mesh| mesh.positions.len()).sum::<usize>())?;
    for name in ["x", "y", "z", "nx", "ny", "nz"].into_iter().chain(["s", "t"].into_iter().filter(|_| has_uvs)) {
        writeln!(out, "property float {name}")?;
    }
    for name in ["red", "green", "blue", "alpha"].into_iter().filter(|_| has_colors) {
        writeln!(out, "property uchar {name}")?;
    }
    writeln!(out, "element face {}", meshes().map(|mesh| mesh.triangles.len()).sum::<usize>())?;
    writeln!(out, "property list uchar int vertex_indices\nend_header")?;

    for BakedPart { mesh, material, .. } in &parts {
        for (i, (position, normal)) in mesh.positions.iter().zip(&mesh.normals).enumerate() {
            out.write_all(
                [position.to_array(), normal.to_array()].map(|v| v.map(f32::to_le_bytes)).as_flattened().as_flattened(),
            )?;
            if has_uvs {
                out.write_all(
                    flipped(mesh.uvs.get(i).copied().unwrap_or_default()).map(f32::to_le_bytes).as_flattened(),
                )?;
            }
            if has_colors {
                out.write_all(
                    &Rgba((mesh.colors.get(i).unwrap_or(&Vec4::ONE) * Vec4::from(material.color.0)).into())
                        .to_srgb_bytes(),
                )?;
            }
        }
    }
    let mut first = 0;
    for mesh in meshes() {
        for triangle in &mesh.triangles {
            out.write_all(&[3])?;
            out.write_all(triangle.map(|vertex| (vertex + first).to_le_bytes()).as_flattened())?;
        }
        first += mesh.positions.len() as u32;
    }
    Ok(())
}

pub(super) fn obj(parts: &[BakedPart], out: &mut impl Write) -> Result<()> {
    let (mut first, mut first_uv) = (1, 1);
    for BakedPart { name, mesh, material, .. } in parts {
        // A line break in a name would start a statement, and a backslash would swallow one.
        writeln!(out, "o {}", name.replace(|c: char| c.is_control() || c == '\\', "_"))?;
        for (i, position) in mesh.positions.iter().enumerate() {
            write!(out, "v {} {} {}", position.x, position.y, position.z)?;
            match mesh.colors.get(i).map(|&color| Rgba((color * Vec4::from(material.color.0)).into()).to_srgb()) {
                Some([r, g, b, _]) => writeln!(out, " {r} {g} {b}")?,
                None => writeln!(out)?,
            }
        }
        mesh.uvs.iter().map(|&uv| flipped(uv)).try_for_each(|[u, v]| writeln!(out, "vt {u} {v}"))?;
        mesh.normals.iter().try_for_each(|normal| writeln!(out, "vn {} {} {}", normal.x, normal.y, normal.z))?;
        for triangle in &mesh.triangles {
            write!(out, "f")?;
            for vertex in triangle.map(|vertex| vertex as usize) {
                match mesh.uvs.is_empty() {
                    true => write!(out, " {0}//{0}", vertex + first)?,
                    false => write!(out, " {0}/{1}/{0}", vertex + first, vertex + first_uv)?,
                }
            }
            writeln!(out)?;
        }
        (first, first_uv) = (first + mesh.positions.len(), first_uv + mesh.uvs.len());
    }
    Ok(())
}

pub(super) fn stl(parts: &[BakedPart], out: &mut impl Write) -> Result<()> {
    let corners = parts.iter().flat_map(|part| part.mesh.triangles.iter().map(|&triangle| part.mesh.corners(triangle)));
    let triangles = corners.map(|[a, b, c]| stl_io::Triangle {
        normal: stl_io::Normal::new((b - a).cross(c - a).normalize_or_zero().into()),
        vertices: [a, b, c].map(|corner| stl_io::Vertex::new(corner.into())),
    });
    stl_io::write_stl(out, triangles.collect::<Vec<_>>().iter())
}
