//! Finds the files that a model names, and keeps its warnings.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::Error;
use crate::input::beside;
use crate::model::Picture;

/// What came up while reading a model.
#[derive(Debug, Default)]
pub struct Notes {
    /// What it had to do without, such as a missing texture.
    pub warnings: Vec<Error>,
    /// The other files that it named.
    pub files: Vec<PathBuf>,
    /// So that each is read, or warned of, once.
    pictures: HashMap<PathBuf, Option<Picture>>,
    warned: HashSet<String>,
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
        self.picture_once(key, || Picture::open(&found?))
    }

    /// The same for a picture whose bytes are inside the model.
    pub(super) fn embedded_picture(&mut self, from: &Path, name: &str, bytes: &[u8]) -> Option<Picture> {
        let name = format!("{}: {name}", from.display());
        self.picture_once(format!("{} {name}", crc32fast::hash(bytes)).into(), || Picture::from_bytes(name, bytes))
    }

    fn picture_once(&mut self, key: PathBuf, open: impl FnOnce() -> Result<Picture, Error>) -> Option<Picture> {
        if !self.pictures.contains_key(&key) {
            let picture = open().map_err(|error| self.warn(error)).ok();
            self.pictures.insert(key.clone(), picture);
        }
        self.pictures[&key].clone()
    }

    /// Adds a warning, unless it has been given.
    pub(super) fn warn(&mut self, warning: Error) {
        if self.warned.insert(warning.to_string()) {
            self.warnings.push(warning);
        }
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
