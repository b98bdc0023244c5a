//! Changes what the render world draws for an entity, and leaves the entity's components as the game set them.
//!
//! Bevy copies a mesh entity's mesh, material and tag to the render world whenever one of them, its place or its
//! visibility has changed. Each such copy is overwritten here before anything reads it.

use bevy::asset::UntypedAssetId;
use bevy::pbr::{
    MeshInputUniform, RenderMaterialInstance, RenderMaterialInstances, RenderMeshInstanceGpuBuilder,
    RenderMeshInstanceGpuQueue, RenderMeshInstanceGpuQueues, RenderMeshInstanceSharedFlat,
    RenderMeshInstanceSharedFlatBlob, RenderMeshInstances, RenderMeshInstancesGpu, prepare_morph_descriptors,
};
use bevy::prelude::*;
use bevy::render::camera::{DirtySpecializationSystems, DirtySpecializations};
use bevy::render::material_bind_groups::RenderMaterialBindings;
use bevy::render::render_resource::AtomicPod;
use bevy::render::sync_world::{MainEntity, MainEntityHashMap, MainEntityHashSet};
use bevy::render::{ExtractSchedule, MainWorld, Render, RenderApp, RenderSystems};
use bevy::tasks::ComputeTaskPool;

/// What is drawn in place of an entity's own.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct InstanceOverride {
    /// `None` draws nothing.
    pub(crate) material: Option<UntypedAssetId>,
    /// `None` keeps its mesh.
    pub(crate) mesh: Option<AssetId<Mesh>>,
    /// Its first row in the parameter buffer.
    pub(crate) slot: u32,
    /// Whether its tag stays, and the slot takes the place of its lightmap's rectangle.
    pub(crate) keeps_tag: bool,
    /// Whether its pipelines are compiled, but it is never drawn.
    pub(crate) is_only_compiled: bool,
}

/// The overrides that have changed in this frame. `None` gives an entity its own back.
#[derive(Resource, Default)]
pub(crate) struct OverrideChanges {
    changes: Vec<(Entity, Option<InstanceOverride>)>,
    can_keep_tags: bool,
}

impl OverrideChanges {
    pub(crate) fn push(&mut self, entity: Entity, change: Option<InstanceOverride>) {
        self.changes.push((entity, change));
    }

    /// Whether [`InstanceOverride::keeps_tag`] works on this GPU. It does where a compute pass builds the meshes' uniforms.
    pub(crate) fn can_keep_tags(&self) -> bool {
        self.can_keep_tags
    }
}

/// Makes Bevy copy an entity's mesh and material again. Marking `Mesh3d` would also make it measure the mesh again.
pub(crate) fn extract_again(entity: &mut EntityWorldMut) {
    if let Some(mut visibility) = entity.get_mut::<ViewVisibility>() {
        visibility.set_changed();
    }
}

#[derive(Resource, Default)]
struct Overrides {
    all: MainEntityHashMap<InstanceOverride>,
    only_compiled: MainEntityHashSet,
}

pub(crate) struct InstancesPlugin;

impl Plugin for InstancesPlugin {
    fn build(&self, app: &mut App) {
        // The shader reads the slot from this field.
        const _: fn(MeshInputUniform) -> UVec2 = |uniform| uniform.lightmap_uv_rect;
        app.init_resource::<OverrideChanges>();
        app.sub_app_mut(RenderApp)
            .init_resource::<Overrides>()
            .add_systems(ExtractSchedule, extract.in_set(DirtySpecializationSystems::CheckForChanges))
            .add_systems(Render, overwrite.in_set(RenderSystems::PrepareMeshes).before(prepare_morph_descriptors))
            .add_systems(Render, withhold.after(RenderSystems::Specialize).before(RenderSystems::Queue));
    }

    fn finish(&self, app: &mut App) {
        let instances = app.sub_app(RenderApp).world().resource::<RenderMeshInstances>();
        let can_keep_tags = matches!(instances, RenderMeshInstances::GpuBuilding(_));
        app.world_mut().resource_mut::<OverrideChanges>().can_keep_tags = can_keep_tags;
    }
}

fn extract(
    mut main_world: ResMut<MainWorld>,
    mut overrides: ResMut<Overrides>,
    mut materials: ResMut<RenderMaterialInstances>,
    mut dirty: ResMut<DirtySpecializations>,
) {
    for (entity, change) in main_world.resource_mut::<OverrideChanges>().changes.drain(..) {
        let entity = MainEntity::from(entity);
        let old = match change {
            Some(new) => overrides.all.insert(entity, new),
            None => overrides.all.remove(&entity),
        };
        if change.is_some_and(|new| new.is_only_compiled) {
            overrides.only_compiled.insert(entity);
        } else {
            overrides.only_compiled.remove(&entity);
        }
        // For an entity with no material of its own, Bevy has nothing to put back.
        let drawn = materials.instances.get(&entity).map(|instance| instance.asset_id);
        if drawn == old.and_then(|old| old.material) {
            materials.instances.remove(&entity);
        }
        dirty.changed_renderables.insert(entity);
    }
}

