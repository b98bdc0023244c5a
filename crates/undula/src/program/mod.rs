//! A stack's shape, compiled: traced once, then split by how often each value changes.

mod hoisted;
pub(crate) mod language;
mod reach;
mod trace;
mod wgsl;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use hoisted::Hoisted;
pub(crate) use reach::{ReachTape, Scope};
pub(crate) use trace::Outputs;
pub use wgsl::Wgsl;

use crate::cpu::{Known, Tape, Wanted};
use crate::effect::TRANSFORM_INPUTS;
use crate::expr::{FieldSource, MeshData, Recording, record};
use crate::graph::{Attribute, Graph, Id, Mark, Op, Rate};
use crate::{Error, Mount, Stack};

const MOST_SPECIAL_TAPES: usize = 64;

/// What a program reads from one part's mesh, besides its positions and normals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MeshReads {
    /// The first UVs, for a map.
    pub uvs: bool,
    /// The vertex colours, as a mask. They then do not tint.
    pub colors: bool,
}

impl MeshReads {
    /// Checks that a mesh has them.
    pub fn check(self, has_uvs: bool, has_colors: bool) -> Result<(), Error> {
        if self.uvs && !has_uvs {
            return Err(Error::NoUvs);
        }
        if self.colors && !has_colors {
            return Err(Error::NoColors);
        }
        Ok(())
    }
}

/// The code for every stack of one shape. Parameters are data, so editing one compiles nothing.
#[derive(Debug)]
pub struct Program {
    /// That of its own stack, then those of the enclosing ones.
    pub(crate) shapes: Vec<u64>,
    pub(crate) graph: Graph,
    pub(crate) outputs: Outputs,
    pub(crate) hoisted: Hoisted,
    reach: [OnceLock<ReachTape<6>>; 3],
    stretch: OnceLock<ReachTape<9>>,
    /// The slots that a GPU reads, in row order.
    pub(crate) uploaded: Vec<usize>,
    /// For each stack, the slot of the longest edge that shows it well.
    pub(crate) max_edges: Vec<Option<usize>>,
    reads_transforms: bool,
    reads_surface: bool,
    reads_shared_normals: bool,
    tapes: [OnceLock<Tape>; Wanted::COUNT],
    special_tapes: Mutex<FxHashMap<(Wanted, Known), Arc<Tape>>>,
}

impl Program {
    /// Compiles the shape of `stack`. Its numbers play no part.
    pub fn compile(stack: &Stack, mount: Mount) -> Self {
        Self::compile_nested(stack, &[], mount)
    }

    /// The same for an object inside others. Their stacks, nearest first, act after its own.
    pub fn compile_nested(stack: &Stack, enclosing: &[&Stack], mount: Mount) -> Self {
        Self::compile_with(stack, enclosing, mount, false).0
    }

    /// Also returns what was noted on the way, less the graph. Unless `for_tools`, only what the results need is computed.
    pub(crate) fn compile_with(
        stack: &Stack,
        enclosing: &[&Stack],
        mount: Mount,
        for_tools: bool,
    ) -> (Self, Recording) {
        let (outputs, mut recording) = record(|| trace::trace(stack, enclosing, mount, for_tools));
        let defaults = recording.defaults.iter().filter(|_| for_tools).flat_map(|default| default.1.iter().copied());
        let hung = recording.springs.iter().flat_map(|spring| spring.1);
        let hung =
            hung.chain(recording.rings.iter().flat_map(|rings| rings.inputs.iter().chain(&rings.outputs).copied()));
        let live = recording.graph.schedule(outputs.all().chain(hung).chain(defaults), |_, node| match node.op {
            Op::Mark(Mark::Within) | Op::Phase(_) => &node.args,
            _ => node.operands(),
        });
        let hoisted = Hoisted::new(&recording, &live);
        let graph = std::mem::take(&mut recording.graph);
        let uploaded = wgsl::Stages::new(&graph, &outputs).uploaded;
        let reads = |test: &dyn Fn(Op) -> bool| live.iter().any(|&id| test(graph.node(id).op));
        let edge_slot =
            |edge: &Option<Id>| edge.filter(|&id| graph.rate(id) <= Rate::Object).map(|id| hoisted.slot(id));
        let program = Program {
            shapes: [stack].iter().chain(enclosing).map(|stack| stack.survey().shape()).collect(),
            reach: Default::default(),
            stretch: OnceLock::new(),
            uploaded: uploaded.iter().map(|&id| hoisted.slot(id)).collect(),
            max_edges: outputs.max_edges.iter().map(edge_slot).collect(),
            reads_transforms: !enclosing.is_empty()
                || reads(&|op| matches!(op, Op::Input(input) if TRANSFORM_INPUTS.contains(&input))),
            reads_surface: reads(&|op| matches!(op, Op::Attribute(Attribute::Surface, _))),
            reads_shared_normals: reads(
                &|op| matches!(op, Op::Attribute(Attribute::Surface, channel) if usize::from(channel) < 4 * crate::mesh::surface::MAP_PLANES_START),
            ),
            tapes: Default::default(),
            special_tapes: Default::default(),
            hoisted,
            outputs,
            graph,
        };
        (program, recording)
    }

