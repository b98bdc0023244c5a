//! A clip as vertex animation textures. They have eight bits a channel, which every engine imports unchanged.

use std::io::Write;
use std::path::Path;

use glam::{Affine3A, Vec2, Vec3};
use serde_json::json;
use undula::Bounds;
use undula::mesh::Mesh;

use super::clip::Written;
use super::fit::{Meter, Progress, Signal};
use super::shape::largest;
use super::timeline::Timeline;
use super::{Bake, BakedPart, Clip};
use crate::error::Fault;
use crate::losses::Carrier;
use crate::output::{VAT_FORMAT, beside, png_writer, signed};
use crate::scene::{Object, Prober, Simulation};
use crate::write::glb::Document;
use crate::{Error, Output};

/// What follows the output's stem in the names of the other files.
pub(super) const ENDINGS: [&str; 5] = ["_positions.png", "_normals.png", ".json", "_vat.glsl", "_vat.hlsl"];
const FORMAT_VERSION: u32 = 1;
const MAX_SIDE: usize = 16_384;
const NARROWEST: usize = 1024;
const LEVELS: f32 = 65_535.0;
/// The first number of frames that a search tries.
const FIRST_GUESS: usize = 8;
const FRAMES_PER_SECOND_AT_JUMPS: f64 = 60.0;

/// One object's vertices in world space.
struct Vertices<'a> {
    prober: Prober<'a>,
    object: &'a Object,
    start: f64,
    /// Its first frame.
    parts: Vec<BakedPart>,
}

impl Vertices<'_> {
    /// Liquid keeps its first shape, and goes with its vessel.
    fn liquid_motion(&self, seconds: f64) -> Affine3A {
        let moved =
            self.object.vessel_transform(self.start + seconds) * self.object.vessel_transform(self.start).inverse();
        if moved.is_finite() { moved } else { Affine3A::IDENTITY }
    }

    fn meshes(&mut self, seconds: f64) -> Result<Vec<Mesh>, Error> {
        let probes = self.prober.at(self.start + seconds)?;
        let mut meshes = Vec::new();
        for part in &self.parts {
            meshes.push(match part.source {
                Some(number) => probes[number].mesh().map_err(|cause| self.prober.error(cause))?,
                None => {
                    let mut mesh = part.mesh.clone();
                    mesh.transform(self.liquid_motion(seconds));
                    mesh
                }
            });
        }
        Ok(meshes)
    }
}

impl Signal for Vertices<'_> {
    type Sample = Vec<Vec3>;

    fn at(&mut self, seconds: f64) -> Result<Vec<Vec3>, Error> {
        let probes = self.prober.at(self.start + seconds)?;
        let moved = self.liquid_motion(seconds);
        let mut positions = Vec::new();
        for part in &self.parts {
            match part.source {
                Some(number) => positions.extend(probes[number].positions()),
                None => positions.extend(part.mesh.positions.iter().map(|&position| moved.transform_point3(position))),
            }
        }
        Ok(positions)
    }

    fn gap(&self, live: &Vec<Vec3>, from: &Vec<Vec3>, to: &Vec<Vec3>, share: f32) -> f32 {
        largest(live.len(), |vertex| from[vertex].lerp(to[vertex], share).distance_squared(live[vertex])).sqrt()
    }
}

/// A clip's objects, and the even steps at which they are stored.
struct Recording<'a> {
    clip: &'a Clip<'a>,
    objects: Vec<(Vertices<'a>, Timeline)>,
    loops: bool,
}

