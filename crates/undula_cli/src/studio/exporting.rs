//! The export dialog. It runs the commands' own jobs, on another thread.

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use anyhow::Result;
use bevy::math::UVec2;
use bevy_egui::egui::{self, Context, RichText, Ui};
use egui_file_dialog::FileDialog;
use undula_io::Scene;
use undula_io::scene::Track;

use super::marks::Marked;
use super::viewport::Viewport;
use super::{Session, theme};
use crate::commands::export::To;
use crate::commands::{Outcome, bake, export, render};
use crate::progress::Progress;

#[derive(Clone, Copy, PartialEq)]
enum Work {
    Animation,
    Picture,
    Bake { vat: bool },
    Still,
    Shader(To),
}

/// A label, what follows the scene's name in the file's, and the work.
type Kind = (&'static str, &'static str, Work);

const KINDS: [(&str, &[Kind]); 3] = [
    ("Picture", &[("GIF", ".gif", Work::Animation), ("MP4", ".mp4", Work::Animation), ("PNG", ".png", Work::Picture)]),
    (
        "Bake",
        &[
            ("Morph GLB", "_baked.glb", Work::Bake { vat: false }),
            ("Texture GLB", "_vat.glb", Work::Bake { vat: true }),
            ("This moment", "_still.glb", Work::Still),
        ],
    ),
    (
        "Shader",
        &[
            ("HLSL", ".hlsl", Work::Shader(To::Hlsl)),
            ("GLSL", ".glsl", Work::Shader(To::Glsl)),
            ("WGSL", ".wgsl", Work::Shader(To::Wgsl)),
            ("three.js", "_three", Work::Shader(To::Three)),
        ],
    ),
];

pub(super) struct Exporting {
    pub(super) is_open: bool,
    kind: Kind,
    path: String,
    size: UVec2,
    fps: f64,
    browsing: Option<FileDialog>,
    running: Option<(Progress, JoinHandle<Result<Outcome>>)>,
}

impl Default for Exporting {
    fn default() -> Self {
        Exporting {
            is_open: false,
            kind: KINDS[0].1[0],
            path: String::new(),
            size: UVec2::new(640, 480),
            fps: 25.0,
            browsing: None,
            running: None,
        }
    }
}

impl Exporting {
    pub(super) fn open(&mut self, session: &Session) {
        let stem = std::path::absolute(session.document.path().with_extension("")).unwrap_or_default();
        (self.is_open, self.path) = (true, format!("{}{}", stem.display(), self.kind.1));
    }

    /// Cancels any work and waits for it, so that it leaves no unfinished file.
    pub(super) fn stop(&mut self) {
        if let Some((progress, thread)) = self.running.take() {
            progress.cancel();
            let _ = thread.join();
        }
    }

    pub(super) fn show(&mut self, context: &Context, session: &mut Session, viewport: &Viewport) {
        if let Some((progress, thread)) = self.running.take_if(|running| running.1.is_finished()) {
            self.is_open = false;
            match thread.join().unwrap_or_else(|_| Err(anyhow::anyhow!("the export stopped unexpectedly"))) {
                Ok(Outcome { summary, left_out }) => {
                    let lines = [format!("Wrote {}", summary.unwrap_or(self.path.clone()))]
                        .into_iter()
                        .chain(left_out.into_iter().map(|loss| loss.cause));
                    session.tell(lines.collect::<Vec<_>>().join("\n"));
                }
                Err(_) if progress.is_cancelled() => session.tell("The export was cancelled."),
                Err(error) => session.fail(format!("{error:#}")),
            }
        }
        if let Some(dialog) = &mut self.browsing {
            if *dialog.update(context).state() != egui_file_dialog::DialogState::Open {
                dialog.take_picked().into_iter().for_each(|path| self.path = path.display().to_string());
                self.browsing = None;
            }
        } else if self.is_open {
            let modal =
                egui::Modal::new("export".into()).frame(theme::card(true).inner_margin(18)).show(context, |ui| {
                    ui.set_width(440.0);
                    ui.heading("Export");
                    ui.add_space(4.0);
                    ui.add_enabled_ui(self.running.is_none(), |ui| {
                        egui::Grid::new("options").spacing([14.0, 8.0]).show(ui, |ui| self.options(ui, session))
                    });
                    ui.add_space(10.0);
                    ui.horizontal(|ui| self.buttons(ui, session, viewport));
                });
            self.is_open &= self.running.is_some() || !modal.should_close();
        }
    }

