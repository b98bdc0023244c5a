//! Turns any of Bevy's materials into one that runs a stack: its bindings, its shaders and its pipelines.

use std::any::{Any, TypeId};
use std::hash::{BuildHasher, Hash};

use bevy::ecs::system::StaticSystemParam;
use bevy::material::MaterialProperties;
use bevy::material::key::{ErasedMaterialKey, ErasedMaterialPipelineKey};
use bevy::mesh::{MeshAttributeCompressionFlags, MeshVertexBufferLayoutRef};
use bevy::pbr::MaterialPipelineKey;
use bevy::prelude::*;
use bevy::render::render_resource::binding_types::{storage_buffer_read_only_sized, texture_2d};
use bevy::render::render_resource::{
    AsBindGroupError, BindGroupBuilder, BindGroupLayoutDescriptor, PipelineCache, RenderPipelineDescriptor,
    ShaderStages, SpecializedMeshPipelineError, TextureSampleType, TextureViewDimension, UnpreparedBindingResource,
};
use bevy::render::renderer::RenderDevice;
use bevy::shader::{ShaderDefVal, ShaderRef};
use rustc_hash::FxBuildHasher;

use super::shader::{Pass, Passes, StackStages, Stages, plane_flag};
use crate::compat::layout::{
    BUFFER_BINDING, STANDARD_ATTRIBUTES, TEXTURE_BINDING, surface_attribute, surface_location,
};
use crate::compat::materials;
use crate::params::GpuParams;

/// The labels of all pipelines that are made here start with this.
pub(super) const LABEL_PREFIX: &str = "undula_";

/// How a derived material differs from its source, apart from its shaders.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    /// How many planes of a `Surface` its stack reads; `None` if it has no stack.
    pub(super) planes: Option<usize>,
    pub(super) has_appearance: bool,
    pub(super) shades: bool,
    pub(super) discards: bool,
    pub(super) two_sided: bool,
    pub(super) blends: bool,
    pub(super) casts_no_shadow: bool,
    pub(super) keeps_tag: bool,
    pub(super) vertices_read_texture: bool,
}

/// A material that is ready for Bevy's renderer.
pub(crate) type Prepared = (BindGroupBuilder, MaterialProperties);

/// A [`Material`], whatever its type.
pub(crate) trait AnyMaterial: Send + Sync {
    fn shaders(&self) -> Passes<Stages<ShaderRef>>;

    /// A digest of what its pipelines depend on.
    fn pipeline_digest(&self) -> u64;

    /// Runs in the render world.
    fn prepare(&self, world: &mut World, variant: Variant, shaders: &StackStages)
    -> Result<Prepared, AsBindGroupError>;
}

/// All that tells apart the pipelines of two derived materials, besides their sources' own keys.
#[derive(Clone, PartialEq, Hash)]
struct PipelineKey {
    material: TypeId,
    variant: Variant,
    shaders: StackStages,
    is_source_opaque: bool,
}

impl<M: Material<Data: Clone + Eq + Hash>> AnyMaterial for M {
    fn shaders(&self) -> Passes<Stages<ShaderRef>> {
        Passes {
            main: Stages { vertex: M::vertex_shader(), fragment: M::fragment_shader() },
            prepass: Stages { vertex: M::prepass_vertex_shader(), fragment: M::prepass_fragment_shader() },
            deferred: Stages { vertex: M::deferred_vertex_shader(), fragment: M::deferred_fragment_shader() },
        }
    }

    fn pipeline_digest(&self) -> u64 {
        let alpha_mode = std::mem::discriminant(&self.alpha_mode());
        FxBuildHasher.hash_one((TypeId::of::<M>(), self.bind_group_data(), alpha_mode))
    }

