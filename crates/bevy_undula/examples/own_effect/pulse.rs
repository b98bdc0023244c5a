use bevy_undula::undula::{Effect, Vertex, effect};

effect! {
    /// A ring of swelling that runs up the mesh, again and again.
    pub struct Pulse as "pulse", Deform in Object {
        /// How far it swells. Unset: 10% of the object's size.
        amount: Option<f32> = None => unit("m");
        /// How fast the rings follow each other.
        speed: f32 = 3.0 => unit("rad/s");
    }
}

impl Effect for Pulse {
    fn deform(pulse: &Self::Traced, vertex: &mut Vertex) {
        let (size, normal) = (vertex.object.size, vertex.normal());
        let swing = (vertex.position.y * (6.0 / size) - pulse.speed.phase()).sin();
        vertex.position += normal * pulse.amount.or(size * 0.1) * swing.smoothstep(0.3, 1.0);
        vertex.resolve(size * 0.4);
    }
}
