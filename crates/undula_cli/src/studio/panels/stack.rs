//! The selected object and its effects, as cards of which one is open.

use std::sync::LazyLock;

use bevy::math::Vec3;
use bevy_egui::egui::{self, Align, Key, Layout, RichText, Ui};
use undula::param::{Map, Param, ParamInfo, Rgba, Value};
use undula::{EffectInfo, Kind};
use undula_io::document::Place;
use undula_io::document::toml_edit::Table;
use undula_io::scene::{catalogue, effect_named};

use super::row::Row;
use crate::studio::files::Files;
use crate::studio::marks::Marked;
use crate::studio::{Session, theme};

/// An object's own keys, described as an effect's parameters are.
static OWN_PARAMS: LazyLock<[ParamInfo; 7]> = LazyLock::new(|| {
    [
        ParamInfo::new("position", "Where it is in the world.", Vec3::ZERO).point(),
        ParamInfo::new("rotation", "About the world's X, Y and Z, in that order.", Vec3::ZERO).unit("degrees"),
        ParamInfo::new("scale", "Along its own axes.", Vec3::ONE),
        ParamInfo::new("color", "The base colour. Unset: the model's.", None::<Rgba>),
        ParamInfo::new("texture", "The base picture. Unset: the model's.", None::<Map>),
        ParamInfo::new("metallic", "1 for metal. Unset: the model's.", None::<f32>).range(0.0, 1.0),
        ParamInfo::new("roughness", "0 is polished. Unset: the model's.", None::<f32>).range(0.0, 1.0),
    ]
});

pub(in crate::studio) fn show(ui: &mut Ui, session: &mut Session, files: &mut Files, search: &mut String) {
    ui.horizontal(|ui| {
        theme::heading(ui, "Effects");
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| adder(ui, session, search));
    });
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        theme::card(session.effect.is_none()).show(ui, |ui| own_card(ui, session, files));
        let infos: Vec<_> = session
            .document
            .tables()
            .effect_types(session.object)
            .into_iter()
            .filter_map(|name| effect_named(name).ok())
            .collect();
        for (table, info) in infos.iter().enumerate() {
            let indent = egui::Margin { left: if info.kind == Kind::Mask { 12 } else { 0 }, ..Default::default() };
            theme::card(session.effect == Some(table)).outer_margin(indent).show(ui, |ui| {
                ui.horizontal(|ui| header(ui, session, &infos, table));
                if session.effect == Some(table) {
                    ui.label(RichText::new(&info.doc).small().color(theme::FAINT));
                    parameters(ui, session, files, table);
                }
            });
        }
        if infos.is_empty() {
            ui.add_space(8.0);
            ui.colored_label(theme::FAINT, "No effects yet. Add one, then export a GIF.");
        }
    });
}

fn title(ui: &mut Ui, text: String, width: f32) -> egui::Response {
    let button = egui::Button::new(RichText::new(text).size(14.0)).right_text("").frame(false).truncate();
    ui.add_sized([width, 20.0], button)
}

fn own_card(ui: &mut Ui, session: &mut Session, files: &mut Files) {
    if title(ui, format!("{}: place and look", session.selected().name), ui.available_width()).marked("own").clicked() {
        session.effect = None;
    }
    if session.effect.is_some() {
        return;
    }
    let (object, time) = (session.selected(), session.time);
    let ((scale, _, position), look) = (object.placing(time), object.material(&object.model.parts[0], time));
    let values = [
        position.to_value(),
        object.angles(time).to_value(),
        scale.to_value(),
        look.color.to_value(),
        Value::Unset,
        look.metallic.to_value(),
        look.roughness.to_value(),
    ];
    for (param, value) in OWN_PARAMS.iter().zip(values) {
        Row { place: Place::Object(session.object), param, value, usual: None }.show(ui, session, files);
    }
}

fn parameters(ui: &mut Ui, session: &mut Session, files: &mut Files, table: usize) {
    let Some(effect) = session.effect_at(table) else { return };
    for param in &effect.info().params {
        let usual =
            if param.default == Value::Unset { session.chosen(table, param.name) } else { Some(param.default.clone()) };
        let value =
            effect.get(param.name).filter(|value| *value != Value::Unset).or(usual.clone()).unwrap_or(Value::Unset);
        Row { place: Place::Effect(session.object, table), param, value, usual }.show(ui, session, files);
    }
}

