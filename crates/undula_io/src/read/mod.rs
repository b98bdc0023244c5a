//! Reads glTF, GLB, OBJ, PLY and STL files into a [`Model`].

mod gltf;
mod obj;
mod ply;
mod polygon;
mod stl;

use std::path::Path;

use crate::Error;
use crate::model::Model;

/// The endings of the files that [`model`] reads.
pub const MODEL_EXTENSIONS: [&str; 5] = ["glb", "gltf", "obj", "ply", "stl"];

/// What came up while reading a model.
#[derive(Debug, Default)]
pub struct Notes {
    /// What it had to do without, such as a missing texture.
    pub warnings: Vec<Error>,
    /// The other files that it named.
    pub files: Vec<std::path::PathBuf>,
}

/// Reads a model.
pub fn model(path: &Path, notes: &mut Notes) -> Result<Model, Error> {
    let bytes = bytes(path)?;
    let read = match crate::extension(path).as_str() {
        "glb" | "gltf" => gltf::read(&bytes, path, notes),
        "obj" => obj::read(&bytes, path, notes),
        "ply" => ply::read(&bytes),
        "stl" => stl::read(bytes),
        _ => Err(format!("a model's name must end in one of: {}", MODEL_EXTENSIONS.join(", ")).into()),
    };
    let mut model = read.map_err(|cause| Error::in_file(path, cause))?;
    model.parts.retain(|part| !part.mesh.triangles.is_empty());
    if model.parts.is_empty() {
        return Err(Error::in_file(path, "it has no surface: effects need triangles, not only points or lines"));
    }
    Ok(model)
}

/// A whole file. Devices and pipes are refused, as they may never end.
pub(crate) fn bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let read = |metadata: std::fs::Metadata| {
        if metadata.is_file() { std::fs::read(path) } else { Err(std::io::Error::other("it is not a file")) }
    };
    std::fs::metadata(path).and_then(read).map_err(|error| Error::in_file(path, error))
}

/// Editors on Windows start text files with a byte-order mark.
pub(crate) fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// The file that `reference` names from inside the file `from`. Either slash separates folders.
pub(crate) fn beside(from: &Path, reference: &str) -> std::path::PathBuf {
    from.parent().unwrap_or(Path::new("")).join(reference.replace('\\', "/"))
}
