//! A vessel as two signed distance fields, through which a shader can trace a ray.
//!
//! A wall is too thin for a grid of any useful size. But the hull, which is the glass with all that it holds, and the
//! cavity are both stout, and the glass is what lies in the one and not in the other.

use glam::{Affine3A, IVec3, UVec3, Vec3, Vec4};
use rayon::prelude::*;

use super::cavity::grid::{Hit, NODES, SIDE, Way, index, members, neighbour, node};
use super::cavity::{Kind, Model, Space};
use super::vessel::SKIN_WALL;
use super::{Cavity, Plane};
use crate::Bounds;
use crate::mesh::{Mesh, Part, Tree};

/// Nodes this many cells from the surface, or fewer, are measured against its triangles.
const EXACT_WITHIN: f32 = 1.8;
/// The cosine of the widest angle between a triangle and the sample that led to it.
const SAME_FACE: f32 = 0.5;
/// The walls of glass that a ray passes on its way through a vessel.
const WALLS_CROSSED: f32 = 2.0;
const NO_SAMPLE: u32 = u32::MAX;

/// What a [`Lens`] has inside its hull.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interior {
    /// Nothing but glass, as in an ice cube.
    Solid,
    /// The cavity that a liquid's `cavity` and `wall` give.
    Hollow(Cavity, Option<f32>),
}

/// The shape of a vessel's glass and cavity, sampled on a grid.
pub struct Lens {
    /// The hull's field, then the cavity's, with x running fastest. Each texel has the outward normal of the closest
    /// surface, and the distance to that in the object's units, which is negative inside.
    pub texels: Vec<Vec4>,
    /// Takes a point of the object to the grid, whose texels lie at whole numbers.
    pub grid_from_object: Affine3A,
    /// The brim of an open vessel. Both fields go on above it as if the walls did.
    pub mouth: Option<Plane>,
    /// The box around the model.
    pub bounds: Bounds,
    /// Its narrowest side.
    pub width: f32,
    /// How much glass a ray through the middle passes.
    pub thickness: f32,
    /// Whether its normals differ from the model's, which would have made lenses of straight walls.
    pub has_own_normals: bool,
    /// Whether the model is one skin, so that the two faces of each wall are parallel.
    pub is_skin: bool,
}

impl Lens {
    /// The texels along each axis of one field.
    pub const SIDES: UVec3 = UVec3::splat(SIDE as u32);

    /// `None` if the parts enclose nothing, as a pane does.
    pub fn new(parts: &[Part], interior: Interior) -> Option<Self> {
        let model = Model::new(parts);
        let choice = if let Interior::Hollow(choice, _) = interior { choice } else { Cavity::Inside };
        let space = Space::find(&model, choice)?;
        let turn = model.object_from_model;
        let surface = Surface::of(parts, Affine3A::from_quat(turn.inverse()));
        let width = model.mesh.bounds().extent().min_element();

        let hull = surface.field(&space, &space.hull(), |from, way| space.grid.last_hit(from, way));
        let mut cavity = match space.kind {
            Kind::Inside => hull.clone(),
            _ => surface.field(&space, &space.nodes, |from, way| {
                Some(space.exit(from, way)).filter(|hit| hit.triangle.is_some())
            }),
        };
        let wall = match interior {
            Interior::Solid => width,
            Interior::Hollow(_, Some(wall)) => wall,
            Interior::Hollow(_, None) if space.kind == Kind::Inside => SKIN_WALL * width,
            Interior::Hollow(..) => 0.0,
        };
        for texel in &mut cavity {
            texel.w += wall;
        }
        let mut walls: Vec<f32> = space.nodes.iter().map(|&node| cavity[node].w - hull[node].w).collect();
        let wall = *walls.select_nth_unstable_by(space.nodes.len() / 2, f32::total_cmp).1;

        let mouth = space.brim().map(|brim| Plane { normal: turn * brim.normal, ..brim });
        let texels = hull.into_iter().chain(cavity).map(|texel| (turn * texel.truncate()).extend(texel.w));
        Some(Lens {
            texels: texels.collect(),
            grid_from_object: (Affine3A::from_quat(turn) * space.grid.model_from_grid).inverse(),
            mouth,
            bounds: model.mesh.bounds().transformed(Affine3A::from_quat(turn)),
            width,
            thickness: (WALLS_CROSSED * wall).clamp(SKIN_WALL * width, width),
            has_own_normals: surface.has_own_normals,
            is_skin: space.kind == Kind::Inside && interior != Interior::Solid,
        })
    }
}

/// The model's triangles, with the normals that they are shaded with.
struct Surface {
    mesh: Mesh,
    tree: Tree,
    has_own_normals: bool,
}

/// Where an edge of the grid leaves a solid.
struct Sample {
    position: Vec3,
    normal: Vec3,
}

