//! What effects need to know about the surface around each vertex.

use glam::{Affine3A, Mat3, Vec3, Vec4};

use super::{Buckets, Field, Mesh, Weld};
use crate::Error;
use crate::error::check_length;

/// The first plane that holds a field: its gradient, then its value.
pub(crate) const MAP_PLANES_START: usize = 5;
/// The channels that hold the shared normal's slope along x, y and z. The first three planes hold the lobes;
/// on a smooth mesh, the second and third are empty.
pub(crate) const SLOPE_CHANNELS: [[usize; 3]; 3] = [[12, 13, 14], [16, 17, 18], [3, 15, 19]];

/// Normals within about a degree belong to one smooth side.
const COS_SAME: f32 = 0.9998;
/// Past this many sides at one point, further normals join the nearest.
const MAX_SIDES: usize = 64;
/// Surfaces that differ by less than this share look the same.
const LIKENESS: f32 = 4e-3;

/// One mesh of an object.
#[derive(Clone, Copy, Debug)]
pub struct Part<'a> {
    /// A [valid](Mesh::validate) mesh with normals.
    pub mesh: &'a Mesh,
    /// Where it lies in the object.
    pub object_from_mesh: Affine3A,
}

/// For each vertex of a mesh: the normal and the fields that it shares with all vertices at its
/// position, and how they change across its own face.
///
/// The shared normal is kept as up to three lobes that add up to it, one for each side of a hard
/// edge, because an uneven scale must turn each side by itself.
#[derive(Clone, Debug, Default)]
pub struct Surface {
    planes: Vec<Vec<Vec4>>,
    morphs: Vec<Vec<Vec3>>,
    /// For each channel, whether it is zero at every vertex.
    pub(crate) is_empty: Vec<bool>,
}

impl Surface {
    /// The surfaces of an object's parts, which stay joined where they touch. `fields` are
    /// [an instance's](crate::Instance::fields_for).
    pub fn of_parts(parts: &[Part], fields: &[Field]) -> Result<Vec<Surface>, Error> {
        for Part { mesh, .. } in parts {
            check_length("normals", mesh.normals.len(), mesh.positions.len())?;
        }
        let whole = Whole::new(parts);
        let values = fields.iter().map(|field| field.values(&whole, parts)).collect::<Result<Vec<_>, _>>()?;
        let shared = Shared::new(&whole, values.into_iter());
        let mut first = 0;
        let surface = |(index, part): (usize, &Part)| {
            let vertices = first..first + part.mesh.positions.len();
            first = vertices.end;
            let from_mesh = Mat3::from(usable(part.object_from_mesh).matrix3);
            let mut planes = vec![Vec::with_capacity(vertices.len()); MAP_PLANES_START + fields.len()];
            vertices.clone().for_each(|vertex| shared.append(&whole, vertex, from_mesh, &mut planes));
            for (field, plane) in fields.iter().zip(&mut planes[MAP_PLANES_START..]) {
                for entry in plane {
                    *entry = field.stored(index, *entry);
                }
            }
            let largest =
                |plane: &Vec<Vec4>| plane.iter().fold(Vec4::ZERO, |most, entry| most.max(entry.abs())).to_array();
            let is_empty = planes.iter().flat_map(largest).map(|most| most == 0.0).collect();
            Surface { planes, morphs: Vec::new(), is_empty }.with_morphs(part.mesh, &whole.weld.ids[vertices])
        };
        Ok(parts.iter().enumerate().map(surface).collect())
    }

    /// The surface of an object of one mesh.
    pub fn of(mesh: &Mesh, fields: &[Field]) -> Result<Surface, Error> {
        Ok(Self::of_parts(&[Part { mesh, object_from_mesh: Affine3A::IDENTITY }], fields)?.remove(0))
    }

    /// Lists with one entry for each vertex, which a GPU takes as attributes.
    pub fn planes(&self) -> &[Vec<Vec4>] {
        &self.planes
    }

    /// Whether one of its planes is zero at every vertex.
    pub fn is_plane_empty(&self, plane: usize) -> bool {
        self.is_empty[4 * plane..][..4].iter().all(|&is| is)
    }

    /// For each morph target, what it adds to the first three numbers of the first plane.
    pub fn morphs(&self) -> &[Vec<Vec3>] {
        &self.morphs
    }

