//! A stretch of a scene as evenly spaced frames.

use std::path::Path;

use glam::{Affine3A, Vec3};
use undula::mesh::Mesh;

use super::measure::{Measured, largest_gap};
use super::{Bake, BakedPart, ClipOptions, Report, Style, bake_with, morph, nodes, vat};
use crate::scene::Prober;
use crate::{Error, Scene};

/// A scene loops if it ends within this share of its objects' sizes of where it began.
const LOOP_TOLERANCE: f32 = 1e-3;

/// Tells how far work has come, from 0 to 1, and stops it by returning an error.
pub(super) type Progress<'a> = &'a (dyn Fn(f32) -> Result<(), Error> + Sync);

/// A scene's motion, ready to be saved. It holds no more than two frames at a time.
pub struct Clip<'a> {
    pub(super) scene: &'a Scene,
    pub(super) options: ClipOptions,
    pub(super) duration: f64,
    pub(super) loops: bool,
    /// The first frame.
    pub(super) first: Bake,
    probers: Vec<Prober<'a>>,
    /// For each part, its object's largest size.
    pub(super) sizes: Vec<f32>,
}

impl<'a> Clip<'a> {
    /// Bakes the first frame, and finds out whether the scene loops.
    pub fn new(scene: &'a Scene, options: ClipOptions) -> Result<Self, Error> {
        let (limit, start) = (options.style.max_frames(), options.start);
        if options.frames.is_some_and(|frames| !(2..=limit).contains(&frames)) {
            let way_out = if options.style == Style::Morphs {
                ", which is all that Bevy plays; lower --frames, or use --vat"
            } else {
                ""
            };
            return Err(Error::in_file(
                &scene.inputs[0],
                format!("a bake of this kind has from 2 to {limit} frames{way_out}"),
            ));
        }
        let (mut probers, duration) =
            (super::probers(scene, options.object.as_deref())?, options.duration.unwrap_or(scene.duration()));
        let first = bake_with(scene, start, &mut probers)?;
        let size = |part: &BakedPart| {
            let object = &scene.objects[part.source.0];
            (0..=8)
                .map(|step| object.bounds.size_after(object.transform(start + duration * f64::from(step) / 8.0)))
                .fold(f32::MIN_POSITIVE, f32::max)
        };
        let mut clip = Clip {
            scene,
            sizes: first.parts.iter().map(size).collect(),
            options,
            duration,
            loops: true,
            first,
            probers,
        };
        let start = clip.positions(0.0)?;
        clip.loops = clip.gap_from(&start, duration)? < LOOP_TOLERANCE;
        clip.name_losses()?;
        Ok(clip)
    }

    /// Whether any vertex moves.
    pub fn moves(&mut self) -> Result<bool, Error> {
        let start = self.positions(0.0)?;
        // Uneven shares, so that no cycle is met at one phase only.
        (1..12).try_fold(false, |moves, step| {
            Ok(moves || self.gap_from(&start, (0.618 * f64::from(step)).fract() * self.duration)? > 0.0)
        })
    }

    /// Writes the [files](Style::files) for `output`. `progress` is told how far it has come, from 0 to 1, and may stop it.
    pub fn save(
        mut self,
        output: &Path,
        progress: &(dyn Fn(f32) -> Result<(), Error> + Sync),
    ) -> Result<Report, Error> {
        if crate::extension(output) != "glb" {
            return Err(Error::in_file(output, "only a .glb can hold an animation"));
        }
        let frames = self.options.frames.map_or_else(|| self.fewest_frames(&|share| progress(0.5 * share)), Ok)?;
        let done = if self.options.frames.is_some() { 0.0 } else { 0.5 };
        let stage = |from: f32, to: f32| move |share: f32| progress(done + (1.0 - done) * (from + (to - from) * share));
        let mut measured = self.measure(frames, true, &stage(0.0, 0.6))?;
        match self.options.style {
            Style::Morphs => morph::save(&mut self, frames, &measured, output, &stage(0.6, 1.0))?,
            Style::Textures => vat::save(&mut self, frames, &mut measured, output, &stage(0.6, 1.0))?,
        }
        let (Measured { error, relative_error, .. }, mut left_out) = (measured, self.first.left_out);
        if self.options.frames.is_none() && relative_error > self.options.tolerance * 1.05 {
            left_out.push(Error::in_file(
                output,
                "no number of frames meets the error asked for; the scene may jump, or need a shorter --duration",
            ));
        }
        Ok(Report { frames, duration: self.duration, loops: self.loops, error, relative_error, left_out })
    }

