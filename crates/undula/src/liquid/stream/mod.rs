//! Liquid that has left its vessel: a chain of falling parcels, their spray, and the puddles that they leave.

mod obstacle;
mod puddle;
mod shape;
mod spray;

use std::collections::VecDeque;
use std::f32::consts::PI;

use glam::Vec3;

use super::{Contents, Outflow, Vessel, dye};
use crate::Bounds;
use crate::mesh::{Mesh, Ray};
use crate::param::Rgba;
pub use obstacle::Obstacle;
use puddle::Puddles;
use spray::Spray;

/// A parcel that has met nothing in this many seconds is lost.
const LONGEST_FLIGHT: f32 = 5.0;
/// Liquid stays on a surface whose normal has at least this cosine with up, and runs down any other.
const LEVEL_ENOUGH: f32 = 0.9;
/// The share of its speed along a slope that a parcel keeps when it strikes that.
const GRIP: f32 = 0.9;
/// Water's density over its surface tension, in s²/m³.
const CAPILLARITY: f32 = 1000.0 / 0.072;
/// A stream breaks up in this many of its capillary times (Rayleigh and Plateau).
const BREAKUP: f32 = 25.0;
/// The radius of its drops, in its own radii.
const DROP_RADIUS: f32 = 1.5;
/// The most drops that a stream breaks into in a second.
const MOST_DROPS: f32 = 120.0;
/// The seconds after which the foam and rings of a landing are gone.
const SPLASH_LIFE: f32 = 0.8;

/// What has run out of one vessel and into no other: in the air, or lying about.
#[derive(Clone, Debug, Default)]
pub struct Stream {
    /// The oldest first.
    parcels: VecDeque<Parcel>,
    spray: Spray,
    puddles: Puddles,
    /// Where it last struck the scenery, and how much of that still shows.
    splash: (Vec3, f32),
    /// The unit direction against gravity.
    up: Vec3,
    gravity: f32,
    /// The seconds in which its puddles dry.
    pub(super) puddle_life: f32,
}

#[derive(Clone, Copy, Debug)]
struct Parcel {
    position: Vec3,
    /// Where it was a step ago.
    previous: Vec3,
    velocity: Vec3,
    /// In cubic metres; zero once it has been caught or has landed.
    volume: f64,
    /// In cubic metres per second, which with its speed gives the stream's width.
    flow: f32,
    widest: f32,
    /// The size of the vessel that it came from.
    scale: f32,
    color: Rgba,
    /// How much farther it is drawn.
    distance_left: f32,
    age: f32,
    /// The age at which the stream has broken into drops.
    breakup: f32,
    /// How many drops the stream before it breaks into.
    drops_before: f32,
    /// Whether it hangs together with the parcel before it.
    is_joined: bool,
}

impl Parcel {
    fn radius(&self) -> f32 {
        (self.flow / (PI * self.velocity.length().max(1e-6))).sqrt().min(self.widest)
    }
}

/// Liquid that has arrived somewhere in one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arrival {
    /// Where, in world space.
    pub position: Vec3,
    /// How much.
    pub litres: f64,
    /// Its colour.
    pub color: Rgba,
}

impl Arrival {
    fn add(total: &mut Option<Arrival>, position: Vec3, parcel: &Parcel) {
        let litres = parcel.volume * 1e3;
        let sum = total.get_or_insert(Arrival { position, litres: 0.0, color: parcel.color });
        sum.litres += litres;
        sum.color = dye::mix(sum.color, parcel.color, (litres / sum.litres) as f32);
    }
}

/// Where a ray meets the scenery.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contact<T> {
    /// In multiples of the ray's direction.
    pub distance: f32,
    /// The surface's unit normal, on either side.
    pub normal: Vec3,
    /// What it has met.
    pub with: T,
}

impl Stream {
    /// Whether nothing is in the air or lying about.
    pub fn is_empty(&self) -> bool {
        self.parcels.is_empty() && self.spray.is_empty() && self.puddles.is_empty()
    }

    /// What is in the air, in litres.
    pub fn litres(&self) -> f64 {
        self.parcels.iter().map(|parcel| parcel.volume * 1e3).sum()
    }

    /// What lies in its puddles, in litres.
    pub fn puddle_litres(&self) -> f64 {
        self.puddles.volume() * 1e3
    }

    /// Where it strikes the scenery, in world space, and how hard, 0 to 1.
    pub fn splash(&self) -> (Vec3, f32) {
        self.splash
    }

    /// `scale` is the vessel's size.
    pub(super) fn emit(&mut self, outflow: &Outflow, volume: f64, widest: f32, scale: f32, is_joined: bool) {
        let &Outflow { position, velocity, rate, color } = outflow;
        let flow = rate * 1e-3;
        // Its radius once it has fallen by its vessel's size.
        let radius = (flow / (PI * (2.0 * self.gravity * scale).sqrt())).sqrt().min(widest);
        let drop_volume = (4.0 / 3.0 * PI * (DROP_RADIUS * radius).powi(3)).max(flow / MOST_DROPS);
        let before = self.parcels.back().filter(|_| is_joined).map_or(0.0, |parcel| parcel.drops_before);
        self.parcels.push_back(Parcel {
            position,
            previous: position,
            velocity,
            volume,
            flow,
            widest,
            scale,
            color,
            distance_left: f32::INFINITY,
            age: 0.0,
            breakup: BREAKUP * (CAPILLARITY * radius.powi(3)).sqrt(),
            drops_before: before + volume as f32 / drop_volume.max(f32::MIN_POSITIVE),
            is_joined,
        });
    }

