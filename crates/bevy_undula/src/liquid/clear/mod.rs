//! Draws what bends light: physical glass, clear liquid, and its streams.
//!
//! These meshes are in Bevy's transparent phase, so equal ones share a draw. Before Bevy draws that phase, they are
//! drawn here in layers, from the back. Each layer reads a copy of the picture so far, with its depth.

mod backdrop;
mod caustics;
mod detail;
mod layers;
mod lens;
mod material;
mod params;
mod pass;
mod pieces;

use bevy::core_pipeline::core_3d::{Transparent3d, main_opaque_pass_3d, main_transparent_pass_3d};
use bevy::core_pipeline::{Core3d, Core3dSystems};
use bevy::pbr::main_transmissive_pass_3d;
use bevy::prelude::*;
use bevy::render::render_phase::{AddRenderCommand, sort_phase_system};
use bevy::render::{ExtractSchedule, Render, RenderApp, RenderStartup, RenderSystems};
use bevy::shader::load_shader_library;

pub(super) use lens::GpuLens;
pub(super) use material::{ClearMaterial, Drawing};
pub(super) use params::{ClearLook, ClearMotion, OwnGlass};
pub(super) use pieces::{Depth, Piece};

use crate::schedule::ClearPass;

pub(super) fn plugin(app: &mut App) {
    load_shader_library!(app, "backdrop.wesl");
    load_shader_library!(app, "lens.wesl");
    load_shader_library!(app, "foam.wesl");
    load_shader_library!(app, "path.wesl");
    load_shader_library!(app, "distant.wesl");
    material::load_shaders(app);
    backdrop::load_shader(app);
    caustics::load_shader(app);
    let extract = (pieces::extract, backdrop::fit).chain().before(crate::params::upload);
    let sort = layers::sort
        .in_set(RenderSystems::PhaseSort)
        .after(sort_phase_system::<Transparent3d>)
        .after(sort_phase_system::<bevy::pbr::Transmissive3d>);
    let draw = (pass::draw, pass::withhold).chain().after(main_opaque_pass_3d).before(main_transmissive_pass_3d);
    let restore = pass::restore.after(main_transparent_pass_3d);
    app.sub_app_mut(RenderApp)
        .init_resource::<pieces::Pieces>()
        .init_resource::<layers::Plans>()
        .init_resource::<detail::Twins>()
        .init_resource::<backdrop::Pipelines>()
        .init_resource::<caustics::Beams>()
        .add_render_command::<Transparent3d, layers::DrawOddLayer>()
        .add_systems(RenderStartup, backdrop::create)
        .add_systems(ExtractSchedule, extract)
        .add_systems(Render, (sort, (backdrop::prepare, caustics::prepare).in_set(RenderSystems::PrepareResources)))
        .add_systems(
            Core3d,
            (draw.in_set(ClearPass::Draw), restore.in_set(ClearPass::Restore)).in_set(Core3dSystems::MainPass),
        );
}
