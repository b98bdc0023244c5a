//! Liquid in the air: a chain of falling parcels.

use std::collections::VecDeque;
use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use super::{Contents, Outflow, Vessel};
use crate::mesh::Mesh;
use crate::param::Rgba;

/// A stream is lost once it has fallen this many times its vessel's size, or for this many seconds.
const LONGEST_FALL: f32 = 25.0;
const LONGEST_FLIGHT: f32 = 5.0;
const SIDES: u32 = 10;

/// What has run out of one vessel and has not landed yet.
#[derive(Clone, Debug, Default)]
pub struct Stream {
    /// The oldest first.
    parcels: VecDeque<Parcel>,
}

#[derive(Clone, Copy, Debug)]
struct Parcel {
    position: Vec3,
    /// Where it was a step ago.
    previous: Vec3,
    velocity: Vec3,
    /// In cubic metres; zero once a vessel has it.
    volume: f64,
    /// In cubic metres per second, which with its speed gives the stream's width.
    flow: f32,
    widest: f32,
    color: Rgba,
    /// How much farther it is drawn.
    distance_left: f32,
    age: f32,
    /// Whether it hangs together with the parcel before it.
    is_joined: bool,
}

impl Stream {
    /// Whether nothing is in the air.
    pub fn is_empty(&self) -> bool {
        self.parcels.is_empty()
    }

    /// What is in the air, in litres.
    pub fn litres(&self) -> f64 {
        self.parcels.iter().map(|parcel| parcel.volume * 1e3).sum()
    }

    pub(super) fn emit(
        &mut self,
        &Outflow { position, velocity, rate, color }: &Outflow,
        volume: f64,
        widest: f32,
        size: f32,
        is_joined: bool,
    ) {
        let distance_left = size * LONGEST_FALL;
        self.parcels.push_back(Parcel {
            position,
            previous: position,
            velocity,
            volume,
            flow: rate * 1e-3,
            widest,
            color,
            distance_left,
            age: 0.0,
            is_joined,
        });
    }

    pub(super) fn fall(&mut self, gravity: Vec3, seconds: f32) {
        let mut was_cut = false;
        self.parcels.retain_mut(|parcel| {
            // It goes one step after it has landed, so that the stream is drawn right into the surface.
            let stays = (parcel.distance_left > 0.0 && parcel.age < LONGEST_FLIGHT) || seconds == 0.0;
            parcel.is_joined &= !std::mem::replace(&mut was_cut, !stays);
            let step = (parcel.velocity + gravity * (seconds / 2.0)) * seconds;
            (parcel.previous, parcel.age) = (parcel.position, parcel.age + seconds);
            parcel.position += step.clamp_length_max(parcel.distance_left.max(0.0));
            parcel.velocity += gravity * seconds;
            parcel.distance_left -= step.length();
            stays
        });
    }

    /// Gives another vessel whatever went into its mouth in the last step.
    pub fn fall_into(&mut self, vessel: &Vessel, contents: &mut Contents) {
        let (transform, mouth, up) = (contents.transform, &vessel.mouth, vessel.up());
        let from_world = transform.inverse();
        if !contents.accepts || !from_world.is_finite() {
            return;
        }
        for parcel in self.parcels.iter_mut().filter(|parcel| parcel.volume > 0.0) {
            let [from, to] = [parcel.previous, parcel.position].map(|point| from_world.transform_point3(point));
            let [above, below] = [from, to].map(|point| (point - mouth.center).dot(up));
            if above <= 0.0 || below > 0.0 {
                continue;
            }
            let entry = from.lerp(to, above / (above - below));
            let sides = mouth.lip.iter().zip(mouth.lip.iter().cycle().skip(1));
            if sides.clone().all(|(&a, &b)| (b - a).cross(entry - a).dot(up) >= 0.0) {
                contents.take(std::mem::take(&mut parcel.volume), parcel.color);
                // Inside, it runs down to the surface rather than on through the wall.
                let (surface, entry) = (contents.surface(), transform.transform_point3(entry));
                let inward = (transform.transform_point3(vessel.centroid()) - entry).normalize_or_zero();
                parcel.velocity = parcel.velocity.lerp(inward * parcel.velocity.length(), 0.5);
                let overshoot = (-surface.height_of(parcel.position)).max(0.0);
                parcel.position = parcel.position.move_towards(entry, overshoot);
                parcel.distance_left = surface.height_of(parcel.position).max(0.0) * 1.05;
            }
        }
    }

    /// The box around all that it passed through in the last step.
    pub fn bounds(&self) -> crate::Bounds {
        crate::Bounds::around(self.parcels.iter().flat_map(|parcel| [parcel.previous, parcel.position]))
    }

    /// Closed tubes in world space, with normals and colours. They thin as they speed up.
    pub fn mesh(&self) -> Mesh {
        let mut mesh = Mesh::default();
        let parcels: Vec<&Parcel> = self.parcels.iter().collect();
        for run in parcels.chunk_by(|_, later| later.is_joined).filter(|run| run.len() > 1) {
            let last = run.len() as u32 + 1;
            // The stream bends in one plane, so that plane's normal serves as a side all along it.
            let side = run[0]
                .velocity
                .cross(run[run.len() - 1].velocity)
                .try_normalize()
                .unwrap_or(run[0].velocity.normalize_or(Vec3::Y).any_orthonormal_vector());
            let parcel = |row: u32| (row.clamp(1, last - 1) - 1) as usize;
            let mut tube = Mesh::grid([SIDES, last], |column, row| {
                let i = parcel(row);
                let along = (run[(i + 1).min(run.len() - 1)].position - run[i.saturating_sub(1)].position)
                    .normalize_or(-run[i].velocity.normalize_or(Vec3::NEG_Y));
                let side = side.reject_from_normalized(along).normalize_or(along.any_orthonormal_vector());
                let turn = Vec2::from_angle(TAU * (column % SIDES) as f32 / SIDES as f32);
                let radius = (run[i].flow / (PI * run[i].velocity.length().max(1e-6))).sqrt().min(run[i].widest);
                let normal = if row == 0 {
                    -along
                } else if row == last {
                    along
                } else {
                    side * turn.x + side.cross(along) * turn.y
                };
                (run[i].position + normal * radius, normal, side, Vec2::ZERO)
            });
            tube.colors = (0..tube.positions.len() as u32)
                .map(|vertex| run[parcel(vertex / (SIDES + 1))].color.0.into())
                .collect();
            mesh.append(&Mesh { tangents: Vec::new(), uvs: Vec::new(), ..tube });
        }
        mesh
    }
}
