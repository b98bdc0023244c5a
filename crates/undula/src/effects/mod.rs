//! The built-in effects: one file and one line below for each.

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
}
