//! Finds the vertices that lie at one position.

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use crate::Bounds;

/// Points this close, as a share of the whole's size, are one: seams made with sines differ by rounding.
const TOLERANCE: f32 = 1e-6;
/// A grid cell's side, in tolerances. Most points are then far enough from its walls to need one look-up.
const CELL: f32 = 32.0;
const NONE: u32 = u32::MAX;

pub(crate) struct Weld {
    /// For each vertex, its place in `points`.
    pub(crate) ids: Vec<u32>,
    /// The distinct positions, each as it first occurs.
    pub(crate) points: Vec<Vec3>,
}

impl Weld {
    pub(crate) fn new(positions: &[Vec3]) -> Self {
        let bounds = Bounds::around(positions.iter().copied());
        let rounding = bounds.min.abs().max(bounds.max.abs()).max_element() * f32::EPSILON;
        let tolerance = (bounds.size() * TOLERANCE).max(rounding).max(f32::MIN_POSITIVE);
        // An odd shift keeps flat meshes and round coordinates away from the cells' walls.
        let cell_of = |point: Vec3| ((point - bounds.min) / (CELL * tolerance) + 0.437).as_ivec3();
        let mut newest_in_cell = FxHashMap::<IVec3, u32>::with_capacity_and_hasher(positions.len(), Default::default());
        let (mut points, mut older) = (Vec::<Vec3>::new(), Vec::<u32>::new());
        let weld = |&position: &Vec3| {
            let (low, high) = (cell_of(position - tolerance), cell_of(position + tolerance));
            let cells = (low.x..=high.x)
                .flat_map(|x| (low.y..=high.y).flat_map(move |y| (low.z..=high.z).map(move |z| IVec3::new(x, y, z))));
            let chain = |cell| {
                std::iter::successors(newest_in_cell.get(&cell).copied(), |&id| {
                    Some(older[id as usize]).filter(|&id| id != NONE)
                })
            };
            let found = cells.flat_map(chain).find(|&id| points[id as usize].abs_diff_eq(position, tolerance));
            found.unwrap_or_else(|| {
                let id = points.len() as u32;
                points.push(position);
                older.push(newest_in_cell.insert(cell_of(position), id).unwrap_or(NONE));
                id
            })
        };
        Weld { ids: positions.iter().map(weld).collect(), points }
    }
}
