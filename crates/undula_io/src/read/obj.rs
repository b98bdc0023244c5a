use std::cell::RefCell;
use std::path::Path;

use glam::{Vec2, Vec3};
use undula::mesh::Mesh;
use undula::param::Rgba;

use super::polygon::triangulate;
use super::{Notes, beside, without_mark};
use crate::Error;
use crate::error::Fault;
use crate::model::{Alpha, Material, Model, Part, Picture};

pub(super) fn read(bytes: &[u8], path: &Path, notes: &mut Notes) -> Result<Model, Fault> {
    let noted = RefCell::new(&mut *notes);
    let load_library = |name: &Path| {
        let library = beside(path, &name.to_string_lossy());
        noted.borrow_mut().files.push(library.clone());
        let parse = |bytes: Vec<u8>| {
            tobj::load_mtl_buf(&mut as_text(&bytes).as_bytes()).map_err(|error| Error::in_file(&library, error))
        };
        super::bytes(&library).and_then(parse).or_else(|error| {
            noted.borrow_mut().warnings.push(error);
            Ok(Default::default())
        })
    };
    let options =
        tobj::LoadOptions { single_index: true, ignore_points: true, ignore_lines: true, ..Default::default() };
    let (groups, materials) = tobj::load_obj_buf(&mut as_text(bytes).as_bytes(), &options, load_library)?;
    let materials: Vec<Material> = materials?.iter().map(|source| material(source, path, notes)).collect();
    let part = |group: tobj::Model| {
        let mesh = mesh(&group.mesh);
        let material = group
            .mesh
            .material_id
            .and_then(|id| materials.get(id))
            .map_or_else(|| Material::plain(&mesh), Material::clone);
        Part::new(mesh, material)
    };
    Ok(Model::flat(groups.into_iter().map(part).collect::<Result<_, _>>()?))
}

/// Comments and names come in any encoding; the numbers are ASCII.
fn as_text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(without_mark(bytes))
}

fn mesh(source: &tobj::Mesh) -> Mesh {
    let positions: Vec<Vec3> = bytemuck::cast_slice(&source.positions).to_vec();
    // An attribute that only some faces have is of no use.
    let whole = |numbers: &'_ [f32], width: usize| {
        if numbers.len() == positions.len() * width { numbers.to_vec() } else { Vec::new() }
    };
    let mut triangles = Vec::new();
    let (mut corners, mut arities) = (source.indices.as_slice(), source.face_arities.iter());
    while let Some((face, rest)) = corners.split_at_checked(arities.next().map_or(3, |&arity| arity as usize)) {
        triangulate(face, &positions, &mut triangles);
        corners = rest;
    }
    Mesh {
        normals: whole(&source.normals, 3).chunks(3).map(Vec3::from_slice).collect(),
        uvs: whole(&source.texcoords, 2).chunks(2).map(|uv| Vec2::new(uv[0], 1.0 - uv[1])).collect(),
        colors: whole(&source.vertex_color, 3)
            .chunks(3)
            .map(|c| Rgba::from_srgb([c[0], c[1], c[2], 1.0]).0.into())
            .collect(),
        positions,
        triangles,
        ..Mesh::default()
    }
}

fn material(source: &tobj::Material, path: &Path, notes: &mut Notes) -> Material {
    let open = |name: &String| {
        notes.files.push(beside(path, name));
        Picture::open(&beside(path, name)).map_err(|error| notes.warnings.push(error)).ok()
    };
    let texture = source.diffuse_texture.as_ref().and_then(open).map(Into::into);
    // As in Blender, a texture replaces the diffuse colour, which exporters leave at anything.
    let [r, g, b] = source.diffuse.filter(|_| texture.is_none()).unwrap_or([1.0; 3]);
    let opacity = source.dissolve.filter(|opacity| *opacity > 0.0).unwrap_or(1.0);
    Material {
        color: Rgba([r, g, b, opacity]),
        texture,
        roughness: source.shininess.map_or(0.5, |exponent| (1.0 - (exponent.max(0.0) / 1000.0).sqrt()).max(0.1)),
        alpha: if opacity < 1.0 { Alpha::Blend } else { Alpha::Opaque },
        ..Material::default()
    }
}
