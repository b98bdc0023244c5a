//! Turns a Unity material into a scene file.

mod convert;
mod import_settings;
mod material;
mod project;
mod recipes;
mod shader;

use std::path::{Path, PathBuf};

use crate::Error;
use convert::Converter;
use material::Material;
use project::Project;
use recipes::RECIPES;

/// A material as a scene.
#[derive(Debug)]
pub struct Imported {
    /// The scene file's text.
    pub text: String,
    /// What was chosen for the user, and what was not carried over. The text has these as comments.
    pub notes: Vec<String>,
    /// The files that it was made from.
    pub inputs: Vec<PathBuf>,
}

/// The effects that a material can be read as.
pub fn effect_names() -> impl Iterator<Item = &'static str> {
    RECIPES.iter().map(|recipe| recipe.effect)
}

/// Reads the material at `path` as `effect`, or as the one that it is recognised as. Paths are made relative to `output`.
pub fn import(path: &Path, model: Option<&Path>, effect: Option<&str>, output: &Path) -> Result<Imported, Error> {
    let project = Project::around(path);
    let mut material = Material::read(path, &project)?;
    let shader = shader::find(&material, &project);
    let leftovers = shader.drop_unused(&mut material, effect.is_some());
    let recipe = match effect {
        Some(name) => RECIPES.iter().find(|recipe| recipe.effect == name).ok_or_else(|| {
            format!(
                "a material cannot be read as `{name}`; choose from: {}",
                effect_names().collect::<Vec<_>>().join(", ")
            )
        }),
        None => recipes::recognise(&material).map_err(|cause| format!("{}{cause}", shader.remark())),
    };
    let recipe = recipe.map_err(|cause| Error::in_file(path, cause))?;
    let mut imported = Converter::new(recipe, material, &project, model, output)?.finish(&leftovers)?;
    imported.inputs.push(path.to_owned());
    Ok(imported)
}
