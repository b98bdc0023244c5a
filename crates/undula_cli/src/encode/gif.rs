use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use bevy::math::UVec2;
use quantette::deps::palette::cast::from_array_slice;
use quantette::{ImageRef, PaletteSize, Pipeline, QuantizeMethod};
use undula_io::Output;

use super::Encoder;

/// Browsers slow down anything faster.
pub const MAX_FPS: f64 = 50.0;
/// The palette entry that lets the last frame show through.
const UNCHANGED: u8 = u8::MAX;

/// Each frame has its own dithered palette. Pixels that have not changed are left as they were, so still parts never flicker.
pub struct Gif {
    encoder: gif::Encoder<Output>,
    path: PathBuf,
    size: UVec2,
    fps: f64,
    frames: u32,
    last: Vec<[u8; 3]>,
}

impl Gif {
    pub fn new(path: &Path, size: UVec2, fps: f64) -> Result<Self> {
        let mut encoder = gif::Encoder::new(Output::create(path)?, size.x.try_into()?, size.y.try_into()?, &[])?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        Ok(Gif { encoder, path: path.to_owned(), size, fps, frames: 0, last: Vec::new() })
    }

    fn write(&mut self, pixels: Vec<[u8; 3]>) -> Result<()> {
        let image =
            ImageRef::new(self.size.x, self.size.y, from_array_slice(&pixels)).map_err(|error| anyhow!("{error}"))?;
        let pipeline = Pipeline::new()
            .palette_size(PaletteSize::from_u8_clamped(UNCHANGED))
            .quantize_method(QuantizeMethod::kmeans());
        let (colors, mut indices) = pipeline.input_image(image).output_srgb8_indexed_image().into_parts();
        for ((index, now), before) in indices.iter_mut().zip(&pixels).zip(&self.last) {
            *index = if now == before { UNCHANGED } else { *index };
        }
        let mut palette: Vec<u8> = colors.iter().flat_map(|color| [color.red, color.green, color.blue]).collect();
        palette.resize(3 * 256, 0);
        // Delays are whole hundredths of a second; rounding the running time keeps their sum right.
        let hundredths = |frames: u32| (f64::from(frames) * 100.0 / self.fps).round();
        let frame = gif::Frame {
            delay: (hundredths(self.frames + 1) - hundredths(self.frames)) as u16,
            dispose: gif::DisposalMethod::Keep,
            ..gif::Frame::from_palette_pixels(
                self.size.x as u16,
                self.size.y as u16,
                indices,
                palette,
                (self.frames > 0).then_some(UNCHANGED),
            )
        };
        (self.frames, self.last) = (self.frames + 1, pixels);
        Ok(self.encoder.write_frame(&frame)?)
    }
}

impl Encoder for Gif {
    fn add(&mut self, frame: Vec<u8>) -> Result<()> {
        self.write(super::without_alpha(&frame)).with_context(|| self.path.display().to_string())
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(self.encoder.into_inner().with_context(|| self.path.display().to_string())?.close()?.publish()?)
    }
}