    /// Whether it differs from `other` by no more than rounding explains, for a mesh whose size is `size`.
    pub fn is_like(&self, other: &Surface, size: f32) -> bool {
        // Most channels are slopes, which have the unit 1 / length.
        let floor = Vec4::splat(size.recip().min(1.0));
        let is_close = |(a, b): (&Vec4, &Vec4)| (a - b).abs().cmple((a.abs().max(floor)) * LIKENESS).all();
        let is_plane_close = |(a, b): (&Vec<Vec4>, &Vec<Vec4>)| a.len() == b.len() && a.iter().zip(b).all(is_close);
        self.planes.len() == other.planes.len() && self.planes.iter().zip(&other.planes).all(is_plane_close)
    }

    /// The surface of the mesh once it is morphed by `weights`.
    pub fn morphed(mut self, weights: &[f32]) -> Self {
        for (offsets, &weight) in self.morphs.iter().zip(weights) {
            self.is_empty[..3].fill(false);
            self.planes[0].iter_mut().zip(offsets).for_each(|(lobe, offset)| *lobe += (*offset * weight).extend(0.0));
        }
        self
    }

    /// Averages each morph's normal offsets by position, so that morphed hard edges stay closed too.
    fn with_morphs(mut self, mesh: &Mesh, points: &[u32]) -> Self {
        for morph in &mesh.morphs {
            let mut sums = rustc_hash::FxHashMap::<u32, [Vec3; 2]>::default();
            for ((&point, normal), offset) in points.iter().zip(&mesh.normals).zip(&morph.normals) {
                let [rest, morphed] = sums.entry(point).or_default();
                *rest += *normal;
                *morphed += *normal + *offset;
            }
            let change = |[rest, morphed]: &[Vec3; 2]| morphed.normalize_or_zero() - rest.normalize_or_zero();
            self.morphs.push(points.iter().map(|point| sums.get(point).map_or(Vec3::ZERO, change)).collect());
        }
        self
    }
}

/// A part that is scaled flat has no way back from object space, so it is taken as it is.
fn usable(transform: Affine3A) -> Affine3A {
    if transform.inverse().is_finite() { transform } else { Affine3A::IDENTITY }
}

/// All parts as one mesh in object space, with its vertices grouped by position and then by normal.
pub(super) struct Whole {
    pub(super) weld: Weld,
    pub(super) triangles: Vec<[u32; 3]>,
    /// For each vertex, its smooth side.
    sides: Vec<u32>,
    side_count: usize,
    /// For each point.
    pub(super) lobes: Vec<[Vec3; 3]>,
}

impl Whole {
    pub(super) fn new(parts: &[Part]) -> Self {
        let (mut positions, mut normals, mut triangles) = (Vec::new(), Vec::new(), Vec::new());
        for &Part { mesh, object_from_mesh } in parts {
            let (transform, first) = (usable(object_from_mesh), positions.len() as u32);
            let for_normals = transform.matrix3.inverse().transpose();
            positions.extend(mesh.positions.iter().map(|&position| transform.transform_point3(position)));
            normals.extend(mesh.normals.iter().map(|&normal| (for_normals * normal).normalize_or_zero()));
            triangles.extend(mesh.triangles.iter().map(|triangle| triangle.map(|vertex| vertex + first)));
        }
        let weld = Weld::new(&positions);
        let (mut sides, mut side_count, mut lobes) =
            (vec![0; positions.len()], 0, Vec::with_capacity(weld.points.len()));
        let mut distinct: Vec<Vec3> = Vec::new();
        for vertices in Buckets::new(weld.points.len(), weld.ids.iter().copied()).iter() {
            distinct.clear();
            for &vertex in vertices {
                let normal = normals[vertex as usize];
                let same = |&side: &usize| distinct.len() == MAX_SIDES || distinct[side].dot(normal) > COS_SAME;
                let side = nearest(&distinct, normal).filter(same).unwrap_or_else(|| {
                    distinct.push(normal);
                    distinct.len() - 1
                });
                sides[vertex as usize] = (side_count + side) as u32;
            }
            side_count += distinct.len();
            lobes.push(as_lobes(&distinct));
        }
        Whole { weld, triangles, sides, side_count, lobes }
    }
}

fn nearest(directions: &[Vec3], to: Vec3) -> Option<usize> {
    (0..directions.len()).max_by(|&a, &b| directions[a].dot(to).total_cmp(&directions[b].dot(to)))
}

