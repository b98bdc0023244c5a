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
    let (u, v) = normal.any_orthonormal_pair();
    let flat: Vec<f64> = corners
        .iter()
        .flat_map(|&corner| [u, v].map(|axis| positions[corner as usize].as_dvec3().dot(axis.as_dvec3())))
        .collect();
    match earcutr::earcut(&flat, &[], 2) {
        Ok(ears) => triangles.extend(ears.as_chunks().0.iter().map(|ear: &[usize; 3]| {
            let [a, b, c] = ear.map(|i| corners[i]);
            if area([a, b, c]).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] }
        })),
        Err(_) => triangles.extend(fan),
    }
}
