use std::f32::consts::TAU;

use glam::{Affine3A, Vec2, Vec3};

use super::cavity::{self, Found};
use super::inset::{faces, inset};
use super::levels::{Column, Levels};
use super::{Cavity, Liquid, Plane};
use crate::mesh::{Mesh, Part, Weld};
use crate::{Bounds, Error};

/// Points around the lip.
const LIP_POINTS: usize = 32;

/// The space in a model that holds liquid, in the object's own coordinates. Make it once and share it.
pub struct Vessel {
    cavity: Mesh,
    bounds: Bounds,
    capacity: f64,
    levels: Levels,
    up: Vec3,
    is_open: bool,
    pub(super) mouth: Mouth,
}

impl std::fmt::Debug for Vessel {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Vessel")
            .field("capacity", &self.capacity)
            .field("is_open", &self.is_open)
            .finish_non_exhaustive()
    }
}

/// Where liquid leaves and enters: the brim of a bowl, or the top of a closed model.
pub(super) struct Mouth {
    /// Counter-clockwise from above, and convex.
    pub(super) lip: [Vec3; LIP_POINTS],
    pub(super) center: Vec3,
    pub(super) radius: f32,
}

impl Vessel {
    /// Finds the cavity of a model of [valid](Mesh::validate) parts. Of `liquid`, only `wall` and `cavity` matter.
    pub fn new(parts: &[Part], liquid: &Liquid) -> Result<Self, Error> {
        let nothing = if liquid.cavity == Cavity::Auto { Error::HoldsNothing } else { Error::NoSuchCavity };
        let found = cavity::find(welded(parts), liquid.cavity).ok_or(nothing.clone())?;
        let usual = found.mesh.bounds().extent().min_element() * if found.is_outer { 0.025 } else { 0.003 };
        match liquid.wall {
            Some(wall) => Self::walled(&found, wall).ok_or(Error::WallTooThick(wall)),
            // A thin shape has no room for the usual wall.
            None => [usual, usual / 8.0, 0.0].into_iter().find_map(|wall| Self::walled(&found, wall)).ok_or(nothing),
        }
    }

    /// `None` if the wall leaves no room.
    fn walled(&Found { ref mesh, volume, opening, .. }: &Found, wall: f32) -> Option<Self> {
        let (mut mesh, bounds, up) = (mesh.clone(), mesh.bounds(), opening.unwrap_or(Vec3::Y));
        // A bowl's top is the open air, which needs no wall and must stay at the brim.
        let near_top = top(bounds, up) - 0.01 * bounds.extent().dot(up.abs());
        let is_wall = |corners: [Vec3; 3], normal: Vec3| {
            opening.is_none() || normal.dot(up) < 0.9 || corners.iter().any(|corner| corner.dot(up) < near_top)
        };
        // Dropping triangles shrinks a round shape a little, which this gives back.
        let lost_depth = ((volume - mesh.volume()) / faces(&mesh).map(|face| f64::from(face.1)).sum::<f64>()) as f32;
        inset(&mut mesh, |corners, normal| if is_wall(corners, normal) { wall - lost_depth } else { 0.0 });

        let capacity = mesh.volume();
        let has_room = (0.0..bounds.extent().min_element() / 2.0).contains(&wall) && capacity > 0.0;
        let levels = has_room.then(|| Levels::new(&mesh))??;
        Some(Vessel {
            bounds: mesh.bounds(),
            mouth: Mouth::new(&mesh, up),
            cavity: mesh,
            capacity,
            levels,
            up,
            is_open: opening.is_some(),
        })
    }

    /// Finds the cavity of one mesh.
    pub fn of(mesh: &Mesh, liquid: &Liquid) -> Result<Self, Error> {
        Self::new(&[Part { mesh, object_from_mesh: Affine3A::IDENTITY }], liquid)
    }

    /// The cavity as a closed mesh, with no normals.
    pub fn cavity(&self) -> &Mesh {
        &self.cavity
    }

