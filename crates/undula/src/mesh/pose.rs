//! Morphs and transforms on the CPU.

use glam::{Affine3A, Vec3};

use super::Mesh;

impl Mesh {
    /// Adds the morph targets at these weights to the vertices, and drops them.
    pub fn apply_morphs(&mut self, weights: &[f32]) {
        for (morph, &weight) in std::mem::take(&mut self.morphs).iter().zip(weights) {
            for (list, offsets) in [(&mut self.positions, &morph.positions), (&mut self.normals, &morph.normals)] {
                list.iter_mut().zip(offsets).for_each(|(value, offset)| *value += *offset * weight);
            }
            self.tangents
                .iter_mut()
                .zip(&morph.tangents)
                .for_each(|(value, offset)| *value += (*offset * weight).extend(0.0));
        }
    }

    /// Moves a mesh that has no morphs. After a mirroring, its triangles still face outward.
    pub fn transform(&mut self, transform: Affine3A) {
        let sign = transform.matrix3.determinant().signum();
        let for_normals = transform.matrix3.inverse().transpose();
        self.positions.iter_mut().for_each(|position| *position = transform.transform_point3(*position));
        self.normals.iter_mut().for_each(|normal| *normal = (for_normals * *normal).normalize_or(Vec3::Y));
        for tangent in &mut self.tangents {
            *tangent = transform.transform_vector3(tangent.truncate()).normalize_or(Vec3::X).extend(tangent.w * sign);
        }
        if sign < 0.0 {
            self.flip_winding();
        }
    }

    /// Turns each triangle's back to the front.
    pub fn flip_winding(&mut self) {
        self.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
}
