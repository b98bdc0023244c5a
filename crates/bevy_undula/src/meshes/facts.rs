//! What is worked out once for each mesh asset, however many entities use it.

use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bevy::camera::primitives::MeshAabb;
use bevy::mesh::{Indices, MeshVertexAttribute, PrimitiveTopology, VertexAttributeValues};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use undula::Bounds;

use super::compressed::decompressed;
use super::convert::{attribute, from_aabb, from_bevy};
use crate::problem::Cause;

/// The number of a mesh's users is rounded up to a power of this, so that it seldom changes.
pub(crate) const CROWD_STEP: usize = 4;

#[derive(Default)]
pub(crate) struct MeshFacts {
    /// No other mesh has it, nor this one once it has been edited.
    pub(crate) serial: u64,
    pub(crate) bounds: Bounds,
    /// A digest of its attributes' kinds, which pipelines depend on.
    pub(crate) layout: u64,
    /// Whether the CPU has its vertices. If not, the rest is a guess.
    pub(crate) is_readable: bool,
    pub(crate) is_empty: bool,
    pub(crate) vertex_count: usize,
    pub(crate) triangle_count: usize,
    pub(crate) lacks_normals: bool,
    pub(crate) lacks_uvs: bool,
    pub(crate) lacks_colors: bool,
    pub(crate) has_vertex_alpha: bool,
    /// For each joint that moves any vertex, the box around those vertices.
    pub(crate) joints: Vec<(usize, Bounds)>,
    /// For each morph target, its longest offset.
    pub(crate) morph_reach: Vec<f32>,
    /// Each mesh entity with effects holds a clone, so that they are counted.
    pub(crate) user: Arc<()>,
    crowd: AtomicUsize,
    longest_edge: OnceLock<f32>,
    copy: OnceLock<Arc<MeshCopy>>,
}

/// A mesh asset as other threads can read it.
pub(crate) struct MeshCopy {
    pub(crate) serial: u64,
    /// Never compressed.
    pub(crate) mesh: Mesh,
    /// The [`MeshFacts::layout`] of the asset.
    pub(super) layout: u64,
    plain: OnceLock<Result<Arc<undula::mesh::Mesh>, Cause>>,
}

impl MeshCopy {
    /// As the core's mesh, with normals.
    pub(crate) fn plain(&self) -> Result<Arc<undula::mesh::Mesh>, Cause> {
        let convert = || {
            let mut plain = from_bevy(&self.mesh)?;
            if plain.normals.is_empty() {
                plain.compute_normals();
            }
            Ok(Arc::new(plain))
        };
        self.plain.get_or_init(convert).clone()
    }
}

pub(super) fn layout_of(mesh: &Mesh) -> u64 {
    let attributes: Vec<_> = mesh.attributes().map(|(attribute, _)| (attribute.id, attribute.format)).collect();
    rustc_hash::FxBuildHasher.hash_one((attributes, mesh.has_morph_targets(), mesh.primitive_topology()))
}

impl MeshFacts {
    fn new(mesh: &Mesh) -> Result<Self, Cause> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        // Bevy keeps the box of a mesh that has moved to the GPU, which is enough for many effects.
        let bounds = mesh.get_aabb().map_or(Bounds::ZERO, from_aabb);
        let unread = MeshFacts { serial: SERIALS.fetch_add(1, Relaxed), bounds, ..default() };
        if mesh.try_attribute_option(Mesh::ATTRIBUTE_POSITION).is_err() {
            return Ok(unread);
        }
        let layout = layout_of(mesh);
        let mesh = &*decompressed(mesh);
        let positions = match mesh.attribute(Mesh::ATTRIBUTE_POSITION).and_then(VertexAttributeValues::as_float3) {
            Some(positions) => positions,
            None if mesh.count_vertices() == 0 => &[],
            None => return Err(Cause::NoPositions),
        };
        let lacks = |wanted: MeshVertexAttribute| {
            !mesh.attributes().any(|(attribute, _)| attribute.id == wanted.id && attribute.format == wanted.format)
        };
        let has_vertex_alpha = match mesh.attribute(Mesh::ATTRIBUTE_COLOR) {
            Some(VertexAttributeValues::Float32x4(colors)) => colors.iter().any(|color| color[3] < 1.0),
            _ => false,
        };
        let index_count = mesh.indices().map_or(positions.len(), Indices::len);
        let morphs = mesh.get_morph_targets().unwrap_or_default().chunks(positions.len().max(1));
        Ok(MeshFacts {
            layout,
            is_readable: true,
            is_empty: positions.is_empty(),
            vertex_count: positions.len(),
            triangle_count: match mesh.primitive_topology() {
                PrimitiveTopology::TriangleList => index_count / 3,
                PrimitiveTopology::TriangleStrip => index_count.saturating_sub(2),
                _ => 0,
            },
            lacks_normals: lacks(Mesh::ATTRIBUTE_NORMAL),
            lacks_uvs: lacks(Mesh::ATTRIBUTE_UV_0),
            lacks_colors: lacks(Mesh::ATTRIBUTE_COLOR),
            has_vertex_alpha,
            joints: joint_bounds(mesh, positions),
            morph_reach: morphs.map(|morph| morph.iter().map(|at| at.position.length()).fold(0.0, f32::max)).collect(),
            ..unread
        })
    }

    /// `mesh` must be the asset that these are the facts of.
    pub(crate) fn longest_edge(&self, mesh: &Mesh) -> f32 {
        *self
            .longest_edge
            .get_or_init(|| if self.triangle_count == 0 { 0.0 } else { longest_edge(&decompressed(mesh)) })
    }

    /// `mesh` must be the asset that these are the facts of. The first call copies it.
    pub(crate) fn copy(&self, mesh: &Mesh) -> Arc<MeshCopy> {
        let copy = || {
            let mesh = decompressed(mesh).into_owned();
            Arc::new(MeshCopy { serial: self.serial, mesh, layout: self.layout, plain: OnceLock::new() })
        };
        self.copy.get_or_init(copy).clone()
    }

    pub(crate) fn known_copy(&self) -> Option<&Arc<MeshCopy>> {
        self.copy.get()
    }

    /// About how many mesh entities with effects use it, and no fewer, as of the last [`recount`](Self::recount).
    pub(crate) fn crowd(&self) -> usize {
        self.crowd.load(Relaxed).max(1)
    }

    /// Returns whether the [`crowd`](Self::crowd) has changed.
    pub(crate) fn recount(&self) -> bool {
        let users = Arc::strong_count(&self.user) - 1;
        if users <= self.crowd() && users * CROWD_STEP * CROWD_STEP > self.crowd() {
            return false;
        }
        let mut crowd = 1;
        while crowd < users {
            crowd *= CROWD_STEP;
        }
        self.crowd.swap(crowd, Relaxed).max(1) != crowd
    }
}