    /// The seconds from the start to a frame, of `frames` in all.
    pub(super) fn time_of(&self, frame: f64, frames: usize) -> f64 {
        self.duration * frame / self.spans(frames) as f64
    }

    pub(super) fn spans(&self, frames: usize) -> usize {
        frames - usize::from(!self.loops)
    }

    pub(super) fn smallest_size(&self) -> f32 {
        self.sizes.iter().copied().fold(f32::INFINITY, f32::min)
    }

    /// Something of each part, `seconds` after the start. Liquid keeps its first shape, and goes with its vessel.
    fn each_part<T>(
        &mut self,
        seconds: f64,
        of_probe: impl Fn(&undula::query::Probe) -> Result<T, undula::Error>,
        of_mesh: impl Fn(Mesh) -> T,
    ) -> Result<Vec<T>, Error> {
        let (time, mut all) = (self.options.start + seconds, Vec::new());
        let mut parts = self.first.parts.iter().peekable();
        for prober in &mut self.probers {
            let (index, probes) = (prober.object(), prober.at(time)?);
            let object = &self.scene.objects[index];
            while let Some(part) = parts.next_if(|part| part.source.0 == index) {
                all.push(match part.source.1 {
                    Some(number) => of_probe(&probes[number]).map_err(|cause| self.scene.error_in(index, cause))?,
                    None => of_mesh(nodes::moved(
                        part.mesh.clone(),
                        object.transform(time) * object.transform(self.options.start).inverse(),
                    )),
                });
            }
        }
        Ok(all)
    }

    /// Each part, in world space.
    pub(super) fn meshes(&mut self, seconds: f64) -> Result<Vec<Mesh>, Error> {
        self.each_part(seconds, |probe| probe.mesh(), |mesh| mesh)
    }

    pub(super) fn positions(&mut self, seconds: f64) -> Result<Vec<Vec<Vec3>>, Error> {
        self.each_part(seconds, |probe| Ok(probe.positions().to_vec()), |mesh| mesh.positions)
    }

    /// The farthest that any vertex is from its place in `start`, as a share of its object's size.
    fn gap_from(&mut self, start: &[Vec<Vec3>], seconds: f64) -> Result<f32, Error> {
        let other = self.positions(seconds)?;
        Ok(start
            .iter()
            .zip(&other)
            .zip(&self.sizes)
            .map(|((one, other), size)| largest_gap(one, other.iter().copied()) / size)
            .fold(0.0, f32::max))
    }

    fn name_losses(&mut self) -> Result<(), Error> {
        let later = bake_with(self.scene, self.options.start + 0.382 * self.duration, &mut self.probers)?;
        let mut losses = later.left_out;
        for part in &self.first.parts {
            let twin = later.parts.iter().find(|twin| twin.source == part.source);
            let has_changed = |twin: &BakedPart| {
                (&twin.material, &twin.mesh.colors, &twin.flat_colors)
                    != (&part.material, &part.mesh.colors, &part.flat_colors)
            };
            let what = match part.source.1 {
                None => "moving liquid; it keeps its first shape",
                Some(_) if twin.is_some_and(has_changed) => "colours that change; those of the first frame are kept",
                Some(_) => continue,
            };
            losses.push(self.scene.error_in(part.source.0, format!("a bake cannot carry {what}")));
        }
        for loss in losses {
            if !self.first.left_out.contains(&loss) {
                self.first.left_out.push(loss);
            }
        }
        Ok(())
    }

    /// For each part, from the space that the file keeps it in to the world.
    pub(super) fn places(&self, seconds: f64, as_played: bool) -> Vec<Affine3A> {
        let places = |parts: &[BakedPart]| {
            let object = &self.scene.objects[parts[0].source.0];
            let nodes = if as_played {
                nodes::played(self, object, seconds)
            } else {
                nodes::at(object, self.options.start + seconds)
            };
            let transforms = crate::model::Pose::of(nodes).transforms;
            let place = |part: &BakedPart| {
                if self.options.style == Style::Morphs {
                    transforms[nodes::holder(object, part)]
                } else {
                    Affine3A::IDENTITY
                }
            };
            parts.iter().map(place).collect::<Vec<_>>()
        };
        self.first.parts.chunk_by(|a, b| a.source.0 == b.source.0).flat_map(places).collect()
    }
}
