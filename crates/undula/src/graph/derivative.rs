//! Symbolic derivatives along the axes of the undeformed mesh.

use std::collections::BTreeSet;
use std::f32::consts::LN_2;

use super::{Attribute, Graph, Id, Mark, Math, Node, Op};

/// Whose slope is meant at a hard edge, where the faces that meet disagree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    /// The vertex's own face. Right for shading.
    Own,
    /// One answer for all vertices at the position. Whatever moves vertices must use this, or edges crack.
    Shared,
}

/// What to differentiate by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Axis {
    /// The mesh's x, y or z.
    Mesh(u8, Side),
    /// A [`Graph::bottleneck`].
    Node(Id),
}

impl Graph {
    /// The one varying number that all of `roots` are functions of, if there is one.
    pub(crate) fn bottleneck(&self, roots: &[Id]) -> Option<Id> {
        let mut frontier: BTreeSet<Id> = roots.iter().copied().filter(|&id| self.is_varying(id)).collect();
        while frontier.len() > 1 {
            let node = self.node(frontier.pop_last()?);
            if !matches!(node.op, Op::Math(_) | Op::Mark(Mark::Within)) {
                return None;
            }
            frontier.extend(node.operands().iter().filter(|&&id| self.is_varying(id)));
        }
        frontier.pop_last()
    }

    /// The earliest number that `id` is a function of alone, by steps whose slopes stay finite.
    fn source(&mut self, id: Id) -> Id {
        if let Some(&known) = self.sources.get(&id) {
            return known;
        }
        let node = *self.node(id);
        let is_tame = match node.op {
            Op::Math(Math::Div) => !self.is_varying(node.args[1]),
            Op::Math(math) => !matches!(math, Math::Sqrt | Math::Log2),
            _ => false,
        };
        let varying: Vec<Id> = node.operands().iter().copied().filter(|&id| is_tame && self.is_varying(id)).collect();
        let sources: Vec<Id> = varying.into_iter().map(|operand| self.source(operand)).collect();
        let source =
            sources.first().filter(|&first| sources.iter().all(|source| source == first)).map_or(id, |&first| first);
        self.sources.insert(id, source);
        source
    }

    /// States the slope of a [`Mark::Held`] value, for data whose slope comes from the mesh.
    pub(crate) fn set_derivative(&mut self, id: Id, axis: Axis, slope: Id) {
        self.derivatives.insert((id, axis), slope);
    }

    pub(crate) fn derivative(&mut self, id: Id, axis: Axis) -> Id {
        if !self.is_varying(id) {
            return Id::ZERO;
        }
        if let Some(&known) = self.derivatives.get(&(id, axis)) {
            return known;
        }
        let Node { op, args } = *self.node(id);
        let slope = match op {
            _ if axis == Axis::Node(id) => Id::ONE,
            Op::Attribute(Attribute::Position, component) if matches!(axis, Axis::Mesh(along, _) if along == component) => {
                Id::ONE
            }
            // The slope by the source is the same for all three axes, so it is worked out once.
            Op::Math(_) if matches!(axis, Axis::Mesh(..)) && self.source(id) != id => {
                let source = self.source(id);
                let factors = [self.derivative(id, Axis::Node(source)), self.derivative(source, axis)];
                self.math(Math::Mul, &factors)
            }
            Op::Math(math) => self.chain_rule(id, math, args, axis),
            Op::Mark(Mark::Noise { call, result: 0 }) => {
                let super::noise::NoiseCall { inputs, results } = self.noises[call as usize];
                (0..3).fold(Id::ZERO, |sum, i| {
                    let along = self.derivative(inputs[i], axis);
                    let term = self.math(Math::Mul, &[results[1 + i], along]);
                    self.math(Math::Add, &[sum, term])
                })
            }
            Op::Mark(Mark::Within | Mark::Noise { .. }) => self.derivative(args[0], axis),
            Op::Mark(Mark::FirstOrder) => {
                let slope = self.derivative(args[0], axis);
                self.mark(Mark::Held, &[slope])
            }
            _ => Id::ZERO,
        };
        self.set_derivative(id, axis, slope);
        slope
    }

    fn chain_rule(&mut self, id: Id, math: Math, [a, b, c]: [Id; 3], axis: Axis) -> Id {
        use Math::*;
        if matches!(math, Floor | Hash) {
            return Id::ZERO;
        }
        let db = self.derivative(b, axis);
        let dc = self.derivative(c, axis);
        let da = if math == Select { Id::ZERO } else { self.derivative(a, axis) };
        match math {
            Add | Sub | Neg => self.math(math, &[da, db]),
            Mul => {
                let terms = [self.math(Mul, &[da, b]), self.math(Mul, &[a, db])];
                self.math(Add, &terms)
            }
            Div => {
                // Dividing last keeps a zero slope zero where `b` is tiny.
                let term = self.math(Mul, &[id, db]);
                let numerator = self.math(Sub, &[da, term]);
                self.math(Div, &[numerator, b])
            }
            Min | Max => {
                let a_wins = self.math(Sub, &if math == Min { [b, a] } else { [a, b] });
                self.math(Select, &[a_wins, da, db])
            }
            Abs => {
                let turned = self.math(Neg, &[da]);
                self.math(Select, &[a, da, turned])
            }
            Select => self.math(Select, &[a, db, dc]),
            Sqrt => {
                let twice = self.math(Add, &[id, id]);
                self.math(Div, &[da, twice])
            }
            Sin => {
                let cos = self.math(Cos, &[a]);
                self.math(Mul, &[cos, da])
            }
            Cos => {
                let sin = self.math(Sin, &[a]);
                let minus_sin = self.math(Neg, &[sin]);
                self.math(Mul, &[minus_sin, da])
            }
            Exp2 => {
                let factor = self.times_ln_2(id);
                self.math(Mul, &[factor, da])
            }
            Log2 => {
                let divisor = self.times_ln_2(a);
                self.math(Div, &[da, divisor])
            }
            Floor | Hash => Id::ZERO,
        }
    }

    fn times_ln_2(&mut self, id: Id) -> Id {
        let ln_2 = self.constant(LN_2);
        self.math(Math::Mul, &[id, ln_2])
    }
}
