//! A stretch of a scene, as an animation.

use std::ops::Range;
use std::path::Path;

use glam::Vec4;

use super::colors::SAME_COLOR;
use super::shape::largest;
use super::timeline::Timeline;
use super::{Bake, ClipOptions, Report, Style, channels, morph, still, vat};
use crate::losses::{Feature, Features};
use crate::model::Pose;
use crate::scene::{Motion, Prober};
use crate::{Error, Scene};

/// A scene loops if it ends within this share of its objects' sizes of where it began.
const LOOP_TOLERANCE: f32 = 1e-3;
/// An error up to this many times the one asked for counts as meeting it.
const TOLERANCE_SLACK: f32 = 1.05;

/// A scene's motion, ready to be saved. It holds only a few frames at a time.
pub struct Clip<'a> {
    pub(super) scene: &'a Scene,
    pub(super) options: ClipOptions,
    pub(super) duration: f64,
    pub(super) objects: Range<usize>,
}

/// What writing a clip's files has found.
#[derive(Default)]
pub(super) struct Written {
    pub(super) frames: usize,
    pub(super) is_animated: bool,
    pub(super) loops: bool,
    pub(super) error: f32,
    pub(super) relative_error: f32,
    /// The same for the objects whose frames were searched for.
    pub(super) fitted_error: f32,
    pub(super) left_out: Vec<Error>,
}

impl Written {
    /// Takes in the error of an object of this size.
    pub(super) fn note_error(&mut self, error: f32, size: f32, was_fitted: bool) {
        self.error = self.error.max(error);
        self.relative_error = self.relative_error.max(error / size);
        if was_fitted {
            self.fitted_error = self.fitted_error.max(error / size);
        }
    }
}

impl<'a> Clip<'a> {
    /// Checks the options.
    pub fn new(scene: &'a Scene, options: ClipOptions) -> Result<Self, Error> {
        let limit = options.style.max_frames();
        let refusal = match options.frames {
            Some(0..2) => {
                Some("an animation needs at least 2 frames; for one still shape, give --time alone".to_owned())
            }
            Some(frames) if frames > limit && options.style == Style::Morphs => Some(format!(
                "a morph bake has at most {limit} frames, which is all that Bevy plays; lower --frames, or use --vat"
            )),
            Some(frames) if frames > limit => {
                Some(format!("a texture bake has at most {limit} frames; lower --frames"))
            }
            _ => None,
        };
        if let Some(cause) = refusal {
            return Err(Error::in_file(&scene.inputs[0], cause));
        }
        let objects = super::chosen_objects(scene, options.object.as_deref())?;
        Ok(Clip { scene, duration: options.duration.unwrap_or(scene.duration()), options, objects })
    }

    /// Writes `output` and any [side files](Style::side_files). `progress` is told how far it has come, from 0 to 1, and may stop it.
    pub fn save(self, output: &Path, progress: &(dyn Fn(f32) -> Result<(), Error> + Sync)) -> Result<Report, Error> {
        if crate::extension(output) != "glb" {
            return Err(Error::in_file(output, "only a .glb can hold an animation"));
        }
        let written = match self.options.style {
            Style::Morphs => morph::save(&self, output, progress)?,
            Style::Textures => vat::save(&self, output, progress)?,
        };
        let Written { frames, is_animated, loops, error, relative_error, fitted_error, mut left_out } = written;
        if self.options.frames.is_none() && fitted_error > self.options.tolerance * TOLERANCE_SLACK {
            let remedy = match self.options.style {
                Style::Morphs => "shorten --duration, or use --vat",
                Style::Textures => {
                    "it blends evenly spaced frames, and so cannot jump; shorten --duration, or bake without --vat"
                }
            };
            left_out.push(Error::in_file(
                output,
                format!("no number of frames that fits meets the error asked for; {remedy}"),
            ));
        }
        Ok(Report { frames, duration: self.duration, is_animated, loops, error, relative_error, left_out })
    }

    pub(super) fn end(&self) -> f64 {
        self.options.start + self.duration
    }

    pub(super) fn motion(&self, index: usize) -> Result<Motion, Error> {
        self.scene.motion(index, self.options.start, self.end())
    }

    /// An object's largest size.
    pub(super) fn size(&self, index: usize) -> f32 {
        let object = &self.scene.objects[index];
        let keys = object.scale.times().filter(|time| (self.options.start..self.end()).contains(time));
        let sizes =
            keys.chain([self.options.start, self.end()]).map(|time| object.bounds.size_after(object.transform(time)));
        sizes.fold(f32::MIN_POSITIVE, f32::max)
    }

    /// How far rounding may move an object's vertices, which is more the farther they are from the origin.
    pub(super) fn rounding(&self, index: usize) -> f32 {
        let object = &self.scene.objects[index];
        let place = object.position.keys.iter().map(|key| key.1.length()).fold(0.0, f32::max);
        let reach =
            object.bounds.min.abs().max(object.bounds.max.abs()).length() / object.bounds.size().max(f32::MIN_POSITIVE);
        channels::ROUNDING * (place + self.size(index) * (1.0 + reach))
    }

    /// Whether every object ends where it began.
    pub(super) fn loops(&self, probers: &mut [Prober]) -> Result<bool, Error> {
        for prober in probers {
            if !self.motion(prober.object())?.is_any() {
                continue;
            }
            let allowed = LOOP_TOLERANCE * self.size(prober.object());
            for (first, last) in prober.at(self.options.start)?.iter().zip(prober.at(self.end())?) {
                let [first, last] = [first.positions(), last.positions()];
                if largest(first.len(), |vertex| first[vertex].distance(last[vertex])) >= allowed {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// An object's first frame in `pose`, with the features that it has throughout the clip.
    pub(super) fn first_frame(
        &self,
        prober: &mut Prober,
        pose: Pose,
        contents: &[undula::liquid::Contents],
    ) -> Result<Bake, Error> {
        let index = prober.object();
        let features = Features::of(self.scene, index, self.options.start, self.end())?;
        still::object(self.scene, prober, self.options.start, pose, &contents[index], features)
    }

    /// Adds what becomes of the colours of an object's effects later on, looking wherever the timeline has a probe.
    pub(super) fn note_changing_colors(
        &self,
        prober: &mut Prober,
        timeline: &Timeline,
        features: &mut Features,
    ) -> Result<(), Error> {
        let index = prober.object();
        let mut colors = |seconds: f64| {
            let time = self.options.start + seconds;
            let probes = prober.at(time)?;
            let program = probes[0].instance().program();
            let mut colors = Vec::new();
            if program.shades() || program.discards() {
                for probe in &probes {
                    // On grey, both paint and a tint show.
                    let mesh = probe.tinted_mesh(|_| Vec4::new(0.5, 0.5, 0.5, 1.0));
                    colors.extend(mesh.map_err(|cause| self.scene.error_in(index, cause))?.colors);
                }
            }
            Ok::<_, Error>(colors)
        };
        let first = colors(0.0)?;
        let mut has_changed = false;
        for span in timeline.probes.windows(2).take_while(|_| !first.is_empty()) {
            // An uneven share, so that no cycle is met at one phase only.
            for seconds in [span[0] + 0.382 * (span[1] - span[0]), span[1]] {
                has_changed = has_changed
                    || first.iter().zip(colors(seconds)?).any(|(a, b)| !a.abs_diff_eq(b, 10.0 * SAME_COLOR));
            }
        }
        features.add_if(has_changed, Feature::ChangingColors);
        Ok(())
    }
}
