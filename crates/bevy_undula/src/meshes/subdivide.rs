//! Subdivides the meshes of a request, within its budget. Equal meshes stay equal.

use std::f32::consts::SQRT_2;
use std::sync::Arc;

use bevy::math::Affine3A;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use undula::Error;
use undula::mesh::{Part, Subdivided, Subdivision};

use super::geometry::Refined;
use super::request::round_edge_down;

/// Each result is compared with this many earlier ones of its mesh, to find one that it can share.
pub(super) const MOST_COMPARED: usize = 16;

/// Parts that touch, and so are subdivided alike.
pub(super) struct Cluster {
    /// Their places among the request's parts.
    pub(super) parts: Vec<usize>,
    pub(super) automatic_edge: f32,
    pub(super) exact_edge: f32,
}

/// A cluster as it is measured: in a space where its longest edge may be 1.
struct Scaled {
    transforms: Vec<Affine3A>,
    /// For a part that touches no other: equal for those that give the same result.
    key: Option<(usize, [u32; 3])>,
}

pub(super) struct Subdivider<'a> {
    /// Each part as it comes, and where it lies.
    pub(super) coarse: &'a [(Arc<Refined>, Affine3A)],
    pub(super) clusters: &'a [Cluster],
}

impl Subdivider<'_> {
    /// `known` holds earlier results, which are used again where they are equal.
    pub(super) fn run(&self, budget: usize, known: Vec<Arc<Refined>>) -> Result<Vec<Arc<Refined>>, Error> {
        let mut coarsening = 1.0_f32;
        while coarsening.is_finite() && !self.fits(coarsening, budget) {
            coarsening *= SQRT_2;
        }
        let mut variants = Variants::default();
        for refined in known {
            variants.share(refined);
        }
        let mut results: Vec<Arc<Refined>> = self.coarse.iter().map(|(coarse, _)| coarse.clone()).collect();
        let mut by_key = HashMap::new();
        for cluster in self.clusters {
            let max_edge = (cluster.automatic_edge * coarsening).min(cluster.exact_edge);
            let Some(scaled) = self.scaled(cluster, max_edge) else { continue };
            if let Some(known) = scaled.key.and_then(|key| by_key.get(&key)) {
                results[cluster.parts[0]] = Arc::clone(known);
                continue;
            }
            let fine = Subdivision::new(&self.parts(cluster, &scaled)).apply_with_parents(1.0);
            let fine = fine.map_err(|_| Error::TooManyTriangles { max_edge, limit: undula::mesh::MAX_TRIANGLES })?;
            for (&part, Subdivided { mesh, parents }) in cluster.parts.iter().zip(fine) {
                if !parents.is_empty() {
                    let source = results[part].source.clone();
                    results[part] =
                        variants.share(Arc::new(Refined { source, mesh: Arc::new(mesh), parents, is_changed: true }));
                }
            }
            by_key.extend(scaled.key.map(|key| (key, results[cluster.parts[0]].clone())));
        }
        Ok(results.into_iter().map(|refined| variants.share(refined)).collect())
    }

    /// Whether automatic edges that are `coarsening` times as long add no more triangles than `budget`.
    fn fits(&self, coarsening: f32, mut budget: usize) -> bool {
        let mut by_key = HashMap::new();
        for cluster in self.clusters {
            let Some(scaled) = self.scaled(cluster, cluster.automatic_edge * coarsening) else { continue };
            let count = || {
                let parts = self.parts(cluster, &scaled);
                let before: usize = parts.iter().map(|part| part.mesh.triangles.len()).sum();
                Some(Subdivision::new(&parts).count(1.0, before + budget)? - before)
            };
            let added = match scaled.key {
                Some(key) => *by_key.entry(key).or_insert_with(count),
                None => count(),
            };
            match added.and_then(|added| budget.checked_sub(added)) {
                Some(left) => budget = left,
                None => return false,
            }
        }
        true
    }

    /// `None` if any edge will do.
    fn scaled(&self, cluster: &Cluster, max_edge: f32) -> Option<Scaled> {
        if !max_edge.is_normal() {
            return None;
        }
        if let [part] = cluster.parts[..] {
            // Only its scale matters, and that is rounded so that equal meshes of about one size come out equal.
            let (coarse, transform) = &self.coarse[part];
            let axes = [transform.x_axis, transform.y_axis, transform.z_axis];
            let scale = Vec3::from(axes.map(|axis| round_edge_down(max_edge / axis.length()).recip()));
            let key = (Arc::as_ptr(&coarse.mesh).addr(), scale.to_array().map(f32::to_bits));
            return scale.is_finite().then(|| Scaled { transforms: vec![Affine3A::from_scale(scale)], key: Some(key) });
        }
        let shrink = Affine3A::from_scale(Vec3::splat(max_edge.recip()));
        Some(Scaled { transforms: cluster.parts.iter().map(|&part| shrink * self.coarse[part].1).collect(), key: None })
    }

    fn parts(&self, cluster: &Cluster, scaled: &Scaled) -> Vec<Part<'_>> {
        let part = |(&part, &object_from_mesh): (&usize, _)| Part { mesh: &self.coarse[part].0.mesh, object_from_mesh };
        cluster.parts.iter().zip(&scaled.transforms).map(part).collect()
    }
}

/// The distinct results so far, by their source.
#[derive(Default)]
struct Variants(HashMap<u64, Vec<Arc<Refined>>>);

impl Variants {
    fn share(&mut self, new: Arc<Refined>) -> Arc<Refined> {
        let known = self.0.entry(new.source.serial).or_default();
        let is_equal = |old: &&Arc<Refined>| Arc::ptr_eq(&old.mesh, &new.mesh) || old.mesh == new.mesh;
        if let Some(equal) = known.iter().rev().take(MOST_COMPARED).find(is_equal) {
            return equal.clone();
        }
        known.push(new.clone());
        new
    }
}