fn overwrite(
    overrides: Res<Overrides>,
    instances: Res<RenderMeshInstances>,
    queues: Option<ResMut<RenderMeshInstanceGpuQueues>>,
    bindings: Res<RenderMaterialBindings>,
    mut materials: ResMut<RenderMaterialInstances>,
) {
    if overrides.all.is_empty() {
        return;
    }
    for entity in &overrides.only_compiled {
        set_material(&mut materials, *entity, &overrides.all[entity]);
    }
    match (&*instances, queues) {
        (RenderMeshInstances::GpuBuilding(instances), Some(mut queues)) => {
            // A crowd that moves is copied in every frame, so each of Bevy's queues gets a core.
            let present = &*materials;
            let all = &overrides.all;
            let with_wrong_material = ComputeTaskPool::get().scope(|scope| {
                for queue in queues.iter_mut() {
                    if changed_instances(queue).next().is_some() {
                        scope.spawn(async move { overwrite_queue(queue, all, instances, present) });
                    }
                }
            });
            for entity in with_wrong_material.into_iter().flatten() {
                set_material(&mut materials, entity, &overrides.all[&entity]);
            }
        }
        (RenderMeshInstances::CpuBuilding(instances), _) => {
            for (entity, wanted) in &overrides.all {
                let Some(instance) = instances.get(entity) else { continue };
                set_material(&mut materials, *entity, wanted);
                set_mesh_and_tag(instance, wanted);
                if let Some(binding) = wanted.material.and_then(|material| bindings.get(&material)) {
                    instance.set_material_bindings_index(*binding);
                }
            }
        }
        _ => {}
    }
}

/// Returns the entities that still need their material set.
fn overwrite_queue(
    queue: &mut RenderMeshInstanceGpuQueue,
    overrides: &MainEntityHashMap<InstanceOverride>,
    instances: &RenderMeshInstancesGpu,
    materials: &RenderMaterialInstances,
) -> Vec<MainEntity> {
    let mut with_wrong_material = Vec::new();
    for (entity, builder) in changed_instances(queue) {
        let Some(wanted) = overrides.get(&entity) else { continue };
        if materials.instances.get(&entity).map(|instance| instance.asset_id) != wanted.material {
            with_wrong_material.push(entity);
        }
        let shared = RenderMeshInstanceSharedFlatBlob::from(&builder.shared);
        set_mesh_and_tag(&shared, wanted);
        builder.shared = RenderMeshInstanceSharedFlat::read_from_blob(&shared);
        if wanted.keeps_tag {
            builder.lightmap_uv_rect.x = wanted.slot;
        }
        // Morph targets are looked up by the last frame's instance, before the queue is applied.
        if let Some(instance) = instances.get(&entity) {
            instance.set_mesh_asset_id(shared.mesh_asset_id());
        }
    }
    with_wrong_material
}

fn changed_instances(
    queue: &mut RenderMeshInstanceGpuQueue,
) -> impl Iterator<Item = (MainEntity, &mut RenderMeshInstanceGpuBuilder)> {
    let mut unculled = &mut [][..];
    let mut culled = [&mut [][..], &mut [][..]];
    match queue {
        RenderMeshInstanceGpuQueue::None => {}
        RenderMeshInstanceGpuQueue::CpuCulling { changed, .. } => unculled = changed,
        RenderMeshInstanceGpuQueue::GpuCulling { changed_cpu_culling, changed_gpu_culling, .. } => {
            culled = [changed_cpu_culling, changed_gpu_culling];
        }
    }
    let culled = culled.into_iter().flatten().map(|(entity, builder, _)| (*entity, builder));
    unculled.iter_mut().map(|(entity, builder)| (*entity, builder)).chain(culled)
}

fn set_material(materials: &mut RenderMaterialInstances, entity: MainEntity, wanted: &InstanceOverride) {
    let last_change_tick = materials.current_change_tick;
    match wanted.material {
        Some(asset_id) => materials.instances.insert(entity, RenderMaterialInstance { asset_id, last_change_tick }),
        None => materials.instances.remove(&entity),
    };
}

fn set_mesh_and_tag(instance: &RenderMeshInstanceSharedFlatBlob, wanted: &InstanceOverride) {
    if let Some(mesh) = wanted.mesh {
        instance.set_mesh_asset_id(mesh);
    }
    if !wanted.keeps_tag {
        instance.set_tag(wanted.slot);
    }
}

/// Bevy queues no draw for an entity with no material. By now it has asked for the entity's pipelines.
fn withhold(overrides: Res<Overrides>, mut materials: ResMut<RenderMaterialInstances>) {
    for entity in &overrides.only_compiled {
        materials.instances.remove(entity);
    }
}
