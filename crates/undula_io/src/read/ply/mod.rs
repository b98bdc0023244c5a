//! PLY, as text or in binary.

mod header;
mod rows;

use std::path::Path;

use glam::{Vec2, Vec3, Vec4};
use undula::mesh::{Mesh, strip_triangles, triangulate};
use undula::param::Rgba;

use super::Notes;
use crate::error::Fault;
use crate::input::Opened;
use crate::model::{Material, Model, Part};
use header::{Element, Header};
use rows::{COLOR, NORMAL, POSITION, Row, UV};

fn has(element: &Element, wanted: usize) -> bool {
    element.properties.iter().any(|property| rows::place(&property.name) == Some(wanted))
}

pub(super) fn read(Opened { mut reader, length }: Opened, path: &Path, notes: &mut Notes) -> Result<Model, Fault> {
    let header = Header::read(&mut reader).map_err(|cause| format!("its header is damaged or cut short: {cause}"))?;
    check_counts(&header, length)?;
    let mut mesh = Mesh::default();
    let mut faces = Faces::default();
    for element in &header.elements {
        let wanted = [NORMAL, UV, COLOR].map(|attribute| has(element, attribute));
        rows::read(&mut reader, element, header.encoding, |row| {
            match element.name.as_str() {
                "vertex" => push_vertex(&mut mesh, row, wanted),
                "face" => faces.push(row, wanted[2]),
                "tristrips" => {
                    mesh.triangles.extend(row.corners.split(|&corner| corner == u32::MAX).flat_map(strip_triangles))
                }
                _ => {}
            }
            super::check_triangles(mesh.triangles.len() + faces.corners.len().saturating_sub(2 * faces.sizes.len()))
        })?;
    }
    let copied = faces.add_to(&mut mesh)?;
    // Some programs write colours from 0 to 255 as decimals, and some write 0 for an alpha that they do not have.
    let greatest = mesh.colors.iter().fold(Vec4::ZERO, |greatest, color| greatest.max(*color));
    let full = [greatest.truncate().max_element(), greatest.w].map(|greatest| if greatest > 2.0 { 255.0 } else { 1.0 });
    for color in &mut mesh.colors {
        let alpha = if greatest.w == 0.0 { 1.0 } else { color.w / full[1] };
        *color = Rgba::from_srgb((color.truncate() / full[0]).extend(alpha).into()).0.into();
    }

    let named = header.comments.iter().find_map(|comment| comment.strip_prefix("TextureFile"));
    let material = match named.filter(|_| !mesh.uvs.is_empty()).and_then(|name| notes.picture(path, name.trim())) {
        Some(picture) => {
            // Where there is a texture, scanners write the same colours once more in the vertices.
            mesh.colors.clear();
            Material { texture: Some(picture.into()), color: Rgba::WHITE, ..Material::plain(&mesh) }
        }
        None => Material::plain(&mesh),
    };
    Ok(Model::flat(vec![Part::with_copies(mesh, material, copied)?]))
}

fn check_counts(header: &Header, file_length: u64) -> Result<(), Fault> {
    for element in &header.elements {
        let Element { name, count, .. } = element;
        if count.saturating_mul(element.properties.len()) as u64 > file_length {
            return Err(format!("its header promises {count} of `{name}`, more than the file can hold").into());
        }
        match name.as_str() {
            "vertex" if !(POSITION..NORMAL).all(|axis| has(element, axis)) => {
                return Err("its vertices lack x, y or z".into());
            }
            "vertex" => super::check_count(*count, super::MAX_VERTICES, "vertices")?,
            "face" => super::check_triangles(*count)?,
            _ => {}
        }
    }
    Ok(())
}

fn push_vertex(mesh: &mut Mesh, Row { numbers, .. }: &Row, [has_normals, has_uvs, has_colors]: [bool; 3]) {
    mesh.positions.push(Vec3::from_slice(numbers));
    mesh.normals.extend(has_normals.then(|| Vec3::from_slice(&numbers[NORMAL..])));
    mesh.uvs.extend(has_uvs.then(|| Vec2::new(numbers[UV], 1.0 - numbers[UV + 1])));
    mesh.colors.extend(has_colors.then(|| Vec4::from_slice(&numbers[COLOR..])));
}

/// Polygons, end to end. Each corner may have a UV and a colour of its face's.
#[derive(Default)]
struct Faces {
    corners: Vec<u32>,
    sizes: Vec<u32>,
    uvs: Vec<Vec2>,
    colors: Vec<Vec4>,
}

impl Faces {
    fn push(&mut self, row: &Row, has_color: bool) {
        self.corners.extend(&row.corners);
        self.sizes.push(row.corners.len() as u32);
        if !row.corner_uvs.is_empty() || !self.uvs.is_empty() {
            self.uvs.resize(self.corners.len() - row.corners.len(), Vec2::ZERO);
            self.uvs.extend(row.corner_uvs.as_chunks().0.iter().map(|&[u, v]| Vec2::new(u, 1.0 - v)));
            self.uvs.resize(self.corners.len(), Vec2::ZERO);
        }
        if has_color {
            self.colors.resize(self.corners.len(), Vec4::from_slice(&row.numbers[COLOR..]));
        }
    }

    /// Returns the originals of the vertices that had to be copied.
    fn add_to(mut self, mesh: &mut Mesh) -> Result<Vec<u32>, Fault> {
        // Vertex colours are the finer of the two, unless they are only a program's filler.
        if mesh.colors.windows(2).any(|pair| pair[0] != pair[1]) {
            self.colors.clear();
        }
        let copied = mesh.split_at_corners(&mut self.corners, &self.uvs, &self.colors)?;
        let mut rest = self.corners.as_slice();
        for size in self.sizes {
            triangulate(rest.split_off(..size as usize).unwrap_or_default(), &mesh.positions, &mut mesh.triangles);
        }
        Ok(copied)
    }
}
