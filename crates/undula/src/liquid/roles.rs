//! Which of a model's parts are its glass, which hold its liquid, and which only lie in it.

use rustc_hash::FxHashMap;

use super::Cavity;
use super::cavity::{Model, Space};
use crate::Bounds;
use crate::mesh::Part;

/// A second material is glass too if it bounds this share of what the first does.
const SECOND_MATERIAL: f32 = 0.75;
/// At most this many parts are tried without, since each try floods the model. Lesser ones count as walls.
const MOST_TRIES: usize = 12;
/// A part in a cavity has a box of at most this share of the cavity's.
const LARGEST_LOOSE_PART: f32 = 0.5;

/// What is known of a part besides its shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Finish {
    /// Equal for parts of one material.
    pub material: u64,
    /// Whether that material lets light through.
    pub is_see_through: bool,
    /// Whether the glass's `parts` and `except` take it; `None` if they are unset.
    pub is_chosen: Option<bool>,
}

/// What a part is to its vessel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Role {
    /// Whether [`Glass`](super::Glass) draws it. If not, it keeps its material, as a label or a cork does.
    pub is_glass: bool,
    /// Whether it shapes the vessel's lens. A label, a cork, a straw or ice does not.
    pub is_wall: bool,
}

impl Role {
    /// Each part's role. The see-through parts are the glass, or else those whose material bounds most of the cavity.
    ///
    /// With no `parts`, or none that could hold liquid, it goes by the finishes alone.
    pub fn of_parts(parts: &[Part], finishes: &[Finish], cavity: Cavity) -> Vec<Role> {
        let space = (parts.len() > 1).then(|| Space::find(&Model::new(parts), cavity)).flatten();
        let shares = space.as_ref().map_or(vec![1.0; finishes.len()], |space| boundary_shares(space, parts.len()));
        let mut of_material = FxHashMap::<u64, f32>::default();
        for (finish, share) in finishes.iter().zip(&shares) {
            *of_material.entry(finish.material).or_default() += share;
        }
        let largest = of_material.values().copied().fold(0.0, f32::max);
        let is_any_see_through = finishes.iter().any(|finish| finish.is_see_through);
        let mut roles = Vec::new();
        for finish in finishes {
            let is_glass = match finish.is_chosen {
                Some(is_chosen) => is_chosen,
                None if is_any_see_through => finish.is_see_through,
                None => space.is_none() || of_material[&finish.material] >= SECOND_MATERIAL * largest,
            };
            roles.push(Role { is_glass, is_wall: true });
        }
        if let Some(space) = space {
            let cavity = Bounds::around(space.nodes.iter().map(|&node| space.grid.position(node)));
            let boxes = part_boxes(&space.model, parts.len());
            for ((role, is_needed), own) in roles.iter_mut().zip(needed_parts(&space, &shares)).zip(boxes) {
                let is_loose = cavity.contains(Bounds::around([own.center()]))
                    && own.extent().element_product() < LARGEST_LOOSE_PART * cavity.extent().element_product();
                role.is_wall = is_needed || (role.is_glass && !is_loose);
            }
        }
        roles
    }
}

/// How much of the cavity's boundary each part makes up.
fn boundary_shares(space: &Space, count: usize) -> Vec<f32> {
    let cell = space.grid.cell();
    let mut areas = vec![0.0; count];
    for (from, way) in space.ways_out(&space.nodes) {
        // From inside, so that a label on a single skin does not count.
        let Some(triangle) = space.grid.first_hit(from, way).and_then(|hit| hit.triangle) else { continue };
        if let Some(area) = areas.get_mut(space.model.parts[triangle as usize] as usize) {
            *area += cell.element_product() / cell[way.axis];
        }
    }
    let total = areas.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    areas.iter().map(|area| area / total).collect()
}

/// For each part, whether the cavity would leak without it.
fn needed_parts(space: &Space, shares: &[f32]) -> Vec<bool> {
    let mut is_needed: Vec<bool> = shares.iter().map(|&share| share > 0.0).collect();
    let mut candidates: Vec<usize> = (0..shares.len()).filter(|&part| is_needed[part] && shares[part] < 0.5).collect();
    candidates.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
    candidates.truncate(MOST_TRIES);
    for &part in candidates.iter().rev() {
        is_needed[part] = false;
        // Triangles that close a hole belong to no part.
        let is_kept = |triangle: usize| is_needed.get(space.model.parts[triangle] as usize) != Some(&false);
        is_needed[part] = !space.holds_with(is_kept);
    }
    is_needed
}

fn part_boxes(model: &Model, count: usize) -> Vec<Bounds> {
    let mut boxes: Vec<Option<Bounds>> = vec![None; count];
    for (&triangle, &part) in model.mesh.triangles.iter().zip(&model.parts) {
        if let Some(bounds) = boxes.get_mut(part as usize) {
            *bounds =
                Some(Bounds::of_all(bounds.iter().copied().chain([Bounds::around(model.mesh.corners(triangle))])));
        }
    }
    boxes.into_iter().map(|bounds| bounds.unwrap_or(Bounds::ZERO)).collect()
}
