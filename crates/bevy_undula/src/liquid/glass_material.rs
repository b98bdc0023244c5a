//! The material of toon glass.

use std::hash::BuildHasher;

use bevy::material::OpaqueRendererMethod;
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline};
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError};
use bevy::shader::ShaderRef;

use crate::binding::{AnyMaterial, Replacement, flags};

const SHADER: Handle<Shader> = bevy::asset::uuid_handle!("3e9b7d24-0c6a-4f18-8d52-71a4e6c3b5f9");

pub(super) fn load_shader(app: &mut App) {
    bevy::asset::load_internal_asset!(app, SHADER, "glass.wesl", Shader::from_wesl);
}

/// It binds nothing, so glass fits on any GPU that a standard material fits on.
#[derive(Asset, AsBindGroup, TypePath, Clone, Copy, PartialEq, Eq, Hash)]
#[bind_group_data(GlassExtension)]
pub(super) struct GlassExtension {
    pub(super) is_textured: bool,
    pub(super) casts_shadows: bool,
}

impl From<&GlassExtension> for GlassExtension {
    fn from(extension: &GlassExtension) -> Self {
        *extension
    }
}

impl GlassExtension {
    /// The glass for a mesh whose own material is `own`.
    pub(super) fn over(
        self,
        own: Option<AssetId<StandardMaterial>>,
        materials: &Assets<StandardMaterial>,
    ) -> GlassMaterial {
        // All that matters about that is which faces it shows. Other glass can then share the draw.
        let shows_other_faces =
            |id| materials.get(id).is_some_and(|own| own.cull_mode != StandardMaterial::default().cull_mode);
        GlassMaterial { extension: self, source: own.filter(|&id| shows_other_faces(id)) }
    }
}

#[derive(Hash)]
pub(super) struct GlassMaterial {
    extension: GlassExtension,
    source: Option<AssetId<StandardMaterial>>,
}

impl Replacement for GlassMaterial {
    fn digest(&self) -> u64 {
        rustc_hash::FxBuildHasher.hash_one(("glass", self))
    }

    fn source(&self) -> Option<AssetId<StandardMaterial>> {
        self.source
    }

    fn material(&self, source: Option<&StandardMaterial>) -> Box<dyn AnyMaterial> {
        let base = StandardMaterial {
            alpha_mode: AlphaMode::Premultiplied,
            specular_transmission: 0.0,
            opaque_render_method: OpaqueRendererMethod::Forward,
            ..source.cloned().unwrap_or_default()
        };
        Box::new(ExtendedMaterial { base, extension: self.extension })
    }

    fn casts_shadows(&self) -> bool {
        self.extension.casts_shadows
    }

    fn needs_normals(&self) -> bool {
        true
    }
}

impl MaterialExtension for GlassExtension {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    /// For shadows only.
    fn prepass_fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    fn enable_prepass() -> bool {
        false
    }

    fn specialize(
        _: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        if let Some(fragment) = &mut descriptor.fragment {
            // Glass is in no prepass, so the normals there belong to what lies behind it.
            fragment.shader_defs.retain(|def| *def != "LOAD_PREPASS_NORMALS".into());
            fragment.shader_defs.extend(flags([("TEXTURED", key.bind_group_data.is_textured)]));
        }
        Ok(())
    }
}
