//! The expression graph that effects are traced into.
//!
//! Nodes are interned, so a term that two effects share exists once, and a node's operands always
//! come before it.

mod derivative;
pub(crate) mod interval;
pub(crate) mod noise;
mod op;

use rustc_hash::FxHashMap;

pub(crate) use derivative::{Axis, Side};
pub(crate) use op::{HASH_FACTORS, Math};

/// How deep into a sum a term is looked for.
const MOST_TERMS: u32 = 6;

/// A node's place in its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id(u32);

impl Id {
    pub(crate) const ZERO: Id = Id(0);
    pub(crate) const ONE: Id = Id(1);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// How often a value changes, which decides where it is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rate {
    Constant,
    /// With the parameters or the placement. Hoisted to the CPU.
    Object,
    /// With the clock. Hoisted to the CPU.
    Frame,
    /// Across the mesh.
    Varying,
}

/// Data that a mesh gives for each vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Attribute {
    Position,
    Normal,
    Tangent,
    Uv,
    Color,
    /// The blended joint matrix: four columns of three.
    Skin,
    /// The channels of a [`Surface`](crate::mesh::Surface).
    Surface,
}

impl Attribute {
    /// The numbers in each of its vectors.
    pub(crate) fn width(self) -> usize {
        match self {
            Attribute::Uv => 2,
            Attribute::Position | Attribute::Normal | Attribute::Skin => 3,
            Attribute::Tangent | Attribute::Color | Attribute::Surface => 4,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// The bits of an `f32`.
    Constant(u32),
    /// One of the object's numbers: placement, then parameters.
    Input(u32),
    /// An angle that the clock advances at the rate of its operand; the key survives stack edits.
    Phase(u64),
    /// How far a spring trails its target. The clock works it out.
    Lag(u64),
    /// One of the numbers of a ring on water. The clock works it out.
    Ring(u64),
    Attribute(Attribute, u8),
    Math(Math),
    /// One channel of a map, at (u, v).
    Sample {
        map: u16,
        channel: u8,
    },
    Mark(Mark),
}

/// A note on a value. The node's result is its first operand, unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mark {
    /// Lies between the second and third operands.
    Within,
    /// Has no slope, unless [`Graph::set_derivative`] gives one.
    Held,
    /// Has its slope but no higher derivatives, which keeps long stacks linear in size.
    FirstOrder,
    /// A GPU computes it per vertex and interpolates.
    Interpolated,
    /// A GPU takes it from this field of the pixel; the operand serves the CPU.
    Provided(&'static str),
    /// It is this result of this one of the graph's [`noises`](Graph::noises).
    Noise { call: u32, result: u8 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub(crate) op: Op,
    pub(crate) args: [Id; 3],
}

impl Node {
    /// The nodes that its value is computed from.
    pub(crate) fn operands(&self) -> &[Id] {
        let count = match self.op {
            Op::Math(math) => math.arity(),
            Op::Sample { .. } => 2,
            Op::Mark(_) => 1,
            _ => 0,
        };
        &self.args[..count]
    }
}

#[derive(Debug)]
pub(crate) struct Graph {
    nodes: Vec<(Node, Rate)>,
    interned: FxHashMap<Node, Id>,
    derivatives: FxHashMap<(Id, Axis), Id>,
    sources: FxHashMap<Id, Id>,
    pub(crate) noises: Vec<noise::NoiseCall>,
}

impl Default for Graph {
    fn default() -> Self {
        let mut graph = Graph {
            nodes: Vec::new(),
            interned: FxHashMap::default(),
            derivatives: FxHashMap::default(),
            sources: FxHashMap::default(),
            noises: Vec::new(),
        };
        graph.constant(0.0);
        graph.constant(1.0);
        graph
    }
}

impl Graph {
    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (0..self.len() as u32).map(Id)
    }

    pub(crate) fn node(&self, id: Id) -> &Node {
        &self.nodes[id.index()].0
    }

    pub(crate) fn rate(&self, id: Id) -> Rate {
        self.nodes[id.index()].1
    }

    pub(crate) fn is_varying(&self, id: Id) -> bool {
        self.rate(id) == Rate::Varying
    }

    pub(crate) fn as_constant(&self, id: Id) -> Option<f32> {
        match self.node(id).op {
            Op::Constant(bits) => Some(f32::from_bits(bits)),
            _ => None,
        }
    }

    pub(crate) fn constant(&mut self, value: f32) -> Id {
        // Adding zero turns -0 into 0.
        self.insert(Op::Constant((value + 0.0).to_bits()), &[])
    }

    /// The node for `op` on `operands`, as it stands.
    pub(crate) fn insert(&mut self, op: Op, operands: &[Id]) -> Id {
        let node = Node { op, args: padded(operands) };
        if let Some(&id) = self.interned.get(&node) {
            return id;
        }
        let rate = match op {
            Op::Constant(_) => Rate::Constant,
            Op::Input(_) => Rate::Object,
            Op::Phase(_) | Op::Lag(_) | Op::Ring(_) => Rate::Frame,
            Op::Attribute(..) | Op::Sample { .. } | Op::Mark(_) => Rate::Varying,
            Op::Math(_) => operands.iter().fold(Rate::Constant, |rate, &id| rate.max(self.rate(id))),
        };
        let id = Id(self.nodes.len() as u32);
        self.nodes.push((node, rate));
        self.interned.insert(node, id);
        id
    }

    /// Marks a varying value. Others are left bare, so that they can still be hoisted.
    pub(crate) fn mark(&mut self, mark: Mark, operands: &[Id]) -> Id {
        if self.is_varying(operands[0]) { self.insert(Op::Mark(mark), operands) } else { operands[0] }
    }

    /// The simplest node that computes `math` on `operands`.
    pub(crate) fn math(&mut self, math: Math, operands: &[Id]) -> Id {
        let mut args = padded(operands);
        if let [Some(a), Some(b), Some(c)] = args.map(|id| self.as_constant(id)) {
            return self.constant(math.apply(a, b, c));
        }
        if matches!(math, Math::Add | Math::Mul | Math::Min | Math::Max) {
            args[..2].sort_unstable();
        }
        self.simplified(math, args).unwrap_or_else(|| self.insert(Op::Math(math), &args))
    }

    fn simplified(&mut self, math: Math, [a, b, c]: [Id; 3]) -> Option<Id> {
        let inner = *self.node(a);
        Some(match (math, a, b) {
            (Math::Add, Id::ZERO, _) | (Math::Mul, Id::ONE, _) => b,
            (Math::Sub, _, Id::ZERO) | (Math::Div, _, Id::ONE) => a,
            (Math::Mul | Math::Div, Id::ZERO, _) => Id::ZERO,
            (Math::Sub, Id::ZERO, _) => self.math(Math::Neg, &[b]),
            (Math::Sub, ..) if a == b => Id::ZERO,
            // (p + d) − p is how an effect's displacement is recovered.
            (Math::Sub, ..) if inner.op == Op::Math(Math::Add) => self.without_term(a, b, MOST_TERMS)?,
            (Math::Sub, ..) if inner.op == Op::Math(Math::Sub) && inner.args[0] == b => {
                self.math(Math::Neg, &[inner.args[1]])
            }
            (Math::Neg, ..) if inner.op == Op::Math(Math::Neg) => inner.args[0],
            (Math::Min | Math::Max, ..) if a == b => a,
            (Math::Select, ..) if b == c => b,
            (Math::Select, ..) => self.as_constant(a).map(|test| if test > 0.0 { b } else { c })?,
            _ => return None,
        })
    }

    /// A sum with one of its terms taken out, if it has that term within `depth` additions.
    fn without_term(&mut self, sum: Id, term: Id, depth: u32) -> Option<Id> {
        let Node { op, args: [a, b, _] } = *self.node(sum);
        if sum <= term || depth == 0 || op != Op::Math(Math::Add) {
            return (sum == term).then_some(Id::ZERO);
        }
        let (rest, other) = [(a, b), (b, a)]
            .into_iter()
            .find_map(|(one, other)| Some((self.without_term(one, term, depth - 1)?, other)))?;
        Some(self.math(Math::Add, &[rest, other]))
    }

    /// `roots` and all they depend on by `operands`, each after its own operands.
    pub(crate) fn schedule<'a>(
        &'a self,
        roots: impl IntoIterator<Item = Id>,
        operands: impl Fn(Id, &'a Node) -> &'a [Id],
    ) -> Vec<Id> {
        let mut needed = vec![false; self.len()];
        roots.into_iter().for_each(|id| needed[id.index()] = true);
        let mut order = Vec::new();
        for id in self.ids().rev() {
            if needed[id.index()] {
                order.push(id);
                operands(id, self.node(id)).iter().for_each(|operand| needed[operand.index()] = true);
            }
        }
        order.reverse();
        order
    }

    /// Like [`Self::schedule`], but stops at hoisted values.
    pub(crate) fn varying_schedule(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        self.schedule(roots, |id, node| if self.is_varying(id) { node.operands() } else { &[] })
    }

    /// Notes that `formulas` are the results of a noise at `inputs`, and returns them marked so.
    pub(crate) fn call_noise(&mut self, inputs: [Id; 4], formulas: [Id; 4]) -> [Id; 4] {
        if let Some(known) = self.noises.iter().find(|known| known.inputs == inputs) {
            return known.results;
        }
        let call = self.noises.len() as u32;
        let results =
            [0, 1, 2, 3].map(|result| self.mark(Mark::Noise { call, result }, &[formulas[usize::from(result)]]));
        self.noises.push(noise::NoiseCall { inputs, results });
        results
    }
}

fn padded(operands: &[Id]) -> [Id; 3] {
    std::array::from_fn(|i| operands.get(i).copied().unwrap_or(Id::ZERO))
}