impl Recording<'_> {
    /// The seconds from the start to a frame, of `frames` in all.
    fn time_of(&self, frame: usize, frames: usize) -> f64 {
        self.clip.duration * frame as f64 / (frames - usize::from(!self.loops)) as f64
    }

    /// The errors of playing this many frames.
    ///
    /// A search gives a relative `limit`, past which this may stop at any error that it has seen. It then also passes
    /// over the frames that blend across a jump, since more frames would not lessen their error.
    fn measure(&mut self, frames: usize, limit: Option<f32>, progress: Progress) -> Result<Vec<f32>, Error> {
        let times: Vec<f64> =
            (0..=frames - usize::from(!self.loops)).map(|frame| self.time_of(frame, frames)).collect();
        let count = self.objects.len() as f32;
        let mut errors = Vec::new();
        for (vertices, timeline) in &mut self.objects {
            let index = vertices.prober.object();
            let size = self.clip.size(index);
            let done = errors.len() as f32;
            let progress = |share| progress((done + share) / count);
            let negligible = self.clip.options.tolerance * size / 10.0;
            let mut meter = Meter { signal: vertices, timeline, negligible, progress: &progress };
            let mut worst = 0f32;
            let mut from = meter.signal.at(0.0)?;
            let spans = if self.clip.motion(index)?.is_any() { times.len() - 1 } else { 0 };
            for span in 0..spans {
                let to = meter.signal.at(times[(span + 1) % frames])?;
                let [start, end] = [times[span], times[span + 1]];
                if limit.is_none() || !timeline.jumps_within(start, end) {
                    worst = worst.max(meter.played_error((start, &from), (end, &to), end)?);
                }
                meter.negligible = meter.negligible.max(worst);
                from = to;
                if limit.is_some_and(|limit| worst > limit * size) {
                    break;
                }
            }
            errors.push(worst + self.clip.rounding(index));
        }
        Ok(errors)
    }

    /// The error falls with the square of the number of frames, which gives a good guess to search from.
    fn fewest_frames(&mut self, most: usize, progress: Progress) -> Result<usize, Error> {
        let tolerance = self.clip.options.tolerance;
        // A jump is blended over one frame, which must then be short.
        let has_jumps = self.objects.iter().any(|(_, timeline)| timeline.segments.len() > 1);
        let least = if has_jumps { (self.clip.duration * FRAMES_PER_SECOND_AT_JUMPS).ceil() as usize } else { 2 };
        let mut too_few = least.clamp(2, most) - 1;
        let mut enough = most;
        let mut guess = FIRST_GUESS.max(least).min(most);
        let mut round = 0;
        // One frame in fifty is not worth another round.
        while enough - too_few > 1 + enough / 50 {
            let share = |done: f32| progress(1.0 - 0.7f32.powf(round as f32 + done));
            let errors = self.measure(guess, Some(16.0 * tolerance), &share)?;
            let relative =
                errors.into_iter().zip(self.clip.objects.clone()).map(|(error, index)| error / self.clip.size(index));
            let excess = relative.fold(0.0, f32::max) / tolerance;
            if excess <= 1.0 {
                enough = guess;
            } else {
                too_few = guess;
            }
            round += 1;
            let predicted = (guess as f32 * excess.sqrt()).ceil() as usize;
            let halved = (3 * too_few).min(too_few.midpoint(enough));
            guess = if round <= 4 { predicted } else { halved }.min(enough - 1).max(too_few + 1);
        }
        Ok(enough)
    }
}

struct Layout {
    vertices: usize,
    width: usize,
    /// For each frame.
    rows: usize,
    frames: usize,
}

