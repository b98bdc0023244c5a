//! Closes the holes of a surface that was meant to hold liquid.

use glam::Vec3;

use super::model::Model;
use crate::Bounds;
use crate::liquid::cut::holes;

/// Stands for the part of a triangle that closes a hole.
pub(super) const NO_PART: u32 = u32::MAX;
/// A loop wider than this share of the model is an edge by design, such as a label's.
const WIDEST_HOLE: f32 = 0.6;
/// A loop within this share of the model's top is its mouth.
const MOUTH_ZONE: f32 = 0.1;

/// The loops of open edges in a model.
pub(super) struct Holes(Vec<Vec<u32>>);

impl Holes {
    pub(super) fn of(model: &Model) -> Self {
        Holes(holes(&model.mesh.triangles))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The model with a fan of triangles over each hole but its mouth; `None` if there is no such hole.
    pub(super) fn patched(&self, model: &Model, takes_any_width: bool) -> Option<Model> {
        let bounds = model.mesh.bounds();
        let mut patched = model.clone();
        for hole in &self.0 {
            let points = hole.iter().map(|&vertex| model.mesh.positions[vertex as usize]);
            let middle = points.clone().sum::<Vec3>() / hole.len() as f32;
            let is_mouth = middle.y > bounds.max.y - MOUTH_ZONE * bounds.extent().y;
            let is_wide = Bounds::around(points).size() > WIDEST_HOLE * bounds.extent().min_element();
            if is_mouth || (is_wide && !takes_any_width) {
                continue;
            }
            let hub = patched.mesh.positions.len() as u32;
            patched.mesh.positions.push(middle);
            for (i, &vertex) in hole.iter().enumerate() {
                patched.mesh.triangles.push([vertex, hole[(i + 1) % hole.len()], hub]);
                patched.parts.push(NO_PART);
            }
        }
        (patched.parts.len() > model.parts.len()).then_some(patched)
    }
}