    fn options(&mut self, ui: &mut Ui, session: &Session) {
        for (group, kinds) in KINDS {
            ui.colored_label(theme::FAINT, group);
            ui.horizontal(|ui| {
                for &kind in kinds {
                    if ui.add(egui::Button::new(kind.0).selected(self.kind == kind)).marked(kind.0).clicked() {
                        self.kind = kind;
                        self.open(session);
                    }
                }
            });
            ui.end_row();
        }
        ui.colored_label(theme::FAINT, "Size");
        ui.add_enabled_ui(matches!(self.kind.2, Work::Animation | Work::Picture), |ui| {
            ui.horizontal(|ui| {
                for (side, name) in [(&mut self.size.x, "width"), (&mut self.size.y, "height")] {
                    ui.add(egui::DragValue::new(side).range(16..=crate::commands::MAX_SIDE).suffix(" px")).marked(name);
                }
                ui.add_enabled(
                    self.kind.2 == Work::Animation,
                    egui::DragValue::new(&mut self.fps).range(1..=120).suffix(" fps"),
                )
                .marked("fps");
            })
        });
        ui.end_row();
        ui.colored_label(theme::FAINT, "File");
        ui.horizontal(|ui| {
            ui.add(egui::TextEdit::singleline(&mut self.path).desired_width(300.0));
            if ui.button("Browse…").clicked() {
                self.browsing.insert(super::files::dialog_near(Path::new(&self.path))).save_file();
            }
        });
        ui.end_row();
    }

    fn buttons(&mut self, ui: &mut Ui, session: &Session, viewport: &Viewport) {
        if let Some((progress, _)) = &self.running {
            if ui.button("Cancel").marked("cancel").clicked() {
                progress.cancel();
            }
            ui.add(egui::ProgressBar::new(progress.share()).show_percentage().corner_radius(4));
            return;
        }
        let exists = Path::new(&self.path).exists();
        if ui.add(theme::main_button(if exists { "Replace" } else { "Export" })).marked("start").clicked() {
            self.start(session, viewport);
        }
        self.is_open &= !ui.button("Close").clicked();
        if exists {
            ui.label(RichText::new("There is a file of this name.").color(theme::ACCENT));
        }
    }

    fn start(&mut self, session: &Session, viewport: &Viewport) {
        let mut scene: Scene = session.scene().clone();
        if let Some(eye) = viewport.moved_eye() {
            (scene.view.position, scene.view.target) =
                (Some(Track::constant(eye.transform.translation)), Some(Track::constant(eye.target())));
        }
        let (work, output, size, fps) = (self.kind.2, PathBuf::from(&self.path), Some(self.size), Some(self.fps));
        let (time, object, progress) = (session.time, Some(session.selected().name.clone()), Progress::hidden());
        let shared = progress.clone();
        let thread = std::thread::spawn(move || match work {
            Work::Animation => render::Job { size, fps, ..Default::default() }.run(&scene, &output, &shared),
            Work::Picture => render::Job { size, time, ..Default::default() }.run(&scene, &output, &shared),
            Work::Bake { vat } => bake::Job { vat, ..Default::default() }.run(&scene, &output, &shared),
            Work::Still => bake::Job { time: Some(time), ..Default::default() }.run(&scene, &output, &shared),
            Work::Shader(to) => {
                export::Job { to, object, time, three_url: undula_io::export::THREE_URL.to_owned(), force: false }
                    .run(&scene, &output)
            }
        });
        self.running = Some((progress, thread));
    }
}
