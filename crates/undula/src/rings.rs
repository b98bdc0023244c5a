//! The rings on a water surface: where they have started, and how far each has spread.

use glam::{Vec2, Vec3, Vec4};

use crate::expr::{Scalar, recording};
use crate::graph::{Id, Op, Rate};

/// The most rings that one surface keeps.
pub(crate) const MOST_RINGS: usize = 128;
/// A moving body starts a ring after this share of a wavelength. Closer rings add up to one smooth wake.
const WAKE_SPACING: f32 = 1.0 / 3.0;
/// The height of one ring of a wake, as a share of a full one.
const WAKE_STRENGTH: f32 = 0.45;
/// The same for a body that comes out of the water, and for one that only just touches it.
const LEAST_STRENGTH: f32 = 0.35;
/// A body that moves along the surface by more than this many wavelengths and radii in one step has been teleported.
const LONGEST_STEP: f32 = 8.0;
/// Wakes use up this share of the rings, which leaves the rest for what falls in.
const WAKE_SHARE: f32 = 0.8;
/// A ring has its full height after it has spread by this share of a wavelength.
const RISE: f32 = 0.3;
/// A ring's energy spreads along it, so its height falls with the root of its radius, in these many wavelengths.
const THINNING: f32 = 2.0;

/// What rings depend on, with places on the surface as two coordinates. `T` is a traced number or a plain one.
pub(crate) struct Water<T> {
    pub(crate) wavelength: T,
    /// In lengths a second.
    pub(crate) speed: T,
    /// In seconds.
    pub(crate) lifetime: T,
    /// Each, times a world point and 1, is one of its coordinates.
    pub(crate) from_world: [[T; 4]; 2],
    /// For each mover: its two coordinates, its height above the surface, its radius, and 1 if it is present.
    pub(crate) bodies: Vec<[T; 5]>,
}

/// A ring as an effect draws it.
pub(crate) struct TracedRing {
    pub(crate) center: [Scalar; 2],
    pub(crate) radius: Scalar,
    /// From 0 to 1.
    pub(crate) strength: Scalar,
}

/// The nodes by which a program and its clock exchange one surface's numbers.
#[derive(Clone, Debug)]
pub(crate) struct RingNodes {
    pub(crate) inputs: Vec<Id>,
    /// Four for each ring.
    pub(crate) outputs: Vec<Id>,
}

impl Water<Scalar> {
    /// Has the clock keep `count` rings on it.
    pub(crate) fn rings(&self, count: usize) -> Vec<TracedRing> {
        let mut inputs = vec![self.wavelength, self.speed, self.lifetime];
        inputs.extend(self.from_world.as_flattened());
        inputs.extend(self.bodies.as_flattened());
        let inputs: Vec<Id> = inputs.iter().map(|input| input.0).collect();
        let outputs = recording(|r| {
            assert!(inputs.iter().all(|&id| r.graph.rate(id) <= Rate::Object), "rings follow from the object alone");
            let outputs: Vec<Id> = (0..4 * count).map(|_| r.insert_clocked(Op::Ring, &[])).collect();
            r.rings.push(RingNodes { inputs, outputs: outputs.clone() });
            outputs
        });
        let mut rings = Vec::new();
        for ring in outputs.as_chunks().0 {
            let [u, v, radius, strength] = ring.map(Scalar);
            rings.push(TracedRing { center: [u, v], radius, strength });
        }
        rings
    }
}

impl Water<f32> {
    /// From the values of [`RingNodes::inputs`].
    pub(crate) fn of(inputs: &[f32]) -> Self {
        let (rows, bodies) = inputs[3..].split_at(8);
        let rows = rows.as_chunks().0;
        Water {
            wavelength: inputs[0].max(f32::MIN_POSITIVE),
            speed: inputs[1].max(f32::MIN_POSITIVE),
            lifetime: inputs[2],
            from_world: [rows[0], rows[1]],
            bodies: bodies.as_chunks().0.to_vec(),
        }
    }

    /// The seconds between two crests.
    pub(crate) fn period(&self) -> f32 {
        self.wavelength / self.speed
    }
}

/// A splash that the game has asked for.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "bevy", derive(bevy_reflect::Reflect))]
pub(crate) struct Asked {
    /// Counts up from 1.
    pub(crate) number: u64,
    pub(crate) time: f64,
    /// In world space.
    pub(crate) point: Vec3,
    pub(crate) strength: f32,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "bevy", derive(bevy_reflect::Reflect))]
struct Ring {
    start: f64,
    center: Vec2,
    first_radius: f32,
    strength: f32,
}

/// What is remembered of a mover. Its places are two coordinates and a height.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "bevy", derive(bevy_reflect::Reflect))]
struct Body {
    place: Vec3,
    /// Where and when it last started a ring, or was last out of the water.
    wake_place: Vec3,
    wake_time: f64,
}

