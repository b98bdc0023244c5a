//! How far a stack can move vertices, by interval arithmetic on its displacement.

use std::f32::consts::TAU;

use glam::Vec3;

use super::{Hoisted, Outputs};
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
    /// From the low end of one to the high end of the other.
    Span(usize, usize),
}

#[derive(Debug)]
pub(crate) struct ReachTape {
    steps: Vec<Step>,
    offsets: [[usize; 3]; 2],
}

impl ReachTape {
    pub(super) fn new(graph: &Graph, outputs: &Outputs, hoisted: &Hoisted) -> Self {
        let rest_axis = |id: Id| outputs.rest.iter().position(|&rest| rest == id);
        let order = graph.schedule(outputs.offsets.into_iter().flatten(), |id, node| match node.op {
            _ if graph.rate(id) <= Rate::Object || rest_axis(id).is_some() => &[],
            // A promised range stands in for all that lies behind it, such as a noise.
            Op::Mark(Mark::Within) => &node.args[1..],
            _ => node.operands(),
        });
        // Unused operands are not scheduled, and read step 0.
        let place = |id: Id| order.binary_search(&id).unwrap_or(0);
        let step = |&id: &Id| {
            let [a, b, c] = graph.node(id).args.map(place);
            match (graph.node(id).op, rest_axis(id)) {
                _ if graph.rate(id) <= Rate::Object => Step::Slot(hoisted.slot(id)),
                (_, Some(axis)) => Step::Rest(axis),
                (Op::Phase(_), _) => Step::Fixed(Interval::new(0.0, TAU)),
                (Op::Math(math), _) => Step::Math(math, [a, b, c]),
                (Op::Mark(Mark::Within), _) => Step::Span(b, c),
                (Op::Mark(_), _) => Step::Span(a, a),
                _ => Step::Fixed(Interval::ANY),
            }
        };
        ReachTape { steps: order.iter().map(step).collect(), offsets: outputs.offsets.map(|offset| offset.map(place)) }
    }

    /// The offsets in object and in world space.
    pub(crate) fn run(&self, values: &[f32], rest: Bounds) -> [Bounds; 2] {
        let mut ranges: Vec<Interval> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            ranges.push(match *step {
                Step::Slot(slot) => Interval::exactly(values[slot]),
                Step::Fixed(range) => range,
                Step::Rest(axis) => Interval::new(rest.min[axis], rest.max[axis]),
                Step::Math(math, [a, b, c]) => Interval::apply(math, ranges[a], ranges[b], ranges[c]),
                Step::Span(low, high) => Interval::new(ranges[low].low, ranges[high].high),
            });
        }
        self.offsets.map(|offset| Bounds {
            min: Vec3::from(offset.map(|step| ranges[step].low)),
            max: Vec3::from(offset.map(|step| ranges[step].high)),
        })
    }
}
