//! A scene file that is being edited: its text, the scene that the text makes, and its history.

mod edit;

use std::io::Write;
use std::path::{Path, PathBuf};

pub use edit::{Place, Tables};
pub use toml_edit;

use crate::read::MODEL_EXTENSIONS;
use crate::scene::Library;
use crate::{Error, Options, Output, Scene, builtin, unity};

/// Text that always makes a scene: an edit that would break it is refused.
pub struct Document {
    text: String,
    tables: Tables,
    scene: Scene,
    options: Options,
    /// What paths are relative to, and where it would be saved.
    path: PathBuf,
    /// Its file's text as last read or written; `None` if it has no file yet.
    on_disk: Option<String>,
    /// The text that there would be no need to save.
    saved: String,
    undone: Vec<String>,
    redone: Vec<String>,
    /// Whether a drag is going on, whose edits make one step.
    is_dragging: bool,
    revision: u64,
}

impl Document {
    /// Opens a scene file, or starts one from a model, a Unity material or a built-in scene.
    pub fn open(input: &Path) -> Result<Self, Error> {
        let (extension, path) = (crate::extension(input), input.with_extension("toml"));
        match extension.as_str() {
            "toml" => {
                let text = crate::input::text(input)?;
                Ok(Document { on_disk: Some(text.clone()), ..Self::new(text, input.to_owned())? })
            }
            "mat" => Self::new(unity::import(input, None, None, &path)?.text, path),
            ending if MODEL_EXTENSIONS.contains(&ending) => {
                let [name, file] = [input.file_stem(), input.file_name()]
                    .map(|part| toml_edit::Value::from(&*part.unwrap_or_default().to_string_lossy()));
                let text = format!("ground = true\n\n[[object]]\nname = {name}\nmodel = {file}\n");
                // The scene file's line would mean nothing to someone who opened a model.
                Self::new(text, path).map_err(|error| Scene::load(input, &Options::default()).err().unwrap_or(error))
            }
            _ => match builtin::scene(&input.to_string_lossy()) {
                Some(text) => Self::new(text, path),
                None => Err(Scene::load(input, &Options::default())
                    .err()
                    .unwrap_or(Error::in_file(input, "it cannot be opened"))),
            },
        }
    }

    fn new(text: String, path: PathBuf) -> Result<Self, Error> {
        let options = Options::default();
        let (scene, tables) = (Scene::parse_with(&text, &path, &options)?, parsed(&text, &path)?);
        let (undone, redone) = Default::default();
        Ok(Document {
            saved: text.clone(),
            text,
            tables,
            scene,
            options,
            path,
            on_disk: None,
            undone,
            redone,
            is_dragging: false,
            revision: 0,
        })
    }

    /// What its text makes.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// Its text, as tables.
    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    /// Its file, or the name that one would be given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it has a file.
    pub fn has_file(&self) -> bool {
        self.on_disk.is_some()
    }

    /// Whether closing it would lose work.
    pub fn is_unsaved(&self) -> bool {
        self.text != self.saved
    }

    /// Rises with every change.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Whether a [`drag`](Self::drag) is going on.
    pub fn is_dragging(&self) -> bool {
        self.is_dragging
    }

    /// Whether there is a step to undo, and one to redo.
    pub fn has_history(&self) -> [bool; 2] {
        [!self.undone.is_empty(), !self.redone.is_empty()]
    }

    /// Makes one step of history.
    pub fn edit(&mut self, change: impl FnOnce(&mut Tables)) -> Result<(), Error> {
        self.end_drag()?;
        let text = self.changed(change);
        if text != self.text {
            let before = self.take(text, false)?;
            self.remember(before);
        }
        Ok(())
    }

    /// An edit to numbers alone, which is quick. All until [`end_drag`](Self::end_drag) make one step.
    pub fn drag(&mut self, change: impl FnOnce(&mut Tables)) -> Result<(), Error> {
        let before = self.take(self.changed(change), true)?;
        if !std::mem::replace(&mut self.is_dragging, true) {
            self.remember(before);
        }
        Ok(())
    }

