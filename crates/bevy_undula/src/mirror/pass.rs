//! What a reflection's camera does beyond an ordinary one: it cuts the scene at the mirror, and ends with its own pass.

use bevy::camera::CameraOutputMode;
use bevy::core_pipeline::core_3d::{main_opaque_pass_3d, main_transparent_pass_3d};
use bevy::core_pipeline::{Core3d, Core3dSystems};
use bevy::pbr::main_transmissive_pass_3d;
use bevy::prelude::*;
use bevy::render::camera::ExtractedCamera;
use bevy::render::extract_component::ExtractComponentPlugin;
use bevy::render::renderer::{RenderContext, ViewQuery};
use bevy::render::view::{ExtractedView, RenderVisibleEntities, ViewUniformOffset, ViewUniforms};
use bevy::render::{Render, RenderApp, RenderSystems};

use super::components::ReflectionPass;
use super::{blended_depth, resolve};
use crate::compat::views;
use crate::schedule::ClearPass;

pub(super) fn plugin(app: &mut App) {
    resolve::load_shader(app);
    app.add_plugins(ExtractComponentPlugin::<ReflectionPass>::default());
    let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
    let prepare = (skip_copy, resolve::prepare, blended_depth::prepare);
    let erase = resolve::erase.after(main_opaque_pass_3d).before(ClearPass::Draw).before(main_transmissive_pass_3d);
    let finish =
        (blended_depth::draw, resolve::finish).chain().after(main_transparent_pass_3d).after(ClearPass::Restore);
    render_app
        .init_resource::<blended_depth::Twins>()
        .init_resource::<resolve::Pipelines>()
        .add_systems(Render, (cut_at_mirror, forget_gpu_culled).in_set(RenderSystems::CreateViews))
        .add_systems(Render, prepare.in_set(RenderSystems::PrepareResources))
        .add_systems(Render, skip_clustering.after(RenderSystems::Prepare).before(RenderSystems::Render))
        .add_systems(Render, views::forget_gone_views.in_set(RenderSystems::Cleanup))
        .add_systems(Core3d, look_from_afar.after(Core3dSystems::Prepass).before(Core3dSystems::MainPass))
        .add_systems(Core3d, (erase, finish).in_set(Core3dSystems::MainPass));
}

/// Only now, since Bevy's main world sorts lights wrongly under a slanted near plane.
fn cut_at_mirror(mut views: Query<(&mut ExtractedView, &ReflectionPass)>) {
    views.iter_mut().for_each(|(mut view, pass)| view.clip_from_view = pass.view.oblique);
}

/// Bevy gives a camera its textures only if it is going to copy them out, which `resolve::finish` does instead.
fn skip_copy(mut cameras: Query<&mut ExtractedCamera, With<ReflectionPass>>) {
    cameras.iter_mut().for_each(|mut camera| camera.output_mode = CameraOutputMode::Skip);
}

fn skip_clustering(passes: Query<(Entity, &ReflectionPass)>, mut commands: Commands) {
    for (view, pass) in &passes {
        if !pass.needs_clusters {
            views::skip_clustering(&mut commands.entity(view));
        }
    }
}

/// The main world lists these itself, since Bevy would show them all, whatever the mirror leaves out.
fn forget_gpu_culled(mut views: Query<&mut RenderVisibleEntities, With<ReflectionPass>>) {
    for mut visible in &mut views {
        views::forget_gpu_culled_meshes(&mut visible);
    }
}

/// Bevy's shaders take an orthographic camera's direction from its near plane, which here is the mirror. So for
/// shading, the view's uniform is made that of a perspective camera that is very far away.
fn look_from_afar(
    view: ViewQuery<(&ReflectionPass, &ViewUniformOffset)>,
    uniforms: Res<ViewUniforms>,
    mut context: RenderContext,
) {
    /// In heights of the view.
    const DISTANCE: f32 = 1e4;
    let (ReflectionPass { view, .. }, offset) = view.into_inner();
    if view.upright.row(3) == Vec4::W {
        let afar = view.world_from_view.transform_point3(Vec3::Z * DISTANCE / view.upright.y_axis.y.abs());
        views::pretend_perspective(&mut context, &uniforms, offset, view.oblique.inverse(), afar);
    }
}
