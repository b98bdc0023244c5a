//! The material of glass: the model's own, which labels keep, with the glass shader.

use std::hash::BuildHasher;

use bevy::material::OpaqueRendererMethod;
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline};
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError};
use bevy::shader::ShaderRef;
use undula::liquid::{Glass, GlassStyle};

use crate::binding::{AnyMaterial, Replacement, flags};

const SHADER: Handle<Shader> = bevy::asset::uuid_handle!("3e9b7d24-0c6a-4f18-8d52-71a4e6c3b5f9");

pub(super) fn load_shader(app: &mut App) {
    bevy::asset::load_internal_asset!(app, SHADER, "glass.wgsl", Shader::from_wgsl);
}

/// It binds nothing, so glass fits on any GPU that a standard material fits on.
#[derive(Asset, AsBindGroup, TypePath, Clone, Copy, PartialEq, Eq, Hash)]
#[bind_group_data(GlassExtension)]
pub(super) struct GlassExtension {
    is_physical: bool,
    /// Whether any of the model's own material shows.
    has_label: bool,
    is_textured: bool,
}

impl From<&GlassExtension> for GlassExtension {
    fn from(extension: &GlassExtension) -> Self {
        *extension
    }
}

impl GlassExtension {
    pub(super) fn of(glass: &Glass) -> Self {
        GlassExtension {
            is_physical: glass.style == GlassStyle::Physical,
            has_label: glass.has_bands() || glass.strength < 1.0,
            is_textured: glass.texture.is_some(),
        }
    }

    /// The glass for a mesh whose own material is `own`.
    pub(super) fn over(
        self,
        own: Option<AssetId<StandardMaterial>>,
        materials: &Assets<StandardMaterial>,
    ) -> GlassMaterial {
        // With no label, all that matters about that is which faces it shows. Other glass can then share the draw.
        let shows_other_faces =
            |id| materials.get(id).is_some_and(|own| own.cull_mode != StandardMaterial::default().cull_mode);
        GlassMaterial { extension: self, source: own.filter(|&id| self.has_label || shows_other_faces(id)) }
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
        // Bevy picks the pass by these. The shader sets the amounts for each pixel.
        let is_physical = self.extension.is_physical;
        let base = StandardMaterial {
            alpha_mode: if is_physical { AlphaMode::Mask(f32::MIN) } else { AlphaMode::Premultiplied },
            specular_transmission: if is_physical { 1.0 } else { 0.0 },
            opaque_render_method: OpaqueRendererMethod::Forward,
            ..source.cloned().unwrap_or_default()
        };
        Box::new(ExtendedMaterial { base, extension: self.extension })
    }

    fn casts_shadows(&self) -> bool {
        self.extension.is_physical || self.extension.has_label
    }

    fn needs_normals(&self) -> bool {
        true
    }

    fn shows_own_material(&self) -> bool {
        self.extension.has_label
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
            let GlassExtension { is_physical, has_label, is_textured } = key.bind_group_data;
            // Glass is in no prepass, so the normals there belong to what lies behind it.
            fragment.shader_defs.retain(|def| *def != "LOAD_PREPASS_NORMALS".into());
            fragment.shader_defs.extend(flags([
                ("PHYSICAL", is_physical),
                ("LABEL", has_label),
                ("TEXTURED", is_textured),
            ]));
        }
        Ok(())
    }
}
