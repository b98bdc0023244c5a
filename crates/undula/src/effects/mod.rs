//! The built-in effects: one file and one line below for each.

mod spine;

use crate::{EffectInfo, Params};

macro_rules! catalogue {
    ($($module:ident::$Effect:ident,)*) => {
        $(mod $module; pub use $module::*;)*

        /// Every built-in effect.
        pub fn catalogue() -> impl Iterator<Item = &'static EffectInfo> + Clone {
            [$($Effect::describe()),*].into_iter()
        }
    };
}

catalogue! {
    vertex_color::VertexColor,
    wave::Wave,
    manual_wave::ManualWave,
    extrude::Extrude,
    snow::Snow,
    explosion::Explosion,
    rug::Rug,
    clip::Clip,
    bend::Bend,
    twist::Twist,
    taper::Taper,
    skew::Skew,
    squash::Squash,
    spherify::Spherify,
    cylindrify::Cylindrify,
    bulge::Bulge,
    melt::Melt,
    magnet::Magnet,
    twirl::Twirl,
    star::Star,
    ripple::Ripple,
    gerstner::Gerstner,
    noise::Noise,
    displace::Displace,
    wind::Wind,
    lattice::Lattice,
    jiggle::Jiggle,
    splash::Splash,
    hull::Hull,
    sphere_mask::SphereMask,
    box_mask::BoxMask,
    gradient_mask::GradientMask,
    color_mask::ColorMask,
    texture_mask::TextureMask,
}
