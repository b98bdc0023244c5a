//! Asks about the shape that is drawn: heights, normals, rays and colliders, all on the CPU.
//!
//! ```
//! use undula::effects::Wave;
//! use undula::glam::{Affine3A, Vec3};
//! use undula::mesh::Mesh;
//! use undula::query::Probe;
//!
//! let stack = undula::Stack::new().with(Wave { amplitude: Some(0.2), speed: 1.0, ..Wave::default() });
//! let water = Probe::at_time(&stack, Mesh::plane(64), Affine3A::IDENTITY, std::f64::consts::FRAC_PI_2)?;
//! assert!((water.height_at(Vec3::ZERO).unwrap() - 0.2).abs() < 1e-5);
//! # Ok::<(), undula::Error>(())
//! ```

mod body;
mod cast;
mod height;
mod nearest;
mod sheet;

use std::sync::{Arc, OnceLock};

use glam::{Affine3A, Vec3, Vec4};

pub use body::Body;

use crate::cpu::{Tape, Wanted};
use crate::mesh::{Mesh, Part};
use crate::{Deformed, Error, Instance, Placement, Stack, Vertices};

/// A point of the drawn surface, in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// Where it is.
    pub position: Vec3,
    /// The unit shading normal there, without any normal map.
    pub normal: Vec3,
    /// How far it is from the ray's origin, or from what else was asked about.
    pub distance: f32,
    /// Its triangle in the mesh.
    pub triangle: usize,
    /// The share of each of that triangle's corners.
    pub weights: Vec3,
}

/// One mesh with its effects, at one moment. Answers lie on its triangles as they are drawn.
#[derive(Debug)]
pub struct Probe {
    instance: Instance,
    body: Arc<Body>,
    /// For a skinned mesh, each vertex's matrix to the world.
    skin: Vec<Affine3A>,
    /// Takes the program's results to the world.
    to_world: Affine3A,
    /// Whether the body lasts only for this moment, so that searching it is not worth preparing for.
    is_posed: bool,
    tape: OnceLock<Arc<Tape>>,
    walk: OnceLock<Option<height::Walk>>,
    drawn: OnceLock<Vec<Vec3>>,
}

impl Probe {
    /// `instance` must be up to date, and `body` made for its [fields](Instance::fields).
    pub fn new(instance: Instance, body: Arc<Body>) -> Self {
        let gives_world = instance.program().gives_world();
        let to_world = if gives_world { Affine3A::IDENTITY } else { instance.placement().world_from_object };
        let (tape, walk, drawn) = Default::default();
        Probe { instance, body, skin: Vec::new(), to_world, is_posed: false, tape, walk, drawn }
    }

    /// For one unskinned mesh, with all the preparing done here. Keep its [`body`](Self::body) for other moments.
    pub fn at_time(stack: &Stack, mesh: Mesh, world_from_object: Affine3A, time: f64) -> Result<Self, Error> {
        let instance =
            Instance::at_time(stack, &Placement { world_from_object, ..Placement::new(mesh.bounds()) }, time)?;
        let part = Part { mesh: &mesh, object_from_mesh: Affine3A::IDENTITY };
        let body = Body::of_parts(&[part], &[Vec::new()], &instance)?.remove(0);
        Ok(Self::new(instance, Arc::new(body)))
    }

    /// With its morph targets at `weights`, and skinned by `joints`, which take the mesh to the world.
    pub fn posed(mut self, weights: &[f32], joints: &[Affine3A]) -> Self {
        if !joints.is_empty() {
            self.skin = self.body.mesh.skin_matrices(joints);
            self.is_posed = true;
        }
        if weights.iter().take(self.body.mesh.morphs.len()).any(|&weight| weight != 0.0) {
            self.tape.take();
            (self.body, self.is_posed) = (Arc::new(self.body.morphed(weights)), true);
        }
        self
    }

    /// The mesh at rest, as it was prepared.
    pub fn body(&self) -> &Arc<Body> {
        &self.body
    }

    /// Its effects' numbers.
    pub fn instance(&self) -> &Instance {
        &self.instance
    }

    /// A deformed copy of the mesh, in world space, as a collider needs it.
    pub fn mesh(&self) -> Result<Mesh, Error> {
        self.deformed(None)
    }

    /// The same, with the colours that the effects make of its own times a material's `color` at each vertex.
    pub fn tinted_mesh(&self, color: impl Fn(usize) -> Vec4) -> Result<Mesh, Error> {
        let rest = &self.body.mesh;
        self.deformed(Some(
            (0..rest.positions.len()).map(|i| rest.colors.get(i).unwrap_or(&Vec4::ONE) * color(i)).collect(),
        ))
    }