/// The tables that move with the one at `table`: a mask alone, or an effect and its masks.
fn group(infos: &[&EffectInfo], table: usize) -> std::ops::Range<usize> {
    let masks = infos[table + 1..].iter().take_while(|info| info.kind == Kind::Mask && infos[table].kind != Kind::Mask);
    table..table + 1 + masks.count()
}

fn header(ui: &mut Ui, session: &mut Session, infos: &[&EffectInfo], table: usize) {
    let (object, info, own) = (session.object, infos[table], group(infos, table));
    let place = Place::Effect(object, table);
    let mut is_on = session.document.tables().get(place, "enabled").and_then(|item| item.as_bool()).unwrap_or(true);
    if ui.checkbox(&mut is_on, "").on_hover_text("Switch it on or off").marked(&format!("enable {table}")).changed() {
        session.edit(|tables| tables.set(place, "enabled", (!is_on).then(|| false.into())));
    }
    if title(ui, theme::titled(info.name), ui.available_width() - 78.0).marked(&format!("effect {table}")).clicked() {
        session.effect = Some(table);
    }
    let is_peer = |other: &usize| info.kind == Kind::Mask || infos[*other].kind != Kind::Mask;
    let above = (usize::from(info.kind == Kind::Mask)..table).rfind(is_peer);
    let below =
        (own.end < infos.len()).then(|| if info.kind == Kind::Mask { own.end + 1 } else { group(infos, own.end).end });
    let mut button = |is_possible, icon: &str, tip: &str| {
        let button = egui::Button::new(icon).frame(false).min_size([20.0, 20.0].into());
        ui.add_enabled(is_possible, button).on_hover_text(tip).marked(&format!("{tip} {table}")).clicked()
    };
    let [raises, lowers, removes] =
        [button(above.is_some(), "⏶", "Earlier"), button(below.is_some(), "⏷", "Later"), button(true, "🗑", "Remove")];
    let mut rearrange = |open: Option<usize>, change: &dyn Fn(&mut Vec<Table>)| {
        if session.edit(|tables| tables.rearrange_effects(object, change)) {
            session.effect = open;
        }
    };
    match (above, below) {
        (Some(above), _) if raises => rearrange(Some(above), &|tables| tables[above..own.end].rotate_right(own.len())),
        (_, Some(end)) if lowers => {
            rearrange(Some(end - own.len()), &|tables| tables[table..end].rotate_left(own.len()))
        }
        _ if removes => rearrange(table.checked_sub(1), &|tables| drop(tables.drain(own.clone()))),
        _ => {}
    }
}

fn adder(ui: &mut Ui, session: &mut Session, search: &mut String) {
    let button = ui.add(theme::main_button("+  Add effect")).marked("add");
    if button.clicked() {
        search.clear();
    }
    let popup = egui::Popup::menu(&button).close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside).width(320.0);
    popup.show(|ui| {
        ui.add(egui::TextEdit::singleline(search).hint_text("Search").desired_width(f32::INFINITY)).request_focus();
        let typed = search.trim().to_lowercase().replace(' ', "_");
        let mut found: Vec<_> =
            catalogue().filter(|info| info.name.contains(&typed) || info.doc.to_lowercase().contains(&typed)).collect();
        found.sort_by_key(|info| (!info.name.starts_with(&typed), !info.name.contains(&typed)));
        let mut chosen = found.first().copied().filter(|_| ui.input(|input| input.key_pressed(Key::Enter)));
        egui::ScrollArea::vertical().max_height(440.0).min_scrolled_height(440.0).show(ui, |ui| {
            for info in found {
                let kind = RichText::new(info.kind.name()).small().color(theme::FAINT);
                let entry =
                    ui.add(egui::Button::new(theme::titled(info.name)).right_text(kind)).on_hover_text(&info.doc);
                chosen = entry.clicked().then_some(info).or(chosen);
            }
        });
        if let Some(info) = chosen {
            add(session, info);
            ui.close();
        }
    });
}

/// A mask goes after the effect that is open, and anything else at the end.
fn add(session: &mut Session, info: &EffectInfo) {
    let (object, count) = (session.object, session.document.tables().effect_types(session.object).len());
    let index = session.effect.filter(|_| info.kind == Kind::Mask).map_or(count, |open| count.min(open + 1));
    if session.edit(|tables| {
        tables.rearrange_effects(object, |effects| effects.insert(index, Table::from_iter([("type", info.name)])))
    }) {
        session.effect = Some(index);
    }
}
