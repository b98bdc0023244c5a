//! Triangle meshes, and their preparation for effects.

mod buckets;
mod closest;
pub(crate) mod field;
mod normals;
mod pieces;
mod polygons;
mod pose;
mod ray;
mod seams;
mod shapes;
mod shelter;
mod skin;
mod subdivide;
pub(crate) mod surface;
mod touching;
mod transfer;
mod tree;
mod weld;

use glam::{Vec2, Vec3, Vec4};

pub(crate) use buckets::Buckets;
pub use field::Field;
pub use pieces::Openness;
pub use polygons::{ear_triangles, fan_triangles, strip_triangles, triangulate};
pub use ray::Ray;
pub use seams::has_seams;
pub use shelter::exposure_of_parts;
pub use skin::Influence;
pub use subdivide::{AUTO_TRIANGLES, MAX_TRIANGLES, MaxEdge, SEAM_EDGE, Subdivided, Subdivision};
pub use surface::{Part, Surface};
pub use touching::touching_parts;
pub(crate) use tree::Tree;
pub(crate) use weld::Weld;

use crate::error::check_length;
use crate::{Bounds, Error};

/// An indexed triangle mesh. Each attribute is empty or has one entry for each position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// The positions.
    pub positions: Vec<Vec3>,
    /// The unit normals.
    pub normals: Vec<Vec3>,
    /// The unit tangents, with their handedness.
    pub tangents: Vec<Vec4>,
    /// The first UV set. V runs down the picture.
    pub uvs: Vec<Vec2>,
    /// The second UV set.
    pub second_uvs: Vec<Vec2>,
    /// Any further UV sets, which only files hold.
    pub more_uvs: Vec<Vec<Vec2>>,
    /// The linear colours, with alpha.
    pub colors: Vec<Vec4>,
    /// The joints that move each vertex; the four strongest, if it has more.
    pub influences: Vec<Influence>,
    /// A list for each further four.
    pub more_influences: Vec<Vec<Influence>>,
    /// The morph targets.
    pub morphs: Vec<Morph>,
    /// Counter-clockwise triangles.
    pub triangles: Vec<[u32; 3]>,
}

/// A morph target: offsets at weight 1. Each list is empty or has one entry for each vertex.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Morph {
    /// Added to the positions.
    pub positions: Vec<Vec3>,
    /// Added to the normals.
    pub normals: Vec<Vec3>,
    /// Added to the tangents.
    pub tangents: Vec<Vec3>,
}

/// Runs `$body` on each per-vertex list of a mesh, whatever its type.
macro_rules! for_each_attribute {
    ($mesh:expr, |$list:ident| $body:expr) => {{
        let mesh: &mut Mesh = $mesh;
        for_each_blendable!(mesh, |$list| $body);
        for $list in [&mut mesh.influences].into_iter().chain(&mut mesh.more_influences) {
            $body
        }
    }};
}
use for_each_attribute;

/// The same for the lists whose entries are vectors, which are all but the joints.
macro_rules! for_each_blendable {
    ($mesh:expr, |$list:ident| $body:expr) => {{
        let Mesh { positions, normals, tangents, uvs, second_uvs, more_uvs, colors, morphs, .. } = $mesh;
        for $list in morphs
            .iter_mut()
            .flat_map(|m| [&mut m.positions, &mut m.normals, &mut m.tangents])
            .chain([positions, normals])
        {
            $body
        }
        for $list in [uvs, second_uvs].into_iter().chain(more_uvs) {
            $body
        }
        for $list in [tangents, colors] {
            $body
        }
    }};
}
use for_each_blendable;