    pub(super) fn fall(&mut self, gravity: Vec3, seconds: f32) {
        self.up = -gravity.normalize_or(Vec3::NEG_Y);
        self.gravity = gravity.length();
        let mut was_cut = false;
        self.parcels.retain_mut(|parcel| {
            // It goes one step after it has landed, so that the stream is drawn right into the surface.
            let stays = (parcel.distance_left > 0.0 && parcel.age < LONGEST_FLIGHT) || seconds == 0.0;
            parcel.is_joined &= !std::mem::replace(&mut was_cut, !stays);
            let step = (parcel.velocity + gravity * (seconds / 2.0)) * seconds;
            parcel.previous = parcel.position;
            parcel.age += seconds;
            parcel.position += step.clamp_length_max(parcel.distance_left.max(0.0));
            parcel.velocity += gravity * seconds;
            parcel.distance_left -= step.length();
            stays
        });
        self.spray.fall(gravity, seconds);
        self.puddles.age(seconds);
        self.splash.1 = (self.splash.1 - seconds / SPLASH_LIFE).max(0.0);
    }

    /// Gives another vessel whatever went into its mouth in the last step.
    pub fn fall_into(&mut self, vessel: &Vessel, contents: &mut Contents) -> Option<Arrival> {
        let transform = contents.transform;
        let mouth = &vessel.mouth;
        let up = vessel.up();
        let from_world = transform.inverse();
        if !contents.accepts || !from_world.is_finite() {
            return None;
        }
        let mut caught = None;
        for parcel in self.parcels.iter_mut().filter(|parcel| parcel.volume > 0.0) {
            let [from, to] = [parcel.previous, parcel.position].map(|point| from_world.transform_point3(point));
            let [above, below] = [from, to].map(|point| (point - mouth.center).dot(up));
            if above <= 0.0 || below > 0.0 {
                continue;
            }
            let entry = from.lerp(to, above / (above - below));
            let mut sides = mouth.lip.iter().zip(mouth.lip.iter().cycle().skip(1));
            if !sides.all(|(&a, &b)| (b - a).cross(entry - a).dot(up) >= 0.0) {
                continue;
            }
            // Inside, it runs down to the surface rather than on through the wall.
            let surface = contents.surface();
            let entry = transform.transform_point3(entry);
            let middle = transform.transform_point3(vessel.centroid());
            let middle = middle - surface.normal * surface.height_of(middle);
            let width = vessel.sides(transform).truncate().min_element();
            let descent = -parcel.velocity.dot(surface.normal);
            let straight_on = entry + parcel.velocity * surface.height_of(entry).max(0.0) / descent.max(1e-6);
            let impact = middle + (straight_on - middle).clamp_length_max(0.25 * width);
            let heading = (impact - entry).normalize_or(-surface.normal);
            let travelled = parcel.position.distance(entry);
            parcel.velocity = heading * parcel.velocity.length();
            parcel.position = entry + heading * travelled.min(entry.distance(impact));
            parcel.distance_left = (entry.distance(impact) - travelled).max(0.0) * 1.05;

            self.spray.burst(impact, surface.normal, parcel, self.gravity, 0.2 * width);
            Arrival::add(&mut caught, impact, parcel);
            contents.take(std::mem::take(&mut parcel.volume), parcel.color, impact);
        }
        caught
    }

    /// Stops what ran into the scenery in the last step, and lets puddles spread over it. Call it after
    /// [`fall_into`](Self::fall_into). Returns what has landed, and on what.
    ///
    /// `cast` gives the first contact of a ray, up to a distance of 1.
    pub fn meet_scenery<T>(&mut self, mut cast: impl FnMut(Ray) -> Option<Contact<T>>) -> Option<(Arrival, T)> {
        let mut landed = None;
        let mut ground = None;
        for parcel in self.parcels.iter_mut().filter(|parcel| parcel.volume > 0.0) {
            let step = parcel.position - parcel.previous;
            if step == Vec3::ZERO {
                continue;
            }
            let Some(contact) = cast(Ray { origin: parcel.previous, direction: step }) else { continue };
            let position = parcel.previous + step * contact.distance;
            let normal = if contact.normal.dot(step) > 0.0 { -contact.normal } else { contact.normal };
            if normal.dot(self.up) < LEVEL_ENOUGH {
                parcel.position = position + normal * parcel.radius();
                parcel.velocity = parcel.velocity.reject_from_normalized(normal) * GRIP;
                continue;
            }
            parcel.position = position;
            parcel.distance_left = 0.0;
            self.spray.burst(position, normal, parcel, self.gravity, parcel.scale);
            self.splash = (position, 1.0);
            self.puddles.feed(position, normal, parcel, self.puddle_life);
            Arrival::add(&mut landed, position, parcel);
            ground.get_or_insert(contact.with);
            parcel.volume = 0.0;
        }
        self.puddles.find_edges(|ray| cast(ray).is_some());
        landed.zip(ground)
    }

    /// The box around all that it passed through in the last step, and its puddles.
    pub fn bounds(&self) -> Bounds {
        let paths = self.parcels.iter().flat_map(|parcel| [parcel.previous, parcel.position]);
        Bounds::around(paths.chain(self.puddles.boxes().flat_map(|bounds| [bounds.min, bounds.max])))
    }

    /// What is in the air, as closed tubes and drops in world space, with normals and colours. The first UV is the
    /// radius. A stream thins as it speeds up.
    pub fn mesh(&self) -> Mesh {
        let mut mesh = Mesh::default();
        let parcels: Vec<&Parcel> = self.parcels.iter().collect();
        for run in parcels.chunk_by(|_, later| later.is_joined) {
            shape::add_run(&mut mesh, run);
        }
        self.spray.add_to(&mut mesh);
        mesh
    }

    /// Its puddles' tops, with the same attributes. The first UV is the depth, and the second is 1.
    pub fn puddle_mesh(&self) -> Mesh {
        self.puddles.mesh()
    }
}
