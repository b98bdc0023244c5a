//! Gives a generated mesh the UVs and colours of the model that it lies in.

use glam::{Affine3A, Vec2, Vec3, Vec4};

use super::{Mesh, Part, Tree};

const LEAF_POINTS: usize = 8;

impl Mesh {
    /// Gives each vertex the UV and the colour of the nearest vertex of `parts`. Where that has none, it gets the
    /// origin and white.
    pub fn copy_nearest_attributes(&mut self, object_from_mesh: Affine3A, parts: &[Part]) {
        let mut points: Vec<(Vec3, Vec2, Vec4)> = Vec::new();
        for Part { mesh, object_from_mesh } in parts {
            for (vertex, &position) in mesh.positions.iter().enumerate() {
                let uv = mesh.uvs.get(vertex).copied().unwrap_or_default();
                let color = mesh.colors.get(vertex).copied().unwrap_or(Vec4::ONE);
                points.push((object_from_mesh.transform_point3(position), uv, color));
            }
        }
        self.uvs = vec![Vec2::ZERO; self.positions.len()];
        self.colors = vec![Vec4::ONE; self.positions.len()];
        let tree = Tree::new(points.len(), LEAF_POINTS, |index| [points[index as usize].0; 3]);
        for (vertex, &position) in self.positions.iter().enumerate() {
            let position = object_from_mesh.transform_point3(position);
            let mut least = f32::INFINITY;
            let visit = |leaf: &[u32]| {
                for &index in leaf {
                    let (point, uv, color) = points[index as usize];
                    if point.distance_squared(position) < least {
                        least = point.distance_squared(position);
                        self.uvs[vertex] = uv;
                        self.colors[vertex] = color;
                    }
                }
                least
            };
            tree.search(|bounds| position.distance_squared(position.clamp(bounds.min, bounds.max)), visit);
        }
    }
}
