//! The higher modes of a hard slosh, which bend the surface and ride up the wall.

use glam::{Affine3A, Vec2, Vec3, Vec3A, Vec4};

use super::slosh::Oscillator;
use super::{Plane, Vessel};

/// The frequencies of a deep cylinder's modes over that of its slowest: the roots of the ratios of their wavenumbers.
/// These have two crests around the wall (twice), and a ring.
const EVEN_FREQUENCIES: Vec4 = Vec4::new(1.288, 1.288, 1.443, 1.0);
/// These have a second crest across the middle (twice), and three around the wall (twice).
const ODD_FREQUENCIES: Vec4 = Vec4::new(1.702, 1.702, 1.511, 1.511);
/// A swing of the slope below this, in radians, stirs up no other mode.
const GENTLE_SWING: f32 = 0.15;
/// How strongly the swing's square and cube drive them.
const EVEN_COUPLING: f32 = 0.9;
const ODD_COUPLING: f32 = 1.1;
/// They die down this much faster than the slowest mode, in 1/s.
const EXTRA_DECAY: f32 = 0.7;
/// The greatest amplitude of either set, in radii of the vessel.
const HIGHEST: f32 = 0.2;
/// An amplitude below this does not show.
const UNSEEN: f32 = 1e-3;
/// Waves die down within this share of a vessel's top or bottom, where they have no room.
const ROOM: f32 = 0.2;

/// Four oscillators. Their rates are divided by their frequencies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Modes {
    heights: Vec4,
    rates: Vec4,
}

