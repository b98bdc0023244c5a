//! All contact with Bevy's renderer.

mod effect_material;
mod effect_shader;
mod rows;

use bevy::prelude::*;

pub(crate) use effect_material::{EffectMaterial, EffectMaterials, Recipe};
pub(crate) use effect_shader::{Compiled, Programs, SURFACE_ATTRIBUTES};
pub(crate) use rows::{Rows, Slot};

/// The steps of [`UndulaSystems::Bind`](crate::UndulaSystems::Bind).
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BindSteps {
    /// Objects claim rows and materials.
    Claim,
    /// The buffer grows to hold the rows.
    Grow,
    /// Materials follow the buffer and their sources.
    Refresh,
}

pub(crate) fn plugin(app: &mut App) {
    let steps = (BindSteps::Claim, BindSteps::Grow, BindSteps::Refresh);
    app.configure_sets(PostUpdate, steps.chain().in_set(crate::UndulaSystems::Bind))
        .init_resource::<Programs>()
        .add_plugins((rows::RowsPlugin, effect_material::plugin));
}
