//! What the views of reflections and of clear vessels need that Bevy has no setting for.

use std::any::TypeId;

use bevy::camera::visibility::VisibleEntities;
use bevy::pbr::{BinUnpackingBindGroups, ExtractedClusterConfig, UniformAllocationBindGroups};
use bevy::prelude::*;
use bevy::render::batching::gpu_preprocessing::SceneUnpackingBuffers;
use bevy::render::render_resource::{BufferInitDescriptor, BufferUsages, TextureView};
use bevy::render::renderer::RenderContext;
use bevy::render::view::{RenderVisibleEntities, ViewDepthStencilTexture, ViewUniformOffset, ViewUniforms};

/// In `ViewUniform`: the last number of `clip_from_view`, which `view_from_clip` and `world_position` follow.
const PROJECTION_END: u64 = 6 * size_of::<Mat4>() as u64 - 4;

/// The meshes that a camera sees, apart from those that only the GPU culls. Bevy keeps the list sorted.
pub(crate) struct VisibleMeshes<'a>(&'a mut Vec<Entity>);

impl<'a> VisibleMeshes<'a> {
    pub(crate) fn of(visible: &'a mut VisibleEntities) -> Self {
        VisibleMeshes(visible.get_mut(TypeId::of::<Mesh3d>()))
    }

    pub(crate) fn extend(&mut self, entities: impl IntoIterator<Item = Entity>) {
        let before = self.0.len();
        self.0.extend(entities);
        if self.0.len() > before {
            // This sort merges runs that are in order already.
            self.0.sort();
            self.0.dedup();
        }
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(Entity) -> bool) {
        self.0.retain(|&entity| keep(entity));
    }
}

/// Leaves a view with only the meshes that the main world has listed for it.
pub(crate) fn forget_gpu_culled_meshes(visible: &mut RenderVisibleEntities) {
    let Some(meshes) = visible.classes.get_mut(&TypeId::of::<Mesh3d>()) else { return };
    let unlisted = std::mem::take(&mut meshes.entities_gpu_culling);
    if unlisted.is_empty() {
        return;
    }
    let is_listed = |entity| meshes.entities_cpu_culling.binary_search_by_key(&entity, |listed| listed.1).is_ok();
    meshes.added_entities.retain(|&(_, entity)| !unlisted.contains_key(&entity) || is_listed(entity));
    meshes.added_entities.dedup_by_key(|added| added.1);
}

/// Bevy keeps GPU buffers for every view that it has ever drawn, and reflections come and go all the time.
pub(crate) fn forget_gone_views(
    mut unpacking: If<ResMut<BinUnpackingBindGroups>>,
    mut allocation: If<ResMut<UniformAllocationBindGroups>>,
    live: If<Res<SceneUnpackingBuffers>>,
) {
    unpacking.retain(|view, _| live.view_phase_buffers.contains_key(view));
    allocation.retain(|view, _| live.view_phase_buffers.contains_key(view));
}

/// Spares a view the five passes that sort lamps into clusters on the GPU, for this frame. Its lists stay empty.
pub(crate) fn skip_clustering(view: &mut EntityCommands) {
    view.try_remove::<ExtractedClusterConfig>();
}

/// A view's depth, for a shader to read.
pub(crate) fn depth_view(depth: &ViewDepthStencilTexture) -> &TextureView {
    depth.attachment.depth_stencil_views().depth_only_view().expect("a 3D camera's format has depth")
}

/// From this point of the frame on, shaders take the view for a perspective one whose eye is at `position`.
pub(crate) fn pretend_perspective(
    context: &mut RenderContext,
    uniforms: &ViewUniforms,
    view: &ViewUniformOffset,
    view_from_clip: Mat4,
    position: Vec3,
) {
    // Shaders call a view orthographic if the last number of its projection is 1.
    const NOT_ORTHOGRAPHIC: f32 = 0.5;
    let Some(buffer) = uniforms.uniforms.buffer() else { return };
    let numbers = [&[NOT_ORTHOGRAPHIC], &view_from_clip.to_cols_array()[..], &position.to_array()].concat();
    let patch = context.render_device().create_buffer_with_data(&BufferInitDescriptor {
        label: Some("undula_far_eye"),
        contents: bytemuck::cast_slice(&numbers),
        usage: BufferUsages::COPY_SRC,
    });
    let offset = u64::from(view.offset) + PROJECTION_END;
    context.command_encoder().copy_buffer_to_buffer(&patch, 0, buffer, offset, patch.size());
}
