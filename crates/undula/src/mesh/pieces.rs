//! The connected pieces of a mesh, and which of them show their back faces.

use glam::DVec3;

use super::{Mesh, Weld};

/// A closed surface faces no way on the whole. Above this share of its area, rounding does not explain it.
const OPEN_SHARE: f64 = 0.02;
/// A hemisphere faces one way with half of its area, and a flat sheet with all of it.
const SHEET_SHARE: f64 = 0.4;

/// How much of a connected piece's back can be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Openness {
    /// None, or next to none.
    Closed,
    /// Some, through an opening.
    Open,
    /// About as much as of its front, as with a leaf or a bowl with no thickness.
    Sheet,
}

impl Mesh {
    /// For each vertex, the openness of the piece that it belongs to.
    pub fn openness(&self) -> Vec<Openness> {
        let weld = Weld::new(&self.positions);
        // A union-find over the points.
        let mut parents: Vec<u32> = (0..weld.points.len() as u32).collect();
        for triangle in &self.triangles {
            let first = root(&mut parents, weld.ids[triangle[0] as usize]);
            for &vertex in &triangle[1..] {
                let other = root(&mut parents, weld.ids[vertex as usize]);
                parents[other] = first as u32;
            }
        }
        let mut facing = vec![DVec3::ZERO; parents.len()];
        let mut areas = vec![0.0; parents.len()];
        for &triangle in &self.triangles {
            let [a, b, c] = self.corners(triangle).map(|corner| corner.as_dvec3());
            let piece = root(&mut parents, weld.ids[triangle[0] as usize]);
            let area = (b - a).cross(c - a);
            facing[piece] += area;
            areas[piece] += area.length();
        }
        let openness = |&point: &u32| {
            let piece = root(&mut parents, point);
            match facing[piece].length() / areas[piece] {
                share if share > SHEET_SHARE => Openness::Sheet,
                share if share > OPEN_SHARE => Openness::Open,
                _ => Openness::Closed,
            }
        };
        weld.ids.iter().map(openness).collect()
    }
}

fn root(parents: &mut [u32], point: u32) -> usize {
    let mut point = point as usize;
    while parents[point] as usize != point {
        // Halving the path keeps later searches short.
        parents[point] = parents[parents[point] as usize];
        point = parents[point] as usize;
    }
    point
}
