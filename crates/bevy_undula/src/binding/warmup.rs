//! Bevy draws nothing while a pipeline compiles. So before a visible mesh is given new pipelines, a double that is
//! never drawn has them compiled.

use std::any::Any;

use bevy::camera::visibility::{NoFrustumCulling, RenderLayers};
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::pbr::Lightmap;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy::render::render_resource::{CachedPipelineState, PipelineCache, PipelineDescriptor};
use bevy::render::{ExtractSchedule, MainWorld, RenderApp, RenderPlugin};
use bevy::shader::ShaderCacheError;

use super::helper::helper;
use super::pipeline::LABEL_PREFIX;
use crate::compat::instances::{InstanceOverride, OverrideChanges};
use crate::schedule::BindSteps;

/// Frames with nothing compiling that end a warm-up: one to extract the double, and one to queue its pipelines.
const QUIET_FRAMES: u32 = 2;

pub(super) fn plugin(app: &mut App) {
    let compiles_in_frame =
        app.get_added_plugins::<RenderPlugin>().iter().any(|own| own.synchronous_pipeline_compilation);
    app.insert_resource(PipelineWarmup { is_needed: !compiles_in_frame, ..default() })
        .add_systems(PostUpdate, finish.in_set(BindSteps::Resolve));
    app.sub_app_mut(RenderApp).add_systems(ExtractSchedule, watch);
}

/// Sets of pipelines, by a digest of what they depend on.
#[derive(Resource, Default)]
pub(super) struct PipelineWarmup {
    is_needed: bool,
    ready: HashSet<u64>,
    compiling: HashMap<u64, Double>,
    /// What has been made for the entities that wait, so that it is not made again in each frame.
    kept: Vec<Box<dyn Any + Send + Sync>>,
}

struct Double {
    entity: Entity,
    quiet_frames: u32,
    /// The material and the mesh that it uses.
    assets: Box<dyn Any + Send + Sync>,
}

pub(super) fn is_needed(world: &World) -> bool {
    world.resource::<PipelineWarmup>().is_needed
}

/// Whether `entity` would vanish if it were drawn as `instance` now. It has the `pipelines` compiled if they are new.
pub(super) fn must_wait(
    world: &mut World,
    entity: Entity,
    pipelines: u64,
    instance: InstanceOverride,
    assets: impl Fn() -> Box<dyn Any + Send + Sync>,
) -> bool {
    let warmup = world.resource::<PipelineWarmup>();
    if warmup.ready.contains(&pipelines) {
        return false;
    }
    if !warmup.compiling.contains_key(&pipelines) {
        let double = world.spawn((helper(), NoFrustumCulling)).id();
        world.entity_mut(entity).clone_with_opt_in(double, |builder| {
            builder.without_required_components(|builder| {
                builder.allow::<(Mesh3d, SkinnedMesh, MeshMorphWeights, RenderLayers, Lightmap)>();
            });
        });
        world
            .resource_mut::<OverrideChanges>()
            .push(double, Some(InstanceOverride { is_only_compiled: true, ..instance }));
        let double = Double { entity: double, quiet_frames: 0, assets: assets() };
        world.resource_mut::<PipelineWarmup>().compiling.insert(pipelines, double);
    }
    let is_visible = world.get::<ViewVisibility>(entity).is_some_and(|visibility| visibility.get());
    if is_visible {
        world.resource_mut::<PipelineWarmup>().kept.push(assets());
    }
    is_visible
}

fn watch(mut main_world: ResMut<MainWorld>, cache: Res<PipelineCache>) {
    let mut warmup = main_world.resource_mut::<PipelineWarmup>();
    if warmup.compiling.is_empty() {
        return;
    }
    let is_compiling = cache.pipelines().any(|pipeline| {
        let PipelineDescriptor::RenderPipelineDescriptor(descriptor) = &pipeline.descriptor else { return false };
        let is_unfinished = matches!(
            pipeline.state,
            CachedPipelineState::Queued
                | CachedPipelineState::Creating(_)
                | CachedPipelineState::Err(ShaderCacheError::ShaderNotLoaded(_))
        );
        is_unfinished && descriptor.label.as_ref().is_some_and(|label| label.starts_with(LABEL_PREFIX))
    });
    for double in warmup.compiling.values_mut() {
        double.quiet_frames = if is_compiling { 0 } else { double.quiet_frames + 1 };
    }
}

pub(super) fn finish(
    warmup: ResMut<PipelineWarmup>,
    mut changes: ResMut<OverrideChanges>,
    mut kept_before: Local<Vec<Box<dyn Any + Send + Sync>>>,
    mut commands: Commands,
) {
    let PipelineWarmup { ready, compiling, kept, .. } = warmup.into_inner();
    // Those who still wait ask again later in this frame.
    *kept_before = std::mem::take(kept);
    for (pipelines, double) in compiling.extract_if(|_, double| double.quiet_frames > QUIET_FRAMES) {
        ready.insert(pipelines);
        changes.push(double.entity, None);
        commands.entity(double.entity).try_despawn();
        kept_before.push(double.assets);
    }
}
