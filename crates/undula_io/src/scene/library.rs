use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::Error;
use crate::model::{Model, Picture};
use crate::read::{self, Notes};

/// The models and pictures that have been read, so that each file is read once. Clones share them.
#[derive(Clone, Default)]
pub struct Library(Arc<Mutex<Shelves>>);

#[derive(Default)]
struct Shelves {
    models: HashMap<PathBuf, (Model, Notes)>,
    pictures: HashMap<PathBuf, Picture>,
}

impl Library {
    /// Adds what came up while it was read to `notes`, unless they have it.
    pub(super) fn model(&self, path: &Path, notes: &mut Notes) -> Result<Model, Error> {
        let models = &mut self.0.lock().unwrap_or_else(PoisonError::into_inner).models;
        if !models.contains_key(path) {
            let mut own = Notes::default();
            models.insert(path.to_owned(), (read::model(path, &mut own)?, own));
        }
        let (model, own) = &models[path];
        if !notes.files.iter().any(|file| file == path) {
            notes.files.extend(own.files.iter().cloned().chain([path.to_owned()]));
            notes.warnings.extend(own.warnings.iter().cloned());
        }
        Ok(model.clone())
    }

    pub(super) fn picture(&self, path: PathBuf) -> Result<Picture, Error> {
        let pictures = &mut self.0.lock().unwrap_or_else(PoisonError::into_inner).pictures;
        let picture = pictures.get(&path).cloned().map_or_else(|| Picture::open(&path), Ok)?;
        Ok(pictures.entry(path).or_insert(picture).clone())
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Library")
    }
}
