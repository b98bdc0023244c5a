//! Decides which nodes of a model's grid hold its liquid.

use glam::Vec3;
use rayon::prelude::*;

use super::flood::{self, Drainage};
use super::grid::{Grid, HAIRLINE, Hit, NODES, Way, members, neighbour, node};
use super::holes::Holes;
use super::model::Model;
use crate::liquid::{Cavity, Plane};
use crate::mesh::Mesh;

/// A bowl or a hollow smaller than this share of the solid around it is a dimple or a flaw.
const LEAST_SHARE: f32 = 0.15;
/// Fewer nodes than this are a puddle in a fold, not a vessel.
const LEAST_NODES: usize = 100;
/// Up is +Y, unless the model holds this much more another way up.
const OTHER_WAY_UP: f32 = 1.25;
/// Half the widest crack that is sealed, in cells.
const CRACK: f32 = 0.08;
/// A model leaks if it holds this much more once it is mended.
const MENDING_GAIN: f32 = 1.15;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::liquid) enum Kind {
    /// It can be filled from outside, up to this coordinate of the grid.
    Bowl { brim: f32 },
    /// It lies within a closed double wall.
    Hollow,
    /// It is all that a single skin encloses.
    Inside,
}

pub(in crate::liquid) struct Space {
    /// With its holes closed, if they mattered.
    pub(in crate::liquid) model: Model,
    pub(in crate::liquid) grid: Grid,
    pub(super) drainage: Drainage,
    pub(in crate::liquid) nodes: Vec<usize>,
    pub(in crate::liquid) kind: Kind,
    /// Where the model had to be mended, in its own space.
    pub(in crate::liquid) leak: Option<Vec3>,
}

impl Space {
    pub(in crate::liquid) fn find(model: &Model, choice: Cavity) -> Option<Space> {
        let mut best = Space::in_model(model, choice, HAIRLINE)?;
        let holes = Holes::of(model);
        if !holes.is_empty() {
            // A scan with no base is a bowl upside down, but is not meant as one.
            let is_upturned = |space: &Space| choice == Cavity::Auto && space.opening().is_some_and(|up| up.sign < 0);
            let patched = holes.patched(model, is_upturned(&best));
            for mended in std::iter::once(model).chain(&patched) {
                let mut space = Space::in_model(mended, choice, CRACK)?;
                let gain = space.nodes.len() as f32 / best.nodes.len() as f32;
                if gain > MENDING_GAIN || (is_upturned(&best) && !is_upturned(&space) && gain > 1.0 / MENDING_GAIN) {
                    space.leak = space.lowest_gap_in(&best.grid);
                    best = space;
                }
            }
        }
        (best.nodes.len() >= LEAST_NODES).then_some(best)
    }

    /// The grid over a closed mesh, and the nodes inside that.
    pub(in crate::liquid) fn inside(mesh: &Mesh) -> Option<(Grid, Vec<usize>)> {
        let grid = Grid::new(mesh, HAIRLINE)?;
        let nodes = Drainage::new(&grid, Way::ALL[0]).enclosed();
        Some((grid, nodes))
    }

    /// `None` for a flat model.
    fn in_model(model: &Model, choice: Cavity, slack: f32) -> Option<Space> {
        let grid = Grid::new(&model.mesh, slack)?;
        let mut drainages: Vec<Drainage> = Way::ALL.into_par_iter().map(|up| Drainage::new(&grid, up)).collect();
        let size = |way: usize| drainages[way].bowl.len() as f32 * if way == 0 { OTHER_WAY_UP } else { 1.0 };
        let drainage = drainages.swap_remove((0..drainages.len()).max_by(|&a, &b| size(a).total_cmp(&size(b)))?);
        let enclosed = drainage.enclosed();
        let counts = |nodes: &[usize], solid: usize| nodes.len() as f32 > LEAST_SHARE * solid as f32;
        let is_bowl = choice == Cavity::Bowl || (choice == Cavity::Auto && counts(&drainage.bowl, enclosed.len()));
        let hollow = if choice == Cavity::Auto && !is_bowl { flood::hollow(&grid, &drainage) } else { Vec::new() };
        let solid = enclosed.len() - hollow.len();
        let (nodes, kind) = if is_bowl && !drainage.bowl.is_empty() {
            (drainage.bowl.clone(), Kind::Bowl { brim: drainage.brim(&grid) })
        } else if is_bowl {
            (Vec::new(), Kind::Inside)
        } else if counts(&hollow, solid) && solid * 100 > hollow.len() {
            // An inside-out solid faces inward too, but has no second wall around it.
            (hollow, Kind::Hollow)
        } else {
            (enclosed, Kind::Inside)
        };
        Some(Space { model: model.clone(), grid, drainage, nodes, kind, leak: None })
    }

