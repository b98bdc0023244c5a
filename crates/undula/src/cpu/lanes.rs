//! The inner loops. All is inlined into [`run`], which is compiled once for each SIMD level.

use std::ops::Range;

use glam::Vec4;

use super::ahead::Ahead;
use super::step::{Formula, Machine, Operand, Step};
use super::tape::Load;
use super::{Deformed, Tape, Vertices};
use crate::Instance;
use crate::graph::Attribute;

/// Numbers in a block. Its operands are read whole before its result is written, so they may share a register.
const LANES: usize = 64;
/// Blocks in a register: enough to hide the cost of choosing a step, few enough to stay in the first cache.
const BLOCKS: usize = 4;
/// Vertices in one pass over the tape.
pub(super) const BATCH: usize = LANES * BLOCKS;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Block([f32; LANES]);

thread_local! {
    /// The last run's memory, so that a small mesh does not pay for new.
    static SPARE: std::cell::Cell<Vec<Block>> = const { std::cell::Cell::new(Vec::new()) };
}

/// The registers, then one block for each splat.
struct Memory {
    blocks: Vec<Block>,
    first_splat: usize,
    mask: usize,
    /// How many blocks of each register the batch fills.
    used: usize,
}

impl Machine for Memory {
    #[inline(always)]
    fn compute<const M: usize>(&mut self, step: &Step, formula: impl Formula<M>) {
        let [a, b, c, d] = step.operands.map(|operand| self.place(operand));
        // A mask that covers all blocks spares the loop its bounds checks.
        let (blocks, mask) = (&mut self.blocks[..=self.mask], self.mask);
        for block in 0..self.used {
            let read = |(first, stride): (usize, usize)| &blocks[(first + block * stride) & mask].0;
            let results = formula.on([read(a), read(b), read(c), read(d)]);
            for (&register, result) in step.results.iter().zip(&results) {
                blocks[(register * BLOCKS + block) & mask].0 = *result;
            }
        }
    }
}

impl Memory {
    #[inline(always)]
    fn place(&self, operand: Operand) -> (usize, usize) {
        match operand {
            Operand::Register(register) => (register * BLOCKS, 1),
            Operand::Splat(splat) => (self.first_splat + splat, 0),
        }
    }

    #[inline(always)]
    fn read(&self, operand: Operand, block: usize) -> &[f32; LANES] {
        let (first, stride) = self.place(operand);
        &self.blocks[first + block * stride].0
    }

    /// Spreads each item's numbers over `N` consecutive registers.
    #[inline(always)]
    fn load<const N: usize>(&mut self, first: usize, items: &[[f32; N]]) {
        let registers = &mut self.blocks[first * BLOCKS..(first + N) * BLOCKS];
        let (whole, rest) = items.as_chunks::<LANES>();
        for (block, items) in whole.iter().enumerate().take(BLOCKS) {
            // With constant counts this becomes a few shuffles.
            let mut columns = [[0.0; LANES]; N];
            for lane in 0..LANES {
                for i in 0..N {
                    columns[i][lane] = items[lane][i];
                }
            }
            for i in 0..N {
                registers[i * BLOCKS + block].0 = columns[i];
            }
        }
        for (lane, item) in rest.iter().enumerate() {
            (0..N).for_each(|i| registers[i * BLOCKS + whole.len()].0[lane] = item[i]);
        }
    }

    #[inline(always)]
    fn store<const N: usize>(&self, results: &[Operand], items: &mut [[f32; N]]) {
        for (block, items) in items.chunks_mut(LANES).enumerate() {
            let mut columns = [self.read(results[0], block); N];
            for i in 1..N {
                columns[i] = self.read(results[i], block);
            }
            match <&mut [[f32; N]; LANES]>::try_from(&mut *items) {
                Ok(whole) => interleave(columns, whole),
                Err(_) => interleave(columns, items),
            }
        }
    }
}

