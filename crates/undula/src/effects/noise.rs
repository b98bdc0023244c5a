use glam::Vec3;

use crate::expr::{TINY, Vector, fractal_noise};
use crate::{Effect, Vertex, choice, effect};

choice! {
    /// The way that [`Noise`] and [`Displace`](super::Displace) move vertices.
    pub enum Along {
        /// Along their normals.
        Normal = "normal",
        /// Along `axis`, which is cheaper.
        Axis = "axis",
    }
}

impl Along {
    pub(super) fn direction(self, vertex: &Vertex, axis: Vector) -> Vector {
        if self == Along::Normal { vertex.normal() } else { axis.normalize() }
    }
}

effect! {
    /// Roughens the mesh with smooth 3D noise, which can drift.
    pub struct Noise as "noise", Deform in Object {
        /// How far the surface moves at most. Unset: 8% of the object's size.
        amplitude: Option<f32> = None => unit("m");
        /// The size of the largest bumps. Unset: 30% of the object's size.
        scale: Option<f32> = None => unit("m").positive();
        /// How many layers of ever finer noise are added up.
        octaves: u8 = 1 => range(1.0, 8.0);
        /// How fast it drifts, along a loop.
        speed: f32 = 0.0 => unit("rad/s");
        /// Picks the pattern.
        seed: u16 = 0;
        /// The way that vertices move.
        along: Along = Along::Normal;
        /// Their direction, if they move along the axis.
        axis: Vec3 = Vec3::Y => direction();
        /// Where the pattern is anchored. Unset: the object's centre.
        center: Option<Vec3> = None => point();
    }
}

impl Effect for Noise {
    fn deform(params: &Self::Traced, vertex: &mut Vertex) {
        let (object, scale) = (vertex.object, params.scale.or(vertex.object.size * 0.3).max(TINY));
        let phase = params.speed.phase();
        let drift = Vector { x: phase.sin() * 0.5, y: phase.sin() * 0.3, z: phase.cos() * 0.5 };
        let point = vertex.position * (1.0 / scale) + (drift - params.center.or(object.center) * (1.0 / scale));
        let value = fractal_noise(point, params.seed, params.octaves.clamp(1, 8));
        // A soft limit: a clamp alone would leave flat spots with creased rims.
        let held = value.clamp(-1.5, 1.5);
        let limited = (held * (1.0 - held.squared() * (4.0 / 27.0))).within(-1.0, 1.0);
        let way = params.along.direction(vertex, params.axis);
        vertex.position += way * params.amplitude.or(object.size * 0.08) * limited;
        vertex.resolve(scale * (2.0 / f32::from(params.octaves.max(1))));
    }
}
