//! The numbers that a surface can carry for each position.

use std::hash::{Hash, Hasher};

use glam::{IVec3, Vec2, Vec3, Vec4};

use super::surface::Whole;
use super::{Part, seams, shelter};
use crate::error::check_length;
use crate::param::Map;
use crate::{Error, Selection};

/// Directions are rounded to this many steps along each axis, so that a turning object is seldom prepared again.
const DIRECTION_STEPS: f32 = 8.0;
/// The value of [`Field::Parts`] where a part that is taken touches one that is not.
pub(crate) const AT_SEAM: f32 = 0.5;

/// Something that effects read from a [`Surface`](super::Surface), from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    /// A map's red, at the first UVs.
    Map(Map),
    /// A channel of the vertex colours.
    Color(usize),
    /// How open the surface is toward this direction of the object's space.
    Exposure(IVec3),
    /// An effect's `parts` and `except`, which [`Instance::fields_for`](crate::Instance::fields_for) turns into `Parts`.
    Selection(Selection),
    /// For each part, whether it is taken. The value is 0 on a part that is not. On one that is, it rises from ½ at
    /// the seams with those to 1.
    Parts(Vec<bool>),
    /// Values that have been worked out already: one for each vertex, part after part.
    Given(Vec<f32>),
}

impl Eq for Field {}

impl Hash for Field {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Field::Map(map) => map.digest().hash(state),
            Field::Color(channel) => channel.hash(state),
            Field::Exposure(direction) => direction.hash(state),
            Field::Selection(selection) => selection.hash(state),
            Field::Parts(taken) => taken.hash(state),
            Field::Given(values) => bytemuck::cast_slice::<f32, u32>(values).hash(state),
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

    /// Its value at each point of `whole`, which is made of `parts`. Parts that lack what it reads are passed over.
    pub(super) fn values(&self, whole: &Whole, parts: &[Part]) -> Result<Vec<f32>, Error> {
        match self {
            Field::Map(map) => {
                averaged(whole, parts, |part, vertex| Some(map.sample_placed(*part.mesh.uvs.get(vertex)?, 0)))
                    .ok_or(Error::NoUvs)
            }
            Field::Color(channel) => {
                averaged(whole, parts, |part, vertex| Some(part.mesh.colors.get(vertex)?[*channel]))
                    .ok_or(Error::NoColors)
            }
            Field::Exposure(direction) => Ok(shelter::exposure(whole, direction.as_vec3().normalize_or(Vec3::Y))),
            Field::Given(values) => {
                check_length("values", values.len(), whole.weld.ids.len())?;
                let mut at_points = vec![0.0; whole.weld.points.len()];
                for (&point, &value) in whole.weld.ids.iter().zip(values) {
                    at_points[point as usize] = value;
                }
                Ok(at_points)
            }
            Field::Selection(selection) => {
                Field::Parts(selection.resolve(&vec![Vec::new(); parts.len()])?).values(whole, parts)
            }
            Field::Parts(taken) => {
                let mut is_vertex_taken = Vec::new();
                for (part, &is_taken) in parts.iter().zip(taken) {
                    is_vertex_taken.extend(std::iter::repeat_n(is_taken, part.mesh.positions.len()));
                }
                let weights = seams::weights(whole, &is_vertex_taken);
                Ok(weights.into_iter().map(|weight| AT_SEAM + (1.0 - AT_SEAM) * weight).collect())
            }
        }
    }

    /// What a vertex of this part stores, given the gradient and the value that it shares with others.
    pub(super) fn stored(&self, part: usize, shared: Vec4) -> Vec4 {
        match self {
            Field::Parts(taken) if taken.get(part) != Some(&true) => Vec4::ZERO,
            // With no slope on either side of a seam, later effects bend the normal alike on both.
            Field::Parts(_) if shared.w == AT_SEAM => Vec4::W * AT_SEAM,
            _ => shared,
        }
    }
}

/// For each point, the mean of its vertices' values. `None` if there are vertices, and none has a value.
fn averaged(whole: &Whole, parts: &[Part], value: impl Fn(&Part, usize) -> Option<f32>) -> Option<Vec<f32>> {
    // Each holds a sum and a count.
    let mut sums = vec![Vec2::ZERO; whole.weld.points.len()];
    let mut points = whole.weld.ids.iter();
    for part in parts {
        for (vertex, &point) in (0..part.mesh.positions.len()).zip(&mut points) {
            if let Some(value) = value(part, vertex) {
                sums[point as usize] += Vec2::new(value, 1.0);
            }
        }
    }
    let has_values = sums.is_empty() || sums.iter().any(|sum| sum.y > 0.0);
    has_values.then(|| sums.into_iter().map(|sum| (sum.x / sum.y.max(1.0)).clamp(0.0, 1.0)).collect())
}