pub(super) fn save(clip: &Clip, output: &Path, progress: Progress) -> Result<Written, Error> {
    let Clip { scene, options, duration, .. } = clip;
    let failed = |cause: Fault| Error::in_file(output, cause);
    // What cannot fit is refused before any vertex is moved.
    let parts = clip.objects.clone().flat_map(|index| &scene.objects[index].model.parts);
    Layout::new(parts.map(|part| part.mesh.positions.len()).sum(), options.frames.unwrap_or(2)).map_err(failed)?;

    let mut probers: Vec<Prober> = clip.objects.clone().map(|index| Prober::new(scene, index)).collect();
    let mut written = Written { loops: clip.loops(&mut probers)?, is_animated: true, ..Written::default() };
    let mut recording = Recording { clip, objects: Vec::new(), loops: written.loops };
    let mut first = Bake::default();
    let contents = Simulation::default().at(scene, options.start);
    for mut prober in probers {
        let index = prober.object();
        let object = &scene.objects[index];
        let mut bake = clip.first_frame(&mut prober, object.pose(options.start), &contents)?;
        let timeline = Timeline::of_vertices(scene, index, options.start, *duration, true)?;
        if clip.motion(index)?.is_any() {
            clip.note_changing_colors(&mut prober, &timeline, &mut bake.features[0])?;
        }
        recording
            .objects
            .push((Vertices { prober, object, start: options.start, parts: bake.parts.clone() }, timeline));
        first.append(bake);
    }
    written.left_out = first.losses(Carrier::TextureBake);

    let vertices: usize = first.parts.iter().map(|part| part.mesh.positions.len()).sum();
    let most = options.style.max_frames().min(MAX_SIDE / (2 * vertices.div_ceil(MAX_SIDE).max(1))).max(2);
    let done = if options.frames.is_some() { 0.0 } else { 0.5 };
    let stage = |from: f32, to: f32| move |share: f32| progress(done + (1.0 - done) * (from + (to - from) * share));
    written.frames =
        options.frames.map_or_else(|| recording.fewest_frames(most, &|share| progress(done * share)), Ok)?;
    let layout = Layout::new(vertices, written.frames).map_err(failed)?;
    let errors = recording.measure(written.frames, None, &stage(0.0, 0.6))?;

    let mut boxes = Vec::new();
    for frame in 0..layout.frames {
        let seconds = recording.time_of(frame, layout.frames);
        for (vertices, _) in recording.objects.iter_mut().filter(|(vertices, _)| !vertices.parts.is_empty()) {
            boxes.push(Bounds::around(vertices.at(seconds)?));
        }
    }
    let range = Bounds::of_all(boxes);
    for (error, index) in errors.into_iter().zip(clip.objects.clone()) {
        written.note_error(error + range.extent().length() / LEVELS / 2.0, clip.size(index), true);
    }

    let [positions, normals, description, glsl, hlsl] = ENDINGS.map(|ending| Output::create(&beside(output, ending)));
    let mut files = [positions?, normals?, description?, glsl?, hlsl?, Output::create(output)?];
    let [positions, normals, description, glsl, hlsl, mesh] = &mut files;
    layout
        .write_textures(&mut recording, range, [positions, normals], &stage(0.6, 1.0))
        .map_err(|fault| fault.downcast().map_or_else(failed, |error| *error))?;
    let uv_set = layout.write_mesh(&first, mesh).map_err(failed)?;
    let name = |ending| beside(output, ending).file_name().map(|name| name.to_string_lossy().into_owned());
    let described = json!({
        "format": VAT_FORMAT, "version": FORMAT_VERSION,
        "mesh": output.file_name().map(|name| name.to_string_lossy()), "positions": name(ENDINGS[0]), "normals": name(ENDINGS[1]),
        "uv_set": uv_set, "vertices": layout.vertices, "width": layout.width, "rows": layout.rows,
        "frames": layout.frames, "duration": duration, "loops": written.loops,
        "min": range.min.to_array(), "max": range.max.to_array(), "error": written.error,
    });
    let texts = [
        (description, format!("{described:#}\n")),
        (glsl, signed(include_str!("../../shaders/vat.glsl").into(), "glsl")),
        (hlsl, signed(include_str!("../../shaders/vat.hlsl").into(), "hlsl")),
    ];
    for (out, text) in texts {
        out.write_all(text.as_bytes()).map_err(|error| failed(error.into()))?;
    }
    Output::publish_all(files)?;
    Ok(written)
}

