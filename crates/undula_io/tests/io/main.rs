//! The file layer's tests, in one binary.

mod clips;
mod corpus;
mod defaults;
mod dialects;
mod documents;
mod gltf_file;
mod liquid;
mod models;
mod motion;
mod mutations;
mod parts;
mod passing;
mod player;
mod scenes;
mod typed;
mod unity;
mod water;

use std::path::{Path, PathBuf};

use undula::mesh::Mesh;
use undula_io::{Options, Scene};

/// A folder of files that goes when it is dropped.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Folder(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }
}

fn scene(text: &str) -> Scene {
    Scene::parse(text, Path::new("scene.toml")).unwrap()
}

fn load(path: &Path, effects: &[&str]) -> Result<Scene, undula_io::Error> {
    Scene::load(path, &Options { effects: effects.iter().map(ToString::to_string).collect(), ..Options::default() })
}

/// The first part at `time`.
fn baked(scene: &Scene, time: f64) -> Mesh {
    undula_io::bake(scene, time, None).unwrap().parts.remove(0).mesh
}

/// A picture of one colour, in the format that `name` ends in.
fn picture(name: &str, color: [u8; 4]) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    image::RgbaImage::from_pixel(2, 2, color.into())
        .write_to(&mut file, image::ImageFormat::from_path(name).unwrap())
        .unwrap();
    file.into_inner()
}

fn area(mesh: &Mesh) -> f32 {
    mesh.triangles
        .iter()
        .map(|&triangle| mesh.corners(triangle))
        .map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0)
        .sum()
}
