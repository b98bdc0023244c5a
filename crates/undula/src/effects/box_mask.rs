use glam::Vec3;

use crate::expr::{Scalar, TINY, Vector};
use crate::param::Mover;
use crate::{Effect, Spot, effect};

effect! {
    /// Limits the effect before it to a box.
    pub struct BoxMask as "box_mask", Mask in Object {
        /// Its sides. Unset: 80% of the object's size.
        size: Option<Vec3> = None => unit("m");
        /// Its turn about the fixed X, Y and Z, in that order.
        rotation: Vec3 = Vec3::ZERO => unit("degrees");
        /// The share of the way from its edge to its centre over which it fades in.
        softness: f32 = 0.5 => range(0.0, 1.0);
        /// Its centre. Unset: the middle of the object's top.
        center: Option<Vec3> = None => point();
        /// Something to follow, whose centre is used instead.
        mover: Option<Mover> = None;
    }
}

impl Effect for BoxMask {
    fn weight(mask: &Self::Traced, spot: &mut Spot) -> Scalar {
        let object = spot.object;
        let (center, present) = object.followed(mask.mover, mask.center.or(object.base(-Vector::Y)));
        let half = mask.size.or(Vector::splat(object.size * 0.8)).map(|side| (side.abs() * 0.5).max(TINY));
        // The soft edge is equally wide on every side.
        let edge = half.x.min(half.y).min(half.z) * mask.softness.max(1e-4);
        let axes = [Vector::X, Vector::Y, Vector::Z];
        let turn = |side: Vector, (axis, angle): (Vector, Scalar)| side + side.turn_offset(axis, angle.to_radians());
        let inside = |i: usize| {
            let side = axes.into_iter().zip(mask.rotation.to_array()).fold(axes[i], turn);
            (half.to_array()[i] - (spot.position - center).dot(side).abs()).smoothstep(0.0, edge)
        };
        let weight = inside(0) * inside(1) * inside(2) * present;
        spot.resolve(edge.max(object.size * 0.1) * 3.0);
        weight
    }
}
