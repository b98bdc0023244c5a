//! The material that lays a reflection over a mirror. It extends the mirror's own, for its roughness and its holes.

use std::hash::BuildHasher;

use bevy::material::OpaqueRendererMethod;
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline};
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, BlendState, RenderPipelineDescriptor, SpecializedMeshPipelineError};
use bevy::shader::{ShaderRef, load_shader_library};

use crate::binding::{AnyMaterial, Replacement, flags};

const SHADER: Handle<Shader> = bevy::asset::uuid_handle!("c51d8e72-94a3-4b6f-b0e7-5d28f13a6c94");

pub(super) fn load_shader(app: &mut App) {
    bevy::asset::load_internal_asset!(app, SHADER, "mirror.wesl", Shader::from_wesl);
    load_shader_library!(app, "picture.wesl");
    load_shader_library!(app, "water.wesl");
}

/// It binds nothing, so a mirror fits on any GPU that a standard material fits on.
#[derive(Asset, AsBindGroup, TypePath, Clone, Copy, PartialEq, Eq, Hash)]
#[bind_group_data(MirrorExtension)]
struct MirrorExtension {
    blurs: bool,
    ripples: bool,
    bends: bool,
    has_fine_ripples: bool,
    is_water: bool,
    /// Whether it lights the water itself, and covers the mirror's own material.
    draws_body: bool,
    has_normal_map: bool,
    has_holes: bool,
    depth_bias: i32,
}

impl From<&MirrorExtension> for MirrorExtension {
    fn from(extension: &MirrorExtension) -> Self {
        *extension
    }
}

#[derive(Hash)]
pub(super) struct MirrorMaterial {
    /// `None` stands for some opaque material of another type.
    pub(super) own: Option<AssetId<StandardMaterial>>,
    pub(super) color: Handle<Image>,
    pub(super) heights: Option<Handle<Image>>,
    pub(super) blurs: bool,
    pub(super) ripples: bool,
    pub(super) bends: bool,
    pub(super) has_fine_ripples: bool,
    pub(super) is_water: bool,
    /// Whether effects discard some of its pixels, which makes it a masked material.
    pub(super) is_cut: bool,
}

impl Replacement for MirrorMaterial {
    fn digest(&self) -> u64 {
        rustc_hash::FxBuildHasher.hash_one(("mirror", self))
    }

    fn source(&self) -> Option<AssetId<StandardMaterial>> {
        self.own
    }

    fn material(&self, own: Option<&StandardMaterial>) -> Box<dyn AnyMaterial> {
        let own = own.cloned().unwrap_or_default();
        // It must come just after the mirror. Bevy draws opaque, masked, transmissive and then blended materials.
        let (alpha_mode, sort_bias) = match own.alpha_mode {
            AlphaMode::Opaque if own.specular_transmission == 0.0 && !self.is_cut => (AlphaMode::Mask(0.5), 0.0),
            AlphaMode::Opaque | AlphaMode::Mask(_) | AlphaMode::AlphaToCoverage => (AlphaMode::Premultiplied, -1e9),
            _ => (AlphaMode::Premultiplied, own.depth_bias + 1e-3),
        };
        let cutoff = match own.alpha_mode {
            AlphaMode::Mask(cutoff) => Some(cutoff),
            AlphaMode::AlphaToCoverage => Some(0.5),
            _ => None,
        };
        let is_solid = (cutoff.is_some() || own.alpha_mode == AlphaMode::Opaque)
            && own.specular_transmission == 0.0
            && own.diffuse_transmission == 0.0;
        let extension = MirrorExtension {
            blurs: self.blurs,
            ripples: self.ripples,
            bends: self.bends,
            has_fine_ripples: self.has_fine_ripples,
            is_water: self.is_water,
            draws_body: self.is_water && self.own.is_some() && is_solid && !own.unlit && own.emissive_texture.is_none(),
            has_normal_map: own.normal_map_texture.is_some(),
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
            emissive_texture: Some(self.color.clone()),
            occlusion_texture: self.heights.clone(),
            ..own
        };
        Box::new(ExtendedMaterial { base, extension })
    }
}

impl MaterialExtension for MirrorExtension {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    fn enable_prepass() -> bool {
        false
    }

    fn enable_oit() -> bool {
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
        let own = key.bind_group_data;
        if let Some(depth) = &mut descriptor.depth_stencil {
            depth.depth_write_enabled = Some(false);
            // The mirror's own shader may round its depth differently.
            depth.bias.constant = own.depth_bias.saturating_add(16);
            depth.bias.slope_scale = 0.05;
        }
        if let Some(fragment) = &mut descriptor.fragment {
            let wanted = [
                ("BLURS", own.blurs),
                ("RIPPLES", own.ripples),
                ("BENDS", own.bends),
                ("FINE_RIPPLES", own.has_fine_ripples),
                ("WATER", own.is_water),
                ("DRAWS_BODY", own.draws_body),
                ("HAS_HOLES", own.has_holes),
                ("READS_MATERIAL", own.blurs || own.has_holes || own.has_normal_map || own.is_water),
            ];
            fragment.shader_defs.extend(flags(wanted));
            if let Some(target) = fragment.targets.iter_mut().flatten().next() {
                target.blend = Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING);
            }
        }
        Ok(())
    }
}
