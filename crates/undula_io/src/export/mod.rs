//! An object's effects as shader code, or as a page that runs them in three.js.

mod rust;
mod three;

use std::io::Write;
use std::path::{Path, PathBuf};

use undula::export::{Attributes, Export, Language};
use undula::mesh::Field;
use undula::param::Map;

pub use rust::rust;
pub use three::THREE_URL;

use crate::losses::{Carrier, Feature, Features};
use crate::output::{beside, png_writer};
use crate::{Error, Output, Scene};

/// What to export as.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// One source file, and any pictures that it reads.
    Shader(Language),
    /// A folder with a page, a module and the model. The page loads three.js from this URL.
    Three(String),
}

/// Files that are ready to be written.
#[derive(Debug)]
pub struct Exported {
    /// Each one's path and bytes.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// What they cannot carry, in words.
    pub left_out: Vec<Error>,
}

impl Exported {
    /// Writes them. A failure leaves older files untouched.
    pub fn save(&self) -> Result<(), Error> {
        let written = |(path, bytes): &(PathBuf, Vec<u8>)| {
            let mut output = Output::create(path)?;
            output.write_all(bytes).map(|()| output).map_err(|error| Error::in_file(path, error))
        };
        Output::publish_all(self.files.iter().map(written).collect::<Result<Vec<_>, _>>()?)
    }
}

/// Exports the effects that the object named `only`, or else the first that has any, has at `time`.
pub fn export(scene: &Scene, only: Option<&str>, time: f64, target: &Target, output: &Path) -> Result<Exported, Error> {
    let mut with_effects = (0..scene.objects.len()).filter(|&index| !scene.stack(index, time).effects.is_empty());
    let index = only.map(|name| scene.find(name)).transpose()?.or_else(|| with_effects.next()).unwrap_or(0);
    let (object, stack) = (&scene.objects[index], scene.stack(index, time));
    if stack.effects.is_empty() {
        return Err(scene.error_in(
            index,
            "it has no effect to export; add one with -e (liquid, glass and mirrors cannot be exported)",
        ));
    }
    let attributes = if matches!(target, Target::Three(_)) { Attributes::Surface } else { Attributes::Plain };
    let code =
        Export::new(&stack, &object.placement(time), attributes).map_err(|cause| scene.error_in(index, cause))?;
    let files = match target {
        Target::Shader(language) => shader_files(&code, *language, output),
        Target::Three(url) => three::files(scene, index, time, &code, url, output),
    };
    let mut features = Features::of(scene, index, time, time.max(0.0) + scene.duration())?;
    features.add_if(only.is_none() && with_effects.next().is_some(), Feature::OtherObjects);
    let left_out = features.lost_by(if attributes == Attributes::Plain { Carrier::Shader } else { Carrier::ThreePage });
    Ok(Exported { files: files.map_err(|cause| scene.error_in(index, cause))?, left_out })
}

type Files = Result<Vec<(PathBuf, Vec<u8>)>, crate::error::Fault>;

fn shader_files(code: &Export, language: Language, output: &Path) -> Files {
    let maps = code.maps.iter().enumerate().map(|(i, map)| (format!("_map{i}.png"), map));
    let fields = code.fields.iter().enumerate().filter_map(|(i, field)| {
        if let Field::Map(map) = field { Some((format!("_field{i}.png"), map)) } else { None }
    });
    let pictures = maps.chain(fields).map(|(ending, map)| Ok((beside(output, &ending), png_of(map)?)));
    pictures.chain([Ok((output.to_owned(), code.code(language).into_bytes()))]).collect()
}

fn png_of(map: &Map) -> Result<Vec<u8>, crate::error::Fault> {
    let pixels = map.pixels().ok_or("a map has not loaded")?;
    let [width, height] = pixels.size().map(|side| side as u32);
    let eight_bits = |level: u16| ((u32::from(level) + 128) / 257) as u8;
    let samples: Vec<u8> =
        pixels.texels().iter().flat_map(|texel| [texel[0], texel[1], texel[2]].map(eight_bits)).collect();
    let mut bytes = Vec::new();
    let mut writer = png_writer(&mut bytes, width, height)?;
    writer.write_image_data(&samples)?;
    writer.finish()?;
    Ok(bytes)
}
