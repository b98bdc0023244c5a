//! Materials and their textures. One that came from glTF goes out as it came in, but for what has been changed.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use glam::{Affine2, Vec4};
use serde_json::{Map, Value, json};

use super::Document;
use crate::error::Fault;
use crate::model::gltf_source::{
    GltfFile, GltfImage, LINEAR, NEAREST, SPECULAR_GLOSSINESS, for_each_extension, member, retain_texture_infos,
    set_or_remove, set_uv_transform, uv_set, uv_transform, wrap_code,
};
use crate::model::{Alpha, Material, Picture, Texture};
use crate::scene::number_json;

const PBR: &str = "pbrMetallicRoughness";

/// What has been written, so that it is shared.
#[derive(Default)]
pub(super) struct Written {
    /// By the id of its source, which tells equal materials of a file apart, and its JSON.
    materials: HashMap<(usize, String), usize>,
    /// By a file's address: for each of its textures, its index here unless it has no image.
    files: HashMap<usize, Vec<Option<usize>>>,
    /// By picture id.
    images: HashMap<usize, usize>,
    /// By their image and their sampler's JSON.
    textures: HashMap<(usize, String), usize>,
    used: BTreeSet<String>,
    /// Of the source files.
    required: BTreeSet<String>,
    root_extensions: Map<String, Value>,
}

impl Written {
    /// What the document's root needs for the extensions that have been written.
    pub(super) fn root_members(&self) -> Vec<(&'static str, Value)> {
        let required: Vec<&String> = self.required.intersection(&self.used).collect();
        let mut data = self.root_extensions.clone();
        data.retain(|name, _| self.used.contains(name));
        let members = [
            ("extensionsUsed", self.used.is_empty(), json!(self.used)),
            ("extensionsRequired", required.is_empty(), json!(required)),
            ("extensions", data.is_empty(), data.into()),
        ];
        members.into_iter().filter(|member| !member.1).map(|(key, _, value)| (key, value)).collect()
    }
}

impl Document {
    /// `has_uvs` tells for each UV set whether the mesh has it. A texture on a set that it lacks is left out.
    pub(super) fn material(&mut self, material: &Material, has_uvs: &[bool]) -> Result<usize, Fault> {
        let mut json = json!({});
        if let Some(source) = material.source.as_ref().filter(|source| source.json.is_object()) {
            json = source.json.clone();
            let places = self.textures_of(&source.file)?;
            retain_texture_infos(&mut json, &mut |info| {
                let place = info["index"].as_u64().and_then(|index| *places.get(index as usize)?);
                info["index"] = json!(place);
                place.is_some()
            });
        }
        self.write_changes(&mut json, material)?;
        retain_texture_infos(&mut json, &mut |info| {
            if material.tiling != Affine2::IDENTITY {
                set_uv_transform(info, material.tiling * uv_transform(info));
            }
            has_uvs.get(uv_set(info)) == Some(&true)
        });
        let key = (material.source.as_ref().map_or(0, |source| source.id()), json.to_string());
        if let Some(&known) = self.materials.materials.get(&key) {
            return Ok(known);
        }
        let index = self.push_with_extensions("materials", json);
        self.materials.materials.insert(key, index);
        Ok(index)
    }

