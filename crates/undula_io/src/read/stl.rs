use std::io::Cursor;

use glam::Vec3;
use undula::mesh::Mesh;

use crate::error::Fault;
use crate::model::{Material, Model, Part};

const HEADER_BYTES: usize = 80;
const TRIANGLE_BYTES: usize = 50;

pub(super) fn read(mut bytes: Vec<u8>) -> Result<Model, Fault> {
    let count =
        bytes.get(HEADER_BYTES..).and_then(|rest| rest.first_chunk()).map(|count| u32::from_le_bytes(*count) as usize);
    let is_binary = count.is_some_and(|count| bytes.len() >= HEADER_BYTES + 4 + count * TRIANGLE_BYTES);
    let mut mesh = Mesh::default();
    if is_binary {
        // Many binary files start with "solid", which the reader takes for text.
        bytes[..HEADER_BYTES].fill(0);
        mesh = solid(&bytes)?;
    } else {
        let text = String::from_utf8_lossy(super::without_mark(&bytes));
        if !text.trim_start().starts_with("solid") || !text.contains("endsolid") {
            return Err("it is cut short, or is not an STL file".into());
        }
        // The reader stops after one solid, so each is given to it by itself, without its name.
        for piece in text.split_inclusive("endsolid") {
            if let Some(start) = piece.find("facet normal") {
                mesh.append(&solid(format!("solid part\n{}", &piece[start..]).as_bytes())?);
            }
        }
    }
    let material = Material::plain(&mesh);
    Ok(Model::flat(vec![Part::new(mesh, material)?]))
}

fn solid(bytes: &[u8]) -> Result<Mesh, Fault> {
    let solid = stl_io::read_stl(&mut Cursor::new(bytes))?;
    Ok(Mesh {
        positions: solid.vertices.iter().map(|vertex| Vec3::from(vertex.0)).collect(),
        triangles: solid.faces.iter().map(|face| face.vertices.map(|vertex| vertex as u32)).collect(),
        ..Mesh::default()
    })
}
