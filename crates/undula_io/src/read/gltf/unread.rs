//! What a document holds that a [`Model`](crate::model::Model) has no place for, so that a bake can name it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::document::items;
use super::{meshopt, nodes, primitive, quantized};
use crate::model::gltf_source::{extension_names, for_each_extension};

/// The lists that a bake passes on as they are.
pub(super) const PASSED_ON: [&str; 4] = ["materials", "textures", "samplers", "images"];

/// Whether an extension is about how meshes are stored, and so has done its work once they are read.
pub(super) fn is_decoded(name: &str) -> bool {
    [primitive::DRACO, nodes::INSTANCING, quantized::QUANTIZATION].contains(&name) || meshopt::NAMES.contains(&name)
}

/// The extensions that materials and their textures have.
pub(super) fn material_extensions(json: &Value) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for list in PASSED_ON {
        for_each_extension(&json[list], &mut |name| _ = names.insert(name.to_owned()));
    }
    names
}

/// In words.
pub(super) fn unread(json: &Value) -> Vec<String> {
    let mut found = BTreeSet::new();
    let passed_on = material_extensions(json);
    let mut note_extension = |name: &str| {
        if !is_decoded(name) {
            found.insert(match name {
                "KHR_lights_punctual" => "lights".to_owned(),
                "KHR_materials_variants" => "material variants".to_owned(),
                "KHR_animation_pointer" => "animated materials or lights".to_owned(),
                _ => name.to_owned(),
            });
        }
    };
    for name in extension_names(json).filter(|name| !passed_on.contains(*name)) {
        note_extension(name);
    }
    for list in ["scenes", "nodes", "meshes", "skins", "animations"] {
        for_each_extension(&json[list], &mut note_extension);
    }
    if !items(&json["cameras"]).is_empty() {
        found.insert("cameras".to_owned());
    }
    if items(&json["scenes"]).iter().filter(|scene| !items(&scene["nodes"]).is_empty()).count() > 1 {
        found.insert("other scenes".to_owned());
    }
    for primitive in items(&json["meshes"]).iter().flat_map(|mesh| items(&mesh["primitives"])) {
        // Modes 0 to 3 are points and lines.
        if primitive["mode"].as_u64().is_some_and(|mode| mode < 4) {
            found.insert("points and lines".to_owned());
        }
        for name in primitive["attributes"].as_object().into_iter().flat_map(|attributes| attributes.keys()) {
            if name.starts_with('_') || (name.starts_with("COLOR_") && name != "COLOR_0") {
                found.insert(format!("vertex attribute {name}"));
            }
        }
    }
    found.into_iter().collect()
}
