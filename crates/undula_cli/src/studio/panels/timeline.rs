//! Play, pause, speed and the scrubber, with the selected object's keys.

use bevy_egui::egui::{self, Align2, FontId, Key, Modifiers, Sense, Stroke, Ui, pos2};
use undula_io::document::Place;

use crate::studio::marks::Marked;
use crate::studio::{Session, theme};

/// The pointer snaps to a key this many points away.
const SNAP: f32 = 6.0;

pub(in crate::studio) fn show(ui: &mut Ui, session: &mut Session) {
    ui.horizontal(|ui| {
        let is_pressed = !ui.ctx().egui_wants_keyboard_input()
            && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Space));
        let button = egui::Button::new(if session.is_playing { "⏸" } else { "▶" }).min_size([34.0, 30.0].into());
        if ui.add(button).on_hover_text("Play or pause (Space)").marked("play").clicked() || is_pressed {
            (session.is_playing, session.is_live) = (!session.is_playing, false);
        }
        ui.add_sized([48.0, 30.0], egui::Label::new(format!("{:.2} s", session.time)));
        scrubber(ui, session, ui.available_width() - 124.0);
        let mut duration = session.scene().duration();
        let length = egui::DragValue::new(&mut duration)
            .range(0.1..=3600.0)
            .clamp_existing_to_range(false)
            .speed(0.02)
            .max_decimals(2)
            .suffix(" s");
        if ui.add_sized([56.0, 22.0], length).on_hover_text("The animation's length").changed() {
            session
                .attempt(|document| document.drag(|tables| tables.set(Place::Top, "duration", Some(duration.into()))));
        }
        let speed = egui::DragValue::new(&mut session.speed).range(0.05..=4.0).speed(0.01).max_decimals(2).suffix("×");
        ui.add_sized([56.0, 22.0], speed).on_hover_text("How fast it plays here");
    });
}

fn scrubber(ui: &mut Ui, session: &mut Session, width: f32) {
    let (outer, response) = ui.allocate_exact_size([width.max(40.0), 30.0].into(), Sense::click_and_drag());
    let (rect, duration, painter) = (outer.shrink2([10.0, 0.0].into()), session.scene().duration(), ui.painter());
    let x_of = |time: f64| rect.left() + (time / duration) as f32 * rect.width();
    let keys: Vec<f64> = session.selected().key_times().filter(|&time| time > 0.0 && time <= duration).collect();
    if let Some(pointer) = response.marked("scrubber").interact_pointer_pos() {
        let free =
            (f64::from(((pointer.x - rect.left()) / rect.width()).clamp(0.0, 1.0)) * duration * 100.0).round() / 100.0;
        session.seek(keys.iter().copied().find(|&key| (x_of(key) - pointer.x).abs() < SNAP).unwrap_or(free));
        session.is_playing = false;
    }
    painter.rect_filled(outer, 4, theme::WELL);
    let step = [0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0]
        .into_iter()
        .find(|step| duration / step <= 10.0)
        .unwrap_or(duration / 10.0);
    for time in (0..).map(|tick| f64::from(tick) * step).take_while(|&time| time < duration - step / 3.0) {
        painter.vline(x_of(time), rect.top()..=rect.top() + 7.0, Stroke::new(1.0, theme::FAINT.gamma_multiply(0.6)));
        painter.text(
            pos2(x_of(time) + 3.0, rect.top() + 1.0),
            Align2::LEFT_TOP,
            time as f32,
            FontId::proportional(10.0),
            theme::FAINT,
        );
    }
    painter.extend(
        keys.iter().map(|&key| theme::diamond(pos2(x_of(key), rect.bottom() - 9.0), theme::ACCENT, theme::WELL)),
    );
    painter.vline(x_of(session.time), rect.y_range(), Stroke::new(2.0, egui::Color32::WHITE));
}
