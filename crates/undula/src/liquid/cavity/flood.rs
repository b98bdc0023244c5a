//! Which nodes of a grid hold liquid: those in a bowl, or those that the surface encloses.

use glam::{IVec3, Vec3};

use super::grid::{Grid, NODES, SIDE, Way, crossings, index, neighbour, node};

/// Marks a node that no path from outside reaches.
const ENCLOSED: u8 = u8::MAX;

/// The connected sets of the nodes that `is_member`.
fn regions(grid: &Grid, is_member: impl Fn(usize) -> bool) -> Vec<Vec<usize>> {
    let mut seen = vec![false; NODES];
    let region = |start: usize| {
        let mut nodes = (is_member(start) && !std::mem::replace(&mut seen[start], true)).then(|| vec![start])?;
        let mut next = 0;
        while let Some(&from) = nodes.get(next) {
            nodes.extend(
                grid.open_neighbours(from)
                    .map(|(to, _)| to)
                    .filter(|&to| is_member(to) && !std::mem::replace(&mut seen[to], true)),
            );
            next += 1;
        }
        Some(nodes)
    };
    (0..NODES).filter_map(region).collect()
}

/// A bowl's volume, marked down if it is wider than deep, so that a cup is preferred to its saucer.
fn bowl_score(grid: &Grid, bowl: &[usize], up: Way) -> f32 {
    let sides = crate::Bounds::around(bowl.iter().map(|&node| grid.position(node))).extent() + grid.cell();
    bowl.len() as f32 * sides[up.axis] / sides.max_element()
}

/// How high liquid must rise at each node to run away, with `up` as up.
pub(super) struct Drainage {
    pub(super) up: Way,
    /// In layers from the bottom.
    spill: Vec<u8>,
    /// The best set of nodes that lie below where they spill.
    pub(super) bowl: Vec<usize>,
}

impl Drainage {
    /// Floods from outside, always at the lowest layer that has anywhere left to go.
    pub(super) fn new(grid: &Grid, up: Way) -> Self {
        let (mut spill, mut is_held) = (vec![ENCLOSED; NODES], vec![false; NODES]);
        let start = if up.sign > 0 { 0 } else { NODES - 1 };
        spill[start] = 0;
        let (mut here, mut above) = (vec![(start, 0)], Vec::new());
        for flood in 0..SIDE {
            while let Some((from, layer)) = here.pop() {
                for (to, way) in grid.open_neighbours(from) {
                    if spill[to] == ENCLOSED {
                        let layer = layer + if way.axis == up.axis { way.sign * up.sign } else { 0 };
                        (spill[to], is_held[to]) = (flood.max(layer) as u8, layer < flood);
                        if layer > flood { &mut above } else { &mut here }.push((to, layer));
                    }
                }
            }
            std::mem::swap(&mut here, &mut above);
        }
        let bowls = regions(grid, |node| is_held[node]).into_iter().map(|bowl| (bowl_score(grid, &bowl, up), bowl));
        let bowl = bowls.max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1).unwrap_or_default();
        Drainage { up, spill, bowl }
    }

    /// The nodes that no path from outside reaches.
    pub(super) fn enclosed(&self) -> Vec<usize> {
        (0..NODES).filter(|&node| self.is_enclosed(node)).collect()
    }

    pub(super) fn is_enclosed(&self, node: usize) -> bool {
        self.spill[node] == ENCLOSED
    }

    /// The coordinate along the up axis at which the bowl overflows, to a thousandth of a cell.
    pub(super) fn brim(&self, grid: &Grid) -> f32 {
        let (Way { axis, sign }, top_layer) = (self.up, i32::from(self.spill[self.bowl[0]]) - 1);
        let top = if sign > 0 { top_layer } else { SIDE - 1 - top_layer };
        let seeds: Vec<usize> = self.bowl.iter().copied().filter(|&held| node(held)[axis] == top).collect();
        let is_near = |corners: &&[Vec3; 3]| {
            corners.iter().any(|p| p[axis] >= (top - 1) as f32) && corners.iter().any(|p| p[axis] <= (top + 1) as f32)
        };
        let near: Vec<[Vec3; 3]> = grid.triangles.iter().filter(is_near).copied().collect();
        let mut layer = [IVec3::ZERO, IVec3::splat(SIDE - 1)];
        layer.iter_mut().for_each(|end| end[axis] = top);

        // Floods one slice, `rise` above the top layer, until it finds a way down to a node that drains.
        let overflows = |rise: f32| {
            let mut walls = rustc_hash::FxHashSet::default();
            for corners in &near {
                let lowered = corners.map(|corner| corner - self.up.step().as_vec3() * rise);
                crossings(lowered, layer, grid.slack, |from, way, _| {
                    walls.extend([(index(from), neighbour(index(from), way))])
                });
            }
            let is_clear = |below: usize| grid.first_hit(below, self.up).is_none_or(|hit| hit.distance > rise);
            let mut pending: Vec<usize> = seeds.iter().copied().filter(|&seed| is_clear(seed)).collect();
            let mut seen: rustc_hash::FxHashSet<usize> = pending.iter().copied().collect();
            while let Some(from) = pending.pop() {
                if is_clear(from) && i32::from(self.spill[from]) == top_layer {
                    return true;
                }
                let sideways = Way::ALL
                    .into_iter()
                    .filter(|way| way.axis != axis && (0..SIDE).contains(&(node(from) + way.step())[way.axis]));
                pending.extend(
                    sideways
                        .map(|way| neighbour(from, way))
                        .filter(|&to| !walls.contains(&(from, to)) && seen.insert(to)),
                );
            }
            false
        };
        let rise = (1..=10)
            .map(|halving| 0.5f32.powi(halving))
            .fold(0.0, |safe, step| if overflows(safe + step) { safe } else { safe + step });
        top as f32 + sign as f32 * rise
    }
}

/// The largest enclosed space that the surface faces into: the hollow of a closed vessel with two walls.
pub(super) fn hollow(grid: &Grid, drainage: &Drainage) -> Vec<usize> {
    let is_hollow = |region: &Vec<usize>| {
        let hits = region
            .iter()
            .flat_map(|&from| Way::ALL.into_iter().filter_map(move |way| Some((grid.first_hit(from, way)?, way))));
        let (facing, all) = hits.fold((0, 0), |(facing, all), (hit, way)| {
            (facing + usize::from(hit.normal.dot(way.step().as_vec3()) < 0.0), all + 1)
        });
        facing * 5 > all * 4
    };
    regions(grid, |node| drainage.is_enclosed(node))
        .into_iter()
        .filter(is_hollow)
        .max_by_key(Vec::len)
        .unwrap_or_default()
}
