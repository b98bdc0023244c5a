//! The keys of a bake's nodes: fitted to an object's own tracks, or taken over from its model's clip.

use glam::{Quat, Vec3, Vec4};
use undula::Bounds;

use super::fit::{Meter, Signal, loosened};
use super::timeline::{Events, after_round, rotation_steps, rounds};
use crate::model::{Animation, Channel, Interpolation, Model, Property};
use crate::scene::Object;
use crate::{Error, Scene};

/// Keys for one track, beyond a few for each of its own.
const MOST_KEYS: usize = 100_000;
/// Players take the shorter way between two rotations, so a span turns by no more than this, in radians.
const LONGEST_TURN: f32 = 2.0;
/// The most numbers in the keys of an animation: 200 MB.
pub(super) const MOST_NUMBERS: usize = 50_000_000;
/// Keys of a clip that are closer than this many seconds make a jump.
const SHORTEST_MOVE: f32 = 1e-4;
/// The rounding of an `f32`, as a share of its size, after a few operations.
pub(super) const ROUNDING: f32 = 1e-6;

/// One of an object's position, rotation and scale.
struct OwnTrack<'a> {
    object: &'a Object,
    start: f64,
    property: Property,
    /// How far a vertex moves at most for each unit, or radian, that it changes.
    lever: f32,
}

impl Signal for OwnTrack<'_> {
    type Sample = Vec4;

    fn at(&mut self, seconds: f64) -> Result<Vec4, Error> {
        let (scale, rotation, position) = self.object.placing(self.start + seconds);
        Ok(match self.property {
            Property::Rotation => rotation.into(),
            Property::Scale => scale.extend(0.0),
            _ => position.extend(0.0),
        })
    }

    fn gap(&self, live: &Vec4, from: &Vec4, to: &Vec4, share: f32) -> f32 {
        if self.property != Property::Rotation {
            return from.lerp(*to, share).distance(*live) * self.lever;
        }
        // Twice the distance between unit quaternions is their angle, and stays precise when that is small.
        let angle = |a: Vec4, b: Vec4| 2.0 * a.distance(b).min(a.distance(-b));
        let [from_turn, to_turn] = [*from, *to].map(Quat::from_vec4);
        // glTF blends along the sphere, and Blender in a straight line.
        let blends = [from_turn.slerp(to_turn, share), from_turn.lerp(to_turn, share)];
        let too_far = (angle(*from, *to) - LONGEST_TURN).max(0.0);
        blends.into_iter().map(|blend| angle(blend.into(), *live)).fold(too_far, f32::max) * self.lever
    }
}

/// The channels of an object's own node, as node 0, and a bound on their error. Each is fitted to `tolerance`.
pub(super) fn of_object(
    scene: &Scene,
    index: usize,
    start: f64,
    duration: f64,
    tolerance: f32,
) -> Result<(Vec<Channel>, f32), Error> {
    let object = &scene.objects[index];
    let mut channels = Vec::new();
    let mut error = 0.0;
    let tracks = [
        (Property::Translation, &object.position),
        (Property::Rotation, &object.rotation),
        (Property::Scale, &object.scale),
    ];
    for (property, track) in tracks.into_iter().filter(|(_, track)| track.changes_within(start, start + duration)) {
        let largest_scale = object.scale.keys.iter().fold(Vec3::ZERO, |largest, key| largest.max(key.1.abs()));
        let (lever, magnitude) = match property {
            Property::Translation => (1.0, track.keys.iter().map(|key| key.1.length()).fold(0.0, f32::max)),
            Property::Rotation => ((reach(scene, index, start, duration)? * largest_scale).length(), 1.0),
            _ => (reach(scene, index, start, duration)?.max_element(), largest_scale.length()),
        };
        let mut events = Events::new(start, duration);
        events.add_track(track);
        let steps =
            |from, to| if property == Property::Rotation { rotation_steps(track.at(from), track.at(to)) } else { 1.0 };
        if track.keys.windows(2).map(|pair| steps(pair[0].0, pair[1].0)).sum::<f64>()
            > (MOST_KEYS + track.keys.len()) as f64
        {
            return Err(scene.error_in(index, "it turns too many times to be baked"));
        }
        let timeline = events.timeline(|from, to| Ok(steps(from, to)))?;

        let mut signal = OwnTrack { object, start, property, lever };
        let mut tolerance = tolerance.max(ROUNDING * magnitude * lever).max(f32::MIN_POSITIVE);
        let most = MOST_KEYS + 4 * track.keys.len();
        let mut meter =
            Meter { signal: &mut signal, timeline: &timeline, negligible: tolerance, progress: &|_| Ok(()) };
        let fitted = loop {
            match meter.fit(tolerance, most)? {
                Ok(fitted) => break fitted,
                Err(needed) => tolerance = loosened(tolerance, needed, most),
            }
        };
        let mut worst = 0f32;
        let mut segments = Vec::new();
        for times in fitted {
            let values = times.iter().map(|&time| meter.signal.at(time)).collect::<Result<Vec<_>, _>>()?;
            for (time, value) in times.windows(2).zip(values.windows(2)) {
                worst = worst.max(meter.played_error((time[0], &value[0]), (time[1], &value[1]), time[1])?);
            }
            let width = if property == Property::Rotation { 4 } else { 3 };
            segments.push(
                times.into_iter().zip(values).map(|(time, value)| (time, value.to_array()[..width].to_vec())).collect(),
            );
        }
        error += worst;
        channels.push(of_segments(property, segments));
    }
    Ok((channels, error))
}

