//! Hands Bevy's renderer a material that is no asset, and whose bindings are chosen at run time.

use std::any::TypeId;
use std::sync::Arc;

use bevy::asset::UntypedAssetId;
use bevy::asset::uuid::Uuid;
use bevy::material::key::ErasedMeshPipelineKey;
use bevy::material::{MaterialProperties, OpaqueRendererMethod, RenderPhaseType};
use bevy::pbr::{DefaultOpaqueRendererMethod, MeshPipelineKey, PreparedMaterial};
use bevy::prelude::*;
use bevy::reflect::TypeRegistry;
use bevy::render::erased_render_asset::ErasedRenderAssets;
use bevy::render::material_bind_groups::{
    MaterialBindGroupAllocator, MaterialBindGroupAllocators, RenderMaterialBindings,
};
use bevy::render::render_resource::{BindGroupBuilder, BindGroupLayoutDescriptor};
use bevy::render::renderer::RenderDevice;

/// Bevy keeps an allocator of bind groups for each type of material. All of ours share the one for this type.
struct Derived;

pub(crate) fn material_id(number: u64) -> UntypedAssetId {
    UntypedAssetId::Uuid { type_id: TypeId::of::<Derived>(), uuid: Uuid::from_u64_pair(0, number) }
}

pub(crate) fn add_allocator(device: Res<RenderDevice>, mut allocators: ResMut<MaterialBindGroupAllocators>) {
    // An allocator that is not bindless takes a layout with each bind group, so this one is never used.
    let allocator =
        MaterialBindGroupAllocator::new(&device, "undula", None, BindGroupLayoutDescriptor::default(), None);
    allocators.insert(TypeId::of::<Derived>(), allocator);
}

/// The properties that Bevy would give a material, with no layout, shaders or key yet. `None` in the first frames.
pub(crate) fn properties(world: &World, material: &impl Material, alpha_mode: AlphaMode) -> Option<MaterialProperties> {
    // Some of the functions are private, but are the same for every material, and Bevy always has this one.
    let any = world.resource::<ErasedRenderAssets<PreparedMaterial>>().get(AssetId::<StandardMaterial>::default())?;
    let reads_transmission = material.reads_view_transmission_texture();
    let render_phase_type = match alpha_mode {
        _ if reads_transmission => RenderPhaseType::Transmissive,
        AlphaMode::Blend | AlphaMode::Premultiplied | AlphaMode::Add | AlphaMode::Multiply => {
            RenderPhaseType::Transparent
        }
        AlphaMode::Opaque | AlphaMode::AlphaToCoverage => RenderPhaseType::Opaque,
        AlphaMode::Mask(_) => RenderPhaseType::AlphaMask,
    };
    let render_method = match material.opaque_render_method() {
        OpaqueRendererMethod::Auto => *world.resource::<DefaultOpaqueRendererMethod>().path("0").ok()?,
        chosen => chosen,
    };
    Some(MaterialProperties {
        alpha_mode,
        render_phase_type,
        render_method,
        depth_bias: material.depth_bias(),
        reads_view_transmission_texture: reads_transmission,
        mesh_pipeline_key_bits: ErasedMeshPipelineKey::new(MeshPipelineKey::empty()),
        draw_functions: any.properties.draw_functions.clone(),
        base_specialize: any.properties.base_specialize,
        prepass_specialize: any.properties.prepass_specialize,
        ..default()
    })
}

/// Makes a material ready to draw, in place of any that has its id. `properties` must have a layout.
pub(crate) fn insert(
    world: &mut World,
    id: UntypedAssetId,
    mut group: BindGroupBuilder,
    properties: MaterialProperties,
) {
    // The allocator reuses the place that was freed last, so the draws that name the old bind group stay right.
    remove(world, id);
    let mut allocators = world.resource_mut::<MaterialBindGroupAllocators>();
    let (Some(allocator), Some(layout)) = (allocators.get_mut(&id.type_id()), &properties.material_layout) else {
        return;
    };
    let binding = allocator.allocate_unprepared(&mut group, layout);
    world.resource_mut::<RenderMaterialBindings>().insert(id, binding);
    let prepared = PreparedMaterial { binding, properties: Arc::new(properties) };
    world.resource_mut::<ErasedRenderAssets<PreparedMaterial>>().insert(id, prepared);
}

/// Makes Bevy look for the material again in each frame, until it is [inserted](insert).
pub(crate) fn suspend(world: &mut World, id: UntypedAssetId) {
    world.resource_mut::<ErasedRenderAssets<PreparedMaterial>>().remove(id);
}

pub(crate) fn remove(world: &mut World, id: UntypedAssetId) {
    suspend(world, id);
    if let Some(binding) = world.resource_mut::<RenderMaterialBindings>().remove(&id)
        && let Some(allocator) = world.resource_mut::<MaterialBindGroupAllocators>().get_mut(&id.type_id())
    {
        allocator.free(binding);
    }
}

/// If `component` is a `MeshMaterial3d<M>`, the name of `M`. Bevy's `MaterialPlugin` registers each for reflection.
pub(crate) fn material_name(registry: &TypeRegistry, component: TypeId) -> Option<&'static str> {
    let path = registry.get(component)?.type_info().type_path_table().short_path();
    path.strip_prefix("MeshMaterial3d<")?.strip_suffix('>')
}

/// The component that Bevy's meshlet renderer draws, if that is built in.
pub(crate) fn meshlet_component(registry: &TypeRegistry) -> Option<TypeId> {
    Some(registry.get_with_short_type_path("MeshletMesh3d")?.type_id())
}