#[inline(always)]
fn interleave<const N: usize>(columns: [&[f32; LANES]; N], items: &mut [[f32; N]]) {
    for lane in 0..items.len().min(LANES) {
        for i in 0..N {
            items[lane][i] = columns[i][lane];
        }
    }
}

/// Deforms as many vertices as `out` holds, from vertex `start` on.
#[inline(always)]
pub(super) fn run(instance: &Instance, tape: &Tape, vertices: &Vertices, start: usize, mut out: Deformed) {
    let first_splat = tape.registers * BLOCKS;
    let count = (first_splat + tape.splats.len()).next_power_of_two();
    let mut memory = Memory { blocks: SPARE.take(), first_splat, mask: count - 1, used: 0 };
    memory.blocks.resize(memory.blocks.len().max(count), Block([0.0; LANES]));
    for (block, splat) in memory.blocks[first_splat..].iter_mut().zip(&tape.splats) {
        block.0 = [splat.value(instance); LANES];
    }
    let lines_per_step = Ahead::LINES.div_ceil(tape.steps.len().max(1));
    for first in (0..out.positions.len()).step_by(BATCH) {
        let batch = first..out.positions.len().min(first + BATCH);
        memory.used = batch.len().div_ceil(LANES);
        for load in &tape.loads {
            load_attribute(&mut memory, load, vertices, start + batch.start..start + batch.end);
        }
        let ahead = Ahead::new(tape, vertices, start + batch.end, &out, batch.end);
        let mut asked = 0;
        for step in &tape.steps {
            ahead.ask_for(asked..Ahead::LINES.min(asked + lines_per_step));
            asked += lines_per_step;
            step.run(instance, &mut memory);
        }
        store_results(&memory, &tape.results, &mut out, batch);
    }
    SPARE.set(memory.blocks);
}

#[inline(always)]
fn load_attribute(
    memory: &mut Memory,
    &Load { attribute, vector, first }: &Load,
    vertices: &Vertices,
    batch: Range<usize>,
) {
    match attribute {
        Attribute::Position | Attribute::Normal => {
            let all = if attribute == Attribute::Position { vertices.positions } else { vertices.normals };
            memory.load::<3>(first, bytemuck::cast_slice(&all[batch]));
        }
        Attribute::Uv => memory.load::<2>(first, bytemuck::cast_slice(&vertices.uvs[batch])),
        Attribute::Skin => {
            let mut columns = [[0.0; 3]; BATCH];
            columns
                .iter_mut()
                .zip(&vertices.skin[batch])
                .for_each(|(column, matrix)| *column = matrix.to_cols_array_2d()[vector]);
            memory.load(first, &columns);
        }
        Attribute::Tangent | Attribute::Color | Attribute::Surface => {
            let items = match (attribute, vertices.surface) {
                (Attribute::Surface, Some(surface)) => &surface.planes()[vector][batch],
                (Attribute::Tangent, _) => &vertices.tangents[batch],
                _ => vertices.colors.get(batch).unwrap_or(&[Vec4::ONE; BATCH]),
            };
            memory.load::<4>(first, bytemuck::cast_slice(items));
        }
    }
}

#[inline(always)]
fn store_results(memory: &Memory, mut results: &[Operand], out: &mut Deformed, batch: Range<usize>) {
    for vectors in [Some(&mut *out.positions), out.normals.as_deref_mut()].into_iter().flatten() {
        memory.store::<3>(results, bytemuck::cast_slice_mut(&mut vectors[batch.clone()]));
        results = &results[3..];
    }
    for vectors in [out.tangents.as_deref_mut(), out.colors.as_deref_mut()].into_iter().flatten() {
        memory.store::<4>(results, bytemuck::cast_slice_mut(&mut vectors[batch.clone()]));
        results = &results[4..];
    }
    if let (Some(colors), &[cut]) = (&mut out.colors, results) {
        for (i, color) in colors[batch].iter_mut().enumerate() {
            if memory.read(cut, i / LANES)[i % LANES] > 0.0 {
                color.w = 0.0;
            }
        }
    }
}
