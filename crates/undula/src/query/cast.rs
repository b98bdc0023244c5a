//! Rays. Only the triangles that interval arithmetic cannot rule out are deformed.

use glam::{Vec3, Vec4};

use super::{Hit, Probe};
use crate::cpu::Wanted;
use crate::mesh::Ray;
use crate::program::Scope;
use crate::{Bounds, Deformed};

const LANES: usize = 48;
/// Their corners fill one pass over the tape.
pub(super) const LEAF_TRIANGLES: usize = LANES / 3;

impl Probe {
    /// Where a world ray first meets the surface, from either side. It passes through discarded pixels.
    pub fn cast_ray(&self, ray: Ray) -> Option<Hit> {
        self.first_hit(ray, true)
    }

    pub(super) fn first_hit(&self, ray: Ray, passes_discarded: bool) -> Option<Hit> {
        let (triangles, vertices) = (&self.body.mesh.triangles, self.vertices());
        let mut best: Option<(f32, usize, Vec3)> = None;
        let mut try_triangle = |triangle: usize, corners: [Vec3; 3]| {
            if let Some((distance, weights)) = ray.hit(corners)
                && best.is_none_or(|best| distance < best.0)
                && !(passes_discarded && self.is_discarded(triangle, weights))
            {
                best = Some((distance, triangle, weights));
            }
            best.map_or(f32::INFINITY, |best| best.0)
        };
        if self.is_posed {
            let drawn = self.positions();
            for (index, triangle) in triangles.iter().enumerate() {
                try_triangle(index, triangle.map(|vertex| drawn[vertex as usize]));
            }
        } else if !triangles.is_empty() {
            let visit = |leaf: &[u32]| {
                let vertex = |lane: usize| triangles[leaf[(lane / 3).min(leaf.len() - 1)] as usize][lane % 3];
                let [x, y, z] = self
                    .instance
                    .deform_few::<LANES, 3>(self.tape(), |source, lane| vertices.read(source, vertex(lane)));
                let corner = |lane: usize| self.to_world.transform_point3(Vec3::new(x[lane], y[lane], z[lane]));
                let distances = leaf
                    .iter()
                    .enumerate()
                    .map(|(i, &triangle)| try_triangle(triangle as usize, [0, 1, 2].map(|j| corner(3 * i + j))));
                distances.fold(f32::INFINITY, f32::min)
            };
            self.body.tree().search(|rest| ray.entry(self.bounds_now(rest)), visit);
        }
        best.map(|(_, triangle, weights)| self.hit(triangle, weights, ray.origin))
    }

    /// A world box around the vertices that rest in a box of the mesh's space.
    pub(super) fn bounds_now(&self, rest: Bounds) -> Bounds {
        let placement = self.instance.placement();
        let rest = rest.transformed(placement.object_from_mesh);
        self.instance.reach_in(Scope::Now, rest).world_bounds(rest, placement.world_from_object)
    }

    /// All positions, in world space.
    pub fn positions(&self) -> &[Vec3] {
        self.drawn.get_or_init(|| {
            let mut positions = self.body.mesh.positions.clone();
            // It fails only for a skinned program that was given no pose, which leaves the mesh at rest.
            let _ = self.instance.deform(&self.vertices(), Deformed::new(&mut positions));
            positions.iter_mut().for_each(|position| *position = self.to_world.transform_point3(*position));
            positions
        })
    }

    fn is_discarded(&self, triangle: usize, weights: Vec3) -> bool {
        let (vertices, corners) = (self.vertices(), self.body.mesh.triangles[triangle]);
        let blended = |source, _| (0..3).map(|i| vertices.read(source, corners[i]) * weights[i]).sum::<Vec4>();
        let (program, wanted) = (self.instance.program(), Wanted { colors: true, ..Wanted::POSITIONS });
        program.discards() && self.instance.deform_few::<4, 1>(program.tape(wanted), blended)[0][0] > 0.0
    }
}