impl Layout {
    /// The narrowest texture that is not much taller than wide.
    fn new(vertices: usize, frames: usize) -> Result<Self, Fault> {
        if vertices == 0 {
            return Err("there is nothing to bake".into());
        }
        let height = |width: usize| 2 * frames * vertices.div_ceil(width);
        let mut width = NARROWEST;
        while width < MAX_SIDE && height(width) > (2 * width).min(MAX_SIDE) {
            width *= 2;
        }
        if height(width) > MAX_SIDE {
            let cause = format!(
                "{frames} frames of {vertices} vertices do not fit a texture of {MAX_SIDE} pixels a side; lower --frames or raise --max-edge"
            );
            return Err(cause.into());
        }
        Ok(Layout { vertices, width, rows: vertices.div_ceil(width), frames })
    }

    fn write_textures(
        &self,
        recording: &mut Recording,
        range: Bounds,
        [positions, normals]: [&mut Output; 2],
        progress: Progress,
    ) -> Result<(), Fault> {
        let mut position_file = png_writer(positions, self.width as u32, (2 * self.rows * self.frames) as u32)?;
        let mut normal_file = png_writer(normals, self.width as u32, (self.rows * self.frames) as u32)?;
        let mut positions = position_file.stream_writer()?;
        let mut normals = normal_file.stream_writer()?;
        let scale = LEVELS / range.extent().max(Vec3::splat(f32::MIN_POSITIVE * 1e6));
        let level = |position: Vec3| ((position - range.min) * scale).round().as_u16vec3();
        for frame in 0..self.frames {
            progress(frame as f32 / self.frames as f32)?;
            let seconds = recording.time_of(frame, self.frames);
            let mut meshes = Vec::new();
            for (vertices, _) in &mut recording.objects {
                meshes.extend(vertices.meshes(seconds)?);
            }
            let block = |texel: &dyn Fn(&Mesh, usize) -> [u8; 3]| {
                let texels = meshes.iter().flat_map(|mesh| (0..mesh.positions.len()).map(move |i| texel(mesh, i)));
                texels.chain(std::iter::repeat([0; 3])).take(self.width * self.rows).flatten().collect::<Vec<u8>>()
            };
            for byte in 0..2 {
                positions.write_all(&block(&|mesh, i| {
                    level(mesh.positions[i]).to_array().map(|level| level.to_be_bytes()[byte])
                }))?;
            }
            normals.write_all(&block(&|mesh, i| (mesh.normals[i] * 127.5 + 128.0).as_u8vec3().to_array()))?;
        }
        positions.finish()?;
        normals.finish()?;
        Ok(position_file.finish().and(normal_file.finish())?)
    }

    /// Returns the UV set that addresses the textures: the first after the model's own, and never the very first.
    fn write_mesh(&self, bake: &Bake, out: &mut Output) -> Result<usize, Fault> {
        let mut uv_set = 1;
        let mut firsts = vec![0];
        for BakedPart { mesh, .. } in &bake.parts {
            for (set, _) in mesh.uv_sets().enumerate().filter(|(_, uvs)| !uvs.is_empty()) {
                uv_set = uv_set.max(set + 1);
            }
            firsts.push(firsts[firsts.len() - 1] + mesh.positions.len());
        }
        let address = |vertex: usize| {
            (Vec2::new((vertex % self.width) as f32, (vertex / self.width) as f32) + 0.5)
                / Vec2::new(self.width as f32, self.rows as f32)
        };
        let mut document = Document::new(out.folder());
        for copyright in &bake.copyrights {
            document.credit(copyright);
        }
        let roots = document.still(&bake.nodes, &bake.parts, |document, part, primitive| {
            let addresses: Vec<Vec2> = (firsts[part]..firsts[part + 1]).map(address).collect();
            let accessor = document.attribute(bytemuck::cast_slice(&addresses), 2)?;
            // Sets are numbered without gaps, so the addresses also fill those that the mesh lacks.
            for set in 0..=uv_set {
                let slot = &mut primitive["attributes"][format!("TEXCOORD_{set}")];
                if slot.is_null() {
                    *slot = json!(accessor);
                }
            }
            Ok(())
        })?;
        document.finish(roots, out)?;
        Ok(uv_set)
    }
}
