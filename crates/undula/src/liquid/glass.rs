use crate::choice;
use crate::declare::material;
use crate::param::{Map, Ramp, Rgba};

choice! {
    /// How [`Glass`] draws a vessel.
    pub enum GlassStyle {
        /// Blended, with banded light and a hard highlight.
        Toon = "toon",
        /// Refracting and reflecting. Of the colours, it uses `color` and `texture`.
        Physical = "physical",
        /// With the model's own material.
        Own = "own",
    }
}

material! {
    /// Draws a vessel as see-through glass.
    pub struct Glass as "glass", faded by strength {
        /// How it is drawn.
        style: GlassStyle = GlassStyle::Toon;
        /// The tint. Alpha is a toon glass's opacity, and the depth of a physical one's tint.
        color: Rgba = Rgba::hex(0x8fc0e8).with_alpha(0.05);
        /// An sRGB picture on the mesh's UVs that multiplies the colour, alpha included.
        texture: Option<Map> = None;
        /// A physical glass's index of refraction. Unset: the model's own if its material transmits light, else 1.5.
        ior: Option<f32> = None => range(1.0, 3.0);
        /// How frosted a physical glass is. Unset: the model's own if its material transmits light, else 0.
        roughness: Option<f32> = None => range(0.0, 1.0);
        /// Whether a physical glass with no liquid is glass all through, as an ice cube is, and not a thin skin.
        solid: bool = false;
        /// The light from the far side at 0 to the lit side at 1; mid grey is full light.
        ramp: Ramp = greys(&[(0.44, 0x50), (0.46, 0x80), (0.78, 0x80), (0.8, 0xa8)]);
        /// Multiplies the colour low down.
        bottom_color: Rgba = Rgba::WHITE;
        /// Multiplies the colour high up.
        top_color: Rgba = Rgba::WHITE;
        /// Added to the world height above the pivot, which then runs from `bottom_color` at 0 to `top_color` at 1.
        gradient_offset: f32 = 0.5 => unit("m");
        /// The highlight's colour; alpha is its strength.
        specular_color: Rgba = Rgba::WHITE.with_alpha(0.7);
        /// The highlight's shape, read at half the cosine to the light plus `specular_offset`.
        specular_ramp: Ramp = greys(&[(0.0, 0x00), (1.0, 0xff)]);
        /// Shifts where the highlight's ramp is read.
        specular_offset: f32 = 0.5;
        /// The highlight shows where its ramp is above this.
        specular_size: f32 = 0.98 => range(0.0, 1.0);
        /// Fades the highlight out below a world height of 1 minus this above the pivot. Unset: no fade.
        specular_fade: Option<f32> = None => unit("m");
        /// The glow at the outline; alpha is its strength. Transparent turns it off.
        rim_color: Rgba = Rgba::hex(0xa8d4f5).with_alpha(0.2);
        /// Where a band of the model's own, opaque material starts, as a share of its height.
        label_bottom: f32 = 0.0 => range(0.0, 1.0);
        /// Where that band ends.
        label_top: f32 = 0.0 => range(0.0, 1.0);
        /// The share of its height, from the top, that keeps the model's own material, as a cork or a foil does.
        cap: f32 = 0.0 => range(0.0, 1.0);
        /// Blends from the model's own material at 0 to glass at 1.
        strength: f32 = 1.0 => range(0.0, 1.0);
    }
}

fn greys(stops: &[(f32, u32)]) -> Ramp {
    Ramp::Stops(stops.iter().map(|&(place, grey)| (place, Rgba::hex(grey * 0x01_01_01))).collect())
}

impl Glass {
    /// Whether any of the vessel is drawn as glass, in place of its own material.
    pub fn replaces_material(&self) -> bool {
        self.style != GlassStyle::Own && self.strength > 0.0
    }

    /// Whether a label or a cap keeps the vessel's own material.
    pub fn has_bands(&self) -> bool {
        self.label_top > self.label_bottom || self.cap > 0.0
    }
}
