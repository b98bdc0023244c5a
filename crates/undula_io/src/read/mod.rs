//! Reads glTF, GLB, FBX, OBJ, PLY and STL files into a [`Model`].

mod ahead;
mod fbx;
mod gltf;
mod mtl;
mod notes;
mod number;
mod obj;
mod ply;
mod stl;
mod tidy;

use std::io::BufRead;
use std::path::Path;

use undula::mesh::MAX_TRIANGLES;

pub use notes::Notes;

pub use crate::input::MAX_FILE_BYTES;

use crate::Error;
use crate::error::Fault;
use crate::model::Model;

/// The endings of the files that [`model`] reads.
pub const MODEL_EXTENSIONS: [&str; 6] = ["glb", "gltf", "fbx", "obj", "ply", "stl"];

/// The most vertices in a model: enough for every triangle to have its own.
pub const MAX_VERTICES: usize = 3 * MAX_TRIANGLES;
/// The farthest that a model may reach from its origin, so that squared lengths stay finite.
pub const MAX_COORDINATE: f32 = 1e12;
/// The most meshes that a model draws, instances counted, and the most nodes. So many take 3 GB in an animated bake.
pub const MAX_PARTS: usize = 200_000;

/// A model counts as far from its origin at this many times its size.
const FAR_SIZES: f32 = 100.0;
/// Nearer than this many units, no model is refused for being far, not even one that is a single point.
const NEAR_UNITS: f32 = 1000.0;
/// The share of a typical edge by which rounding may move the vertices of such a model.
const MOST_ROUNDING: f64 = 0.01;

/// Reads a model.
pub fn model(path: &Path, notes: &mut Notes) -> Result<Model, Error> {
    let mut file = crate::input::open(path)?;
    if file.reader.fill_buf().is_ok_and(is_utf16) {
        return Err(Error::in_file(path, "it is UTF-16 text; save it as UTF-8"));
    }
    let read = match crate::extension(path).as_str() {
        "glb" | "gltf" => gltf::read(file, path, notes),
        "fbx" => fbx::read(file, path, notes),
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
    let bounds = model.bounds(&pose);
    if !pose.transforms.iter().all(|transform| transform.is_finite()) || !bounds.corners().into_iter().all(is_near) {
        return Err(
            format!("it reaches past the limit of {MAX_COORDINATE:e} units, or a transform is not finite").into()
        );
    }
    check_precision(&model, bounds)?;
    Ok(model)
}

/// Whether a file starts with ASCII letters of two bytes each, with or without a byte-order mark.
fn is_utf16(start: &[u8]) -> bool {
    const LETTERS: usize = 8;
    let text = start.strip_prefix(b"\xff\xfe").or(start.strip_prefix(b"\xfe\xff")).unwrap_or(start);
    let Some(pairs) = text.as_chunks::<2>().0.get(..LETTERS) else { return false };
    let is_text = |zero: usize| pairs.iter().all(|pair| pair[zero] == 0 && (b'\t'..=b'~').contains(&pair[1 - zero]));
    is_text(0) || is_text(1)
}

/// Refuses a model that lies so far out, as in map coordinates, that `f32`s cannot hold its shape.
fn check_precision(model: &Model, bounds: undula::Bounds) -> Result<(), Fault> {
    let distance = bounds.min.abs().max(bounds.max.abs()).max_element();
    if distance < NEAR_UNITS.max(FAR_SIZES * bounds.size()) {
        return Ok(());
    }
    let mut total_length = 0.0;
    for part in model.parts_at_rest() {
        for &triangle in &part.mesh.triangles {
            let [a, b, c] = part.mesh.corners(triangle);
            for edge in [b - a, c - b, a - c] {
                total_length += f64::from(part.object_from_mesh.transform_vector3(edge).length());
            }
        }
    }
    let spacing = distance.next_up() - distance;
    if f64::from(spacing / 2.0) > MOST_ROUNDING * total_length / (3 * model.triangle_count()) as f64 {
        let cause = format!(
            "it lies {distance:.0} units from its origin, where 32-bit floats are {spacing} apart and lack the precision \
             for its shape; move it to the origin and export it again"
        );
        return Err(cause.into());
    }
    Ok(())
}

fn check_parts(count: usize) -> Result<(), Fault> {
    check_count(count, MAX_PARTS, "parts or nodes")
}

fn check_triangles(count: usize) -> Result<(), Fault> {
    check_count(count, MAX_TRIANGLES, "triangles")
}

fn check_count(count: usize, limit: usize, what: &str) -> Result<(), Fault> {
    if count > limit { Err(format!("it has more than the limit of {limit} {what}").into()) } else { Ok(()) }
}
