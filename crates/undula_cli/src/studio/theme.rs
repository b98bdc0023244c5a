//! The studio's colours and spacing.

use bevy_egui::egui::{self, Color32, Context, CornerRadius, Frame, Margin, RichText, Stroke, TextStyle, Ui};

pub(super) const ACCENT: Color32 = Color32::from_rgb(0xf2, 0xbb, 0x6b);
pub(super) const DANGER: Color32 = Color32::from_rgb(0xff, 0x8a, 0x80);
pub(super) const FAINT: Color32 = Color32::from_rgb(0x8a, 0x94, 0xa6);
pub(super) const WELL: Color32 = Color32::from_rgb(0x10, 0x12, 0x16);
const PANEL: Color32 = Color32::from_rgb(0x18, 0x1b, 0x21);
const CARD: Color32 = Color32::from_rgb(0x21, 0x25, 0x2e);
const WIDGET: Color32 = Color32::from_rgb(0x30, 0x36, 0x42);
pub(super) const TEXT: Color32 = Color32::from_rgb(0xdd, 0xe1, 0xe9);

pub(super) fn apply(context: &Context) {
    if context.global_style().visuals.panel_fill == PANEL {
        return;
    }
    context.set_theme(egui::Theme::Dark);
    context.global_style_mut(|style| {
        style.spacing.item_spacing = egui::vec2(6.0, 5.0);
        style.spacing.button_padding = egui::vec2(7.0, 3.0);
        style.spacing.interact_size.y = 20.0;
        style.spacing.slider_rail_height = 5.0;
        style.interaction.selectable_labels = false;
        style.text_styles.insert(TextStyle::Small, egui::FontId::proportional(11.0));
        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (PANEL, CARD, WELL);
        (visuals.selection.bg_fill, visuals.selection.stroke) =
            (Color32::from_rgb(0x8a, 0x66, 0x30), Stroke::new(1.0, Color32::WHITE));
        visuals.handle_shape = egui::style::HandleShape::Rect { aspect_ratio: 0.55 };
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke.color = WELL;
        (widgets.noninteractive.fg_stroke.color, widgets.inactive.fg_stroke.color) = (TEXT, TEXT);
        for (widget, lift) in [
            (&mut widgets.inactive, 0.0),
            (&mut widgets.hovered, 0.1),
            (&mut widgets.active, 0.2),
            (&mut widgets.open, 0.1),
        ] {
            let fill = WIDGET.lerp_to_gamma(Color32::WHITE, lift);
            (widget.bg_fill, widget.weak_bg_fill, widget.corner_radius) = (fill, fill, CornerRadius::same(4));
        }
    });
}

pub(super) fn panel() -> Frame {
    Frame::new().fill(PANEL).inner_margin(10)
}

pub(super) fn bar() -> Frame {
    panel().inner_margin(Margin::symmetric(10, 7))
}

pub(super) fn card(is_open: bool) -> Frame {
    let edge = if is_open { ACCENT.gamma_multiply(0.35) } else { CARD };
    Frame::new().fill(CARD).corner_radius(6).inner_margin(7).stroke(Stroke::new(1.0, edge))
}

/// Behind text that lies over the picture.
pub(super) fn overlay() -> Frame {
    Frame::new().fill(WELL.gamma_multiply(0.8)).corner_radius(5).inner_margin(Margin::symmetric(8, 4))
}

pub(super) fn heading(ui: &mut Ui, text: &str) {
    ui.label(RichText::new(text.to_uppercase()).small().color(FAINT).extra_letter_spacing(1.0));
}

pub(super) fn main_button(text: &str) -> egui::Button<'static> {
    egui::Button::new(RichText::new(text).color(WELL)).fill(ACCENT)
}

/// A key's mark.
pub(super) fn diamond(center: egui::Pos2, fill: Color32, edge: Color32) -> egui::Shape {
    let corners = [[0.0, -5.0], [5.0, 0.0], [0.0, 5.0], [-5.0, 0.0]].map(|offset| center + offset.into());
    egui::Shape::convex_polygon(corners.into(), fill, Stroke::new(1.0, edge))
}

/// `manual_wave` as "Manual wave".
pub(super) fn titled(name: &str) -> String {
    name.chars().take(1).flat_map(char::to_uppercase).chain(name.replace('_', " ").chars().skip(1)).collect()
}
