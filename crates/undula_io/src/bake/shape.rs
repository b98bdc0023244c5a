//! An object's vertices as a GLB stores them: before its nodes and joints move them.

use glam::{Affine3A, Mat3A, Vec3};
use rayon::prelude::*;
use undula::mesh::{Mesh, Morph};
use undula::query::Probe;

use super::fit::Signal;
use crate::Error;
use crate::model::Pose;
use crate::scene::{Object, Prober};

/// Vertices for one thread at a time: enough to pay for handing them over.
pub(super) const VERTICES_PER_TASK: usize = 1 << 15;
/// A matrix whose volume is less than this share of what its columns could span has no usable inverse.
const FLAT_SHARE: f32 = 1e-4;

/// The stored vertices of the parts of one object that its effects move.
pub(super) struct Shape<'a> {
    prober: Prober<'a>,
    object: &'a Object,
    /// The scene's time at 0 seconds.
    pub(super) start: f64,
    /// Those parts, as indices into the model's.
    pub(super) parts: Vec<usize>,
    /// What stands in for the object's transform if its stack does not read that: its largest scale. The shape is then
    /// known even while the scale is 0, and no error is larger at another time.
    fixed_transform: Option<Affine3A>,
    /// For each of `parts`, the morph targets of its own that the file keeps, and that its samples therefore lack.
    pub(super) kept_morphs: Vec<Vec<Morph>>,
    /// The farthest so far that a vertex was from any place that its node or joints could take it to.
    pub(super) out_of_reach: f32,
}

pub(super) struct Sample {
    parts: Vec<(Vec<Vec3>, ToWorld)>,
}

/// What takes a part's stored vertices to the world.
enum ToWorld {
    Rigid(Affine3A),
    Skinned(Vec<Affine3A>),
}

impl ToWorld {
    fn of(probe: &Probe) -> Self {
        let placement = probe.instance().placement();
        match probe.skin() {
            [] => ToWorld::Rigid(placement.world_from_object * placement.object_from_mesh),
            skin => ToWorld::Skinned(skin.to_vec()),
        }
    }

    #[inline]
    fn at(&self, vertex: usize) -> &Affine3A {
        match self {
            ToWorld::Rigid(transform) => transform,
            ToWorld::Skinned(transforms) => &transforms[vertex],
        }
    }

    /// Where live vertices are stored, and the farthest that any is from where its transform can take it.
    fn stored_positions(&self, live: &[Vec3], rest: &[Vec3]) -> (Vec<Vec3>, f32) {
        if let ToWorld::Rigid(to_world) = self
            && let Some(back) = inverse(to_world.matrix3)
        {
            let stored = |(live, rest): (&Vec3, &Vec3)| stored_position(*live, *rest, to_world, Some(&back));
            return (live.par_iter().zip(rest).with_min_len(VERTICES_PER_TASK).map(stored).collect(), 0.0);
        }
        let mut positions = Vec::with_capacity(live.len());
        let mut out_of_reach = 0f32;
        self.for_each_vertex(live.len(), |vertex, to_world, back| {
            if back.is_none() {
                out_of_reach = out_of_reach.max(live[vertex].distance(to_world.transform_point3(rest[vertex])));
            }
            positions.push(stored_position(live[vertex], rest[vertex], to_world, back));
        });
        (positions, out_of_reach)
    }

    /// Calls `visit` with each vertex, its transform, and that transform's inverse matrix if there is one.
    fn for_each_vertex(&self, count: usize, mut visit: impl FnMut(usize, &Affine3A, Option<&Mat3A>)) {
        let rigid_inverse = if let ToWorld::Rigid(transform) = self { Some(inverse(transform.matrix3)) } else { None };
        for vertex in 0..count {
            let transform = self.at(vertex);
            visit(vertex, transform, rigid_inverse.unwrap_or_else(|| inverse(transform.matrix3)).as_ref());
        }
    }
}

fn inverse(matrix: Mat3A) -> Option<Mat3A> {
    let most = matrix.x_axis.length() * matrix.y_axis.length() * matrix.z_axis.length();
    (matrix.determinant().abs() > FLAT_SHARE * most).then(|| matrix.inverse()).filter(Mat3A::is_finite)
}

impl<'a> Shape<'a> {
    pub(super) fn new(
        prober: Prober<'a>,
        object: &'a Object,
        start: f64,
        parts: Vec<usize>,
        reads_places: bool,
    ) -> Self {
        let largest = object.scale.keys.iter().fold(Vec3::ZERO, |largest, key| largest.max(key.1.abs()));
        let fixed_transform =
            (!reads_places).then(|| Affine3A::from_scale(largest.max(Vec3::splat(largest.max_element() * 1e-3))));
        Shape { prober, object, start, parts, fixed_transform, kept_morphs: Vec::new(), out_of_reach: 0.0 }
    }

    fn probes(&mut self, seconds: f64, pose: &Pose) -> Result<Vec<Probe>, Error> {
        let time = self.start + seconds;
        self.prober.posed(time, pose, self.fixed_transform.unwrap_or_else(|| self.object.transform(time)))
    }