    /// Subdivides again, and finds cavities again, for the numbers that a drag has left.
    pub fn end_drag(&mut self) -> Result<(), Error> {
        if std::mem::take(&mut self.is_dragging)
            && let Err(error) = self.take(self.text.clone(), false)
        {
            self.undo()?;
            return Err(error);
        }
        Ok(())
    }

    /// Goes a step back.
    pub fn undo(&mut self) -> Result<(), Error> {
        self.step(|document| [&mut document.undone, &mut document.redone])
    }

    /// Goes a step forward again.
    pub fn redo(&mut self) -> Result<(), Error> {
        self.step(|document| [&mut document.redone, &mut document.undone])
    }

    /// Writes it to `path`, which becomes its file. A failure leaves an older file untouched.
    pub fn save(&mut self, path: &Path) -> Result<(), Error> {
        if crate::extension(path) != "toml" {
            return Err(Error::in_file(path, "a scene file's name must end in .toml"));
        }
        if path == self.path && self.on_disk.as_ref().is_some_and(|text| *text != self.saved) {
            return Err(Error::in_file(
                path,
                "it has edits from outside that could not be loaded; fix them, or save under another name",
            ));
        }
        let moved = |text: &String| match path.parent() == self.path.parent() {
            true => Ok(text.clone()),
            false => {
                parsed(text, path).map(|mut tables| (tables.move_paths(&self.path, path), written(&tables, text)).1)
            }
        };
        let [undone, redone] =
            [&self.undone, &self.redone].map(|texts| texts.iter().map(moved).collect::<Result<Vec<_>, _>>());
        let (text, undone, redone) = (moved(&self.text)?, undone?, redone?);
        Output::write(path, |out| out.write_all(text.as_bytes()))?;
        (self.undone, self.redone, self.path, self.saved, self.on_disk) =
            (undone, redone, path.to_owned(), text.clone(), Some(text.clone()));
        self.take(text, false).map(drop)
    }

    /// Takes over what another program has written to its file, as a step that can be undone. Returns whether there was any.
    ///
    /// If that is broken, the scene stays as it is, and the error is returned once.
    pub fn reload(&mut self) -> Result<bool, Error> {
        // An editor may have the file away for a moment while it saves.
        let text =
            self.on_disk.as_ref().and_then(|known| crate::input::text(&self.path).ok().filter(|text| text != known));
        let Some(text) = text else { return Ok(false) };
        (self.on_disk, self.options.library) = (Some(text.clone()), Library::default());
        let before = self.take(text.clone(), false)?;
        self.remember(before);
        self.saved = text;
        Ok(true)
    }

    fn step(&mut self, lists: impl Fn(&mut Self) -> [&mut Vec<String>; 2]) -> Result<(), Error> {
        let Some(text) = lists(self)[0].last().cloned() else { return Ok(()) };
        let before = self.take(text, false)?;
        let [from, to] = lists(self);
        from.pop();
        to.push(before);
        self.is_dragging = false;
        Ok(())
    }

    fn changed(&self, change: impl FnOnce(&mut Tables)) -> String {
        let mut tables = self.tables.clone();
        change(&mut tables);
        written(&tables, &self.text)
    }

    fn remember(&mut self, before: String) {
        self.undone.push(before);
        self.redone.clear();
    }

    /// Returns the text that it had.
    fn take(&mut self, text: String, is_retuned: bool) -> Result<String, Error> {
        let scene = if is_retuned {
            self.scene.retuned(&text, &self.options)
        } else {
            Scene::parse_with(&text, &self.path, &self.options)
        };
        (self.scene, self.tables) = (scene?, parsed(&text, &self.path)?);
        self.revision += 1;
        Ok(std::mem::replace(&mut self.text, text))
    }
}

fn parsed(text: &str, path: &Path) -> Result<Tables, Error> {
    text.parse().map(Tables).map_err(|error: toml_edit::TomlError| Error::in_file(path, error.message()))
}

/// With the line endings of `like`.
fn written(tables: &Tables, like: &str) -> String {
    let text = tables.0.to_string().replace("\r\n", "\n");
    if like.contains("\r\n") { text.replace('\n', "\r\n") } else { text }
}
