//! The scenes, shapes and pictures that need no files. All are procedural.

mod noise;
mod pictures;
mod shapes;
mod vessels;

use crate::model::{Material, Model, Part, Picture};

macro_rules! scenes {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../scenes/", $name, ".toml")))),*] };
}

const SCENES: &[(&str, &str)] = scenes![
    "liquid",
    "glass",
    "shelf",
    "pouring",
    "wave",
    "rug",
    "explosion",
    "snow",
    "extrude",
    "manual_wave",
    "clip",
    "vertex_color"
];

fn named<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

/// The built-in scenes, in the gallery's order.
pub fn scene_names() -> impl Iterator<Item = &'static str> + Clone {
    SCENES.iter().map(|scene| scene.0)
}

/// A built-in scene's file. Its first line is a comment that describes it.
pub fn scene(name: &str) -> Option<&'static str> {
    named(SCENES, name)
}

/// What a scene file's `shape` can be.
pub fn shape_names() -> impl Iterator<Item = &'static str> + Clone {
    shapes::ALL.iter().map(|shape| shape.0)
}

/// A built-in shape: centred, and of size 1.
pub fn shape(name: &str) -> Option<Model> {
    let mesh = named(shapes::ALL, name)?();
    let material = Material { double_sided: name == "plane", ..Material::plain(&mesh) };
    Some(Model::flat(vec![Part::new(mesh, material).expect("built-in shapes are valid")]))
}

/// What can follow `builtin:` where a scene file takes a picture.
pub fn picture_names() -> impl Iterator<Item = &'static str> + Clone {
    pictures::ALL.iter().map(|picture| picture.0)
}

/// A built-in picture.
pub fn picture(name: &str) -> Option<Picture> {
    named(pictures::ALL, name).map(Picture::procedural)
}
