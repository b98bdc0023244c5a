//! Works out each model's cavity, and the mesh that draws it, once and off the main thread.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use bevy::math::Affine3A;
use bevy::prelude::*;
use undula::liquid::{Liquid, Vessel};
use undula::mesh::Part;

use crate::assets::LazyMesh;
use crate::jobs::{Job, Jobs};
use crate::meshes::{MeshCopy, from_bevy, to_bevy};
use crate::problem::Cause;

pub(super) type FoundVessel = Result<Arc<Vessel>, Cause>;

/// The mesh of a vessel's cavity.
pub(super) struct BodyMesh {
    pub(super) mesh: LazyMesh,
    /// Keeps another vessel from taking the address that this is known by.
    _vessel: Arc<Vessel>,
}

#[derive(Resource, Default)]
pub(super) struct Vessels {
    cavities: Jobs<FoundVessel>,
    bodies: Jobs<BodyMesh>,
}

impl Vessels {
    /// `walls` holds each mesh with its place in the object.
    pub(super) fn cavity(&mut self, walls: Vec<(Arc<MeshCopy>, Affine3A)>, liquid: &Liquid) -> Job<FoundVessel> {
        let mut hasher = DefaultHasher::new();
        (liquid.wall.map(f32::to_bits), liquid.cavity).hash(&mut hasher);
        for (copy, place) in &walls {
            (copy.serial, place.to_cols_array().map(f32::to_bits)).hash(&mut hasher);
        }
        let digest = hasher.finish();
        self.cavities.get(digest).unwrap_or_else(|| {
            let liquid = liquid.clone();
            self.cavities.start(digest, move || find_cavity(&walls, &liquid))
        })
    }

    /// The cavity in a mesh's space, or only the faces across its mouth.
    pub(super) fn body(&mut self, vessel: &Arc<Vessel>, mesh_from_object: Affine3A, is_lid: bool) -> Job<BodyMesh> {
        let mut hasher = DefaultHasher::new();
        (Arc::as_ptr(vessel), mesh_from_object.to_cols_array().map(f32::to_bits), is_lid).hash(&mut hasher);
        self.bodies.get(hasher.finish()).unwrap_or_else(|| {
            let vessel = vessel.clone();
            self.bodies.start(hasher.finish(), move || {
                let mut mesh = if is_lid { vessel.lid() } else { vessel.cavity().clone() };
                mesh.compute_normals();
                mesh.transform(mesh_from_object);
                BodyMesh { mesh: LazyMesh::new(to_bevy(&mesh)), _vessel: vessel }
            })
        })
    }
}

fn find_cavity(walls: &[(Arc<MeshCopy>, Affine3A)], liquid: &Liquid) -> FoundVessel {
    let meshes = walls.iter().map(|(copy, _)| from_bevy(&copy.mesh)).collect::<Result<Vec<_>, _>>()?;
    let parts: Vec<Part> =
        meshes.iter().zip(walls).map(|(mesh, (_, place))| Part { mesh, object_from_mesh: *place }).collect();
    Ok(Arc::new(Vessel::new(&parts, liquid)?))
}
