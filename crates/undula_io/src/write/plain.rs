//! The formats that hold meshes and nothing else.

use std::io::{Result, Write};

use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;
use undula::mesh::Mesh;
use undula::param::Rgba;

use crate::BakedPart;
use crate::model::Material;

/// These formats count V up from the bottom of the picture.
fn flipped(uv: Vec2) -> [f32; 2] {
    [uv.x, 1.0 - uv.y]
}

fn color_bytes(color: Option<&Vec4>, material: &Material) -> [u8; 4] {
    Rgba((color.unwrap_or(&Vec4::ONE) * Vec4::from(material.color.0)).into()).to_srgb_bytes()
}

/// Whether a part's copied vertices differ from their originals in an attribute, which its faces must then carry.
fn varies_by_face<T: PartialEq>(part: &BakedPart, list: &[T]) -> bool {
    let copies = list.iter().skip(part.mesh.positions.len() - part.copied.len());
    copies.zip(part.copied.iter()).any(|(copy, &original)| *copy != list[original as usize])
}

/// A PLY that went in comes out with the same vertices in the same order.
pub(super) fn ply(mut parts: Vec<BakedPart>, out: &mut impl Write) -> Result<()> {
    let face_uvs = parts.iter().any(|part| varies_by_face(part, &part.mesh.uvs));
    let is_flat = |BakedPart { mesh, .. }: &BakedPart| {
        let colors = |triangle: &[u32; 3]| triangle.map(|vertex| mesh.colors.get(vertex as usize));
        mesh.triangles.iter().map(colors).all(|[a, b, c]| a == b && b == c)
    };
    let face_colors = parts.iter().any(|part| varies_by_face(part, &part.mesh.colors)) && parts.iter().all(is_flat);
    let has_uvs = !face_uvs && parts.iter().any(|part| !part.mesh.uvs.is_empty());
    let has_colors = !face_colors && parts.iter().any(|part| !part.mesh.colors.is_empty());
    let split: Vec<_> = parts.iter().map(|part| (face_uvs || face_colors).then(|| part.mesh.clone())).collect();
    parts.iter_mut().for_each(|part| part.mesh.merge_copies(&part.copied));

    let properties = |kind: &str, names: &str, is_wanted: bool| -> String {
        names.split(' ').filter(|_| is_wanted).map(|name| format!("property {kind} {name}\n")).collect()
    };
    let (vertices, faces) =
        parts.iter().fold((0, 0), |sum, part| (sum.0 + part.mesh.positions.len(), sum.1 + part.mesh.triangles.len()));
    let header = [
        format!("ply\nformat binary_little_endian 1.0\nelement vertex {vertices}\n"),
        properties("float", "x y z nx ny nz", true),
        properties("float", "s t", has_uvs),
        properties("uchar", "red green blue alpha", has_colors),
        format!("element face {faces}\nproperty list uchar int vertex_indices\n"),
        properties("list uchar float", "texcoord", face_uvs),
        properties("uchar", "red green blue alpha", face_colors),
    ];
    writeln!(out, "{}end_header", header.concat())?;

    let uv_bytes =
        |mesh: &Mesh, vertex: usize| flipped(mesh.uvs.get(vertex).copied().unwrap_or_default()).map(f32::to_le_bytes);
    for BakedPart { mesh, material, .. } in &parts {
        rows(out, mesh.positions.len(), |i, row| {
            row.extend_from_slice(
                [mesh.positions[i], mesh.normals[i]]
                    .map(|v| v.to_array().map(f32::to_le_bytes))
                    .as_flattened()
                    .as_flattened(),
            );
            if has_uvs {
                row.extend_from_slice(uv_bytes(mesh, i).as_flattened());
            }
            if has_colors {
                row.extend(color_bytes(mesh.colors.get(i), material));
            }
        })?;
    }
    let mut first = 0;
    for (BakedPart { mesh, material, .. }, split) in parts.iter().zip(&split) {
        rows(out, mesh.triangles.len(), |i, row| {
            row.push(3);
            row.extend_from_slice(mesh.triangles[i].map(|vertex| (vertex + first).to_le_bytes()).as_flattened());
            let Some(split) = split else { return };
            if face_uvs {
                row.push(6);
                row.extend_from_slice(
                    split.triangles[i].map(|vertex| uv_bytes(split, vertex as usize)).as_flattened().as_flattened(),
                );
            }
            if face_colors {
                row.extend(color_bytes(split.colors.get(split.triangles[i][0] as usize), material));
            }
        })?;
        first += mesh.positions.len() as u32;
    }
    Ok(())
}