    /// Writes each property that differs from what `json` says, or all of them if it says nothing.
    fn write_changes(&mut self, json: &mut Value, material: &Material) -> Result<(), Fault> {
        let read = material.source.as_ref().map(|source| &source.as_read);
        let differs = |is_equal: &dyn Fn(&Material) -> bool| !read.is_some_and(is_equal);
        let finish = |of: &Material| (of.color, of.metallic, of.roughness, of.texture.clone());
        // What was read of such a material is a conversion, which can only be edited as a whole.
        let converts =
            json["extensions"].get(SPECULAR_GLOSSINESS).is_some() && differs(&|read| finish(read) == finish(material));
        if converts {
            set_extension(json, SPECULAR_GLOSSINESS, None);
        }
        let numbers = |list: &[f32]| list.iter().map(|&number| number_json(number)).collect::<Value>();
        if differs(&|read| read.name == material.name) {
            set_or_remove(json, "name", material.name.as_deref().map(Into::into));
        }
        if converts || differs(&|read| read.color == material.color) {
            *member(member(json, PBR), "baseColorFactor") =
                numbers(&Vec4::from(material.color.0).saturate().to_array());
        }
        if converts || differs(&|read| read.metallic == material.metallic) {
            *member(member(json, PBR), "metallicFactor") = number_json(material.metallic);
        }
        if converts || differs(&|read| read.roughness == material.roughness) {
            *member(member(json, PBR), "roughnessFactor") = number_json(material.roughness);
        }
        if differs(&|read| read.emission == material.emission) {
            let strength = material.emission.max_element().max(1.0);
            json["emissiveFactor"] = numbers(&(material.emission / strength).to_array());
            let extension = (strength > 1.0).then(|| json!({ "emissiveStrength": number_json(strength) }));
            set_extension(json, "KHR_materials_emissive_strength", extension);
        }
        if differs(&|read| read.double_sided == material.double_sided) {
            json["doubleSided"] = json!(material.double_sided);
        }
        if differs(&|read| read.unlit == material.unlit) {
            set_extension(json, "KHR_materials_unlit", material.unlit.then(|| json!({})));
        }
        if differs(&|read| read.alpha == material.alpha) {
            let (mode, cutoff) = match material.alpha {
                Alpha::Opaque => (None, None),
                Alpha::Blend => (Some("BLEND"), None),
                Alpha::Mask(cutoff) => (Some("MASK"), Some(number_json(cutoff))),
            };
            set_or_remove(json, "alphaMode", mode.map(Into::into));
            set_or_remove(json, "alphaCutoff", cutoff);
        }

        type Slot = fn(&Material) -> &Option<Texture>;
        let slots: [(Slot, bool, &str); 5] = [
            (|of| &of.texture, true, "baseColorTexture"),
            (|of| &of.metallic_roughness, true, "metallicRoughnessTexture"),
            (|of| &of.normal_map, false, "normalTexture"),
            (|of| &of.occlusion, false, "occlusionTexture"),
            (|of| &of.emission_texture, false, "emissiveTexture"),
        ];
        for (slot, is_pbr, key) in slots {
            if (converts && is_pbr) || differs(&|read| slot(read) == slot(material)) {
                let info = slot(material).as_ref().map(|texture| self.texture_info(texture)).transpose()?;
                set_or_remove(if is_pbr { member(json, PBR) } else { json }, key, info);
            }
        }
        Ok(())
    }

    /// Adds all of a file's textures in their order, so that even a reference that is not recognised as one holds in a
    /// bake of that file alone. Returns where each has gone.
    fn textures_of(&mut self, file: &Arc<GltfFile>) -> Result<Vec<Option<usize>>, Fault> {
        if let Some(known) = self.materials.files.get(&Arc::as_ptr(file).addr()) {
            return Ok(known.clone());
        }
        let first_sampler = self.count("samplers");
        for sampler in &file.samplers {
            self.push_with_extensions("samplers", if sampler.is_object() { sampler.clone() } else { json!({}) });
        }
        let mut images = Vec::new();
        for image in &file.images {
            images.push(image.as_ref().map(|image| self.passed_image(image)).transpose()?);
        }
        // Points an object's `source` to the image's new place, and returns whether it has one.
        let repoint = |owner: &mut Value| {
            let place = owner["source"].as_u64().and_then(|index| *images.get(index as usize)?);
            set_or_remove(owner, "source", place.map(Into::into));
            place.is_some()
        };
        let mut places = Vec::new();
        for source in &file.textures {
            let mut texture = if source.is_object() { source.clone() } else { json!({}) };
            let mut has_image = repoint(&mut texture);
            if let Some(extensions) = texture.get_mut("extensions").and_then(Value::as_object_mut) {
                extensions.retain(|_, extension| extension.get("source").is_none() || repoint(extension));
                has_image |= extensions.values().any(|extension| extension.get("source").is_some());
            }
            let sampler = source["sampler"].as_u64().filter(|&index| index < file.samplers.len() as u64);
            set_or_remove(&mut texture, "sampler", sampler.map(|index| json!(first_sampler as u64 + index)));
            let place = self.push_with_extensions("textures", texture);
            places.push(has_image.then_some(place));
        }
        self.materials.required.extend(file.required.iter().cloned());
        for (name, data) in &file.extensions {
            self.materials.root_extensions.entry(name).or_insert_with(|| data.clone());
        }
        self.materials.files.insert(Arc::as_ptr(file).addr(), places.clone());
        Ok(places)
    }

