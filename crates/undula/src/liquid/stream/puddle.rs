//! Puddles, which spread as far as their volume and the surface under them allow, and then dry.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use super::Parcel;
use crate::Bounds;
use crate::liquid::dye;
use crate::mesh::{Mesh, Ray};
use crate::param::Rgba;

/// The directions in which a puddle feels for the edge of what it lies on.
const SPOKES: usize = 48;
/// One stream's oldest puddle goes when it has more than this many.
const MOST_PUDDLES: usize = 32;
/// Surface tension holds water about this deep, in metres.
const DEPTH: f32 = 0.003;
/// A giant's vessel leaves a deeper one: this share of its size.
const DEPTH_BY_SCALE: f32 = 0.015;
/// The seconds in which it covers all but 1/e of the way to its full size.
const SPREAD_TIME: f32 = 0.5;
/// Its rounded edge is this many depths wide, and it feels ahead in steps of as much.
const EDGE_WIDTH: f32 = 2.0;

#[derive(Clone, Debug, Default)]
pub(super) struct Puddles {
    all: Vec<Puddle>,
    /// How many there have been.
    count: u32,
}

#[derive(Clone, Debug)]
struct Puddle {
    center: Vec3,
    normal: Vec3,
    color: Rgba,
    /// In cubic metres.
    volume: f64,
    depth: f32,
    /// That of a disc of its present area.
    radius: f32,
    /// The seconds until it has dried.
    life_left: f32,
    /// Where the waves of its outline start.
    phases: Vec3,
    spokes: [Spoke; SPOKES],
}

#[derive(Clone, Copy, Debug, Default)]
struct Spoke {
    /// How far out there is known to be ground.
    supported: f32,
    /// Whether the ground ends there.
    is_at_edge: bool,
}

impl Puddle {
    fn direction(&self, spoke: usize) -> Vec3 {
        let (u, v) = self.normal.any_orthonormal_pair();
        let turn = Vec2::from_angle(TAU * spoke as f32 / SPOKES as f32);
        u * turn.x + v * turn.y
    }

    /// How far it would reach on an endless floor. No floor wets evenly, so it has lobes.
    fn free_reach(&self, spoke: usize) -> f32 {
        let angles = Vec3::new(2.0, 3.0, 5.0) * (TAU * spoke as f32 / SPOKES as f32) + self.phases;
        self.radius * (1.0 + angles.map(f32::sin).dot(Vec3::new(0.11, 0.09, 0.05)))
    }

    fn reach(&self, spoke: usize) -> f32 {
        let Spoke { supported, is_at_edge } = self.spokes[spoke];
        if is_at_edge { self.free_reach(spoke).min(supported) } else { self.free_reach(spoke) }
    }

    fn covers(&self, point: Vec3) -> bool {
        let offset = point - self.center;
        offset.dot(self.normal).abs() < self.depth && offset.length() < self.radius + 8.0 * self.depth
    }
}

impl Puddles {
    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub(super) fn volume(&self) -> f64 {
        self.all.iter().map(|puddle| puddle.volume).sum()
    }

    /// Adds a parcel to the puddle at `position`, or starts one, which then lasts for `life` seconds.
    pub(super) fn feed(&mut self, position: Vec3, normal: Vec3, parcel: &Parcel, life: f32) {
        if let Some(puddle) = self.all.iter_mut().find(|puddle| puddle.covers(position)) {
            puddle.volume += parcel.volume;
            puddle.color = dye::mix(puddle.color, parcel.color, (parcel.volume / puddle.volume) as f32);
            puddle.life_left = life;
        } else if life > 0.0 {
            if self.all.len() == MOST_PUDDLES {
                self.all.remove(0);
            }
            self.count = self.count.wrapping_add(1);
            self.all.push(Puddle {
                center: position,
                normal,
                color: parcel.color,
                volume: parcel.volume,
                depth: DEPTH.max(DEPTH_BY_SCALE * parcel.scale),
                radius: parcel.radius(),
                life_left: life,
                phases: super::spray::random(self.count).truncate() * TAU,
                spokes: [Spoke::default(); SPOKES],
            });
        }
    }

    pub(super) fn age(&mut self, seconds: f32) {
        self.all.retain_mut(|puddle| {
            let life_left = puddle.life_left - seconds;
            puddle.volume *= f64::from(life_left / puddle.life_left);
            puddle.life_left = life_left;
            let full = (puddle.volume as f32 / (PI * puddle.depth)).sqrt();
            puddle.radius = full.min(full + (puddle.radius - full) * (-seconds / SPREAD_TIME).exp());
            life_left > 0.0
        });
    }

    /// Stops each at the edge of what it lies on, and drops those whose ground has gone.
    pub(super) fn find_edges(&mut self, mut meets_ground: impl FnMut(Ray) -> bool) {
        self.all.retain_mut(|puddle| {
            let down = puddle.normal * (-2.0 * puddle.depth);
            let mut has_ground = |point: Vec3| meets_ground(Ray { origin: point - down / 2.0, direction: down });
            for index in 0..SPOKES {
                while !puddle.spokes[index].is_at_edge && puddle.spokes[index].supported < puddle.free_reach(index) {
                    let step = (EDGE_WIDTH * puddle.depth).max(0.02 * puddle.radius);
                    let farther = puddle.spokes[index].supported + step;
                    if has_ground(puddle.center + puddle.direction(index) * farther) {
                        puddle.spokes[index].supported = farther;
                    } else {
                        puddle.spokes[index].is_at_edge = true;
                    }
                }
            }
            has_ground(puddle.center)
        });
    }

    /// A box around each, with room for its next steps.
    pub(super) fn boxes(&self) -> impl Iterator<Item = Bounds> {
        self.all.iter().map(|puddle| {
            let across = (1.0 - puddle.normal * puddle.normal).max(Vec3::ZERO).map(f32::sqrt);
            Bounds::centered(puddle.center, across * 1.3 * puddle.radius + 2.0 * EDGE_WIDTH * puddle.depth)
        })
    }

    pub(super) fn mesh(&self) -> Mesh {
        /// From the middle outward: the share of the edge's width that lies beyond, the height, and the normal's lean.
        const RINGS: [[f32; 3]; 4] = [[f32::INFINITY, 1.0, 0.0], [1.0, 1.0, 0.0], [0.35, 0.75, 0.35], [0.0, 0.0, 1.0]];
        let mut mesh = Mesh::default();
        for puddle in &self.all {
            let height = (0.5 * puddle.depth).min(0.2 * puddle.radius);
            let mut top = Mesh::grid([SPOKES as u32, RINGS.len() as u32 - 1], |column, row| {
                let spoke = (SPOKES - column as usize) % SPOKES;
                let [inset, rise, lean] = RINGS[RINGS.len() - 1 - row as usize];
                let outward = puddle.direction(spoke);
                let reach = (puddle.reach(spoke) - inset * EDGE_WIDTH * puddle.depth).max(0.0);
                let position = puddle.center + outward * reach + puddle.normal * (height * rise);
                (position, (puddle.normal + outward * lean).normalize(), outward, Vec2::new(height * rise, 1.0))
            });
            top.tangents.clear();
            top.colors = vec![puddle.color.0.into(); top.positions.len()];
            mesh.append(&top);
        }
        mesh
    }
}