fn joint_bounds(mesh: &Mesh, positions: &[[f32; 3]]) -> Vec<(usize, Bounds)> {
    let joints: Vec<[u16; 4]> = attribute(mesh, Mesh::ATTRIBUTE_JOINT_INDEX);
    let weights: Vec<[f32; 4]> = attribute(mesh, Mesh::ATTRIBUTE_JOINT_WEIGHT);
    let mut boxes = HashMap::<usize, Bounds>::new();
    for ((&position, joints), weights) in positions.iter().zip(joints).zip(weights) {
        let point = Bounds::point(position.into());
        for (joint, _) in joints.into_iter().zip(weights).filter(|(_, weight)| *weight > 0.0) {
            let bounds = boxes.entry(usize::from(joint)).or_insert(point);
            *bounds = Bounds::of_all([*bounds, point]);
        }
    }
    boxes.into_iter().collect()
}

fn longest_edge(mesh: &Mesh) -> f32 {
    let positions =
        mesh.attribute(Mesh::ATTRIBUTE_POSITION).and_then(VertexAttributeValues::as_float3).unwrap_or_default();
    let longest_squared =
        |corners: [usize; 3]| match corners.map(|corner| positions.get(corner).map(|&at| Vec3::from(at))) {
            [Some(a), Some(b), Some(c)] => a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a)),
            _ => 0.0,
        };
    let longest = match (mesh.primitive_topology(), mesh.indices()) {
        (PrimitiveTopology::TriangleList, Some(Indices::U16(indices))) => {
            indices.as_chunks().0.iter().map(|corners| longest_squared(corners.map(usize::from))).fold(0.0, f32::max)
        }
        (PrimitiveTopology::TriangleList, Some(Indices::U32(indices))) => {
            indices.as_chunks().0.iter().map(|corners| longest_squared(corners.map(|i| i as usize))).fold(0.0, f32::max)
        }
        (PrimitiveTopology::TriangleList, None) => {
            (0..positions.len()).step_by(3).map(|i| longest_squared([i, i + 1, i + 2])).fold(0.0, f32::max)
        }
        // A strip is measured when it is prepared.
        _ => f32::INFINITY,
    };
    longest.sqrt()
}

/// Queries fill it too, and they only have shared access.
#[derive(Resource, Default)]
pub(crate) struct FactsCache(Mutex<HashMap<AssetId<Mesh>, Found>>);

type Found = Result<Arc<MeshFacts>, Cause>;

impl FactsCache {
    pub(crate) fn get(&self, id: AssetId<Mesh>, mesh: &Mesh) -> Found {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(id).or_insert_with(|| MeshFacts::new(mesh).map(Arc::new)).clone()
    }
}

pub(super) fn forget_changed(mut events: MessageReader<AssetEvent<Mesh>>, mut cache: ResMut<FactsCache>) {
    let known = cache.0.get_mut().unwrap_or_else(PoisonError::into_inner);
    for id in crate::assets::changed_or_removed(&mut events) {
        known.remove(&id);
    }
}
