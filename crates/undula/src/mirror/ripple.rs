//! The noise that ripples a reflection.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use glam::Vec2;

use super::Mirror;
use crate::Clock;
use crate::param::Pixels;

/// The clock's keys for the two scrolls.
const PHASES: [u64; 2] = [0x6d69_7272_6f72_0000, 0x6d69_7272_6f72_0001];

impl Mirror {
    /// The picture that ripples it; `None` if it does not ripple, or its map is still pending.
    pub fn noise(&self) -> Option<&Pixels> {
        static PERLIN: LazyLock<Pixels> = LazyLock::new(perlin);
        (self.noise_scale != Vec2::ZERO).then(|| self.noise_map.as_ref().map_or(Some(&*PERLIN), |map| map.pixels()))?
    }

    /// What is subtracted from the noise.
    pub fn noise_bias(&self) -> f32 {
        self.noise_offset.or_else(|| self.noise().map(Pixels::mean_red)).unwrap_or(0.5)
    }

    /// The most that the ripple shifts the reflection along each axis, in metres.
    pub fn greatest_shift(&self) -> Vec2 {
        let bias = self.noise_bias();
        self.noise_scale.abs() * bias.abs().max((1.0 - bias).abs())
    }

    /// As [`Instance::speeds`](crate::Instance::speeds), for the two scrolls.
    pub fn speeds(&self) -> impl Iterator<Item = (u64, f64)> + use<> {
        PHASES.into_iter().zip(self.noise_speed.to_array().map(|tiles| f64::from(tiles) * std::f64::consts::TAU))
    }

    /// How far the noise has scrolled along each axis by the clock's time, in tiles from 0 to 1.
    pub fn scroll(&self, clock: &mut Clock) -> Vec2 {
        clock.advance(0.0, self.speeds());
        Vec2::from(PHASES.map(|key| clock.phase(key))) / TAU
    }
}

/// Gradient noise that repeats.
fn perlin() -> Pixels {
    const SIDE: usize = 128;
    const CELLS: usize = 4;
    let gradient = |x: usize, y: usize| {
        // Steps of the golden angle, in a scrambled order, point every way with no clumps.
        Vec2::from_angle(((x % CELLS + y % CELLS * CELLS).pow(3) % 17) as f32 * 2.399_963 + (x % CELLS) as f32)
    };
    let texel = |i: usize| {
        let point = Vec2::new((i % SIDE) as f32, (i / SIDE) as f32) * (CELLS as f32 / SIDE as f32);
        let (cell, inside) = (point.as_usizevec2(), point.fract_gl());
        let fade = inside * inside * inside * (inside * (inside * 6.0 - 15.0) + 10.0);
        let corner = |x, y| gradient(cell.x + x, cell.y + y).dot(inside - Vec2::new(x as f32, y as f32));
        let row = |y| corner(0, y) * (1.0 - fade.x) + corner(1, y) * fade.x;
        // With unit gradients the noise stays within ±√½.
        let level = 0.5 + (row(0) * (1.0 - fade.y) + row(1) * fade.y) * 0.5f32.sqrt();
        [(level * f32::from(u16::MAX)) as u16; 4]
    };
    Pixels::new(SIDE, (0..SIDE * SIDE).map(texel).collect()).expect("whole rows")
}
