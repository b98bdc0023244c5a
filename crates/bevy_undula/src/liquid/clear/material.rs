//! The material of all that bends light. Vessels of one model differ only in their parameters, so they share their draws.

use std::hash::BuildHasher;
use std::sync::Arc;

use bevy::ecs::system::SystemParamItem;
use bevy::ecs::system::lifetimeless::SRes;
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{MaterialPipeline, MaterialPipelineKey};
use bevy::prelude::*;
use bevy::render::render_resource::binding_types::{sampler, texture_2d, texture_3d};
use bevy::render::render_resource::*;
use bevy::render::renderer::RenderDevice;
use bevy::shader::ShaderRef;

use super::backdrop::Backdrop;
use super::lens::GpuLens;
use crate::binding::{AnyMaterial, Replacement, flags};

const VESSEL_SHADER: Handle<Shader> = bevy::asset::uuid_handle!("5c8e1d37-a2f4-49b0-97c6-3be04d1a6f82");
const STREAM_SHADER: Handle<Shader> = bevy::asset::uuid_handle!("e03f6b48-71c9-4d25-a8e3-9c52f7b0d146");
const SHADOW_SHADER: Handle<Shader> = bevy::asset::uuid_handle!("92a5c0de-38b7-4e1f-b4d9-6d17e8a3c570");
/// In the depth buffer's smallest steps: enough that a body with no wall does not fight its vessel for pixels.
const BODY_DEPTH_BIAS: i32 = -1500;

pub(super) fn load_shaders(app: &mut App) {
    bevy::asset::load_internal_asset!(app, VESSEL_SHADER, "vessel.wesl", Shader::from_wesl);
    bevy::asset::load_internal_asset!(app, STREAM_SHADER, "stream.wesl", Shader::from_wesl);
    bevy::asset::load_internal_asset!(app, SHADOW_SHADER, "shadow.wesl", Shader::from_wesl);
}

/// What a mesh with a [`ClearMaterial`] is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::liquid) enum Drawing {
    /// Physical glass, which shows its liquid too, and leaves out these faces.
    Glass(Option<Face>),
    /// The mouth of such a glass. It lies before a straw, which would otherwise hide the glass and not be bent.
    Lid,
    /// The cavity of a vessel whose walls have another material, or none. Its foam is not lit if they are not.
    Body { is_unlit: bool },
    /// A stream or a puddle.
    Stream,
}

#[derive(Asset, TypePath, Clone)]
pub(in crate::liquid) struct ClearMaterial {
    pub(in crate::liquid) drawing: Drawing,
    pub(in crate::liquid) lens: Arc<GpuLens>,
}

impl Replacement for ClearMaterial {
    fn digest(&self) -> u64 {
        rustc_hash::FxBuildHasher.hash_one(("clear", self.drawing, Arc::as_ptr(&self.lens)))
    }

    fn material(&self, _: Option<&StandardMaterial>) -> Box<dyn AnyMaterial> {
        Box::new(self.clone())
    }

    fn casts_shadows(&self) -> bool {
        matches!(self.drawing, Drawing::Glass(_) | Drawing::Body { .. })
    }

    fn needs_normals(&self) -> bool {
        matches!(self.drawing, Drawing::Glass(_))
    }
}

/// Those of `backdrop.wesl`, then those of `lens.wesl`.
pub(super) fn layout_entries(stages: ShaderStages) -> Vec<BindGroupLayoutEntry> {
    let smooth = TextureSampleType::Float { filterable: true };
    let exact = TextureSampleType::Float { filterable: false };
    let linear = sampler(SamplerBindingType::Filtering);
    BindGroupLayoutEntries::sequential(
        stages,
        (texture_2d(smooth), texture_2d(exact), linear, texture_3d(smooth), linear),
    )
    .to_vec()
}

impl AsBindGroup for ClearMaterial {
    type Data = Drawing;
    type Param = SRes<Backdrop>;

    fn label() -> &'static str {
        "undula_clear"
    }

    fn bind_group_data(&self) -> Drawing {
        self.drawing
    }

    fn build_bind_group(
        &self,
        _: &BindGroupLayout,
        _: &RenderDevice,
        backdrop: &mut SystemParamItem<'_, '_, Self::Param>,
        _: bool,
        output: &mut BindGroupBuilder,
    ) -> Result<(), AsBindGroupError> {
        let linear = || UnpreparedBindingResource::Sampler(SamplerBindingType::Filtering, backdrop.sampler.clone());
        let resources = [
            UnpreparedBindingResource::TextureView(TextureViewDimension::D2, backdrop.color.clone()),
            UnpreparedBindingResource::TextureView(TextureViewDimension::D2, backdrop.depth.clone()),
            linear(),
            UnpreparedBindingResource::TextureView(TextureViewDimension::D3, self.lens.fields.clone()),
            linear(),
        ];
        output.extend((0..).zip(resources));
        Ok(())
    }

    fn bind_group_layout_entries(_: &RenderDevice, _: bool) -> Vec<BindGroupLayoutEntry> {
        layout_entries(ShaderStages::FRAGMENT)
    }
}

impl Material for ClearMaterial {
    fn fragment_shader() -> ShaderRef {
        VESSEL_SHADER.into()
    }

    /// For shadows only.
    fn prepass_fragment_shader() -> ShaderRef {
        SHADOW_SHADER.into()
    }

    fn enable_prepass() -> bool {
        false
    }

    fn enable_oit() -> bool {
        false
    }

    /// This only picks the phase. The shader gives whole pixels.
    fn alpha_mode(&self) -> AlphaMode {
        AlphaMode::Blend
    }

    fn specialize(
        _: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let drawing = key.bind_group_data;
        let is_body = matches!(drawing, Drawing::Body { .. });
        let is_shadow = descriptor.vertex.shader_defs.contains(&"PREPASS_PIPELINE".into());
        let Some(fragment) = &mut descriptor.fragment else { return Ok(()) };
        fragment.shader_defs.extend(flags([("BODY", is_body), ("UNLIT", drawing == Drawing::Body { is_unlit: true })]));
        if is_shadow {
            // Through an open top, the light meets only the far wall.
            descriptor.primitive.cull_mode = None;
            return Ok(());
        }
        descriptor.primitive.cull_mode = match drawing {
            Drawing::Glass(culled) => culled,
            // It culls for itself, since a mirroring reverses the winding.
            Drawing::Lid | Drawing::Body { .. } => None,
            Drawing::Stream => Some(Face::Back),
        };
        if drawing == Drawing::Stream {
            fragment.shader = STREAM_SHADER;
        }
        fragment.shader_defs.extend(flags([("CULLS_ITSELF", is_body || drawing == Drawing::Lid)]));
        for target in fragment.targets.iter_mut().flatten() {
            target.blend = None;
        }
        if let Some(depth) = &mut descriptor.depth_stencil {
            depth.depth_write_enabled = Some(true);
            depth.bias.constant = if is_body { BODY_DEPTH_BIAS } else { 0 };
        }
        Ok(())
    }
}
