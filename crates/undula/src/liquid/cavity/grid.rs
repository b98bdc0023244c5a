//! A lattice over a model, in which each edge knows whether the surface crosses it.
//!
//! Asking only "is this edge blocked?" needs no clean mesh: thin shells, overlaps and doubled faces all block.

use glam::{Affine3A, IVec3, Vec3};
use rustc_hash::FxHashMap;

use crate::mesh::Mesh;

/// Nodes along each axis.
pub(in crate::liquid) const SIDE: i32 = 48;
pub(in crate::liquid) const NODES: usize = (SIDE * SIDE * SIDE) as usize;
/// Triangles count as at least this much larger, in cells, which seals hairline cracks and settles ties.
pub(in crate::liquid) const HAIRLINE: f32 = 2e-3;

/// One of the six ways from a node to a neighbour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::liquid) struct Way {
    pub(in crate::liquid) axis: usize,
    pub(in crate::liquid) sign: i32,
}

impl Way {
    /// Up comes first.
    pub(in crate::liquid) const ALL: [Way; 6] =
        [Way::new(1, 1), Way::new(2, 1), Way::new(0, 1), Way::new(1, -1), Way::new(2, -1), Way::new(0, -1)];

    pub(in crate::liquid) const fn new(axis: usize, sign: i32) -> Self {
        Way { axis, sign }
    }

    pub(in crate::liquid) fn step(self) -> IVec3 {
        IVec3::AXES[self.axis] * self.sign
    }

    pub(in crate::liquid) fn reversed(self) -> Self {
        Way::new(self.axis, -self.sign)
    }

    fn bit(self) -> u8 {
        1 << (2 * self.axis + usize::from(self.sign < 0))
    }
}

pub(in crate::liquid) fn index(node: IVec3) -> usize {
    (node.x + SIDE * (node.y + SIDE * node.z)) as usize
}

pub(in crate::liquid) fn node(index: usize) -> IVec3 {
    IVec3::new(index as i32 % SIDE, index as i32 / SIDE % SIDE, index as i32 / (SIDE * SIDE))
}

/// Where the surface crosses an edge.
#[derive(Clone, Copy)]
pub(in crate::liquid) struct Hit {
    /// From the node that it is seen from, in cells.
    pub(in crate::liquid) distance: f32,
    /// In the grid's space.
    pub(in crate::liquid) normal: Vec3,
    /// Its place among the mesh's, unless the edge leads into open air.
    pub(in crate::liquid) triangle: Option<u32>,
}

impl Hit {
    /// The end of a cavity where there is no surface.
    pub(in crate::liquid) fn open(way: Way, distance: f32) -> Self {
        Hit { distance, normal: way.step().as_vec3(), triangle: None }
    }
}

/// For each node, whether it is among `nodes`.
pub(in crate::liquid) fn members(nodes: &[usize]) -> Vec<bool> {
    let mut is_member = vec![false; NODES];
    for &node in nodes {
        is_member[node] = true;
    }
    is_member
}

pub(in crate::liquid) struct Grid {
    pub(in crate::liquid) model_from_grid: Affine3A,
    /// In the grid's space, where nodes lie at whole numbers.
    pub(in crate::liquid) triangles: Vec<[Vec3; 3]>,
    /// How much larger they count as, in cells.
    pub(in crate::liquid) slack: f32,
    /// For each node, a bit for each way that is blocked or leads off the grid.
    closed: Vec<u8>,
    /// The first hit on each blocked way.
    hits: FxHashMap<(u32, u8), Hit>,
}

impl Grid {
    /// `None` for a flat mesh. The outermost nodes lie outside the mesh.
    pub(in crate::liquid) fn new(mesh: &Mesh, slack: f32) -> Option<Self> {
        let bounds = mesh.bounds();
        let cell =
            Some(bounds.extent() / (SIDE - 2) as f32).filter(|cell| cell.min_element() > 1e-5 * cell.max_element())?;
        // Uneven margins keep nodes off the planes and diagonals of symmetric models.
        let model_from_grid =
            Affine3A::from_translation(bounds.min - cell * Vec3::new(0.413, 0.529, 0.467)) * Affine3A::from_scale(cell);
        let in_grid = |corner: Vec3| (corner - Vec3::from(model_from_grid.translation)) / cell;
        let triangles: Vec<_> = mesh.triangles.iter().map(|&triangle| mesh.corners(triangle).map(in_grid)).collect();
        Some(Grid::across(model_from_grid, triangles, slack))
    }

    /// The same nodes, with only the triangles whose places are `kept`.
    pub(in crate::liquid) fn with_only(&self, kept: impl Fn(usize) -> bool) -> Self {
        let triangles = (0..self.triangles.len()).filter(|&place| kept(place)).map(|place| self.triangles[place]);
        Grid::across(self.model_from_grid, triangles.collect(), self.slack)
    }

