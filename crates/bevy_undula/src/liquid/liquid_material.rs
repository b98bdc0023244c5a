//! The material of all liquid. Objects differ only in their parameters, so they share their draws.

use std::hash::BuildHasher;

use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{MaterialPipeline, MaterialPipelineKey, MeshPipelineKey};
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError};
use bevy::shader::{ShaderDefVal, ShaderRef};

use crate::binding::{AnyMaterial, Replacement, flags};

const SHADER: Handle<Shader> = bevy::asset::uuid_handle!("8a4c1f0e-6b1d-4e57-9a33-2f5d7c9e0b41");
/// In the depth buffer's smallest steps: enough that with no wall it does not fight its vessel for pixels.
const DEPTH_BIAS: i32 = -1500;

pub(super) fn load_shader(app: &mut App) {
    bevy::asset::load_internal_asset!(app, SHADER, "liquid.wesl", Shader::from_wesl);
}

#[derive(Asset, AsBindGroup, TypePath, Clone, Copy, PartialEq, Eq, Hash)]
#[bind_group_data(LiquidMaterial)]
pub(super) struct LiquidMaterial {
    pub(super) is_textured: bool,
    pub(super) is_unlit: bool,
}

impl From<&LiquidMaterial> for LiquidMaterial {
    fn from(material: &LiquidMaterial) -> Self {
        *material
    }
}

impl Replacement for LiquidMaterial {
    fn digest(&self) -> u64 {
        rustc_hash::FxBuildHasher.hash_one(("liquid", self))
    }

    fn material(&self, _: Option<&StandardMaterial>) -> Box<dyn AnyMaterial> {
        Box::new(*self)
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
        if let Some(depth) = &mut descriptor.depth_stencil {
            depth.bias.constant = DEPTH_BIAS;
        }
        if let Some(fragment) = &mut descriptor.fragment {
            let LiquidMaterial { is_textured, is_unlit } = key.bind_group_data;
            let samples = key.mesh_key.msaa_samples();
            fragment.shader_defs.extend(flags([("COVERS_SAMPLES", samples > 1)]));
            fragment.shader_defs.push(ShaderDefVal::UInt("SAMPLES".into(), samples));
            fragment.shader_defs.extend(flags([
                ("SUN_SHADOW", key.mesh_key.contains(MeshPipelineKey::UNCLIPPED_DEPTH_ORTHO)),
                ("TEXTURED", is_textured),
                ("UNLIT", is_unlit),
            ]));
        }
        Ok(())
    }
}
