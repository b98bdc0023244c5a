//! The material of glass: the model's own, which labels keep, plus the glass shader.

use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline};
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, Buffer, RenderPipelineDescriptor, SpecializedMeshPipelineError};
use bevy::shader::ShaderRef;

use super::Rows;
use super::rows::{ReadsRows, follow_buffer};
use crate::BindSteps;

const SHADER: Handle<Shader> = bevy::asset::uuid_handle!("3e9b7d24-0c6a-4f18-8d52-71a4e6c3b5f9");

pub(super) fn plugin(app: &mut App) {
    bevy::asset::load_internal_asset!(app, SHADER, "glass.wgsl", Shader::from_wgsl);
    app.add_plugins(MaterialPlugin::<GlassMaterial>::default()).add_systems(
        PostUpdate,
        follow_buffer::<GlassMaterial>.in_set(BindSteps::Refresh).run_if(resource_exists::<Rows>),
    );
}

pub(crate) type GlassMaterial = ExtendedMaterial<StandardMaterial, GlassExtension>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct GlassKey {
    pub(crate) is_physical: bool,
    /// Whether any of the model's own material shows.
    pub(crate) has_label: bool,
    pub(crate) is_textured: bool,
}

impl GlassKey {
    pub(crate) fn casts_shadow(self) -> bool {
        self.is_physical || self.has_label
    }
}

#[derive(Asset, AsBindGroup, TypePath, Clone)]
#[bind_group_data(GlassKey)]
pub(crate) struct GlassExtension {
    #[storage(100, read_only, buffer)]
    pub(crate) rows: Buffer,
    /// The light's ramp above the highlight's.
    #[texture(101)]
    #[sampler(102)]
    pub(crate) ramps: Handle<Image>,
    #[texture(103)]
    pub(crate) texture: Option<Handle<Image>>,
    pub(crate) key: GlassKey,
}

impl From<&GlassExtension> for GlassKey {
    fn from(extension: &GlassExtension) -> Self {
        extension.key
    }
}

impl ReadsRows for GlassMaterial {
    fn rows(&mut self) -> &mut Buffer {
        &mut self.extension.rows
    }
}

impl GlassExtension {
    /// The material that draws `source` as this glass.
    pub(crate) fn over(self, source: &StandardMaterial) -> GlassMaterial {
        // Bevy picks the pass by these. The shader sets the amounts for each pixel.
        let (alpha_mode, specular_transmission) =
            if self.key.is_physical { (AlphaMode::Mask(f32::MIN), 1.0) } else { (AlphaMode::Premultiplied, 0.0) };
        let opaque_render_method = bevy::material::OpaqueRendererMethod::Forward;
        GlassMaterial {
            base: StandardMaterial { alpha_mode, specular_transmission, opaque_render_method, ..source.clone() },
            extension: self,
        }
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
            let GlassKey { is_physical, has_label, is_textured } = key.bind_group_data;
            let flags = [("PHYSICAL", is_physical), ("LABEL", has_label), ("TEXTURED", is_textured)];
            // Glass is in no prepass, so the normals there belong to what lies behind it.
            fragment.shader_defs.retain(|def| *def != "LOAD_PREPASS_NORMALS".into());
            fragment.shader_defs.extend(super::shader_defs(flags));
        }
        Ok(())
    }
}
