//! Gives blended meshes a height in a reflection, by drawing their depth once their colour is done.
//!
//! Without it, glass would fade and ripple as whatever lies behind it.

use bevy::core_pipeline::core_3d::Transparent3d;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_phase::{DrawFunctions, SortedRenderPhase, ViewSortedRenderPhases};
use bevy::render::render_resource::{CachedRenderPipelineId, PipelineCache, RenderPassDescriptor, StoreOp};
use bevy::render::renderer::{RenderContext, ViewQuery};
use bevy::render::view::{ExtractedView, ViewDepthStencilTexture};

use super::components::ReflectionPass;

/// For each blended pipeline, the one that writes only its depth.
#[derive(Resource, Default)]
pub(super) struct Twins(HashMap<CachedRenderPipelineId, CachedRenderPipelineId>);

/// The view's blended meshes, if it has any and keeps heights.
pub(super) fn blended<'a>(
    phases: &'a ViewSortedRenderPhases<Transparent3d>,
    view: &ExtractedView,
    pass: &ReflectionPass,
) -> Option<&'a SortedRenderPhase<Transparent3d>> {
    phases.get(&view.retained_view_entity).filter(|phase| pass.heights.is_some() && !phase.items.is_empty())
}

pub(super) fn prepare(
    views: Query<(&ExtractedView, &ReflectionPass)>,
    phases: Res<ViewSortedRenderPhases<Transparent3d>>,
    cache: Res<PipelineCache>,
    mut twins: ResMut<Twins>,
) {
    let items =
        views.iter().filter_map(|(view, pass)| blended(&phases, view, pass)).flat_map(|phase| phase.items.values());
    // A pipeline has a descriptor only once it is past the queue.
    for item in items.filter(|item| cache.get_render_pipeline(item.pipeline).is_some()) {
        twins.0.entry(item.pipeline).or_insert_with(|| {
            let mut twin = cache.get_render_pipeline_descriptor(item.pipeline).clone();
            twin.fragment = None;
            twin.multisample.alpha_to_coverage_enabled = false;
            twin.depth_stencil.iter_mut().for_each(|depth| depth.depth_write_enabled = Some(true));
            cache.queue_render_pipeline(twin)
        });
    }
}

pub(super) fn draw(
    world: &World,
    view: ViewQuery<(&ExtractedView, &ReflectionPass, &ViewDepthStencilTexture)>,
    mut context: RenderContext,
) -> Result {
    let (entity, (view, pass, depth)) = (view.entity(), view.into_inner());
    let Some(phase) = blended(world.resource(), view, pass) else { return Ok(()) };
    let mut render_pass = context.begin_tracked_render_pass(RenderPassDescriptor {
        label: Some("undula_blended_depth"),
        depth_stencil_attachment: Some(depth.get_attachment(StoreOp::Store)),
        ..default()
    });
    let mut functions = world.resource::<DrawFunctions<Transparent3d>>().write();
    functions.prepare(world);
    let mut next = 0;
    while let Some((_, item)) = phase.items.get_index(next) {
        next += item.batch_range.len().max(1);
        let twin = world.resource::<Twins>().0.get(&item.pipeline).filter(|_| !item.batch_range.is_empty());
        if let Some((&pipeline, function)) = twin.zip(functions.get_mut(item.draw_function)) {
            let (batch_range, extra_index) = (item.batch_range.clone(), item.extra_index.clone());
            function.draw(
                world,
                &mut render_pass,
                entity,
                &Transparent3d { pipeline, batch_range, extra_index, ..*item },
            )?;
        }
    }
    Ok(())
}
