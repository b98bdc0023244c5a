use std::f32::consts::{PI, TAU};

use glam::{Affine3A, Vec3, Vec3A};

use super::slosh::{Oscillator, Slosh};
use super::waves::HigherModes;
use super::{Liquid, Plane, Stream, Vessel, Waves, dye};
use crate::Bounds;
use crate::param::Rgba;

/// The first root of the slope of Bessel's J₁, which gives a cylinder's slowest slosh.
const FIRST_MODE: f32 = 1.841;
/// With less gravity than this, in m/s², nothing would ever settle.
const LEAST_GRAVITY: f32 = 0.05;
/// The seconds in which foam falls to 1/e.
const FOAM_LIFE: f32 = 2.0;
/// The seconds in which ripples fall to 1/e.
const RIPPLE_LIFE: f32 = 0.5;
/// The seconds in which the bubbles under a stream fall to 1/e.
const SPLASH_LIFE: f32 = 0.25;
/// As a share of the capacity.
const LEVEL_ERROR: f64 = 3e-3;
/// Foam or ripples below this do not show.
const UNSEEN: f32 = 4e-3;

/// The liquid in one object. It starts empty, and takes its fill and colour from the first [`step`](Self::step).
#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// What has left the vessel, and is in the air or lying about.
    pub stream: Stream,
    /// A little above 1 while it overflows.
    fill: f64,
    color: Option<Rgba>,
    /// The `fill` and `color` that were last asked for.
    asked: Option<(f32, Rgba)>,
    /// In cubic metres.
    capacity: f64,
    spilled: f64,
    caught: f64,
    pub(super) transform: Affine3A,
    pub(super) accepts: bool,
    surface: Plane,
    slosh: Slosh,
    modes: HigherModes,
    /// The unit direction against gravity.
    up: Vec3,
    tuning: Tuning,
    froth: f32,
    foam: f32,
    ripple: f32,
    /// Where a stream last struck the surface, and how much of that still shows.
    splash: (Vec3, f32),
    outflow: Option<Outflow>,
    is_settled: bool,
}

/// An oscillator, and all that it was worked out from.
#[derive(Clone, Copy, Debug, Default)]
struct Tuning {
    from: [f32; 7],
    oscillator: Oscillator,
}

/// Liquid running over the lip.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outflow {
    /// Where it leaves, in world space.
    pub position: Vec3,
    /// How it leaves, in metres per second.
    pub velocity: Vec3,
    /// How much leaves, in litres per second.
    pub rate: f32,
    /// Its colour.
    pub color: Rgba,
}

impl Contents {
    /// Advances by `seconds`, at the end of which the vessel is at `transform`. The result hardly depends on the steps' length.
    ///
    /// Moving the vessel in a step of no time is a teleport.
    pub fn step(&mut self, vessel: &Vessel, liquid: &Liquid, transform: Affine3A, gravity: Vec3, seconds: f32) {
        // With no strength there is no liquid, so its time stands still.
        let (is_there, seconds) = if liquid.strength > 0.0 { (true, seconds) } else { (false, 0.0) };
        if self.asked.is_none_or(|asked| asked.0 != liquid.fill) {
            // A change in `fill` adds or takes that much; what pouring has done stays done.
            let poured =
                self.asked.filter(|asked| asked.0 != self.fill()).map_or(0.0, |asked| self.fill - f64::from(asked.0));
            self.fill = (f64::from(liquid.fill) + poured).clamp(0.0, 1.0);
        }
        if self.asked.is_none_or(|asked| asked.1 != liquid.color) {
            self.color = Some(liquid.color);
        }
        self.capacity = vessel.capacity() * f64::from(transform.matrix3.determinant().abs());
        (self.asked, self.transform, self.accepts) = (
            Some((liquid.fill, liquid.color)),
            transform,
            is_there && self.capacity > 0.0 && (vessel.is_open() || !liquid.sealed),
        );

        let (up, strength) = (Vec3A::from(-gravity).normalize_or(Vec3A::Y), gravity.length().max(LEAST_GRAVITY));
        self.tune(vessel, liquid, strength);
        let jolt = self.slosh.step(transform, vessel.centroid(), up, strength, &self.tuning.oscillator, seconds);
        self.froth = liquid.froth;
        self.agitate(jolt / strength, seconds);
        let normal = Vec3::from((up + self.slosh.slope).normalize());
        self.up = up.into();
        self.modes.step(self.slosh.rate, up, &self.tuning.oscillator, seconds);
        if !liquid.sealed || self.fill > 1.0 || !self.stream.is_empty() {
            self.stream.puddle_life = liquid.puddle_life;
            self.stream.fall(gravity, seconds);
        }
        if seconds > 0.0 {
            self.outflow = self.pour(vessel, liquid.sealed, normal, strength, seconds);
        }
        self.surface = vessel.surface(transform, normal, self.fill as f32);
        let is_smooth = self.foam == 0.0 && self.ripple == 0.0 && self.splash.1 == 0.0 && self.modes.is_still();
        self.is_settled = self.slosh.is_still() && is_smooth && self.outflow.is_none();
    }

