//! Turns frames into files. Nothing takes its final name before all frames are in.

mod gif;
mod mp4;
mod png;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use bevy::math::UVec2;

/// Takes frames as RGBA bytes, top row first. Dropping it before `finish` leaves nothing behind.
pub trait Encoder: Send {
    fn add(&mut self, frame: Vec<u8>) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<()>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Format {
    Png,
    /// Pictures named `before`, their number in `digits` digits, and `after`.
    Numbered {
        before: String,
        digits: usize,
        after: String,
    },
    Gif,
    Mp4,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        Ok(match undula_io::extension(path).as_str() {
            "png" => numbered(&path.file_name().unwrap_or_default().to_string_lossy()).unwrap_or(Format::Png),
            "gif" => Format::Gif,
            "mp4" => Format::Mp4,
            _ => bail!("{}: the output's name must end in .png, .gif or .mp4", path.display()),
        })
    }

    pub fn check_rate(&self, fps: f64) -> Result<()> {
        if *self == Format::Gif && fps > gif::MAX_FPS {
            bail!("a GIF plays at most {} frames a second; lower --fps, or write an .mp4", gif::MAX_FPS);
        }
        Ok(())
    }

    /// The file that holds a frame, counted from 0.
    pub fn path_of(&self, output: &Path, frame: usize) -> PathBuf {
        match self {
            Format::Numbered { before, digits, after } => {
                output.with_file_name(format!("{before}{frame:0digits$}{after}"))
            }
            _ => output.to_owned(),
        }
    }
}

/// Finds `%d` or `%04d` in a file's name.
fn numbered(name: &str) -> Option<Format> {
    let (before, rest) = name.rsplit_once('%')?;
    let (digits, after) = rest.split_once('d')?;
    let digits = if digits.is_empty() { 0 } else { digits.parse::<u8>().ok()?.into() };
    Some(Format::Numbered { before: before.to_owned(), digits, after: after.to_owned() })
}

pub fn open(format: &Format, output: &Path, size: UVec2, fps: f64) -> Result<Box<dyn Encoder>> {
    Ok(match format {
        Format::Png | Format::Numbered { .. } => Box::new(png::Pictures::new(format.clone(), output, size)?),
        Format::Gif => Box::new(gif::Gif::new(output, size, fps)?),
        Format::Mp4 => Box::new(mp4::Mp4::new(output, size, fps)?),
    })
}

fn without_alpha(frame: &[u8]) -> Vec<[u8; 3]> {
    frame.as_chunks().0.iter().map(|&[r, g, b, _]| [r, g, b]).collect()
}
