//! The GPU's copy of the parameter buffer.

use std::sync::atomic::Ordering::Relaxed;

use bevy::prelude::*;
use bevy::render::MainWorld;
use bevy::render::render_resource::{
    Buffer, BufferDescriptor, BufferUsages, Extent3d, Origin3d, TexelCopyBufferLayout, TexelCopyTextureInfo, Texture,
    TextureDescriptor, TextureDimension, TextureFormat, TextureUsages,
};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use zerocopy::IntoBytes;

use super::buffer::{PAGE_ROWS, ParamBuffer, ROW_BYTES};

const FIRST_CAPACITY: usize = 4096;
/// How many rows one line of the texture holds. It is a whole number of pages, and `params.wesl` has it too.
const TEXTURE_WIDTH: usize = 2048;

#[derive(Resource)]
pub(crate) struct GpuParams {
    pub(crate) buffer: Buffer,
    /// The same rows, for a vertex stage that has no storage buffer to spare.
    pub(crate) texture: Option<Texture>,
    /// Counts how often the two, or another resource that materials share, have been replaced. Materials must then be
    /// bound again.
    pub(crate) generation: u32,
}

impl GpuParams {
    pub(super) fn new(device: &RenderDevice) -> Self {
        GpuParams { buffer: create_buffer(device, FIRST_CAPACITY), texture: None, generation: 0 }
    }
}

fn create_buffer(device: &RenderDevice, rows: usize) -> Buffer {
    let limits = device.limits();
    device.create_buffer(&BufferDescriptor {
        label: Some("undula_params"),
        size: ((rows * ROW_BYTES) as u64).min(limits.max_storage_buffer_binding_size).min(limits.max_buffer_size),
        usage: BufferUsages::STORAGE | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

fn create_texture(device: &RenderDevice, rows: usize) -> Texture {
    device.create_texture(&TextureDescriptor {
        label: Some("undula_params"),
        size: Extent3d { width: TEXTURE_WIDTH as u32, height: rows.div_ceil(TEXTURE_WIDTH) as u32, ..default() },
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format: TextureFormat::Rgba32Uint,
        usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST,
        view_formats: &[],
    })
}

/// Runs while no frame is being recorded, so the writes land just before the frame that they belong to.
pub(crate) fn upload(
    mut main_world: ResMut<MainWorld>,
    mut gpu: ResMut<GpuParams>,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
) {
    let ParamBuffer { rows, changed, needs_texture, .. } = main_world.resource_mut::<ParamBuffer>().into_inner();
    if (rows.len() * ROW_BYTES) as u64 > gpu.buffer.size() || *needs_texture != gpu.texture.is_some() {
        // It doubles, so that materials seldom have to be bound again.
        let capacity = rows.len().next_power_of_two().max(FIRST_CAPACITY);
        gpu.buffer = create_buffer(&device, capacity);
        gpu.texture = needs_texture.then(|| create_texture(&device, capacity));
        gpu.generation += 1;
        changed.fill_with(|| true.into());
    }
    let mut start = 0;
    for run in changed.chunk_by(|a, b| a.load(Relaxed) == b.load(Relaxed)) {
        let end = start + run.len() * PAGE_ROWS;
        if run[0].load(Relaxed) {
            let bytes = rows[start..end].as_mut_bytes();
            queue.write_buffer(&gpu.buffer, (start * ROW_BYTES) as u64, bytes);
            if let Some(texture) = &gpu.texture {
                write_pages(&queue, texture, start, bytes);
            }
        }
        start = end;
    }
    changed.fill_with(default);
}

fn write_pages(queue: &RenderQueue, texture: &Texture, first_row: usize, bytes: &[u8]) {
    for (page, bytes) in bytes.chunks(PAGE_ROWS * ROW_BYTES).enumerate() {
        let row = first_row + page * PAGE_ROWS;
        let origin = Origin3d { x: (row % TEXTURE_WIDTH) as u32, y: (row / TEXTURE_WIDTH) as u32, z: 0 };
        let target = TexelCopyTextureInfo { origin, ..texture.as_image_copy() };
        queue.write_texture(
            target,
            bytes,
            TexelCopyBufferLayout::default(),
            Extent3d { width: PAGE_ROWS as u32, ..default() },
        );
    }
}
