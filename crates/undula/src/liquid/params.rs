use super::{Glass, GlassStyle};
use crate::choice;
use crate::declare::material;
use crate::param::{Map, Rgba};

choice! {
    /// Which space of a model holds its liquid.
    pub enum Cavity {
        /// The bowl, if the model has one of any size; else its inside.
        Auto = "auto",
        /// All that the surface encloses.
        Inside = "inside",
        /// What the model would hold if it were filled from outside.
        Bowl = "bowl",
    }
}

material! {
    /// Fills a vessel with liquid that keeps its volume, sloshes and pours. Alone, it draws only the liquid.
    pub struct Liquid as "liquid", faded by strength {
        /// The share of the vessel's volume; 1 is the brim of an open one.
        fill: f32 = 0.6 => range(0.0, 1.0);
        /// The gap between the mesh and the liquid, in the object's units. Unset: 2.5% of a closed model's width, next to none in a bowl.
        wall: Option<f32> = None => unit("m").min(0.0);
        /// Which space of the model holds the liquid.
        cavity: Cavity = Cavity::Auto;
        /// Whether it stays in. If not, what is above the lip runs out.
        sealed: bool = true;
        /// The liquid's colour. If it is clear, this is what is left of white light across the vessel's narrowest side.
        color: Rgba = Rgba::hex(0xd8344f);
        /// An sRGB picture that multiplies the colour, wrapped around the vessel's axis.
        texture: Option<Map> = None;
        /// How much the colour deepens with thickness; 0 is flat.
        density: f32 = 1.0 => range(0.0, 10.0);
        /// From opaque at 0, through cloudy, to clear at 1. Unset: 1 in physical or own glass, else 1 minus the colour's alpha.
        clarity: Option<f32> = None => range(0.0, 1.0);
        /// The index of refraction.
        ior: f32 = 1.333 => range(1.0, 3.0);
        /// How brightly it shines; at 1, as bright as its colour.
        glow: f32 = 0.0 => min(0.0);
        /// How strongly that lights its surroundings; at 0 it has no light of its own.
        glow_light: f32 = 1.0 => min(0.0);
        /// How many bubbles rise at rest, and how thick a head they leave; 1 is beer.
        fizz: f32 = 0.0 => range(0.0, 2.0);
        /// The colour of an opaque surface. Unset: the liquid's own.
        top_color: Option<Rgba> = None;
        /// The colour of foam and bubbles. Unset: a pale form of the liquid's.
        foam_color: Option<Rgba> = None;
        /// The foam band under the surface at rest, in the object's units. Unset: the head that `fizz` gives, and at least 1.5% of the vessel's width on toon liquid.
        foam_width: Option<f32> = None => unit("m").min(0.0);
        /// How readily shaking makes foam and bubbles; 0 is never.
        froth: f32 = 1.0 => range(0.0, 10.0);
        /// The light added at toon liquid's outline. Unset: a faint form of the liquid's colour.
        rim_color: Option<Rgba> = None;
        /// How wide the rim is; 0 is none.
        rim_power: f32 = 1.0 => min(0.0);
        /// How fast it rocks. Unset: as in a cylinder of the same surface and depth.
        frequency: Option<f32> = None => unit("Hz").positive();
        /// How fast the rocking dies down.
        recovery: f32 = 1.2 => unit("1/s").min(0.0);
        /// The furthest that the surface tilts from level.
        max_tilt: f32 = 60.0 => unit("degrees").range(0.0, 89.0);
        /// How long its puddles take to dry; at 0 it leaves none.
        puddle_life: f32 = 30.0 => unit("s").min(0.0);
        /// How strongly movement rocks it. At 0 there is no liquid, and the model is drawn as it is.
        strength: f32 = 1.0 => min(0.0);
    }
}

impl Liquid {
    /// Its `clarity` in a vessel with this glass, or with none.
    pub fn clarity_in(&self, glass: Option<&Glass>) -> f32 {
        let is_toon = glass.is_none_or(|glass| glass.style == GlassStyle::Toon);
        self.clarity.unwrap_or(if is_toon { 1.0 - self.color.0[3] } else { 1.0 }).clamp(0.0, 1.0)
    }
}
