//! What a reflection's camera does beyond an ordinary one: it cuts the scene at the mirror, and ends with its own pass.

use bevy::camera::CameraOutputMode;
use bevy::core_pipeline::core_3d::{main_opaque_pass_3d, main_transparent_pass_3d};
use bevy::core_pipeline::{Core3d, Core3dSystems};
use bevy::pbr::{BinUnpackingBindGroups, main_transmissive_pass_3d};
use bevy::prelude::*;
use bevy::render::batching::gpu_preprocessing::BinUnpackingBuffers;
use bevy::render::camera::ExtractedCamera;
use bevy::render::extract_component::{ExtractComponent, ExtractComponentPlugin};
use bevy::render::render_resource::{BufferInitDescriptor, BufferUsages};
use bevy::render::renderer::{RenderContext, ViewQuery};
use bevy::render::view::{ExtractedView, ViewUniformOffset, ViewUniforms};
use bevy::render::{Render, RenderApp, RenderSystems};
use undula::mirror::View;

use super::{blended_depth, resolve};

pub(super) fn plugin(app: &mut App) {
    resolve::load_shader(app);
    app.add_plugins(ExtractComponentPlugin::<ReflectionPass>::default());
    let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
    let prepare = (skip_copy, resolve::prepare, blended_depth::prepare);
    let erase = resolve::erase.after(main_opaque_pass_3d).before(main_transmissive_pass_3d);
    let finish = (blended_depth::draw, resolve::finish).chain().after(main_transparent_pass_3d);
    render_app
        .init_resource::<blended_depth::Twins>()
        .init_resource::<resolve::Pipelines>()
        .add_systems(Render, cut_at_mirror.in_set(RenderSystems::CreateViews))
        .add_systems(Render, prepare.in_set(RenderSystems::PrepareResources))
        .add_systems(Render, forget_gone_views.in_set(RenderSystems::Cleanup))
        .add_systems(Core3d, look_from_afar.after(Core3dSystems::Prepass).before(Core3dSystems::MainPass))
        .add_systems(Core3d, (erase, finish).in_set(Core3dSystems::MainPass));
}

/// On a camera that draws a reflection.
#[derive(Component, Clone, ExtractComponent)]
pub(crate) struct ReflectionPass {
    pub(crate) view: View,
    /// Infinite if there is no limit.
    pub(crate) range: f32,
    /// The length that heights are stored as shares of.
    pub(crate) unit: f32,
    pub(crate) has_sky: bool,
    pub(crate) color: AssetId<Image>,
    pub(crate) heights: Option<AssetId<Image>>,
}

/// Only now, since Bevy's main world sorts lights wrongly under a slanted near plane.
fn cut_at_mirror(mut views: Query<(&mut ExtractedView, &ReflectionPass)>) {
    views.iter_mut().for_each(|(mut view, pass)| view.clip_from_view = pass.view.oblique);
}

/// Bevy gives a camera its textures only if it is going to copy them out, which `resolve::finish` does instead.
fn skip_copy(mut cameras: Query<&mut ExtractedCamera, With<ReflectionPass>>) {
    cameras.iter_mut().for_each(|mut camera| camera.output_mode = CameraOutputMode::Skip);
}

/// Bevy keeps GPU buffers for every view that it has ever drawn, and reflections come and go all the time.
fn forget_gone_views(mut groups: If<ResMut<BinUnpackingBindGroups>>, live: If<Res<BinUnpackingBuffers>>) {
    groups.retain(|view, _| live.view_phase_buffers.contains_key(view));
}

/// Bevy's shaders take an orthographic camera's direction from its near plane, which here is the mirror. So for
/// shading, the view's uniform is made that of a perspective camera that is very far away.
fn look_from_afar(
    view: ViewQuery<(&ReflectionPass, &ViewUniformOffset)>,
    uniforms: Res<ViewUniforms>,
    mut context: RenderContext,
) {
    // In `ViewUniform`: the last number of `clip_from_view`, then `view_from_clip`, then `world_position`.
    const START: u64 = 6 * 64 - 4;
    let (ReflectionPass { view, .. }, uniform) = view.into_inner();
    let Some(buffer) = uniforms.uniforms.buffer().filter(|_| view.upright.row(3) == Vec4::W) else { return };
    let afar = view.world_from_view.transform_point3(Vec3::Z * 1e4 / view.upright.y_axis.y.abs());
    let numbers = [&[0.5], &view.oblique.inverse().to_cols_array()[..], &afar.to_array()].concat();
    let patch = context.render_device().create_buffer_with_data(&BufferInitDescriptor {
        label: Some("undula_far_eye"),
        contents: bytemuck::cast_slice(&numbers),
        usage: BufferUsages::COPY_SRC,
    });
    context.command_encoder().copy_buffer_to_buffer(&patch, 0, buffer, u64::from(uniform.offset) + START, patch.size());
}
