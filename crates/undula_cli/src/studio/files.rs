//! Opening, saving and quitting, with a question first if work would be lost.

use std::path::{Path, PathBuf};

use bevy_egui::egui::{self, Context};
use egui_file_dialog::FileDialog;
use undula_io::document::toml_edit::Table;
use undula_io::document::{Document, Place};
use undula_io::read::MODEL_EXTENSIONS;
use undula_io::scene::values::reference;

use super::marks::Marked;
use super::{Session, theme};

/// Something that ends the present document.
pub(super) enum Request {
    Open(PathBuf),
    Quit,
}

/// What a file is being chosen for.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Open,
    SaveAs,
    AddModel,
    Picture(Place, &'static str),
}

#[derive(Default)]
pub(super) struct Files {
    choosing: Option<(Purpose, FileDialog)>,
    request: Option<Request>,
}

/// A dialog that starts beside `path`, and suggests its name.
pub(super) fn dialog_near(path: &Path) -> FileDialog {
    let folder = std::path::absolute(path).ok().and_then(|path| Some(path.parent()?.to_owned())).unwrap_or_default();
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    FileDialog::new().initial_directory(folder).default_file_name(&name).anchor(egui::Align2::CENTER_CENTER, [0.0, 0.0])
}

impl Files {
    pub(super) fn request(&mut self, request: Request) {
        self.request = Some(request);
    }

    pub(super) fn is_busy(&self) -> bool {
        self.choosing.is_some() || self.request.is_some()
    }

    pub(super) fn choose(&mut self, purpose: Purpose, session: &Session) {
        let (kinds, endings) = match purpose {
            Purpose::Open => ("Models, scenes and materials", [&MODEL_EXTENSIONS[..], &["toml", "mat"]].concat()),
            Purpose::SaveAs => ("Scenes", vec!["toml"]),
            Purpose::AddModel => ("Models", MODEL_EXTENSIONS.into()),
            Purpose::Picture(..) => {
                ("Pictures", vec!["png", "jpg", "jpeg", "webp", "ktx2", "tga", "bmp", "tif", "tiff", "gif"])
            }
        };
        let fits =
            egui_file_dialog::Filter::new(move |path: &Path| endings.contains(&undula_io::extension(path).as_str()));
        let mut dialog = dialog_near(session.document.path()).add_file_filter(kinds, fits).default_file_filter(kinds);
        if matches!(purpose, Purpose::SaveAs) {
            dialog.save_file()
        } else {
            dialog.pick_file()
        }
        self.choosing = Some((purpose, dialog));
    }

    pub(super) fn save(&mut self, session: &mut Session) {
        match session.document.has_file() {
            true => self.take(Purpose::SaveAs, session.document.path().to_owned(), session),
            false => self.choose(Purpose::SaveAs, session),
        }
    }

    /// Returns whether to quit.
    pub(super) fn show(&mut self, context: &Context, session: &mut Session) -> bool {
        if let Some((purpose, dialog)) = &mut self.choosing {
            let (purpose, is_open) = (*purpose, *dialog.update(context).state() == egui_file_dialog::DialogState::Open);
            if !is_open {
                let picked = dialog.take_picked();
                self.choosing = None;
                picked.into_iter().for_each(|path| self.take(purpose, path, session));
            }
            return false;
        }
        if self.request.is_none() || (session.document.is_unsaved() && !self.ask(context, session)) {
            return false;
        }
        match self.request.take() {
            Some(Request::Open(path)) => match Document::open(&path) {
                Ok(document) => session.replace(document),
                Err(error) => session.fail(error),
            },
            request => return request.is_some(),
        }
        false
    }

    /// Returns whether the user gives up their work.
    fn ask(&mut self, context: &Context, session: &mut Session) -> bool {
        let modal = egui::Modal::new("unsaved".into()).frame(theme::card(true).inner_margin(18)).show(context, |ui| {
            ui.heading("Save your changes?");
            ui.label(format!("{} has changes that are not saved.", session.title().trim_end_matches(" *")));
            ui.add_space(8.0);
            let buttons = |ui: &mut egui::Ui| {
                [
                    ui.add(theme::main_button("Save")),
                    ui.button("Don't save").marked("discard"),
                    ui.button("Cancel").marked("cancel"),
                ]
            };
            ui.horizontal(buttons).inner.map(|button| button.clicked())
        });
        let [saves, discards, cancels] = modal.inner;
        if saves {
            self.save(session);
        }
        if cancels || modal.should_close() || (saves && self.choosing.is_none() && session.document.is_unsaved()) {
            self.request = None;
        }
        discards
    }

    fn take(&mut self, purpose: Purpose, path: PathBuf, session: &mut Session) {
        let named = reference(&path, session.document.path());
        match purpose {
            Purpose::Open => self.request(Request::Open(path)),
            Purpose::SaveAs => {
                save_as(session, &if path.extension().is_none() { path.with_extension("toml") } else { path })
            }
            Purpose::Picture(place, key) => _ = session.edit(|tables| tables.set_file(place, key, named)),
            Purpose::AddModel => {
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                add_object(session, &name, &[("model", &named)]);
            }
        }
    }
}

fn save_as(session: &mut Session, path: &Path) {
    if session.attempt(|document| document.save(path)) {
        session.tell(format!("Saved {}", path.display()));
    }
}

/// Adds an object with these keys, under a name like `name` that no other has.
pub(super) fn add_object(session: &mut Session, name: &str, keys: &[(&str, &str)]) {
    let objects = &session.scene().objects;
    let mut names = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name} {number}")));
    let (name, index) =
        (names.find(|name| objects.iter().all(|object| object.name != *name)).unwrap_or_default(), objects.len());
    let table = Table::from_iter([("name", name.as_str())].into_iter().chain(keys.iter().copied()));
    if session.edit(|tables| tables.rearrange_objects(|objects| objects.push(table))) {
        session.select(index);
    }
}
