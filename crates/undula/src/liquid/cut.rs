//! The part of a closed mesh below a plane, closed again.

use glam::{DVec2, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Plane;
use crate::mesh::{Mesh, ear_triangles, fan_triangles};

/// `mesh` has one vertex for each position, and so has the result.
pub(super) fn below(mesh: &Mesh, plane: Plane) -> Mesh {
    // A vertex is never taken to be on the plane, so every cut is a clean crossing of an edge.
    let margin = mesh.bounds().size() * 1e-5;
    let height =
        |&position: &Vec3| Some(plane.height_of(position)).filter(|height| height.abs() > margin).unwrap_or(-margin);
    let heights: Vec<f32> = mesh.positions.iter().map(height).collect();
    let (mut out, mut numbers) = (Mesh::default(), FxHashMap::default());
    // A kept vertex is the pair of itself; a cut is the pair of its edge's ends, the lower first.
    let mut vertex = |low: u32, high: u32| {
        *numbers.entry((low, high)).or_insert_with(|| {
            let [from, to] = [low, high].map(|end| end as usize);
            let share = if low == high { 0.0 } else { heights[from] / (heights[from] - heights[to]) };
            out.positions.push(mesh.positions[from].lerp(mesh.positions[to], share));
            out.positions.len() as u32 - 1
        })
    };
    let mut triangles = Vec::new();
    for &[a, b, c] in &mesh.triangles {
        let mut corners = Vec::with_capacity(4);
        for (from, to) in [(a, b), (b, c), (c, a)] {
            match [from, to].map(|end| heights[end as usize] < 0.0) {
                [true, true] => corners.push(vertex(from, from)),
                [true, false] => corners.extend([vertex(from, from), vertex(from, to)]),
                [false, true] => corners.push(vertex(to, from)),
                [false, false] => {}
            }
        }
        triangles.extend(fan_triangles(&corners));
    }
    out.triangles = triangles;
    cap(&mut out, plane.normal);
    // Ear clipping passes over corners that lie on a straight line; these slivers join them in.
    out.triangles.extend(holes(&out.triangles).iter().flat_map(|hole| fan_triangles(hole)));
    out
}

/// The loops of open edges, each wound as a face that closes it.
pub(super) fn holes(triangles: &[[u32; 3]]) -> Vec<Vec<u32>> {
    let edges = || triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
    let all: FxHashSet<(u32, u32)> = edges().collect();
    let open: Vec<(u32, u32)> = edges().filter(|&(a, b)| !all.contains(&(b, a))).collect();
    let mut next = FxHashMap::<u32, Vec<u32>>::default();
    open.iter().for_each(|&(a, b)| next.entry(b).or_default().push(a));
    let walk = |&(_, start): &(u32, u32)| {
        let steps = std::iter::successors(Some(start), |at| next.get_mut(at)?.pop().filter(|&to| to != start));
        steps.collect::<Vec<u32>>()
    };
    open.iter().map(walk).filter(|hole| hole.len() > 2).collect()
}

/// Closes the flat holes. One that winds the other way is an island in the one around it.
fn cap(mesh: &mut Mesh, normal: Vec3) {
    let u = normal.any_orthonormal_vector();
    let flat = |&vertex: &u32| {
        DVec2::from([u, normal.cross(u)].map(|axis| mesh.positions[vertex as usize].as_dvec3().dot(axis.as_dvec3())))
    };
    let sides = |ring: &[u32]| ring.iter().map(flat).zip(ring.iter().cycle().skip(1).map(flat)).collect::<Vec<_>>();
    let area = |ring: &[u32]| sides(ring).iter().map(|(a, b)| a.perp_dot(*b)).sum::<f64>();
    let encloses = |ring: &[u32], p: DVec2| {
        sides(ring)
            .iter()
            .filter(|(a, b)| (a.y > p.y) != (b.y > p.y) && p.x < a.x + (b.x - a.x) * (p.y - a.y) / (b.y - a.y))
            .count()
            % 2
            == 1
    };
    let (mut outlines, mut islands): (Vec<_>, Vec<_>) =
        holes(&mesh.triangles).into_iter().partition(|ring| area(ring) > 0.0);
    outlines.sort_by(|a, b| area(a).total_cmp(&area(b)));
    let mut caps = Vec::new();
    for outline in outlines {
        let (mut corners, mut starts) = (outline.clone(), Vec::new());
        for island in islands.extract_if(.., |island| encloses(&outline, flat(&island[0]))) {
            starts.push(corners.len());
            corners.extend(island);
        }
        caps.extend(ear_triangles(&corners, &starts, &mesh.positions, normal).unwrap_or_default());
    }
    mesh.triangles.extend(caps);
}