/// How far an object's vertices get from its origin along each of its axes, with its clip and its effects.
fn reach(scene: &Scene, index: usize, start: f64, duration: f64) -> Result<Vec3, Error> {
    const STEPS: usize = 16;
    let object = &scene.objects[index];
    let farthest = |bounds: Bounds| bounds.min.abs().max(bounds.max.abs());
    let even = (0..=STEPS).map(|step| start + duration * step as f64 / STEPS as f64);
    let mut posed = object.bounds;
    if object.animation.is_some() {
        posed = Bounds::of_all(even.clone().map(|time| object.model.bounds(&object.pose(time))));
    }
    let mut offsets = Vec3::ZERO;
    for time in even.chain(object.key_times()) {
        let reach = scene.instance(index, time).map_err(|cause| scene.error_in(index, cause))?.reach(posed);
        let scale = object.placing(time).0.abs().max_element();
        let reached = farthest(reach.object) + if scale > 0.0 { farthest(reach.world).length() / scale } else { 0.0 };
        offsets = offsets.max(if reached.is_finite() { reached } else { Vec3::splat(posed.size()) });
    }
    Ok(farthest(posed) + offsets)
}

/// A channel of node 0 that runs straight through each segment's keys, and jumps from one segment to the next.
pub(super) fn of_segments(property: Property, mut segments: Vec<Vec<(f64, Vec<f32>)>>) -> Channel {
    if !segments.iter().all(|keys| keys.iter().all(|key| key.1 == keys[0].1)) {
        return Channel::of_keys(0, property, Interpolation::Linear, segments.concat());
    }
    // It only jumps. The last key keeps the animation's length.
    let last = segments.last().filter(|keys| keys.len() > 1).and_then(|keys| keys.last()).cloned();
    let keys = segments.iter_mut().map(|keys| keys.swap_remove(0)).chain(last).collect();
    Channel::of_keys(0, property, Interpolation::Step, keys)
}

/// More than a clip moves any vertex of a model of this size, in sizes a second. Jumps do not count.
pub(super) fn top_speed(model: &Model, clip: &Animation, size: f32) -> f32 {
    // A vertex hangs from several moving nodes, a spline outruns its chord, and a quaternion turns by half angles.
    const MARGIN: f32 = 8.0;
    let pose = model.pose(None, 0.0);
    let mut fastest = 0f32;
    for channel in clip.channels.iter().filter(|channel| channel.interpolation != Interpolation::Step) {
        let mut lever = 1.0;
        if channel.property == Property::Translation {
            let parent = model.nodes[channel.node].parent.map(|parent| pose.transforms[parent].matrix3);
            lever = parent.map_or(1.0, |matrix| (matrix.abs() * Vec3::ONE).max_element()) / size.max(f32::MIN_POSITIVE);
        }
        for index in 1..channel.times.len() {
            let seconds = channel.times[index] - channel.times[index - 1];
            let pairs = channel.key(index - 1).iter().zip(channel.key(index));
            let change = pairs.map(|(from, to)| (to - from).abs()).fold(0.0, f32::max);
            if seconds > SHORTEST_MOVE {
                fastest = fastest.max(lever * change / seconds);
            }
        }
    }
    MARGIN * fastest
}

/// Whether a stretch of the scene is one whole round of a clip, so that its keys can stay as they are.
pub(super) fn is_whole_clip(clip: &Animation, start: f64, duration: f64) -> bool {
    start == 0.0 && (duration as f32 == clip.duration() as f32 || clip.duration() == 0.0)
}

/// A clip's channels as the scene plays them from `start` for `duration`; `None` if that takes too many keys.
pub(super) fn of_clip(clip: &Animation, start: f64, duration: f64) -> Option<Vec<Channel>> {
    if is_whole_clip(clip, start, duration) || clip.duration() == 0.0 {
        return Some(clip.channels.clone());
    }
    let numbers: usize = clip.channels.iter().map(|channel| channel.values.len() + 2 * channel.key(0).len()).sum();
    let round_count = rounds(clip, start, duration).len();
    if round_count > 1 && round_count.saturating_mul(numbers) > MOST_NUMBERS {
        return None;
    }
    let retimed = |channel: &Channel| {
        let mut keys: Vec<(f64, Vec<f32>)> = Vec::new();
        for round in rounds(clip, start, duration) {
            let from = (start - round).max(0.0);
            let to = (start + duration - round).min(clip.duration());
            let mut piece = channel.keys_between(from, to);
            for key in &mut piece {
                key.0 += round - start;
            }
            match keys.last() {
                Some(last) if last.1 == piece[0].1 => _ = piece.remove(0),
                Some(last) => piece[0].0 = after_round(last.0),
                None => {}
            }
            keys.extend(piece);
        }
        Channel::of_keys(channel.node, channel.property, channel.interpolation, keys)
    };
    Some(clip.channels.iter().map(retimed).collect())
}
