use glam::{Vec2, Vec3, Vec4};
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{ElementDef, Property, PropertyAccess, PropertyAccessResult};
use undula::mesh::Mesh;
use undula::param::Rgba;

use super::polygon::triangulate;
use crate::error::Fault;
use crate::model::{Material, Model, Part};

/// Position, normal, UV, colour.
struct Vertex([f32; 12]);

const POSITION: usize = 0;
const NORMAL: usize = 3;
const UV: usize = 6;
const COLOR: usize = 8;

fn place(property: &str) -> Option<usize> {
    Some(match property {
        "x" => POSITION,
        "y" => POSITION + 1,
        "z" => POSITION + 2,
        "nx" => NORMAL,
        "ny" => NORMAL + 1,
        "nz" => NORMAL + 2,
        "s" | "u" | "texture_u" => UV,
        "t" | "v" | "texture_v" => UV + 1,
        "red" | "r" | "diffuse_red" => COLOR,
        "green" | "g" | "diffuse_green" => COLOR + 1,
        "blue" | "b" | "diffuse_blue" => COLOR + 2,
        "alpha" | "a" => COLOR + 3,
        _ => return None,
    })
}

impl PropertyAccess for Vertex {
    fn new() -> Self {
        Vertex(std::array::from_fn(|i| f32::from(i >= COLOR)))
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        let Some(place) = place(name) else { return PropertyAccessResult::Ignored };
        let (number, full_scale) = match property {
            Property::Float(number) => (number, 1.0),
            Property::Double(number) => (number as f32, 1.0),
            Property::Char(number) => (number.into(), 127.0),
            Property::UChar(number) => (number.into(), 255.0),
            Property::Short(number) => (number.into(), 255.0),
            Property::UShort(number) => (number.into(), 65_535.0),
            Property::Int(number) => (number as f32, 255.0),
            Property::UInt(number) => (number as f32, 255.0),
            _ => return PropertyAccessResult::UnsupportedType,
        };
        self.0[place] = if place >= COLOR { number / full_scale } else { number };
        PropertyAccessResult::Set
    }
}

/// Stands for any other element too, of which nothing is kept.
struct Face(Vec<u32>);

impl PropertyAccess for Face {
    fn new() -> Self {
        Face(Vec::new())
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        // A negative index becomes one that validation refuses.
        self.0 = match property {
            _ if !matches!(name, "vertex_indices" | "vertex_index") => return PropertyAccessResult::Ignored,
            Property::ListUInt(corners) => corners,
            Property::ListInt(corners) => corners.into_iter().map(|corner| corner as u32).collect(),
            Property::ListUShort(corners) => corners.into_iter().map(u32::from).collect(),
            Property::ListShort(corners) => corners.into_iter().map(|corner| corner as u32).collect(),
            Property::ListUChar(corners) => corners.into_iter().map(u32::from).collect(),
            _ => return PropertyAccessResult::UnsupportedType,
        };
        PropertyAccessResult::Set
    }
}

pub(super) fn read(bytes: &[u8]) -> Result<Model, Fault> {
    let mut reader = Reader::new(super::without_mark(bytes));
    let header = Parser::<Face>::new().read_header(&mut reader)?;
    let (mut mesh, mut faces) = (Mesh::default(), Vec::new());
    for (name, element) in &header.elements {
        if element.count > bytes.len() {
            return Err(
                format!("its header promises {} of `{name}`, more than the file can hold", element.count).into()
            );
        }
        if name == "vertex" {
            mesh = vertices(element, &Parser::new().read_payload_for_element(&mut reader, element, &header)?)?;
        } else {
            let items: Vec<Face> = Parser::new().read_payload_for_element(&mut reader, element, &header)?;
            faces = if name == "face" { items } else { faces };
        }
    }
    faces.iter().for_each(|face| triangulate(&face.0, &mesh.positions, &mut mesh.triangles));
    let material = Material::plain(&mesh);
    Ok(Model::flat(vec![Part::new(mesh, material)?]))
}

fn vertices(element: &ElementDef, vertices: &[Vertex]) -> Result<Mesh, Fault> {
    let has = |wanted: usize| element.properties.keys().any(|name| place(name) == Some(wanted));
    if !(POSITION..NORMAL).all(has) {
        return Err("its vertices lack x, y or z".into());
    }
    let numbers = |first: usize| if has(first) { vertices } else { &[] }.iter().map(move |vertex| &vertex.0[first..]);
    Ok(Mesh {
        positions: numbers(POSITION).map(Vec3::from_slice).collect(),
        normals: numbers(NORMAL).map(Vec3::from_slice).collect(),
        uvs: numbers(UV).map(|uv| Vec2::new(uv[0], 1.0 - uv[1])).collect(),
        colors: numbers(COLOR).map(|color| Rgba::from_srgb(Vec4::from_slice(color).into()).0.into()).collect(),
        ..Mesh::default()
    })
}
