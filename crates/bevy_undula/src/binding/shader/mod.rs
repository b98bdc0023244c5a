//! The shaders of derived materials.
//!
//! A shader reaches effects through the module `undula`, which by itself changes nothing. For each stack shape there is
//! a module with the same functions, and each shader that needs it gets a copy that imports that one instead.

mod copies;
mod rewrite;
mod stack;
mod stages;

use bevy::asset::embedded_asset;
use bevy::prelude::*;
use bevy::shader::load_shader_library;

pub(super) use copies::stages;
pub(super) use stack::plane_flag;
pub(crate) use stack::{MaterialNeeds, StackShader, StackShaders};
pub(super) use stages::{Pass, Passes, StackStages, Stages};

use crate::schedule::BindSteps;

pub(super) fn plugin(app: &mut App) {
    load_shader_library!(app, "common.wgsl");
    load_shader_library!(app, "undula.wgsl");
    embedded_asset!(app, "vertex.wgsl");
    embedded_asset!(app, "prepass.wgsl");
    app.init_resource::<StackShaders>()
        .init_resource::<copies::ShaderCopies>()
        .add_systems(PostUpdate, copies::follow_edits.in_set(BindSteps::Forget));
}
