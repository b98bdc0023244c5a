//! How open each point of a surface is toward one direction.
//!
//! Each triangle looks for the points in its shadow. The other way round, a ray would have to try every long, thin
//! triangle of a fan, because all their boxes overlap.

use glam::{Mat3, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::Part;
use super::surface::Whole;
use crate::Bounds;

/// The tangent of the half angle over which shelter is blurred.
const SPREAD: f32 = 0.15;
/// One along the direction, and the rest around it.
const RAYS: usize = 7;
/// How far above the surface rays start, as a share of the object's size.
const CLEARANCE: f32 = 2e-3;
/// Triangles count as this much larger, as a share of their size, so that no ray slips between two.
const OVERLAP: f32 = 1e-4;
const LEAF_POINTS: usize = 8;

/// For each vertex of each part, what [`Field::Exposure`](super::Field::Exposure) gives, for any direction.
pub fn exposure_of_parts(parts: &[Part], direction: Vec3) -> Vec<Vec<f32>> {
    let whole = Whole::new(parts);
    let at_points = exposure(&whole, direction.normalize_or(Vec3::Y));
    let mut at_vertices = whole.weld.ids.iter().map(|&point| at_points[point as usize]);
    parts.iter().map(|part| at_vertices.by_ref().take(part.mesh.positions.len()).collect()).collect()
}

/// For each point, the share of a narrow cone of rays that leaves it freely.
pub(super) fn exposure(whole: &Whole, direction: Vec3) -> Vec<f32> {
    let points = &whole.weld.points;
    let bounds = Bounds::around(points.iter().copied());
    let clearance = bounds.size() * CLEARANCE;
    let (across, along) = direction.any_orthonormal_pair();

    let open_points = |ray: usize| {
        let spread = if ray == 0 { 0.0 } else { SPREAD };
        let turn = Vec2::from_angle(std::f32::consts::TAU * ray as f32 / (RAYS - 1) as f32) * spread;
        let up = (direction + across * turn.x + along * turn.y).normalize();
        let (x, y) = up.any_orthonormal_pair();
        // In these coordinates the rays run along +Z.
        let turn_upright = Mat3::from_cols(x, y, up).transpose();
        let upright: Vec<Vec3> = points.iter().map(|point| turn_upright * (point - bounds.center())).collect();
        let origin = |(point, lobes): (&Vec3, &[Vec3; 3])| {
            point + turn_upright * (lobes.iter().sum::<Vec3>() + direction) * clearance
        };
        let mut tree = PointTree::new(upright.iter().zip(&whole.lobes).map(origin));
        for triangle in &whole.triangles {
            let corners = triangle.map(|vertex| upright[whole.weld.ids[vertex as usize] as usize]);
            if let Some(shadow) = Shadow::of(corners) {
                tree.shade(&shadow, 0, 0..points.len());
            }
        }
        tree.points
    };
    let mut exposure = vec![0.0; points.len()];
    let results: Vec<Vec<Point>> = (0..RAYS).into_par_iter().map(open_points).collect();
    for point in results.iter().flatten().filter(|point| point.is_open) {
        exposure[point.index as usize] += 1.0;
    }
    exposure.into_iter().map(|rays| rays / RAYS as f32).collect()
}

/// The space under a triangle.
struct Shadow {
    bounds: Bounds,
    corner: Vec3,
    /// Each plane's inward normal and offset, for positions measured from `corner`: three sides, then the top.
    planes: [(Vec3, f32); 4],
}

impl Shadow {
    /// `None` for a triangle that is seen on edge.
    fn of([a, b, c]: [Vec3; 3]) -> Option<Self> {
        let normal = (b - a).cross(c - a);
        if !normal.z.is_normal() {
            return None;
        }
        // The three sides give the barycentric coordinates.
        let toward_b = (-(c - a).xy().perp() / normal.z).extend(0.0);
        let toward_c = ((b - a).xy().perp() / normal.z).extend(0.0);
        let planes = [
            (toward_b, OVERLAP),
            (toward_c, OVERLAP),
            (-toward_b - toward_c, 1.0 + OVERLAP),
            (-normal * normal.z.signum(), 0.0),
        ];
        let bounds = Bounds::around([a, b, c]);
        Some(Shadow { bounds: bounds.grown(bounds.size() * 2.0 * OVERLAP), corner: a, planes })
    }

    /// True for every box that it reaches into, and exact for a box that is a point.
    fn may_reach(&self, bounds: Bounds) -> bool {
        let overlaps = bounds.min.cmple(self.bounds.max).all() && bounds.max.xy().cmpge(self.bounds.min.xy()).all();
        let center = bounds.center() - self.corner;
        let half = bounds.extent() * 0.5;
        overlaps
            && self.planes.iter().all(|(normal, offset)| normal.dot(center) + normal.abs().dot(half) + offset >= 0.0)
    }
}

struct Point {
    position: Vec3,
    index: u32,
    is_open: bool,
}

/// A balanced k-d tree: node `i` has the children `2i + 1` and `2i + 2`, which halve its points.
struct PointTree {
    points: Vec<Point>,
    /// Each node's box, or `None` once all its points are in shadow.
    nodes: Vec<Option<Bounds>>,
}

impl PointTree {
    fn new(positions: impl Iterator<Item = Vec3>) -> Self {
        let mut points: Vec<Point> =
            positions.zip(0..).map(|(position, index)| Point { position, index, is_open: true }).collect();
        let mut nodes = vec![None; 2 * points.len().div_ceil(LEAF_POINTS).next_power_of_two()];
        split(&mut points, 0, &mut nodes);
        PointTree { points, nodes }
    }

    /// Closes the points in a shadow, among those of `node`, which are `range`.
    fn shade(&mut self, shadow: &Shadow, node: usize, range: std::ops::Range<usize>) {
        if !self.nodes[node].is_some_and(|bounds| shadow.may_reach(bounds)) {
            return;
        }
        let mut has_open_point = false;
        if range.len() <= LEAF_POINTS {
            for point in &mut self.points[range] {
                point.is_open = point.is_open && !shadow.may_reach(Bounds::point(point.position));
                has_open_point |= point.is_open;
            }
        } else {
            let middle = range.start + range.len() / 2;
            self.shade(shadow, 2 * node + 1, range.start..middle);
            self.shade(shadow, 2 * node + 2, middle..range.end);
            has_open_point = self.nodes[2 * node + 1].is_some() || self.nodes[2 * node + 2].is_some();
        }
        if !has_open_point {
            self.nodes[node] = None;
        }
    }
}

fn split(points: &mut [Point], node: usize, nodes: &mut [Option<Bounds>]) {
    let bounds = Bounds::around(points.iter().map(|point| point.position));
    nodes[node] = Some(bounds);
    if points.len() > LEAF_POINTS {
        let axis = bounds.extent().max_position();
        let middle = points.len() / 2;
        points.select_nth_unstable_by(middle, |a, b| a.position[axis].total_cmp(&b.position[axis]));
        let (low, high) = points.split_at_mut(middle);
        split(low, 2 * node + 1, nodes);
        split(high, 2 * node + 2, nodes);
    }
}