    fn across(model_from_grid: Affine3A, triangles: Vec<[Vec3; 3]>, slack: f32) -> Self {
        let mut closed = vec![0; NODES];
        let mut hits = FxHashMap::<(u32, u8), Hit>::default();
        for way in Way::ALL {
            let face = |i: i32| {
                std::array::from_fn(|axis| {
                    [if way.sign > 0 { SIDE - 1 } else { 0 }, i % SIDE, i / SIDE][(axis + 3 - way.axis) % 3]
                })
            };
            (0..SIDE * SIDE).for_each(|i| closed[index(IVec3::from_array(face(i)))] |= way.bit());
        }
        for (triangle, &[a, b, c]) in (0..).zip(&triangles) {
            let normal = (b - a).cross(c - a).normalize_or_zero();
            crossings([a, b, c], [IVec3::ZERO, IVec3::splat(SIDE - 1)], slack, |from, way, distance| {
                closed[index(from)] |= way.bit();
                let new = Hit { distance, normal, triangle: Some(triangle) };
                let hit = hits.entry((index(from) as u32, way.bit())).or_insert(new);
                if distance < hit.distance {
                    *hit = new;
                }
            });
        }
        Grid { model_from_grid, triangles, slack, closed, hits }
    }

    /// A cell's sides, in the model's units.
    pub(in crate::liquid) fn cell(&self) -> Vec3 {
        self.model_from_grid.transform_vector3(Vec3::ONE)
    }

    /// Where a node lies in the model.
    pub(in crate::liquid) fn position(&self, index: usize) -> Vec3 {
        self.model_from_grid.transform_point3(node(index).as_vec3())
    }

    /// The point of the model that lies `distance` cells along an edge.
    pub(in crate::liquid) fn point(&self, from: usize, way: Way, distance: f32) -> Vec3 {
        self.position(from) + way.step().as_vec3() * self.cell() * distance
    }

    /// The farthest hit on a way that does not lead off the grid.
    pub(in crate::liquid) fn last_hit(&self, from: usize, way: Way) -> Option<Hit> {
        self.first_hit(neighbour(from, way), way.reversed()).map(|hit| Hit { distance: 1.0 - hit.distance, ..hit })
    }

    pub(in crate::liquid) fn first_hit(&self, from: usize, way: Way) -> Option<Hit> {
        (self.closed[from] & way.bit() != 0).then(|| self.hits.get(&(from as u32, way.bit())).copied()).flatten()
    }

    /// The neighbours that no surface separates from a node, and the ways to them.
    pub(in crate::liquid) fn open_neighbours(&self, from: usize) -> impl Iterator<Item = (usize, Way)> {
        let closed = self.closed[from];
        Way::ALL.into_iter().filter(move |way| closed & way.bit() == 0).map(move |way| (neighbour(from, way), way))
    }
}

/// The next node, for one that is not on that side of the grid.
pub(in crate::liquid) fn neighbour(from: usize, way: Way) -> usize {
    from.wrapping_add_signed((way.sign * SIDE.pow(way.axis as u32)) as isize)
}

/// Visits each edge between nodes within `low..=high` that a triangle crosses, once from each end.
pub(in crate::liquid) fn crossings(
    [a, b, c]: [Vec3; 3],
    [low, high]: [IVec3; 2],
    slack: f32,
    mut visit: impl FnMut(IVec3, Way, f32),
) {
    let (least, most, normal) = (a.min(b).min(c), a.max(b).max(c), (b - a).cross(c - a));
    let (first, last) = ((least - slack).ceil().as_ivec3().max(low), (most + slack).floor().as_ivec3().min(high));
    for axis in (0..3).filter(|&axis| normal[axis] != 0.0) {
        let (u, v) = ((axis + 1) % 3, (axis + 2) % 3);
        let flat = |point: Vec3| glam::Vec2::new(point[u], point[v]);
        let sides = [(a, b), (b, c), (c, a)]
            .map(|(from, to)| (flat(from), flat(to - from).normalize_or_zero().perp() * normal[axis].signum()));
        for (i, j) in (first[u]..=last[u]).flat_map(|i| (first[v]..=last[v]).map(move |j| (i, j))) {
            let line = glam::Vec2::new(i as f32, j as f32);
            if sides.iter().all(|&(from, inward)| (line - from).dot(inward) >= -slack) {
                let along =
                    (a[axis] - (line - flat(a)).dot(flat(normal)) / normal[axis]).clamp(least[axis], most[axis]);
                // A hit on a node blocks the edges on both of its sides.
                for k in ((along - HAIRLINE).floor() as i32).max(low[axis])
                    ..=((along + HAIRLINE).floor() as i32).min(high[axis] - 1)
                {
                    let (mut from, way) = (IVec3::ZERO, Way::new(axis, 1));
                    (from[axis], from[u], from[v]) = (k, i, j);
                    visit(from, way, along - k as f32);
                    visit(from + way.step(), way.reversed(), (k + 1) as f32 - along);
                }
            }
        }
    }
}
