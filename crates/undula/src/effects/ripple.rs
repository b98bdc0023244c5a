use std::f32::consts::TAU;

use glam::Vec3;

use crate::param::Mover;
use crate::{Effect, Vertex, effect};

effect! {
    /// Rings that spread from a point and die away.
    pub struct Ripple as "ripple", Deform in Object {
        /// How far a crest rises at the centre. Unset: 3% of the object's size.
        amplitude: Option<f32> = None => unit("m");
        /// The distance between crests. Unset: 18% of the object's size.
        wavelength: Option<f32> = None => unit("m").positive();
        /// How fast they spread; negative runs inward.
        speed: f32 = TAU => unit("rad/s");
        /// Where they have died away. Unset: the object's size.
        radius: Option<f32> = None => unit("m").positive();
        /// The way that vertices move. Unset: Y, or the normal of a standing sheet.
        axis: Option<Vec3> = None => direction();
        /// Where the rings start. Unset: the object's centre.
        center: Option<Vec3> = None => point();
        /// Something to follow, whose centre is used instead.
        mover: Option<Mover> = None;
    }
}

impl Effect for Ripple {
    fn deform(ripple: &Self::Traced, vertex: &mut Vertex) {
        let (object, axis) = (vertex.object, ripple.axis.or(vertex.object.face_axis()).normalize());
        let (center, present) = object.followed(ripple.mover, ripple.center.or(object.center));
        let (outward, wavelength) = ((vertex.position - center).reject(axis), ripple.wavelength.or(object.size * 0.18));
        // Rounded, or the centre would be a spike.
        let distance = (outward.dot(outward) + (wavelength * 0.2).squared()).sqrt();
        let fade = (1.0 - distance * (1.0 / ripple.radius.or(object.size))).max(0.0).squared();
        let swing = (distance * (TAU / wavelength) - ripple.speed.phase()).sin();
        vertex.position += axis * (ripple.amplitude.or(object.size * 0.03) * present) * (fade * swing);
        vertex.resolve(wavelength);
    }
}