/// Gathers unit normals into three vectors whose sum is their unit mean. All zero where they cancel, as on a two-sided sheet.
fn as_lobes(normals: &[Vec3]) -> [Vec3; 3] {
    let mut seeds = [normals[0]; 3];
    let count = normals.len().min(3);
    for i in 1..count {
        let closeness = |normal: &Vec3| seeds[..i].iter().map(|seed| seed.dot(*normal)).fold(-1.0, f32::max);
        seeds[i] = normals.iter().copied().min_by(|a, b| closeness(a).total_cmp(&closeness(b))).unwrap_or_default();
    }
    let mut lobes = [Vec3::ZERO; 3];
    normals.iter().for_each(|&normal| lobes[nearest(&seeds[..count], normal).unwrap_or(0)] += normal);
    let length = lobes.iter().sum::<Vec3>().length();
    lobes.map(|lobe| if length > 1e-3 { lobe / length } else { Vec3::ZERO })
}

/// The numbers that all vertices at a point share: the normal's three, then one for each field.
struct Shared {
    /// For each field, its value at each point.
    values: Vec<Vec<f32>>,
    /// For each field, its gradient on each side.
    gradients: Vec<Vec<Vec3>>,
}

impl Shared {
    fn new(whole: &Whole, fields: impl Iterator<Item = Vec<f32>>) -> Self {
        let normal = (0..3).map(|axis| whole.lobes.iter().map(|lobes| lobes.iter().sum::<Vec3>()[axis]).collect());
        let values: Vec<Vec<f32>> = normal.chain(fields).collect();

        // A side's gradient is the mean of its triangles', by area.
        let mut gradients = vec![vec![Vec3::ZERO; whole.side_count]; values.len()];
        let mut areas = vec![0.0; whole.side_count];
        for triangle in &whole.triangles {
            let points = triangle.map(|vertex| whole.weld.ids[vertex as usize] as usize);
            let sides = triangle.map(|vertex| whole.sides[vertex as usize] as usize);
            let [a, b, c] = points.map(|point| whole.weld.points[point]);
            let (normal, area) = (b - a).cross(c - a).normalize_and_length();
            if area > 0.0 {
                let (toward_b, toward_c) = (normal.cross(a - c), normal.cross(b - a));
                sides.iter().for_each(|&side| areas[side] += area);
                for (values, gradients) in values.iter().zip(&mut gradients) {
                    let [at_a, at_b, at_c] = points.map(|point| values[point]);
                    let gradient_times_area = toward_b * (at_b - at_a) + toward_c * (at_c - at_a);
                    sides.iter().for_each(|&side| gradients[side] += gradient_times_area);
                }
            }
        }
        for (gradient, &area) in gradients.iter_mut().flat_map(|gradients| gradients.iter_mut().zip(&areas)) {
            *gradient /= area.max(f32::MIN_POSITIVE);
        }
        Shared { values, gradients }
    }

    /// Appends one vertex to `planes`, in the space of its mesh.
    fn append(&self, whole: &Whole, vertex: usize, from_mesh: Mat3, planes: &mut [Vec<Vec4>]) {
        let (point, side) = (whole.weld.ids[vertex] as usize, whole.sides[vertex] as usize);
        let back = from_mesh.transpose();
        let lobes = whole.lobes[point].map(|lobe| (back * lobe).normalize_or_zero() * lobe.length());
        let stretch = (back * whole.lobes[point].iter().sum::<Vec3>()).length();
        let [x, y, z] = [0, 1, 2].map(|axis| self.gradients[axis][side]);
        let slope =
            if stretch > 0.0 { back * Mat3::from_cols(x, y, z).transpose() * from_mesh / stretch } else { Mat3::ZERO };
        let shared = [lobes[0], lobes[1], lobes[2], slope.x_axis, slope.y_axis];
        for ((plane, vector), last) in
            planes.iter_mut().zip(shared).zip([slope.z_axis.x, 0.0, 0.0, slope.z_axis.y, slope.z_axis.z])
        {
            plane.push(vector.extend(last));
        }
        for (field, plane) in (3..).zip(&mut planes[MAP_PLANES_START..]) {
            plane.push((back * self.gradients[field][side]).extend(self.values[field][point]));
        }
    }
}
