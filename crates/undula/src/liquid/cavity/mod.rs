//! Finds the space in a model that holds liquid, as one closed mesh.

mod contour;
mod flood;
mod grid;

use glam::Vec3;
use optimesh::simplifier::{SimplifyTarget, VertexData, simplify};
use optimesh::vfetchoptimizer::optimize_vertex_fetch;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use contour::contour;
use flood::Drainage;
use grid::{Grid, Hit, NODES, Way, neighbour, node};

use super::Cavity;
use crate::mesh::Mesh;

/// A bowl or a hollow smaller than this share of the solid around it is a dimple or a flaw.
const LEAST_SHARE: f32 = 0.15;
/// Fewer nodes than this are a puddle in a fold, not a vessel.
const LEAST_NODES: usize = 100;
/// Up is +Y, unless the model holds this much more another way up.
const OTHER_WAY_UP: f32 = 1.25;
/// A model's own surface is used as it is up to this many triangles.
const MOST_TRIANGLES: usize = 6000;

pub(super) struct Found {
    /// Positions and triangles that face outward.
    pub(super) mesh: Mesh,
    /// Its volume, before any triangles were dropped.
    pub(super) volume: f64,
    /// The unit direction that a bowl opens toward.
    pub(super) opening: Option<Vec3>,
    /// Whether it is the model's outer surface, which leaves no room for a wall yet.
    pub(super) is_outer: bool,
}

/// `model` has one vertex for each position, and no collapsed triangles.
pub(super) fn find(model: Mesh, choice: Cavity) -> Option<Found> {
    let grid = Grid::new(&model)?;
    let mut drainages: Vec<Drainage> = Way::ALL.into_par_iter().map(|up| Drainage::new(&grid, up)).collect();
    let size = |way: usize| drainages[way].bowl.len() as f32 * if way == 0 { OTHER_WAY_UP } else { 1.0 };
    let drainage = drainages.swap_remove((0..drainages.len()).max_by(|&a, &b| size(a).total_cmp(&size(b)))?);
    let enclosed: Vec<usize> = (0..NODES).filter(|&node| drainage.is_enclosed(node)).collect();
    let hollow = if choice == Cavity::Auto { flood::hollow(&grid, &drainage) } else { Vec::new() };
    let counts = |nodes: &[usize], solid: usize| nodes.len() as f32 > LEAST_SHARE * solid as f32;
    let is_bowl = choice == Cavity::Bowl || (choice == Cavity::Auto && counts(&drainage.bowl, enclosed.len()));
    // An inside-out solid faces inward too, but has no second wall around it.
    let is_hollow = !is_bowl
        && counts(&hollow, enclosed.len() - hollow.len())
        && (enclosed.len() - hollow.len()) * 100 > hollow.len();
    let nodes = if is_bowl {
        &drainage.bowl
    } else if is_hollow {
        &hollow
    } else {
        &enclosed
    };
    if nodes.len() < LEAST_NODES {
        return None;
    }

    let is_outer = !is_bowl && !is_hollow;
    let counted_volume = nodes.len() as f64 * f64::from(grid.model_from_grid.matrix3.determinant());
    let mut mesh =
        if is_outer && is_one_clean_shell(&model) && (model.volume().abs() / counted_volume - 1.0).abs() < 0.2 {
            model.clone()
        } else {
            let brim = is_bowl.then(|| drainage.brim(&grid));
            let mut mesh =
                contour(nodes, |from, way| exit(&grid, from, way, is_outer, brim.filter(|_| way == drainage.up)));
            mesh.transform(grid.model_from_grid);
            mesh
        };
    if mesh.volume() < 0.0 {
        mesh.flip_winding();
    }
    let volume = mesh.volume();
    if mesh.triangles.len() > MOST_TRIANGLES || mesh.triangles.len() != model.triangles.len() {
        mesh = simplified(&mesh, model.triangles.len().clamp(200, MOST_TRIANGLES));
    }
    Some(Found { mesh, volume, opening: is_bowl.then(|| drainage.up.step().as_vec3()), is_outer })
}

/// The surface on a way out of the cavity: the innermost one, or for a solid the outermost, or the brim.
fn exit(grid: &Grid, from: usize, way: Way, is_outer: bool, brim: Option<f32>) -> Hit {
    let from_outside =
        || grid.first_hit(neighbour(from, way), way.reversed()).map(|hit| Hit { distance: 1.0 - hit.distance, ..hit });
    let wall = if is_outer { from_outside() } else { grid.first_hit(from, way) };
    let open = |distance| Hit { distance, normal: way.step().as_vec3() };
    let level = brim.map(|brim| open((brim - node(from)[way.axis] as f32).abs()));
    wall.into_iter().chain(level).min_by(|a, b| a.distance.total_cmp(&b.distance)).unwrap_or(open(0.5))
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
fn simplified(mesh: &Mesh, triangles: usize) -> Mesh {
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
