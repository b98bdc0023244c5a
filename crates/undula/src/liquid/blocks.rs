//! A cavity as a few hundred weighted points, which measure the volume under a curved surface.

use glam::{IVec3, Vec3};

use super::cavity::Space;
use super::cavity::grid::{SIDE, node};
use crate::mesh::Mesh;

/// A block has this many of the grid's nodes along each side.
const BLOCK_NODES: i32 = 6;
const BLOCKS_ACROSS: i32 = SIDE / BLOCK_NODES;

#[derive(Default)]
pub(super) struct Blocks {
    /// The centres of volume, one list for each axis.
    pub(super) centers: [Vec<f32>; 3],
    /// Each one's share of the cavity. Empty ones make up a multiple of four.
    pub(super) shares: Vec<f32>,
    pub(super) sides: Vec3,
}

impl Blocks {
    pub(super) fn of(cavity: &Mesh) -> Self {
        let mut blocks = Blocks::default();
        let Some((grid, nodes)) = Space::inside(cavity) else { return blocks };
        let mut sums = vec![(Vec3::ZERO, 0.0); BLOCKS_ACROSS.pow(3) as usize];
        for &index in &nodes {
            let block = (node(index) / BLOCK_NODES).dot(IVec3::new(1, BLOCKS_ACROSS, BLOCKS_ACROSS * BLOCKS_ACROSS));
            let (sum, count) = &mut sums[block as usize];
            *sum += grid.position(index);
            *count += 1.0;
        }
        for (sum, count) in sums {
            if count > 0.0 {
                for (axis, list) in blocks.centers.iter_mut().enumerate() {
                    list.push(sum[axis] / count);
                }
                blocks.shares.push(count / nodes.len() as f32);
            }
        }
        for list in blocks.centers.iter_mut().chain([&mut blocks.shares]) {
            list.resize(list.len().next_multiple_of(4), 0.0);
        }
        blocks.sides = grid.cell() * BLOCK_NODES as f32;
        blocks
    }
}