    fn prepare(
        &self,
        world: &mut World,
        variant: Variant,
        shaders: &StackStages,
    ) -> Result<Prepared, AsBindGroupError> {
        let is_source_opaque = self.alpha_mode() == AlphaMode::Opaque;
        let alpha_mode = match self.alpha_mode() {
            AlphaMode::Opaque if variant.blends => AlphaMode::Blend,
            // Only a masked material runs a fragment shader in shadow passes.
            AlphaMode::Opaque if variant.discards => AlphaMode::Mask(f32::MIN),
            own => own,
        };
        let mut properties = materials::properties(world, self, alpha_mode).ok_or(AsBindGroupError::RetryNextUpdate)?;
        let bound = world.run_system_cached_with(own_bindings::<M>, self);
        let (mut group, mut layout) = bound.map_err(|_| AsBindGroupError::RetryNextUpdate)??;
        bind_params(world.resource(), variant, &mut group, &mut layout);
        shaders.add_to(&mut properties);
        let key = PipelineKey { material: TypeId::of::<M>(), variant, shaders: shaders.clone(), is_source_opaque };
        properties.material_key = ErasedMaterialKey::new((self.bind_group_data(), key));
        properties.user_specialize = Some(specialize::<M>);
        properties.material_layout = Some(layout);
        properties.shadows_enabled = M::enable_shadows() && !variant.casts_no_shadow;
        properties.prepass_enabled = M::enable_prepass();
        properties.oit_enabled = M::enable_oit();
        Ok((group, properties))
    }
}

/// Never bindless: the parameter buffer could not join a bindless group.
fn own_bindings<M: Material>(
    InRef(material): InRef<M>,
    device: Res<RenderDevice>,
    cache: Res<PipelineCache>,
    mut param: StaticSystemParam<M::Param>,
) -> Result<(BindGroupBuilder, BindGroupLayoutDescriptor), AsBindGroupError> {
    let layout = BindGroupLayoutDescriptor::new(M::label(), &M::bind_group_layout_entries(&device, true));
    let mut group = BindGroupBuilder::default();
    material.build_bind_group(&cache.get_bind_group_layout(&layout), &device, &mut param, true, &mut group)?;
    Ok((group, layout))
}

/// Binds the parameter buffer to only the stages that read it, since each stage may have only so many buffers.
fn bind_params(
    params: &GpuParams,
    variant: Variant,
    group: &mut BindGroupBuilder,
    layout: &mut BindGroupLayoutDescriptor,
) {
    let mut stages = ShaderStages::NONE;
    stages.set(ShaderStages::VERTEX, variant.planes.is_some() && !variant.vertices_read_texture);
    stages.set(ShaderStages::FRAGMENT, variant.has_appearance || variant.shades || variant.discards);
    if !stages.is_empty() {
        layout.entries.push(storage_buffer_read_only_sized(false, None).build(BUFFER_BINDING, stages));
        group.push((BUFFER_BINDING, UnpreparedBindingResource::Buffer(params.buffer.clone())));
    }
    if let Some(texture) = &params.texture
        && variant.vertices_read_texture
    {
        layout.entries.push(texture_2d(TextureSampleType::Uint).build(TEXTURE_BINDING, ShaderStages::VERTEX));
        let view = UnpreparedBindingResource::TextureView(TextureViewDimension::D2, texture.create_view(&default()));
        group.push((TEXTURE_BINDING, view));
    }
}

fn specialize<M: Material<Data: Clone>>(
    pipeline: &dyn Any,
    descriptor: &mut RenderPipelineDescriptor,
    layout: &MeshVertexBufferLayoutRef,
    key: ErasedMaterialPipelineKey,
) -> Result<(), SpecializedMeshPipelineError> {
    let (bind_group_data, own): (M::Data, PipelineKey) = key.material_key.to_key();
    let pipeline = pipeline.downcast_ref().expect("Bevy passes its MaterialPipeline");
    let vertex_shader = descriptor.vertex.shader.clone();
    M::specialize(
        pipeline,
        descriptor,
        layout,
        MaterialPipelineKey { mesh_key: key.mesh_key.downcast(), bind_group_data },
    )?;
    if descriptor.vertex.shader != vertex_shader {
        error!("{} swaps its vertex shader in `specialize`, so effects cannot move its vertices", M::short_type_path());
    }
    own.apply(descriptor, layout)
}

