//! The control for each kind of parameter. Nothing here knows any effect.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use bevy::math::Vec3;
use bevy_egui::egui::{self, Response, Ui};
use undula::param::{ParamKind, Ramp, Rgba, Value};
use undula_io::builtin;
use undula_io::document::toml_edit;

use super::row::Row;
use crate::studio::files::{Files, Purpose};
use crate::studio::marks::Marked;
use crate::studio::{Session, theme};

const NUMBER_WIDTH: f32 = 74.0;

pub(super) fn show(ui: &mut Ui, row: &Row, session: &mut Session, files: &mut Files) {
    let (param, size) = (row.param, session.selected().bounds.size());
    let mut value = row.value.clone();
    let changed = match (param.kind, &mut value) {
        (ParamKind::Number | ParamKind::Whole, Value::Number(number)) => slider(ui, row, number, size),
        (_, Value::Vector(vector)) => numbers(ui, row, vector, size),
        (_, Value::Flag(flag)) => ui.checkbox(flag, "").changed(),
        (_, Value::Color(color)) => swatch(ui, color, ui.available_width()).changed(),
        (ParamKind::Choice(words), Value::Choice(word)) => {
            let picked = combo(ui, &theme::titled(word), |ui| {
                words.iter().filter(|other| ui.selectable_label(*other == word, theme::titled(other)).clicked()).last()
            });
            picked.map(|picked| *word = picked).is_some()
        }
        (_, Value::Ramp(Ramp::Stops(stops))) => {
            let width = (ui.available_width() / stops.len() as f32 - 4.0).max(4.0);
            stops.iter_mut().fold(false, |changed, stop| changed | swatch(ui, &mut stop.1, width).changed())
        }
        (ParamKind::Map | ParamKind::Ramp, _) => return picture(ui, row, session, files),
        (ParamKind::Mover | ParamKind::Movers, _) => return movers(ui, row, session),
        (_, Value::Names(names)) => return part_names(ui, row, names, session),
        (ParamKind::Vectors, _) => return text(ui, row, session),
        (kind, unset) => {
            let start = match kind {
                ParamKind::Color => Value::Color(Rgba::WHITE),
                ParamKind::Number => Value::Number(0.02 * scale_of(row, size)),
                _ => Value::Vector(Vec3::Y),
            };
            ui.add_sized(ui.available_size(), egui::Button::new("Automatic"))
                .on_hover_text("Click to set it")
                .clicked()
                .then(|| *unset = start)
                .is_some()
        }
    };
    if changed && value != row.value {
        session.set(row.place, param.name, param.kind, &value);
    }
}

/// How large a value of its unit is likely to be.
fn scale_of(row: &Row, size: f32) -> f32 {
    match (row.param.unit, row.param.kind) {
        ("m", _) => size,
        ("degrees", _) => 360.0,
        ("rad/s" | "Hz", _) => 12.0,
        (_, ParamKind::Whole) => 100.0,
        _ => 1.0,
    }
}

/// The parameter's limits, or where it has none a span around its usual value. Any other can be typed.
fn span(row: &Row, size: f32) -> RangeInclusive<f32> {
    let (min, max) = row.param.range.clone().into_inner();
    let far = match row.usual {
        Some(Value::Number(usual)) if usual != 0.0 => {
            (4.0 * usual.abs()).min(if row.param.unit == "degrees" { 360.0 } else { f32::MAX })
        }
        _ => scale_of(row, size),
    };
    let least = if row.param.kind == ParamKind::Whole { 0.0 } else { -far };
    (if min == f32::MIN_POSITIVE {
        far * 0.01
    } else if min.is_finite() {
        min
    } else {
        least
    })..=if max.is_finite() { max } else { far }
}

/// To three figures of `scale`, so that the file stays tidy.
fn step_for(scale: f32) -> f64 {
    10f64.powf(f64::from(scale).log10().floor() - 2.0)
}

fn slider(ui: &mut Ui, row: &Row, number: &mut f32, size: f32) -> bool {
    let (span, is_whole) = (span(row, size), row.param.kind == ParamKind::Whole);
    let step = if is_whole { 1.0 } else { step_for(span.end() - span.start()) };
    ui.spacing_mut().slider_width = ui.available_width() - NUMBER_WIDTH - 4.0;
    let mut slid = *number;
    let slider =
        egui::Slider::new(&mut slid, span).show_value(false).clamping(egui::SliderClamping::Never).trailing_fill(true);
    let is_slid = ui.add(slider).marked(row.param.name).changed();
    if is_slid {
        *number = ((f64::from(slid) / step).round() * step)
            .clamp((*row.param.range.start()).into(), (*row.param.range.end()).into()) as f32;
    }
    let unit = match row.param.unit {
        "degrees" => "°".to_owned(),
        unit => format!(" {unit}").trim_end().to_owned(),
    };
    let field = egui::DragValue::new(number).speed(step).max_decimals(-step.log10().round() as usize).suffix(unit);
    ui.spacing_mut().button_padding.x = 2.0;
    let field = field.range(row.param.range.clone()).clamp_existing_to_range(false).update_while_editing(false);
    ui.add_sized([NUMBER_WIDTH, 20.0], field).changed() || is_slid
}