/// One surface's rings.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "bevy", derive(bevy_reflect::Reflect))]
pub(crate) struct Rings {
    pub(crate) key: u64,
    time: f64,
    /// Oldest first.
    live: Vec<Ring>,
    bodies: Vec<Option<Body>>,
    last_asked: u64,
    /// For each live ring, the numbers of a [`TracedRing`].
    pub(crate) drawn: Vec<Vec4>,
}

impl Rings {
    pub(crate) fn new(key: u64, time: f64) -> Self {
        Rings { key, time, ..Rings::default() }
    }

    /// Brings them up to `time`. Once there are `capacity`, a new one ends the oldest.
    pub(crate) fn advance(&mut self, time: f64, water: &Water<f32>, asked: &[Asked], capacity: usize) {
        for splash in asked {
            if splash.number > self.last_asked {
                self.last_asked = splash.number;
                let center = Vec2::from(water.from_world.map(|row| Vec4::from(row).dot(splash.point.extend(1.0))));
                self.live.push(Ring { start: splash.time, center, first_radius: 0.0, strength: splash.strength });
            }
        }
        self.follow_bodies(time, water, capacity);
        self.time = time;
        self.live.retain(|ring| (0.0..f64::from(water.lifetime)).contains(&(time - ring.start)));
        self.live.drain(..self.live.len().saturating_sub(capacity));

        self.drawn.clear();
        for ring in &self.live {
            let age = (time - ring.start) as f32;
            let waves = age / water.period();
            let risen = (waves / RISE).min(1.0);
            let life_left = 1.0 - age / water.lifetime;
            let share = risen * (2.0 - risen) * life_left * life_left / (1.0 + waves / THINNING).sqrt();
            let radius = ring.first_radius + water.speed * age;
            self.drawn.push(Vec4::new(ring.center.x, ring.center.y, radius, ring.strength * share));
        }
    }

    fn follow_bodies(&mut self, time: f64, water: &Water<f32>, capacity: usize) {
        let seconds = (time - self.time) as f32;
        // A point would never touch the surface.
        let reach = |radius: f32| radius.max(0.25 * water.wavelength);
        let is_wet = |&&[_, _, height, radius, present]: &&[f32; 5]| present > 0.0 && height.abs() < reach(radius);
        let wakes = water.bodies.iter().filter(is_wet).count();
        let least_wait = water.lifetime * wakes as f32 / (WAKE_SHARE * capacity as f32);

        // Movers are known by their places in the list, which shift when one is taken out.
        if water.bodies.iter().filter(|body| body[4] > 0.0).count() < self.bodies.iter().flatten().count() {
            self.bodies.clear();
        }
        self.bodies.resize(water.bodies.len(), None);
        for (known, &[u, v, height, radius, present]) in self.bodies.iter_mut().zip(&water.bodies) {
            let place = Vec3::new(u, v, height);
            let fresh = (present > 0.0).then_some(Body { place, wake_place: place, wake_time: time });
            if seconds == 0.0 && known.as_ref().is_some_and(|body| body.place == place) {
                continue;
            }
            // One that has just appeared or jumped, or has moved while time stood still, has no speed.
            let longest_step = LONGEST_STEP * water.wavelength.max(radius);
            let has_speed = |body: &&mut Body| {
                present > 0.0 && seconds > 0.0 && body.place.truncate().distance(place.truncate()) < longest_step
            };
            let Some(body) = known.as_mut().filter(has_speed) else {
                *known = fresh;
                continue;
            };
            let before = std::mem::replace(&mut body.place, place);
            let reach = reach(radius);
            let was_wet = before.z.abs() < reach;
            let is_wet = height.abs() < reach;
            let pace = before.distance(place) / seconds / water.speed;
            let mut start = |place: Vec3, strength: f32| {
                // Half of the circle in which the ball meets the water, since few bodies fill their ball.
                let first_radius = 0.5 * (radius * radius - place.z * place.z).max(0.0).sqrt();
                self.live.push(Ring { start: time, center: place.truncate(), first_radius, strength });
            };
            if was_wet && is_wet {
                let moved = place.distance(body.wake_place) / water.wavelength;
                if moved < WAKE_SPACING || ((time - body.wake_time) as f32) < least_wait {
                    continue;
                }
                start(place, (WAKE_STRENGTH * (moved / WAKE_SPACING).sqrt() * pace.min(1.0)).min(1.0));
            } else if was_wet {
                start(before, LEAST_STRENGTH * pace.min(1.0));
            } else if is_wet || before.z * height < 0.0 {
                // Where it met the surface, even if it has passed right through in one step.
                let share = (before.z.abs() - reach) / (before.z - height).abs();
                start(before.lerp(place, share.min(1.0)), pace.clamp(LEAST_STRENGTH, 1.0));
            }
            *known = fresh;
        }
    }
}
