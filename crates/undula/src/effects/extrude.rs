use crate::param::Map;
use crate::{Effect, Vertex, effect};

effect! {
    /// Moves the surface out along its normals. Hard edges and seams stay closed.
    pub struct Extrude as "extrude", Deform in Object {
        /// How far; negative shrinks. Unset: 3% of the object's size.
        amount: Option<f32> = None => unit("m");
        /// Scales the amount by its red: dark sinks, mid grey stays, bright rises.
        map: Option<Map> = None;
    }
}

impl Effect for Extrude {
    fn deform(extrude: &Self::Traced, vertex: &mut Vertex) {
        let mut amount = extrude.amount.or(vertex.object.size * 0.03);
        if let Some(map) = extrude.map {
            amount *= vertex.sample(map) * 2.0 - 1.0;
            vertex.resolve(vertex.object.size * 0.25);
        }
        let normal = vertex.normal();
        vertex.position += normal * amount;
    }
}