impl PipelineKey {
    fn apply(
        &self,
        descriptor: &mut RenderPipelineDescriptor,
        layout: &MeshVertexBufferLayoutRef,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let variant = self.variant;
        let is_defined = |name: &'static str| descriptor.vertex.shader_defs.contains(&name.into());
        let pass = match (is_defined("PREPASS_PIPELINE"), is_defined("DEFERRED_PREPASS")) {
            (false, _) => Pass::Main,
            (true, false) => Pass::Prepass,
            (true, true) => Pass::Deferred,
        };
        let has_normal_varying = pass == Pass::Main || is_defined("NORMAL_PREPASS_OR_DEFERRED_PREPASS");
        let has_history = pass != Pass::Main && is_defined("MOTION_VECTOR_PREPASS");
        let shaders = self.shaders.passes.get(pass);
        let planes = (0..variant.planes.unwrap_or(0)).filter(|&plane| layout.0.contains(surface_attribute(plane)));
        let planes: Vec<usize> = planes.collect();

        let compression = layout.0.get_attribute_compression();
        let mut defs: Vec<ShaderDefVal> = flags([
            ("UNDULA_NORMALS", layout.0.contains(Mesh::ATTRIBUTE_NORMAL)),
            ("UNDULA_COMPRESSED_NORMALS", compression.contains(MeshAttributeCompressionFlags::COMPRESS_NORMAL)),
            ("UNDULA_SURFACE", !planes.is_empty()),
            ("UNDULA_VARYINGS", shaders.fragment_reads_stack && descriptor.fragment.is_some()),
            ("UNDULA_NO_NORMAL_VARYING", !has_normal_varying),
            ("UNDULA_STANDARD_MATERIAL", self.shaders.is_standard),
            ("UNDULA_SHADES", variant.shades || variant.discards),
            ("UNDULA_TWO_SIDED", variant.two_sided),
            ("UNDULA_OPAQUE_SOURCE", self.is_source_opaque),
            ("UNDULA_MADE_TO_BLEND", self.is_source_opaque && variant.blends),
            ("UNDULA_KEEPS_TAG", variant.keeps_tag),
            ("UNDULA_TWO_SLOTS", variant.has_appearance && variant.planes.is_some()),
            ("UNDULA_REST_POSITION", variant.has_appearance),
            ("UNDULA_PREVIOUS_MORPH", has_history && is_defined("HAS_PREVIOUS_MORPH")),
            ("UNDULA_PREVIOUS_SKIN", has_history && is_defined("HAS_PREVIOUS_SKIN")),
        ])
        .collect();
        defs.extend(planes.iter().map(|&plane| plane_flag(plane).into()));
        defs.push(ShaderDefVal::UInt("UNDULA_BUFFER_BINDING".into(), BUFFER_BINDING));
        defs.push(ShaderDefVal::UInt("UNDULA_TEXTURE_BINDING".into(), TEXTURE_BINDING));
        if let Some(fragment) = &mut descriptor.fragment {
            fragment.shader_defs.extend(defs.iter().cloned());
        }
        descriptor.label = Some(format!("{LABEL_PREFIX}{}", descriptor.label.as_deref().unwrap_or_default()).into());
        if variant.two_sided {
            descriptor.primitive.cull_mode = None;
        }
        // Without a stack the vertex shader is Bevy's, which is composed once for all that have its definitions.
        if variant.planes.is_none() {
            return Ok(());
        }
        descriptor.vertex.shader_defs.extend(defs);
        descriptor.vertex.shader_defs.extend(flags([("UNDULA_PARAMS_IN_TEXTURE", variant.vertices_read_texture)]));

        if !shaders.vertex_is_own {
            // One layout for all passes: Bevy's own gives shadows no normals.
            let mut attributes = Vec::new();
            for (location, (attribute, def)) in STANDARD_ATTRIBUTES.iter().enumerate() {
                if descriptor.vertex.shader_defs.contains(&(*def).into()) {
                    attributes.push(attribute.at_shader_location(location as u32));
                }
            }
            descriptor.vertex.buffers = vec![layout.0.get_layout(&attributes)?];
        }
        let surface =
            planes.iter().map(|&plane| surface_attribute(plane).at_shader_location(surface_location(plane) as u32));
        let surface = layout.0.get_layout(&surface.collect::<Vec<_>>())?;
        if let Some(buffer) = descriptor.vertex.buffers.first_mut() {
            buffer.attributes.extend(surface.attributes);
        }
        Ok(())
    }
}

/// A definition for each flag that is set.
pub(crate) fn flags<const N: usize>(flags: [(&'static str, bool); N]) -> impl Iterator<Item = ShaderDefVal> {
    flags.into_iter().filter(|flag| flag.1).map(|flag| flag.0.into())
}
