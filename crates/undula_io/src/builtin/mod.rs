//! The scenes, shapes and pictures that need no files. All are procedural.

mod boat;
mod noise;
mod pictures;
mod shapes;
mod vessels;

use std::sync::{LazyLock, OnceLock};

use crate::model::{Material, Model, Part, Picture};

macro_rules! scenes {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../scenes/", $name, ".toml")))),*] };
}

const SCENES: &[(&str, &str)] = scenes![
    "bar",
    "cellar",
    "showcase",
    "liquid",
    "glass",
    "shelf",
    "pouring",
    "mirror",
    "wall_mirror",
    "pond",
    "street",
    "hall",
    "wave",
    "rug",
    "explosion",
    "snow",
    "extrude",
    "manual_wave",
    "clip",
    "vertex_color",
    "gerstner",
    "splash",
    "hull",
    "wind",
    "ripple",
    "melt",
    "jiggle",
    "magnet",
    "noise",
    "displace",
    "twirl",
    "star",
    "cylindrify",
    "sphere_mask",
    "box_mask",
    "gradient_mask",
    "color_mask",
    "texture_mask",
];

/// The built-in scenes, in the gallery's order. Every effect has one of its name.
pub fn scene_names() -> impl Iterator<Item = &'static str> + Clone {
    let (written, effects) = (SCENES.iter().map(|scene| scene.0), undula::effects::catalogue().map(|info| info.name));
    written.chain(effects.filter(|name| SCENES.iter().all(|scene| scene.0 != *name)))
}

/// A built-in scene's file. Its first line is a comment that describes it.
pub fn scene(name: &str) -> Option<String> {
    let written = SCENES.iter().find(|scene| scene.0 == name).map(|scene| scene.1.to_owned());
    written.or_else(|| {
        let info = undula::effects::catalogue().find(|info| info.name == name)?;
        Some(format!(include_str!("../../scenes/any_effect.toml.in"), doc = info.doc, name = name))
    })
}

/// What a scene file's `shape` can be.
pub fn shape_names() -> impl Iterator<Item = &'static str> + Clone {
    shapes::ALL.iter().map(|shape| shape.0)
}

/// A built-in shape: centred, and of size 1. All its users share one mesh.
pub fn shape(name: &str) -> Option<Model> {
    static MADE: [OnceLock<Part>; shapes::ALL.len()] = [const { OnceLock::new() }; _];
    let index = shape_names().position(|known| known == name)?;
    let part = MADE[index].get_or_init(|| {
        let mesh = shapes::ALL[index].1();
        let material = Material { double_sided: ["plane", "fern"].contains(&name), ..Material::plain(&mesh) };
        Part::new(mesh, material).expect("built-in shapes are valid")
    });
    Some(Model::flat(vec![part.clone()]))
}

/// What can follow `builtin:` where a scene file takes a picture.
pub fn picture_names() -> impl Iterator<Item = &'static str> + Clone {
    pictures::ALL.iter().map(|picture| picture.0)
}

/// A built-in picture. All its users get equal pictures, so they can share one texture.
pub fn picture(name: &str) -> Option<Picture> {
    static MADE: LazyLock<Vec<Picture>> =
        LazyLock::new(|| pictures::ALL.iter().map(|entry| Picture::derived(|| Ok(entry.1()))).collect());
    Some(MADE[picture_names().position(|known| known == name)?].clone())
}
