use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bevy::math::UVec2;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use undula_io::Scene;

use crate::encode::{self, Format};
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
    /// The moment to draw, or to start an animation at, in seconds
    #[arg(long, default_value_t = 0.0, value_parser = super::finite, allow_negative_numbers = true)]
    time: f64,
    /// Width and height in pixels [default: 960x720 for one picture, 640x480 for an animation]
    #[arg(long, value_name = "WxH", value_parser = super::size)]
    size: Option<UVec2>,
    /// An animation's frames per second [default: 25]
    #[arg(long, value_parser = super::positive)]
    fps: Option<f64>,
    /// An animation's length in seconds [default: the scene's]
    #[arg(long, value_parser = super::positive)]
    duration: Option<f64>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { output, time, fps, .. } = arguments;
    let is_still = Format::of(output)? == Format::Png;
    if is_still && (fps.is_some() || arguments.duration.is_some()) {
        bail!("{}: --fps and --duration need an animation: name it .gif, .mp4 or frame_%04d.png", output.display());
    }
    let size = arguments.size.unwrap_or(if is_still { UVec2::new(960, 720) } else { UVec2::new(640, 480) });
    super::check_size(size, output)?;
    let scene = arguments.input.load()?;
    let shot = Shot::new(output, size, *time, fps.unwrap_or(25.0), arguments.duration.unwrap_or(scene.duration()))?;
    shot.paths().try_for_each(|path| super::check_not_input(&scene.inputs, &path))?;
    let mut renderer = Renderer::new().with_context(|| scene.inputs[0].display().to_string())?;
    shot.take(&mut renderer, &scene)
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
    pub fn take(&self, renderer: &mut Renderer, scene: &Scene) -> Result<()> {
        crate::defer_interrupt();
        let mut encoder = encode::open(&self.format, self.output, self.size, self.fps)?;
        let mut stage = Stage::new(renderer, scene, self.size)?;
        let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} frames, {eta} left")?;
        let progress = ProgressBar::new(self.frames as u64)
            .with_style(style)
            .with_message(self.output.display().to_string())
            .with_finish(ProgressFinish::AndClear);
        let (sender, receiver) = std::sync::mpsc::sync_channel::<Vec<u8>>(2);
        std::thread::scope(|scope| {
            let encoding =
                scope.spawn(move || receiver.iter().try_for_each(|frame| encoder.add(frame)).map(|()| encoder));
            for frame in progress.wrap_iter(0..self.frames) {
                crate::check_interrupt()?;
                // The encoder hangs up only when it has failed, and says why below.
                if sender.send(stage.draw(self.start + frame as f64 / self.fps)?).is_err() {
                    break;
                }
            }
            drop(sender);
            encoding.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?.finish()
        })
    }
}
