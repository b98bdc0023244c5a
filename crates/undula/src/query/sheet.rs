//! Finds the triangle at a point of a flat mesh, in constant time.

use glam::{Affine2, Mat2, UVec2, Vec2, Vec3, Vec3Swizzles};

use crate::Bounds;
use crate::mesh::{Buckets, Mesh};
use crate::mirror::Pane;

/// How far outside a triangle a point may lie, as a share of its size, and still count as inside.
pub(super) const SLACK: f32 = 1e-4;

#[derive(Debug)]
pub(super) struct Sheet {
    /// A point of the mesh is `origin + axes[0] · u + axes[1] · v`, where (u, v) counts cells.
    pub(super) origin: Vec3,
    pub(super) axes: [Vec3; 2],
    pub(super) bounds: Bounds,
    cells: UVec2,
    /// Where each cell's entries start.
    starts: Vec<u32>,
    entries: Vec<Entry>,
}

/// All that a query needs of a triangle, in one place: on a large mesh its time goes on waiting for memory.
#[derive(Debug)]
pub(super) struct Entry {
    pub(super) triangle: u32,
    pub(super) vertices: [u32; 3],
    /// From (u, v) to the shares of its second and third corners.
    to_shares: [f32; 6],
}

impl Entry {
    /// The point where the second and third corners have these shares.
    pub(super) fn point(&self, shares: Vec2) -> Vec2 {
        Affine2::from_cols_array(&self.to_shares).inverse().transform_point2(shares)
    }
}

/// From a plane to the shares of a triangle's second and third corners.
fn to_shares([a, b, c]: [Vec2; 3]) -> Affine2 {
    Affine2::from_mat2_translation(Mat2::from_cols(b - a, c - a), a).inverse()
}

pub(super) fn weights(shares: Vec2) -> Vec3 {
    Vec3::new(1.0 - shares.x - shares.y, shares.x, shares.y)
}

impl Sheet {
    pub(super) fn of(mesh: &Mesh) -> Option<Self> {
        let pane = Pane::of(mesh).ok()?;
        let [along, across] = pane.axes();
        let flat = |point: Vec3| Vec3::new((point - pane.center).dot(along), (point - pane.center).dot(across), 0.0);
        let bounds = Bounds::around(pane.corners().map(flat));
        let mut side = (bounds.extent().xy().element_product() * 2.0 / mesh.triangles.len() as f32).sqrt();
        side = side.max(bounds.size() / 8192.0);
        loop {
            let cells = (bounds.extent().xy() / side).round().max(Vec2::ONE);
            let size = bounds.extent().xy() / cells;
            let corners = |&triangle| mesh.corners(triangle).map(|corner| (flat(corner) - bounds.min).xy() / size);
            let covered = |triangle| {
                let [a, b, c] = corners(triangle);
                let ends = [a.min(b).min(c) + 10.0 * SLACK, a.max(b).max(c) - 10.0 * SLACK];
                let [low, high] = ends.map(|end| end.min(cells - 1.0).as_uvec2());
                (low, high.max(low))
            };
            // Long, thin triangles cover many cells each.
            let total: u64 = mesh
                .triangles
                .iter()
                .map(covered)
                .map(|(low, high)| (high - low + 1).as_u64vec2().element_product())
                .sum();
            if total > 8 * mesh.triangles.len() as u64 {
                side *= 2.0;
                continue;
            }
            let width = cells.x as u32;
            let listed = (0..).zip(&mesh.triangles).flat_map(|(index, triangle)| {
                let (low, high) = covered(triangle);
                (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| (y * width + x, index)))
            });
            let (places, triangles): (Vec<u32>, Vec<u32>) = listed.unzip();
            let (starts, order) =
                Buckets::new(cells.as_uvec2().element_product() as usize, places.into_iter()).into_parts();
            let entry = |triangle: u32| {
                let vertices = &mesh.triangles[triangle as usize];
                Entry { triangle, vertices: *vertices, to_shares: to_shares(corners(vertices)).to_cols_array() }
            };
            return Some(Sheet {
                origin: pane.center + along * bounds.min.x + across * bounds.min.y,
                axes: [along * size.x, across * size.y],
                bounds: mesh.bounds(),
                cells: cells.as_uvec2(),
                starts,
                entries: order.into_iter().map(|place| entry(triangles[place as usize])).collect(),
            });
        }
    }

    /// The triangle that holds a point.
    #[inline]
    pub(super) fn find(&self, point: Vec2) -> Option<&Entry> {
        let cell = point.as_uvec2().min(self.cells - 1);
        let cell = (cell.y * self.cells.x + cell.x) as usize;
        self.entries[self.starts[cell] as usize..self.starts[cell + 1] as usize].iter().find(|entry| {
            let shares = Affine2::from_cols_array(&entry.to_shares).transform_point2(point);
            weights(shares).cmpge(Vec3::splat(-20.0 * SLACK)).all()
        })
    }
}
