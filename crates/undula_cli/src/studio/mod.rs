//! The live editor. Its state is a [`Session`]; panels and the viewport show and edit that, once a frame.

mod exporting;
mod files;
mod marks;
mod panels;
mod session;
mod theme;
mod viewport;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use bevy::camera::visibility::RenderLayers;
use bevy::prelude::*;
use bevy::window::{FileDragAndDrop, PrimaryWindow, WindowCloseRequested};
use bevy_egui::egui::{self, Panel};
use bevy_egui::{EguiContext, EguiGlobalSettings, EguiPlugin, EguiPrimaryContextPass, PrimaryEguiContext};
use bevy_undula::UndulaPlugin;
use bevy_undula::headless::{HeadlessError, has_driver};
use undula_io::document::Document;

use files::{Files, Request};
use session::Session;

#[derive(clap::Args)]
pub struct Arguments {
    /// A scene file, a model, a Unity material or a built-in scene's name
    #[arg(default_value = "liquid")]
    input: PathBuf,
}

#[derive(Resource)]
struct Studio {
    session: Session,
    viewport: viewport::Viewport,
    files: Files,
    exporting: exporting::Exporting,
    /// What is typed in the list of effects to add.
    search: String,
}

pub fn run(Arguments { input }: &Arguments) -> Result<()> {
    let session = Session::new(Document::open(input)?);
    let has_display = !cfg!(target_os = "linux") || std::env::var_os("DISPLAY").is_some();
    ensure!(
        has_display,
        "the studio needs an X11 or XWayland display, and DISPLAY is not set; `undula render` needs none"
    );
    if !has_driver() {
        return Err(anyhow::Error::new(HeadlessError::NoDriver).context(input.display().to_string()));
    }

    let window = Window { title: "Undula".to_owned(), resolution: (1280, 720).into(), ..default() };
    let windows = WindowPlugin { primary_window: Some(window), close_when_requested: false, ..default() };
    let mut app = App::new();
    app.add_plugins((
        crate::stage::default_plugins().set(windows),
        UndulaPlugin,
        EguiPlugin::default(),
        crate::stage::plugin,
    ));
    app.world_mut().resource_mut::<EguiGlobalSettings>().auto_create_primary_context = false;
    app.world_mut().spawn((
        PrimaryEguiContext,
        Camera2d,
        RenderLayers::none(),
        Msaa::Off,
        Camera { order: 1, ..default() },
    ));
    let viewport = viewport::Viewport::new(app.world_mut());
    app.insert_resource(Studio { session, viewport, files: default(), exporting: default(), search: default() })
        .add_systems(Update, (hear_window, stage).chain())
        .add_systems(EguiPrimaryContextPass, interface);
    ensure!(app.run().is_success(), "the studio's window failed; set RUST_LOG=warn to see why");
    Ok(())
}

fn hear_window(
    mut drops: MessageReader<FileDragAndDrop>,
    mut closings: MessageReader<WindowCloseRequested>,
    mut problems: MessageReader<bevy_undula::Problem>,
    mut window: Single<&mut Window, With<PrimaryWindow>>,
    studio: ResMut<Studio>,
) {
    let Studio { session, files, .. } = studio.into_inner();
    for drop in drops.read() {
        if let FileDragAndDrop::DroppedFile { path_buf, .. } = drop {
            files.request(Request::Open(path_buf.clone()));
        }
    }
    if closings.read().count() > 0 {
        files.request(Request::Quit);
    }
    problems.read().for_each(|problem| session.fail(problem));
    let title = format!("{} - Undula", session.title());
    if window.title != title {
        window.title = title;
    }
}

fn stage(world: &mut World) {
    world.resource_scope(|world, studio: Mut<Studio>| {
        let Studio { session, viewport, .. } = studio.into_inner();
        session.advance(world.resource::<Time<Real>>().delta_secs_f64());
        if let Err(error) = viewport.stage(world, session) {
            session.fail(format!("{error:#}"));
        }
    });
}

fn interface(world: &mut World) -> bevy::ecs::error::Result {
    let context =
        world.query_filtered::<&mut EguiContext, With<PrimaryEguiContext>>().single_mut(world)?.get_mut().clone();
    world.resource_scope(|world, studio: Mut<Studio>| {
        let Studio { session, viewport, files, exporting, search } = studio.into_inner();
        theme::apply(&context);
        let whole = egui::UiBuilder::new().layer_id(egui::LayerId::background()).max_rect(context.viewport_rect());
        let ui = &mut egui::Ui::new(context.clone(), "studio".into(), whole);
        Panel::top("menus")
            .frame(theme::bar())
            .show(ui, |ui| panels::menus::show(ui, session, viewport, files, exporting));
        Panel::right("effects")
            .frame(theme::panel())
            .resizable(false)
            .exact_size(350.0)
            .show(ui, |ui| panels::stack::show(ui, session, files, search));
        Panel::left("objects")
            .frame(theme::panel())
            .resizable(false)
            .exact_size(170.0)
            .show(ui, |ui| panels::objects::show(ui, session, files));
        Panel::bottom("timeline").frame(theme::bar()).show(ui, |ui| panels::timeline::show(ui, session));
        egui::CentralPanel::no_frame().show(ui, |ui| viewport.show(ui, world, session));
        exporting.show(&context, session, viewport);
        if files.show(&context, session) {
            exporting.stop();
            world.write_message(AppExit::Success);
        }
        if !context.input(|input| input.pointer.any_down()) {
            session.attempt(Document::end_drag);
        }
        marks::publish(&context, session, world.resource::<Assets<Shader>>().len());
    });
    Ok(())
}
