//! The parameter buffer, which holds every object's numbers and maps for the GPU.
//!
//! It is one binding, so effects take none of the textures and samplers that a material may need for itself.

mod buffer;
mod upload;

use bevy::prelude::*;
use bevy::render::renderer::RenderDevice;
use bevy::render::{ExtractSchedule, RenderApp};

pub(crate) use buffer::{MapSlot, ParamBuffer, Slot};
pub(crate) use upload::{GpuParams, upload};

/// For an app that renders.
pub(crate) struct ParamsPlugin;

impl Plugin for ParamsPlugin {
    fn build(&self, app: &mut App) {
        bevy::shader::load_shader_library!(app, "params.wesl");
        app.sub_app_mut(RenderApp).add_systems(ExtractSchedule, upload);
    }

    fn finish(&self, app: &mut App) {
        let device = app.world().resource::<RenderDevice>().clone();
        app.insert_resource(ParamBuffer::new(&device.limits()));
        app.sub_app_mut(RenderApp).insert_resource(GpuParams::new(&device));
    }
}
