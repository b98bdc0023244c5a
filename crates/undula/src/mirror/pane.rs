use glam::{Affine3A, Vec2, Vec3};

use crate::mesh::Mesh;
use crate::param::Mover;
use crate::{Bounds, Error, Plane};

/// How far a vertex may lie from a mirror's plane, as a share of the mirror's size.
pub(super) const FLATNESS: f32 = 1e-3;

/// The parallelogram around a flat mesh, or around a slab's face.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pane {
    /// Its middle.
    pub center: Vec3,
    /// The unit normal on the side that reflects.
    pub normal: Vec3,
    /// From the middle to two neighbouring sides.
    half_sides: [Vec3; 2],
    /// From a slab's face to its back.
    depth: Vec3,
}

impl Pane {
    /// Finds the plane of a valid mesh. It reflects on the side that most of its area faces.
    pub fn of(mesh: &Mesh) -> Result<Self, Error> {
        let areas = mesh.triangles.iter().map(|&triangle| {
            let [a, b, c] = mesh.corners(triangle).map(|corner| corner.as_dvec3());
            (b - a).cross(c - a)
        });
        let largest = areas.clone().reduce(|a, b| if b.length_squared() > a.length_squared() { b } else { a });
        let largest = largest.unwrap_or_default();
        // Turned alike before they are added, so that a mesh with faces on both sides does not cancel itself.
        let normal = areas.clone().map(|area| area * area.dot(largest).signum()).sum::<glam::DVec3>();
        let is_reversed = areas.map(|area| area.dot(normal)).sum::<f64>() < -1e-3 * normal.length_squared();
        let normal = (if is_reversed { -normal } else { normal }).try_normalize().ok_or(Error::NoArea)?.as_vec3();

        let used = mesh.triangles.iter().flat_map(|&triangle| mesh.corners(triangle));
        let (pane, bounds) = Pane::around(normal, used, 0.0);
        let off_plane = bounds.extent().z / 2.0;
        let rounding = bounds.center().abs().max_element() * 4.0 * f32::EPSILON;
        if off_plane > FLATNESS * bounds.size() + rounding {
            return Err(Error::NotFlat { percent: 100.0 * off_plane / bounds.size() });
        }
        Ok(pane)
    }

    /// The pane around points, and their box along its two sides and its normal.
    pub(super) fn around(normal: Vec3, points: impl IntoIterator<Item = Vec3>, thickness: f32) -> (Self, Bounds) {
        let along = if normal.x.abs() < 0.9 { Vec3::X } else { Vec3::Z }.reject_from_normalized(normal).normalize();
        let frame = glam::Mat3::from_cols(along, along.cross(normal), normal);
        let bounds = Bounds::around(points.into_iter().map(|point| frame.transpose() * point));
        let half = bounds.extent() / 2.0;
        let half_sides = [frame.x_axis * half.x, frame.y_axis * half.y];
        (Pane { center: frame * bounds.center(), normal, half_sides, depth: normal * -thickness }, bounds)
    }

    /// The pane once transformed; `None` if that leaves it no area, or is not finite.
    pub fn transformed(self, transform: Affine3A) -> Option<Self> {
        let half_sides = self.half_sides.map(|side| transform.transform_vector3(side));
        let [u, v] = half_sides.map(Vec3::normalize_or_zero);
        // A mirroring turns the sides around, but not the front.
        let handedness = if transform.matrix3.determinant() < 0.0 { -1.0 } else { 1.0 };
        let center = Some(transform.transform_point3(self.center)).filter(|center| center.is_finite())?;
        let depth = transform.transform_vector3(self.depth);
        Some(Pane { center, normal: v.cross(u).try_normalize()? * handedness, half_sides, depth })
    }

    /// Its plane, with the front above it.
    pub fn plane(&self) -> Plane {
        Plane { normal: self.normal, level: self.normal.dot(self.center) }
    }

    /// Its longer side.
    pub fn size(&self) -> f32 {
        2.0 * self.half_sides[0].length().max(self.half_sides[1].length())
    }

    /// Its shorter side.
    pub fn width(&self) -> f32 {
        2.0 * self.half_sides[0].length().min(self.half_sides[1].length())
    }

    /// How far its mesh reaches behind it; 0 for a flat one.
    pub fn thickness(&self) -> f32 {
        self.depth.dot(self.normal).abs()
    }

    /// Two unit vectors in its plane, at right angles. On a floor they are X and Z.
    pub fn axes(&self) -> [Vec3; 2] {
        let along = self.half_sides[0].normalize();
        [along, along.cross(self.normal)]
    }

    /// Its corners, in order around it.
    pub fn corners(&self) -> [Vec3; 4] {
        let [u, v] = self.half_sides;
        [Vec2::ONE, Vec2::new(-1.0, 1.0), Vec2::NEG_ONE, Vec2::new(1.0, -1.0)]
            .map(|corner| self.center + u * corner.x + v * corner.y)
    }

    /// Whether `other` lies in the same plane and faces the same way, so that one view serves both.
    pub fn is_level_with(&self, other: &Pane) -> bool {
        let span = self.size().max(other.size()) + self.center.distance(other.center);
        let slack = 1e-5 * span + 4.0 * f32::EPSILON * self.center.abs().max_element();
        self.normal.dot(other.normal) > 0.0
            && other.corners().iter().all(|corner| self.normal.dot(corner - self.center).abs() <= slack)
    }
}

impl From<Pane> for Mover {
    /// What an effect that follows a mirror sees: a point on it, and its normal.
    fn from(pane: Pane) -> Self {
        Mover { up: pane.normal, ..Mover::at(pane.center, pane.size() / 2.0) }
    }
}
