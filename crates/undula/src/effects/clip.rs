use glam::Vec3;

use crate::param::Mover;
use crate::{Effect, Pixel, effect};

effect! {
    /// Hides the part of the object behind a plane, in its shadow too. Below strength 1 the plane backs away.
    pub struct Clip as "clip", Color in World {
        /// A point on the plane.
        point: Vec3 = Vec3::ZERO => point();
        /// Points to the side that stays.
        normal: Vec3 = Vec3::Y => direction();
        /// A mirror whose plane is used instead, so that the object sinks into it.
        mirror: Option<Mover> = None;
    }
}

impl Effect for Clip {
    fn shade(clip: &Self::Traced, pixel: &mut Pixel) {
        let (point, normal, strength) = match clip.mirror {
            Some(mirror) => {
                let normal = pixel.object.normal_from_world(mirror.up);
                (pixel.object.point_from_world(mirror.center), normal, clip.strength * mirror.present)
            }
            None => (clip.point, clip.normal, clip.strength),
        };
        let (normal, strength) = (normal.normalize(), strength.min(1.0));
        let retreat = pixel.object.size * (1.0 - strength) / strength.max(1e-6);
        pixel.discard_if_positive((point.dot(normal) - retreat) - pixel.drawn_position.dot(normal));
    }
}
