//! The ranges of a program's results over a box of vertices, by interval arithmetic.

use std::cell::RefCell;
use std::f32::consts::TAU;

use super::Hoisted;
use crate::Bounds;
use crate::graph::interval::Interval;
use crate::graph::{Graph, Id, Mark, Math, Op, Rate};

/// Operands are earlier steps.
#[derive(Debug)]
enum Step {
    Slot(usize),
    Fixed(Interval),
    Rest(usize),
    Math(Math, [usize; 3]),
    Square(usize),
    /// From the low end of one to the high end of the other.
    Span(usize, usize),
    /// The first, cut to the span of the other two.
    Clamped([usize; 3]),
}

/// How much work to spend on tight ranges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// Over all phases. A promised range stands in for all that lies behind it.
    Coarse,
    /// Over all phases, looking behind promises where that can help.
    Fine,
    /// The same at the present phases.
    Now,
}

#[derive(Debug)]
pub(crate) struct ReachTape<const N: usize> {
    steps: Vec<Step>,
    results: [usize; N],
}

impl<const N: usize> ReachTape<N> {
    /// `rest` is the undeformed position, whose range is given.
    pub(super) fn new(graph: &Graph, hoisted: &Hoisted, rest: [Id; 3], roots: [Id; N], scope: Scope) -> Self {
        let rest_axis = |id: Id| rest.iter().position(|&rest| rest == id);
        let is_known = |id: Id| graph.rate(id) <= if scope == Scope::Now { Rate::Frame } else { Rate::Object };
        // Behind a hash or the mesh's own data, a smaller box gives no smaller range.
        let mut is_opaque = vec![scope == Scope::Coarse; graph.len()];
        for id in graph.ids().filter(|&id| rest_axis(id).is_none()) {
            let node = graph.node(id);
            is_opaque[id.index()] |= matches!(node.op, Op::Math(Math::Hash) | Op::Attribute(..) | Op::Sample { .. })
                || node.operands().iter().any(|operand| is_opaque[operand.index()]);
        }
        let order = graph.schedule(roots, |id, node| match node.op {
            _ if is_known(id) || rest_axis(id).is_some() => &[],
            Op::Mark(Mark::Within) => &node.args[usize::from(is_opaque[id.index()])..],
            _ => node.operands(),
        });
        // Unused operands are not scheduled, and read step 0.
        let place = |id: Id| order.binary_search(&id).unwrap_or(0);
        let step = |&id: &Id| {
            let [a, b, c] = graph.node(id).args.map(place);
            match (graph.node(id).op, rest_axis(id)) {
                _ if is_known(id) => Step::Slot(hoisted.slot(id)),
                (_, Some(axis)) => Step::Rest(axis),
                (Op::Phase(_), _) => Step::Fixed(Interval::new(0.0, TAU)),
                (Op::Math(Math::Mul), _) if a == b => Step::Square(a),
                (Op::Math(math), _) => Step::Math(math, [a, b, c]),
                (Op::Mark(Mark::Within), _) if is_opaque[id.index()] => Step::Span(b, c),
                (Op::Mark(Mark::Within), _) => Step::Clamped([a, b, c]),
                (Op::Mark(_), _) => Step::Span(a, a),
                _ => Step::Fixed(Interval::ANY),
            }
        };
        ReachTape { steps: order.iter().map(step).collect(), results: roots.map(place) }
    }

    pub(crate) fn run(&self, values: &[f32], rest: Bounds) -> [Interval; N] {
        thread_local!(static RANGES: RefCell<Vec<Interval>> = const { RefCell::new(Vec::new()) });
        RANGES.with_borrow_mut(|ranges| {
            ranges.clear();
            for step in &self.steps {
                ranges.push(match *step {
                    Step::Slot(slot) => Interval::exactly(values[slot]),
                    Step::Fixed(range) => range,
                    Step::Rest(axis) => Interval::new(rest.min[axis], rest.max[axis]),
                    Step::Math(math, [a, b, c]) => Interval::apply(math, ranges[a], ranges[b], ranges[c]),
                    Step::Square(a) => {
                        let size = Interval::apply(Math::Abs, ranges[a], ranges[a], ranges[a]);
                        Interval::apply(Math::Mul, size, size, size)
                    }
                    Step::Span(low, high) => Interval::new(ranges[low].low, ranges[high].high),
                    Step::Clamped([a, low, high]) => {
                        let clamped = |end: f32| end.max(ranges[low].low).min(ranges[high].high);
                        Interval::new(clamped(ranges[a].low), clamped(ranges[a].high))
                    }
                });
            }
            self.results.map(|step| ranges[step])
        })
    }
}
