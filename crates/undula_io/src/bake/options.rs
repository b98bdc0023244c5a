//! What to bake as a clip, and what came of it.

use std::fmt;
use std::path::{Path, PathBuf};

use super::vat;
use crate::Error;

/// How a [`Clip`](super::Clip) is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// A GLB with the model's nodes, skins and clips, and a morph target for each frame of its effects.
    #[default]
    Morphs,
    /// Vertex animation textures, beside a GLB that addresses them.
    Textures,
}

impl Style {
    /// The most frames that it holds.
    pub fn max_frames(self) -> usize {
        if self == Style::Morphs { 256 } else { 4096 }
    }

    /// The files that are written beside an output of this name.
    pub fn side_files(self, output: &Path) -> Vec<PathBuf> {
        let endings = if self == Style::Textures { &vat::ENDINGS[..] } else { &[] };
        endings.iter().map(|ending| crate::output::beside(output, ending)).collect()
    }
}

/// What to bake as a [`Clip`](super::Clip).
#[derive(Clone, Debug)]
pub struct ClipOptions {
    /// How to store it.
    pub style: Style,
    /// Where it starts, in seconds.
    pub start: f64,
    /// How long it is. `None` is the scene's duration.
    pub duration: Option<f64>,
    /// How many frames it has. They are evenly spaced. With `None`, they are put where `tolerance` needs them.
    pub frames: Option<usize>,
    /// The error allowed, as a share of each object's size.
    pub tolerance: f32,
    /// Whether effects that do not move get frames too while the model's animation plays, and so follow it exactly.
    /// Otherwise they are applied once, at rest.
    pub follows_clip: bool,
    /// The one object to bake. `None` is all.
    pub object: Option<String>,
}

impl Default for ClipOptions {
    fn default() -> Self {
        ClipOptions {
            style: Style::Morphs,
            start: 0.0,
            duration: None,
            frames: None,
            tolerance: 0.002,
            follows_clip: false,
            object: None,
        }
    }
}

/// What a saved [`Clip`](super::Clip) holds.
#[derive(Clone, Debug)]
pub struct Report {
    /// The most frames of any object; 0 if nodes carry all motion.
    pub frames: usize,
    /// In seconds.
    pub duration: f64,
    /// Whether the file has any animation.
    pub is_animated: bool,
    /// Whether the last frame leads back to the first. If not, the last frame is the end.
    pub loops: bool,
    /// A bound on how far any vertex strays from the live effect, in world units.
    pub error: f32,
    /// The same as a share of its object's size.
    pub relative_error: f32,
    /// What the files cannot carry, in words.
    pub left_out: Vec<Error>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Report { frames, duration, error, relative_error, .. } = self;
        let ending = if self.loops { "looping" } else { "not looping" };
        // Both are rounded up, so that they stay bounds. The error gets three figures.
        let digits = (2.0 - f64::from(*error).max(1e-9).log10().floor()).max(0.0);
        let error = (f64::from(*error) * 10f64.powf(digits)).ceil() / 10f64.powf(digits);
        let percent = (f64::from(*relative_error) * 1e5).ceil() / 1e3;
        write!(
            f,
            "{frames} frames over {} s, {ending}; worst error {error:.*} ({percent:.3}% of the object's size)",
            *duration as f32, digits as usize
        )?;
        if *frames == 0 && self.is_animated {
            f.write_str("; the motion is in the keys of its nodes")?;
        }
        Ok(())
    }
}
