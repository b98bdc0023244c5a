//! A glTF file with its buffers.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::BufRead;
use std::path::Path;

use ::gltf::json::validation::Checked;
use ::gltf::json::{Index, Root, buffer::View, root::Get};
use base64::Engine;
use serde_json::{Value, json};

use super::{meshopt, unread};
use crate::error::Fault;
use crate::input::{self, Opened};
use crate::read::Notes;

/// The starts of the names of extensions that change nothing about the shape.
const HARMLESS: [&str; 7] = [
    "KHR_texture_",
    "EXT_texture_",
    "MSFT_texture_",
    "KHR_materials_",
    "KHR_lights_",
    "KHR_xmp",
    "KHR_animation_pointer",
];

pub(super) struct Document<'a> {
    pub(super) path: &'a Path,
    pub(super) root: Root,
    /// The parts of the document that are kept as plain JSON, to be passed on.
    pub(super) raw: Value,
    /// For some of the document's lists, each entry's `extras`.
    extras: HashMap<(&'static str, usize), Value>,
    pub(super) unread: Vec<String>,
    /// One that is missing is a fault only if it is used: a compressed file names a fallback that it does not need.
    buffers: Vec<Result<Vec<u8>, String>>,
    decompressed: HashMap<usize, Vec<u8>>,
    /// How many more numbers may be read, so that a small file cannot ask for all memory.
    pub(super) allowance: Cell<usize>,
}

pub(super) fn valid<T: Copy>(value: Checked<T>, what: &str) -> Result<T, Fault> {
    match value {
        Checked::Valid(value) => Ok(value),
        Checked::Invalid => Err(format!("unknown {what}").into()),
    }
}

/// The bytes of a data URI; `None` for any other.
pub(super) fn inline_data(uri: &str) -> Option<Result<Vec<u8>, Fault>> {
    let (kind, data) = uri.strip_prefix("data:")?.split_once(',')?;
    let data: Vec<u8> = percent_encoding::percent_decode_str(data).collect();
    let unpadded = data.trim_ascii_end().rsplitn(3, |&byte| byte == b'=').last().unwrap_or_default();
    Some(match kind.ends_with(";base64") {
        true => base64::prelude::BASE64_STANDARD_NO_PAD
            .decode(unpadded)
            .map_err(|error| format!("its base64 is damaged: {error}").into()),
        false => Ok(data),
    })
}

/// The name of the file that a URI points to. Many exporters do not escape it, so `%` may stand for itself.
pub(super) fn file_name(from: &Path, uri: &str) -> String {
    let is_literal = !uri.starts_with(['/', '\\']) && input::beside(from, uri).is_file();
    if is_literal { uri.to_owned() } else { percent_encoding::percent_decode_str(uri).decode_utf8_lossy().into_owned() }
}

/// Counts a large document's nodes without keeping anything, which takes a twentieth of the time of parsing it.
fn check_node_count(text: &[u8]) -> Result<(), Fault> {
    const LEAST_BYTES: usize = 4 << 20;
    #[derive(serde::Deserialize)]
    struct Counted {
        nodes: Vec<serde::de::IgnoredAny>,
    }
    if text.len() < LEAST_BYTES {
        return Ok(());
    }
    // Parsing it in full names any other fault.
    let counted = serde_json::from_slice(input::without_mark(text));
    crate::read::check_parts(counted.map_or(0, |Counted { nodes }| nodes.len()))
}

/// The JSON, and a GLB's own buffer.
fn split(mut file: Opened) -> Result<(Value, Option<Vec<u8>>), Fault> {
    let parse = |text: &[u8]| {
        serde_json::from_slice(input::without_mark(text).trim_ascii()).map_err(|error: serde_json::Error| {
            match error.is_eof() {
                true => format!("it is cut short: {error}"),
                false => format!("it is not glTF, or is damaged: {error}"),
            }
        })
    };
    let start = file.reader.fill_buf()?;
    if !start.starts_with(b"glTF") {
        // The start tells a large file of something else at once.
        parse(start).map(drop).or_else(|error| if error.contains("cut short") { Ok(()) } else { Err(error) })?;
        let text = file.into_bytes()?;
        check_node_count(&text)?;
        return Ok((parse(&text)?, None));
    }
    let declared = start.get(8..).and_then(|rest| rest.first_chunk()).map_or(0, |length| u32::from_le_bytes(*length));
    if !(20..=file.length).contains(&declared.into()) {
        return Err(format!(
            "it is cut short or damaged: it has {} bytes, and its header says {declared}",
            file.length
        )
        .into());
    }
    let bytes = file.into_bytes()?;
    let glb = ::gltf::Glb::from_slice(&bytes[..declared as usize])?;
    // Some exporters pad the JSON with zeros.
    let text = glb.json.split(|&byte| byte == 0).next().unwrap_or_default();
    check_node_count(text)?;
    Ok((parse(text)?, glb.bin.map(Into::into)))
}

/// The entries of what should be a list.
pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn list<'v>(owner: &'v mut Value, key: &str) -> impl Iterator<Item = &'v mut Value> + use<'v> {
    owner.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten().filter(|item| item.is_object())
}

