//! Turns the varying part of a graph into steps on reused registers.

use super::specialize::{Known, operands, specialize};
use super::step::{Action, Fused, Operand, Step};
use crate::graph::noise::NoiseCall;
use crate::graph::{Attribute, Graph, Id, Mark, Math, Op};
use crate::{Instance, Program};

/// Which results besides positions a tape computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Wanted {
    pub(crate) normals: bool,
    pub(crate) tangents: bool,
    pub(crate) colors: bool,
}

impl Wanted {
    pub(crate) const COUNT: usize = 8;
    pub(crate) const POSITIONS: Wanted = Wanted { normals: false, tangents: false, colors: false };

    pub(crate) fn index(self) -> usize {
        usize::from(self.normals) | usize::from(self.tangents) << 1 | usize::from(self.colors) << 2
    }
}

/// A number that is the same for all vertices.
#[derive(Clone, Copy, Debug)]
pub(super) enum Splat {
    Constant(f32),
    Slot(usize),
}

impl Splat {
    #[inline(always)]
    pub(super) fn value(self, instance: &Instance) -> f32 {
        match self {
            Splat::Constant(value) => value,
            Splat::Slot(slot) => instance.values[slot],
        }
    }
}

/// Copies one vector of a vertex into consecutive registers.
#[derive(Debug, PartialEq)]
pub(super) struct Load {
    pub(super) attribute: Attribute,
    /// Which vector, of an attribute that has several.
    pub(super) vector: usize,
    pub(super) first: usize,
}

#[derive(Debug)]
pub(crate) struct Tape {
    pub(super) loads: Vec<Load>,
    pub(super) splats: Vec<Splat>,
    pub(super) steps: Vec<Step>,
    pub(super) registers: usize,
    /// Position, then normal, tangent, colour and cut, as far as they are wanted.
    pub(super) results: Vec<Operand>,
    /// The widest SIMD that the CPU has.
    pub(super) level: fearless_simd::Level,
}

impl Tape {
    pub(crate) fn new(program: &Program, wanted: Wanted, known: &Known) -> Self {
        let (graph, roots) = specialize(program, wanted, known);
        // Folding may leave terms that no longer vary. They are few, and are worked out for each vertex.
        let order = graph.schedule(roots.iter().copied(), |id, node| {
            if graph.is_varying(id) { operands(&graph, id, node) } else { node.operands() }
        });
        let (work, mut uses) = fused(&graph, &order, &roots);
        let (loads, splats, steps, results) = Default::default();
        let mut tape = Tape { loads, splats, steps, registers: 0, results, level: fearless_simd::Level::new() };
        let mut homes = vec![Operand::Register(0); graph.len()];
        for &id in &order {
            homes[id.index()] = match graph.node(id).op {
                Op::Attribute(attribute, component) => tape.load(attribute, usize::from(component)),
                Op::Constant(bits) => tape.splat(Splat::Constant(f32::from_bits(bits))),
                Op::Input(slot) => tape.splat(Splat::Slot(slot as usize)),
                _ => continue,
            };
        }
        let mut free = Vec::new();
        for Work { results, op, operands } in work {
            for operand in &operands {
                uses[operand.index()] -= 1;
                if let (0, Operand::Register(register)) = (uses[operand.index()], homes[operand.index()]) {
                    free.push(register);
                }
            }
            let operands = std::array::from_fn(|i| homes[operands[i % operands.len()].index()]);
            let mut claim = || {
                free.pop().unwrap_or_else(|| {
                    tape.registers += 1;
                    tape.registers - 1
                })
            };
            let registers: Vec<usize> = results.iter().map(|_| claim()).collect();
            for (id, &register) in results.iter().zip(&registers) {
                homes[id.index()] = Operand::Register(register);
                free.extend((uses[id.index()] == 0).then_some(register));
            }
            tape.steps.push(Step { op, results: std::array::from_fn(|i| registers[i % registers.len()]), operands });
        }
        tape.results = roots.iter().map(|id| homes[id.index()]).collect();
        tape
    }

    fn splat(&mut self, splat: Splat) -> Operand {
        self.splats.push(splat);
        Operand::Splat(self.splats.len() - 1)
    }

    fn load(&mut self, attribute: Attribute, component: usize) -> Operand {
        let width = attribute.width();
        let vector = component / width;
        let known = self.loads.iter().find(|load| (load.attribute, load.vector) == (attribute, vector));
        let first = known.map(|load| load.first).unwrap_or_else(|| {
            self.loads.push(Load { attribute, vector, first: self.registers });
            self.registers += width;
            self.registers - width
        });
        Operand::Register(first + component % width)
    }
}

struct Work {
    results: Vec<Id>,
    op: Action,
    operands: Vec<Id>,
}

/// The operations to run, with each product that is read once folded into its reader, and how often each node is read.
fn fused(graph: &Graph, order: &[Id], roots: &[Id]) -> (Vec<Work>, Vec<u32>) {
    let work = |&id: &Id| {
        let (op, operands) = (graph.node(id).op, graph.node(id).operands().to_vec());
        match op {
            Op::Math(math) => Some(Work { results: vec![id], op: Action::Math(math), operands }),
            Op::Sample { map, channel } => {
                Some(Work { results: vec![id], op: Action::Sample { map, channel }, operands })
            }
            Op::Mark(Mark::Noise { call, .. }) => {
                let NoiseCall { inputs, results } = graph.noises[call as usize];
                let read: Vec<Id> = results.into_iter().filter(|result| order.binary_search(result).is_ok()).collect();
                let (op, results) = if read == results[..1] {
                    (Action::Noise, read.clone())
                } else {
                    (Action::SlopedNoise, results.into())
                };
                (read[0] == id).then(|| Work { results, op, operands: inputs.into() })
            }
            _ => None,
        }
    };
    let mut work: Vec<Work> = order.iter().filter_map(work).collect();
    let mut uses = vec![0; graph.len()];
    work.iter().flat_map(|work| &work.operands).chain(roots).for_each(|id| uses[id.index()] += 1);
    // Last first, so that a sum gets a product before that product gets one of its own.
    for work in work.iter_mut().rev() {
        let (Action::Math(math), &[a, b]) = (work.op, &work.operands[..]) else { continue };
        let is_foldable = |id: Id| graph.node(id).op == Op::Math(Math::Mul) && uses[id.index()] == 1;
        let (fused, products, other): (_, &[Id], _) = match (math, is_foldable(a), is_foldable(b)) {
            _ if uses[work.results[0].index()] == 0 => continue,
            (Math::Add, true, true) => (Fused::Dot, &[a, b], None),
            (Math::Sub, true, true) => (Fused::Cross, &[a, b], None),
            (Math::Add, true, _) => (Fused::MulAdd, &[a], Some(b)),
            (Math::Add, _, true) => (Fused::MulAdd, &[b], Some(a)),
            (Math::Sub, true, _) => (Fused::MulSub, &[a], Some(b)),
            (Math::Sub, _, true) => (Fused::SubMul, &[b], Some(a)),
            (Math::Mul, true, _) => (Fused::MulMul, &[a], Some(b)),
            (Math::Mul, _, true) => (Fused::MulMul, &[b], Some(a)),
            _ => continue,
        };
        work.op = Action::Fused(fused);
        work.operands =
            products.iter().flat_map(|&product| graph.node(product).operands()).copied().chain(other).collect();
        products.iter().for_each(|product| uses[product.index()] = 0);
    }
    work.retain(|work| work.results.iter().any(|id| uses[id.index()] > 0));
    (work, uses)
}
