//! The shaders of derived materials.
//!
//! A shader reaches effects through the package `undula`, which by itself changes nothing. For each stack shape there is
//! a package with the same functions, and each shader that needs it gets a copy that imports that one instead.

mod copies;
mod rewrite;
mod source;
mod stack;
mod stages;

use bevy::asset::{embedded_asset, uuid_handle};
use bevy::prelude::*;
use bevy::shader::load_shader_library;

pub(super) use copies::stages;
pub(super) use stack::plane_flag;
pub(crate) use stack::{MaterialNeeds, StackShader, StackShaders};
pub(super) use stages::{Pass, Passes, StackStages, Stages};

use crate::schedule::BindSteps;

const LIBRARY: Handle<Shader> = uuid_handle!("6f1d0c52-8b7e-4a39-b5d4-2c90e7a1f368");

pub(super) fn plugin(app: &mut App) {
    load_shader_library!(app, "common.wesl");
    // The path makes it a package of its own, with the short name that games import.
    let library = Shader::from_wesl(include_str!("undula.wesl"), format!("embedded://{}.wesl", source::PACKAGE));
    app.world_mut().resource_mut::<Assets<Shader>>().insert(&LIBRARY, library).expect("a UUID is always valid");
    embedded_asset!(app, "vertex.wesl");
    embedded_asset!(app, "prepass.wesl");
    app.init_resource::<StackShaders>()
        .init_resource::<copies::ShaderCopies>()
        .add_systems(PostUpdate, copies::follow_edits.in_set(BindSteps::Forget));
}
