//! A cel-shaded material. Nothing in this file knows of effects.

use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;

const SHADER: Handle<Shader> = bevy::asset::uuid_handle!("d2a7c9e4-51b8-4f03-9c6d-8e3f0a1b7c25");

/// A game would keep the shader among its assets, and name it by its path.
pub fn load_shader(app: &mut App) {
    bevy::asset::load_internal_asset!(app, SHADER, "toon.wesl", Shader::from_wesl);
}

#[derive(Asset, AsBindGroup, TypePath, Clone)]
pub struct Toon {
    #[uniform(0)]
    pub color: LinearRgba,
}

impl From<Color> for Toon {
    fn from(color: Color) -> Self {
        Toon { color: color.into() }
    }
}

impl Material for Toon {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }
}
