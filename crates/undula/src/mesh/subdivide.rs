//! Splits long edges without moving the surface.
//!
//! An edge is halved if and only if it is too long, so the triangles on both of its sides agree with
//! no knowledge of each other, across seams and parts too.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::{Mesh, Part, Weld, for_each_blendable};
use crate::Error;

/// The most triangles that subdivision may give an object.
pub const MAX_TRIANGLES: usize = 20_000_000;
/// The most triangles that automatic subdivision adds to an object.
pub const AUTO_TRIANGLES: usize = 250_000;
/// The longest edge that shows an effect fading out toward a seam, as a share of the object's size.
pub const SEAM_EDGE: f32 = 1.0 / 32.0;

/// How finely to subdivide an object.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "bevy", derive(bevy_reflect::Reflect))]
pub enum MaxEdge {
    /// Not at all.
    Off,
    /// As far as its effects need.
    #[default]
    Auto,
    /// To edges of at most this length, in world units.
    Length(f32),
}

impl std::str::FromStr for MaxEdge {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "off" => Ok(MaxEdge::Off),
            "auto" => Ok(MaxEdge::Auto),
            _ => text
                .parse()
                .ok()
                .filter(|length: &f32| *length > 0.0 && length.is_finite())
                .map(MaxEdge::Length)
                .ok_or("\"auto\", \"off\" or a length above 0"),
        }
    }
}

/// A subdivided mesh. Its vertices keep their places, and new ones follow.
pub struct Subdivided {
    /// The result.
    pub mesh: Mesh,
    /// For each new vertex, the two earlier ones that it lies midway between.
    pub parents: Vec<[u32; 2]>,
}

/// An object's parts, measured for subdividing. Lengths are taken after each part's transform.
pub struct Subdivision<'a> {
    parts: &'a [Part<'a>],
    /// Each part's positions, with those that coincide made equal to the last bit.
    measured: Vec<Vec<Vec3>>,
}

impl<'a> Subdivision<'a> {
    /// Measures the parts, whose normals may be missing.
    pub fn new(parts: &'a [Part<'a>]) -> Self {
        let placed = parts
            .iter()
            .flat_map(|part| part.mesh.positions.iter().map(|&p| part.object_from_mesh.transform_point3(p)));
        let weld = Weld::new(&placed.collect::<Vec<_>>());
        let mut snapped = weld.ids.iter().map(|&id| weld.points[id as usize]);
        Subdivision {
            parts,
            measured: parts.iter().map(|part| snapped.by_ref().take(part.mesh.positions.len()).collect()).collect(),
        }
    }

    /// How many triangles `max_edge` gives, or `None` if that is more than `limit`.
    pub fn count(&self, max_edge: f32, limit: usize) -> Option<usize> {
        fn pieces(corners: [Vec3; 3], max_edge: f32, left: &mut usize) -> Option<()> {
            let Some(i) = edge_to_split(corners, max_edge) else { return left.checked_sub(1).map(|rest| *left = rest) };
            let [a, b, c] = rotated(corners, i);
            pieces([a, a.midpoint(b), c], max_edge, left)?;
            pieces([a.midpoint(b), b, c], max_edge, left)
        }
        let triangles = || {
            let of_part =
                |(part, points): (&'a Part, _)| part.mesh.triangles.iter().map(move |triangle| at(points, *triangle));
            self.parts.iter().zip(self.measured.iter().map(Vec::as_slice)).flat_map(of_part)
        };
        // No piece covers more than half a square of the longest edge: absurd requests end here.
        let least: f32 = triangles()
            .map(|[a, b, c]| {
                ((b - a) / max_edge).cross((c - a) / max_edge).length().max(a.distance(b) / max_edge - 1.0)
            })
            .sum();
        let mut left = (max_edge > 0.0 && least <= limit as f32).then_some(limit)?;
        triangles().try_for_each(|corners| pieces(corners, max_edge, &mut left))?;
        Some(limit - left)
    }

    /// `max_edge`, raised until it adds no more triangles than `budget`.
    pub fn edge_within(&self, mut max_edge: f32, budget: usize) -> f32 {
        const STEP: f32 = 1.3;
        let before: usize = self.parts.iter().map(|part| part.mesh.triangles.len()).sum();
        while max_edge.is_normal() && self.count(max_edge, before + budget).is_none() {
            max_edge *= STEP;
        }
        max_edge
    }

    /// The parts with no edge longer than `max_edge`. Their vertices keep their places, and new ones follow.
    pub fn apply(self, max_edge: f32) -> Result<Vec<Mesh>, Error> {
        Ok(self.apply_with_parents(max_edge)?.into_iter().map(|fine| fine.mesh).collect())
    }

    /// The same, for a caller that has attributes of its own to blend.
    pub fn apply_with_parents(self, max_edge: f32) -> Result<Vec<Subdivided>, Error> {
        let before: usize = self.parts.iter().map(|part| part.mesh.triangles.len()).sum();
        let limit = MAX_TRIANGLES.max(before);
        self.count(max_edge, limit).ok_or(Error::TooManyTriangles { max_edge, limit })?;
        Ok(self.parts.iter().zip(self.measured).map(|(part, points)| subdivide(part.mesh, points, max_edge)).collect())
    }
}