    fn passed_image(&mut self, image: &GltfImage) -> Result<usize, Fault> {
        let mut json = if image.json.is_object() { image.json.clone() } else { json!({}) };
        set_or_remove(&mut json, "uri", None);
        match (&image.picture, image.picture.as_ref().and_then(Picture::media_type)) {
            (_, Some(media_type @ ("image/png" | "image/jpeg" | "image/webp" | "image/ktx2"))) => {
                json["mimeType"] = json!(media_type);
                json["bufferView"] = json!(self.view(&image.bytes, None)?);
            }
            // glTF has no place for the other formats that are read.
            (Some(picture), _) => {
                let (bytes, media_type) = picture.encoded()?;
                json["mimeType"] = json!(media_type);
                json["bufferView"] = json!(self.view(&bytes, None)?);
            }
            (None, _) => {
                let ending = crate::extension(image.json["uri"].as_str().unwrap_or_default().as_ref());
                let guessed = if ending == "dds" { "image/vnd-ms.dds".to_owned() } else { format!("image/{ending}") };
                json["mimeType"] = image.json.get("mimeType").cloned().unwrap_or(guessed.into());
                json["bufferView"] = json!(self.view(&image.bytes, None)?);
            }
        }
        Ok(self.push_with_extensions("images", json))
    }

    /// A reference to a texture that is not a glTF file's own.
    fn texture_info(&mut self, texture: &Texture) -> Result<Value, Fault> {
        if !self.materials.images.contains_key(&texture.picture.id()) {
            let (bytes, media_type) = texture.picture.encoded()?;
            let view = self.view(&bytes, None)?;
            let image = self.push("images", json!({ "bufferView": view, "mimeType": media_type }));
            self.materials.images.insert(texture.picture.id(), image);
        }
        let image = self.materials.images[&texture.picture.id()];
        let [wrap_u, wrap_v] = texture.wrap.map(wrap_code);
        let sampler =
            json!({ "wrapS": wrap_u, "wrapT": wrap_v, "magFilter": if texture.nearest { NEAREST } else { LINEAR } });
        let key = (image, sampler.to_string());
        if !self.materials.textures.contains_key(&key) {
            let sampler = self.push("samplers", sampler);
            let index = self.push("textures", json!({ "source": image, "sampler": sampler }));
            self.materials.textures.insert(key.clone(), index);
        }
        let mut info = json!({ "index": self.materials.textures[&key], "texCoord": texture.uv_set });
        set_uv_transform(&mut info, texture.transform);
        Ok(info)
    }

    fn push_with_extensions(&mut self, list: &'static str, item: Value) -> usize {
        for_each_extension(&item, &mut |name| _ = self.materials.used.insert(name.to_owned()));
        self.push(list, item)
    }
}

fn set_extension(owner: &mut Value, name: &str, contents: Option<Value>) {
    let mut extensions = owner["extensions"].take();
    set_or_remove(&mut extensions, name, contents);
    let has_any = extensions.as_object().is_some_and(|extensions| !extensions.is_empty());
    set_or_remove(owner, "extensions", has_any.then_some(extensions));
}
