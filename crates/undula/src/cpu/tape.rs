//! Turns the varying part of a graph into steps on reused registers.

use super::step::{Operand, Step};
use crate::Program;
use crate::graph::{Attribute, Graph, Id, Math, Op};

/// Which results besides positions a tape computes.
#[derive(Clone, Copy)]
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
    /// The instance's slots that the steps read.
    pub(super) splats: Vec<usize>,
    pub(super) steps: Vec<Step>,
    pub(super) registers: usize,
    /// Position, then normal, tangent, colour and cut, as far as they are wanted.
    pub(super) results: Vec<Operand>,
    /// The widest SIMD that the CPU has.
    pub(super) level: fearless_simd::Level,
}

impl Tape {
    pub(crate) fn new(program: &Program, wanted: Wanted) -> Self {
        let (graph, outputs) = (&program.graph, &program.outputs);
        let mut roots = outputs.position.to_vec();
        roots.extend(outputs.normal.iter().filter(|_| wanted.normals));
        roots.extend(outputs.tangent.iter().filter(|_| wanted.tangents));
        roots.extend(outputs.look[..4].iter().chain(&outputs.cut).filter(|_| wanted.colors));
        roots.iter_mut().for_each(|id| *id = graph.unmarked(*id));

        let order = graph.varying_schedule(roots.iter().copied());
        let (work, mut uses) = fused(graph, &order, &roots);
        let mut tape = Tape {
            loads: Vec::new(),
            splats: Vec::new(),
            steps: Vec::new(),
            registers: 0,
            results: Vec::new(),
            level: fearless_simd::Level::new(),
        };
        let mut homes = vec![Operand::Register(0); graph.len()];
        for &id in &order {
            if let Op::Attribute(attribute, component) = graph.node(id).op {
                homes[id.index()] = tape.load(attribute, usize::from(component));
            } else if !graph.is_varying(id) {
                homes[id.index()] = Operand::Splat(tape.splats.len());
                tape.splats.push(program.hoisted.slot(id));
            }
        }
        let mut free = Vec::new();
        for Work { id, op, operands } in work {
            for operand in &operands {
                uses[operand.index()] -= 1;
                if let (0, Operand::Register(register)) = (uses[operand.index()], homes[operand.index()]) {
                    free.push(register);
                }
            }
            let result = free.pop().unwrap_or_else(|| {
                tape.registers += 1;
                tape.registers - 1
            });
            tape.steps.push(Step {
                op,
                result,
                operands: std::array::from_fn(|i| homes[operands[i % operands.len()].index()]),
            });
            homes[id.index()] = Operand::Register(result);
        }
        tape.results = roots.iter().map(|id| homes[id.index()]).collect();
        tape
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
    id: Id,
    op: Op,
    operands: Vec<Id>,
}

/// The operations to run, with each product that only feeds a sum folded into it, and how often each node is read.
fn fused(graph: &Graph, order: &[Id], roots: &[Id]) -> (Vec<Work>, Vec<u32>) {
    let operands_of =
        |id: Id| graph.node(id).operands().iter().map(|&operand| graph.unmarked(operand)).collect::<Vec<_>>();
    let computed = |&id: &Id| graph.is_varying(id) && matches!(graph.node(id).op, Op::Math(_) | Op::Sample { .. });
    let mut work: Vec<Work> = order
        .iter()
        .copied()
        .filter(computed)
        .map(|id| Work { id, op: graph.node(id).op, operands: operands_of(id) })
        .collect();
    let mut uses = vec![0; graph.len()];
    work.iter().flat_map(|work| &work.operands).chain(roots).for_each(|id| uses[id.index()] += 1);
    for sum in &mut work {
        let (fused, sides) = match sum.op {
            Op::Math(Math::Add) => (Math::MulAdd, 2),
            Op::Math(Math::Sub) => (Math::MulSub, 1),
            _ => continue,
        };
        let foldable = |id: &Id| computed(id) && graph.node(*id).op == Op::Math(Math::Mul) && uses[id.index()] == 1;
        if let Some(side) = sum.operands[..sides].iter().rposition(foldable) {
            let product = sum.operands.remove(side);
            sum.operands.splice(..0, operands_of(product));
            sum.op = Op::Math(fused);
            uses[product.index()] = 0;
        }
    }
    work.retain(|work| uses[work.id.index()] > 0);
    (work, uses)
}
