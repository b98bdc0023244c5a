//! An object as it is drawn, and the questions that it answers.

use bevy::prelude::*;
use undula::mesh::Ray;
use undula::query::{Hit, Probe};

use crate::problem::Cause;

/// An object as it is drawn in one frame. All positions are in world space, and each hit comes with its mesh's entity.
#[derive(Debug)]
pub struct DrawnShape {
    pub(super) parts: Vec<(Entity, Probe)>,
}

impl DrawnShape {
    /// The Y of the highest surface straight above or below `position`; `None` beside the object.
    #[inline]
    pub fn height_at(&self, position: Vec3) -> Option<f32> {
        self.parts.iter().filter_map(|(_, probe)| probe.height_at(position)).reduce(f32::max)
    }

    /// The same point, with its normal.
    pub fn surface_at(&self, position: Vec3) -> Option<(Entity, Hit)> {
        self.hits(|probe| probe.surface_at(position)).max_by(|a, b| a.1.position.y.total_cmp(&b.1.position.y))
    }

    /// Where a ray first meets it, from either side. The ray passes through what effects hide.
    pub fn cast_ray(&self, ray: Ray3d) -> Option<(Entity, Hit)> {
        let ray = Ray { origin: ray.origin, direction: *ray.direction };
        self.hits(|probe| probe.cast_ray(ray)).min_by(|a, b| a.1.distance.total_cmp(&b.1.distance))
    }

    /// Where the point of the mesh on `entity` that rests nearest to `rest`, in the mesh's space, is drawn.
    pub fn deformed_point(&self, entity: Entity, rest: Vec3) -> Option<Hit> {
        self.parts.iter().find(|part| part.0 == entity)?.1.deformed_point(rest)
    }

    /// One mesh of all its triangles, with positions and normals, as a collider needs it.
    pub fn mesh(&self) -> Result<Mesh, Cause> {
        let mut whole = undula::mesh::Mesh::default();
        for (_, probe) in &self.parts {
            let undula::mesh::Mesh { positions, normals, triangles, .. } = probe.mesh()?;
            whole.append(&undula::mesh::Mesh { positions, normals, triangles, ..default() });
        }
        Ok(crate::meshes::to_bevy(&whole))
    }

    fn hits(&self, ask: impl Fn(&Probe) -> Option<Hit>) -> impl Iterator<Item = (Entity, Hit)> {
        self.parts.iter().filter_map(move |(entity, probe)| Some((*entity, ask(probe)?)))
    }
}
