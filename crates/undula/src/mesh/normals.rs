//! Normals for meshes that have none.

use glam::Vec3;

use super::{Buckets, Mesh, Weld, for_each_attribute, for_each_blendable};

/// Faces that meet at more than 40° keep a sharp edge.
pub(super) const COS_CREASE: f32 = 0.766;
/// Past this many faces at one point, comparing all pairs costs too much; the point is made smooth.
const MAX_FAN: usize = 512;

/// A triangle's corner: its face's unit normal, and its angle.
#[derive(Clone, Copy)]
struct Corner {
    normal: Vec3,
    angle: f32,
}

impl Mesh {
    /// Sets normals that are smooth, also across UV seams, but keep sharp edges.
    ///
    /// A vertex on a sharp edge is copied for each further side; the copies go at the end. Returns the
    /// vertex that each copy was made from.
    pub fn compute_normals(&mut self) -> Vec<u32> {
        let wanted = self.corner_normals(COS_CREASE);
        let count = self.positions.len();
        let mut normals = vec![Vec3::ZERO; count];
        // Each vertex's copies form a chain, which ends in 0.
        let (mut next_copy, mut copied) = (vec![0; count], Vec::new());
        for (vertex, normal) in self.triangles.as_flattened_mut().iter_mut().zip(wanted) {
            let mut candidate = *vertex as usize;
            while normal != Vec3::ZERO && normals[candidate] != Vec3::ZERO && normals[candidate].dot(normal) < 0.9999 {
                if next_copy[candidate] == 0 {
                    next_copy[candidate] = normals.len();
                    normals.push(normal);
                    next_copy.push(0);
                    copied.push(*vertex);
                }
                candidate = next_copy[candidate];
            }
            if normals[candidate] == Vec3::ZERO {
                normals[candidate] = normal;
            }
            *vertex = candidate as u32;
        }
        self.normals.clear();
        self.copy_vertices(&copied);
        self.normals = normals.into_iter().map(|normal| normal.normalize_or(Vec3::Y)).collect();
        copied
    }

    /// Merges the copies that [`compute_normals`](Self::compute_normals) made back into their originals.
    pub fn merge_copies(&mut self, originals: &[u32]) {
        let count = self.positions.len() - originals.len();
        for (copy, &original) in (count..).zip(originals) {
            let normal = self.normals[copy];
            self.normals[original as usize] += normal;
        }
        originals.iter().for_each(|&original| {
            self.normals[original as usize] = self.normals[original as usize].normalize_or(Vec3::Y)
        });
        for vertex in self.triangles.as_flattened_mut().iter_mut().filter(|vertex| **vertex as usize >= count) {
            *vertex = originals[*vertex as usize - count];
        }
        for_each_attribute!(self, |list| list.truncate(count));
    }

    /// Sets normals that are smooth everywhere, and keeps the vertices as they are.
    pub fn compute_smooth_normals(&mut self) {
        self.normals = vec![Vec3::Y; self.positions.len()];
        for (&vertex, normal) in self.triangles.as_flattened().iter().zip(self.corner_normals(-1.0)) {
            self.normals[vertex as usize] = normal.normalize_or(Vec3::Y);
        }
    }

    /// For each corner, the mean of the faces at its position that lie within the crease angle of its own.
    /// Zero for a face with no area.
    fn corner_normals(&self, cos_crease: f32) -> Vec<Vec3> {
        let weld = Weld::new(&self.positions);
        let corners: Vec<Corner> =
            self.triangles.iter().flat_map(|&triangle| corners(self.corners(triangle))).collect();
        let at_point = Buckets::new(
            weld.points.len(),
            self.triangles.as_flattened().iter().map(|&vertex| weld.ids[vertex as usize]),
        );
        let mut normals = vec![Vec3::ZERO; corners.len()];
        for fan in at_point.iter() {
            let faces = || fan.iter().map(|&corner| corners[corner as usize]);
            let mean = |faces: &mut dyn Iterator<Item = Corner>| {
                faces.map(|face| face.normal * face.angle).sum::<Vec3>().normalize_or_zero()
            };
            let all = mean(&mut faces());
            // Faces within half the angle of their mean are within the angle of each other.
            let cos_half = (0.5 + 0.5 * cos_crease).sqrt();
            let smooth =
                cos_crease <= -1.0 || fan.len() > MAX_FAN || faces().all(|face| face.normal.dot(all) > cos_half);
            for (&corner, own) in fan.iter().zip(faces()) {
                normals[corner as usize] = if smooth {
                    all
                } else {
                    mean(&mut faces().filter(|face| face.normal.dot(own.normal) > cos_crease))
                };
            }
        }
        normals
    }
}

fn corners(points: [Vec3; 3]) -> [Corner; 3] {
    let edges = [0, 1, 2].map(|i| (points[(i + 1) % 3] - points[i]).normalize_or_zero());
    let area = edges[0].cross(edges[1]);
    // A sliver's normal is only rounding.
    let normal = if area.length_squared() > 1e-12 { area.normalize() } else { Vec3::ZERO };
    [0, 1, 2].map(|i| Corner { normal, angle: (-edges[i].dot(edges[(i + 2) % 3])).clamp(-1.0, 1.0).acos() })
}