    /// Declares that the vessel's next move is a jump, which must not slosh.
    pub fn teleport(&mut self) {
        self.slosh.forget_motion();
        self.is_settled = false;
    }

    /// Whether steps would change nothing, as long as the vessel, the liquid and gravity stay as they are.
    pub fn is_settled(&self) -> bool {
        self.is_settled && self.stream.is_empty()
    }

    /// The share of the vessel that is filled.
    pub fn fill(&self) -> f32 {
        self.fill.min(1.0) as f32
    }

    /// The liquid's colour, with all that has been poured in.
    pub fn color(&self) -> Rgba {
        self.color.unwrap_or(Rgba::WHITE)
    }

    /// Whether pouring has changed the fill or the colour from those in `liquid`, which it was last stepped with.
    pub fn has_poured(&self, liquid: &Liquid) -> bool {
        self.asked == Some((liquid.fill, liquid.color)) && self.asked != Some((self.fill(), self.color()))
    }

    /// Whether a stream that stays within `reach` could fall into it: a cheap test before [`Stream::fall_into`].
    pub fn may_catch(&self, vessel: &Vessel, reach: Bounds) -> bool {
        self.accepts && vessel.bounds().transformed(self.transform).overlaps(reach)
    }

    /// Writes the fill and colour that pouring has led to into `liquid`, so that it can be read and edited from there.
    pub fn report_to(&mut self, liquid: &mut Liquid) {
        (liquid.fill, liquid.color) = (self.fill(), self.color());
        self.asked = Some((liquid.fill, liquid.color));
    }

    /// What the vessel holds when full, in litres, taking a world unit as a metre.
    pub fn capacity_litres(&self) -> f64 {
        self.capacity * 1e3
    }

    /// What it holds now, in litres.
    pub fn litres(&self) -> f64 {
        self.fill * self.capacity_litres()
    }

    /// All that has run out of it, in litres.
    pub fn spilled_litres(&self) -> f64 {
        self.spilled * 1e3
    }

    /// All that it has caught from streams, in litres.
    pub fn caught_litres(&self) -> f64 {
        self.caught * 1e3
    }

    /// The surface, in world space. After a hard shake, [`waves`](Self::waves) rise above it and sink below.
    pub fn surface(&self) -> Plane {
        self.surface
    }

    /// How the surface is bent.
    pub fn waves(&self, vessel: &Vessel) -> Waves {
        self.modes.waves(vessel, self.transform, self.surface, self.up, self.fill())
    }

    /// Where a stream strikes the surface, in world space, and how hard, 0 to 1.
    pub fn splash(&self) -> (Vec3, f32) {
        self.splash
    }

    /// Whether a stream that falls on its mouth goes in.
    pub fn accepts(&self) -> bool {
        self.accepts
    }

    /// How much foam and bubbles there are, 0 to 1.
    pub fn foam(&self) -> f32 {
        self.foam
    }

    /// How rough the surface is, 0 to 1.
    pub fn ripple(&self) -> f32 {
        self.ripple
    }

    /// What ran out in the last step.
    pub fn outflow(&self) -> Option<Outflow> {
        self.outflow
    }

    /// The liquid as a closed mesh in world space, with no normals. Empty at fill 0.
    pub fn body(&self, vessel: &Vessel) -> crate::mesh::Mesh {
        vessel.body(self.transform, self.cutting_plane(vessel))
    }

    /// The surface, but clear of the vessel when that is quite empty or quite full.
    pub fn cutting_plane(&self, vessel: &Vessel) -> Plane {
        let side = f32::from(self.fill >= 1.0) - f32::from(self.fill <= 0.0);
        let clearance = if side == 0.0 { 0.0 } else { side * vessel.bounds().size_after(self.transform) * 0.05 };
        Plane { level: self.surface.level + clearance, ..self.surface }
    }

    /// Mixes in `volume` cubic metres at `impact`. What there is no room for runs over the lip in the next steps.
    pub(super) fn take(&mut self, volume: f64, color: Rgba, impact: Vec3) {
        self.splash = (impact, 1.0);
        let share = volume / self.capacity;
        let total = self.fill + share;
        self.color = Some(dye::mix(self.color(), color, (share / total) as f32));
        self.fill = total;
        self.caught += volume;
        self.foam = (self.foam + 1.5 * share as f32 * self.froth).min(1.0);
        (self.ripple, self.is_settled) = (self.ripple.max(0.6), false);
    }

    fn tune(&mut self, vessel: &Vessel, liquid: &Liquid, gravity: f32) {
        // Turning a vessel changes its determinant by rounding, which is no reason to start again.
        let size = f32::from_bits((self.capacity as f32).to_bits().wrapping_add(1 << 9) >> 10 << 10);
        let from = [
            self.fill as f32,
            size,
            gravity,
            liquid.frequency.unwrap_or(0.0),
            liquid.recovery,
            liquid.max_tilt,
            liquid.strength,
        ];
        if from != self.tuning.from {
            let frequency =
                liquid.frequency.map_or_else(|| self.natural_frequency(vessel, gravity), |hertz| hertz * TAU);
            let steepest = liquid.max_tilt.clamp(0.0, 89.0).to_radians().tan();
            let frequency = if frequency.is_finite() { frequency.max(1e-3) } else { 1.0 };
            self.tuning = Tuning {
                from,
                oscillator: Oscillator {
                    frequency,
                    decay: liquid.recovery.max(0.0),
                    steepest,
                    response: liquid.strength,
                },
            };
        }
    }