impl Mesh {
    /// Checks what every other method relies on: whole attributes, finite positions, and triangles within them.
    pub fn validate(&self) -> Result<(), Error> {
        let count = self.positions.len();
        let morphs = self.morphs.iter().flat_map(|morph| [&morph.positions, &morph.normals, &morph.tangents]);
        let lengths = [
            ("normals", self.normals.len()),
            ("tangents", self.tangents.len()),
            ("UVs", self.uvs.len()),
            ("second UVs", self.second_uvs.len()),
            ("colours", self.colors.len()),
            ("skin weights", self.influences.len()),
        ];
        let more_uvs = self.more_uvs.iter().map(|set| ("further UVs", set.len()));
        let more_influences = self.more_influences.iter().map(|set| ("further skin weights", set.len()));
        let morphs = morphs.map(|list| ("morph offsets", list.len()));
        for (name, length) in lengths.into_iter().chain(more_uvs).chain(more_influences).chain(morphs) {
            check_length(name, if length == 0 { count } else { length }, count)?;
        }
        let moves = self.morphs.iter().flat_map(|morph| [&morph.positions, &morph.normals, &morph.tangents]);
        if let Some(vertex) =
            [&self.positions].into_iter().chain(moves).find_map(|list| list.iter().position(|v| !v.is_finite()))
        {
            return Err(Error::VertexNotFinite(vertex));
        }
        match self.triangles.as_flattened().iter().find(|&&index| index as usize >= count) {
            Some(&index) => Err(Error::IndexOutOfRange { index, count }),
            None => Ok(()),
        }
    }

    /// Its UV sets in order, of which any may be empty.
    pub fn uv_sets(&self) -> impl Iterator<Item = &Vec<Vec2>> {
        [&self.uvs, &self.second_uvs].into_iter().chain(&self.more_uvs)
    }

    /// The same, to edit.
    pub fn uv_sets_mut(&mut self) -> impl Iterator<Item = &mut Vec<Vec2>> {
        [&mut self.uvs, &mut self.second_uvs].into_iter().chain(&mut self.more_uvs)
    }

    /// The box around its positions.
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.positions.iter().copied())
    }

    /// The positions of a triangle's corners.
    pub fn corners(&self, triangle: [u32; 3]) -> [Vec3; 3] {
        triangle.map(|vertex| self.positions[vertex as usize])
    }

    /// The volume inside a closed mesh; negative if it is inside out.
    pub fn volume(&self) -> f64 {
        let origin = self.positions.first().copied().unwrap_or_default();
        let cone = |&triangle| self.corners(triangle).map(|corner| corner.as_dvec3() - origin.as_dvec3());
        self.triangles.iter().map(cone).map(|[a, b, c]| a.dot(b.cross(c))).sum::<f64>() / 6.0
    }

    /// Gives vertices the UVs and colours of the `corners` that name them; either list may be empty.
    ///
    /// Where corners disagree, the vertex is copied and the corner names the copy. Returns each copy's original.
    pub fn split_at_corners(&mut self, corners: &mut [u32], uvs: &[Vec2], colors: &[Vec4]) -> Result<Vec<u32>, Error> {
        if uvs.is_empty() && colors.is_empty() {
            return Ok(Vec::new());
        }
        let count = self.positions.len();
        let look = |corner: usize| {
            (
                uvs.get(corner).map(|uv| uv.to_array().map(f32::to_bits)),
                colors.get(corner).map(|color| color.to_array().map(f32::to_bits)),
            )
        };
        // For each vertex, a corner whose look it has.
        let (mut owners, mut copied, mut copies) = (vec![None; count], Vec::new(), rustc_hash::FxHashMap::default());
        for (corner, vertex) in corners.iter_mut().enumerate() {
            let owner =
                owners[..count].get_mut(*vertex as usize).ok_or(Error::IndexOutOfRange { index: *vertex, count })?;
            if look(*owner.get_or_insert(corner)) != look(corner) {
                *vertex = *copies.entry((*vertex, look(corner))).or_insert_with(|| {
                    copied.push(*vertex);
                    owners.push(Some(corner));
                    owners.len() as u32 - 1
                });
            }
        }
        self.copy_vertices(&copied);
        if !uvs.is_empty() {
            self.uvs = owners.iter().map(|owner| owner.map_or(Vec2::ZERO, |corner| uvs[corner])).collect();
        }
        if !colors.is_empty() {
            self.colors = owners.iter().map(|owner| colors[owner.unwrap_or(0)]).collect();
        }
        Ok(copied)
    }

    /// Appends a copy of each of `vertices`.
    fn copy_vertices(&mut self, vertices: &[u32]) {
        for_each_attribute!(self, |list| if !list.is_empty() {
            vertices.iter().for_each(|&vertex| list.push(list[vertex as usize]));
        });
    }
}
