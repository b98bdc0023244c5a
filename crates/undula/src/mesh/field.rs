//! The numbers that a surface can carry for each position.

use std::hash::{Hash, Hasher};

use glam::{IVec3, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::surface::Whole;
use super::{Mesh, Ray, Tree};
use crate::param::Map;
use crate::{Bounds, Error};

/// Directions are rounded to this many steps along each axis, so that a turning object is seldom prepared again.
const DIRECTION_STEPS: f32 = 8.0;
/// The tangent of the half angle over which shelter is blurred.
const SPREAD: f32 = 0.15;
const RAYS: usize = 7;

/// Something that effects read from a [`Surface`](super::Surface), from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    /// A map's red, at the first UVs.
    Map(Map),
    /// A channel of the vertex colours.
    Color(usize),
    /// How open the surface is toward this direction of the object's space.
    Exposure(IVec3),
}

impl Eq for Field {}

impl Hash for Field {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Field::Map(map) => map.pixels().map(|pixels| pixels.digest()).hash(state),
            Field::Color(channel) => channel.hash(state),
            Field::Exposure(direction) => direction.hash(state),
        }
    }
}

impl Field {
    pub(crate) fn exposure(direction: Vec3) -> Self {
        Field::Exposure((direction * DIRECTION_STEPS).round().as_ivec3())
    }

    /// Takes what `fields` use as a mask out of the vertex colours that are drawn.
    pub fn untint(fields: &[Field], colors: &mut Vec<Vec4>) {
        for field in fields {
            match field {
                Field::Color(3) => colors.iter_mut().for_each(|color| color.w = 1.0),
                Field::Color(_) => colors.clear(),
                _ => {}
            }
        }
    }

    pub(super) fn check(&self, mesh: &Mesh) -> Result<(), Error> {
        match self {
            Field::Map(_) if mesh.uvs.len() != mesh.positions.len() => Err(Error::NoUvs),
            Field::Color(_) if mesh.colors.len() != mesh.positions.len() => Err(Error::NoColors),
            _ => Ok(()),
        }
    }

    /// Its value at each point of `whole`, which is made of `meshes`.
    pub(super) fn values<'a>(&self, whole: &Whole, meshes: impl Iterator<Item = &'a Mesh>) -> Vec<f32> {
        let averaged = |values: &mut dyn Iterator<Item = f32>| {
            let mut sums = vec![Vec2::ZERO; whole.weld.points.len()];
            whole.weld.ids.iter().zip(values).for_each(|(&point, value)| sums[point as usize] += Vec2::new(value, 1.0));
            sums.into_iter().map(|sum| (sum.x / sum.y).clamp(0.0, 1.0)).collect()
        };
        match self {
            Field::Map(map) => averaged(&mut meshes.flat_map(|mesh| &mesh.uvs).map(|&uv| map.sample(uv, 0))),
            Field::Color(channel) => averaged(&mut meshes.flat_map(|mesh| &mesh.colors).map(|color| color[*channel])),
            Field::Exposure(direction) => exposure(whole, direction.as_vec3().normalize_or(Vec3::Y)),
        }
    }
}

/// The share of a narrow cone of rays that leaves each point freely.
fn exposure(whole: &Whole, direction: Vec3) -> Vec<f32> {
    let points = &whole.weld.points;
    let corners = |triangle: u32| {
        whole.triangles[triangle as usize].map(|vertex| points[whole.weld.ids[vertex as usize] as usize])
    };
    let tree = Tree::new(whole.triangles.len(), 4, corners);
    let clearance = Bounds::around(points.iter().copied()).size() * 2e-3;
    let (across, along) = direction.any_orthonormal_pair();
    let cone: [Vec3; RAYS] = std::array::from_fn(|i| {
        let turn =
            Vec2::from_angle(std::f32::consts::TAU * i as f32 / (RAYS - 1) as f32) * if i == 0 { 0.0 } else { SPREAD };
        (direction + across * turn.x + along * turn.y).normalize()
    });
    let open_share = |(point, lobes): (&Vec3, &[Vec3; 3])| {
        let origin = point + (lobes.iter().sum::<Vec3>() + direction) * clearance;
        let is_open = |&&direction: &&Vec3| {
            let ray = Ray { origin, direction };
            // Any hit will do, so one ends the search.
            let blocked =
                |leaf: &[u32]| if leaf.iter().any(|&i| ray.hit(corners(i)).is_some()) { -1.0 } else { f32::INFINITY };
            tree.search(|bounds| ray.entry(bounds), blocked) == f32::INFINITY
        };
        cone.iter().filter(is_open).count() as f32 / RAYS as f32
    };
    points.par_iter().zip(&whole.lobes).map(open_share).collect()
}