/// Takes out what the `gltf` crate has no need to see, and fills in what it would refuse the file for lacking.
fn take_raw(json: &mut Value) -> Value {
    let mut raw = json!({ "copyright": json["asset"]["copyright"] });
    for key in unread::PASSED_ON.into_iter().chain(["cameras", "extensions"]) {
        raw[key] = json.as_object_mut().and_then(|root| root.remove(key)).unwrap_or_default();
    }
    for scene in list(json, "scenes").filter(|scene| scene["nodes"].is_null()) {
        scene["nodes"] = json!([]);
    }
    for channels in list(json, "animations").filter_map(|animation| animation["channels"].as_array_mut()) {
        channels.retain(|channel| channel["target"]["node"].is_u64());
    }
    raw
}

impl<'a> Document<'a> {
    pub(super) fn open(file: Opened, path: &'a Path, notes: &mut Notes) -> Result<Self, Fault> {
        let (mut json, mut embedded) = split(file)?;
        if json["asset"]["version"].as_str().is_some_and(|version| version.starts_with('1')) {
            return Err("it is glTF 1, and Undula reads glTF 2; export it again".into());
        }
        let of_materials = unread::material_extensions(&json);
        for name in items(&json["extensionsRequired"]).iter().filter_map(Value::as_str) {
            let is_harmless = of_materials.contains(name) || HARMLESS.iter().any(|start| name.starts_with(start));
            if !is_harmless && !unread::is_decoded(name) {
                let name = name.escape_debug();
                return Err(
                    format!("it requires {name}, which Undula cannot read; export it without that extension").into()
                );
            }
        }
        let mut extras = HashMap::new();
        for name in ["nodes", "meshes", "animations"] {
            for (index, entry) in items(&json[name]).iter().enumerate() {
                extras.extend(entry.get("extras").map(|data| ((name, index), data.clone())));
            }
        }
        let unread = unread::unread(&json);
        let raw = take_raw(&mut json);
        let root: Root = serde_json::from_value(json).map_err(|error| format!("it is not valid glTF: {error}"))?;
        let buffer = |(index, buffer): (usize, &::gltf::json::Buffer)| {
            let bytes = match &buffer.uri {
                Some(uri) => {
                    inline_data(uri).unwrap_or_else(|| Ok(input::bytes(&notes.find(path, &file_name(path, uri))?)?))
                }
                None => embedded.take_if(|_| index == 0).ok_or("it has no data".into()),
            };
            bytes.map_err(|cause| format!("buffer {index}: {cause}"))
        };
        let buffers = root.buffers.iter().enumerate().map(buffer).collect();
        let mut document = Document {
            path,
            root,
            raw,
            extras,
            unread,
            buffers,
            decompressed: HashMap::new(),
            allowance: Cell::new(0),
        };
        document.decompressed = document.decompress()?;
        let bytes: usize = document.buffers.iter().flatten().chain(document.decompressed.values()).map(Vec::len).sum();
        // Sparse morph targets and shared accessors are far larger in memory than in the file.
        document.allowance.set(bytes.saturating_mul(4) + (1 << 27));
        Ok(document)
    }

    fn decompress(&self) -> Result<HashMap<usize, Vec<u8>>, Fault> {
        let (mut views, mut total) = (HashMap::new(), 0);
        for (index, view) in self.root.buffer_views.iter().enumerate() {
            let others = view.extensions.iter().map(|extensions| &extensions.others);
            let Some(extension) =
                others.flat_map(|others| meshopt::NAMES.map(|name| others.get(name))).flatten().next()
            else {
                continue;
            };
            let [buffer, offset, length] =
                ["buffer", "byteOffset", "byteLength"].map(|key| extension[key].as_u64().unwrap_or(0));
            let bytes = meshopt::decode(self.slice(index, buffer as usize, offset, length)?, extension)
                .map_err(|cause| format!("buffer view {index}: {cause}"))?;
            total += bytes.len();
            crate::read::check_count(total, 1 << 31, "bytes of meshopt data")?;
            views.insert(index, bytes);
        }
        Ok(views)
    }

    /// The `extras` of an entry of `nodes`, `meshes` or `animations`.
    pub(super) fn extras(&self, list: &'static str, index: usize) -> Option<Value> {
        self.extras.get(&(list, index)).cloned()
    }

    pub(super) fn get<T>(&self, index: Index<T>, what: &str) -> Result<&T, Fault>
    where
        Root: Get<T>,
    {
        self.root.get(index).ok_or_else(|| format!("{what} {index} does not exist").into())
    }

    pub(super) fn view(&self, index: Index<View>) -> Result<&[u8], Fault> {
        let view = self.get(index, "buffer view")?;
        match self.decompressed.get(&index.value()) {
            Some(bytes) => Ok(bytes),
            None => self.slice(
                index.value(),
                view.buffer.value(),
                view.byte_offset.unwrap_or_default().0,
                view.byte_length.0,
            ),
        }
    }

    fn slice(&self, view: usize, buffer: usize, offset: u64, length: u64) -> Result<&[u8], Fault> {
        let bytes = self.buffers.get(buffer).ok_or_else(|| format!("buffer {buffer} does not exist"))?;
        let bytes =
            bytes.as_ref().map_err(String::as_str)?.get(offset as usize..).and_then(|rest| rest.get(..length as usize));
        bytes.ok_or_else(|| {
            format!("buffer view {view} reaches past the end of its buffer, which may be cut short").into()
        })
    }
}
