use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use anyhow::{Context, Result, anyhow};
use bevy::math::{URect, UVec2};
use bevy::platform::collections::HashMap;
use quantette::color_map::{IndexedColorMap, NearestNeighborColorMap};
use quantette::deps::palette::Srgb;
use quantette::{PaletteSize, Pipeline, QuantizeMethod};
use undula_io::Output;

use super::Encoder;

/// Browsers slow down anything faster.
pub const MAX_FPS: f64 = 50.0;
/// The palette entry that lets the last frame show through.
const UNCHANGED: u8 = u8::MAX;
/// A palette is chosen from about this many of the pixels.
const SAMPLES: usize = 16_384;
/// Levels of 255 that the dither adds. It is fixed to the picture, so that it does not crawl.
const DITHER: [[i16; 4]; 4] = [[-2, 0, -1, 1], [1, -1, 2, 0], [-1, 1, -2, 0], [2, 0, 1, -1]];

/// Each frame has its own palette, for the pixels that have changed. The rest stay as they were, and never flicker.
pub struct Gif {
    encoder: gif::Encoder<Output>,
    path: PathBuf,
    size: UVec2,
    fps: f64,
    frames: u32,
    last: Arc<Vec<u8>>,
    /// Frames that other threads are packing, oldest first.
    packing: VecDeque<JoinHandle<Result<gif::Frame<'static>>>>,
}

impl Gif {
    pub fn new(path: &Path, size: UVec2, fps: f64) -> Result<Self> {
        let mut encoder = gif::Encoder::new(Output::create(path)?, size.x.try_into()?, size.y.try_into()?, &[])?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        encoder.write_raw_extension(gif::Extension::Comment.into(), &[undula_io::output::GENERATOR.as_bytes()])?;
        Ok(Gif { encoder, path: path.to_owned(), size, fps, frames: 0, last: Arc::default(), packing: VecDeque::new() })
    }

    /// Writes frames until only `left` are waiting.
    fn write(&mut self, left: usize) -> Result<()> {
        for packing in self.packing.drain(..self.packing.len().saturating_sub(left)) {
            let frame = packing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            self.encoder.write_lzw_pre_encoded_frame(&frame).with_context(|| self.path.display().to_string())?;
        }
        Ok(())
    }
}

fn packed(now: &[[u8; 4]], before: &[[u8; 4]], width: u32) -> Result<gif::Frame<'static>> {
    let index = |place: UVec2| (place.y * width + place.x) as usize;
    let has_changed = |place: &UVec2| before.get(index(*place)) != Some(&now[index(*place)]);
    let within = |rect: URect| {
        (rect.min.y..=rect.max.y).flat_map(move |y| (rect.min.x..=rect.max.x).map(move |x| UVec2::new(x, y)))
    };
    let whole = URect::new(0, 0, width - 1, now.len() as u32 / width - 1);
    let changed: Vec<UVec2> = within(whole).filter(has_changed).collect();
    let first = changed.first().copied().unwrap_or_default();
    let rect = changed.iter().fold(URect::from_corners(first, first), |rect, &place| rect.union_point(place));

    let color = |place: UVec2, nudge: i16| {
        let [red, green, blue, _] = now[index(place)].map(|level| (i16::from(level) + nudge).clamp(0, 255) as u8);
        Srgb::new(red, green, blue)
    };
    let sampled = changed.iter().step_by((changed.len() / SAMPLES) | 1).chain([&first]);
    let samples: Vec<_> = sampled.map(|&place| color(place, 0)).collect();
    let pipeline =
        Pipeline::new().palette_size(PaletteSize::from_u8_clamped(UNCHANGED)).quantize_method(QuantizeMethod::kmeans());
    let map = NearestNeighborColorMap::new(
        pipeline.input_slice(&samples).map_err(|error| anyhow!("{error}"))?.output_srgb8_palette(),
    );
    let mut known = HashMap::new();
    let entry = |place: UVec2| {
        if !has_changed(&place) {
            return UNCHANGED;
        }
        let color = color(place, DITHER[place.y as usize % 4][place.x as usize % 4]);
        *known.entry(u32::from(color)).or_insert_with(|| map.palette_index(&color))
    };
    let indices: Vec<u8> = within(rect).map(entry).collect();
    let mut palette: Vec<u8> = map.palette().iter().flat_map(|color| [color.red, color.green, color.blue]).collect();
    palette.resize(3 * 256, 0);
    let ([left, top], [wide, high]) = (rect.min.as_u16vec2().into(), (rect.size() + 1).as_u16vec2().into());
    let see_through = (!before.is_empty()).then_some(UNCHANGED);
    let mut frame = gif::Frame {
        left,
        top,
        dispose: gif::DisposalMethod::Keep,
        ..gif::Frame::from_palette_pixels(wide, high, indices, palette, see_through)
    };
    frame.make_lzw_pre_encoded();
    Ok(frame)
}

impl Encoder for Gif {
    fn add(&mut self, frame: Vec<u8>) -> Result<()> {
        // Delays are whole hundredths of a second; rounding the running time keeps their sum right.
        let hundredths = |frames: u32| (f64::from(frames) * 100.0 / self.fps).round();
        let (delay, width, now) =
            ((hundredths(self.frames + 1) - hundredths(self.frames)) as u16, self.size.x, Arc::new(frame));
        let before = std::mem::replace(&mut self.last, now.clone());
        self.frames += 1;
        self.packing.push_back(std::thread::spawn(move || {
            Ok(gif::Frame { delay, ..packed(now.as_chunks().0, before.as_chunks().0, width)? })
        }));
        self.write(bevy::tasks::available_parallelism().min(8))
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.write(0)?;
        Ok(self.encoder.into_inner().with_context(|| self.path.display().to_string())?.close()?.publish()?)
    }
}