impl Modes {
    /// Turns each about `resting` by nearly its angle. This rational form needs no sines, and is stable at any step.
    #[inline]
    fn ring(&mut self, resting: Vec4, angles: Vec4, fade: f32) {
        let tangent = angles * (angles * angles / 24.0 + 0.5);
        let scale = fade / (tangent * tangent + 1.0);
        let cos = (1.0 - tangent * tangent) * scale;
        let sin = 2.0 * tangent * scale;
        let offsets = self.heights - resting;
        self.heights = resting + offsets * cos + self.rates * sin;
        self.rates = self.rates * cos - offsets * sin;
        let energy = self.heights.length_squared() + self.rates.length_squared();
        if energy > HIGHEST * HIGHEST {
            let share = HIGHEST / energy.sqrt();
            self.heights *= share;
            self.rates *= share;
        } else if resting == Vec4::ZERO && energy < UNSEEN * UNSEEN || energy.is_nan() {
            *self = Modes::default();
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct HigherModes {
    even: Modes,
    odd: Modes,
}

impl HigherModes {
    pub(super) fn is_still(&self) -> bool {
        *self == HigherModes::default()
    }

    /// `rate` is that of the surface's slope. Its powers drive them, so a steady tilt stays flat.
    #[inline]
    pub(super) fn step(&mut self, rate: Vec3A, up: Vec3A, oscillator: &Oscillator, seconds: f32) {
        let is_gentle = rate.length_squared() <= (GENTLE_SWING * oscillator.frequency).powi(2);
        if is_gentle && self.is_still() {
            return;
        }
        let mut swing = Vec2::ZERO;
        if !is_gentle {
            let (u, v) = up.any_orthonormal_pair();
            swing = Vec2::new(rate.dot(u), rate.dot(v)) / oscillator.frequency;
            swing *= 1.0 - GENTLE_SWING / swing.length();
        }
        // As complex numbers, the square has two crests around the wall and the cube three.
        let square = swing.rotate(swing);
        let even = Vec4::new(square.x, square.y, 0.6 * swing.length_squared(), 0.0);
        let odd = Vec4::from((swing * swing.length_squared(), square.rotate(swing) * 0.5));
        let angle = oscillator.frequency * seconds;
        let fade = 1.0 / (1.0 + (oscillator.decay + EXTRA_DECAY) * seconds);
        self.even.ring(even * -EVEN_COUPLING, EVEN_FREQUENCIES * angle, fade);
        self.odd.ring(odd * ODD_COUPLING, ODD_FREQUENCIES * angle, fade);
    }

    /// Their shape on the `surface` of a vessel that is `fill` full.
    pub(super) fn waves(&self, vessel: &Vessel, transform: Affine3A, surface: Plane, up: Vec3, fill: f32) -> Waves {
        let mut waves = Waves::default();
        let room = (fill.min(1.0 - fill) / ROOM).min(1.0);
        if self.is_still() || room <= 0.0 {
            return waves;
        }
        let mut radius = f32::INFINITY;
        for (across, axis) in waves.across.iter_mut().zip(<[Vec3; 2]>::from(up.any_orthonormal_pair())) {
            let axis = axis.reject_from_normalized(surface.normal).normalize_or(axis);
            let column = vessel.column(transform, axis);
            let half_width = (column.level(1.0) - column.level(0.0)) / 2.0;
            *across = axis.extend(-column.level(0.0) - half_width) / half_width;
            radius = radius.min(half_width);
        }
        let [cross, diagonal, ring, _] = (self.even.heights * radius * room).to_array();
        let [second_u, second_v, triple_u, triple_v] = (self.odd.heights * radius * room).to_array();
        waves.linear = Vec2::new(second_u, second_v) * -2.0;
        waves.quadratic = Vec4::new(2.0 * ring + cross, 2.0 * diagonal, 2.0 * ring - cross, -ring);
        waves.cubic = 3.0 * Vec4::new(second_u, second_v, second_u, second_v)
            + Vec4::new(triple_u, 3.0 * triple_v, -3.0 * triple_u, -triple_v);
        waves.quadratic.w -= waves.excess_height(vessel, transform, surface);
        if waves.quadratic.is_finite() && waves.across.iter().all(|row| row.is_finite()) {
            waves
        } else {
            Waves::default()
        }
    }
}

/// How far the surface stands above its [plane](super::Contents::surface): a cubic in two coordinates, u and v, that
/// run from −1 to 1 across the vessel. As much liquid lies under it as under the plane.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Waves {
    /// Their dot products with a point, given from the object's origin and followed by 1, are u and v.
    pub across: [Vec4; 2],
    /// The factors of u and v.
    pub linear: Vec2,
    /// Those of u², uv, v² and 1.
    pub quadratic: Vec4,
    /// Those of u³, u²v, uv² and v³.
    pub cubic: Vec4,
}

impl Waves {
    /// The height at a point, which is given from the object's origin along the world's axes.
    pub fn height_at(&self, point: Vec3) -> f32 {
        let [u, v] = self.across.map(|row| row.dot(point.extend(1.0)));
        self.height(u, v)
    }

    #[inline]
    fn height(&self, u: f32, v: f32) -> f32 {
        let Waves { linear, quadratic, cubic, .. } = *self;
        let with_u = linear.x + u * (quadratic.x + u * cubic.x + v * cubic.y) + v * (quadratic.y + v * cubic.z);
        quadratic.w + u * with_u + v * (linear.y + v * (quadratic.z + v * cubic.w))
    }

    /// How far they must be lowered to keep the volume. The cavity's blocks measure it with and without them, so
    /// most of their error cancels.
    fn excess_height(&self, vessel: &Vessel, transform: Affine3A, surface: Plane) -> f32 {
        const NEWTON_STEPS: usize = 2;
        let blocks = vessel.blocks();
        let in_object = |row: Vec4| (transform.matrix3.transpose() * row.truncate()).extend(row.w);
        let depth_row = -in_object(surface.normal.extend(surface.height_of(transform.translation.into())));
        let [u_row, v_row] = self.across.map(in_object);
        // A block goes under the surface over this change in its depth.
        let thickness = (depth_row.truncate() * blocks.sides).length();
        let [xs, ys, zs] = &blocks.centers;
        let count = blocks.shares.len();
        let mut flat = vec![0.0; count];
        let mut curved = vec![0.0; count];
        for i in 0..count {
            let at = |row: Vec4| row.x * xs[i] + row.y * ys[i] + row.z * zs[i] + row.w;
            flat[i] = at(depth_row) / thickness + 0.5;
            curved[i] = flat[i] + self.height(at(u_row), at(v_row)) / thickness;
        }
        let volume = |depths: &[f32], lowered: f32| {
            let mut sum = Vec4::ZERO;
            for (depths, shares) in depths.as_chunks::<4>().0.iter().zip(blocks.shares.as_chunks::<4>().0) {
                sum += (Vec4::from(*depths) - lowered).clamp(Vec4::ZERO, Vec4::ONE) * Vec4::from(*shares);
            }
            sum.element_sum()
        };
        let wanted = volume(&flat, 0.0);
        let mut lowered = 0.0;
        for _ in 0..NEWTON_STEPS {
            let area = (volume(&curved, lowered - 0.25) - volume(&curved, lowered + 0.25)) / 0.5;
            lowered += ((volume(&curved, lowered) - wanted) / area.max(f32::MIN_POSITIVE)).clamp(-1.0, 1.0);
        }
        lowered * thickness
    }
}