    /// The lowest place where the cavity's wall is missing from `leaky`, a grid with the same nodes.
    fn lowest_gap_in(&self, leaky: &Grid) -> Option<Vec3> {
        let gaps = self.ways_out(&self.nodes).into_iter().filter_map(|(from, way)| {
            let hit = self.grid.first_hit(from, way)?;
            leaky.first_hit(from, way).is_none().then(|| self.grid.point(from, way, hit.distance))
        });
        gaps.min_by(|a, b| a.y.total_cmp(&b.y))
    }

    /// The way that a bowl opens.
    pub(in crate::liquid) fn opening(&self) -> Option<Way> {
        matches!(self.kind, Kind::Bowl { .. }).then_some(self.drainage.up)
    }

    /// The plane of a bowl's brim.
    pub(in crate::liquid) fn brim(&self) -> Option<Plane> {
        let Kind::Bowl { brim } = self.kind else { return None };
        let normal = self.drainage.up.step().as_vec3();
        Some(Plane { normal, level: normal.dot(self.grid.model_from_grid.transform_point3(Vec3::splat(brim))) })
    }

    /// The nodes of the cavity and of the solid around it.
    pub(in crate::liquid) fn hull(&self) -> Vec<usize> {
        let mut nodes = self.drainage.enclosed();
        if self.opening().is_some() {
            nodes.extend(&self.nodes);
        }
        nodes
    }

    /// Each edge of the grid that leads out of `nodes`.
    pub(in crate::liquid) fn ways_out(&self, nodes: &[usize]) -> Vec<(usize, Way)> {
        let is_inside = members(nodes);
        let mut ways = Vec::new();
        for &from in nodes {
            ways.extend(Way::ALL.into_iter().filter(|&way| !is_inside[neighbour(from, way)]).map(|way| (from, way)));
        }
        ways
    }

    /// The surface on a way out of the cavity: the innermost one, or for a single skin the outermost, or the brim.
    pub(in crate::liquid) fn exit(&self, from: usize, way: Way) -> Hit {
        let wall =
            if self.kind == Kind::Inside { self.grid.last_hit(from, way) } else { self.grid.first_hit(from, way) };
        match self.kind {
            Kind::Bowl { brim } if way == self.drainage.up => {
                let level = Hit::open(way, (brim - node(from)[way.axis] as f32).abs());
                wall.filter(|wall| wall.distance <= level.distance).unwrap_or(level)
            }
            _ => wall.unwrap_or(Hit::open(way, 0.5)),
        }
    }

    /// Whether all but a few of its nodes would hold liquid with only the triangles that are `kept`.
    pub(in crate::liquid) fn holds_with(&self, kept: impl Fn(usize) -> bool) -> bool {
        /// As a share of the nodes.
        const MOST_LOST: f32 = 0.002;
        let drainage = Drainage::new(&self.grid.with_only(kept), self.opening().unwrap_or(Way::ALL[0]));
        let mut is_held = members(&drainage.bowl);
        for (node, is_held) in (0..NODES).zip(&mut is_held) {
            *is_held |= drainage.is_enclosed(node);
        }
        self.nodes.iter().filter(|&&node| !is_held[node]).count() as f32 <= MOST_LOST * self.nodes.len() as f32
    }
}
