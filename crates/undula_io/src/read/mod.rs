//! Reads glTF, GLB, OBJ, PLY and STL files into a [`Model`].

mod gltf;
mod mtl;
mod notes;
mod obj;
mod ply;
mod polygon;
mod stl;
mod tidy;

use std::path::Path;

use undula::mesh::MAX_TRIANGLES;

pub use notes::Notes;

pub use crate::input::MAX_FILE_BYTES;

use crate::Error;
use crate::error::Fault;
use crate::model::Model;

/// The endings of the files that [`model`] reads.
pub const MODEL_EXTENSIONS: [&str; 5] = ["glb", "gltf", "obj", "ply", "stl"];

/// The most vertices in a model: enough for every triangle to have its own.
pub const MAX_VERTICES: usize = 3 * MAX_TRIANGLES;
/// The farthest that a model may reach from its origin, so that squared lengths stay finite.
pub const MAX_COORDINATE: f32 = 1e12;

/// Reads a model.
pub fn model(path: &Path, notes: &mut Notes) -> Result<Model, Error> {
    let file = crate::input::open(path)?;
    let read = match crate::extension(path).as_str() {
        "glb" | "gltf" => gltf::read(file, path, notes),
        "obj" => obj::read(file, path, notes),
        "ply" => ply::read(file, path, notes),
        "stl" => stl::read(file),
        _ => Err(format!("a model's name must end in one of: {}", MODEL_EXTENSIONS.join(", ")).into()),
    };
    read.and_then(usable).map_err(|cause| Error::in_file(path, cause))
}

fn usable(mut model: Model) -> Result<Model, Fault> {
    model.parts.retain(|part| !part.mesh.triangles.is_empty());
    if model.parts.is_empty() {
        return Err("it has no surface: effects need triangles, not only points or lines".into());
    }
    check_triangles(model.triangle_count())?;
    let pose = model.pose(None, 0.0);
    let is_near = |corner: glam::Vec3| corner.abs().cmple(glam::Vec3::splat(MAX_COORDINATE)).all();
    if !pose.transforms.iter().all(|transform| transform.is_finite())
        || !model.bounds(&pose).corners().map(is_near).iter().all(|&is| is)
    {
        return Err(
            format!("it reaches past the limit of {MAX_COORDINATE:e} units, or a transform is not finite").into()
        );
    }
    Ok(model)
}

fn check_triangles(count: usize) -> Result<(), Fault> {
    check_count(count, MAX_TRIANGLES, "triangles")
}

fn check_count(count: usize, limit: usize, what: &str) -> Result<(), Fault> {
    if count > limit { Err(format!("it has more than the limit of {limit} {what}").into()) } else { Ok(()) }
}
