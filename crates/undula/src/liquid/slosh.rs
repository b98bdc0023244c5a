//! The rocking of the surface: a damped oscillator in its slope, solved exactly between frames.

use glam::{Affine3A, DVec3, Mat3A, Vec3, Vec3A};

/// How much of a vessel's change in spin its walls pass on to the surface.
const SPIN_COUPLING: f32 = 0.2;
/// A slope below this, in radians, is level.
const STILL: f32 = 1e-4;
/// No hand changes a vessel's velocity by more than this at once, in m/s, and faster than this, in m/s².
const SUDDEN_SPEED: f32 = 1.0;
const SUDDEN_ACCELERATION: f32 = 100.0;
/// The same for its spin, in rad/s and rad/s².
const SUDDEN_SPIN: f32 = 10.0;
const SUDDEN_SPIN_UP: f32 = 600.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Oscillator {
    /// At which it rings, in radians per second.
    pub(super) frequency: f32,
    /// In 1/s.
    pub(super) decay: f32,
    pub(super) steepest: f32,
    pub(super) response: f32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Slosh {
    /// The surface's normal is `up + slope`, with `slope` square to gravity.
    pub(super) slope: Vec3A,
    pub(super) rate: Vec3A,
    /// The liquid's centre and the vessel's axes at the last step.
    pose: Option<(DVec3, Mat3A)>,
    /// Over the last step.
    motion: Option<Motion>,
    /// A motion that began too suddenly. The next step shows whether it was a blow or a jump.
    suspect: Option<Motion>,
}

#[derive(Clone, Copy, Debug)]
struct Motion {
    velocity: Vec3A,
    spin: Vec3A,
    seconds: f32,
}

impl Motion {
    /// How far it is from another, where 1 is the most that a hand could bring about in its time.
    fn gap(&self, other: &Motion) -> f32 {
        let of_velocity = self.velocity.distance(other.velocity) / SUDDEN_SPEED.max(SUDDEN_ACCELERATION * self.seconds);
        of_velocity.max(self.spin.distance(other.spin) / SUDDEN_SPIN.max(SUDDEN_SPIN_UP * self.seconds))
    }
}

impl Slosh {
    /// Forgets where the vessel was and how it moved, so that its next move kicks nothing.
    pub(super) fn forget_motion(&mut self) {
        self.pose = None;
        self.motion = None;
        self.suspect = None;
    }

    pub(super) fn velocity(&self) -> Vec3 {
        self.motion.map_or(Vec3::ZERO, |motion| motion.velocity.into())
    }

    pub(super) fn is_still(&self) -> bool {
        self.suspect.is_none()
            && self.slope == Vec3A::ZERO
            && self.rate == Vec3A::ZERO
            && self.motion.is_some_and(|motion| motion.velocity == Vec3A::ZERO && motion.spin == Vec3A::ZERO)
    }

    /// Returns how much the vessel's velocity changed, in metres per second.
    #[inline]
    pub(super) fn step(
        &mut self,
        transform: Affine3A,
        center: Vec3,
        up: Vec3A,
        gravity: f32,
        oscillator: &Oscillator,
        seconds: f32,
    ) -> f32 {
        let Mat3A { x_axis, y_axis, z_axis } = transform.matrix3;
        let axes = Mat3A::from_cols(x_axis.normalize_or_zero(), y_axis.normalize_or_zero(), z_axis.normalize_or_zero());
        let pose = (transform.translation.as_dvec3() + (transform.matrix3 * center).as_dvec3(), axes);
        let before = self.pose.replace(pose);
        if seconds <= 0.0 {
            // Moved while time stood still: no speed explains that.
            self.motion = self.motion.filter(|_| before == Some(pose));
            return 0.0;
        }
        let motion = before.map(|(place, earlier)| {
            // Half this sum is the axis of the turn times the sine of its angle.
            let turn = earlier.x_axis.cross(axes.x_axis)
                + earlier.y_axis.cross(axes.y_axis)
                + earlier.z_axis.cross(axes.z_axis);
            Motion { velocity: (pose.0 - place).as_vec3a() / seconds, spin: turn / (2.0 * seconds), seconds }
        });
        let (mut jolt, mut resting) = (0.0, Vec3A::ZERO);
        let suspect = self.suspect.take();
        if let (Some(before), Some(now)) = (std::mem::replace(&mut self.motion, motion), motion) {
            // After a jump, the motion is more like that before it than like the jump's.
            let was_jump = suspect.is_some_and(|suspect| now.gap(&before) < now.gap(&suspect));
            if suspect.is_none() && now.gap(&before) > 1.0 {
                self.suspect = Some(now);
                self.motion = Some(before);
            } else if !was_jump {
                jolt = (now.velocity - before.velocity).length();
                resting = self.kick(before, now, up, gravity, oscillator);
            }
        }
        self.ring(resting, oscillator, seconds);
        self.limit(up, oscillator);
        jolt
    }

    /// The path runs straight between frames, so all its acceleration is a kick at the last one.
    /// Returns the slope to ring about in this step.
    fn kick(&mut self, before: Motion, now: Motion, up: Vec3A, gravity: f32, oscillator: &Oscillator) -> Vec3A {
        let change = (now.velocity - before.velocity) * oscillator.response / gravity;
        let (lift, push) = (change.dot(up), change.reject_from_normalized(up));
        let stiffness = oscillator.frequency.powi(2) + oscillator.decay.powi(2);
        let seconds = before.seconds.midpoint(now.seconds);
        if stiffness * before.seconds.max(now.seconds).powi(2) > 2.0 {
            // The frames are too far apart to follow a swing. Steady acceleration still gives the right tilt.
            return (push / (seconds + lift).max(0.1 * seconds)).clamp_length_max(oscillator.steepest);
        }
        // Straight lines cut the path's corners. This gives that back (as Numerov's method does),
        // so that the response is the same at any frame rate to the fourth order.
        let half_angle_squared = stiffness * seconds * seconds / 4.0;
        let gain = 1.0 + half_angle_squared * (1.0 / 3.0 + half_angle_squared / 9.0);
        self.rate += (push - self.slope * lift) * stiffness * gain
            + (now.spin - before.spin).cross(up) * (SPIN_COUPLING * oscillator.response * gain);
        Vec3A::ZERO
    }

    fn ring(&mut self, resting: Vec3A, &Oscillator { frequency, decay, .. }: &Oscillator, seconds: f32) {
        let (offset, rate) = crate::oscillator::ring((self.slope - resting, self.rate), frequency, decay, seconds);
        (self.slope, self.rate) = (resting + offset, rate);
    }

    fn limit(&mut self, up: Vec3A, &Oscillator { frequency, steepest, .. }: &Oscillator) {
        // Gravity may have turned.
        (self.slope, self.rate) = (self.slope.reject_from_normalized(up), self.rate.reject_from_normalized(up));
        let swing = self.slope.length_squared() + self.rate.length_squared() / (frequency * frequency);
        if !(STILL * STILL..f32::INFINITY).contains(&swing)
            && (self.motion.is_none_or(|motion| motion.velocity == Vec3A::ZERO) || !swing.is_finite())
        {
            (self.slope, self.rate) = (Vec3A::ZERO, Vec3A::ZERO);
        } else if swing > steepest * steepest {
            // Only the energy is cut, so the surface slows into the limit instead of striking it.
            self.slope = self.slope.clamp_length_max(steepest);
            self.rate = self
                .rate
                .clamp_length_max(frequency * (steepest * steepest - self.slope.length_squared()).max(0.0).sqrt());
        }
    }
}
