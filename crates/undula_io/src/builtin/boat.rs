//! An open rowing boat, with its bow toward +X and its colours in its vertices.

use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, Vec2, Vec3};
use undula::mesh::Mesh;
use undula::param::Rgba;

const STATIONS: u32 = 32;
/// From the keel to the gunwale.
const PLANKS: u32 = 6;
const HALF_BEAM: f32 = 0.2;
const DEPTH: f32 = 0.15;
const WALL: f32 = 0.018;

const PAINT: u32 = 0xf1ebdd;
const STRIPE: u32 = 0xb5352a;
const WOOD: u32 = 0xc18b52;
const DARK_WOOD: u32 = 0x7a4c28;

pub(super) fn boat() -> Mesh {
    let mut boat = Mesh::default();
    for side in [1.0, -1.0] {
        for plank in 0..PLANKS {
            let [low, high] = [plank, plank + 1].map(|edge| edge as f32 / PLANKS as f32);
            // Each plank overlaps the one below it.
            let outside = strip(side, [(low, -0.004), (high, 0.0)]);
            boat.append(&painted(outside, if plank == PLANKS - 1 { STRIPE } else { PAINT }, 1.0));
            let inside = strip(side, [(high, WALL), (low, WALL)]);
            boat.append(&painted(inside, WOOD, if plank % 2 == 0 { 0.8 } else { 1.0 }));
        }
        let gunwale = [(0.96, 0.0), (0.96, -0.008), (1.03, -0.008), (1.03, WALL + 0.006), (0.96, WALL)];
        for edge in gunwale.array_windows() {
            boat.append(&painted(strip(side, *edge), DARK_WOOD, 1.0));
        }
    }
    for along in [0.25, 0.5, 0.74] {
        let edge = section(along, 0.8, WALL);
        let mut seat = Mesh::cube();
        seat.tangents.clear();
        let size = Vec3::new(0.075, 0.012, 2.0 * edge.z - 0.02);
        seat.transform(Affine3A::from_translation(edge.with_z(0.0)) * Affine3A::from_scale(size));
        boat.append(&painted(seat, DARK_WOOD, 1.25));
    }
    boat
}

/// A point of the hull's +Z side. `along` runs from stern to bow, `up` from keel to gunwale, and `inset` inward.
fn section(along: f32, up: f32, inset: f32) -> Vec3 {
    let from_middle = 2.0 * along - 1.0;
    let fullness = (1.0 - from_middle.abs().powf(if from_middle > 0.0 { 2.2 } else { 3.0 })).max(0.0);
    let sheer = 0.05 * from_middle * from_middle + 0.015 * from_middle;
    let angle = up * FRAC_PI_2;
    let depth = DEPTH * (0.75 + 0.25 * fullness) - inset;
    Vec3::new(
        from_middle * (0.44 + 0.06 * up * up - inset),
        sheer * up - depth * angle.cos(),
        (HALF_BEAM * fullness - inset * fullness.sqrt()).max(0.0) * angle.sin().powf(0.8),
    )
}

/// The band between two lines along one side of the hull, each given by its `up` and its `inset`.
fn strip(side: f32, lines: [(f32, f32); 2]) -> Mesh {
    let mut mesh = Mesh::grid([STATIONS, 1], |station, row| {
        // The order of the rows turns the faces outward on either side.
        let (up, inset) = lines[if side > 0.0 { 1 - row } else { row } as usize];
        let along = station as f32 / STATIONS as f32;
        (section(along, up, inset) * Vec3::new(1.0, 1.0, side), Vec3::Y, Vec3::X, Vec2::new(along, up))
    });
    mesh.tangents.clear();
    mesh.compute_smooth_normals();
    mesh
}

fn painted(mut mesh: Mesh, color: u32, brightness: f32) -> Mesh {
    let color = (glam::Vec4::from(Rgba::hex(color).0) * brightness).with_w(1.0);
    mesh.colors = vec![color; mesh.positions.len()];
    mesh
}
