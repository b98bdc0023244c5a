//! The material that lays a reflection over a mirror. It extends the mirror's own, for its roughness and its holes.

use bevy::material::OpaqueRendererMethod;
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, BlendState, Buffer, RenderPipelineDescriptor, SpecializedMeshPipelineError,
};
use bevy::shader::ShaderRef;

use super::Rows;
use super::rows::{ReadsRows, follow_buffer};
use crate::BindSteps;

const SHADER: Handle<Shader> = bevy::asset::uuid_handle!("c51d8e72-94a3-4b6f-b0e7-5d28f13a6c94");

pub(super) fn plugin(app: &mut App) {
    bevy::asset::load_internal_asset!(app, SHADER, "mirror.wgsl", Shader::from_wgsl);
    app.add_plugins(MaterialPlugin::<MirrorMaterial>::default()).add_systems(
        PostUpdate,
        follow_buffer::<MirrorMaterial>.in_set(BindSteps::Refresh).run_if(resource_exists::<Rows>),
    );
}

pub(crate) type MirrorMaterial = ExtendedMaterial<StandardMaterial, MirrorExtension>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct MirrorKey {
    blurs: bool,
    ripples: bool,
    has_holes: bool,
    depth_bias: i32,
}

#[derive(Asset, AsBindGroup, TypePath, Clone)]
#[bind_group_data(MirrorKey)]
pub(crate) struct MirrorExtension {
    #[storage(100, read_only, buffer)]
    rows: Buffer,
    #[texture(101)]
    #[sampler(102)]
    color: Handle<Image>,
    #[texture(103)]
    heights: Option<Handle<Image>>,
    #[texture(104)]
    #[sampler(105)]
    noise: Option<Handle<Image>>,
    key: MirrorKey,
}

impl From<&MirrorExtension> for MirrorKey {
    fn from(extension: &MirrorExtension) -> Self {
        extension.key
    }
}

impl ReadsRows for MirrorMaterial {
    fn rows(&mut self) -> &mut Buffer {
        &mut self.extension.rows
    }
}

pub(crate) struct MirrorTextures {
    pub(crate) color: Handle<Image>,
    pub(crate) heights: Option<Handle<Image>>,
    pub(crate) noise: Option<Handle<Image>>,
}

impl MirrorTextures {
    /// The material for a mirror that is drawn with `own`, or with some opaque material of another type.
    pub(crate) fn over(self, own: Option<&StandardMaterial>, blurs: bool, rows: &Rows) -> MirrorMaterial {
        let own = own.cloned().unwrap_or_default();
        // It must come just after the mirror. Bevy draws opaque, masked, transmissive and then blended materials.
        let (alpha_mode, sort_bias) = match own.alpha_mode {
            AlphaMode::Opaque if own.specular_transmission == 0.0 => (AlphaMode::Mask(0.5), 0.0),
            AlphaMode::Opaque | AlphaMode::Mask(_) | AlphaMode::AlphaToCoverage => (AlphaMode::Premultiplied, -1e9),
            _ => (AlphaMode::Premultiplied, own.depth_bias + 1e-3),
        };
        let cutoff = match own.alpha_mode {
            AlphaMode::Mask(cutoff) => Some(cutoff),
            AlphaMode::AlphaToCoverage => Some(0.5),
            _ => None,
        };
        let key = MirrorKey {
            blurs,
            ripples: self.noise.is_some(),
            has_holes: cutoff.is_some(),
            depth_bias: own.depth_bias as i32,
        };
        let base = StandardMaterial {
            alpha_mode,
            depth_bias: sort_bias,
            // The shader has no other way to learn the cutoff, since Bevy passes it only for a masked material.
            thickness: cutoff.unwrap_or(0.0),
            cull_mode: None,
            unlit: false,
            specular_transmission: 0.0,
            opaque_render_method: OpaqueRendererMethod::Forward,
            ..own
        };
        let MirrorTextures { color, heights, noise } = self;
        MirrorMaterial { base, extension: MirrorExtension { rows: rows.buffer().clone(), color, heights, noise, key } }
    }
}

impl MaterialExtension for MirrorExtension {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    fn enable_prepass() -> bool {
        false
    }

    fn enable_shadows() -> bool {
        false
    }

    fn specialize(
        _: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let MirrorKey { blurs, ripples, has_holes, depth_bias } = key.bind_group_data;
        if let Some(depth) = &mut descriptor.depth_stencil {
            depth.depth_write_enabled = Some(false);
            // The mirror's own shader may round its depth differently.
            depth.bias.constant = depth_bias.saturating_add(16);
            depth.bias.slope_scale = 0.05;
        }
        if let Some(fragment) = &mut descriptor.fragment {
            let flags = [
                ("BLURS", blurs),
                ("RIPPLES", ripples),
                ("HAS_HOLES", has_holes),
                ("READS_MATERIAL", blurs || has_holes),
            ];
            fragment.shader_defs.extend(super::shader_defs(flags));
            let target = fragment.targets.iter_mut().flatten().next();
            target.into_iter().for_each(|target| target.blend = Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING));
        }
        Ok(())
    }
}
