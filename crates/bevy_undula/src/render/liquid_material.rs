//! The material of all liquid. Objects differ only in their rows, so they share their draws.

use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{MaterialPipeline, MaterialPipelineKey, MeshPipelineKey};
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, Buffer, RenderPipelineDescriptor, SpecializedMeshPipelineError};
use bevy::shader::{ShaderDefVal, ShaderRef};

use super::Rows;
use super::rows::{ReadsRows, follow_buffer};
use crate::BindSteps;

const SHADER: Handle<Shader> = bevy::asset::uuid_handle!("8a4c1f0e-6b1d-4e57-9a33-2f5d7c9e0b41");

pub(super) fn plugin(app: &mut App) {
    bevy::asset::load_internal_asset!(app, SHADER, "liquid.wgsl", Shader::from_wgsl);
    app.add_plugins(MaterialPlugin::<LiquidMaterial>::default()).add_systems(
        PostUpdate,
        follow_buffer::<LiquidMaterial>.in_set(BindSteps::Refresh).run_if(resource_exists::<Rows>),
    );
}

#[derive(Asset, AsBindGroup, TypePath, Clone)]
#[bind_group_data(LiquidKey)]
pub(crate) struct LiquidMaterial {
    #[storage(0, read_only, buffer)]
    pub(crate) rows: Buffer,
    #[texture(1)]
    #[sampler(2)]
    pub(crate) texture: Option<Handle<Image>>,
    pub(crate) unlit: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LiquidKey {
    textured: bool,
    unlit: bool,
}

impl From<&LiquidMaterial> for LiquidKey {
    fn from(material: &LiquidMaterial) -> Self {
        LiquidKey { textured: material.texture.is_some(), unlit: material.unlit }
    }
}

impl ReadsRows for LiquidMaterial {
    fn rows(&mut self) -> &mut Buffer {
        &mut self.rows
    }
}

impl Material for LiquidMaterial {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    fn prepass_fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    /// Not alpha to coverage, with which Bevy's depth prepass would not discard. The shader sets the coverage itself.
    fn alpha_mode(&self) -> AlphaMode {
        AlphaMode::Mask(0.5)
    }

    fn specialize(
        _: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        // The far wall, seen through the cut, is drawn as the surface.
        descriptor.primitive.cull_mode = None;
        // A little behind where it is, so that with no wall it does not fight its vessel for pixels.
        if let Some(depth) = &mut descriptor.depth_stencil {
            depth.bias.constant = -1500;
        }
        if let Some(fragment) = &mut descriptor.fragment {
            let LiquidKey { textured, unlit } = key.bind_group_data;
            fragment.shader_defs.push(ShaderDefVal::UInt("SAMPLES".into(), key.mesh_key.msaa_samples()));
            fragment.shader_defs.extend(super::shader_defs([
                ("SUN_SHADOW", key.mesh_key.contains(MeshPipelineKey::UNCLIPPED_DEPTH_ORTHO)),
                ("TEXTURED", textured),
                ("UNLIT", unlit),
            ]));
        }
        Ok(())
    }
}
