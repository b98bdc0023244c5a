//! The `undula` command.

mod commands;
mod encode;
mod progress;
mod stage;
mod studio;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// Mesh effects for games: preview them, and bake them for any engine.
#[derive(Parser)]
#[command(name = "undula", version)]
#[command(after_help = "Examples:\n  undula studio\n  undula render showcase -o showcase.png")]
enum Command {
    /// Tune effects on a model, live, in a window
    #[command(after_help = "Examples:\n  undula studio model.glb\n  undula studio pouring")]
    Studio(studio::Arguments),
    /// Draw a picture or an animation
    #[command(
        after_help = "Examples:\n  undula render snow --time 2 -o snow.png\n  undula render model.glb -e 'wave: speed=6' -e snow -o waving.gif"
    )]
    Render(commands::render::Arguments),
    /// Write the deformed shape, or its animation, as a mesh file; needs no graphics driver
    #[command(
        after_help = "Examples:\n  undula bake model.glb -e wave -o waving.glb\n  undula bake rug --time 1.5 --object rug -o rug.obj"
    )]
    Bake(commands::bake::Arguments),
    /// Write the effects as shader code, or as a three.js page
    #[command(
        after_help = "Examples:\n  undula export wave --to hlsl -o flag.hlsl\n  undula export model.glb -e twist --to three -o page"
    )]
    Export(commands::export::Arguments),
    /// Draw every built-in scene, with a page that shows them
    #[command(after_help = "Examples:\n  undula gallery wave snow --stills")]
    Gallery(commands::gallery::Arguments),
    /// Turn a Unity material into a scene file
    #[command(after_help = "Examples:\n  undula import Assets/Materials/Snow.mat --model model.glb -o snow.toml")]
    Import(commands::import::Arguments),
    /// Print a model's parts, materials, animations, size and triangles
    #[command(after_help = "Examples:\n  undula info model.glb")]
    Info(commands::info::Arguments),
    /// List the effects, or one effect's parameters
    #[command(after_help = "Examples:\n  undula effects wave")]
    Effects(commands::effects::Arguments),
    /// Print a JSON Schema of scene files, for an editor's completion and checks
    #[command(after_help = "Examples:\n  undula schema > undula.schema.json")]
    Schema,
    /// Print completions for a shell
    #[command(after_help = "Examples:\n  undula completions bash > undula.bash")]
    Completions { shell: clap_complete::Shell },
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
        Command::Info(arguments) => commands::info::run(&arguments),
        Command::Effects(arguments) => commands::effects::run(&arguments),
        Command::Schema => commands::print(format!("{:#}\n", undula_io::scene::json_schema())),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "undula", &mut script);
            commands::print(script)
        }
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
