//! When an object changes, and how closely it must be looked at so that no motion slips through.
//!
//! All of it follows from keys, clips and speeds. Evenly spaced samples would miss a short event, or meet a wave at one
//! phase only. Times here count from the start of the bake.

use std::collections::BTreeSet;

use glam::Vec3;
use undula::param::Value;

use crate::model::{Animation, Interpolation};
use crate::scene::{Blend, LEAST_STEP, Object, RATE, Track, turning_speeds};
use crate::{Error, Scene};

/// The most that a phase turns from one probe to the next, in radians.
const PHASE_STEP: f64 = 0.8;
/// The same for a keyed angle, in degrees.
const ANGLE_STEP: f64 = 30.0;
/// The same for a length, as a share of the shortest wavelength in the stack.
const LENGTH_STEP: f64 = 0.25;
/// The same for any other number.
const NUMBER_STEP: f64 = 0.25;
/// Probes from one key to the next on account of its value alone, which may be far larger than matters.
const MOST_KEYED_STEPS: f64 = 4096.0;
/// Probes on account of phases and springs. That is an hour at 14 Hz.
const MOST_CYCLIC_STEPS: f64 = 400_000.0;
/// The time that a jump takes, in seconds for each second from 0: a few steps of an `f32`.
const JUMP_SHARE: f64 = 1e-6;
/// Enough to be past a time despite rounding.
const INSTANT: f64 = 1e-9;
/// A spring takes up a kick within this many steps of the simulation.
const KICKED_STEPS: i64 = 3;
/// Where each of those is probed. The spring can jump where what is left over starts to count as a step of its own.
const SHARES_OF_A_STEP: [f64; 6] = [0.0, 0.99 * LEAST_STEP, 1.01 * LEAST_STEP, 0.25, 0.5, 0.75];
/// [`Vertex::resolve`](undula::Vertex::resolve) asks for this many edges to a wavelength.
const EDGES_PER_WAVE: f64 = 24.0;

pub(super) struct Timeline {
    /// The stretches between jumps, each as the times of its ends and of the keys in it.
    pub(super) segments: Vec<Vec<f64>>,
    /// Those times and more, in order. From one to the next, the motion is close to a parabola.
    pub(super) probes: Vec<f64>,
}

/// The keys and jumps of a stretch of a scene.
pub(super) struct Events {
    start: f64,
    duration: f64,
    keys: Vec<f64>,
    /// The last time before each, and the first after it.
    jumps: Vec<(f64, f64)>,
}

/// The last time before a jump at `time`.
fn before(time: f64) -> f64 {
    time - JUMP_SHARE * time.abs().max(1.0)
}

/// The first time that shows the next round of a clip whose last round ends at `time`, even as an `f32`.
pub(super) fn after_round(time: f64) -> f64 {
    time + 2.0 * f64::from(f32::EPSILON) * time.abs() + INSTANT
}

/// The times in the scene at which those rounds of a clip start that are played from `start` for `duration`.
pub(super) fn rounds(clip: &Animation, start: f64, duration: f64) -> impl ExactSizeIterator<Item = f64> + use<> {
    let length = clip.duration();
    let first = if start > 0.0 { (start / length).ceil() - 1.0 } else { (start / length).floor() };
    let count = if length > 0.0 { (((start + duration) / length).ceil() - first).max(1.0) as usize } else { 0 };
    (0..count).map(move |round| (first + round as f64) * length)
}

impl Events {
    pub(super) fn new(start: f64, duration: f64) -> Self {
        Events { start, duration, keys: Vec::new(), jumps: Vec::new() }
    }

    pub(super) fn add_track<T: Blend + PartialEq>(&mut self, track: &Track<T>) {
        if track.changes_within(self.start, self.start + self.duration) {
            self.keys.extend(track.times().map(|time| time - self.start));
            for pair in track.keys.windows(2).filter(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1) {
                self.add_jump(pair[0].0, pair[0].0);
            }
        }
    }

    fn add_jump(&mut self, from: f64, to: f64) {
        self.jumps.push((before(to).min(from) - self.start, to + INSTANT - self.start));
    }

