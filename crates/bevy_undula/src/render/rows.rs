//! The one storage buffer that holds every object's numbers. An entity's `MeshTag` is its first row.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Mutex, PoisonError};

use bevy::mesh::MeshTag;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::{Buffer, BufferDescriptor, BufferId, BufferUsages};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::{ExtractSchedule, MainWorld, RenderApp};
use zerocopy::IntoBytes;

use crate::BindSteps;

const ROW_BYTES: usize = size_of::<[f32; 4]>();
const FIRST_CAPACITY: usize = 4096;
/// Slots of one length are cut from pages of their own, and only changed pages are uploaded. So rows that
/// change in every frame do not drag along those that never do.
const PAGE: usize = 512;

pub(super) struct RowsPlugin;

impl Plugin for RowsPlugin {
    fn build(&self, app: &mut App) {
        app.add_systems(PostUpdate, grow.in_set(BindSteps::Grow).run_if(resource_exists::<Rows>));
        if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
            render_app.add_systems(ExtractSchedule, upload);
        }
    }

    fn finish(&self, app: &mut App) {
        if let Some(device) = app.world().get_resource::<RenderDevice>() {
            let buffer = create_buffer(device, FIRST_CAPACITY);
            app.insert_resource(Rows { rows: Vec::new(), free: default(), changed: Vec::new(), buffer });
        }
    }
}

/// The first rows of released slots, by length.
type FreeLists = Arc<Mutex<HashMap<usize, Vec<usize>>>>;

/// Exists only in an app that renders.
#[derive(Resource)]
pub(crate) struct Rows {
    /// The bits of the numbers. They are atomic so that all cores can write their slots at once.
    rows: Vec<[AtomicU32; 4]>,
    free: FreeLists,
    /// For each page.
    changed: Vec<AtomicBool>,
    buffer: Buffer,
}

/// Consecutive rows, which are given back when this is dropped.
pub(crate) struct Slot {
    rows: Range<usize>,
    free: FreeLists,
}

impl Slot {
    pub(crate) fn tag(&self) -> MeshTag {
        MeshTag(self.rows.start as u32)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.free
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(self.rows.len())
            .or_default()
            .push(self.rows.start);
    }
}

impl Rows {
    /// Claims `count` rows of zeros. Call it before [`BindSteps::Grow`].
    pub(crate) fn claim(&mut self, count: usize) -> Slot {
        let mut lists = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        let free = lists.entry(count).or_default();
        let start = free.pop().unwrap_or_else(|| {
            let (start, length) = (self.rows.len(), count.next_multiple_of(PAGE));
            self.rows.resize_with(start + length, default);
            self.changed.resize_with(self.rows.len() / PAGE, || true.into());
            free.extend((1..length / count.max(1)).rev().map(|slot| start + slot * count));
            start
        });
        drop(lists);
        let slot = Slot { rows: start..start + count, free: self.free.clone() };
        self.write(&slot, std::iter::repeat(Vec4::ZERO));
        slot
    }

    /// Fills the slot with `rows`.
    pub(crate) fn write(&self, slot: &Slot, rows: impl IntoIterator<Item = Vec4>) {
        self.note_change(&slot.rows);
        for (cells, row) in self.rows[slot.rows.clone()].iter().zip(rows) {
            cells.iter().zip(row.to_array()).for_each(|(cell, number)| cell.store(number.to_bits(), Relaxed));
        }
    }

    /// Puts `numbers` in the slot's first half, and what was there in its second.
    pub(crate) fn push(&self, slot: &Slot, numbers: impl Iterator<Item = f32>) {
        self.note_change(&slot.rows);
        let (now, before) = self.rows[slot.rows.clone()].as_flattened().split_at(2 * slot.rows.len());
        for ((now, before), number) in now.iter().zip(before).zip(numbers) {
            before.store(now.load(Relaxed), Relaxed);
            now.store(number.to_bits(), Relaxed);
        }
    }

    fn note_change(&self, rows: &Range<usize>) {
        // Reading first keeps cores from fighting over the flags.
        let pages = self.changed[rows.start / PAGE..rows.end.div_ceil(PAGE)].iter();
        pages.filter(|page| !page.load(Relaxed)).for_each(|page| page.store(true, Relaxed));
    }

    pub(crate) fn buffer(&self) -> &Buffer {
        &self.buffer
    }
}

fn create_buffer(device: &RenderDevice, rows: usize) -> Buffer {
    device.create_buffer(&BufferDescriptor {
        label: Some("undula_rows"),
        size: (rows * ROW_BYTES) as u64,
        usage: BufferUsages::STORAGE | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

/// Doubles, so that materials seldom have to be bound again.
fn grow(mut rows: ResMut<Rows>, device: Res<RenderDevice>) {
    let count = rows.rows.len();
    if (count * ROW_BYTES) as u64 > rows.buffer.size() {
        rows.buffer = create_buffer(&device, count.next_power_of_two());
        rows.note_change(&(0..count));
    }
}

/// A material that binds the buffer.
pub(super) trait ReadsRows: Asset {
    fn rows(&mut self) -> &mut Buffer;
}

/// Binds a grown buffer in place of the old one.
pub(super) fn follow_buffer<M: ReadsRows>(
    mut materials: ResMut<Assets<M>>,
    rows: Res<Rows>,
    mut bound: Local<Option<BufferId>>,
) {
    if bound.replace(rows.buffer.id()) != Some(rows.buffer.id()) {
        materials.iter_mut().for_each(|(_, material)| *material.rows() = rows.buffer.clone());
    }
}

/// Runs while no frame is being recorded, so the write lands just before the frame that it belongs to.
fn upload(mut main_world: ResMut<MainWorld>, queue: Res<RenderQueue>) {
    let Some(Rows { rows, changed, buffer, .. }) = main_world.get_resource_mut::<Rows>().map(Mut::into_inner) else {
        return;
    };
    let mut start = 0;
    for run in changed.chunk_by(|a, b| a.load(Relaxed) == b.load(Relaxed)) {
        let end = start + run.len() * PAGE;
        if run[0].load(Relaxed) {
            queue.write_buffer(buffer, (start * ROW_BYTES) as u64, rows[start..end].as_mut_bytes());
        }
        start = end;
    }
    changed.fill_with(default);
}
