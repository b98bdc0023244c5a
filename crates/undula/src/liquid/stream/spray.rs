//! The droplets that fly up where a stream lands. They are only seen: they carry no volume.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec4};

use super::Parcel;
use crate::mesh::Mesh;

/// Droplets for each second of a stream.
const RATE: f32 = 110.0;
const MOST_DROPLETS: usize = 96;
/// The share of the stream's speed that the fastest leaves with.
const REBOUND: f32 = 0.45;

#[derive(Clone, Debug, Default)]
pub(super) struct Spray {
    droplets: Vec<Droplet>,
    /// How many are owed, below one.
    owed: f32,
    /// How many there have been.
    count: u32,
}

#[derive(Clone, Copy, Debug)]
struct Droplet {
    position: Vec3,
    velocity: Vec3,
    radius: f32,
    color: Vec4,
    /// In seconds, until it is back at the surface.
    life_left: f32,
}

/// Four numbers from 0 to 1 that look unrelated to those of any other seed.
pub(super) fn random(seed: u32) -> Vec4 {
    let mut bits = seed.wrapping_add(1).wrapping_mul(0x9e37_79b1);
    bits = (bits ^ (bits >> 15)).wrapping_mul(0x85eb_ca6b);
    bits ^= bits >> 13;
    Vec4::from_array(bits.to_le_bytes().map(f32::from)) / 255.0
}

impl Spray {
    pub(super) fn is_empty(&self) -> bool {
        self.droplets.is_empty()
    }

    /// Throws up the droplets of a parcel that lands at `position`. None comes down farther off than `reach`.
    pub(super) fn burst(&mut self, position: Vec3, normal: Vec3, parcel: &Parcel, gravity: f32, reach: f32) {
        self.owed += RATE * parcel.volume as f32 / parcel.flow.max(f32::MIN_POSITIVE);
        let new = (self.owed as usize).min(MOST_DROPLETS - self.droplets.len());
        self.owed = self.owed.fract();
        let (u, v) = normal.any_orthonormal_pair();
        for _ in 0..new {
            self.count = self.count.wrapping_add(1);
            let [angle, lift, spread, size] = random(self.count).to_array();
            let speed = parcel.velocity.length() * REBOUND;
            let rise = speed * (0.25 + 0.75 * lift * lift);
            let flight = 2.0 * rise / gravity;
            let turn = Vec2::from_angle(TAU * angle) * (speed.min(reach / flight) * (0.3 + 0.7 * spread));
            self.droplets.push(Droplet {
                position,
                velocity: normal * rise + u * turn.x + v * turn.y,
                radius: parcel.radius().min(0.02 * parcel.scale) * (0.15 + 0.4 * size * size),
                color: parcel.color.0.into(),
                life_left: flight,
            });
        }
    }

    pub(super) fn fall(&mut self, gravity: Vec3, seconds: f32) {
        self.droplets.retain_mut(|droplet| {
            droplet.position += (droplet.velocity + gravity * (seconds / 2.0)) * seconds;
            droplet.velocity += gravity * seconds;
            droplet.life_left -= seconds;
            droplet.life_left > 0.0 && droplet.position.is_finite()
        });
    }

    pub(super) fn add_to(&self, mesh: &mut Mesh) {
        for droplet in &self.droplets {
            let axis = droplet.velocity.normalize_or(Vec3::Y) * 1.2;
            super::shape::add_drop(mesh, droplet.position, axis, droplet.radius, droplet.color);
        }
    }
}
