//! One operation of a tape, on any number of vertices side by side.

use glam::Vec2;

use crate::Instance;
use crate::graph::Math;
use crate::graph::noise::noise_in;

#[derive(Clone, Copy, Debug)]
pub(super) enum Operand {
    /// A number for each vertex.
    Register(usize),
    /// One number for all: a place in the tape's splats.
    Splat(usize),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    Math(Math),
    Fused(Fused),
    Sample {
        map: u16,
        channel: u8,
    },
    Noise,
    /// A noise and its slope, as four results.
    SlopedNoise,
}

/// An action that has fewer operands or results repeats them.
#[derive(Debug)]
pub(super) struct Step {
    pub(super) op: Action,
    pub(super) results: [usize; 4],
    pub(super) operands: [Operand; 4],
}

/// Two or three operations in one step, which spares a trip through memory. Each is rounded as it would be alone.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fused {
    MulAdd,
    MulSub,
    SubMul,
    MulMul,
    Dot,
    Cross,
}

/// What a step does to `N` vertices at once.
pub(super) trait Formula<const M: usize> {
    fn on<const N: usize>(&self, operands: [&[f32; N]; 4]) -> [[f32; N]; M];
}

impl<F: Fn([f32; 4]) -> [f32; M], const M: usize> Formula<M> for F {
    #[inline(always)]
    fn on<const N: usize>(&self, [a, b, c, d]: [&[f32; N]; 4]) -> [[f32; N]; M] {
        let mut results = [[0.0; N]; M];
        for lane in 0..N {
            let numbers = self([a[lane], b[lane], c[lane], d[lane]]);
            for i in 0..M {
                results[i][lane] = numbers[i];
            }
        }
        results
    }
}

struct Noise;

impl<const M: usize> Formula<M> for Noise {
    #[inline(always)]
    fn on<const N: usize>(&self, operands @ [x, y, z, seed]: [&[f32; N]; 4]) -> [[f32; N]; M] {
        let first = [x[0].floor(), y[0].floor(), z[0].floor(), seed[0]];
        let mut is_one_cell = true;
        for lane in 0..N {
            is_one_cell &= (x[lane].floor() == first[0])
                & (y[lane].floor() == first[1])
                & (z[lane].floor() == first[2])
                & (seed[lane] == first[3]);
        }
        // On a fine mesh most blocks lie in one cell, whose corners are then hashed once.
        if is_one_cell {
            leading(
                #[inline(always)]
                |[x, y, z, _]| noise_in(first, [x, y, z]),
                operands,
            )
        } else {
            // Passing `noise` itself is three times as slow, as it is not inlined into the SIMD loop.
            leading(
                #[inline(always)]
                |[x, y, z, seed]| noise_in([x.floor(), y.floor(), z.floor(), seed], [x, y, z]),
                operands,
            )
        }
    }
}

/// The first `M` of a formula's results. The others are never computed.
#[inline(always)]
fn leading<const N: usize, const M: usize>(
    formula: impl Fn([f32; 4]) -> [f32; 4],
    operands: [&[f32; N]; 4],
) -> [[f32; N]; M] {
    let all = formula.on(operands);
    std::array::from_fn(|i| all[i])
}

/// Holds registers.
pub(super) trait Machine {
    /// Sets the step's first `M` results from its operands, for each vertex.
    fn compute<const M: usize>(&mut self, step: &Step, formula: impl Formula<M>);
}

impl Step {
    #[inline(always)]
    pub(super) fn run(&self, instance: &Instance, machine: &mut impl Machine) {
        // Naming each operation gives it a loop of its own.
        macro_rules! each {
            (|$operands:pat_param| $result:expr) => {
                machine.compute(self, #[inline(always)] |$operands: [f32; 4]| [$result])
            };
            ($math:expr, $($Math:ident)*) => {
                match $math { $(Math::$Math => each!(|[a, b, c, _]| Math::$Math.apply(a, b, c)),)* }
            };
        }
        match self.op {
            Action::Math(math) => each!(math, Add Sub Mul Div Neg Abs Min Max Sqrt Floor Sin Cos Exp2 Log2 Hash Select),
            Action::Fused(Fused::MulAdd) => each!(|[a, b, c, _]| a * b + c),
            Action::Fused(Fused::MulSub) => each!(|[a, b, c, _]| a * b - c),
            Action::Fused(Fused::SubMul) => each!(|[a, b, c, _]| c - a * b),
            Action::Fused(Fused::MulMul) => each!(|[a, b, c, _]| a * b * c),
            Action::Fused(Fused::Dot) => each!(|[a, b, c, d]| a * b + c * d),
            Action::Fused(Fused::Cross) => each!(|[a, b, c, d]| a * b - c * d),
            Action::Noise => machine.compute::<1>(self, Noise),
            Action::SlopedNoise => machine.compute::<4>(self, Noise),
            Action::Sample { map, channel } => {
                let map = instance.maps.get(usize::from(map));
                each!(|[u, v, ..]| map.map_or(0.5, |map| map.sample(Vec2::new(u, v), usize::from(channel))));
            }
        }
    }
}
