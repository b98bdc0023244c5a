use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bevy::math::UVec2;
use html_escape::encode_quoted_attribute as escaped;
use undula_io::output::signed;
use undula_io::{Options, Output, Scene, builtin};

use super::render::Shot;
use crate::progress::Progress;
use crate::stage::Renderer;

/// How far through its animation each scene's picture is taken.
const POSTER_SHARE: f64 = 0.35;

#[derive(clap::Args)]
pub struct Arguments {
    /// The scenes to draw [default: all]
    #[arg(value_name = "SCENE", hide_possible_values = true, value_parser = clap::builder::PossibleValuesParser::new(builtin::scene_names()))]
    names: Vec<String>,
    /// Draw only the pictures, which takes a tenth of the time
    #[arg(long)]
    stills: bool,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR", default_value = "gallery")]
    output: PathBuf,
    /// The animations' width and height in pixels; pictures are twice that
    #[arg(long, value_name = "WxH", default_value = "480x360", value_parser = super::size)]
    size: UVec2,
    /// The animations' frames per second
    #[arg(long, default_value_t = 20.0, value_parser = super::positive)]
    fps: f64,
    /// Replace files in the folder even if Undula did not write them
    #[arg(long)]
    force: bool,
}

pub fn run(&Arguments { ref names, stills, ref output, size, fps, force }: &Arguments) -> Result<()> {
    super::check_size(size.saturating_mul(UVec2::splat(2)), output)?;
    let is_chosen = |name: &&str| names.is_empty() || names.iter().any(|named| named == name);
    let index = output.join("index.html");
    let mut files = vec![index.clone()];
    for name in builtin::scene_names().filter(is_chosen) {
        let endings = if stills { &["png"][..] } else { &["png", "gif"] };
        files.extend(endings.iter().map(|ending| output.join(name).with_extension(ending)));
    }
    super::check_side_files(&[], files, force)?;
    let mut renderer = Renderer::new().with_context(|| output.display().to_string())?;
    let mut cards = String::new();
    for name in builtin::scene_names().filter(is_chosen) {
        let scene = Scene::load(Path::new(name), &Options::default())?;
        let [picture, animation] = ["png", "gif"].map(|ending| output.join(name).with_extension(ending));
        Shot::new(&picture, size * 2, scene.duration() * POSTER_SHARE, fps, 0.0)?.take(
            &mut renderer,
            &scene,
            &Progress::on_terminal(&picture),
        )?;
        if !stills {
            Shot::new(&animation, size, 0.0, fps, scene.duration())?.take(
                &mut renderer,
                &scene,
                &Progress::on_terminal(&animation),
            )?;
        }
        cards += &card(
            name,
            if stills { "png" } else { "gif" },
            builtin::scene(name).unwrap_or_default().lines().next().unwrap_or_default().trim_start_matches("# "),
        );
    }
    let page = signed(include_str!("gallery.html").replace("<!-- cards -->\n", &cards), "html");
    Ok(Output::write(&index, |out| out.write_all(page.as_bytes()))?)
}

fn card(name: &str, ending: &str, description: &str) -> String {
    let (name, description) = (escaped(name), escaped(description));
    format!(
        "<figure>\n  <a href=\"{name}.png\"><img src=\"{name}.{ending}\" alt=\"{description}\"></a>\n  \
         <figcaption><h2>{name}</h2><p>{description}</p><code>undula render {name} -o {name}.gif</code></figcaption>\n</figure>\n"
    )
}
