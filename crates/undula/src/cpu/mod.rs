//! Evaluation on the CPU: a tape of operations, each run on a few hundred vertices at a time.

mod ahead;
mod few;
mod lanes;
mod specialize;
mod step;
mod tape;

use std::sync::Arc;

use fearless_simd::dispatch;
use glam::{Affine3A, Vec2, Vec3, Vec4};

pub(crate) use specialize::Known;
pub(crate) use tape::{Tape, Wanted};

use crate::error::check_length;
use crate::graph::Attribute;
use crate::mesh::surface::MAP_PLANES_START;
use crate::mesh::{Mesh, Surface};
use crate::{Error, Instance};

/// Vertices for one thread at a time: enough to pay for handing them over.
const TASK_SIZE: usize = 16_384;
/// Below this many vertices, looking for a tape that suits the numbers takes longer than it saves.
const WORTH_SPECIALIZING: usize = 512;

/// A mesh's vertices, after morphs and in its own space. What the effects do not read may stay empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Vertices<'a> {
    /// The positions.
    pub positions: &'a [Vec3],
    /// The authored normals, for deformed normals.
    pub normals: &'a [Vec3],
    /// The authored tangents, for deformed tangents.
    pub tangents: &'a [Vec4],
    /// The UVs, for colours that come from a map.
    pub uvs: &'a [Vec2],
    /// Linear colours; white if empty.
    pub colors: &'a [Vec4],
    /// Each vertex's matrix to the world, for [`Mount::Skinned`](crate::Mount::Skinned).
    pub skin: &'a [Affine3A],
    /// For a program that [reads it](crate::Program::reads_surface).
    pub surface: Option<&'a Surface>,
}

impl<'a> Vertices<'a> {
    /// Positions alone.
    pub fn new(positions: &'a [Vec3]) -> Self {
        Vertices { positions, ..Self::default() }
    }
}

impl Mesh {
    /// Its vertices, for [`Instance::deform`].
    pub fn vertices(&self) -> Vertices<'_> {
        let Mesh { positions, normals, tangents, uvs, colors, .. } = self;
        Vertices { positions, normals, tangents, uvs, colors, skin: &[], surface: None }
    }
}

/// The caller's buffers for the results. Only what is asked for is computed.
#[derive(Debug, Default)]
pub struct Deformed<'a> {
    /// The positions.
    pub positions: &'a mut [Vec3],
    /// The unit normals.
    pub normals: Option<&'a mut [Vec3]>,
    /// The unit tangents, with their handedness.
    pub tangents: Option<&'a mut [Vec4]>,
    /// The linear base colours, under a white material. Alpha is 0 where the surface is discarded.
    pub colors: Option<&'a mut [Vec4]>,
}

impl<'a> Deformed<'a> {
    /// Positions alone.
    pub fn new(positions: &'a mut [Vec3]) -> Self {
        Deformed { positions, ..Self::default() }
    }

    fn split_at(self, middle: usize) -> (Self, Self) {
        let positions = self.positions.split_at_mut(middle);
        let normals = self.normals.map(|all| all.split_at_mut(middle)).unzip();
        let [tangents, colors] =
            [self.tangents, self.colors].map(|all| all.map(|all| all.split_at_mut(middle)).unzip());
        (
            Deformed { positions: positions.0, normals: normals.0, tangents: tangents.0, colors: colors.0 },
            Deformed { positions: positions.1, normals: normals.1, tangents: tangents.1, colors: colors.1 },
        )
    }
}

impl Instance {
    /// Applies the effects to `vertices`, on all cores and with the widest SIMD that the CPU has.
    ///
    /// The results are the same on every CPU.
    pub fn deform(&self, vertices: &Vertices, out: Deformed) -> Result<(), Error> {
        let wanted =
            Wanted { normals: out.normals.is_some(), tangents: out.tangents.is_some(), colors: out.colors.is_some() };
        let tape = self.program().tape(wanted);
        self.check_lengths(tape, vertices, &out)?;
        let special = (vertices.positions.len() >= WORTH_SPECIALIZING).then(|| self.special_tape(wanted, vertices));
        self.deform_from(0, special.as_deref().unwrap_or(tape), vertices, out);
        Ok(())
    }

    /// A tape that holds only for its present numbers, and for these vertices.
    pub(crate) fn special_tape(&self, wanted: Wanted, vertices: &Vertices) -> Arc<Tape> {
        let slots = self.program().tape(wanted).splats.iter().filter_map(|splat| match *splat {
            tape::Splat::Slot(slot) if [0.0, 1.0].contains(&self.values[slot]) => {
                Some((slot, self.values[slot] == 1.0))
            }
            _ => None,
        });
        let empty_channels = vertices.surface.map(|surface| surface.is_empty.clone()).unwrap_or_default();
        self.program().special_tape(wanted, Known { slots: slots.collect(), empty_channels })
    }

    fn check_lengths(&self, tape: &Tape, vertices: &Vertices, out: &Deformed) -> Result<(), Error> {
        let count = vertices.positions.len();
        check_length("output positions", out.positions.len(), count)?;
        check_length("output normals", out.normals.as_ref().map_or(count, |all| all.len()), count)?;
        check_length("output tangents", out.tangents.as_ref().map_or(count, |all| all.len()), count)?;
        check_length("output colours", out.colors.as_ref().map_or(count, |all| all.len()), count)?;
        let last_plane = MAP_PLANES_START + self.program().outputs.fields.len() - 1;
        let surface = vertices.surface.and_then(|surface| surface.planes().get(last_plane));
        tape.loads.iter().try_for_each(|load| match load.attribute {
            Attribute::Position => Ok(()),
            Attribute::Color if vertices.colors.is_empty() => Ok(()),
            Attribute::Color => check_length("colours", vertices.colors.len(), count),
            Attribute::Normal => check_length("normals", vertices.normals.len(), count),
            Attribute::Tangent => check_length("tangents", vertices.tangents.len(), count),
            Attribute::Uv => check_length("UVs", vertices.uvs.len(), count),
            Attribute::Skin => check_length("skin matrices", vertices.skin.len(), count),
            Attribute::Surface => check_length("surface entries", surface.map_or(0, Vec::len), count),
        })
    }

    fn deform_from(&self, start: usize, tape: &Tape, vertices: &Vertices, out: Deformed) {
        let count = out.positions.len();
        if count > TASK_SIZE {
            let middle = (count / 2).next_multiple_of(lanes::BATCH);
            let (low, high) = out.split_at(middle);
            rayon::join(
                || self.deform_from(start, tape, vertices, low),
                || self.deform_from(start + middle, tape, vertices, high),
            );
        } else {
            dispatch!(tape.level, _ => lanes::run(self, tape, vertices, start, out));
        }
    }
}
