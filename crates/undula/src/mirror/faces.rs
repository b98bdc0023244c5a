//! Where a mesh can reflect: all of a flat one, or the two large faces of a slab.

use glam::{Affine3A, IVec3, Vec3};
use rustc_hash::FxHashMap;

use super::pane::{FLATNESS, Pane};
use crate::Error;
use crate::mesh::Mesh;

/// A slab is at most this share as thick as its face is wide.
const SLAB_SHARE: f32 = 0.25;
/// A face covers at least this share of the mesh's outline, which leaves room for a bevel.
const FACE_SHARE: f32 = 0.5;
/// With its faces closer than this share of its size, a mesh is a sheet with two sides.
const LEAST_THICKNESS: f32 = 2e-5;
/// Of two opposite faces, the one that turns more toward this comes first: the top, or else the one toward +Z.
const FRONT: Vec3 = Vec3::new(0.013, 1.0, 0.21);
/// Normals are grouped in this many steps along each axis.
const NORMAL_STEPS: f32 = 64.0;

/// A mesh's flat faces. Whether it is a slab also depends on how it is scaled.
#[derive(Clone, Debug)]
pub struct Faces {
    panes: Vec<Pane>,
    /// Why the mesh is not flat as a whole.
    fault: Option<Error>,
}

impl Faces {
    /// Finds those of a valid mesh.
    pub fn of(mesh: &Mesh) -> Result<Self, Error> {
        let fault = match Pane::of(mesh) {
            Ok(pane) => return Ok(Faces { panes: flat_faces(mesh, pane), fault: None }),
            Err(fault @ Error::NotFlat { .. }) => fault,
            Err(other) => return Err(other),
        };
        let mut panes = Vec::new();
        for axis in main_axes(mesh) {
            panes.extend(face(mesh, axis));
            panes.extend(face(mesh, -axis));
        }
        if panes.is_empty() { Err(fault) } else { Ok(Faces { panes, fault: Some(fault) }) }
    }

    /// Those that reflect when the mesh has this transform, in the mesh's own space. The top or the front comes first.
    pub fn reflecting(&self, transform: Affine3A) -> Result<Vec<Pane>, Error> {
        let Some(fault) = &self.fault else { return Ok(self.panes.clone()) };
        let mut thin = Vec::new();
        let mut is_seen = false;
        for pane in &self.panes {
            let Some(placed) = pane.transformed(transform) else { continue };
            is_seen = true;
            if placed.thickness() <= SLAB_SHARE * placed.width() {
                thin.push(*pane);
            }
        }
        if thin.is_empty() && is_seen { Err(fault.clone()) } else { Ok(thin) }
    }
}

/// A slab may be thin enough to count as flat. It still has a face on each side.
fn flat_faces(mesh: &Mesh, whole: Pane) -> Vec<Pane> {
    // Its rim turns the normal of the whole a little.
    let front = main_axes(mesh).first().copied().unwrap_or(whole.normal);
    match [front, -front].map(|normal| face(mesh, normal)) {
        [Some(front), Some(back)] if front.center.distance(back.center) > LEAST_THICKNESS * whole.size() => {
            vec![front, back]
        }
        _ => vec![whole],
    }
}

/// Twice a triangle's area, along its normal.
fn area_of(mesh: &Mesh, triangle: [u32; 3]) -> Vec3 {
    let [a, b, c] = mesh.corners(triangle);
    (b - a).cross(c - a)
}

/// The three directions that most of the mesh's area faces along or against.
fn main_axes(mesh: &Mesh) -> Vec<Vec3> {
    let mut groups = FxHashMap::<IVec3, Vec3>::default();
    for &triangle in &mesh.triangles {
        let area = area_of(mesh, triangle);
        let area = area * area.dot(FRONT).signum();
        *groups.entry((area.normalize_or_zero() * NORMAL_STEPS).round().as_ivec3()).or_default() += area;
    }
    let mut areas: Vec<Vec3> = groups.into_values().collect();
    areas.sort_by(|a, b| b.length().total_cmp(&a.length()));
    let mut axes: Vec<Vec3> = Vec::new();
    for axis in areas.iter().filter_map(|area| area.try_normalize()) {
        if axes.len() < 3 && axes.iter().all(|known| known.dot(axis).abs() < 0.99) {
            axes.push(axis);
        }
    }
    axes
}

/// The mesh's outermost face toward `normal`, if that is large.
fn face(mesh: &Mesh, normal: Vec3) -> Option<Pane> {
    let mut top = f32::NEG_INFINITY;
    let mut bottom = f32::INFINITY;
    for corner in mesh.triangles.iter().flat_map(|&triangle| mesh.corners(triangle)) {
        top = top.max(corner.dot(normal));
        bottom = bottom.min(corner.dot(normal));
    }
    let lowest = top - FLATNESS * mesh.bounds().size();
    let mut outline = 0.0;
    let mut covered = 0.0;
    let mut corners = Vec::new();
    for &triangle in &mesh.triangles {
        let area = area_of(mesh, triangle).dot(normal).max(0.0);
        outline += area;
        let is_facing = area > 0.9 * area_of(mesh, triangle).length();
        if is_facing && mesh.corners(triangle).iter().all(|corner| corner.dot(normal) >= lowest) {
            covered += area;
            corners.extend(mesh.corners(triangle));
        }
    }
    (covered > FACE_SHARE * outline).then(|| Pane::around(normal, corners, top - bottom).0)
}
