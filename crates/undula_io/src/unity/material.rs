//! A `.mat` file's properties.

use std::collections::BTreeMap;
use std::path::Path;

use glam::{Vec2, Vec4};
use yaml_rust2::scanner::{Scanner, TokenType};
use yaml_rust2::{Yaml, YamlLoader};

use super::Project;
use crate::Error;

/// The longest chain of material variants.
const MAX_PARENTS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Property {
    Number(f32),
    /// A colour in sRGB, or a vector.
    Four(Vec4),
    Texture {
        guid: Option<String>,
        scale: Vec2,
        offset: Vec2,
    },
}

#[derive(Default)]
pub(super) struct Material {
    pub(super) name: String,
    pub(super) shader: Option<String>,
    pub(super) keywords: Vec<String>,
    pub(super) properties: BTreeMap<String, Property>,
}

fn scalar(value: &Yaml) -> Option<String> {
    match value {
        Yaml::String(text) | Yaml::Real(text) => Some(text.clone()),
        Yaml::Integer(number) => Some(number.to_string()),
        _ => None,
    }
}

fn number(value: &Yaml) -> Option<f32> {
    scalar(value)?.parse().ok().filter(|number: &f32| number.is_finite())
}

fn numbers<const N: usize>(value: &Yaml, keys: [&str; N]) -> Option<[f32; N]> {
    keys.iter().map(|&key| number(&value[key])).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// The GUID in a reference to an asset. One of nothing but digits reads as a number, which loses its zeros.
fn guid(reference: &Yaml) -> Option<String> {
    scalar(&reference["guid"]).map(|guid| format!("{guid:0>32}"))
}

/// The file's `Material` object.
fn parse(text: &str) -> Result<Yaml, String> {
    // Unity's tags hold only for its first object, which YAML does not allow; and up to 5.4 a list is a key repeated.
    let respell = |line: &str| match line.trim_end() {
        line if line.starts_with('%') => "\n".to_owned(),
        line if line.starts_with("--- ") => "---\n".to_owned(),
        line if line.trim_start() == "data:" => line.replacen("  data:", "- data:\n", 1),
        line => format!("{line}\n"),
    };
    let text: String = text.lines().map(respell).collect();
    // Unity writes no aliases, and each can double the memory.
    if Scanner::new(text.chars()).any(|token| matches!(token.1, TokenType::Alias(_))) {
        return Err("it has a YAML alias, which no Unity material has".to_owned());
    }
    let objects = YamlLoader::load_from_str(&text).map_err(|error| format!("it is damaged or cut short: {error}"))?;
    let material = objects.iter().map(|object| &object["Material"]).find(|material| !material.is_badvalue());
    match material.ok_or("it is not a Unity material")? {
        material if material["m_SavedProperties"]["m_Colors"].is_badvalue() => {
            Err("it is cut short: it has no m_Colors".to_owned())
        }
        material => Ok(material.clone()),
    }
}

/// The names and values of a list, as any version of Unity writes it.
fn entries(list: &Yaml) -> impl Iterator<Item = (String, &Yaml)> {
    list.as_vec().into_iter().flatten().filter_map(|entry| {
        let pair = if entry["data"].is_badvalue() { entry } else { &entry["data"] };
        match scalar(&pair["first"]["name"]) {
            Some(name) => Some((name, &pair["second"])),
            None => entry.as_hash()?.iter().next().and_then(|(name, value)| Some((scalar(name)?, value))),
        }
    })
}

impl Material {
    pub(super) fn read(path: &Path, project: &Project) -> Result<Self, Error> {
        let mut chain = Vec::new();
        let mut next = Some(path);
        while let Some(path) = next {
            let text = crate::input::text(path).map_err(|error| match error.cause.contains("UTF-8") {
                true => Error::in_file(path, "it is not text; in Unity, set Asset Serialization to Force Text"),
                false => error,
            })?;
            let yaml = parse(&text).map_err(|cause| Error::in_file(path, cause))?;
            let missing = || Error::in_file(path, "it is a variant of a material that is not in the project");
            next = guid(&yaml["m_Parent"]).map(|parent| project.find(&parent).ok_or_else(missing)).transpose()?;
            chain.push((path, yaml));
            if chain.len() > MAX_PARENTS {
                return Err(Error::in_file(path, "its parents form a cycle"));
            }
        }
        let mut material = Material::default();
        for (path, yaml) in chain.iter().rev() {
            material
                .overlay(yaml)
                .map_err(|name| Error::in_file(path, format!("the value of {name} is damaged, or is not finite")))?;
        }
        Ok(material)
    }

    /// Fails with the name of the property at fault.
    fn overlay(&mut self, yaml: &Yaml) -> Result<(), String> {
        self.name = scalar(&yaml["m_Name"]).unwrap_or_default();
        self.shader = guid(&yaml["m_Shader"]).or(self.shader.take());
        let listed = yaml["m_ValidKeywords"].as_vec().into_iter().flatten().chain([&yaml["m_ShaderKeywords"]]);
        self.keywords = listed
            .filter_map(scalar)
            .flat_map(|words| words.split(' ').map(str::to_owned).collect::<Vec<_>>())
            .collect();
        for list in ["m_TexEnvs", "m_Ints", "m_Floats", "m_Colors"] {
            for (name, value) in entries(&yaml["m_SavedProperties"][list]) {
                let pair = |key: &str, unset: Vec2| numbers(&value[key], ["x", "y"]).map_or(unset, Vec2::from);
                let property = match list {
                    "m_TexEnvs" => Some(Property::Texture {
                        guid: guid(&value["m_Texture"]),
                        scale: pair("m_Scale", Vec2::ONE),
                        offset: pair("m_Offset", Vec2::ZERO),
                    }),
                    "m_Colors" => numbers(value, ["r", "g", "b", "a"]).map(|four| Property::Four(four.into())),
                    _ => number(value).map(Property::Number),
                };
                self.properties.insert(name.clone(), property.ok_or(name)?);
            }
        }
        Ok(())
    }
}
