//! The numbers that an effect computes with.
//!
//! They hold no value. Arithmetic on them records a formula, from which the shader, the CPU code,
//! the derivatives and the bounds all come. They exist only while a stack is being compiled:
//! using one outside [`Effect::deform`](crate::Effect::deform) or
//! [`Effect::shade`](crate::Effect::shade) panics.

mod matrix;
mod noise;
mod scalar;
mod vector;

use std::cell::RefCell;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

pub(crate) use matrix::{Matrix, Transform};
pub(crate) use noise::random;
pub use noise::{fractal_noise, noise};
pub use scalar::{Scalar, TINY};
pub use vector::Vector;

use crate::Selection;
use crate::graph::{Graph, Id, Op};
use crate::param::TracedSampling;
use crate::rings::RingNodes;

/// A [`Field`](crate::mesh::Field) before an instance gives it its numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FieldSource {
    /// A place in the stack's survey.
    Map(usize),
    Color(usize),
    /// The direction, in the object's space.
    Exposure([Id; 3]),
    /// A place in [`Recording::selections`].
    Selection(usize),
}

/// What a mesh may lack.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MeshData {
    Uvs,
    Colors,
}

/// What has been recorded for the stack being compiled.
#[derive(Default)]
pub(crate) struct Recording {
    pub(crate) graph: Graph,
    pub(crate) input_count: u32,
    /// For each map so far, how it is laid on the UVs, unless it lies on them as they are.
    pub(crate) samplings: Vec<Option<TracedSampling>>,
    /// Whose stack is being traced: 0 is the object's own, 1 that of the object around it, and so on.
    pub(crate) depth: usize,
    pub(crate) phases: Vec<Id>,
    /// For each phase, lag and ring, where its state is kept.
    pub(crate) clock_keys: FxHashMap<Id, ClockKey>,
    /// Each lag, with its target, frequency, damping and limit.
    pub(crate) springs: Vec<(Id, [Id; 4])>,
    pub(crate) rings: Vec<RingNodes>,
    /// What the surface must carry.
    pub(crate) fields: Vec<FieldSource>,
    /// For each of `fields`, the `depth` that first read it.
    pub(crate) field_depths: Vec<usize>,
    /// The distinct selections of the effects, but for that of all parts, each with its `depth`.
    pub(crate) selections: Vec<(usize, Selection)>,
    /// The places in `selections` of those that limit the effect being traced.
    pub(crate) scope: Vec<usize>,
    /// What is read from meshes, each with the `scope` that it was read in.
    pub(crate) mesh_reads: Vec<(MeshData, Vec<usize>)>,
    /// The names of all parameters so far.
    pub(crate) params: Vec<&'static str>,
    /// Each group of inputs, in order.
    pub(crate) inputs: Vec<InputGroup>,
    /// What effects choose for unset parameters, by their places in `params`. Empty if no one value stands for unset.
    pub(crate) defaults: Vec<(usize, Vec<Id>)>,
    /// Names the effect being traced, for the keys of its phases.
    pub(crate) effect_key: u64,
}

/// Names a phase or a spring in a [`Clock`](crate::Clock).
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct ClockKey {
    /// Whose clock it is, as in [`Recording::depth`].
    pub(crate) depth: usize,
    pub(crate) key: u64,
}

impl Recording {
    /// Adds a node whose value is kept in the clock of the stack that is being traced.
    pub(crate) fn insert_clocked(&mut self, op: fn(u64) -> Op, operands: &[Id]) -> Id {
        self.effect_key = self.effect_key.wrapping_add(1);
        let key = ClockKey { depth: self.depth, key: self.effect_key };
        // Equal effects on an object and on one around it have equal keys, but must not share a node.
        let id = self.graph.insert(op(FxBuildHasher.hash_one(key)), operands);
        self.clock_keys.insert(id, key);
        id
    }
}

/// A number, vector or colour among the object's inputs.
#[derive(Clone, Debug)]
pub(crate) struct InputGroup {
    /// Its parameter's place in [`Recording::params`].
    pub(crate) param: usize,
    /// Which part of that parameter it is; empty for the whole.
    pub(crate) part: &'static str,
    pub(crate) range: std::ops::Range<usize>,
}

/// The part that says whether an optional parameter is set.
pub(crate) const IS_SET: &str = "is_set";

thread_local! {
    // Ambient, so that `a + b` needs no context argument and effects no lifetimes.
    static RECORDING: RefCell<Option<Recording>> = const { RefCell::new(None) };
}

/// Runs `trace` with a fresh recording, and returns both results.
pub(crate) fn record<T>(trace: impl FnOnce() -> T) -> (T, Recording) {
    let outer = RECORDING.replace(Some(Recording::default()));
    let result = trace();
    (result, RECORDING.replace(outer).expect("set above"))
}

pub(crate) fn recording<T>(action: impl FnOnce(&mut Recording) -> T) -> T {
    RECORDING.with_borrow_mut(|recording| {
        action(recording.as_mut().expect("traced numbers exist only inside an effect's `deform` and `shade`"))
    })
}
