//! What is worked out once for each mesh asset, however many entities use it.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, PoisonError};

use bevy::camera::primitives::MeshAabb;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use undula::Bounds;

use super::{from_aabb, from_bevy};
use crate::Cause;

pub(crate) struct MeshFacts {
    pub(crate) bounds: Bounds,
    /// A digest of its attributes' kinds, which pipelines depend on.
    pub(crate) layout: u64,
    pub(crate) is_empty: bool,
    pub(crate) lacks_normals: bool,
    pub(crate) lacks_uvs: bool,
    pub(crate) lacks_colors: bool,
    pub(crate) has_vertex_alpha: bool,
    /// For each joint that moves any vertex, the box around those vertices.
    pub(crate) joints: Vec<(usize, Bounds)>,
    /// For each morph target, its longest offset.
    pub(crate) morph_reach: Vec<f32>,
}

impl MeshFacts {
    fn new(source: &Mesh) -> Result<Self, Cause> {
        let (mesh, bounds) = match from_bevy(source) {
            Ok(mesh) => (Some(mesh), None),
            // Bevy keeps the box of a mesh that has moved to the GPU, which is enough for many effects.
            Err(Cause::MeshUnreadable) => (None, source.compute_aabb()),
            Err(Cause::NoPositions) if source.count_vertices() == 0 => (Some(undula::mesh::Mesh::default()), None),
            Err(cause) => return Err(cause),
        };
        let lacks = |length: fn(&undula::mesh::Mesh) -> usize| mesh.as_ref().is_some_and(|mesh| length(mesh) == 0);
        let (is_empty, lacks_normals, lacks_uvs) =
            (lacks(|m| m.positions.len()), lacks(|m| m.normals.len()), lacks(|m| m.uvs.len()));
        let lacks_colors = lacks(|m| m.colors.len());
        let mesh = mesh.unwrap_or_default();
        let mut joints = HashMap::<usize, Bounds>::new();
        for (&position, influence) in mesh.positions.iter().zip(&mesh.influences) {
            for (joint, _) in influence.joints.into_iter().zip(influence.weights).filter(|pair| pair.1 > 0.0) {
                let bounds = joints.entry(usize::from(joint)).or_insert(Bounds::point(position));
                *bounds = Bounds::of_all([*bounds, Bounds::point(position)]);
            }
        }
        let attributes: Vec<_> =
            source.try_attributes().into_iter().flatten().map(|(attribute, _)| attribute.id).collect();
        Ok(MeshFacts {
            layout: rustc_hash::FxBuildHasher.hash_one((attributes, mesh.morphs.is_empty())),
            bounds: bounds.map_or_else(|| mesh.bounds(), from_aabb),
            is_empty,
            lacks_normals,
            lacks_uvs,
            lacks_colors,
            has_vertex_alpha: mesh.colors.iter().any(|color| color.w < 1.0),
            joints: joints.into_iter().collect(),
            morph_reach: mesh
                .morphs
                .iter()
                .map(|morph| morph.positions.iter().map(|offset| offset.length()).fold(0.0, f32::max))
                .collect(),
        })
    }
}

#[derive(Resource, Default)]
pub(crate) struct FactsCache(Mutex<HashMap<AssetId<Mesh>, Found>>);

type Found = Result<Arc<MeshFacts>, Cause>;

impl FactsCache {
    pub(crate) fn get(&self, id: AssetId<Mesh>, mesh: &Mesh) -> Found {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(id)
            .or_insert_with(|| MeshFacts::new(mesh).map(Arc::new))
            .clone()
    }
}

pub(super) fn forget_changed(mut events: MessageReader<AssetEvent<Mesh>>, mut cache: ResMut<FactsCache>) {
    let known = cache.0.get_mut().unwrap_or_else(PoisonError::into_inner);
    crate::changed_or_removed(&mut events).iter().for_each(|id| _ = known.remove(id));
}
