//! Mends smooth normals that would make a lens of a straight wall.
//!
//! A wall that is one row of long faces takes its normals from the rim and the base, which lean. On an opaque model
//! that hardly shows. Weighted by area, the long faces decide.

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::mesh::{Mesh, Weld};

/// The cosine of the angle by which a normal may differ from the weighted one and still be kept.
const CLOSE_ENOUGH: f32 = 0.99;
/// A model is mended only if at least this share of its area has a corner that differs by more.
const LEAST_SHARE: f32 = 0.2;
/// Normals count as the same if they agree to one part in this many.
const NORMAL_STEPS: f32 = 100.0;

/// Returns whether it has changed anything. Sharp edges stay sharp.
pub(super) fn mend(mesh: &mut Mesh) -> bool {
    let weld = Weld::new(&mesh.positions);
    let group = |vertex: usize| (weld.ids[vertex], (mesh.normals[vertex] * NORMAL_STEPS).round().as_ivec3());
    let mut sums = FxHashMap::<_, Vec3>::default();
    let mut areas = Vec::new();
    for &triangle in &mesh.triangles {
        let corners = mesh.corners(triangle);
        let face = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
        areas.push(face.length());
        for (i, vertex) in triangle.into_iter().enumerate() {
            // By angle too, so that it does not matter which way a quad is split.
            let [to_next, to_last] = [1, 2].map(|step| (corners[(i + step) % 3] - corners[i]).normalize_or_zero());
            *sums.entry(group(vertex as usize)).or_default() += face * to_next.dot(to_last).clamp(-1.0, 1.0).acos();
        }
    }
    let mut mended = Vec::new();
    for (vertex, &own) in mesh.normals.iter().enumerate() {
        let weighted = sums.get(&group(vertex)).map_or(own, |sum| sum.normalize_or(own));
        mended.push(if weighted.dot(own).abs() < CLOSE_ENOUGH { weighted * weighted.dot(own).signum() } else { own });
    }
    let mut changed_area = 0.0;
    for (triangle, area) in mesh.triangles.iter().zip(&areas) {
        if triangle.iter().any(|&vertex| mended[vertex as usize] != mesh.normals[vertex as usize]) {
            changed_area += area;
        }
    }
    let is_worthwhile = changed_area > LEAST_SHARE * areas.iter().sum::<f32>();
    if is_worthwhile {
        mesh.normals = mended;
    }
    is_worthwhile
}
