//! Handles for the open card's points and directions. They come from the parameters' metadata.

use bevy::math::{Affine3A, Vec3};
use bevy_egui::egui::{self, Align2, Color32, CursorIcon, FontId, Pos2, Rect, Sense, Stroke, Ui};
use undula::param::{ParamKind, Value};
use undula_io::document::Place;

use super::lens::Lens;
use crate::studio::marks::Marked;
use crate::studio::{Session, theme};

/// In points.
const ARM: f32 = 46.0;
const ARROW: f32 = 95.0;
const AXES: [(Vec3, Color32); 3] = [
    (Vec3::X, Color32::from_rgb(0xf0, 0x62, 0x62)),
    (Vec3::Y, Color32::from_rgb(0x7e, 0xd0, 0x6a)),
    (Vec3::Z, Color32::from_rgb(0x5c, 0xa2, 0xf5)),
];

pub(super) fn show(ui: &Ui, session: &mut Session, lens: &Lens) {
    let world_from_object = session.selected().transform(session.time);
    let Some(table) = session.effect else {
        if let Some(moved) = point(ui, lens, "position", world_from_object.translation.into()) {
            session.set(Place::Object(session.object), "position", ParamKind::Vector, &Value::Vector(moved));
        }
        return;
    };
    let Some(effect) = session.effect_at(table) else { return };
    let to_world =
        if effect.get("space") == Some(Value::Choice("world")) { Affine3A::IDENTITY } else { world_from_object };
    let mut origin = world_from_object.transform_point3(session.selected().bounds.center());
    let follows = effect
        .info()
        .params
        .iter()
        .any(|param| matches!(effect.get(param.name), Some(Value::Movers(movers)) if !movers.is_empty()));
    let points = effect.info().params.iter().filter(|param| param.is_point && !follows);
    for param in points.chain(effect.info().params.iter().filter(|param| param.kind == ParamKind::Direction)) {
        let value =
            effect.get(param.name).filter(|value| *value != Value::Unset).or_else(|| session.chosen(table, param.name));
        let Some(Value::Vector(vector)) = value else { continue };
        let moved = if param.is_point {
            origin = to_world.transform_point3(vector);
            point(ui, lens, param.name, origin).map(|moved| to_world.inverse().transform_point3(moved))
        } else {
            let turned =
                direction(ui, lens, param.name, origin, to_world.transform_vector3(vector).normalize_or_zero());
            turned.map(|turned| (to_world.inverse().transform_vector3(turned).normalize() * 100.0).round() / 100.0)
        };
        if let Some(moved) = moved.filter(|moved| moved.is_finite()) {
            session.set(Place::Effect(session.object, table), param.name, param.kind, &Value::Vector(moved));
        }
    }
}

/// Draws a knob. While it is dragged, returns where the pointer was and is.
fn knob(ui: &Ui, name: &str, at: Pos2, radius: f32, color: Color32) -> Option<[Pos2; 2]> {
    let response = ui.interact(Rect::from_center_size(at, egui::Vec2::splat(18.0)), ui.id().with(name), Sense::drag());
    let response = response.on_hover_cursor(CursorIcon::Grab).marked(&format!("knob {name}"));
    ui.painter().circle(at, radius + 1.5 * f32::from(response.hovered()), color, Stroke::new(1.0, theme::WELL));
    let pointer = response.interact_pointer_pos().filter(|_| response.drag_delta() != egui::Vec2::ZERO)?;
    Some([pointer - response.drag_delta(), pointer])
}

fn label(ui: &Ui, name: &str, at: Pos2) {
    for (offset, color) in [([10.0, -7.0], Color32::BLACK), ([9.0, -8.0], Color32::WHITE)] {
        ui.painter().text(
            at + offset.into(),
            Align2::LEFT_BOTTOM,
            theme::titled(name),
            FontId::proportional(12.0),
            color,
        );
    }
}

/// A knob that moves across the view, with an arm along each of the world's axes.
fn point(ui: &Ui, lens: &Lens, name: &str, point: Vec3) -> Option<Vec3> {
    let (at, arm) = (lens.project(point)?, lens.point_size(point)? * ARM);
    let mut moved = None;
    for (index, (axis, color)) in AXES.into_iter().enumerate() {
        let Some(tip) = lens.project(point + axis * arm).filter(|tip| tip.distance(at) > 14.0) else { continue };
        ui.painter().line_segment([at, tip], Stroke::new(2.0, color));
        let along = |[from, to]: [Pos2; 2]| point + axis * arm * (to - from).dot(tip - at) / tip.distance_sq(at);
        moved = knob(ui, &format!("{name} {index}"), tip, 4.0, color).map(along).or(moved);
    }
    label(ui, name, at);
    let across = |ends: [Pos2; 2]| {
        let [from, to] = ends.map(|end| lens.on_plane(end, point, lens.forward()));
        Some(point + to? - from?)
    };
    knob(ui, name, at, 6.0, Color32::WHITE).and_then(across).or(moved)
}

/// An arrow whose tip slides over a ball.
fn direction(ui: &Ui, lens: &Lens, name: &str, origin: Vec3, direction: Vec3) -> Option<Vec3> {
    let length = lens.point_size(origin)? * ARROW;
    let (at, tip) = (lens.project(origin)?, lens.project(origin + direction * length)?);
    ui.painter().line_segment([at, tip], Stroke::new(2.0, theme::ACCENT));
    label(ui, name, tip);
    let [_, pointer] = knob(ui, name, tip, 5.5, theme::ACCENT)?;
    let across = ((lens.on_plane(pointer, origin, lens.forward())? - origin) / length).clamp_length_max(1.0);
    Some(
        across
            + lens.forward() * (1.0 - across.length_squared()).max(0.0).sqrt().copysign(direction.dot(lens.forward())),
    )
}
