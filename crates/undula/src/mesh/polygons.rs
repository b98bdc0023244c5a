//! Strips, fans and polygons as triangles.

use glam::Vec3;

/// The triangles of a strip, all wound as its first.
pub fn strip_triangles(strip: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    strip.windows(3).enumerate().map(|(i, corners)| [corners[0], corners[1 + i % 2], corners[2 - i % 2]])
}

/// The triangles of a fan around its first vertex.
pub fn fan_triangles(fan: &[u32]) -> impl Iterator<Item = [u32; 3]> + Clone {
    fan.windows(2).skip(1).map(|edge| [fan[0], edge[0], edge[1]])
}

/// The triangles of a polygon that lies square to `normal`, facing that way. It may be concave; holes are the runs of
/// `corners` from each of `hole_starts` on.
pub fn ear_triangles(
    corners: &[u32],
    hole_starts: &[usize],
    positions: &[Vec3],
    normal: Vec3,
) -> Option<Vec<[u32; 3]>> {
    let (u, at) = (normal.any_orthonormal_vector(), |corner: u32| positions[corner as usize].as_dvec3());
    let flat: Vec<f64> =
        corners.iter().flat_map(|&corner| [u, normal.cross(u)].map(|axis| at(corner).dot(axis.as_dvec3()))).collect();
    let ears = earcutr::earcut(&flat, hole_starts, 2).ok()?;
    let ears = ears.as_chunks().0.iter().map(|ear: &[usize; 3]| ear.map(|i| corners[i]));
    let area = |[a, b, c]: [u32; 3]| (at(b) - at(a)).cross(at(c) - at(a)).dot(normal.as_dvec3());
    let is_reversed = ears.clone().map(area).sum::<f64>() < 0.0;
    Some(ears.map(|[a, b, c]| if is_reversed { [a, c, b] } else { [a, b, c] }).collect())
}
