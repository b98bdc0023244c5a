//! Draws a view's layers, and keeps Bevy from drawing their meshes again.

use std::ops::Range;

use bevy::camera::{MainPassResolutionOverride, Viewport};
use bevy::core_pipeline::core_3d::Transparent3d;
use bevy::pbr::{Transmissive3d, ViewTransmissionTexture};
use bevy::prelude::*;
use bevy::render::camera::ExtractedCamera;
use bevy::render::render_phase::{PhaseItem, SortedPhaseItem, ViewSortedRenderPhases};
use bevy::render::render_resource::{RenderPassDescriptor, StoreOp};
use bevy::render::renderer::{RenderContext, ViewQuery};
use bevy::render::view::{ExtractedView, ViewDepthStencilTexture, ViewTarget};

use super::layers::Plans;
use super::{backdrop, caustics};
use crate::compat::views::depth_view;

type View = (
    &'static ExtractedCamera,
    &'static ExtractedView,
    &'static ViewTarget,
    &'static ViewDepthStencilTexture,
    Option<&'static ViewTransmissionTexture>,
    Option<&'static MainPassResolutionOverride>,
);

/// Where a view is drawn.
struct Canvas<'a> {
    entity: Entity,
    view: &'a ExtractedView,
    target: &'a ViewTarget,
    depth: &'a ViewDepthStencilTexture,
    viewport: Option<Viewport>,
}

impl Canvas<'_> {
    fn draw<I: SortedPhaseItem>(&self, world: &World, context: &mut RenderContext, items: &Range<usize>) -> Result {
        let phase = world.resource::<ViewSortedRenderPhases<I>>().get(&self.view.retained_view_entity);
        let Some(phase) = phase else { return Ok(()) };
        if items.is_empty() {
            return Ok(());
        }
        let mut pass = context.begin_tracked_render_pass(RenderPassDescriptor {
            label: Some("undula_clear"),
            color_attachments: &[Some(self.target.get_color_attachment())],
            depth_stencil_attachment: Some(self.depth.get_attachment(StoreOp::Store)),
            ..default()
        });
        if let Some(viewport) = &self.viewport {
            pass.set_camera_viewport(viewport);
        }
        Ok(phase.render_range(&mut pass, world, self.entity, items.clone())?)
    }
}

pub(super) fn draw(world: &World, view: ViewQuery<View>, mut context: RenderContext) -> Result {
    let entity = view.entity();
    let Some(plan) = world.resource::<Plans>().get(&entity) else { return Ok(()) };
    let (camera, view, target, depth, transmission, resolution) = view.into_inner();
    let viewport = Viewport::from_viewport_and_override(camera.viewport.as_ref(), resolution);
    let canvas = Canvas { entity, view, target, depth, viewport };
    if caustics::has_any(world, entity) {
        backdrop::capture(world, &mut context, target.main_texture_view(), depth_view(depth), false);
        caustics::draw(world, &mut context, entity, target, canvas.viewport.as_ref());
    }
    for layer in &plan.layers {
        if let Some(ViewTransmissionTexture { texture, .. }) = transmission
            && !layer.transmissive.is_empty()
        {
            let picture = target.main_texture().as_image_copy();
            context.command_encoder().copy_texture_to_texture(picture, texture.as_image_copy(), texture.size());
        }
        canvas.draw::<Transmissive3d>(world, &mut context, &layer.transmissive)?;
        canvas.draw::<Transparent3d>(world, &mut context, &layer.blended)?;
        backdrop::capture(world, &mut context, target.main_texture_view(), depth_view(depth), plan.blurs);
        canvas.draw::<Transparent3d>(world, &mut context, &layer.clear)?;
    }
    Ok(())
}

/// Bevy skips an item whose range of instances is empty, which a reversed one is.
pub(super) fn withhold(
    view: ViewQuery<&ExtractedView>,
    plans: Res<Plans>,
    mut transparent: ResMut<ViewSortedRenderPhases<Transparent3d>>,
    mut transmissive: ResMut<ViewSortedRenderPhases<Transmissive3d>>,
) {
    let Some(nearest) = plans.get(&view.entity()).and_then(|plan| plan.layers.last()) else { return };
    let view = view.into_inner();
    reverse_ranges(&mut transparent, view, nearest.clear.end);
    reverse_ranges(&mut transmissive, view, nearest.transmissive.end);
}

/// Undoes [`withhold`], for later passes that read the phases.
pub(super) fn restore(
    view: ViewQuery<&ExtractedView>,
    plans: Res<Plans>,
    transparent: ResMut<ViewSortedRenderPhases<Transparent3d>>,
    transmissive: ResMut<ViewSortedRenderPhases<Transmissive3d>>,
) {
    withhold(view, plans, transparent, transmissive);
}

fn reverse_ranges<I: SortedPhaseItem>(phases: &mut ViewSortedRenderPhases<I>, view: &ExtractedView, count: usize) {
    let Some(phase) = phases.get_mut(&view.retained_view_entity) else { return };
    for item in phase.items.values_mut().take(count) {
        let range = PhaseItem::batch_range_mut(item);
        std::mem::swap(&mut range.start, &mut range.end);
    }
}
