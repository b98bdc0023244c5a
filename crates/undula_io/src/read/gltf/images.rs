//! The textures, samplers and images that a document's materials refer to.

use std::collections::HashMap;
use std::sync::Arc;

use ::gltf::json::Index;
use serde_json::Value;

use super::Document;
use super::document::{file_name, inline_data, items};
use crate::model::Picture;
use crate::model::gltf_source::{GltfFile, GltfImage, image_indices};
use crate::read::Notes;
use crate::{Error, input};

/// An image's bytes, and what they decode to.
type Loaded = Result<(Arc<[u8]>, Result<Picture, Error>), Error>;

impl Document<'_> {
    pub(super) fn gltf_file(&self, notes: &mut Notes) -> GltfFile {
        let textures = items(&self.raw["textures"]);
        let sources = items(&self.raw["images"]);
        let mut images: Vec<Option<GltfImage>> = sources.iter().map(|_| None).collect();
        // By where it is, since several images may name one file.
        let mut known = HashMap::<String, Loaded>::new();
        for texture in textures {
            let mut can_be_drawn = false;
            for index in image_indices(texture).filter(|&index| index < sources.len()) {
                let source = &sources[index];
                let place = source["uri"].as_str().filter(|uri| !uri.starts_with("data:"));
                let key = place.map_or_else(|| format!("\0{index}"), str::to_owned);
                match known.entry(key).or_insert_with(|| self.image(index, source, notes)).clone() {
                    Ok((bytes, picture)) => {
                        can_be_drawn |= picture.is_ok();
                        // An extension's image may be of a format that other programs read.
                        if picture.is_ok() || texture["source"] != index {
                            images[index] =
                                Some(GltfImage { json: source.clone(), bytes, picture: picture.clone().ok() });
                        }
                        if let Err(error) = picture
                            && !can_be_drawn
                        {
                            notes.warn(error);
                        }
                    }
                    Err(error) => notes.warn(error),
                }
            }
        }
        GltfFile {
            textures: textures.to_vec(),
            samplers: items(&self.raw["samplers"]).to_vec(),
            images,
            extensions: self.raw["extensions"].as_object().cloned().unwrap_or_default(),
            required: self.root.extensions_required.clone(),
        }
    }

    fn image(&self, index: usize, image: &Value, notes: &mut Notes) -> Loaded {
        let mut name = format!("{}: image {index}", self.path.display());
        let bytes = match (image["bufferView"].as_u64(), image["uri"].as_str()) {
            (Some(view), _) => self.view(Index::new(view as u32)).map(Arc::from),
            (None, Some(uri)) => match inline_data(uri) {
                Some(bytes) => bytes.map(Arc::from),
                None => {
                    let path = notes.find(self.path, &file_name(self.path, uri))?;
                    name = path.display().to_string();
                    Ok(input::bytes(&path)?.into())
                }
            },
            (None, None) => Err("it has no data".into()),
        };
        let bytes: Arc<[u8]> = bytes.map_err(|cause| Error::at(&name, cause))?;
        Ok((bytes.clone(), Picture::from_bytes(name, bytes)))
    }
}
