//! The part of a program that one run needs, with the numbers that happen to be 0 or 1 folded away.
//!
//! Axes and transforms are mostly zeros, and smooth meshes have no hard edges, so this often halves the work.

use super::Wanted;
use crate::Program;
use crate::graph::{Attribute, Graph, Id, Mark, Node, Op};

/// What is known about a run's numbers. Empty knows nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Known {
    /// The instance's slots that hold 0 or 1, with whether it is 1.
    pub(super) slots: Vec<(usize, bool)>,
    /// For each channel of the surface, whether it is all zero.
    pub(super) empty_channels: Vec<bool>,
}

/// The nodes that a value is computed from on the CPU.
pub(super) fn operands<'a>(graph: &'a Graph, id: Id, node: &'a Node) -> &'a [Id] {
    match node.op {
        _ if !graph.is_varying(id) => &[],
        Op::Mark(Mark::Noise { call, .. }) => &graph.noises[call as usize].inputs,
        _ => node.operands(),
    }
}

/// A graph with no marks but those of noises, whose inputs are the instance's slots; and its results.
pub(super) fn specialize(program: &Program, wanted: Wanted, known: &Known) -> (Graph, Vec<Id>) {
    let (old, outputs) = (&program.graph, &program.outputs);
    let mut roots = outputs.position.to_vec();
    roots.extend(outputs.normal.iter().filter(|_| wanted.normals));
    roots.extend(outputs.tangent.iter().filter(|_| wanted.tangents));
    roots.extend(outputs.look[..4].iter().chain(&outputs.cut).filter(|_| wanted.colors));

    let (mut graph, mut ids) = (Graph::default(), vec![Id::ZERO; old.len()]);
    for id in old.schedule(roots.iter().copied(), |id, node| operands(old, id, node)) {
        let args = old.node(id).args.map(|operand| ids[operand.index()]);
        ids[id.index()] = match old.node(id).op {
            Op::Constant(bits) => graph.constant(f32::from_bits(bits)),
            _ if !old.is_varying(id) => {
                let slot = program.hoisted.slot(id);
                match known.slots.iter().find(|entry| entry.0 == slot) {
                    Some(&(_, is_one)) => graph.constant(f32::from(is_one)),
                    None => graph.insert(Op::Input(slot as u32), &[]),
                }
            }
            Op::Attribute(Attribute::Surface, channel)
                if known.empty_channels.get(usize::from(channel)) == Some(&true) =>
            {
                Id::ZERO
            }
            Op::Math(math) => graph.math(math, &args),
            Op::Mark(Mark::Noise { call, result }) => {
                // The tape never looks behind these marks, so any varying node will do for their formulas.
                let stand_in = graph.insert(Op::Attribute(Attribute::Position, 0), &[]);
                graph.call_noise(old.noises[call as usize].inputs.map(|input| ids[input.index()]), [stand_in; 4])
                    [usize::from(result)]
            }
            Op::Mark(_) => args[0],
            op => graph.insert(op, &args),
        };
    }
    (graph, roots.iter().map(|id| ids[id.index()]).collect())
}