    /// That of a cylinder with the surface and depth that the liquid has while the vessel stands upright.
    fn natural_frequency(&self, vessel: &Vessel, gravity: f32) -> f32 {
        const SLICE: f32 = 0.02;
        let column = vessel
            .column(self.transform, (self.transform.matrix3.inverse().transpose() * vessel.up()).normalize_or(Vec3::Y));
        let fill = self.fill().clamp(SLICE, 1.0 - SLICE);
        let area = self.capacity as f32 * 2.0 * SLICE / (column.level(fill + SLICE) - column.level(fill - SLICE));
        let wavenumber = FIRST_MODE / (area / PI).sqrt();
        (gravity * wavenumber * (wavenumber * (column.level(fill) - column.level(0.0))).tanh()).sqrt()
    }

    /// `jolt` is the change in velocity, as the seconds that gravity would take over it.
    fn agitate(&mut self, jolt: f32, seconds: f32) {
        let swing = self.slosh.rate.length() / self.tuning.oscillator.frequency;
        // A gentle move makes ripples but no foam.
        let churn = (swing - 0.08).max(0.0) * seconds * 3.0 + (jolt - 0.3 * seconds).clamp(0.0, 3.0 * seconds);
        let approach = |value: f32, gain: f32, life: f32| {
            let value = (value + gain) / (1.0 + gain + seconds / life);
            if value < UNSEEN && gain < UNSEEN * seconds { 0.0 } else { value }
        };
        self.foam = approach(self.foam, churn * self.froth, FOAM_LIFE);
        self.ripple = approach(self.ripple, (swing * seconds * 12.0 + churn).min(1.0), RIPPLE_LIFE);
        if self.splash.1 > 0.0 {
            self.splash.1 = approach(self.splash.1, 0.0, SPLASH_LIFE);
        }
    }

    /// Lets out what lies above the lip; from a sealed vessel, only what has been poured in beyond its capacity.
    fn pour(&mut self, vessel: &Vessel, is_sealed: bool, normal: Vec3, gravity: f32, seconds: f32) -> Option<Outflow> {
        if gravity <= LEAST_GRAVITY || self.capacity == 0.0 || (is_sealed && self.fill <= 1.0) {
            return None;
        }
        let (matrix, mouth) = (self.transform.matrix3, &vessel.mouth);
        let (column, down) = (vessel.column(self.transform, normal), -(matrix.transpose() * normal));
        let lowest = mouth.lip.into_iter().max_by(|a, b| a.dot(down).total_cmp(&b.dot(down)))?;
        // Levels are not exact, so a brimming vessel must not drip, and an upturned one must not keep a drop.
        let below_lip = Some(f64::from(column.fill(-lowest.dot(down)))).filter(|&share| share > LEVEL_ERROR);
        let kept = if is_sealed { 1.0 } else { below_lip.unwrap_or(0.0) };
        let is_certain = self.outflow.is_some() || kept == 0.0 || self.fill > 1.0;
        if self.fill - kept <= if is_certain { 0.0 } else { LEVEL_ERROR } {
            return None;
        }

        // Torricelli's speed through the wetted part of the mouth, with the usual loss. Over a wide lip,
        // only the liquid's own inertia holds it back.
        let radius = mouth.radius * matrix.determinant().abs().cbrt();
        let head = (column.level(self.fill()) + lowest.dot(down)).max(0.05 * radius);
        let (speed, wetted) = ((2.0 * gravity * head).sqrt(), (head / (2.0 * radius)).min(1.0));
        let through_mouth = f64::from(0.6 * speed * PI * radius * radius * wetted.max(0.1));
        let excess = (self.fill - kept) * self.capacity;
        let flow = through_mouth.min(excess * 8.0 + self.capacity * 0.01).max((self.fill - 1.0) * self.capacity * 30.0);
        let volume = (flow * f64::from(seconds)).min(excess);
        self.fill = if volume == excess { kept } else { self.fill - volume / self.capacity };
        self.spilled += volume;

        let [lip, middle] = [lowest, mouth.center].map(|point| self.transform.transform_point3(point));
        let over_lip = (lip - middle).normalize_or_zero().reject_from_normalized(normal);
        let outward = ((matrix * vessel.up()).normalize_or_zero() + 0.5 * over_lip).normalize_or(-normal);
        let outflow = Outflow {
            position: lip.lerp(middle, wetted * 0.7),
            velocity: (outward - normal * outward.dot(normal).max(0.0)) * (0.45 * speed) + self.slosh.velocity() * 0.5,
            rate: (volume * 1e3) as f32 / seconds,
            color: self.color(),
        };
        let size = vessel.bounds().size_after(self.transform);
        self.stream.emit(&outflow, volume, radius * 0.8, size, self.outflow.is_some());
        Some(outflow)
    }
}