    /// The box around the cavity.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The cavity's volume, in the object's units cubed.
    pub fn capacity(&self) -> f64 {
        self.capacity
    }

    /// The cavity's centre of volume.
    pub fn centroid(&self) -> Vec3 {
        self.levels.centroid
    }

    /// The axis that its mouth opens along.
    pub fn up(&self) -> Vec3 {
        self.up
    }

    /// Whether the model has a real mouth.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// The plane with this unit normal that has `fill` of the volume below it, in world space.
    pub fn surface(&self, world_from_object: Affine3A, normal: Vec3, fill: f32) -> Plane {
        Plane {
            normal,
            level: self.column(world_from_object, normal).level(fill)
                + normal.dot(world_from_object.translation.into()),
        }
    }

    /// The liquid under a surface, as a closed mesh in world space with no normals.
    pub fn body(&self, world_from_object: Affine3A, surface: Plane) -> Mesh {
        // Cut near the origin, where numbers are finest.
        let shift = Vec3::from(world_from_object.translation);
        let mut placed = self.cavity.clone();
        placed.transform(Affine3A::from_mat3(world_from_object.matrix3.into()));
        let mut body = super::cut::below(&placed, Plane { level: -surface.height_of(shift), ..surface });
        body.positions.iter_mut().for_each(|position| *position += shift);
        body
    }

    /// The levels along a world normal, measured from the object's origin.
    #[inline]
    pub(super) fn column(&self, world_from_object: Affine3A, normal: Vec3) -> Column<'_> {
        let in_object = world_from_object.matrix3.transpose() * normal;
        // A vessel that is scaled flat has every level at once.
        self.levels.column(if in_object == Vec3::ZERO { normal * 1e-20 } else { in_object })
    }
}

fn top(bounds: Bounds, up: Vec3) -> f32 {
    bounds.min.dot(up).max(bounds.max.dot(up))
}

/// All parts as one mesh with one vertex for each position, and only triangles that have three.
fn welded(parts: &[Part]) -> Mesh {
    let placed = |part: &Part| {
        let mut mesh =
            Mesh { positions: part.mesh.positions.clone(), triangles: part.mesh.triangles.clone(), ..Mesh::default() };
        mesh.transform(part.object_from_mesh);
        mesh
    };
    let mut whole = Mesh::default();
    parts.iter().for_each(|part| whole.append(&placed(part)));
    let corners: Vec<Vec3> = whole.triangles.iter().flat_map(|&triangle| whole.corners(triangle)).collect();
    let weld = Weld::new(&corners);
    let triangles = weld.ids.as_chunks().0.iter().copied().filter(|&[a, b, c]| a != b && b != c && c != a).collect();
    Mesh { positions: weld.points, triangles, ..Mesh::default() }
}

impl Mouth {
    fn new(cavity: &Mesh, up: Vec3) -> Self {
        let bounds = cavity.bounds();
        let (height, (u, v)) = (top(bounds, up), up.any_orthonormal_pair());
        let near_top = height - 0.012 * bounds.extent().dot(up.abs());
        let rim: Vec<Vec3> = cavity
            .positions
            .iter()
            .filter(|point| point.dot(up) >= near_top)
            .map(|point| point + up * (height - point.dot(up)))
            .collect();
        let center = Bounds::around(rim.iter().copied()).center();
        // A pointed top still gets a mouth.
        let least_radius = 0.04 * bounds.extent().min_element();
        let lip = std::array::from_fn(|i| {
            let turn = Vec2::from_angle(TAU * (i as f32 + 0.3) / LIP_POINTS as f32);
            let outward = u * turn.x + v * turn.y;
            rim.iter().fold(center + outward * least_radius, |best, &point| {
                if point.dot(outward) > best.dot(outward) { point } else { best }
            })
        });
        Mouth { lip, center, radius: lip.iter().map(|point| point.distance(center)).sum::<f32>() / LIP_POINTS as f32 }
    }
}