    /// A key or a jump kicks a spring, which then changes with each step of its simulation, faster than it swings.
    fn add_kicks(&mut self) {
        let mut steps = BTreeSet::new();
        for key in self.keys.iter().filter(|&&key| key > -1.0 && key < self.duration) {
            let first = ((self.start + key) * RATE).floor() as i64;
            steps.extend(first..first + KICKED_STEPS);
        }
        for step in steps {
            self.keys.extend(SHARES_OF_A_STEP.map(|share| (step as f64 + share) / RATE - self.start));
        }
    }

    fn add_placing(&mut self, object: &Object) {
        for track in [&object.position, &object.rotation, &object.scale] {
            self.add_track(track);
        }
    }

    fn add_clip(&mut self, clip: &Animation) -> Result<(), TooFast> {
        let mut keys = Vec::new();
        let mut steps = Vec::new();
        for channel in clip.channels.iter().filter(|channel| channel.moves()) {
            keys.extend(&channel.times);
            for index in 1..channel.times.len() {
                let [from, to] = [channel.times[index - 1], channel.times[index]].map(f64::from);
                if channel.key(index - 1) == channel.key(index) {
                    continue;
                }
                if channel.interpolation == Interpolation::Step {
                    steps.push((to, to));
                } else if before(before(before(to))) <= from {
                    // That is how a bake holds a jump.
                    steps.push((from, to));
                }
            }
        }
        keys.sort_by(f32::total_cmp);
        keys.dedup();
        steps.sort_by(|a, b| a.0.total_cmp(&b.0));
        steps.dedup();
        let rounds = rounds(clip, self.start, self.duration);
        if rounds.len() > 1 && rounds.len() as f64 * keys.len() as f64 > MOST_CYCLIC_STEPS {
            return Err(TooFast);
        }
        for round in rounds {
            self.keys.extend(keys.iter().map(|&key| round + f64::from(key) - self.start));
            for &(from, to) in &steps {
                self.add_jump(round + from, round + to);
            }
            let end = round + clip.duration() - self.start;
            if end < self.duration {
                self.jumps.push((end, after_round(end + self.start.abs()) - self.start.abs()));
            }
        }
        Ok(())
    }

    /// `steps` tells how many probes a span with no key inside needs, given its ends in the scene's time.
    pub(super) fn timeline(mut self, mut steps: impl FnMut(f64, f64) -> Result<f64, Error>) -> Result<Timeline, Error> {
        self.keys.sort_by(f64::total_cmp);
        self.jumps.retain(|jump| {
            jump.1 > 2.0 * INSTANT && jump.0 < self.duration && jump.1 <= after_round(self.duration) + INSTANT
        });
        self.jumps.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Each segment's ends. Jumps that overlap are one.
        let mut ends = vec![(0.0, self.duration)];
        for (before, after) in self.jumps {
            let last = ends.len() - 1;
            if before <= ends[last].0 && last > 0 {
                ends[last].0 = after.max(ends[last].0);
            } else {
                ends[last].1 = before.max(0.0);
                ends.push((after, self.duration));
            }
        }
        let mut timeline = Timeline { segments: Vec::new(), probes: Vec::new() };
        for (from, to) in ends {
            let mut segment = vec![from];
            let first = self.keys.partition_point(|&key| key <= from);
            for &key in self.keys[first..].iter().take_while(|&&key| key < to - INSTANT) {
                if key > segment[segment.len() - 1] + INSTANT {
                    segment.push(key);
                }
            }
            if to > from {
                segment.push(to);
            }
            for span in segment.windows(2) {
                let count = steps(self.start + span[0], self.start + span[1])?.ceil().max(1.0);
                timeline
                    .probes
                    .extend((0..count as usize).map(|step| span[0] + (span[1] - span[0]) * step as f64 / count));
            }
            timeline.probes.push(segment[segment.len() - 1]);
            timeline.segments.push(segment);
        }
        Ok(timeline)
    }
}

struct TooFast;

/// Probes for a rotation whose Euler angles go from one set to another.
pub(super) fn rotation_steps(from: Vec3, to: Vec3) -> f64 {
    f64::from((to - from).abs().element_sum()) / ANGLE_STEP
}

impl Timeline {
    /// Whether a jump lies between two times, or at either.
    pub(super) fn jumps_within(&self, from: f64, to: f64) -> bool {
        let next = self.segments.partition_point(|keys| keys[0] < from).max(1);
        next < self.segments.len() && self.segments[next - 1].last().is_some_and(|&end| end <= to)
    }

