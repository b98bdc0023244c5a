use crate::param::Rgba;
use crate::{Blending, Effect, Needs, Pixel, effect};

effect! {
    /// Shows the mesh's vertex colours times a tint, alpha included.
    pub struct VertexColor as "vertex_color", Color in Object {
        /// Multiplies the vertex colours.
        tint: Rgba = Rgba::WHITE;
    }
}

impl Effect for VertexColor {
    fn shade(params: &Self::Traced, pixel: &mut Pixel) {
        // The renderer has multiplied in the vertex's red, green and blue already.
        pixel.color = pixel.color * params.tint.rgb;
        let vertex_alpha = pixel.take_vertex_alpha();
        pixel.alpha *= vertex_alpha * params.tint.alpha;
    }

    fn needs(&self) -> Needs {
        let blending = if self.tint.0[3] < 1.0 { Blending::Always } else { Blending::WithVertexAlpha };
        Needs { blending, ..Needs::default() }
    }
}
