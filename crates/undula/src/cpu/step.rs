//! One operation of a tape, on any number of vertices side by side.

use glam::Vec2;

use crate::Instance;
use crate::graph::{Math, Op};

#[derive(Clone, Copy, Debug)]
pub(super) enum Operand {
    /// A number for each vertex.
    Register(usize),
    /// One number for all: a place in the tape's splats.
    Splat(usize),
}

#[derive(Debug)]
pub(super) struct Step {
    pub(super) op: Op,
    pub(super) result: usize,
    pub(super) operands: [Operand; 3],
}

/// Holds registers.
pub(super) trait Machine {
    /// Sets the step's result from its operands, for each vertex.
    fn compute(&mut self, step: &Step, formula: impl Fn(f32, f32, f32) -> f32);
}

#[inline(always)]
pub(super) fn each_lane<const N: usize>(
    [a, b, c]: [&[f32; N]; 3],
    formula: &impl Fn(f32, f32, f32) -> f32,
) -> [f32; N] {
    let mut result = [0.0; N];
    for lane in 0..N {
        result[lane] = formula(a[lane], b[lane], c[lane]);
    }
    result
}

impl Step {
    #[inline(always)]
    pub(super) fn run(&self, instance: &Instance, machine: &mut impl Machine) {
        // Naming each operation gives it a loop of its own.
        macro_rules! loops {
            ($math:expr, $($Math:ident)*) => {
                match $math { $(Math::$Math => machine.compute(self, #[inline(always)] |a, b, c| Math::$Math.apply(a, b, c)),)* }
            };
        }
        match self.op {
            Op::Math(math) => {
                loops!(math, Add Sub Mul Div Neg Abs Min Max Sqrt Floor Sin Cos Exp2 Log2 Hash Select MulAdd MulSub)
            }
            Op::Sample { map, channel } => {
                let map = instance.maps.get(usize::from(map));
                machine
                    .compute(self, |u, v, _| map.map_or(0.5, |map| map.sample(Vec2::new(u, v), usize::from(channel))));
            }
            _ => unreachable!("a tape holds only arithmetic and samples"),
        }
    }
}
