//! Fades an effect out toward the places where the parts that it takes touch those that it leaves.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::surface::Whole;
use super::{Part, Weld};

/// The share of a piece's length, measured from its seam, over which the effect fades in.
const FADE_SHARE: f32 = 0.25;

/// Whether any part that is taken has a vertex at the same position as one that is not.
pub fn has_seams(parts: &[Part], is_taken: &[bool]) -> bool {
    if !is_taken.contains(&false) {
        return false;
    }
    let mut positions = Vec::new();
    let mut sides = Vec::new();
    for (part, &is_taken) in parts.iter().zip(is_taken) {
        positions.extend(part.mesh.positions.iter().map(|&position| part.object_from_mesh.transform_point3(position)));
        sides.resize(positions.len(), is_taken);
    }
    let weld = Weld::new(&positions);
    let mut first_sides = vec![None; weld.points.len()];
    weld.ids.iter().zip(sides).any(|(&point, side)| *first_sides[point as usize].get_or_insert(side) != side)
}

/// For each point, how much of the effect acts there: 0 wherever a vertex is not taken, and 1 away from such points.
///
/// `is_taken` has an entry for each vertex.
pub(super) fn weights(whole: &Whole, is_taken: &[bool]) -> Vec<f32> {
    let count = whole.weld.points.len();
    let mut is_pinned = vec![false; count];
    for (&point, &is_taken) in whole.weld.ids.iter().zip(is_taken) {
        is_pinned[point as usize] |= !is_taken;
    }
    let mut weights: Vec<f32> = is_pinned.iter().map(|&is_pinned| f32::from(!is_pinned)).collect();

    // The corners of the triangles that are taken, as points.
    let mut corners = Vec::new();
    for triangle in whole.triangles.iter().filter(|triangle| is_taken[triangle[0] as usize]) {
        corners.extend(triangle.map(|vertex| whole.weld.ids[vertex as usize]));
    }
    if !corners.iter().any(|&point| is_pinned[point as usize]) {
        return weights;
    }
    let mut neighbors = vec![Vec::new(); count];
    for &[a, b, c] in corners.as_chunks().0 {
        for (point, others) in [(a, [b, c]), (b, [c, a]), (c, [a, b])] {
            neighbors[point as usize].extend(others);
        }
    }

    let distances = distances_from_seams(whole, &neighbors, &is_pinned);
    let mut is_done = is_pinned;
    for start in 0..count {
        if is_done[start] || distances[start].is_infinite() {
            continue;
        }
        // Each piece has its own length, so that a small leaf moves as fully as a large one.
        let piece = flood(start, &neighbors, &mut is_done);
        let length = piece.iter().map(|&point| distances[point]).fold(f32::MIN_POSITIVE, f32::max);
        for point in piece {
            let share = (distances[point] / length / FADE_SHARE).min(1.0);
            weights[point] = share * share * (3.0 - 2.0 * share);
        }
    }
    weights
}

/// Dijkstra's shortest paths along edges. Infinite for a point that no seam is connected to.
fn distances_from_seams(whole: &Whole, neighbors: &[Vec<u32>], is_pinned: &[bool]) -> Vec<f32> {
    let points = &whole.weld.points;
    let mut distances = vec![f32::INFINITY; points.len()];
    // The bits of floats that are not negative sort as the floats do.
    let mut queue = BinaryHeap::new();
    for point in (0..points.len()).filter(|&point| is_pinned[point]) {
        distances[point] = 0.0;
        queue.push(Reverse((0, point)));
    }
    while let Some(Reverse((bits, point))) = queue.pop() {
        if f32::from_bits(bits) > distances[point] {
            continue;
        }
        for neighbor in neighbors[point].iter().map(|&neighbor| neighbor as usize) {
            let distance = distances[point] + points[point].distance(points[neighbor]);
            if distance < distances[neighbor] {
                distances[neighbor] = distance;
                queue.push(Reverse((distance.to_bits(), neighbor)));
            }
        }
    }
    distances
}

/// The points that are connected to `start` through points that are not done. It marks them as done.
fn flood(start: usize, neighbors: &[Vec<u32>], is_done: &mut [bool]) -> Vec<usize> {
    let mut piece = vec![start];
    is_done[start] = true;
    let mut next = 0;
    while let Some(&point) = piece.get(next) {
        for &neighbor in &neighbors[point] {
            if !std::mem::replace(&mut is_done[neighbor as usize], true) {
                piece.push(neighbor as usize);
            }
        }
        next += 1;
    }
    piece
}
