//! Writes a [`Bake`] as PLY, OBJ, STL or GLB.

pub(crate) mod glb;
mod plain;

use std::path::Path;

use crate::error::Fault;
use crate::losses::Carrier;
use crate::{Bake, BakedPart, Error, Output};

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

    /// What it can carry of one moment.
    pub fn carrier(self) -> Carrier {
        match self {
            Format::Ply => Carrier::Ply,
            Format::Obj => Carrier::Obj,
            Format::Stl => Carrier::Stl,
            Format::Glb => Carrier::StillGlb,
        }
    }
}

/// For formats that have no textures.
fn flattened(mut parts: Vec<BakedPart>) -> Vec<BakedPart> {
    for part in parts.iter_mut().filter(|part| !part.flat_colors.is_empty()) {
        part.mesh.colors = std::mem::take(&mut part.flat_colors);
        // Those colours include the material's.
        part.material.color = undula::param::Rgba::WHITE;
    }
    parts
}

fn still_glb(bake: &Bake, out: &mut Output) -> Result<(), Fault> {
    let mut document = glb::Document::new(out.folder());
    for copyright in &bake.copyrights {
        document.credit(copyright);
    }
    let roots = document.still(&bake.nodes, &bake.parts, |_, _, _| Ok(()))?;
    document.finish(roots, out)
}

/// Writes a bake in the format that `path` ends in. A failure leaves an older file untouched.
pub fn save(bake: Bake, path: &Path) -> Result<(), Error> {
    let format = Format::of(path)?;
    Output::write(path, |out| match format {
        Format::Ply => plain::ply(flattened(bake.parts), out),
        Format::Obj => plain::obj(&flattened(bake.parts), out),
        Format::Stl => plain::stl(&bake.parts, out),
        Format::Glb => still_glb(&bake, out).map_err(std::io::Error::other),
    })
}
