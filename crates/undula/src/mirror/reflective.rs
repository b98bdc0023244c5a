use crate::expr::Scalar;
use crate::{Effect, Pixel, effect};

effect! {
    /// Stands for the object's [`Mirror`](super::Mirror) in its stack. The masks after it say where the mirror reflects.
    pub struct Reflective as "reflective", Color in Object {}
}

impl Effect for Reflective {
    fn shade(_: &Self::Traced, pixel: &mut Pixel) {
        pixel.reflection = Some(Scalar::ONE);
    }
}
