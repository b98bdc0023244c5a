use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bevy::math::UVec2;
use undula_io::Scene;

use crate::encode::{self, Format};
use crate::progress::Progress;
use crate::stage::{Renderer, Stage};

/// The most frames in one animation.
const MAX_FRAMES: f64 = 100_000.0;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: super::Input,
    /// The file to write: .png, .gif, .mp4 (needs ffmpeg), or numbered pictures such as frame_%04d.png
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    job: Job,
}

#[derive(clap::Args, Default)]
pub struct Job {
    /// The moment to draw, or to start an animation at, in seconds
    #[arg(long, default_value_t = 0.0, value_parser = super::finite, allow_negative_numbers = true)]
    pub time: f64,
    /// Width and height in pixels [default: 960x720 for one picture, 640x480 for an animation]
    #[arg(long, value_name = "WxH", value_parser = super::size)]
    pub size: Option<UVec2>,
    /// An animation's frames per second [default: 25]
    #[arg(long, value_parser = super::positive)]
    pub fps: Option<f64>,
    /// An animation's length in seconds [default: the scene's]
    #[arg(long, value_parser = super::positive)]
    pub duration: Option<f64>,
}

pub fn run(Arguments { input, output, job }: &Arguments) -> Result<()> {
    job.checked_size(output)?;
    job.run(&input.load(None)?, output, &Progress::on_terminal(output)).map(|outcome| outcome.print())
}

impl Job {
    /// Finds what is wrong before any file is read.
    fn checked_size(&self, output: &Path) -> Result<UVec2> {
        let is_still = Format::of(output)? == Format::Png;
        if is_still && (self.fps.is_some() || self.duration.is_some()) {
            bail!("{}: --fps and --duration need an animation: name it .gif, .mp4 or frame_%04d.png", output.display());
        }
        let size = self.size.unwrap_or(if is_still { UVec2::new(960, 720) } else { UVec2::new(640, 480) });
        super::check_size(size, output).map(|()| size)
    }

    pub fn run(&self, scene: &Scene, output: &Path, progress: &Progress) -> Result<super::Outcome> {
        let (size, duration) = (self.checked_size(output)?, self.duration.unwrap_or(scene.duration()));
        let shot = Shot::new(output, size, self.time, self.fps.unwrap_or(25.0), duration)?;
        shot.paths().try_for_each(|path| super::check_not_input(&scene.inputs, &path))?;
        let mut renderer = Renderer::new().with_context(|| scene.inputs[0].display().to_string())?;
        shot.take(&mut renderer, scene, progress)?;
        let left_out = undula_io::losses::of_picture(scene, bevy_undula::files::DRAWS_LAYER_MAPS)?;
        Ok(super::Outcome { summary: None, left_out })
    }
}

/// One output: a picture or an animation.
pub struct Shot<'a> {
    output: &'a Path,
    format: Format,
    size: UVec2,
    start: f64,
    fps: f64,
    frames: usize,
}

impl<'a> Shot<'a> {
    /// An animation ends one frame before `start + duration`, so that it loops with no frame shown twice.
    pub fn new(output: &'a Path, size: UVec2, start: f64, fps: f64, duration: f64) -> Result<Self> {
        let format = Format::of(output)?;
        let frames = if format == Format::Png { 1.0 } else { (duration * fps).round().max(1.0) };
        if frames > MAX_FRAMES {
            bail!(
                "{}: {frames} frames are past the limit of {MAX_FRAMES}; lower --duration or --fps",
                output.display()
            );
        }
        format.check_rate(fps).with_context(|| output.display().to_string())?;
        Ok(Shot { output, format, size, start, fps, frames: frames as usize })
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        (0..self.frames).map(|frame| self.format.path_of(self.output, frame))
    }

    /// Draws the frames here while another thread encodes them.
    pub fn take(&self, renderer: &mut Renderer, scene: &Scene, progress: &Progress) -> Result<()> {
        let mut encoder = encode::open(&self.format, self.output, self.size, self.fps)?;
        let mut stage = Stage::new(renderer, scene, self.size)?;
        let (sender, receiver) = std::sync::mpsc::sync_channel::<Vec<u8>>(2);
        std::thread::scope(|scope| {
            let encoding =
                scope.spawn(move || receiver.iter().try_for_each(|frame| encoder.add(frame)).map(|()| encoder));
            for frame in 0..self.frames {
                progress.set(frame as f32 / self.frames as f32)?;
                // The encoder hangs up only when it has failed, and says why below.
                if sender.send(stage.capture(self.start + frame as f64 / self.fps)?).is_err() {
                    break;
                }
            }
            drop(sender);
            encoding.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?.finish()
        })
    }
}
