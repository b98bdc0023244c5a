//! Decides how a GLB holds one object's effects: applied once, or as frames.

use undula::mesh::{Mesh, Morph};

use super::Clip;
use super::channels::MOST_NUMBERS;
use super::fit::{Meter, Progress};
use super::frames::Frames;
use super::shape::Shape;
use super::timeline::Timeline;
use crate::Error;
use crate::model::{Channel, Pose};
use crate::scene::{Motion, common_period, turning_speeds};
use crate::write::glb::MAX_BYTES;

/// What a frame takes for each vertex: a position, a normal and perhaps a tangent.
const FRAME_BYTES_PER_VERTEX: u64 = 36;
/// What a vertex takes in the few samples that are held while frames are fitted.
const WORKING_BYTES_PER_VERTEX: u64 = 96;
/// Phases that are within this share of a turn of whole turns after the last round count as repeating.
const DRIFT_TURNS: f64 = 1e-4;
/// Frames within this share of the object's size of each other are equal but for rounding.
const SAME_SHAPE: f32 = 1e-5;

pub(super) enum Plan {
    /// The effects are applied once, and then move with the nodes and joints.
    Fixed {
        /// For each of the shape's parts: positions, normals, tangents and its own morph targets.
        meshes: Vec<Mesh>,
    },
    /// Each frame is a morph target.
    Frames { moments: Vec<f64>, weights: Channel },
}

pub(super) struct Planned {
    pub(super) plan: Plan,
    /// A bound on the error of the stored vertices.
    pub(super) error: f32,
    /// Whether frames were searched for, so that the error should be within the tolerance.
    pub(super) was_fitted: bool,
    pub(super) timeline: Timeline,
}

/// Plans one object.
pub(super) struct Planner<'a> {
    pub(super) clip: &'a Clip<'a>,
    pub(super) index: usize,
    pub(super) motion: Motion,
    pub(super) loops: bool,
    /// The error allowed, in world units.
    pub(super) tolerance: f32,
}

