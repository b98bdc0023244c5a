//! Writes a [`Bake`] as PLY, OBJ, STL or GLB.

pub(crate) mod glb;
mod plain;

use std::path::Path;

use crate::model::baked::{Bake, BakedPart};
use crate::{Error, Output};

/// A file format for bakes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Binary PLY: one mesh with normals, UVs and colours.
    Ply,
    /// OBJ: a group for each part, with normals, UVs and colours.
    Obj,
    /// Binary STL: triangles alone.
    Stl,
    /// Binary glTF, with materials and textures.
    Glb,
}

impl Format {
    /// The format that a file's ending names.
    pub fn of(path: &Path) -> Result<Self, Error> {
        match crate::extension(path).as_str() {
            "ply" => Ok(Format::Ply),
            "obj" => Ok(Format::Obj),
            "stl" => Ok(Format::Stl),
            "glb" => Ok(Format::Glb),
            _ => Err(Error::in_file(path, "a bake's name must end in .ply, .obj, .stl or .glb")),
        }
    }
}

/// For formats that have no textures.
fn flattened(mut parts: Vec<BakedPart>) -> Vec<BakedPart> {
    parts
        .iter_mut()
        .filter(|part| !part.flat_colors.is_empty())
        .for_each(|part| part.mesh.colors = std::mem::take(&mut part.flat_colors));
    parts
}

/// Writes a bake in the format that `path` ends in. A failure leaves an older file untouched.
pub fn save(bake: Bake, path: &Path) -> Result<(), Error> {
    let format = Format::of(path)?;
    Output::write(path, |out| match format {
        Format::Ply => plain::ply(flattened(bake.parts), out),
        Format::Obj => plain::obj(&flattened(bake.parts), out),
        Format::Stl => plain::stl(&bake.parts, out),
        Format::Glb => glb::write(&bake.parts, out).map_err(std::io::Error::other),
    })
}
