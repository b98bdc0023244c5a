//! Cuts polygons, concave ones too, into triangles.

use glam::Vec3;

/// Appends triangles that wind as the polygon does. Corners that are out of range are left for validation to find.
pub(super) fn triangulate(corners: &[u32], positions: &[Vec3], triangles: &mut Vec<[u32; 3]>) {
    let fan = undula::mesh::fan_triangles(corners);
    if corners.len() <= 3
        || !corners.iter().all(|&corner| positions.get(corner as usize).is_some_and(|p| p.is_finite()))
    {
        return triangles.extend(fan);
    }
    let area = |triangle: [u32; 3]| {
        let [a, b, c] = triangle.map(|corner| positions[corner as usize]);
        (b - a).cross(c - a)
    };
    let normal = fan.clone().map(area).sum::<Vec3>().normalize_or(Vec3::Y);
    if fan.clone().all(|triangle| area(triangle).dot(normal) > 0.0) {
        return triangles.extend(fan);
    }
    triangles.extend(undula::mesh::ear_triangles(corners, &[], positions, normal).unwrap_or_else(|| fan.collect()));
}
