//! Binary glTF.

mod accessors;
mod animation;
mod material;
mod mesh;
mod nodes;

use std::collections::{BTreeMap, HashMap};
use std::io::{BufWriter, Seek, Write};
use std::path::Path;

use serde_json::{Value, json};
use tempfile::SpooledTempFile;

pub(crate) use mesh::{Target, group_by_node};
pub(crate) use nodes::Attachment;

use crate::error::Fault;
use crate::output::GENERATOR;

/// The format counts a file's bytes in 32 bits.
pub(crate) const MAX_BYTES: u64 = u32::MAX as u64;
/// Binary data past this many bytes waits in a temporary file.
const MOST_BYTES_IN_MEMORY: usize = 64 << 20;
/// Those of the file's header and of its two chunks'.
const HEADER_BYTES: u64 = 28;

/// A file being put together. It keeps what it is given only in the form in which that is written.
pub(crate) struct Document {
    lists: BTreeMap<&'static str, List>,
    data: BufWriter<SpooledTempFile>,
    data_length: u64,
    materials: material::Written,
    /// Accessors that several things can share: morph targets that move nothing, by their length, and keys' times.
    empty_offsets: HashMap<usize, usize>,
    key_times: HashMap<Vec<u32>, usize>,
    copyrights: Vec<String>,
}

/// One of the document's lists, as JSON without its brackets.
#[derive(Default)]
struct List {
    text: Vec<u8>,
    count: usize,
}

impl Document {
    /// For a file in `folder`, which must exist. The system's own temporary folder may be held in memory.
    pub(crate) fn new(folder: &Path) -> Self {
        Document {
            lists: BTreeMap::new(),
            data: BufWriter::new(tempfile::spooled_tempfile_in(MOST_BYTES_IN_MEMORY, folder)),
            data_length: 0,
            materials: material::Written::default(),
            empty_offsets: HashMap::new(),
            key_times: HashMap::new(),
            copyrights: Vec::new(),
        }
    }

    /// Adds an entry to one of its lists, and returns its index.
    pub(crate) fn push(&mut self, list: &'static str, item: Value) -> usize {
        let list = self.lists.entry(list).or_default();
        if list.count > 0 {
            list.text.push(b',');
        }
        serde_json::to_writer(&mut list.text, &item).expect("memory takes any write");
        list.count += 1;
        list.count - 1
    }

    pub(crate) fn count(&self, list: &str) -> usize {
        self.lists.get(list).map_or(0, |list| list.count)
    }

    /// About how long the file would be now, in bytes.
    pub(crate) fn length(&self) -> u64 {
        self.data_length + self.lists.values().map(|list| list.text.len() as u64).sum::<u64>()
    }

    pub(crate) fn credit(&mut self, copyright: &str) {
        if !self.copyrights.iter().any(|known| known == copyright) {
            self.copyrights.push(copyright.to_owned());
        }
    }

    /// Adds a buffer view.
    fn view(&mut self, bytes: &[u8], target: Option<u32>) -> Result<usize, Fault> {
        let padded = bytes.len().next_multiple_of(4);
        check_length(self.length() + padded as u64)?;
        let mut view = json!({ "buffer": 0, "byteOffset": self.data_length, "byteLength": bytes.len() });
        if let Some(target) = target {
            view["target"] = json!(target);
        }
        self.data.write_all(bytes)?;
        self.data.write_all(&[0; 3][..padded - bytes.len()])?;
        self.data_length += padded as u64;
        Ok(self.push("bufferViews", view))
    }

    /// Writes the file, with these nodes at the top of its scene.
    pub(crate) fn finish(mut self, roots: Vec<usize>, out: &mut impl Write) -> Result<(), Fault> {
        // The format allows no empty list, and an empty vessel bakes to nothing.
        self.push("scenes", if roots.is_empty() { json!({}) } else { json!({ "nodes": roots }) });
        if self.data_length > 0 {
            self.push("buffers", json!({ "byteLength": self.data_length }));
        }
        // The generator comes first, where a later run looks for it.
        let mut start = format!(r#"{{"asset":{{"generator":"{GENERATOR}","version":"2.0""#);
        if !self.copyrights.is_empty() {
            start += &format!(r#","copyright":{}"#, json!(self.copyrights.join("; ")));
        }
        start += r#"},"scene":0"#;
        for (key, value) in self.materials.root_members() {
            start += &format!(r#","{key}":{value}"#);
        }
        let mut pieces = vec![start.into_bytes()];
        for (key, list) in self.lists {
            pieces.extend([format!(r#","{key}":["#).into_bytes(), list.text, b"]".to_vec()]);
        }
        pieces.push(b"}".to_vec());
        let text_length: usize = pieces.iter().map(Vec::len).sum();
        pieces.push(vec![b' '; text_length.next_multiple_of(4) - text_length]);

        let text_length = text_length.next_multiple_of(4) as u64;
        let length = HEADER_BYTES + text_length + self.data_length - if self.data_length == 0 { 8 } else { 0 };
        check_length(length)?;
        let word = |number: u64| (number as u32).to_le_bytes();
        out.write_all([*b"glTF", word(2), word(length), word(text_length), *b"JSON"].as_flattened())?;
        for piece in pieces {
            out.write_all(&piece)?;
        }
        if self.data_length > 0 {
            out.write_all([word(self.data_length), *b"BIN\0"].as_flattened())?;
            let mut data = self.data.into_inner().map_err(|error| error.into_error())?;
            data.rewind()?;
            std::io::copy(&mut data, out)?;
        }
        Ok(())
    }
}

fn check_length(bytes: u64) -> Result<(), Fault> {
    if bytes > MAX_BYTES { Err("a GLB file holds at most 4 GB; raise --max-edge".into()) } else { Ok(()) }
}
