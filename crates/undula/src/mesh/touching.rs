//! Which of an object's parts must be prepared together.

use super::{Part, Weld};

/// Sorts parts into groups that share no position with each other. Each group holds rising places in `parts`.
pub fn touching_parts(parts: &[Part]) -> Vec<Vec<usize>> {
    if parts.len() == 1 {
        return vec![vec![0]];
    }
    let mut positions = Vec::new();
    for part in parts {
        positions.extend(part.mesh.positions.iter().map(|&position| part.object_from_mesh.transform_point3(position)));
    }
    let weld = Weld::new(&positions);

    // A union-find forest, in which each group's root is its first part.
    let mut parents: Vec<usize> = (0..parts.len()).collect();
    let mut first_part_at = vec![None; weld.points.len()];
    let mut points = weld.ids.iter();
    for (index, part) in parts.iter().enumerate() {
        for &point in points.by_ref().take(part.mesh.positions.len()) {
            let first = *first_part_at[point as usize].get_or_insert(index);
            if first != index {
                let [a, b] = [first, index].map(|part| root(&mut parents, part));
                parents[a.max(b)] = a.min(b);
            }
        }
    }
    let mut groups = vec![Vec::new(); parts.len()];
    for index in 0..parts.len() {
        groups[root(&mut parents, index)].push(index);
    }
    groups.retain(|group| !group.is_empty());
    groups
}

fn root(parents: &mut [usize], mut index: usize) -> usize {
    while parents[index] != index {
        parents[index] = parents[parents[index]];
        index = parents[index];
    }
    index
}
