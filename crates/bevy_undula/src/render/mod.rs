//! All contact with Bevy's renderer.

mod blended_depth;
mod effect_material;
mod effect_shader;
mod glass_material;
mod liquid_material;
mod mirror_material;
mod reflection;
mod rehearsal;
mod resolve;
mod rows;

use bevy::prelude::*;
use bevy::shader::ShaderDefVal;

pub(crate) use effect_material::{EffectMaterial, EffectMaterials, Recipe};
pub(crate) use effect_shader::{Compiled, EffectShaders};
pub(crate) use glass_material::{GlassExtension, GlassKey, GlassMaterial};
pub(crate) use liquid_material::LiquidMaterial;
pub(crate) use mirror_material::{MirrorMaterial, MirrorTextures};
pub(crate) use reflection::ReflectionPass;
pub(crate) use rehearsal::Rehearsals;
pub(crate) use resolve::HEIGHTS_FORMAT;
pub(crate) use rows::{Rows, Slot};

pub(crate) fn plugin(app: &mut App) {
    // A server has no shaders, and runs only the physics.
    if app.world().contains_resource::<Assets<Shader>>() {
        app.init_resource::<EffectShaders>().init_resource::<crate::maps::Textures>().add_plugins((
            rows::RowsPlugin,
            effect_material::plugin,
            rehearsal::plugin,
            liquid_material::plugin,
            glass_material::plugin,
            mirror_material::plugin,
            reflection::plugin,
        ));
    }
}

/// A definition for each flag that is set.
fn shader_defs<const N: usize>(flags: [(&'static str, bool); N]) -> impl Iterator<Item = ShaderDefVal> {
    flags.into_iter().filter(|flag| flag.1).map(|flag| flag.0.into())
}
