//! The `undula` command.

mod commands;
mod encode;
mod progress;
mod stage;
mod studio;

use std::process::ExitCode;

use clap::Parser;

/// Mesh effects for games: preview them, and bake them for any engine.
#[derive(Parser)]
#[command(name = "undula", version)]
enum Command {
    /// Tune effects on a model, live, in a window
    Studio(studio::Arguments),
    /// Draw a picture or an animation
    Render(commands::render::Arguments),
    /// Write the deformed shape, or its animation, as a mesh file; needs no graphics driver
    Bake(commands::bake::Arguments),
    /// Write the effects as shader code, or as a three.js page
    Export(commands::export::Arguments),
    /// Draw every built-in scene, with a page that shows them
    Gallery(commands::gallery::Arguments),
    /// Turn a Unity material into a scene file
    Import(commands::import::Arguments),
    /// List the effects, or one effect's parameters
    Effects(commands::effects::Arguments),
}

/// With no desktop, the Mesa layer that picks the display's GPU prints false errors while it looks for one.
#[expect(unsafe_code, reason = "the Vulkan loader takes this setting only from the environment")]
fn skip_display_search() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: `main` calls this first, while there is no other thread to read the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

fn main() -> ExitCode {
    skip_display_search();
    let result = match Command::parse() {
        Command::Studio(arguments) => studio::run(&arguments),
        Command::Render(arguments) => commands::render::run(&arguments),
        Command::Bake(arguments) => commands::bake::run(&arguments),
        Command::Export(arguments) => commands::export::run(&arguments),
        Command::Gallery(arguments) => commands::gallery::run(&arguments),
        Command::Import(arguments) => commands::import::run(&arguments),
        Command::Effects(arguments) => commands::effects::run(&arguments),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
