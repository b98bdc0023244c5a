//! Boxes within boxes around a mesh's triangles.

use glam::Vec3;

use crate::Bounds;

/// A balanced binary tree: node `i` has the children `2i + 1` and `2i + 2`, which halve its triangles.
#[derive(Debug)]
pub(crate) struct Tree {
    boxes: Vec<Bounds>,
    triangles: Vec<u32>,
    leaf_size: usize,
}

impl Tree {
    pub(crate) fn new(count: usize, leaf_size: usize, corners: impl Fn(u32) -> [Vec3; 3]) -> Self {
        let mut items: Vec<(Bounds, u32)> = (0..count as u32).map(|i| (Bounds::around(corners(i)), i)).collect();
        let mut boxes = vec![Bounds::ZERO; 2 * count.div_ceil(leaf_size).next_power_of_two()];
        split(&mut items, 0, leaf_size, &mut boxes);
        Tree { boxes, triangles: items.into_iter().map(|item| item.1).collect(), leaf_size }
    }

    pub(crate) fn bounds(&self) -> Bounds {
        self.boxes[0]
    }

    /// The least that `visit` gives for any leaf's triangles. `least_in` must give no more than that for a box.
    pub(crate) fn search(&self, least_in: impl Fn(Bounds) -> f32, mut visit: impl FnMut(&[u32]) -> f32) -> f32 {
        let mut best = f32::INFINITY;
        if least_in(self.boxes[0]) < best {
            self.descend(0, &self.triangles, &least_in, &mut visit, &mut best);
        }
        best
    }

    fn descend(
        &self,
        node: usize,
        triangles: &[u32],
        least_in: &impl Fn(Bounds) -> f32,
        visit: &mut impl FnMut(&[u32]) -> f32,
        best: &mut f32,
    ) {
        if triangles.len() <= self.leaf_size {
            *best = best.min(visit(triangles));
            return;
        }
        let (low, high) = triangles.split_at(triangles.len() / 2);
        let mut children =
            [(2 * node + 1, low), (2 * node + 2, high)].map(|(child, part)| (least_in(self.boxes[child]), child, part));
        if children[1].0 < children[0].0 {
            children.reverse();
        }
        for (least, child, part) in children {
            if least < *best {
                self.descend(child, part, least_in, visit, best);
            }
        }
    }
}

fn split(items: &mut [(Bounds, u32)], node: usize, leaf_size: usize, boxes: &mut [Bounds]) {
    boxes[node] = Bounds::of_all(items.iter().map(|item| item.0));
    if items.len() > leaf_size {
        let (axis, middle) = (boxes[node].extent().max_position(), items.len() / 2);
        let place = |bounds: Bounds| bounds.min[axis] + bounds.max[axis];
        items.select_nth_unstable_by(middle, |a, b| place(a.0).total_cmp(&place(b.0)));
        let (low, high) = items.split_at_mut(middle);
        split(low, 2 * node + 1, leaf_size, boxes);
        split(high, 2 * node + 2, leaf_size, boxes);
    }
}
