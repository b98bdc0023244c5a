//! Runs a tape on a handful of chosen vertices, with no set-up and no allocation.

use std::cell::RefCell;

use fearless_simd::dispatch;
use glam::{Vec3, Vec4};

use super::step::{Formula, Machine, Operand, Step};
use super::{Tape, Vertices};
use crate::Instance;
use crate::graph::Attribute;

/// Which vector of which attribute to read.
pub(crate) type Source = (Attribute, usize);

impl Vertices<'_> {
    /// What is missing reads as zero, or as white.
    #[inline(always)]
    pub(crate) fn read(&self, (attribute, vector): Source, vertex: u32) -> Vec4 {
        let i = vertex as usize;
        let found = match attribute {
            Attribute::Position => return self.positions[i].extend(0.0),
            Attribute::Color => return self.colors.get(i).copied().unwrap_or(Vec4::ONE),
            Attribute::Normal => self.normals.get(i).map(|normal| normal.extend(0.0)),
            Attribute::Tangent => self.tangents.get(i).copied(),
            Attribute::Uv => self.uvs.get(i).map(|uv| uv.extend(0.0).extend(0.0)),
            Attribute::Skin => self.skin.get(i).map(|matrix| Vec3::from(matrix.to_cols_array_2d()[vector]).extend(0.0)),
            Attribute::Surface => self.surface.and_then(|surface| surface.planes().get(vector)?.get(i).copied()),
        };
        found.unwrap_or_default()
    }
}

/// The registers, then the splats.
struct Memory<'a, const N: usize> {
    numbers: &'a mut [[f32; N]],
    first_splat: usize,
}

impl<const N: usize> Memory<'_, N> {
    #[inline(always)]
    fn read(&self, operand: Operand) -> &[f32; N] {
        match operand {
            Operand::Register(register) => &self.numbers[register],
            Operand::Splat(splat) => &self.numbers[self.first_splat + splat],
        }
    }
}

impl<const N: usize> Machine for Memory<'_, N> {
    #[inline(always)]
    fn compute<const M: usize>(&mut self, step: &Step, formula: impl Formula<M>) {
        let [a, b, c, d] = step.operands;
        let results = formula.on([self.read(a), self.read(b), self.read(c), self.read(d)]);
        for (&register, result) in step.results.iter().zip(&results) {
            self.numbers[register] = *result;
        }
    }
}

impl Instance {
    /// Runs on `N` vertices, which `read` gives by their lanes. Returns the tape's last `M` results.
    #[inline]
    pub(crate) fn deform_few<const N: usize, const M: usize>(
        &self,
        tape: &Tape,
        read: impl Fn(Source, usize) -> Vec4,
    ) -> [[f32; N]; M] {
        thread_local!(static NUMBERS: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) });
        NUMBERS.with_borrow_mut(|numbers| {
            numbers.resize(numbers.len().max(N * (tape.registers + tape.splats.len())), 0.0);
            let mut memory = Memory::<N> { numbers: numbers.as_chunks_mut().0, first_splat: tape.registers };
            let mut results = [[0.0; N]; M];
            dispatch!(tape.level, _ => {
                for (lanes, splat) in memory.numbers[tape.registers..].iter_mut().zip(&tape.splats) {
                    *lanes = [splat.value(self); N];
                }
                for load in &tape.loads {
                    let mut columns = [[0.0; N]; 4];
                    for lane in 0..N {
                        let vector = read((load.attribute, load.vector), lane).to_array();
                        columns.iter_mut().zip(vector).for_each(|(column, number)| column[lane] = number);
                    }
                    for (i, column) in columns.into_iter().enumerate().filter(|(i, _)| *i < load.attribute.width()) {
                        memory.numbers[load.first + i] = column;
                    }
                }
                for step in &tape.steps {
                    step.run(self, &mut memory);
                }
                for (result, &operand) in results.iter_mut().zip(&tape.results[tape.results.len() - M..]) {
                    *result = *memory.read(operand);
                }
            });
            results
        })
    }
}