    pub(super) fn prober(&mut self) -> &mut Prober<'a> {
        &mut self.prober
    }

    /// The pose that the object is played in.
    pub(super) fn pose(&self, seconds: f64) -> Pose {
        self.object.pose(self.start + seconds)
    }

    /// Its positions, normals and tangents in any pose, for each of its parts.
    pub(super) fn meshes(&mut self, seconds: f64, pose: &Pose) -> Result<Vec<Mesh>, Error> {
        let probes = self.probes(seconds, pose)?;
        let stored = |&part: &usize| stored_mesh(&probes[part]);
        self.parts.par_iter().map(stored).collect::<Result<_, _>>().map_err(|cause| self.prober.error(cause))
    }

    /// The sample that has these meshes' positions. It can be a key, but is not a live one.
    pub(super) fn sample_of(meshes: &[Mesh]) -> Sample {
        Sample {
            parts: meshes.iter().map(|mesh| (mesh.positions.clone(), ToWorld::Rigid(Affine3A::IDENTITY))).collect(),
        }
    }
}

fn stored_mesh(probe: &Probe) -> Result<Mesh, undula::Error> {
    let rest = probe.body().mesh();
    let Mesh { mut positions, mut normals, mut tangents, .. } = probe.mesh()?;
    ToWorld::of(probe).for_each_vertex(positions.len(), |vertex, to_world, back| {
        positions[vertex] = stored_position(positions[vertex], rest.positions[vertex], to_world, back);
        let normal = back.and_then(|_| (to_world.matrix3.transpose() * normals[vertex]).try_normalize());
        normals[vertex] = normal.unwrap_or(rest.normals[vertex]);
        if let Some(tangent) = tangents.get_mut(vertex) {
            let turned = back.and_then(|back| (*back * tangent.truncate()).try_normalize());
            *tangent = turned.map_or(rest.tangents[vertex], |turned| turned.extend(rest.tangents[vertex].w));
        }
    });
    Ok(Mesh { positions, normals, tangents, ..Mesh::default() })
}

/// A vertex whose transform is flat shows nothing wherever it is stored, so it stays at rest.
#[inline]
fn stored_position(live: Vec3, rest: Vec3, to_world: &Affine3A, back: Option<&Mat3A>) -> Vec3 {
    back.map_or(rest, |back| rest + *back * (live - to_world.transform_point3(rest)))
}

impl Sample {
    /// A few of its positions, by which most other shapes can be told from it at once.
    pub(super) fn fingerprint(&self) -> Vec<Vec3> {
        const POINTS: usize = 256;
        let positions = || self.parts.iter().flat_map(|part| &part.0).copied();
        positions().step_by(self.parts.iter().map(|part| part.0.len()).sum::<usize>().div_ceil(POINTS).max(1)).collect()
    }

    /// Whether each vertex is stored within about `distance` of where the other sample has it, as either is played.
    pub(super) fn is_near(&self, other: &Sample, distance: f32, shape: &Shape) -> bool {
        shape.gap(self, other, other, 0.0) <= distance && shape.gap(other, self, self, 0.0) <= distance
    }
}

impl Signal for Shape<'_> {
    type Sample = Sample;

    fn at(&mut self, seconds: f64) -> Result<Sample, Error> {
        let pose = self.pose(seconds);
        let probes = self.probes(seconds, &pose)?;
        let sample = |(place, &part): (usize, &usize)| {
            let probe = &probes[part];
            let rest = &probe.body().mesh().positions;
            let to_world = ToWorld::of(probe);
            let (mut positions, out_of_reach) = to_world.stored_positions(probe.positions(), rest);
            let weights = &pose.nodes[self.object.model.parts[part].node].weights;
            for (morph, &weight) in self.kept_morphs.get(place).into_iter().flatten().zip(weights) {
                for (position, offset) in positions.iter_mut().zip(&morph.positions) {
                    *position -= offset * weight;
                }
            }
            ((positions, to_world), out_of_reach)
        };
        let (parts, out_of_reach): (_, Vec<f32>) = self.parts.par_iter().enumerate().map(sample).unzip();
        self.out_of_reach = out_of_reach.into_iter().fold(self.out_of_reach, f32::max);
        Ok(Sample { parts })
    }

    fn gap(&self, live: &Sample, from: &Sample, to: &Sample, share: f32) -> f32 {
        let mut worst = 0f32;
        for (((live, to_world), (from, _)), (to, _)) in live.parts.iter().zip(&from.parts).zip(&to.parts) {
            let squared_gap =
                |i: usize| (to_world.at(i).matrix3 * (from[i].lerp(to[i], share) - live[i])).length_squared();
            worst = worst.max(largest(live.len(), squared_gap));
        }
        worst.sqrt()
    }
}

/// The largest that `value` gives for any index below `count`.
pub(super) fn largest(count: usize, value: impl Fn(usize) -> f32 + Sync + Send) -> f32 {
    let of_task = |task: usize| {
        let mut largest = 0.0;
        for index in task * VERTICES_PER_TASK..count.min((task + 1) * VERTICES_PER_TASK) {
            // A plain comparison is quicker than `max`, which takes care over NaN.
            let value = value(index);
            if value > largest {
                largest = value;
            }
        }
        largest
    };
    if count <= VERTICES_PER_TASK {
        return of_task(0);
    }
    (0..count.div_ceil(VERTICES_PER_TASK)).into_par_iter().map(of_task).reduce(|| 0.0, f32::max)
}
