//! A clip as vertex animation textures. They have eight bits a channel, which every engine imports unchanged.

use std::io::Write;
use std::path::Path;

use glam::{Vec2, Vec3};
use serde_json::json;
use undula::Bounds;
use undula::mesh::Mesh;

use super::Clip;
use super::clip::Progress;
use super::measure::Measured;
use crate::error::Fault;
use crate::output::beside;
use crate::write::glb::Document;
use crate::{Error, Output};

/// What follows the output's stem in the names of the other files.
pub(super) const ENDINGS: [&str; 5] = ["_positions.png", "_normals.png", ".json", "_vat.glsl", "_vat.hlsl"];
const FORMAT_VERSION: u32 = 1;
const MAX_SIDE: usize = 16_384;
const LEVELS: f32 = 65_535.0;

struct Layout {
    vertices: usize,
    width: usize,
    /// For each frame.
    rows: usize,
    frames: usize,
    range: Bounds,
}

pub(super) fn save(
    clip: &mut Clip,
    frames: usize,
    measured: &mut Measured,
    output: &Path,
    progress: Progress,
) -> Result<(), Error> {
    let failed = |cause: Fault| Error::in_file(output, cause);
    let mut layout = Layout::new(clip, frames).map_err(failed)?;
    let boxes = (0..frames)
        .map(|frame| Ok(Bounds::around(clip.positions(clip.time_of(frame as f64, frames))?.into_iter().flatten())));
    layout.range = Bounds::of_all(boxes.collect::<Result<Vec<_>, Error>>()?);
    let rounding = layout.range.extent().length() / LEVELS / 2.0;
    (measured.error, measured.relative_error) =
        (measured.error + rounding, measured.relative_error + rounding / clip.smallest_size());

    let [positions, normals, description, glsl, hlsl] = ENDINGS.map(|ending| Output::create(&beside(output, ending)));
    let mut files = [positions?, normals?, description?, glsl?, hlsl?, Output::create(output)?];
    let [positions, normals, description, glsl, hlsl, mesh] = &mut files;
    layout
        .write_textures(clip, positions, normals, progress)
        .map_err(|fault| fault.downcast().map_or_else(failed, |error| *error))?;
    let uv_set = layout.write_mesh(clip, mesh).map_err(failed)?;
    let name = |ending| beside(output, ending).file_name().map(|name| name.to_string_lossy().into_owned());
    let described = json!({
        "format": "undula-vat", "version": FORMAT_VERSION,
        "mesh": output.file_name().map(|name| name.to_string_lossy()), "positions": name(ENDINGS[0]), "normals": name(ENDINGS[1]),
        "uv_set": uv_set, "vertices": layout.vertices, "width": layout.width, "rows": layout.rows,
        "frames": frames, "duration": clip.duration, "loops": clip.loops,
        "min": layout.range.min.to_array(), "max": layout.range.max.to_array(), "error": measured.error,
    });
    let texts = [
        (description, format!("{described:#}\n")),
        (glsl, include_str!("../../shaders/vat.glsl").into()),
        (hlsl, include_str!("../../shaders/vat.hlsl").into()),
    ];
    texts
        .into_iter()
        .try_for_each(|(out, text)| out.write_all(text.as_bytes()))
        .map_err(|error| failed(error.into()))?;
    Output::publish_all(files)
}

impl Layout {
    /// The narrowest texture, from 1024 on, that is not much taller than wide.
    fn new(clip: &Clip, frames: usize) -> Result<Self, Fault> {
        let vertices: usize = clip.first.parts.iter().map(|part| part.mesh.positions.len()).sum();
        let height = |width: usize| 2 * frames * vertices.div_ceil(width);
        let widths = (10..).map(|power| 1 << power).take_while(|&width| width <= MAX_SIDE);
        let width = widths
            .clone()
            .find(|&width| height(width) <= 2 * width)
            .or(widths.last())
            .filter(|&width| (1..=MAX_SIDE).contains(&height(width)));
        let refusal = || {
            format!(
                "{frames} frames of {vertices} vertices do not fit a texture of {MAX_SIDE} pixels a side; lower --frames or raise --max-edge"
            )
        };
        let width =
            width.ok_or_else(|| if vertices == 0 { "there is nothing to bake".to_owned() } else { refusal() })?;
        Ok(Layout { vertices, width, rows: vertices.div_ceil(width), frames, range: Bounds::ZERO })
    }

    fn write_textures(
        &self,
        clip: &mut Clip,
        positions: &mut Output,
        normals: &mut Output,
        progress: Progress,
    ) -> Result<(), Fault> {
        let start = |out, blocks: usize| {
            let mut encoder = png::Encoder::new(out, self.width as u32, (blocks * self.rows * self.frames) as u32);
            encoder.set_color(png::ColorType::Rgb);
            encoder.set_compression(png::Compression::Fast);
            encoder.write_header()
        };
        let (mut position_file, mut normal_file) = (start(positions, 2)?, start(normals, 1)?);
        let (mut positions, mut normals) = (position_file.stream_writer()?, normal_file.stream_writer()?);
        let scale = LEVELS / self.range.extent().max(Vec3::splat(f32::MIN_POSITIVE * 1e6));
        let level = |position: Vec3| ((position - self.range.min) * scale).round().as_u16vec3();
        for frame in 0..self.frames {
            progress(frame as f32 / self.frames as f32)?;
            let meshes = clip.meshes(clip.time_of(frame as f64, self.frames))?;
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

    /// Returns the UV set that addresses the textures.
    fn write_mesh(&self, clip: &Clip, out: &mut Output) -> Result<usize, Fault> {
        let uv_set = 1 + usize::from(clip.first.parts.iter().any(|part| !part.mesh.second_uvs.is_empty()));
        let (mut document, mut first, mut roots) = (Document::default(), 0, Vec::new());
        for part in &clip.first.parts {
            let vertices = first..first + part.mesh.positions.len();
            first = vertices.end;
            let address = |i: usize| {
                (Vec2::new((i % self.width) as f32, (i / self.width) as f32) + 0.5)
                    / Vec2::new(self.width as f32, self.rows as f32)
            };
            let addresses =
                json!(document.attribute(bytemuck::cast_slice(&vertices.map(address).collect::<Vec<_>>()), 2));
            let mut primitive = document.primitive(part, &part.mesh)?;
            // Sets are numbered without gaps, so the addresses also fill those that the mesh lacks.
            for set in 0..=uv_set {
                let slot = &mut primitive["attributes"][format!("TEXCOORD_{set}")];
                *slot = if slot.is_null() { addresses.clone() } else { slot.take() };
            }
            roots.push(document.placed(&part.name, primitive));
        }
        document.finish(roots, out).map(|()| uv_set)
    }
}