    /// For the vertices of an object. Unless `in_world`, the object's own motion counts only if its stack reads it.
    pub(super) fn of_vertices(
        scene: &Scene,
        index: usize,
        start: f64,
        duration: f64,
        in_world: bool,
    ) -> Result<Self, Error> {
        let object = &scene.objects[index];
        let too_fast =
            || scene.error_in(index, format!("it moves too often in {duration} seconds to be baked; lower --duration"));
        let reads_places = scene.motion(index, start, start + duration)?.reads_places;
        let mut moving: Vec<&Object> =
            scene.followed_by(index).into_iter().map(|other| &scene.objects[other]).collect();
        if in_world || reads_places {
            moving.push(object);
        }
        let tracks: Vec<_> =
            object.effects.iter().filter(|effect| !effect.is_material()).flat_map(|effect| &effect.tracks).collect();

        let mut events = Events::new(start, duration);
        for (_, track) in &tracks {
            events.add_track(track);
        }
        for object in &moving {
            events.add_placing(object);
        }
        let has_springs = scene.instance(index, start).is_ok_and(|instance| instance.program().has_springs());
        if has_springs {
            events.add_kicks();
        }
        if let Some(clip) = object.playing() {
            events.add_clip(clip).map_err(|TooFast| too_fast())?;
        }
        let mut cyclic_total = 0.0;
        events.timeline(|from, to| {
            let mut fastest = 0f64;
            // As a share of the object's size.
            let mut wavelength = 1f64;
            for time in [from, to] {
                let instance = scene.instance(index, time).map_err(|cause| scene.error_in(index, cause))?;
                fastest = turning_speeds(&instance).fold(fastest, f64::max);
                if object.moves() {
                    for hertz in instance.spring_frequencies() {
                        fastest = fastest.max(f64::from(hertz) * std::f64::consts::TAU);
                    }
                }
                for hertz in instance.ring_frequencies() {
                    // A ring rises in a third of a period, and the rings of a wake follow as closely.
                    fastest = fastest.max(3.0 * f64::from(hertz) * std::f64::consts::TAU);
                }
                let asked = instance.relative_max_edge().map(|edge| f64::from(edge) * EDGES_PER_WAVE);
                wavelength = wavelength.min(asked.unwrap_or(1.0));
            }
            let cyclic = fastest * (to - from) / PHASE_STEP;
            cyclic_total += cyclic;
            if cyclic_total > MOST_CYCLIC_STEPS {
                return Err(too_fast());
            }
            // A length may be the object's or the world's.
            let sizes =
                [object.bounds.size(), object.bounds.size_after(object.transform(from.midpoint(to)))].map(f64::from);
            let length_step = wavelength * sizes[0].min(sizes[1]) * LENGTH_STEP;
            let mut keyed = 0f64;
            for (param, track) in &tracks {
                let step = match param.unit {
                    "m" => length_step,
                    "degrees" => ANGLE_STEP,
                    "rad/m" => PHASE_STEP / sizes[0].max(sizes[1]),
                    _ => NUMBER_STEP,
                };
                keyed = keyed.max(change(&track.at(from), &track.at(to)) / step);
            }
            for other in &moving {
                keyed = keyed.max(rotation_steps(other.angles(from), other.angles(to)));
                if reads_places {
                    let [(first_scale, _, first_place), (last_scale, _, last_place)] =
                        [from, to].map(|time| other.placing(time));
                    let travel =
                        first_place.distance(last_place) + first_scale.distance(last_scale) * other.bounds.size();
                    keyed = keyed.max(f64::from(travel) / length_step);
                }
            }
            // As an object turns or stretches, a default axis may change, which kicks a spring at no key.
            if has_springs && (object.angles(from) != object.angles(to) || object.scale.at(from) != object.scale.at(to))
            {
                keyed = keyed.max((to - from) * RATE);
            }
            Ok(cyclic + keyed.min(MOST_KEYED_STEPS))
        })
    }
}

/// How far apart two values of a parameter are. Colours move no vertex.
fn change(from: &Value, to: &Value) -> f64 {
    f64::from(match (from, to) {
        (Value::Number(from), Value::Number(to)) => (to - from).abs(),
        (Value::Vector(from), Value::Vector(to)) => from.distance(*to),
        (Value::Vectors(from), Value::Vectors(to)) => {
            from.iter().zip(to).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
        }
        _ => 0.0,
    })
}
