//! What is left of a cavity within a wall that is thicker than some of its parts are wide.

use glam::Vec3;
use rayon::prelude::*;

use super::contour::contour;
use super::grid::{Hit, Way};
use super::space::Space;
use crate::mesh::{Mesh, Tree};

/// The faces of a cavity that liquid keeps away from: all but a bowl's open top.
pub(in crate::liquid) struct Walls {
    mesh: Mesh,
    tree: Tree,
}

impl Walls {
    pub(in crate::liquid) fn new(mesh: Mesh) -> Self {
        Walls { tree: mesh.tree(), mesh }
    }

    /// The way from a point to the closest wall.
    fn offset(&self, point: Vec3) -> Vec3 {
        self.mesh.closest_point(&self.tree, point).map_or(Vec3::INFINITY, |closest| closest.position - point)
    }

    /// Whether a point lies inside, and at least `gap` from every wall.
    pub(in crate::liquid) fn leave_room_at(&self, point: Vec3, gap: f32) -> bool {
        self.mesh.closest_point(&self.tree, point).is_some_and(|closest| {
            let [a, b, c] = self.mesh.corners(self.mesh.triangles[closest.triangle]);
            let offset = closest.position - point;
            // Beside a sharp edge the side cannot be told from one face, so only a point squarely before it counts.
            offset.length() >= gap && offset.normalize_or_zero().dot((b - a).cross(c - a).normalize_or_zero()) > -0.5
        })
    }

    /// The points of a closed `cavity` that are at least `gap` from its walls, as a closed mesh.
    pub(in crate::liquid) fn erode(&self, cavity: &Mesh, gap: f32) -> Option<Mesh> {
        let (grid, inside) = Space::inside(cavity)?;
        let nodes: Vec<usize> =
            inside.into_par_iter().filter(|&node| self.offset(grid.position(node)).length() > gap).collect();
        let exit = |from: usize, way: Way| {
            const HALVINGS: i32 = 8;
            let through = grid.first_hit(from, way);
            let has_room = |distance: f32| self.offset(grid.point(from, way, distance)).length() > gap;
            if let Some(top) = through.filter(|hit| has_room(hit.distance)) {
                return top;
            }
            let mut distance = 0.0;
            for halving in 1..=HALVINGS {
                let farther = distance + through.map_or(1.0, |hit| hit.distance) * 0.5f32.powi(halving);
                if has_room(farther) {
                    distance = farther;
                }
            }
            let to_wall = self.offset(grid.point(from, way, distance));
            Hit { distance, normal: (to_wall * grid.cell()).normalize_or(way.step().as_vec3()), triangle: None }
        };
        let mut mesh = contour(&nodes, exit);
        mesh.transform(grid.model_from_grid);
        (!nodes.is_empty()).then_some(mesh)
    }
}
