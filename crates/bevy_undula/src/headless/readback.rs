//! Copies a drawn image back to the CPU.

use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::render_asset::RenderAssets;
use bevy::render::render_resource::{
    BufferDescriptor, BufferUsages, MapMode, PollType, TexelCopyBufferInfo, TexelCopyBufferLayout,
};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::texture::GpuImage;

use super::error::HeadlessError;

pub(super) fn read_image(app: &App, image: &Handle<Image>) -> Result<Vec<u8>, HeadlessError> {
    let failed = |cause: &dyn std::fmt::Display| HeadlessError::Gpu(format!("reading the picture back: {cause}"));
    let world = app.sub_app(RenderApp).world();
    let device = world.resource::<RenderDevice>();
    let texture =
        &world.resource::<RenderAssets<GpuImage>>().get(image).ok_or_else(|| failed(&"it was never drawn"))?.texture;
    let row_bytes = texture.width() as usize * 4;
    let padded_row = RenderDevice::align_copy_bytes_per_row(row_bytes);
    let buffer = device.create_buffer(&BufferDescriptor {
        label: Some("undula_readback"),
        size: padded_row as u64 * u64::from(texture.height()),
        usage: BufferUsages::MAP_READ | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let layout = TexelCopyBufferLayout { bytes_per_row: Some(padded_row as u32), ..default() };
    let mut encoder = device.create_command_encoder(&default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        TexelCopyBufferInfo { buffer: &buffer, layout },
        texture.size(),
    );
    world.resource::<RenderQueue>().submit([encoder.finish()]);

    let (sender, receiver) = std::sync::mpsc::channel();
    buffer.map_async(MapMode::Read, .., move |result| drop(sender.send(result)));
    device.poll(PollType::wait_indefinitely()).map_err(|error| failed(&error))?;
    receiver.recv().map_err(|error| failed(&error))?.map_err(|error| failed(&error))?;
    let padded = buffer.get_mapped_range(..).map_err(|error| failed(&error))?;
    Ok(padded.chunks(padded_row).map(|row| &row[..row_bytes]).collect::<Vec<_>>().concat())
}
