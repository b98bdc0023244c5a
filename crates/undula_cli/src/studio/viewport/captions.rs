//! The words that lie over the picture.

use bevy_egui::egui::{self, Align2, Color32, Ui};

use crate::studio::session::Notice;
use crate::studio::{Session, theme};

/// How long a notice that is no error stays, in seconds, for each of its lines.
const NOTICE_SECONDS: f32 = 6.0;

pub(super) fn show(ui: &Ui, session: &mut Session, rect: egui::Rect, frame_time: f32) {
    let caption = |corner: Align2, text: String, color: Color32, is_clickable: bool| {
        let area = egui::Area::new(egui::Id::new(corner))
            .order(egui::Order::Middle)
            .pivot(corner)
            .fixed_pos(corner.pos_in_rect(&rect.shrink(10.0)));
        let label =
            egui::Label::new(egui::RichText::new(text).size(if is_clickable { 13.0 } else { 11.0 }).color(color));
        let shown = area.interactable(is_clickable).fade_in(false).show(ui.ctx(), |ui| {
            ui.set_max_width(rect.width() - 40.0);
            theme::overlay().show(ui, |ui| ui.add(label.wrap()));
        });
        shown.response.clicked()
    };
    let triangles: usize = session.scene().objects.iter().map(|object| object.model.triangle_count()).sum();
    let mode = if session.is_live { "  ·  following your hand; scrub to go back" } else { "" };
    caption(
        Align2::LEFT_TOP,
        format!("{:.1} ms  ·  {triangles} triangles{mode}", frame_time * 1e3),
        theme::FAINT,
        false,
    );
    let is_current = |notice: &&Notice| {
        notice.is_error || notice.since.elapsed().as_secs_f32() < NOTICE_SECONDS * notice.text.lines().count() as f32
    };
    match session.notice.as_ref().filter(is_current) {
        Some(notice) => {
            let color = if notice.is_error { theme::DANGER } else { Color32::WHITE };
            if caption(Align2::CENTER_BOTTOM, notice.text.clone(), color, true) {
                session.notice = None;
            }
        }
        None => {
            let hint = "Drop a model here  ·  Drag to orbit, right-drag to pan, scroll to zoom  ·  Drag a bottle or a ball; Shift tips it";
            caption(Align2::LEFT_BOTTOM, hint.to_owned(), theme::TEXT, false);
        }
    }
}
