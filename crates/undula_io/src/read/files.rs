//! Opens files, and finds those that a model names.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use crate::Error;
use crate::model::Picture;

/// The largest model, buffer or picture.
pub const MAX_FILE_BYTES: u64 = 8 << 30;
/// The largest scene file or material.
const MAX_TEXT_BYTES: u64 = 16 << 20;

/// A file that is open for reading.
pub(super) struct Opened {
    pub(super) reader: BufReader<File>,
    pub(super) length: u64,
}

/// Devices and pipes are refused, as they may never end.
fn open_within(path: &Path, limit: u64) -> Result<Opened, Error> {
    let failed = |error| Error::in_file(path, error);
    let metadata = std::fs::metadata(path).map_err(failed)?;
    match metadata.len() {
        _ if !metadata.is_file() => Err(Error::in_file(path, "it is not a file")),
        0 => Err(Error::in_file(path, "it is empty")),
        length if length > limit => {
            Err(Error::in_file(path, format!("it is larger than the limit of {} MiB", limit >> 20)))
        }
        length => Ok(Opened { reader: BufReader::with_capacity(1 << 16, File::open(path).map_err(failed)?), length }),
    }
}

pub(super) fn open(path: &Path) -> Result<Opened, Error> {
    open_within(path, MAX_FILE_BYTES)
}

impl Opened {
    pub(super) fn into_bytes(mut self) -> std::io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reader.read_to_end(&mut bytes).map(|_| bytes)
    }
}

/// A whole file.
pub(crate) fn bytes(path: &Path) -> Result<Vec<u8>, Error> {
    open(path)?.into_bytes().map_err(|error| Error::in_file(path, error))
}

/// A whole UTF-8 file.
pub(crate) fn text(path: &Path) -> Result<String, Error> {
    let bytes = open_within(path, MAX_TEXT_BYTES)?.into_bytes().map_err(|error| Error::in_file(path, error))?;
    let text = str::from_utf8(without_mark(&bytes));
    text.map(str::to_owned).map_err(|_| Error::in_file(path, "it is not UTF-8 text; save it as UTF-8"))
}

/// Editors on Windows start text files with a byte-order mark.
pub(super) fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// The file that `reference` names from inside the file `from`. Either slash separates folders.
pub(crate) fn beside(from: &Path, reference: &str) -> PathBuf {
    from.parent().unwrap_or(Path::new("")).join(reference.replace('\\', "/"))
}

/// What came up while reading a model.
#[derive(Debug, Default)]
pub struct Notes {
    /// What it had to do without, such as a missing texture.
    pub warnings: Vec<Error>,
    /// The other files that it named.
    pub files: Vec<PathBuf>,
    /// So that each is read, or warned of, once.
    pictures: HashMap<PathBuf, Option<Picture>>,
}

impl Notes {
    /// The local file that a model names, which is noted as an input.
    ///
    /// Exporters write their own machine's folders and letter case, so a file of that name beside the model will do.
    pub(super) fn find(&mut self, from: &Path, reference: &str) -> Result<PathBuf, Error> {
        let slashed = reference.trim_matches('"').replace('\\', "/");
        // On Windows, two slashes start the name of a server.
        let is_remote = slashed.contains("://") || slashed.starts_with("//");
        let steps: Vec<&str> = slashed.split('/').filter(|step| !step.is_empty()).collect();
        let folder = from.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let tails = (0..steps.len()).filter_map(|first| steps[first..].iter().try_fold(folder.to_owned(), entry_named));
        let as_written = (!is_remote).then(|| beside(from, &slashed));
        let path = as_written.clone().into_iter().chain(tails).find(|path| path.is_file()).or(as_written);
        self.files.extend(path.clone());
        path.ok_or_else(|| Error::in_file(from, format!("{reference} is not a local file, and nothing is downloaded")))
    }

    /// A picture that a model names; `None`, with a warning, if it cannot be used.
    pub(super) fn picture(&mut self, from: &Path, reference: &str) -> Option<Picture> {
        let found = self.find(from, reference);
        let key = found.clone().unwrap_or_else(|_| reference.into());
        let open = || found.and_then(|path| Picture::open(&path)).map_err(|error| self.warnings.push(error)).ok();
        self.pictures.entry(key).or_insert_with(open).clone()
    }
}

/// What a folder holds under this name, in any letter case.
fn entry_named(folder: PathBuf, name: &&str) -> Option<PathBuf> {
    if *name == "." || *name == ".." {
        return Some(folder.join(name));
    }
    let mut entries = std::fs::read_dir(folder).ok()?.flatten();
    entries
        .find(|entry| entry.file_name().to_string_lossy().to_lowercase() == name.to_lowercase())
        .map(|entry| entry.path())
}
