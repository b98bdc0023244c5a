//! A closed mesh around a set of nodes, by dual contouring (Ju et al., 2002), which keeps sharp edges.

use glam::{IVec3, Mat3, Vec3};
use rustc_hash::FxHashMap;

use super::grid::{Hit, Way, index, members, neighbour, node};
use crate::mesh::Mesh;

/// The planes that pass through one cell.
#[derive(Clone, Copy)]
struct Cell {
    corner: IVec3,
    normals: Mat3,
    offsets: Vec3,
    points: Vec3,
    count: f32,
}

impl Cell {
    /// The point nearest to all its planes; where they leave a choice, the one nearest to the crossings.
    fn vertex(&self) -> Vec3 {
        let mean = self.points / self.count;
        let shift = (self.normals + Mat3::IDENTITY * 0.01).inverse() * (self.offsets - self.normals * mean);
        self.corner.as_vec3() + (mean + shift).clamp(Vec3::splat(-0.5), Vec3::splat(1.5))
    }
}

/// `exit` gives the surface on a way out of `nodes`, none of which is on the grid's border.
pub(super) fn contour(nodes: &[usize], exit: impl Fn(usize, Way) -> Hit) -> Mesh {
    let is_inside = members(nodes);
    let (mut cells, mut numbers, mut quads) = (Vec::<Cell>::new(), FxHashMap::default(), Vec::new());
    for (from, way) in nodes
        .iter()
        .flat_map(|&from| Way::ALL.map(|way| (from, way)))
        .filter(|&(from, way)| !is_inside[neighbour(from, way)])
    {
        let Hit { distance, normal, .. } = exit(from, way);
        let point = node(from).as_vec3() + way.step().as_vec3() * distance;
        let (low, [u, v]) = (node(from).min(node(from) + way.step()), [1, 2].map(|i| IVec3::AXES[(way.axis + i) % 3]));
        // The four cells around the edge, counter-clockwise from outside.
        let around = if way.sign > 0 { [u + v, v, IVec3::ZERO, u] } else { [u, IVec3::ZERO, v, u + v] };
        let quad = around.map(|back| {
            let corner = low - back;
            let number = *numbers.entry(index(corner)).or_insert_with(|| {
                cells.push(Cell { corner, normals: Mat3::ZERO, offsets: Vec3::ZERO, points: Vec3::ZERO, count: 0.0 });
                cells.len() as u32 - 1
            });
            let (cell, local) = (&mut cells[number as usize], point - corner.as_vec3());
            cell.normals += crate::liquid::inset::outer(normal);
            cell.offsets += normal * normal.dot(local);
            (cell.points, cell.count) = (cell.points + local, cell.count + 1.0);
            number
        });
        quads.push((quad, point, normal));
    }
    let positions: Vec<Vec3> = cells.iter().map(Cell::vertex).collect();
    let split = |([a, b, c, d], point, normal): ([u32; 4], Vec3, Vec3)| {
        // The diagonal that stays nearer the surface follows a sharp edge instead of cutting it.
        let miss = |i: u32, j: u32| (positions[i as usize].midpoint(positions[j as usize]) - point).dot(normal).abs();
        if miss(a, c) <= miss(b, d) { [[a, b, c], [a, c, d]] } else { [[b, c, d], [b, d, a]] }
    };
    Mesh { triangles: quads.into_iter().flat_map(split).collect(), positions, ..Mesh::default() }
}
