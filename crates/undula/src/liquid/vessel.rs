use std::f32::consts::TAU;
use std::sync::OnceLock;

use glam::{Affine3A, Mat3, Quat, Vec2, Vec3};

use super::blocks::Blocks;
use super::cavity::{Found, Kind, Model, Space, Walls, simplified};
use super::inset::{faces, inset};
use super::levels::{Column, Levels};
use super::{Cavity, Liquid, Plane};
use crate::mesh::{Mesh, Part};
use crate::{Bounds, Error};

/// The unset wall of a single skin, as a share of the cavity's narrowest side.
pub(super) const SKIN_WALL: f32 = 0.025;
/// The same where the model has an inner surface: just enough that the two do not fight for pixels.
const LINING_GAP: f32 = 0.003;
/// What lies within this share of a cavity's top belongs to its mouth.
const NEAR_TOP: f32 = 0.012;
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
    leak: Option<Vec3>,
    /// Its sides across its axis and along it, as vectors.
    sides: Mat3,
    pub(super) mouth: Mouth,
    /// Made when its liquid first has waves.
    blocks: OnceLock<Blocks>,
}

impl std::fmt::Debug for Vessel {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Vessel")
            .field("capacity", &self.capacity)
            .field("is_open", &self.is_open)
            .finish_non_exhaustive()
    }
}

/// A point of a crack or a hole in a vessel, in the object's coordinates. It displays as a warning.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leak(pub Vec3);

impl std::fmt::Display for Leak {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Vec3 { x, y, z } = self.0;
        write!(f, "it leaks near ({x:.4}, {y:.4}, {z:.4}), so its cavity is a guess; close the crack or hole there")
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
        let space = Space::find(&Model::new(parts), liquid.cavity).ok_or(nothing.clone())?;
        let found = Found::of(&space);
        let usual = found.mesh.bounds().extent().min_element()
            * if space.kind == Kind::Inside { SKIN_WALL } else { LINING_GAP };
        let turn = space.model.object_from_model;
        let walled = |wall: f32| Self::around(within_wall(&found, wall)?, found.opening, turn);
        let vessel = match liquid.wall {
            Some(wall) => walled(wall).ok_or(Error::WallTooThick(wall)),
            // A thin shape has no room for the usual wall.
            None => [usual, usual / 8.0, 0.0].into_iter().find_map(walled).ok_or(nothing),
        }?;
        Ok(Vessel { leak: space.leak.map(|place| turn * place), ..vessel })
    }

    /// `cavity` and `opening` are in the model's space. `None` if it has no volume.
    fn around(mut cavity: Mesh, opening: Option<Vec3>, object_from_model: Quat) -> Option<Self> {
        let up = opening.unwrap_or(Vec3::Y);
        let mut mouth = Mouth::new(&cavity, up);
        mouth.lip = mouth.lip.map(|point| object_from_model * point);
        mouth.center = object_from_model * mouth.center;
        let [across, deep] = [1, 2].map(|step| Vec3::AXES[(up.abs().max_position() + step) % 3]);
        let [across, deep, along] =
            [across, deep, up].map(|axis| object_from_model * (axis * cavity.bounds().extent()));
        cavity.transform(Affine3A::from_quat(object_from_model));
        let capacity = cavity.volume();
        let levels = (capacity > 0.0).then(|| Levels::new(&cavity))??;
        Some(Vessel {
            bounds: cavity.bounds(),
            mouth,
            cavity,
            capacity,
            levels,
            up: object_from_model * up,
            is_open: opening.is_some(),
            leak: None,
            sides: Mat3::from_cols(across, deep, along),
            blocks: OnceLock::new(),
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

    /// Where the model had to be mended to hold liquid. The cavity is then a guess, which is worth a warning.
    pub fn leak(&self) -> Option<Leak> {
        self.leak.map(Leak)
    }

    /// The cavity's two widths and its height, in world units.
    pub fn sides(&self, world_from_object: Affine3A) -> Vec3 {
        let sides = Mat3::from(world_from_object.matrix3) * self.sides;
        Vec3::new(sides.x_axis.length(), sides.y_axis.length(), sides.z_axis.length())
    }

    /// The faces of the [cavity](Self::cavity) that lie across its mouth.
    pub fn lid(&self) -> Mesh {
        let lowest = self.mouth.center.dot(self.up) - NEAR_TOP * self.sides.z_axis.length();
        let mut lid = Mesh::default();
        for (&triangle, (normal, _)) in self.cavity.triangles.iter().zip(faces(&self.cavity)) {
            let corners = self.cavity.corners(triangle);
            if normal.dot(self.up) > 0.0 && corners.iter().all(|corner| corner.dot(self.up) >= lowest) {
                lid.append(&Mesh { positions: corners.to_vec(), triangles: vec![[0, 1, 2]], ..Mesh::default() });
            }
        }
        lid
    }

    pub(super) fn blocks(&self) -> &Blocks {
        self.blocks.get_or_init(|| Blocks::of(&self.cavity))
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

/// The cavity less a gap of `wall` at its sides and bottom; `None` if that leaves no room.
fn within_wall(found: &Found, wall: f32) -> Option<Mesh> {
    /// A wall thinner than this share of the cavity cannot turn any of it inside out.
    const HARMLESS_WALL: f32 = 0.01;
    let bounds = found.mesh.bounds();
    let width = bounds.extent().min_element();
    if !(0.0..width / 2.0).contains(&wall) {
        return None;
    }
    // A bowl's top is the open air, which needs no wall and must stay at the brim.
    let is_wall = |corners: [Vec3; 3], normal: Vec3| {
        found.opening.is_none_or(|up| {
            let near_top = top(bounds, up) - 0.01 * bounds.extent().dot(up.abs());
            normal.dot(up) < 0.9 || corners.iter().any(|corner| corner.dot(up) < near_top)
        })
    };
    // Dropping triangles shrinks a round shape a little, which this gives back.
    let area: f64 = faces(&found.mesh).map(|face| f64::from(face.1)).sum();
    let lost_depth = ((found.volume - found.mesh.volume()) / area) as f32;
    let mut mesh = found.mesh.clone();
    inset(&mut mesh, |corners, normal| if is_wall(corners, normal) { wall - lost_depth } else { 0.0 });
    if wall < HARMLESS_WALL * width {
        return Some(mesh);
    }

    let mut walls = Mesh { triangles: Vec::new(), ..found.mesh.clone() };
    for (&triangle, (normal, _)) in found.mesh.triangles.iter().zip(faces(&found.mesh)) {
        if is_wall(found.mesh.corners(triangle), normal) {
            walls.triangles.push(triangle);
        }
    }
    let walls = Walls::new(walls);
    if mesh.positions.iter().all(|&position| walls.leave_room_at(position, wall / 2.0)) {
        return Some(mesh);
    }
    Some(simplified(&walls.erode(&found.mesh, wall)?, found.mesh.triangles.len()))
}

impl Mouth {
    fn new(cavity: &Mesh, up: Vec3) -> Self {
        let bounds = cavity.bounds();
        let (height, (u, v)) = (top(bounds, up), up.any_orthonormal_pair());
        let near_top = height - NEAR_TOP * bounds.extent().dot(up.abs());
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
