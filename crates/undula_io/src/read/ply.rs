use std::io::BufRead;
use std::path::Path;

use glam::{Vec2, Vec3, Vec4};
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{ElementDef, Encoding, Header, Property, PropertyAccess, PropertyAccessResult};
use undula::mesh::{Mesh, strip_triangles};
use undula::param::Rgba;

use super::Notes;
use super::polygon::triangulate;
use crate::error::Fault;
use crate::input::{Opened, without_mark};
use crate::model::{Material, Model, Part};

/// One row of any element: position, normal, UV and colour, and a face's corners with their UVs.
struct Row {
    numbers: [f32; 12],
    corners: Vec<u32>,
    corner_uvs: Vec<f32>,
}

const POSITION: usize = 0;
const NORMAL: usize = 3;
const UV: usize = 6;
const COLOR: usize = 8;

fn place(property: &str) -> Option<usize> {
    Some(match property {
        "x" => POSITION,
        "y" => POSITION + 1,
        "z" => POSITION + 2,
        "nx" | "normal_x" => NORMAL,
        "ny" | "normal_y" => NORMAL + 1,
        "nz" | "normal_z" => NORMAL + 2,
        "s" | "u" | "texture_u" | "texture_s" => UV,
        "t" | "v" | "texture_v" | "texture_t" => UV + 1,
        "red" | "r" | "diffuse_red" => COLOR,
        "green" | "g" | "diffuse_green" => COLOR + 1,
        "blue" | "b" | "diffuse_blue" => COLOR + 2,
        "alpha" | "a" => COLOR + 3,
        _ => return None,
    })
}

fn has(element: &ElementDef, wanted: usize) -> bool {
    element.properties.keys().any(|name| place(name) == Some(wanted))
}

impl PropertyAccess for Row {
    fn new() -> Self {
        Row { numbers: std::array::from_fn(|i| f32::from(i >= COLOR)), corners: Vec::new(), corner_uvs: Vec::new() }
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        let (number, full_scale) = match property {
            Property::Float(number) => (number, 1.0),
            Property::Double(number) => (number as f32, 1.0),
            Property::Char(number) => (number.into(), 127.0),
            Property::UChar(number) => (number.into(), 255.0),
            Property::Short(number) => (number.into(), 255.0),
            Property::UShort(number) => (number.into(), 65_535.0),
            Property::Int(number) => (number as f32, 255.0),
            Property::UInt(number) => (number as f32, 255.0),
            list => return self.set_list(name, list),
        };
        let Some(place) = place(name) else { return PropertyAccessResult::Ignored };
        self.numbers[place] = if place >= COLOR { number / full_scale } else { number };
        PropertyAccessResult::Set
    }
}

impl Row {
    fn set_list(&mut self, name: &str, list: Property) -> PropertyAccessResult {
        // A negative index becomes one that validation refuses.
        match (name, list) {
            ("texcoord", Property::ListFloat(uvs)) => self.corner_uvs = uvs,
            ("texcoord", Property::ListDouble(uvs)) => self.corner_uvs = uvs.into_iter().map(|uv| uv as f32).collect(),
            ("vertex_indices" | "vertex_index", list) => {
                self.corners = match list {
                    Property::ListUInt(corners) => corners,
                    Property::ListInt(corners) => bytemuck::cast_vec(corners),
                    Property::ListUShort(corners) => corners.into_iter().map(u32::from).collect(),
                    Property::ListShort(corners) => corners.into_iter().map(|corner| corner as u32).collect(),
                    Property::ListUChar(corners) => corners.into_iter().map(u32::from).collect(),
                    Property::ListChar(corners) => corners.into_iter().map(|corner| corner as u32).collect(),
                    _ => return PropertyAccessResult::UnsupportedType,
                }
            }
            _ => return PropertyAccessResult::Ignored,
        }
        PropertyAccessResult::Set
    }
}

pub(super) fn read(Opened { mut reader, length }: Opened, path: &Path, notes: &mut Notes) -> Result<Model, Fault> {
    let start = reader.fill_buf()?;
    let mark = start.len() - without_mark(start).len();
    reader.consume(mark);
    let header = header(&mut reader, length)?;
    let (mut mesh, mut faces) = (Mesh::default(), Faces::default());
    for (name, element) in &header.elements {
        let wanted = [NORMAL, UV, COLOR].map(|attribute| has(element, attribute));
        rows(&mut reader, element, header.encoding, |row| match name.as_str() {
            "vertex" => push_vertex(&mut mesh, &row, wanted),
            "face" => faces.push(&row, wanted[2]),
            "tristrips" => {
                mesh.triangles.extend(row.corners.split(|&corner| corner == u32::MAX).flat_map(strip_triangles))
            }
            _ => {}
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

fn header(reader: &mut impl BufRead, length: u64) -> Result<Header, Fault> {
    let header = Parser::<Row>::new().read_header(&mut Reader::new(std::io::Read::take(reader, 1 << 20)));
    let header = header.map_err(|error| format!("its header is damaged or cut short: {}", first_line(&error)))?;
    for (name, element) in &header.elements {
        if element.count.saturating_mul(element.properties.len().max(1)) as u64 > length {
            return Err(
                format!("its header promises {} of `{name}`, more than the file can hold", element.count).into()
            );
        }
        match name.as_str() {
            "vertex" if !(POSITION..NORMAL).all(|axis| has(element, axis)) => {
                return Err("its vertices lack x, y or z".into());
            }
            "vertex" => super::check_count(element.count, super::MAX_VERTICES, "vertices")?,
            "face" => super::check_triangles(element.count)?,
            _ => {}
        }
    }
    Ok(header)
}

fn first_line(error: &impl ToString) -> String {
    error.to_string().lines().next().unwrap_or_default().chars().take(200).collect()
}

fn rows(
    reader: &mut impl BufRead,
    element: &ElementDef,
    encoding: Encoding,
    mut take: impl FnMut(Row),
) -> Result<(), Fault> {
    let (parser, mut line) = (Parser::<Row>::new(), String::new());
    for index in 0..element.count {
        let row = match encoding {
            Encoding::BinaryLittleEndian => parser.read_little_endian_element(reader, element),
            Encoding::BinaryBigEndian => parser.read_big_endian_element(reader, element),
            Encoding::Ascii => {
                line.clear();
                while line.trim().is_empty() && reader.read_line(&mut line)? > 0 {}
                parser.read_ascii_element(line.trim(), element)
            }
        };
        let place = || format!("`{}` {index} of {}", element.name, element.count);
        match row {
            Ok(row) => take(row),
            Err(_) if reader.fill_buf()?.is_empty() => return Err(format!("it is cut short at {}", place()).into()),
            Err(error) => return Err(format!("{} is damaged: {}", place(), first_line(&error)).into()),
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
        super::check_triangles(self.corners.len().saturating_sub(2 * self.sizes.len()))?;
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
