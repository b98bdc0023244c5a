//! What the game can ask about the shape that is drawn.

mod bodies;
#[cfg(feature = "picking")]
mod picking;
mod shape;
mod surfaces;

use bevy::prelude::*;

pub use shape::DrawnShape;
pub use surfaces::{NoShape, Surfaces};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<bodies::Bodies>();
    #[cfg(feature = "picking")]
    if crate::binding::renders(app) {
        app.add_plugins(picking::plugin);
    }
}