fn numbers(ui: &mut Ui, row: &Row, vector: &mut Vec3, size: f32) -> bool {
    let (count, step) = (if row.param.kind == ParamKind::Pair { 2 } else { 3 }, step_for(scale_of(row, size)));
    let width = (ui.available_width() + 4.0) / count as f32 - 4.0;
    ui.spacing_mut().button_padding.x = 2.0;
    let field = |axis: &usize| {
        let field = egui::DragValue::new(&mut vector[*axis])
            .speed(step)
            .max_decimals(-step.log10().round() as usize)
            .update_while_editing(false);
        ui.add_sized([width, 20.0], field).changed()
    };
    (0..count).filter(field).count() > 0
}

fn swatch(ui: &mut Ui, color: &mut Rgba, width: f32) -> Response {
    let mut bytes = color.to_srgb_bytes();
    ui.spacing_mut().interact_size.x = width;
    let response = ui.color_edit_button_srgba_unmultiplied(&mut bytes);
    if response.changed() {
        *color = Rgba::from_srgb_bytes(bytes);
    }
    response
}

fn combo<R>(ui: &mut Ui, shown: &str, entries: impl FnOnce(&mut Ui) -> Option<R>) -> Option<R> {
    egui::ComboBox::from_id_salt("choice")
        .width(ui.available_width())
        .truncate()
        .selected_text(shown)
        .show_ui(ui, entries)
        .inner
        .flatten()
}

fn picture(ui: &mut Ui, row: &Row, session: &mut Session, files: &mut Files) {
    let (place, key) = (row.place, row.param.name);
    let shown = session.document.tables().file(place, key).unwrap_or("Automatic").to_owned();
    let picked = combo(ui, &shown, |ui| {
        if ui.button("From a file…").clicked() {
            files.choose(Purpose::Picture(place, key), session);
        }
        builtin::picture_names().filter(|name| ui.selectable_label(false, theme::titled(name)).clicked()).last()
    });
    if let Some(name) = picked {
        session.edit(|tables| tables.set_file(place, key, format!("builtin:{name}")));
    }
}

/// A click on one of the model's names adds it to the list, or takes it out.
fn part_names(ui: &mut Ui, row: &Row, chosen: &mut Vec<String>, session: &mut Session) {
    let model = &session.selected().model;
    let empty = if row.param.name == "parts" { "All" } else { "None" };
    let picked = combo(ui, &if chosen.is_empty() { empty.to_owned() } else { chosen.join(", ") }, |ui| {
        let mut names: BTreeSet<String> = model.parts.iter().flat_map(|part| model.names_of(part)).collect();
        names.extend(chosen.iter().cloned());
        if names.is_empty() {
            ui.colored_label(theme::FAINT, "This model's parts have no names.");
        }
        names.into_iter().filter(|name| ui.selectable_label(chosen.contains(name), name).clicked()).last()
    });
    let Some(name) = picked else { return };
    if chosen.contains(&name) {
        chosen.retain(|other| *other != name);
    } else {
        chosen.push(name);
    }
    let value = (!chosen.is_empty()).then(|| chosen.iter().collect());
    session.edit(|tables| tables.set(row.place, row.param.name, value));
}

fn movers(ui: &mut Ui, row: &Row, session: &mut Session) {
    let objects = &session.scene().objects;
    let followed = if let Value::Movers(movers) = &row.value { movers.as_slice() } else { &[] };
    let mut names: Vec<String> =
        followed.iter().filter_map(|mover| Some(objects.get(mover.follows? as usize)?.name.clone())).collect();
    let picked = combo(ui, &if names.is_empty() { "None".to_owned() } else { names.join(", ") }, |ui| {
        objects.iter().filter(|object| ui.selectable_label(names.contains(&object.name), &object.name).clicked()).last()
    });
    let Some(name) = picked.map(|object| object.name.clone()) else { return };
    if names.contains(&name) {
        names.retain(|other| *other != name)
    } else {
        names.push(name)
    }
    let value = if row.param.kind == ParamKind::Mover {
        names.pop().map(Into::into)
    } else {
        Some(toml_edit::Value::from_iter(names))
    };
    session.edit(|tables| tables.set(row.place, row.param.name, value));
}

/// A long list is typed as the file has it.
fn text(ui: &mut Ui, row: &Row, session: &mut Session) {
    let written = || {
        session
            .document
            .tables()
            .get(row.place, row.param.name)
            .map_or("[]".to_owned(), |item| item.to_string().trim().to_owned())
    };
    let mut text = ui.data_mut(|data| data.remove_temp(ui.id())).unwrap_or_else(written);
    let field = ui.add(egui::TextEdit::singleline(&mut text).desired_width(f32::INFINITY));
    if field.has_focus() {
        ui.data_mut(|data| data.insert_temp(ui.id(), text));
    } else if field.lost_focus() {
        match text.trim().parse::<toml_edit::Value>() {
            Ok(value) => _ = session.edit(|tables| tables.set(row.place, row.param.name, Some(value))),
            Err(_) => session.fail(row.param.invalid()),
        }
    }
}
