//! Finds the space in a model that holds liquid, as one closed mesh.

mod contour;
mod erode;
mod flood;
pub(super) mod grid;
mod holes;
mod model;
mod space;

use glam::Vec3;
use optimesh::simplifier::{SimplifyTarget, VertexData, simplify};
use optimesh::vfetchoptimizer::optimize_vertex_fetch;
use rustc_hash::FxHashSet;

use contour::contour;
pub(super) use erode::Walls;
pub(super) use model::Model;
pub(super) use space::{Kind, Space};

use crate::mesh::Mesh;

/// A model's own surface is used as it is up to this many triangles.
const MOST_TRIANGLES: usize = 6000;

/// A cavity, in its model's space.
pub(super) struct Found {
    /// Positions and triangles that face outward.
    pub(super) mesh: Mesh,
    /// Its volume, before any triangles were dropped.
    pub(super) volume: f64,
    /// The unit direction that a bowl opens toward.
    pub(super) opening: Option<Vec3>,
}

impl Found {
    pub(super) fn of(space: &Space) -> Self {
        let model = &space.model.mesh;
        let counted_volume = space.nodes.len() as f64 * f64::from(space.grid.cell().element_product());
        let is_whole_model = space.kind == Kind::Inside
            && is_one_clean_shell(model)
            && (model.volume().abs() / counted_volume - 1.0).abs() < 0.2;
        let mut mesh = if is_whole_model {
            model.clone()
        } else {
            let mut mesh = contour(&space.nodes, |from, way| space.exit(from, way));
            mesh.transform(space.grid.model_from_grid);
            mesh
        };
        if mesh.volume() < 0.0 {
            mesh.flip_winding();
        }
        let volume = mesh.volume();
        if mesh.triangles.len() > MOST_TRIANGLES || mesh.triangles.len() != model.triangles.len() {
            mesh = simplified(&mesh, model.triangles.len());
        }
        Found { mesh, volume, opening: space.opening().map(|way| way.step().as_vec3()) }
    }
}

/// Whether the mesh is in one piece, with each edge walked exactly once each way.
fn is_one_clean_shell(mesh: &Mesh) -> bool {
    let edges = || mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
    let distinct: FxHashSet<(u32, u32)> = edges().collect();
    if distinct.len() != 3 * mesh.triangles.len() || !edges().all(|(a, b)| distinct.contains(&(b, a))) {
        return false;
    }
    let mut leaders: Vec<u32> = (0..mesh.positions.len() as u32).collect();
    let leader = |leaders: &mut [u32], mut vertex: u32| {
        while leaders[vertex as usize] != vertex {
            leaders[vertex as usize] = leaders[leaders[vertex as usize] as usize];
            vertex = leaders[vertex as usize];
        }
        vertex
    };
    for (a, b) in edges() {
        let (a, b) = (leader(&mut leaders, a), leader(&mut leaders, b));
        leaders[a.max(b) as usize] = a.min(b);
    }
    let first = leader(&mut leaders, mesh.triangles[0][0]);
    edges().all(|(a, _)| leader(&mut leaders, a) == first)
}

/// No more triangles than the model has, as far as the shape allows, so that liquid costs no more to draw than its vessel.
pub(super) fn simplified(mesh: &Mesh, triangles: usize) -> Mesh {
    let triangles = triangles.clamp(200, MOST_TRIANGLES);
    const LARGEST_ERROR: f32 = 2e-3;
    let (all, stride) = (mesh.triangles.as_flattened(), size_of::<Vec3>());
    let vertices = VertexData { positions: bytemuck::cast_slice(&mesh.positions), count: mesh.positions.len(), stride };
    let target =
        SimplifyTarget { target_index_count: all.len().min(3 * triangles), target_error: LARGEST_ERROR, options: 0 };
    let (mut indices, mut positions) = (all.to_vec(), mesh.positions.clone());
    let (count, _) = simplify(&mut indices, all, &vertices, &target);
    indices.truncate(count);
    let count = optimize_vertex_fetch(
        bytemuck::cast_slice_mut(&mut positions),
        &mut indices,
        bytemuck::cast_slice(&mesh.positions),
        stride,
    );
    positions.truncate(count);
    Mesh { positions, triangles: indices.as_chunks().0.to_vec(), ..Mesh::default() }
}
