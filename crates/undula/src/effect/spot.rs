//! A place on the surface, as a mask sees it.

use super::Object;
use crate::expr::{FieldSource, Scalar, Vector};
use crate::param::TracedMap;

/// What [`Effect::weight`](crate::Effect::weight) works on: a vertex, or a pixel.
pub struct Spot {
    /// The position that the masked effect starts from, in the mask's space.
    pub position: Vector,
    /// The object that it belongs to.
    pub object: Object,
    pub(crate) read: fn(FieldSource) -> Scalar,
    pub(crate) wavelength: Option<Scalar>,
}

impl Spot {
    /// The map's red, 0..=1.
    pub fn sample(&self, map: TracedMap) -> Scalar {
        (self.read)(map.into())
    }

    /// The linear red, green, blue or alpha of the vertex colour, for a `channel` from 0 to 3.
    ///
    /// Colours that are read as a mask no longer tint the mesh.
    pub fn vertex_color(&self, channel: usize) -> Scalar {
        (self.read)(FieldSource::Color(channel.min(3)))
    }

    /// As [`Vertex::resolve`](crate::Vertex::resolve), if the masked effect moves vertices.
    pub fn resolve(&mut self, wavelength: Scalar) {
        self.wavelength = Some(wavelength);
    }
}
