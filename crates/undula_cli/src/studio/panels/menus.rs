//! The top bar, and the keys that do the same.

use bevy_egui::egui::{self, Align, Key, KeyboardShortcut, Layout, Modifiers, Ui};
use undula::param::{ParamKind, Value};
use undula_io::builtin;
use undula_io::document::{Document, Place};
use undula_io::scene::values::written;

use crate::studio::exporting::Exporting;
use crate::studio::files::{Files, Purpose, Request};
use crate::studio::marks::Marked;
use crate::studio::viewport::{Shading, Viewport};
use crate::studio::{Session, theme};

#[derive(Clone, Copy)]
enum Action {
    Open,
    Save,
    SaveAs,
    Export,
    CopyRust,
    Quit,
    Undo,
    Redo,
    Frame,
    OwnCamera,
    KeepCamera,
}

type Item = (&'static str, Action, Option<KeyboardShortcut>);

const fn command(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::COMMAND, key))
}

const fn shifted(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), key))
}

const FILE: [Item; 6] = [
    ("Open…", Action::Open, command(Key::O)),
    ("Save", Action::Save, command(Key::S)),
    ("Save as…", Action::SaveAs, shifted(Key::S)),
    ("Export…", Action::Export, command(Key::E)),
    ("Copy as Rust", Action::CopyRust, command(Key::R)),
    ("Quit", Action::Quit, command(Key::Q)),
];
const EDIT: [Item; 2] = [("Undo", Action::Undo, command(Key::Z)), ("Redo", Action::Redo, shifted(Key::Z))];
const VIEW: [Item; 3] = [
    ("Frame the object", Action::Frame, Some(KeyboardShortcut::new(Modifiers::NONE, Key::F))),
    ("Back to the scene's camera", Action::OwnCamera, Some(KeyboardShortcut::new(Modifiers::NONE, Key::Home))),
    ("Make this view the scene's camera", Action::KeepCamera, None),
];

pub(in crate::studio) fn show(
    ui: &mut Ui,
    session: &mut Session,
    viewport: &mut Viewport,
    files: &mut Files,
    exporting: &mut Exporting,
) {
    let is_typing = ui.ctx().egui_wants_keyboard_input() || files.is_busy() || exporting.is_open;
    let mut action = if is_typing { None } else { pressed(ui) };
    egui::MenuBar::new().ui(ui, |ui| {
        ui.label(egui::RichText::new("Undula").size(16.0).color(theme::ACCENT));
        ui.add_space(8.0);
        for (name, items) in [("File", &FILE[..]), ("Edit", &EDIT), ("View", &VIEW)] {
            ui.menu_button(name, |ui| {
                action = items.iter().filter_map(|item| entry(ui, item, session)).last().or(action)
            })
            .response
            .marked(name);
        }
        ui.menu_button("Gallery", |ui| gallery(ui, files)).response.marked("Gallery");
        ui.add_space(16.0);
        for (shading, name) in
            [(Shading::Shaded, "Shaded"), (Shading::Normals, "Normals"), (Shading::MaskWeight, "Mask weight")]
        {
            ui.selectable_value(&mut viewport.shading, shading, name).marked(name);
        }
        ui.separator();
        ui.toggle_value(&mut viewport.shows_wireframe, "Wireframe").marked("Wireframe");
        ui.toggle_value(&mut viewport.shows_bounds, "Bounds").marked("Bounds");
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.spacing_mut().button_padding = egui::vec2(10.0, 3.0);
            let buttons = [
                (ui.add(theme::main_button("Export…")).marked("export"), Action::Export),
                (ui.button("Open model…").marked("open"), Action::Open),
            ];
            action = buttons.into_iter().find(|button| button.0.clicked()).map(|button| button.1).or(action);
            ui.add(egui::Label::new(egui::RichText::new(session.title()).color(theme::FAINT)).truncate());
        });
    });
    match action {
        Some(Action::Open) => files.choose(Purpose::Open, session),
        Some(Action::Save) => files.save(session),
        Some(Action::SaveAs) => files.choose(Purpose::SaveAs, session),
        Some(Action::Export) => exporting.open(session),
        Some(Action::CopyRust) => {
            ui.ctx().copy_text(undula_io::export::rust(
                session.scene(),
                session.document.tables(),
                session.object,
                session.time,
            ));
            session.tell(format!("Copied the effects of {} as Bevy code.", session.selected().name));
        }
        Some(Action::Quit) => files.request(Request::Quit),
        Some(Action::Undo) => _ = session.attempt(Document::undo),
        Some(Action::Redo) => _ = session.attempt(Document::redo),
        Some(Action::Frame) => viewport.frame(session),
        Some(Action::OwnCamera) => viewport.reset_eye(),
        Some(Action::KeepCamera) => keep_camera(session, viewport),
        None => {}
    }
}

fn pressed(ui: &Ui) -> Option<Action> {
    // A shortcut also matches with Shift held, so the later ones, which ask for it, are tried first.
    let items = FILE.iter().chain(&EDIT).chain(&VIEW).rev().chain([&const { ("", Action::Redo, command(Key::Y)) }]);
    ui.input_mut(|input| {
        items.into_iter().find(|item| item.2.is_some_and(|keys| input.consume_shortcut(&keys))).map(|item| item.1)
    })
}

fn entry(ui: &mut Ui, &(name, action, keys): &Item, session: &Session) -> Option<Action> {
    let is_possible = match action {
        Action::Undo => session.document.has_history()[0],
        Action::Redo => session.document.has_history()[1],
        _ => true,
    };
    let keys = keys.map(|keys| ui.ctx().format_shortcut(&keys)).unwrap_or_default();
    ui.add_enabled(is_possible, egui::Button::new(name).shortcut_text(keys)).marked(name).clicked().then_some(action)
}

fn gallery(ui: &mut Ui, files: &mut Files) {
    egui::Grid::new("gallery").min_col_width(110.0).show(ui, |ui| {
        for (index, name) in builtin::scene_names().enumerate() {
            if ui.button(theme::titled(name)).marked(name).clicked() {
                files.request(Request::Open(name.into()));
            }
            if index % 4 == 3 {
                ui.end_row();
            }
        }
    });
}

fn keep_camera(session: &mut Session, viewport: &Viewport) {
    let Some(eye) = viewport.moved_eye() else { return };
    session.edit(|tables| {
        for (key, point) in [("position", eye.transform.translation), ("target", eye.target())] {
            tables.set(Place::Camera, key, written(ParamKind::Vector, &Value::Vector(point)));
        }
    });
}
