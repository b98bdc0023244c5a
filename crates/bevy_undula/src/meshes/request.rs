//! All that preparing the meshes under one root depends on. It owns its data, so any thread can work on it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use bevy::math::{Affine3A, Mat3A};
use bevy::prelude::*;
use smallvec::SmallVec;
use undula::MeshReads;
use undula::mesh::Field;

use super::facts::MeshCopy;
use super::geometry::Geometry;

/// The meshes of an object with effects, and those of all objects inside it. Places and lengths are in its space.
pub(crate) struct Request {
    pub(crate) objects: Vec<ObjectRequest>,
    /// The most triangles that automatic subdivision may add to them all.
    pub(crate) budget: usize,
}

/// Meshes that have the same effects.
pub(crate) struct ObjectRequest {
    /// For the object and then each one around it: a number that stands for it, and how its axes lie.
    pub(crate) nesting: SmallVec<(usize, Mat3A), 2>,
    /// What its surface holds, each with the place in `nesting` of whose effects read it. `None` if it needs no surface.
    pub(crate) fields: Option<Vec<(usize, Field)>>,
    pub(crate) detail: Detail,
    pub(crate) parts: Vec<PartRequest>,
}

/// The longest edges that an object's effects allow. Each is infinite if there is no such limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Detail {
    /// What shows them well, if the budget allows.
    pub(crate) automatic: f32,
    /// The same for meshes where a part that they move touches one that they leave.
    pub(crate) at_seams: f32,
    /// What the game has set.
    pub(crate) exact: f32,
}

impl Detail {
    pub(crate) const ANY: Detail = Detail { automatic: f32::INFINITY, at_seams: f32::INFINITY, exact: f32::INFINITY };

    pub(crate) fn map(self, change: impl Fn(f32) -> f32) -> Self {
        Detail { automatic: change(self.automatic), at_seams: change(self.at_seams), exact: change(self.exact) }
    }

    pub(crate) fn to_array(self) -> [f32; 3] {
        [self.automatic, self.at_seams, self.exact]
    }
}

/// Rounds a length down to a power of √2. Objects whose needs are alike then share their meshes.
pub(crate) fn round_edge_down(length: f32) -> f32 {
    // A length that has been rounded before must stay as it is.
    const SLACK: f32 = 1e-3;
    ((2.0 * length.log2() + SLACK).floor() / 2.0).exp2()
}

pub(crate) struct PartRequest {
    pub(crate) source: Arc<MeshCopy>,
    pub(crate) root_from_mesh: Affine3A,
    /// Its names in each object of the nesting, if any effect chooses parts.
    pub(crate) names: Option<Arc<[Vec<String>]>>,
    pub(crate) reads: MeshReads,
    /// Whether it is the plugin's own, inside the others, and takes its UVs and colours from them.
    pub(crate) is_lining: bool,
    /// What it is drawn with now. If that will still do, it is returned.
    pub(crate) present: Option<Arc<Geometry>>,
}

impl PartRequest {
    pub(super) fn names_at(&self, depth: usize) -> &[String] {
        self.names.as_ref().and_then(|names| names.get(depth)).map_or(&[], Vec::as_slice)
    }
}

impl Request {
    /// For one mesh as it is, but with normals.
    pub(crate) fn of_mesh(source: Arc<MeshCopy>) -> Self {
        let part = PartRequest {
            source,
            root_from_mesh: Affine3A::IDENTITY,
            names: None,
            reads: default(),
            is_lining: false,
            present: None,
        };
        let object = ObjectRequest { nesting: default(), fields: None, detail: Detail::ANY, parts: vec![part] };
        Request { objects: vec![object], budget: 0 }
    }

    /// In the order of the results.
    pub(super) fn parts(&self) -> impl Iterator<Item = (&ObjectRequest, &PartRequest)> {
        self.objects.iter().flat_map(|object| object.parts.iter().map(move |part| (object, part)))
    }

    /// Equal for requests that have equal results.
    pub(crate) fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        let floats = |hasher: &mut DefaultHasher, numbers: &[f32]| hasher.write(bytemuck::cast_slice(numbers));
        self.budget.hash(&mut hasher);
        for object in &self.objects {
            (&object.fields, object.parts.len()).hash(&mut hasher);
            floats(&mut hasher, &object.detail.to_array());
            for (number, axes) in &object.nesting {
                number.hash(&mut hasher);
                floats(&mut hasher, &axes.to_cols_array());
            }
            for part in &object.parts {
                (part.source.serial, &part.names, part.reads, part.is_lining).hash(&mut hasher);
                floats(&mut hasher, &part.root_from_mesh.to_cols_array());
            }
        }
        hasher.finish()
    }
}
