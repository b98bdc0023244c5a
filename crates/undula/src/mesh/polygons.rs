//! Strips, fans and polygons as triangles.

use std::collections::BTreeSet;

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

/// Appends the n − 2 triangles of a polygon, which may be concave or twisted. They wind as it does.
///
/// Corners that are out of range are left for [validation](super::Mesh::validate) to find.
pub fn triangulate(corners: &[u32], positions: &[Vec3], triangles: &mut Vec<[u32; 3]>) {
    let fan = fan_triangles(corners);
    let is_usable = |&corner: &u32| positions.get(corner as usize).is_some_and(|position| position.is_finite());
    if corners.len() <= 3 || !corners.iter().all(is_usable) {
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
    // Corners go by their places in the polygon, which may pass through one vertex twice.
    let places: Vec<u32> = (0..corners.len() as u32).collect();
    let outline: Vec<Vec3> = corners.iter().map(|&corner| positions[corner as usize]).collect();
    let mut ears = ear_triangles(&places, &[], &outline, normal).unwrap_or_default();
    fill_gaps(corners.len(), &mut ears);
    if ears.len() == corners.len() - 2 {
        triangles.extend(ears.into_iter().map(|ear| ear.map(|place| corners[place as usize])));
    } else {
        triangles.extend(fan);
    }
}

/// Ear clipping passes over corners that lie in line, and over what crosses itself in projection. Either would leave a
/// hole in the mesh, so this adds a fan for each loop of edges that has no triangle.
fn fill_gaps(corner_count: usize, ears: &mut Vec<[u32; 3]>) {
    let count = corner_count as u32;
    let mut open: BTreeSet<(u32, u32)> = (0..count).map(|corner| (corner, (corner + 1) % count)).collect();
    for &[a, b, c] in ears.iter() {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            if !open.remove(&(from, to)) {
                open.insert((to, from));
            }
        }
    }
    let mut path = Vec::new();
    let mut is_on_path = vec![false; corner_count];
    loop {
        let next = match path.last() {
            Some(&at) => open.range((at, 0)..(at + 1, 0)).next_back(),
            None => open.first(),
        };
        let Some(&(from, to)) = next else { return };
        open.remove(&(from, to));
        if path.is_empty() {
            path.push(from);
            is_on_path[from as usize] = true;
        }
        if is_on_path[to as usize] {
            let start = path.iter().rposition(|&corner| corner == to).unwrap_or(0);
            ears.extend(fan_triangles(&path[start..]));
            let kept = if start == 0 { 0 } else { start + 1 };
            for corner in path.drain(kept..) {
                is_on_path[corner as usize] = false;
            }
        } else {
            path.push(to);
            is_on_path[to as usize] = true;
        }
    }
}
