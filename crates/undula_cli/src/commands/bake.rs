use std::path::{Path, PathBuf};

use anyhow::Result;
use undula_io::bake::{Clip, ClipOptions, Style};
use undula_io::write::{self, Format};
use undula_io::{Error, Scene};

use crate::progress::Progress;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: super::Input,
    /// The file to write: .ply, .obj, .stl or .glb
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    job: Job,
}

#[derive(clap::Args, Default)]
pub struct Job {
    /// The moment to bake, or to start an animation at, in seconds [default: 0; a .glb gets the whole animation]
    #[arg(long, value_parser = super::finite, allow_negative_numbers = true)]
    pub time: Option<f64>,
    /// Bake an animation of this many frames [default: the fewest that meet --error]
    #[arg(long, value_name = "N")]
    pub frames: Option<usize>,
    /// The animation's length in seconds [default: the scene's, or the effects' period]
    #[arg(long, value_parser = super::positive)]
    pub duration: Option<f64>,
    /// The error allowed, as a percentage of an object's size [default: 0.2]
    #[arg(long, value_name = "PERCENT", value_parser = super::positive, conflicts_with = "frames")]
    pub error: Option<f64>,
    /// Store the animation in textures, not in morph targets
    #[arg(long)]
    pub vat: bool,
    /// Bake only this object of a scene
    #[arg(long, value_name = "NAME")]
    pub object: Option<String>,
}

pub fn run(Arguments { input, output, job }: &Arguments) -> Result<()> {
    Format::of(output)?;
    let outcome = job.run(&input.load()?, output, &Progress::on_terminal(output))?;
    outcome.print();
    Ok(())
}

impl Job {
    pub fn run(&self, scene: &Scene, output: &Path, progress: &Progress) -> Result<super::Outcome> {
        let (style, start) = (if self.vat { Style::Textures } else { Style::Morphs }, self.time.unwrap_or(0.0));
        style.files(output).iter().try_for_each(|path| super::check_not_input(&scene.inputs, path))?;
        let wants_clip = self.vat || self.frames.is_some() || self.duration.is_some() || self.error.is_some();
        if wants_clip || (self.time.is_none() && Format::of(output)? == Format::Glb) {
            let tolerance = self.error.map_or(ClipOptions::default().tolerance, |percent| percent as f32 / 100.0);
            let options = ClipOptions {
                style,
                start,
                duration: self.duration,
                frames: self.frames,
                tolerance,
                object: self.object.clone(),
            };
            let mut clip = Clip::new(scene, options)?;
            if wants_clip || clip.moves()? {
                let report =
                    clip.save(output, &|share| progress.set(share).map_err(|cause| Error::in_file(output, cause)))?;
                return Ok(super::Outcome {
                    summary: Some(format!("{}: {report}", output.display())),
                    left_out: report.left_out,
                });
            }
        }
        let baked = undula_io::bake(scene, start, self.object.as_deref())?;
        let left_out = baked.left_out.clone();
        write::save(baked, output)?;
        Ok(super::Outcome { summary: None, left_out })
    }
}
