//! One module for each command, and the options that they share.

pub mod bake;
pub mod effects;
pub mod export;
pub mod gallery;
pub mod import;
pub mod info;
pub mod render;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use bevy::math::UVec2;
use undula_io::output::{check_not_input, check_side_file};
use undula_io::scene::{MaxEdge, Up};
use undula_io::{Options, Scene};

/// The longest side of a picture, in pixels.
pub const MAX_SIDE: u32 = 8192;

#[derive(clap::Args)]
pub struct Input {
    /// A scene file (.toml), a model (.glb, .gltf, .fbx, .obj, .ply, .stl) or a built-in scene's name
    input: PathBuf,
    /// Add an effect, as in -e snow or -e 'wave: amplitude=0.2, axis=[0,1,0]'
    #[arg(short, long = "effect", value_name = "EFFECT")]
    effects: Vec<String>,
    /// Split longer edges first: a length, auto or off [default: auto, unless a scene file says]
    #[arg(long, value_name = "LENGTH", value_parser = parsed::<MaxEdge>)]
    max_edge: Option<MaxEdge>,
    /// The model's animation to play, or off [default: its first]
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
    /// The axis that is up in the model's file: y, or z as in most CAD files
    #[arg(long, value_name = "AXIS", default_value = "y", value_parser = parsed::<Up>)]
    up: Up,
}

impl Input {
    /// With an `object`, the effects and the animation are for that one alone.
    fn load(&self, object: Option<&str>) -> Result<Scene> {
        let options = Options {
            object: object.map(str::to_owned),
            effects: self.effects.clone(),
            max_edge: self.max_edge,
            animation: self.animation.clone(),
            up: self.up,
            ..Options::default()
        };
        let scene = Scene::load(&self.input, &options)?;
        scene.warnings.iter().for_each(warn);
        Ok(scene)
    }
}

/// What finished work has to say.
#[derive(Default)]
pub struct Outcome {
    pub summary: Option<String>,
    pub left_out: Vec<undula_io::Error>,
}

impl Outcome {
    fn print(&self) {
        self.left_out.iter().for_each(warn);
        self.summary.iter().for_each(|summary| println!("{summary}"));
    }
}

fn warn(warning: &undula_io::Error) {
    eprintln!("warning: {warning}");
}

/// Refuses to write over a file that the output is made from, or over a side file that is the user's unless `force`.
fn check_side_files(inputs: &[PathBuf], files: impl IntoIterator<Item = impl AsRef<Path>>, force: bool) -> Result<()> {
    for file in files {
        check_not_input(inputs, file.as_ref())?;
        if !force {
            check_side_file(file.as_ref())?;
        }
    }
    Ok(())
}

fn parsed<T: std::str::FromStr<Err = &'static str>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|expected| format!("expected {expected}"))
}

fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or("expected a number")
}

fn positive(text: &str) -> Result<f64, &'static str> {
    finite(text).ok().filter(|number| *number > 0.0).ok_or("expected a number above 0")
}

fn size(text: &str) -> Result<UVec2, &'static str> {
    let sides = text
        .split_once(['x', 'X'])
        .and_then(|(width, height)| Some(UVec2::new(width.parse().ok()?, height.parse().ok()?)));
    sides.filter(|sides| sides.min_element() > 0).ok_or("expected a width and a height above 0, as in 960x720")
}

fn check_size(size: UVec2, output: &Path) -> Result<()> {
    if size.max_element() > MAX_SIDE {
        bail!("{}: a size of {}x{} is past the limit of {MAX_SIDE} pixels a side", output.display(), size.x, size.y);
    }
    Ok(())
}

pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    match std::io::Write::write_all(&mut std::io::stdout(), text.as_ref()) {
        // A reader such as `head` may leave early.
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