fn at(points: &[Vec3], triangle: [u32; 3]) -> [Vec3; 3] {
    triangle.map(|vertex| points[vertex as usize])
}

fn rotated<T: Copy>(corners: [T; 3], first: usize) -> [T; 3] {
    [0, 1, 2].map(|i| corners[(first + i) % 3])
}

/// The corner that the longest edge starts at, if that edge is too long and rounding leaves it a middle.
fn edge_to_split(corners: [Vec3; 3], max_edge: f32) -> Option<usize> {
    let length = |i: usize| corners[i].distance_squared(corners[(i + 1) % 3]);
    let longest = [1, 2].into_iter().fold(0, |longest, i| if length(i) > length(longest) { i } else { longest });
    let rounding = corners[longest].abs().max(corners[(longest + 1) % 3].abs()).max_element() * 16.0 * f32::EPSILON;
    (length(longest) > max_edge.max(rounding).powi(2)).then_some(longest)
}

fn subdivide(mesh: &Mesh, mut points: Vec<Vec3>, max_edge: f32) -> Subdivided {
    let mut middles = FxHashMap::<[u32; 2], u32>::default();
    let (mut parents, mut triangles, mut pending) = (Vec::new(), Vec::new(), Vec::new());
    for &triangle in &mesh.triangles {
        pending.push(triangle);
        while let Some(triangle) = pending.pop() {
            let Some(i) = edge_to_split(at(&points, triangle), max_edge) else {
                triangles.push(triangle);
                continue;
            };
            let [a, b, c] = rotated(triangle, i);
            let middle = *middles.entry([a.min(b), a.max(b)]).or_insert_with(|| {
                points.push(points[a as usize].midpoint(points[b as usize]));
                parents.push([a, b]);
                points.len() as u32 - 1
            });
            pending.extend([[middle, b, c], [a, middle, c]]);
        }
    }
    drop((middles, points));
    let mut fine = Mesh { triangles, ..mesh.clone() };
    for_each_blendable!(&mut fine, |list| if !list.is_empty() {
        list.reserve_exact(parents.len());
        for &[a, b] in &parents {
            list.push(list[a as usize].midpoint(list[b as usize]));
        }
    });
    if !mesh.influences.is_empty() {
        let mut pairs = Vec::new();
        for ends in &parents {
            pairs.clear();
            for set in fine.influence_sets() {
                pairs.extend(ends.iter().flat_map(|&end| set[end as usize].pairs()));
            }
            fine.push_influences(&mut pairs);
        }
    }
    let first_new = mesh.positions.len();
    fine.normals.iter_mut().skip(first_new).for_each(|normal| *normal = normal.normalize_or(Vec3::Y));
    for tangent in fine.tangents.iter_mut().skip(first_new) {
        *tangent = tangent.truncate().normalize_or(Vec3::X).extend(tangent.w.signum());
    }
    Subdivided { mesh: fine, parents }
}