    /// The colours that the effects make of `colors` on the mesh's back, which a two-sided material shows.
    pub fn back_colors(&self, colors: &[Vec4]) -> Result<Vec<Vec4>, Error> {
        // Vertices move by the surface's normals, which stay as they are; only shading reads these.
        let normals: Vec<Vec3> = self.body.mesh.normals.iter().map(|normal| -normal).collect();
        let mut positions = vec![Vec3::ZERO; normals.len()];
        let mut shaded = vec![Vec4::ZERO; normals.len()];
        let out = Deformed { colors: Some(&mut shaded), ..Deformed::new(&mut positions) };
        self.instance.deform(&Vertices { normals: &normals, colors, ..self.vertices() }, out)?;
        Ok(shaded)
    }

    /// For a skinned mesh, each vertex's matrix to the world; else empty.
    pub fn skin(&self) -> &[Affine3A] {
        &self.skin
    }

    fn deformed(&self, colors: Option<Vec<Vec4>>) -> Result<Mesh, Error> {
        let rest = &self.body.mesh;
        let mut mesh = Mesh {
            positions: vec![Vec3::ZERO; rest.positions.len()],
            normals: vec![Vec3::ZERO; rest.normals.len()],
            tangents: rest.tangents.clone(),
            uvs: rest.uvs.clone(),
            second_uvs: rest.second_uvs.clone(),
            more_uvs: rest.more_uvs.clone(),
            colors: colors.as_ref().unwrap_or(&rest.colors).clone(),
            triangles: rest.triangles.clone(),
            ..Mesh::default()
        };
        let out = Deformed {
            positions: &mut mesh.positions,
            normals: Some(&mut mesh.normals),
            tangents: (!rest.tangents.is_empty()).then_some(&mut mesh.tangents),
            colors: colors.as_ref().map(|_| mesh.colors.as_mut_slice()),
        };
        self.instance.deform(&Vertices { colors: colors.as_deref().unwrap_or_default(), ..self.vertices() }, out)?;
        let is_mirrored = self.world_from_mesh().matrix3.determinant() < 0.0;
        if self.to_world != Affine3A::IDENTITY {
            mesh.transform(self.to_world);
        } else if is_mirrored {
            mesh.flip_winding();
        }
        Ok(mesh)
    }

    /// For a skinned mesh, at its first vertex.
    fn world_from_mesh(&self) -> Affine3A {
        let placement = self.instance.placement();
        self.skin.first().copied().unwrap_or(placement.world_from_object * placement.object_from_mesh)
    }

    fn vertices(&self) -> Vertices<'_> {
        Vertices { skin: &self.skin, surface: self.body.surface.as_ref(), ..self.body.mesh.vertices() }
    }

    /// Where a triangle is drawn.
    #[inline]
    fn corners(&self, triangle: [u32; 3]) -> [Vec3; 3] {
        let vertices = self.vertices();
        let [x, y, z] =
            self.instance.deform_few::<4, 3>(self.tape(), |source, lane| vertices.read(source, triangle[lane.min(2)]));
        [0, 1, 2].map(|lane| self.to_world.transform_point3(Vec3::new(x[lane], y[lane], z[lane])))
    }

    /// For positions.
    #[inline]
    fn tape(&self) -> &Tape {
        self.tape.get_or_init(|| self.instance.special_tape(Wanted::POSITIONS, &self.vertices()))
    }

    /// The point of a triangle where its corners have these shares. Its distance is measured `from` a point.
    fn hit(&self, triangle: usize, weights: Vec3, from: Vec3) -> Hit {
        let (vertices, corners) = (self.vertices(), self.body.mesh.triangles[triangle]);
        let wanted = Wanted { normals: true, ..Wanted::POSITIONS };
        let results = self.instance.deform_few::<4, 6>(self.instance.program().tape(wanted), |source, lane| {
            vertices.read(source, corners[lane.min(2)])
        });
        let blended =
            |first: usize| Vec3::from_array([0, 1, 2].map(|i| Vec4::from(results[first + i]).truncate().dot(weights)));
        let position = self.to_world.transform_point3(blended(0));
        // The cofactors carry normals even where a scale is zero.
        let [x, y, z] = [0, 1, 2].map(|axis| Vec3::from(self.to_world.matrix3.col(axis)));
        let carry = glam::Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let normal = (carry * blended(3)).normalize_or(Vec3::Y) * if x.dot(y.cross(z)) < 0.0 { -1.0 } else { 1.0 };
        Hit { position, normal, distance: position.distance(from), triangle, weights }
    }
}
