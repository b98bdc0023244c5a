//! What keeps the model's own material on a vessel: bands on its glass, and whole parts such as a cork.

use std::hash::BuildHasher;

use bevy::camera::visibility::NoFrustumCulling;
use bevy::material::OpaqueRendererMethod;
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::pbr::{ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline};
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError};
use bevy::shader::{ShaderDefVal, ShaderRef};
use bytemuck::{Pod, Zeroable};
use undula::Bounds;
use undula::liquid::Glass;

use crate::binding::{AnyMaterial, Deformation, Replacement, flags, put};
use crate::hierarchy::AttachedTo;

const SHADER: Handle<Shader> = bevy::asset::uuid_handle!("7d41b8e6-2a95-4c07-91f3-c8e5a60b2d19");
/// In the depth buffer's smallest steps: enough to lie before the glass, whose shader may round its depth differently.
const DEPTH_BIAS: i32 = 64;

pub(super) fn load_shader(app: &mut App) {
    bevy::asset::load_internal_asset!(app, SHADER, "label.wesl", Shader::from_wesl);
}

/// A part's own material, seen from both sides, since glass lets its back be seen.
pub(super) struct TwoSided(pub(super) AssetId<StandardMaterial>);

impl Replacement for TwoSided {
    fn digest(&self) -> u64 {
        rustc_hash::FxBuildHasher.hash_one("two-sided")
    }

    fn source(&self) -> Option<AssetId<StandardMaterial>> {
        Some(self.0)
    }

    fn material(&self, source: Option<&StandardMaterial>) -> Box<dyn AnyMaterial> {
        Box::new(two_sided(source.cloned().unwrap_or_default()))
    }
}

fn two_sided(own: StandardMaterial) -> StandardMaterial {
    StandardMaterial { cull_mode: None, double_sided: true, ..own }
}

/// The material of a copy of a glass mesh, which shows only the bands. It is in the picture before the glass is drawn.
#[derive(Hash)]
pub(super) struct LabelMaterial {
    pub(super) source: Option<AssetId<StandardMaterial>>,
    /// Whether it also lies faintly over the rest, as it does while the glass's strength is below 1.
    pub(super) is_blended: bool,
}

impl Replacement for LabelMaterial {
    fn digest(&self) -> u64 {
        rustc_hash::FxBuildHasher.hash_one(("label", self))
    }

    fn source(&self) -> Option<AssetId<StandardMaterial>> {
        self.source
    }

    fn material(&self, source: Option<&StandardMaterial>) -> Box<dyn AnyMaterial> {
        /// In metres of Bevy's sorting: it is drawn just after its glass.
        const SORT_BIAS: f32 = 1e-4;
        let own = StandardMaterial {
            specular_transmission: 0.0,
            opaque_render_method: OpaqueRendererMethod::Forward,
            ..source.cloned().unwrap_or_default()
        };
        let base = if self.is_blended {
            StandardMaterial { alpha_mode: AlphaMode::Blend, depth_bias: own.depth_bias + SORT_BIAS, ..own }
        } else {
            StandardMaterial { alpha_mode: AlphaMode::Mask(f32::MIN), ..two_sided(own) }
        };
        Box::new(ExtendedMaterial { base, extension: LabelExtension { is_blended: self.is_blended } })
    }

    fn needs_normals(&self) -> bool {
        true
    }

    fn shows_own_material(&self) -> bool {
        true
    }
}

/// It binds nothing, so a label fits on any GPU that a standard material fits on.
#[derive(Asset, AsBindGroup, TypePath, Clone, Copy, PartialEq, Eq, Hash)]
#[bind_group_data(LabelExtension)]
struct LabelExtension {
    is_blended: bool,
}

impl From<&LabelExtension> for LabelExtension {
    fn from(extension: &LabelExtension) -> Self {
        *extension
    }
}

impl MaterialExtension for LabelExtension {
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
        let LabelExtension { is_blended } = key.bind_group_data;
        let samples = key.mesh_key.msaa_samples();
        if let Some(fragment) = &mut descriptor.fragment {
            // It is in no prepass, so the normals there belong to what lies behind it.
            fragment.shader_defs.retain(|def| *def != "LOAD_PREPASS_NORMALS".into());
            fragment
                .shader_defs
                .extend(flags([("BLENDED", is_blended), ("COVERS_SAMPLES", !is_blended && samples > 1)]));
            fragment.shader_defs.push(ShaderDefVal::UInt("SAMPLES".into(), samples));
        }
        if let Some(depth) = &mut descriptor.depth_stencil {
            depth.bias.constant += DEPTH_BIAS;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LabelParams {
    /// Takes a world point to a share of the model's height.
    height_from_world: [f32; 4],

    label_bottom: f32,
    label_top: f32,
    cap_start: f32,
    strength: f32,
}

impl LabelParams {
    pub(super) fn new(glass: &Glass, bounds: Bounds, world_from_object: bevy::math::Affine3A) -> Self {
        /// Beyond either end of a model, as a share of its height.
        const BEYOND: f32 = 10.0;
        let matrix = world_from_object.matrix3;
        let rise = Vec3::from(matrix.z_axis.cross(matrix.x_axis)) / (matrix.determinant() * bounds.extent().y);
        let height = rise.extend(-rise.dot(world_from_object.transform_point3(bounds.min)));
        // A band that reaches an end of the model must not be half covered there.
        let edge = |share: f32| {
            if share <= 0.0 {
                -BEYOND
            } else if share >= 1.0 {
                BEYOND
            } else {
                share
            }
        };
        LabelParams {
            height_from_world: if height.is_finite() { height } else { Vec4::W * 0.5 }.into(),
            label_bottom: edge(glass.label_bottom),
            label_top: edge(glass.label_top),
            cap_start: edge(1.0 - glass.cap),
            strength: glass.strength,
        }
    }
}

/// On the helper that draws a glass mesh's bands. It holds whether that has been given the mesh's effects.
#[derive(Component, Default)]
pub(super) struct Label(Option<bool>);

type Shape = (
    Ref<'static, Mesh3d>,
    Option<Ref<'static, Deformation>>,
    Option<Ref<'static, SkinnedMesh>>,
    Option<Ref<'static, MeshMorphWeights>>,
);

/// Keeps each label the shape of its glass.
pub(super) fn follow_glass(
    mut labels: Query<(Entity, &AttachedTo, &mut Label)>,
    glass: Query<Shape>,
    mut commands: Commands,
) {
    for (entity, attached_to, mut label) in &mut labels {
        let Ok((mesh, deformation, skin, weights)) = glass.get(attached_to.0) else { continue };
        let is_changed = mesh.is_changed()
            || deformation.as_ref().is_some_and(Ref::is_changed)
            || skin.as_ref().is_some_and(Ref::is_changed)
            || weights.as_ref().is_some_and(Ref::is_changed);
        if !is_changed && label.0 == Some(deformation.is_some()) {
            continue;
        }
        label.0 = Some(deformation.is_some());
        let is_rigid = deformation.is_none() && skin.is_none() && weights.is_none();
        let mut helper = commands.entity(entity);
        helper.try_insert(Mesh3d::clone(&mesh));
        put(&mut helper, (!is_rigid).then_some(NoFrustumCulling));
        put(&mut helper, deformation.as_deref().cloned());
        put(&mut helper, skin.as_deref().cloned());
        put(&mut helper, weights.as_deref().cloned());
    }
}