impl Surface {
    fn of(parts: &[Part], model_from_object: Affine3A) -> Self {
        let mut mesh = Mesh::default();
        for part in parts {
            let Mesh { positions, normals, triangles, .. } = part.mesh;
            let mut own = Mesh {
                positions: positions.clone(),
                normals: normals.clone(),
                triangles: triangles.clone(),
                ..Mesh::default()
            };
            if own.normals.is_empty() {
                own.compute_normals();
            }
            own.transform(model_from_object * part.object_from_mesh);
            mesh.append(&own);
        }
        let has_own_normals = super::wall_normals::mend(&mut mesh);
        Surface { tree: mesh.tree(), mesh, has_own_normals }
    }

    /// The field of the solid that fills `nodes`. `exit` gives the surface on a way out of them, if there is one.
    fn field(&self, space: &Space, nodes: &[usize], exit: impl Fn(usize, Way) -> Option<Hit>) -> Vec<Vec4> {
        let grid = &space.grid;
        let brim = space.brim();
        let mut samples = Vec::new();
        let mut closest = vec![NO_SAMPLE; NODES];
        let positions: Vec<Vec3> = (0..NODES).map(|node| grid.position(node)).collect();
        for (from, way) in space.ways_out(nodes) {
            let Some(hit) = exit(from, way) else { continue };
            let position = grid.point(from, way, hit.distance);
            // The rim's top is left to the plane of the mouth.
            let is_rim = |brim: Plane| brim.height_of(positions[neighbour(from, way)]) > 0.0;
            if brim.is_some_and(is_rim) {
                continue;
            }
            let normal = (hit.normal / grid.cell()).normalize_or_zero();
            samples.push(Sample { position, normal: normal * normal.dot(way.step().as_vec3()).signum() });
            for end in [from, neighbour(from, way)] {
                offer(&mut closest[end], samples.len() as u32 - 1, &samples, positions[end]);
            }
        }
        spread(&mut closest, &samples, &positions);

        let is_inside = members(nodes);
        let texel = |node: usize| {
            let Some(sample) = samples.get(closest[node] as usize) else { return Vec4::new(0.0, 1.0, 0.0, 0.0) };
            let offset = positions[node] - sample.position;
            let is_above = brim.is_some_and(|brim| brim.height_of(positions[node]) > 0.0);
            let is_inside = if is_above { offset.dot(sample.normal) < 0.0 } else { is_inside[node] };
            let texel = if (offset / grid.cell()).length() <= EXACT_WITHIN {
                self.measure(positions[node], sample)
            } else if is_above {
                sample.normal.extend(offset.dot(sample.normal))
            } else {
                sample.normal.extend(offset.length())
            };
            texel.with_w(if is_inside { -texel.w.abs() } else { texel.w.abs() })
        };
        (0..NODES).into_par_iter().map(texel).collect()
    }

    /// The shading normal and the distance of the surface that `sample` lies on, as seen from `point`.
    fn measure(&self, point: Vec3, sample: &Sample) -> Vec4 {
        let height = (point - sample.position).dot(sample.normal);
        let flat = sample.normal.extend(height);
        // From the point itself, the other side of a thin wall could be closer.
        let Some(closest) = self.mesh.closest_point(&self.tree, point - sample.normal * height) else { return flat };
        let triangle = self.mesh.triangles[closest.triangle];
        let [a, b, c] = self.mesh.corners(triangle);
        let face = (b - a).cross(c - a).normalize_or_zero();
        if face.dot(sample.normal).abs() < SAME_FACE {
            return flat;
        }
        let mut normal = Vec3::ZERO;
        for (vertex, weight) in triangle.into_iter().zip(closest.weights.to_array()) {
            normal += self.mesh.normals[vertex as usize] * weight;
        }
        let normal = normal.normalize_or(face);
        (normal * normal.dot(sample.normal).signum()).extend((point - closest.position).dot(face))
    }
}

/// Replaces a node's sample if `new` is closer to its `position`.
fn offer(own: &mut u32, new: u32, samples: &[Sample], position: Vec3) {
    let distance = |sample: u32| {
        samples.get(sample as usize).map_or(f32::INFINITY, |sample| sample.position.distance_squared(position))
    };
    if new != *own && distance(new) < distance(*own) {
        *own = new;
    }
}

/// Gives every node the closest sample of its neighbours, sweeping the grid to and fro.
fn spread(closest: &mut [u32], samples: &[Sample], positions: &[Vec3]) {
    const SWEEPS: usize = 4;
    for sweep in 0..SWEEPS {
        let back = if sweep % 2 == 0 { -1 } else { 1 };
        for step in 0..NODES {
            let here = if back < 0 { step } else { NODES - 1 - step };
            for axis in IVec3::AXES {
                let before = node(here) + axis * back;
                if before.min_element() >= 0 && before.max_element() < SIDE {
                    let offered = closest[index(before)];
                    offer(&mut closest[here], offered, samples, positions[here]);
                }
            }
        }
    }
}