    /// The [`Survey::shape`](crate::param::Survey::shape) of the stacks that it runs.
    pub fn shape(&self) -> u64 {
        self.shapes[0]
    }

    /// Whether results are in world space, rather than the mesh's.
    pub fn gives_world(&self) -> bool {
        self.outputs.in_world
    }

    /// Whether an instance must be updated when its object moves.
    pub fn reads_transforms(&self) -> bool {
        self.reads_transforms
    }

    /// Whether it changes with time.
    pub fn is_animated(&self) -> bool {
        !self.hoisted.phases.is_empty() || self.has_springs() || self.has_rings()
    }

    /// Whether it reacts to how the object has moved, so that its clock must see every step.
    pub fn has_springs(&self) -> bool {
        !self.hoisted.springs.is_empty()
    }

    /// Whether it keeps rings where its movers have been, so that its clock must see every step.
    pub fn has_rings(&self) -> bool {
        !self.hoisted.rings.is_empty()
    }

    /// Whether it moves vertices.
    pub fn deforms(&self) -> bool {
        self.outputs.deforms
    }

    /// Whether it changes the look of pixels.
    pub fn shades(&self) -> bool {
        self.outputs.shades
    }

    /// Whether it turns the shading normal.
    pub fn bumps(&self) -> bool {
        self.outputs.bumped.is_some()
    }

    /// Whether it adds light of its own.
    pub fn glows(&self) -> bool {
        self.outputs.glows
    }

    /// Whether it can discard pixels.
    pub fn discards(&self) -> bool {
        self.outputs.cut.is_some()
    }

    /// Whether vertices need a [`Surface`](crate::mesh::Surface).
    pub fn reads_surface(&self) -> bool {
        self.reads_surface
    }

    /// Whether it moves vertices along the normals that they share at hard edges.
    pub fn reads_shared_normals(&self) -> bool {
        self.reads_shared_normals
    }

    /// Whether its [fields](crate::Instance::fields) change as the object turns.
    pub fn reads_exposure(&self) -> bool {
        self.outputs.fields.iter().any(|field| matches!(field, FieldSource::Exposure(_)))
    }

    /// Whether it changes roughness, metalness, transmission or the shading normal.
    pub fn changes_finish(&self) -> bool {
        self.outputs.changes_finish
    }

    /// Whether any effect is limited to some parts, so that their names matter.
    pub fn selects_parts(&self) -> bool {
        !self.outputs.selections.is_empty()
    }

    /// Whether it reads a map on the part of these names.
    pub fn reads_uvs(&self, names: &[String]) -> bool {
        self.mesh_reads(&[names]).uvs
    }

    /// Whether it reads vertex colours as a mask on the part of these names, where they then do not tint.
    pub fn masks_by_colors(&self, names: &[String]) -> bool {
        self.mesh_reads(&[names]).colors
    }

    /// Checks that the part of these names has what the effects on it read.
    pub fn check_part(&self, names: &[String], has_uvs: bool, has_colors: bool) -> Result<(), Error> {
        self.mesh_reads(&[names]).check(has_uvs, has_colors)
    }

    /// What it reads from a part, given the part's names in its own object and in each enclosing one.
    pub fn mesh_reads(&self, names: &[impl AsRef<[String]>]) -> MeshReads {
        let is_taken = |&index: &usize| {
            let (depth, selection) = &self.outputs.selections[index];
            selection.takes(names.get(*depth).map_or(&[], AsRef::as_ref))
        };
        let mut reads = MeshReads::default();
        for (data, scope) in &self.outputs.mesh_reads {
            if scope.iter().all(is_taken) {
                reads.uvs |= *data == MeshData::Uvs;
                reads.colors |= *data == MeshData::Colors;
            }
        }
        reads
    }

    /// The stack as shader code.
    pub fn wgsl(&self) -> Wgsl {
        wgsl::emit(self)
    }

    /// For the offsets in object space, then in world space.
    pub(crate) fn reach(&self, scope: Scope) -> &ReachTape<6> {
        let offsets = std::array::from_fn(|i| self.outputs.offsets[i / 3][i % 3]);
        self.reach[scope as usize]
            .get_or_init(|| ReachTape::new(&self.graph, &self.hoisted, self.outputs.rest, offsets, scope))
    }

    /// For the columns of the position's Jacobian.
    pub(crate) fn stretch(&self) -> &ReachTape<9> {
        let Outputs { rest, stretch, .. } = self.outputs;
        self.stretch.get_or_init(|| ReachTape::new(&self.graph, &self.hoisted, rest, stretch, Scope::Now))
    }

    pub(crate) fn tape(&self, wanted: Wanted) -> &Tape {
        self.tapes[wanted.index()].get_or_init(|| Tape::new(self, wanted, &Known::default()))
    }

    pub(crate) fn special_tape(&self, wanted: Wanted, known: Known) -> Arc<Tape> {
        let mut tapes = self.special_tapes.lock().unwrap_or_else(PoisonError::into_inner);
        if tapes.len() > MOST_SPECIAL_TAPES {
            tapes.clear();
        }
        tapes
            .entry((wanted, known))
            .or_insert_with_key(|(wanted, known)| Arc::new(Tape::new(self, *wanted, known)))
            .clone()
    }
}
