use glam::Vec3;

use crate::expr::Scalar;
use crate::expr::noise;
use crate::{Effect, Vertex, effect};

/// The share of its height that the melted part keeps, so that its faces do not lie in one plane.
const PUDDLE: f32 = 0.1;

effect! {
    /// Sinks the mesh into a puddle that spreads over the floor.
    pub struct Melt as "melt", Deform in Object {
        /// The share of its height that has melted.
        amount: f32 = 0.35 => range(0.0, 1.0);
        /// How far the puddle runs.
        spread: f32 = 1.0 => min(0.0);
        /// How uneven the puddle's edge is.
        lumpiness: f32 = 0.5 => range(0.0, 1.0);
        /// Picks the edge's pattern.
        seed: u16 = 0;
        /// The floor's normal.
        axis: Vec3 = Vec3::Y => direction();
        /// The point of the floor that it spreads from. Unset: the middle of the object's base.
        center: Option<Vec3> = None => point();
    }
}

impl Effect for Melt {
    fn deform(melt: &Self::Traced, vertex: &mut Vertex) {
        let (object, up) = (vertex.object, melt.axis.normalize());
        let offset = vertex.position - melt.center.or(object.base(up));
        let (tall, amount) = (object.span(up).max(object.size * 1e-3), melt.amount * vertex.take_strength());
        let (height, outward) = (offset.dot(up) * (1.0 / tall), offset.reject(up));
        // How far below the floor a height would have sunk, with a rounded corner.
        let sunk = |height: Scalar| {
            let depth = amount - height;
            (0.5 * (depth + (depth.squared() + (0.35 * amount).squared()).sqrt())).within(0.0, depth.max(0.0) + 0.2 * amount)
        };
        // Corners run no farther than sides, so the puddle is rounder than the mesh.
        let run = outward * (object.size * 0.6 / (outward.dot(outward) + (object.size * 0.2).squared()).sqrt());
        let run = run.map(|component| component.within(object.size * -0.6, object.size * 0.6));
        let lumps = noise(run * (3.0 / object.size), melt.seed).clamp(-1.0, 1.0) * melt.lumpiness;
        vertex.position += up * ((sunk(height) - sunk(Scalar::ZERO)) * (tall * (1.0 - PUDDLE)))
            + run * (sunk(height).min(1.25 * amount) * (1.0 + lumps) * (1.3 * melt.spread));
        vertex.resolve(object.size * 0.45);
    }
}
