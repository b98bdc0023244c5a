//! Whether the last frame showed everything.

use bevy::asset::{RecursiveDependencyLoadState, UntypedAssetId, VisitAssetDependencies};
use bevy::ecs::message::MessageCursor;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::render_resource::{CachedPipelineState, PipelineCache};
use bevy::shader::ShaderCacheError;

use super::error::HeadlessError;
use crate::problem::{Loading, Problem};

/// After any wait, this many frames must pass with nothing new: each asset or pipeline that arrives can call for another.
const QUIET_FRAMES: u32 = 2;

#[derive(Default)]
pub(super) struct Watch {
    pub(super) assets: Vec<UntypedHandle>,
    problems: MessageCursor<Problem>,
    pipelines: usize,
    pub(super) quiet_frames: u32,
}

impl Watch {
    pub(super) fn first_problem(&mut self, world: &World) -> Option<Problem> {
        self.problems.read(world.resource::<Messages<Problem>>()).next().cloned()
    }

    /// What the last frame lacked, if anything.
    pub(super) fn awaited(&mut self, app: &mut App) -> Result<Option<&'static str>, HeadlessError> {
        let awaited = if self.pipelines_pending(app)? {
            Some("shaders")
        } else if self.assets_pending(app.world_mut())? {
            Some("assets")
        } else {
            None
        };
        self.quiet_frames = if awaited.is_some() { 0 } else { self.quiet_frames.saturating_add(1) };
        Ok(awaited.or((self.quiet_frames < QUIET_FRAMES).then_some("a steady frame")))
    }

    fn pipelines_pending(&mut self, app: &App) -> Result<bool, HeadlessError> {
        let cache = app.sub_app(RenderApp).world().resource::<PipelineCache>();
        let mut pending = std::mem::replace(&mut self.pipelines, cache.pipelines().count()) != self.pipelines;
        // A failed pipeline leaves Bevy's waiting list, so each one is asked.
        for pipeline in cache.pipelines() {
            match &pipeline.state {
                CachedPipelineState::Ok(_) => {}
                CachedPipelineState::Err(
                    error @ (ShaderCacheError::ProcessShaderError(_) | ShaderCacheError::CreateShaderModule(_)),
                ) => {
                    return Err(HeadlessError::Shader(error.to_string()));
                }
                _ => pending = true,
            }
        }
        Ok(pending)
    }

    fn assets_pending(&self, world: &mut World) -> Result<bool, HeadlessError> {
        let mut wanted: Vec<UntypedAssetId> = self.assets.iter().map(UntypedHandle::id).collect();
        wanted.extend(world.query::<&Mesh3d>().iter(world).map(|mesh| mesh.id().untyped()));
        wanted.extend(
            world.query::<&MeshMaterial3d<StandardMaterial>>().iter(world).map(|material| material.id().untyped()),
        );
        #[cfg(feature = "files")]
        {
            use crate::files::{EffectsFrom, SceneFrom};

            wanted.extend(world.query::<&EffectsFrom>().iter(world).map(|from| from.0.id().untyped()));
            wanted.extend(world.query::<&SceneFrom>().iter(world).map(|from| from.0.id().untyped()));
        }
        for (_, material) in world.resource::<Assets<StandardMaterial>>().iter() {
            material.visit_dependencies(&mut |texture| wanted.push(texture));
        }
        let mut pending = world.resource::<Loading>().this_frame;
        for id in wanted {
            match world.resource::<AssetServer>().recursive_dependency_load_state(id) {
                RecursiveDependencyLoadState::Failed(error) => return Err(HeadlessError::Asset(error.to_string())),
                state => pending |= state.is_loading(),
            }
        }
        Ok(pending)
    }
}
