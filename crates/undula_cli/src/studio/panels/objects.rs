//! The list of objects.

use bevy_egui::egui::{self, Ui};
use undula_io::builtin;

use crate::studio::files::{Files, Purpose, add_object};
use crate::studio::marks::Marked;
use crate::studio::{Session, theme};

pub(in crate::studio) fn show(ui: &mut Ui, session: &mut Session, files: &mut Files) {
    theme::heading(ui, "Objects");
    let (count, height) = (session.scene().objects.len(), ui.available_height() - 36.0);
    egui::ScrollArea::vertical().max_height(height).show_rows(ui, 20.0, count, |ui, rows| {
        for index in rows {
            let object = &session.scene().objects[index];
            let effects = if object.effects.is_empty() { String::new() } else { object.effects.len().to_string() };
            let button = egui::Button::selectable(index == session.object, &object.name).right_text(effects).truncate();
            if ui.add_sized([ui.available_width(), 20.0], button).marked(&format!("object {index}")).clicked() {
                session.select(index);
            }
        }
    });
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        ui.menu_button("Add", |ui| {
            if ui.button("Model…").clicked() {
                files.choose(Purpose::AddModel, session);
            }
            ui.separator();
            for shape in builtin::shape_names() {
                if ui.button(theme::titled(shape)).clicked() {
                    add_object(session, shape, &[("shape", shape)]);
                }
            }
        });
        if ui.add_enabled(count > 1, egui::Button::new("Remove")).clicked() {
            let index = session.object;
            session.edit(|tables| tables.rearrange_objects(|objects| _ = objects.remove(index)));
        }
    });
}
