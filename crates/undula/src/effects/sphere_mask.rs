use glam::Vec3;

use crate::expr::{Scalar, TINY, Vector};
use crate::param::Mover;
use crate::{Effect, Spot, effect};

effect! {
    /// Limits the effect before it to a ball.
    pub struct SphereMask as "sphere_mask", Mask in Object {
        /// Its radius. Unset: half the object's size.
        radius: Option<f32> = None => unit("m").positive();
        /// The share of the way from its edge to its centre over which it fades in.
        softness: f32 = 0.5 => range(0.0, 1.0);
        /// Its centre. Unset: the middle of the object's top.
        center: Option<Vec3> = None => point();
        /// Something to follow, whose centre is used instead.
        mover: Option<Mover> = None;
    }
}

impl Effect for SphereMask {
    fn weight(mask: &Self::Traced, spot: &mut Spot) -> Scalar {
        let object = spot.object;
        let (center, present) = object.followed(mask.mover, mask.center.or(object.base(-Vector::Y)));
        let radius = mask.radius.or(object.size * 0.5).max(TINY);
        spot.resolve(radius * mask.softness.max(0.2) * 3.0);
        (1.0 - (spot.position - center).length() * (1.0 / radius)).smoothstep(0.0, mask.softness.max(1e-4)) * present
    }
}
