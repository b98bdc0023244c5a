//! Tells a material's live properties from those that earlier shaders left in it.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Material, Project};

/// The GUID of Unity's own shaders, such as Standard.
const BUILT_IN: &str = "0000000000000000f000000000000000";

pub(super) enum Shader {
    Unknown,
    BuiltIn,
    /// Its file, and the names in it.
    Found(PathBuf, HashSet<String>),
}

pub(super) fn find(material: &Material, project: &Project) -> Shader {
    let Some(guid) = material.shader.as_deref() else { return Shader::Unknown };
    if guid == BUILT_IN {
        return Shader::BuiltIn;
    }
    let found = project.find(guid).and_then(|path| Some((path, crate::input::bytes(path).ok()?)));
    found.map_or(Shader::Unknown, |(path, bytes)| {
        let text = String::from_utf8_lossy(&bytes);
        let outside_blocks = text
            .split("/*")
            .enumerate()
            .map(|(i, piece)| if i == 0 { piece } else { piece.split_once("*/").map_or("", |piece| piece.1) });
        let code = outside_blocks.flat_map(str::lines).filter_map(|line| line.split("//").next());
        let names = code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
        Shader::Found(path.to_owned(), names.map(str::to_owned).collect())
    })
}

impl Shader {
    /// Takes out the properties that it does not use, and returns their names. If the user has named the effect, all stay.
    pub(super) fn drop_unused(&self, material: &mut Material, is_named: bool) -> Vec<String> {
        let is_unused = |name: &String| match self {
            Shader::Found(_, names) => !is_named && !names.contains(name),
            Shader::BuiltIn => !is_named,
            Shader::Unknown => false,
        };
        material.properties.extract_if(.., |name, _| is_unused(name)).map(|(name, _)| name).collect()
    }

    /// What a message about recognising the effect starts with.
    pub(super) fn remark(&self) -> String {
        match self {
            Shader::Unknown => "its shader was not found, and ".to_owned(),
            Shader::BuiltIn => "it uses one of Unity's own shaders, so ".to_owned(),
            Shader::Found(path, _) => format!("going by its shader, {}, ", path.display()),
        }
    }
}
