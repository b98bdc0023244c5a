//! Gives vessels that are small in the picture a cheaper shader, in each view by itself.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::{BlendState, CachedRenderPipelineId, PipelineCache};

/// Nothing could be made out through a vessel that is narrower than this, in pixels.
const LEAST_WIDTH: f32 = 16.0;
/// With more vessels than this in view, the least width rises, so that a crowd costs no more than a few.
const CROWD: f32 = 16.0;

/// The width in pixels from which rays are traced through a vessel, in a view that has `count` of them.
pub(super) fn least_traced_width(count: usize) -> f32 {
    LEAST_WIDTH * (count as f32 / CROWD).sqrt().max(1.0)
}

/// The pipelines of clear materials, each with its twin for distant vessels.
#[derive(Resource, Default)]
pub(super) struct Twins {
    distant: HashMap<CachedRenderPipelineId, CachedRenderPipelineId>,
    /// A phase keeps its items, so one may still have the twin from the last frame.
    traced: HashMap<CachedRenderPipelineId, CachedRenderPipelineId>,
}

impl Twins {
    pub(super) fn is_distant(&self, pipeline: CachedRenderPipelineId) -> bool {
        self.traced.contains_key(&pipeline)
    }

    /// The pipeline for an item that has `present`. It is the traced one until its twin has been compiled.
    pub(super) fn choose(
        &mut self,
        present: CachedRenderPipelineId,
        is_distant: bool,
        cache: &PipelineCache,
    ) -> CachedRenderPipelineId {
        let traced = self.traced.get(&present).copied().unwrap_or(present);
        // A pipeline has a descriptor only once it is past the queue.
        if !is_distant || cache.get_render_pipeline(traced).is_none() {
            return traced;
        }
        let twin = *self.distant.entry(traced).or_insert_with(|| {
            let mut descriptor = cache.get_render_pipeline_descriptor(traced).clone();
            if let Some(fragment) = &mut descriptor.fragment {
                fragment.shader_defs.push("DISTANT".into());
                for target in fragment.targets.iter_mut().flatten() {
                    target.blend = Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING);
                }
            }
            let twin = cache.queue_render_pipeline(descriptor);
            self.traced.insert(twin, traced);
            twin
        });
        if cache.get_render_pipeline(twin).is_some() { twin } else { traced }
    }
}