impl Planner<'_> {
    /// Whether the effects are applied to the model at rest, so that all its clips can play as they are.
    pub(super) fn is_at_rest(&self) -> bool {
        let options = &self.clip.options;
        !self.motion.in_stack() && !options.follows_clip && options.frames.is_none()
    }

    /// The pose that the first frame's colours and any fixed effects are taken in.
    pub(super) fn pose(&self) -> Pose {
        let object = &self.clip.scene.objects[self.index];
        if self.is_at_rest() { object.model.pose(None, 0.0) } else { object.pose(self.clip.options.start) }
    }

    pub(super) fn plan(&self, shape: &mut Shape, progress: Progress) -> Result<Planned, Error> {
        let Clip { scene, options, duration, .. } = self.clip;
        let needs_frames =
            !shape.parts.is_empty() && !self.is_at_rest() && (self.motion.in_stack() || self.motion.clip);
        let period = if needs_frames { self.period()? } else { None };
        let timeline = Timeline::of_vertices(scene, self.index, options.start, period.unwrap_or(*duration), false)?;
        let size = self.clip.size(self.index);

        let mut frames = None;
        if needs_frames {
            let vertices: usize =
                shape.parts.iter().map(|&part| scene.objects[self.index].model.parts[part].mesh.positions.len()).sum();
            crate::memory::check(WORKING_BYTES_PER_VERTEX * vertices as u64)
                .map_err(|cause| scene.error_in(self.index, format!("to bake its motion, {cause}")))?;
            let fitting = MAX_BYTES / (FRAME_BYTES_PER_VERTEX * vertices as u64 + 1);
            let most = options.style.max_frames().min(fitting.saturating_sub(2).max(2) as usize);
            let chosen = match options.frames {
                Some(count) => Frames::even(count, *duration, self.loops),
                None => {
                    let progress = |share| progress(0.7 * share);
                    let fitted = Frames::fitted(shape, &timeline, self.tolerance, (most, size), &progress)?;
                    let cause = format!("it jumps between more than {most} shapes; shorten --duration, or use --vat");
                    fitted.ok_or_else(|| scene.error_in(self.index, cause))?
                }
            };
            frames = (!chosen.are_equal(shape, SAME_SHAPE * size)?).then_some(chosen);
        }

        let progress = |share| progress(0.7 + 0.3 * share);
        let negligible = self.tolerance / 10.0;
        let (plan, error) = match frames {
            Some(frames) => {
                let rounds = period.map_or(1.0, |period| (duration / period).ceil());
                if rounds * frames.weight_count() as f64 > MOST_NUMBERS as f64 {
                    return Err(scene.error_in(
                        self.index,
                        format!("it moves too often in {duration} seconds to be baked; lower --duration"),
                    ));
                }
                let mut meter = Meter { signal: &mut *shape, timeline: &timeline, negligible, progress: &progress };
                let mut error = frames.error(&mut meter, 0.0)?;
                if let Some(period) = period {
                    // Any drift between the phases is largest in the last round.
                    error = error.max(frames.error(&mut meter, (rounds - 1.0) * period)?);
                }
                (Plan::Frames { weights: frames.weights(*duration, period), moments: frames.moments }, error)
            }
            None => {
                let meshes = self.fixed_meshes(shape)?;
                let mut error = 0.0;
                if !meshes.is_empty()
                    && (self.motion.in_stack()
                        || shape.pose(0.0).nodes != self.pose_without_morphs().nodes
                        || self.motion.clip)
                {
                    let fixed = Shape::sample_of(&meshes);
                    shape.kept_morphs = meshes.iter().map(|mesh| mesh.morphs.clone()).collect();
                    let mut meter = Meter { signal: &mut *shape, timeline: &timeline, negligible, progress: &progress };
                    error = meter.span_error((0.0, &fixed), (period.unwrap_or(*duration), &fixed), f32::INFINITY)?;
                }
                (Plan::Fixed { meshes }, error)
            }
        };
        Ok(Planned { plan, error, was_fitted: needs_frames, timeline })
    }

    /// The seconds after which the stored shape repeats, if it does so within the bake. Its frames then serve each round.
    fn period(&self) -> Result<Option<f64>, Error> {
        let Clip { scene, options, duration, .. } = self.clip;
        if self.motion.params || self.motion.places || self.motion.clip || options.frames.is_some() {
            return Ok(None);
        }
        let instance = scene.instance(self.index, options.start).map_err(|cause| scene.error_in(self.index, cause))?;
        let speeds: Vec<f64> = turning_speeds(&instance).collect();
        let turns = speeds.iter().copied().fold(f64::INFINITY, f64::min) * duration / std::f64::consts::TAU;
        Ok(common_period(&speeds, DRIFT_TURNS / turns.max(1.0)).filter(|period| period * 1.01 < *duration))
    }

    fn pose_without_morphs(&self) -> Pose {
        let mut pose = self.pose();
        for node in &mut pose.nodes {
            node.weights.fill(0.0);
        }
        pose
    }

    /// The effects on each part, and on each of its own morph targets at full weight.
    fn fixed_meshes(&self, shape: &mut Shape) -> Result<Vec<Mesh>, Error> {
        if shape.parts.is_empty() {
            return Ok(Vec::new());
        }
        let parts = &self.clip.scene.objects[self.index].model.parts;
        let counts: Vec<usize> = shape.parts.iter().map(|&part| parts[part].mesh.morphs.len()).collect();
        let mut pose = self.pose_without_morphs();
        let mut meshes = shape.meshes(0.0, &pose)?;
        for target in 0..counts.iter().copied().max().unwrap_or(0) {
            for &part in &shape.parts {
                pose.nodes[parts[part].node].weights = (0..=target).map(|i| f32::from(i == target)).collect();
            }
            for ((mesh, morphed), &count) in meshes.iter_mut().zip(shape.meshes(0.0, &pose)?).zip(&counts) {
                if target < count {
                    mesh.morphs.push(offsets(mesh, &morphed, true));
                }
            }
        }
        // Effects are not linear in the weights. The sum is made exact at those that the model shows.
        let shown = self.pose();
        if counts.iter().any(|&count| count > 0) {
            for ((mesh, live), &part) in meshes.iter_mut().zip(shape.meshes(0.0, &shown)?).zip(&shape.parts) {
                mesh.positions = live.positions;
                for (morph, &weight) in mesh.morphs.iter().zip(&shown.nodes[parts[part].node].weights) {
                    for (position, offset) in mesh.positions.iter_mut().zip(&morph.positions) {
                        *position -= offset * weight;
                    }
                }
            }
        }
        Ok(meshes)
    }
}

/// The morph target that takes `base` to `shape`. What differs only by rounding is zero, which keeps it sparse.
pub(super) fn offsets(base: &Mesh, shape: &Mesh, with_tangents: bool) -> Morph {
    const SAME_POSITION: f32 = 5e-7;
    const SAME_DIRECTION: f32 = 1e-5;
    let offset = |from: glam::Vec3, to: glam::Vec3, least: f32| {
        if to.abs_diff_eq(from, least) { glam::Vec3::ZERO } else { to - from }
    };
    let least = SAME_POSITION * base.bounds().size();
    let tangents = base.tangents.iter().zip(&shape.tangents).take_while(|_| with_tangents);
    Morph {
        positions: base.positions.iter().zip(&shape.positions).map(|(from, to)| offset(*from, *to, least)).collect(),
        normals: base.normals.iter().zip(&shape.normals).map(|(from, to)| offset(*from, *to, SAME_DIRECTION)).collect(),
        tangents: tangents.map(|(from, to)| offset(from.truncate(), to.truncate(), SAME_DIRECTION)).collect(),
    }
}
