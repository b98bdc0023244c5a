use glam::Vec3;

use crate::{Effect, Pixel, effect};

effect! {
    /// Hides the part of the object behind a plane, in its shadow too. Below strength 1 the plane backs away.
    pub struct Clip as "clip", Mask in World {
        /// A point on the plane.
        point: Vec3 = Vec3::ZERO => unit("m");
        /// Points to the side that stays.
        normal: Vec3 = Vec3::Y => direction();
    }
}

impl Effect for Clip {
    fn shade(clip: &Self::Traced, pixel: &mut Pixel) {
        let normal = clip.normal.normalize();
        let strength = clip.strength.min(1.0);
        let retreat = pixel.object.size * (1.0 - strength) / strength.max(1e-6);
        pixel.discard_if_positive((clip.point.dot(normal) - retreat) - pixel.drawn_position.dot(normal));
    }
}
