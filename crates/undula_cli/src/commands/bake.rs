use std::path::{Path, PathBuf};

use anyhow::Result;
use undula_io::bake::{Clip, ClipOptions, Style};
use undula_io::write::{self, Format};
use undula_io::{Error, Scene};

use crate::progress::Progress;

/// An error below this share of an object's size is only rounding.
const NO_ERROR: f32 = 1e-4;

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
    /// Bake an animation of this many evenly spaced frames [default: as many as --error needs, where it needs them]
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
    /// Replace side files even if Undula did not write them
    #[arg(long)]
    pub force: bool,
}

pub fn run(Arguments { input, output, job }: &Arguments) -> Result<()> {
    Format::of(output)?;
    let outcome = job.run(&input.load(job.object.as_deref())?, output, &Progress::on_terminal(output))?;
    outcome.print();
    Ok(())
}

impl Job {
    pub fn run(&self, scene: &Scene, output: &Path, progress: &Progress) -> Result<super::Outcome> {
        let style = if self.vat { Style::Textures } else { Style::Morphs };
        let format = Format::of(output)?;
        super::check_not_input(&scene.inputs, output)?;
        super::check_side_files(&scene.inputs, style.side_files(output), self.force)?;
        let wants_clip = self.vat || self.frames.is_some() || self.duration.is_some() || self.error.is_some();
        if wants_clip || (self.time.is_none() && format == Format::Glb) {
            let options = ClipOptions {
                style,
                start: self.time.unwrap_or(0.0),
                duration: self.duration,
                frames: self.frames,
                tolerance: self.error.map_or(ClipOptions::default().tolerance, |percent| percent as f32 / 100.0),
                follows_clip: self.error.is_some(),
                object: self.object.clone(),
            };
            let progress = |share| progress.set(share).map_err(|cause| Error::in_file(output, cause));
            let report = Clip::new(scene, options)?.save(output, &progress)?;
            // A scene that stands still has no error to speak of, unless its motion was too small to keep.
            let is_worth_telling = wants_clip || report.is_animated || report.relative_error > NO_ERROR;
            let summary = is_worth_telling.then(|| format!("{}: {report}", output.display()));
            return Ok(super::Outcome { summary, left_out: report.left_out });
        }
        let baked = match self.time {
            Some(time) => undula_io::bake(scene, time, self.object.as_deref())?,
            None => undula_io::bake::bake_start(scene, self.object.as_deref())?,
        };
        let left_out = baked.losses(format.carrier());
        write::save(baked, output)?;
        Ok(super::Outcome { summary: None, left_out })
    }
}
