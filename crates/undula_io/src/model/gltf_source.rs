//! A glTF material as its file had it, so that a bake can pass on what Undula does not understand.

use std::fmt;
use std::sync::Arc;

use glam::{Affine2, Vec2};
use serde_json::{Map, Value, json};
use undula::param::Wrap;

use super::{Layers, Material, Picture};

pub(crate) const TEXTURE_TRANSFORM: &str = "KHR_texture_transform";
pub(crate) const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";

// glTF's names for these are OpenGL's numbers.
pub(crate) const NEAREST: u32 = 9728;
pub(crate) const LINEAR: u32 = 9729;

pub(crate) fn wrap_code(wrap: Wrap) -> u32 {
    match wrap {
        Wrap::Repeat => 10_497,
        Wrap::Clamp => 33_071,
        Wrap::Mirror => 33_648,
    }
}

/// A material of a glTF file. Clones share it, and compare equal.
#[derive(Clone)]
pub struct GltfMaterial(pub(crate) Arc<Contents>);

/// What a [`GltfMaterial`] holds.
pub struct Contents {
    pub(crate) json: Value,
    pub(crate) file: Arc<GltfFile>,
    /// What was understood of it.
    pub(crate) as_read: Material,
    pub(crate) layers: Layers,
}

/// What a file's materials refer to.
pub(crate) struct GltfFile {
    pub(crate) textures: Vec<Value>,
    pub(crate) samplers: Vec<Value>,
    /// `None` for one that is missing, or that no texture names.
    pub(crate) images: Vec<Option<GltfImage>>,
    /// The document's own `extensions`, in which a material's may keep data.
    pub(crate) extensions: Map<String, Value>,
    pub(crate) required: Vec<String>,
}

pub(crate) struct GltfImage {
    pub(crate) json: Value,
    pub(crate) bytes: Arc<[u8]>,
    /// `None` if its format is one that Undula cannot decode.
    pub(crate) picture: Option<Picture>,
}

impl GltfMaterial {
    /// Equal for clones, and for no other live material.
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// The names of its extensions.
    pub fn extensions(&self) -> impl Iterator<Item = &str> {
        extension_names(&self.json)
    }
}

impl std::ops::Deref for GltfMaterial {
    type Target = Contents;

    fn deref(&self) -> &Contents {
        &self.0
    }
}

impl PartialEq for GltfMaterial {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for GltfMaterial {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.json.fmt(f)
    }
}

/// A finite number, or else `default`.
pub(crate) fn number(value: &Value, default: f32) -> f32 {
    value.as_f64().map(|number| number as f32).filter(|number| number.is_finite()).unwrap_or(default)
}

pub(crate) fn numbers<const N: usize>(value: &Value, default: f32) -> [f32; N] {
    std::array::from_fn(|i| number(&value[i], default))
}

/// The names of the extensions that an object has itself.
pub(crate) fn extension_names(owner: &Value) -> impl Iterator<Item = &str> {
    owner["extensions"].as_object().into_iter().flat_map(|extensions| extensions.keys().map(String::as_str))
}

/// Calls `found` with the name of each extension anywhere in `json`.
pub(crate) fn for_each_extension(json: &Value, found: &mut impl FnMut(&str)) {
    for name in extension_names(json) {
        found(name);
    }
    let members = json.as_object().into_iter().flatten().filter(|(key, _)| *key != "extras");
    for inner in members.map(|(_, inner)| inner).chain(json.as_array().into_iter().flatten()) {
        for_each_extension(inner, found);
    }
}

/// The images that a texture names: its own, and then those of its extensions.
pub(crate) fn image_indices(texture: &Value) -> impl Iterator<Item = usize> {
    let extensions = texture["extensions"].as_object().into_iter().flat_map(Map::values);
    [texture].into_iter().chain(extensions).filter_map(|owner| Some(owner["source"].as_u64()? as usize))
}

/// Edits each reference to a texture in a material, and removes those for which `keep` returns false.
///
/// By glTF's convention, which unknown extensions follow too, that is an object with an `index` under a key that has
/// "texture" in it.
pub(crate) fn retain_texture_infos(json: &mut Value, keep: &mut impl FnMut(&mut Value) -> bool) {
    match json {
        Value::Object(members) => members.retain(|key, member| {
            if key.to_lowercase().contains("texture") && member["index"].is_u64() {
                return keep(member);
            }
            if key != "extras" {
                retain_texture_infos(member, keep);
            }
            true
        }),
        Value::Array(items) => {
            for item in items {
                retain_texture_infos(item, keep);
            }
        }
        _ => {}
    }
}

/// The UV set that a reference to a texture uses.
pub(crate) fn uv_set(info: &Value) -> usize {
    let overridden = info["extensions"][TEXTURE_TRANSFORM]["texCoord"].as_u64();
    overridden.or(info["texCoord"].as_u64()).unwrap_or(0) as usize
}

pub(crate) fn uv_transform(info: &Value) -> Affine2 {
    let transform = &info["extensions"][TEXTURE_TRANSFORM];
    Affine2::from_scale_angle_translation(
        Vec2::from(numbers(&transform["scale"], 1.0)),
        -number(&transform["rotation"], 0.0),
        Vec2::from(numbers(&transform["offset"], 0.0)),
    )
}

/// glTF has no shear, so any in `transform` is dropped.
pub(crate) fn set_uv_transform(info: &mut Value, transform: Affine2) {
    let set = uv_set(info);
    let mut extensions = info["extensions"].as_object().cloned().unwrap_or_default();
    extensions.remove(TEXTURE_TRANSFORM);
    if !transform.abs_diff_eq(Affine2::IDENTITY, 1e-6) {
        let (scale, angle) = scale_and_angle(transform);
        let offset = transform.translation.to_array();
        let written = json!({ "scale": scale.to_array(), "rotation": 0.0 - angle, "offset": offset });
        extensions.insert(TEXTURE_TRANSFORM.to_owned(), written);
    }
    info["texCoord"] = json!(set);
    set_or_remove(info, "extensions", (!extensions.is_empty()).then_some(extensions.into()));
}

/// Whether glTF can hold a UV transform.
pub(crate) fn has_no_shear(transform: Affine2) -> bool {
    let [u, v] = [transform.x_axis, transform.y_axis].map(Vec2::normalize_or_zero);
    u.dot(v).abs() < 1e-4
}

/// A plain scale comes back as itself, even if it is zero or negative.
fn scale_and_angle(transform: Affine2) -> (Vec2, f32) {
    let [u, v] = [transform.x_axis, transform.y_axis];
    if u.y == 0.0 && v.x == 0.0 {
        return (Vec2::new(u.x, v.y), 0.0);
    }
    (Vec2::new(u.length(), u.normalize_or(Vec2::X).perp_dot(v)), u.to_angle())
}

/// Sets a member of an object, or takes it out.
pub(crate) fn set_or_remove(owner: &mut Value, key: &str, value: Option<Value>) {
    match value {
        Some(value) => *member(owner, key) = value,
        None => {
            if let Some(members) = owner.as_object_mut() {
                members.remove(key);
            }
        }
    }
}

/// A member of an object, to set. A damaged file may have had something else in the object's place.
pub(crate) fn member<'a>(owner: &'a mut Value, key: &str) -> &'a mut Value {
    if !owner.is_object() {
        *owner = json!({});
    }
    &mut owner[key]
}
