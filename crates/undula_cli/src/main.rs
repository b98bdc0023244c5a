//! The `undula` command.

mod commands;
mod encode;
mod stage;

use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Parser;

/// Mesh effects for games: preview them, and bake them for any engine.
#[derive(Parser)]
#[command(name = "undula", version)]
enum Command {
    /// Draw a picture or an animation
    Render(commands::render::Arguments),
    /// Write the deformed shape as a mesh file; needs no graphics driver
    Bake(commands::bake::Arguments),
    /// Draw every built-in scene, with a page that shows them
    Gallery(commands::gallery::Arguments),
    /// Turn a Unity material into a scene file
    Import(commands::import::Arguments),
    /// List the effects, or one effect's parameters
    Effects(commands::effects::Arguments),
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// From here on, a first Ctrl-C only asks the work to stop, so that its unfinished files are removed.
fn defer_interrupt() {
    // It fails only if the handler is set already.
    let _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    });
}

fn check_interrupt() -> anyhow::Result<()> {
    anyhow::ensure!(!INTERRUPTED.load(Ordering::Relaxed), "interrupted");
    Ok(())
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
        Command::Render(arguments) => commands::render::run(&arguments),
        Command::Bake(arguments) => commands::bake::run(&arguments),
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
