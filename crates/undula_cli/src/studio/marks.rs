//! Tells a test where widgets are, so that it can use them with a real mouse. It is off unless `UNDULA_STUDIO_MARKS`
//! names a file.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;

use bevy_egui::egui::{Context, Id, Rect, Response};
use serde_json::json;

use super::Session;

static FILE: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::var_os("UNDULA_STUDIO_MARKS").map(PathBuf::from));

type Marks = BTreeMap<String, [f32; 2]>;

pub(super) fn mark(context: &Context, name: &str, rect: Rect) {
    if FILE.is_some() {
        let pixel = (rect.center() * context.pixels_per_point()).into();
        context.data_mut(|data| data.get_temp_mut_or_default::<Marks>(Id::NULL).insert(name.to_owned(), pixel));
    }
}

pub(super) trait Marked {
    fn marked(self, name: &str) -> Self;
}

impl Marked for Response {
    fn marked(self, name: &str) -> Self {
        mark(&self.ctx, name, self.rect);
        self
    }
}

pub(super) fn publish(context: &Context, session: &Session, shaders: usize) {
    let Some(file) = &*FILE else { return };
    let marks = context.data_mut(|data| data.remove_temp::<Marks>(Id::NULL));
    let notice = session.notice.as_ref().map(|notice| &notice.text);
    let state = json!({
        "marks": marks, "frame": context.cumulative_frame_nr(), "title": session.title(), "notice": notice,
        "time": session.time, "object": session.object, "shaders": shaders,
    });
    let _ = undula_io::Output::write(file, |out| write!(out, "{state}"));
}
