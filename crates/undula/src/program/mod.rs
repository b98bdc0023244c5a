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
use crate::graph::{Attribute, Graph, Mark, Op, Rate};
use crate::{Error, Mount, Stack};

const MOST_SPECIAL_TAPES: usize = 64;

/// The code for every stack of one shape. Parameters are data, so editing one compiles nothing.
#[derive(Debug)]
pub struct Program {
    shape: u64,
    pub(crate) graph: Graph,
    pub(crate) outputs: Outputs,
    pub(crate) hoisted: Hoisted,
    reach: [OnceLock<ReachTape<6>>; 3],
    stretch: OnceLock<ReachTape<9>>,
    /// The slots that a GPU reads, in row order.
    pub(crate) uploaded: Vec<usize>,
    pub(crate) max_edge: Option<usize>,
    reads_transforms: bool,
    reads_surface: bool,
    reads_shared_normals: bool,
    tapes: [OnceLock<Tape>; Wanted::COUNT],
    special_tapes: Mutex<FxHashMap<(Wanted, Known), Arc<Tape>>>,
}

impl Program {
    /// Compiles the shape of `stack`. Its numbers play no part.
    pub fn compile(stack: &Stack, mount: Mount) -> Self {
        Self::compile_with(stack, mount, false).0
    }

    /// Also returns what was noted on the way, less the graph. Unless `for_tools`, only what the results need is computed.
    pub(crate) fn compile_with(stack: &Stack, mount: Mount, for_tools: bool) -> (Self, Recording) {
        let (outputs, mut recording) = record(|| trace::trace(stack, mount, for_tools));
        let defaults = recording.defaults.iter().filter(|_| for_tools).flat_map(|default| default.1.iter().copied());
        let hung = recording.springs.iter().flat_map(|spring| spring.1);
        let live = recording.graph.schedule(outputs.all().chain(hung).chain(defaults), |_, node| match node.op {
            Op::Mark(Mark::Within) | Op::Phase(_) => &node.args,
            _ => node.operands(),
        });
        let hoisted = Hoisted::new(&recording, &live);
        let graph = std::mem::take(&mut recording.graph);
        let uploaded = wgsl::Stages::new(&graph, &outputs).uploaded;
        let reads = |test: &dyn Fn(Op) -> bool| live.iter().any(|&id| test(graph.node(id).op));
        let program = Program {
            shape: stack.survey().shape(),
            reach: Default::default(),
            stretch: OnceLock::new(),
            uploaded: uploaded.iter().map(|&id| hoisted.slot(id)).collect(),
            max_edge: outputs.max_edge.filter(|&id| graph.rate(id) <= Rate::Object).map(|id| hoisted.slot(id)),
            reads_transforms: reads(&|op| matches!(op, Op::Input(input) if TRANSFORM_INPUTS.contains(&input))),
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
        self.shape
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
        !self.hoisted.phases.is_empty() || self.has_springs()
    }

    /// Whether it reacts to how the object has moved, so that its clock must see every step.
    pub fn has_springs(&self) -> bool {
        !self.hoisted.springs.is_empty()
    }

    /// Whether it moves vertices.
    pub fn deforms(&self) -> bool {
        self.outputs.deforms
    }

    /// Whether it changes the look of pixels.
    pub fn shades(&self) -> bool {
        self.outputs.shades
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

    /// Whether it changes roughness or metalness.
    pub fn changes_finish(&self) -> bool {
        self.outputs.changes_finish
    }

    /// Whether any effect is limited to some parts, so that their names matter.
    pub fn selects_parts(&self) -> bool {
        !self.outputs.selections.is_empty()
    }

    /// Whether it reads a map on the part of these names.
    pub fn reads_uvs(&self, names: &[String]) -> bool {
        self.reads(MeshData::Uvs, names)
    }

    /// Whether it reads vertex colours as a mask on the part of these names, where they then do not tint.
    pub fn masks_by_colors(&self, names: &[String]) -> bool {
        self.reads(MeshData::Colors, names)
    }

    /// Checks that the part of these names has what the effects on it read.
    pub fn check_part(&self, names: &[String], has_uvs: bool, has_colors: bool) -> Result<(), Error> {
        if !has_uvs && self.reads_uvs(names) {
            return Err(Error::NoUvs);
        }
        if !has_colors && self.masks_by_colors(names) {
            return Err(Error::NoColors);
        }
        Ok(())
    }

    fn reads(&self, wanted: MeshData, names: &[String]) -> bool {
        let Outputs { selections, mesh_reads, .. } = &self.outputs;
        mesh_reads.iter().any(|(data, scope)| *data == wanted && scope.iter().all(|&i| selections[i].takes(names)))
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