/// Writes `count` rows in order, which are encoded on all cores.
fn rows(out: &mut impl Write, count: usize, encode: impl Fn(usize, &mut Vec<u8>) + Sync) -> Result<()> {
    const CHUNK: usize = 1 << 13;
    let mut buffers = vec![Vec::new(); 16];
    for start in (0..count).step_by(CHUNK * buffers.len()) {
        buffers.par_iter_mut().enumerate().for_each(|(chunk, bytes)| {
            bytes.clear();
            (start + chunk * CHUNK..count).take(CHUNK).for_each(|row| encode(row, bytes));
        });
        buffers.iter().try_for_each(|bytes| out.write_all(bytes))?;
    }
    Ok(())
}

fn lines(out: &mut impl Write, count: usize, write: impl Fn(usize, &mut Vec<u8>) -> Result<()> + Sync) -> Result<()> {
    rows(out, count, |i, line| write(i, line).and_then(|()| writeln!(line)).expect("memory takes any write"))
}

pub(super) fn obj(parts: &[BakedPart], out: &mut impl Write) -> Result<()> {
    let (mut first, mut first_uv) = (1, 1);
    for BakedPart { name, mesh, material, .. } in parts {
        // A line break in a name would start a statement, and a backslash would swallow one.
        writeln!(out, "o {}", name.replace(|c: char| c.is_control() || c == '\\', "_"))?;
        lines(out, mesh.positions.len(), |i, line| {
            let Vec3 { x, y, z } = mesh.positions[i];
            match mesh.colors.get(i).map(|&color| Rgba((color * Vec4::from(material.color.0)).into()).to_srgb()) {
                Some([r, g, b, _]) => write!(line, "v {x} {y} {z} {r} {g} {b}"),
                None => write!(line, "v {x} {y} {z}"),
            }
        })?;
        lines(out, mesh.uvs.len(), |i, line| write!(line, "vt {} {}", mesh.uvs[i].x, flipped(mesh.uvs[i])[1]))?;
        lines(out, mesh.normals.len(), |i, line| {
            let Vec3 { x, y, z } = mesh.normals[i];
            write!(line, "vn {x} {y} {z}")
        })?;
        lines(out, mesh.triangles.len(), |i, line| {
            line.push(b'f');
            mesh.triangles[i].into_iter().try_for_each(|vertex| match mesh.uvs.is_empty() {
                true => write!(line, " {0}//{0}", vertex as usize + first),
                false => write!(line, " {0}/{1}/{0}", vertex as usize + first, vertex as usize + first_uv),
            })
        })?;
        (first, first_uv) = (first + mesh.positions.len(), first_uv + mesh.uvs.len());
    }
    Ok(())
}

pub(super) fn stl(parts: &[BakedPart], out: &mut impl Write) -> Result<()> {
    let corners: Vec<[Vec3; 3]> =
        parts.iter().flat_map(|part| part.mesh.triangles.iter().map(|&triangle| part.mesh.corners(triangle))).collect();
    let triangles = corners.into_iter().map(|[a, b, c]| stl_io::Triangle {
        normal: stl_io::Normal::new((b - a).cross(c - a).normalize_or_zero().into()),
        vertices: [a, b, c].map(|corner| stl_io::Vertex::new(corner.into())),
    });
    stl_io::write_stl(out, triangles)
}
