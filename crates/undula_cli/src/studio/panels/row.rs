//! One parameter: its name, its control, and buttons to key it and to reset it.

use bevy_egui::egui::{self, Color32, RichText, Sense, Ui};
use undula::param::{ParamInfo, ParamKind, Value};
use undula_io::document::Place;
use undula_io::scene::values::written;

use super::controls;
use crate::studio::files::Files;
use crate::studio::marks::Marked;
use crate::studio::{Session, theme};

const LABEL_WIDTH: f32 = 88.0;
const BUTTON_WIDTH: f32 = 14.0;

pub(super) struct Row {
    pub(super) place: Place,
    pub(super) param: &'static ParamInfo,
    /// As it is now; if it is unset, what the effect has chosen.
    pub(super) value: Value,
    /// As it would be if it were left out.
    pub(super) usual: Option<Value>,
}

impl Row {
    pub(super) fn show(self, ui: &mut Ui, session: &mut Session, files: &mut Files) {
        let (place, param, key) = (self.place, self.param, self.param.name);
        let is_set = session.document.tables().get(place, key).is_some();
        ui.push_id(key, |ui| {
            ui.horizontal_top(|ui| {
                ui.spacing_mut().item_spacing.x = 4.0;
                let name = RichText::new(theme::titled(key)).color(if is_set {
                    ui.visuals().text_color()
                } else {
                    theme::FAINT
                });
                cell(ui, LABEL_WIDTH, |ui| {
                    ui.add(egui::Label::new(name).truncate().show_tooltip_when_elided(false)).on_hover_text(tip(param))
                });
                cell(ui, ui.available_width() - 2.0 * (BUTTON_WIDTH + 4.0), |ui| {
                    controls::show(ui, &self, session, files)
                });
                self.key_button(ui, session);
                let reset = egui::Button::new(RichText::new("⟲").color(theme::FAINT))
                    .frame(false)
                    .min_size([BUTTON_WIDTH, 20.0].into());
                if ui.add_visible(is_set, reset).on_hover_text("Reset").marked(&format!("reset {key}")).clicked() {
                    session.edit(|tables| tables.set(place, key, None));
                }
            })
        });
    }

    fn key_button(&self, ui: &mut Ui, session: &mut Session) {
        let (&Row { place, param, .. }, time) = (self, session.time);
        let (rect, response) = ui.allocate_exact_size([BUTTON_WIDTH, 20.0].into(), Sense::click());
        let blends = !matches!(
            param.kind,
            ParamKind::Whole | ParamKind::Flag | ParamKind::Choice(_) | ParamKind::Movers | ParamKind::Names
        );
        let Some(value) = written(param.kind, &self.value).filter(|_| blends) else { return };
        let tables = session.document.tables();
        let times = tables.key_times(place, param.name);
        let fill = if tables.key_at(place, param.name, time).is_some() { theme::ACCENT } else { Color32::TRANSPARENT };
        let edge =
            if times.is_empty() && !response.hovered() { theme::FAINT.gamma_multiply(0.5) } else { theme::ACCENT };
        ui.painter().add(theme::diamond(rect.center(), fill, edge));
        if response.on_hover_text("Set or remove a key at this time").marked(&format!("key {}", param.name)).clicked() {
            let duration = session.scene().duration();
            session.is_playing = false;
            session.edit(|tables| {
                // Or the timeline would shrink to the last key.
                tables.set(Place::Top, "duration", Some(duration.into()));
                tables.toggle_key(place, param.name, value, time);
            });
        }
    }
}

fn cell<R>(ui: &mut Ui, width: f32, contents: impl FnOnce(&mut Ui) -> R) {
    ui.allocate_ui_with_layout([width, 20.0].into(), egui::Layout::left_to_right(egui::Align::Center), |ui| {
        ui.set_width(width);
        contents(ui);
    });
}

fn tip(param: &ParamInfo) -> String {
    format!("{}\n{}: {}", param.doc, param.name, param.takes())
}
