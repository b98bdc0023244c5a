//! The CPU's copy of the parameter buffer: rows of four numbers, handed out in slots.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Mutex, PoisonError};

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::settings::WgpuLimits;
use bytemuck::Pod;
use undula::param::Pixels;

use crate::assets::WeakCache;
use crate::problem::Cause;

pub(super) const ROW_BYTES: usize = size_of::<[u32; 4]>();
/// Slots of one length are cut from pages of their own, and only changed pages are uploaded. So rows that
/// change in every frame do not drag along those that never do.
pub(super) const PAGE_ROWS: usize = 512;
/// Maps may fill this share of the largest buffer that the GPU allows. The rest is left for objects.
const MAP_SHARE: f64 = 0.875;
/// Bevy binds this many storage buffers to the vertex stage of a mesh that has a skin, morph targets and motion vectors.
const POSED_MESH_BUFFERS: u32 = 9;

/// The first rows of released slots, by length.
type FreeLists = Arc<Mutex<HashMap<usize, Vec<usize>>>>;

/// Exists only in an app that renders.
#[derive(Resource)]
pub(crate) struct ParamBuffer {
    /// The bits of the numbers. They are atomic so that all cores can write their slots at once.
    pub(super) rows: Vec<[AtomicU32; 4]>,
    /// For each page.
    pub(super) changed: Vec<AtomicBool>,
    /// Whether the rows are also kept in a texture.
    pub(super) needs_texture: bool,
    free: FreeLists,
    /// By their pixels' digests.
    maps: WeakCache<u64, Slot>,
    most_map_rows: usize,
    has_spare_vertex_buffer: bool,
}

/// Consecutive rows, which are given back when its last clone is dropped.
#[derive(Clone)]
pub(crate) struct Slot {
    rows: Range<u32>,
    _claim: Arc<Claim>,
}

/// The slot of a map: a row with its width and height, then four texels to a row.
pub(crate) type MapSlot = Arc<Slot>;

struct Claim {
    rows: Range<usize>,
    free: FreeLists,
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut lists = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        lists.entry(self.rows.len()).or_default().push(self.rows.start);
    }
}

impl Slot {
    /// What a shader knows it by.
    pub(crate) fn first_row(&self) -> u32 {
        self.rows.start
    }

    fn range(&self) -> Range<usize> {
        self.rows.start as usize..self.rows.end as usize
    }
}

impl ParamBuffer {
    pub(super) fn new(limits: &WgpuLimits) -> Self {
        let most_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        ParamBuffer {
            rows: Vec::new(),
            changed: Vec::new(),
            needs_texture: false,
            free: default(),
            maps: default(),
            most_map_rows: (most_bytes as f64 * MAP_SHARE) as usize / ROW_BYTES,
            has_spare_vertex_buffer: limits.max_storage_buffers_per_shader_stage > POSED_MESH_BUFFERS,
        }
    }

    /// Claims `count` rows of zeros.
    pub(crate) fn claim(&mut self, count: usize) -> Slot {
        let count = count.max(1);
        let mut lists = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        let free = lists.entry(count).or_default();
        let start = free.pop().unwrap_or_else(|| {
            let start = self.rows.len();
            let length = count.next_multiple_of(PAGE_ROWS);
            self.rows.resize_with(start + length, default);
            self.changed.resize_with(self.rows.len() / PAGE_ROWS, || true.into());
            free.extend((1..length / count).rev().map(|slot| start + slot * count));
            start
        });
        drop(lists);
        let claim = Arc::new(Claim { rows: start..start + count, free: self.free.clone() });
        let slot = Slot { rows: start as u32..(start + count) as u32, _claim: claim };
        self.write_words(&slot, 0, std::iter::repeat(0));
        slot
    }

    /// Claims a slot that fits a struct of parameters.
    pub(crate) fn claim_for<T: Pod>(&mut self) -> Slot {
        self.claim(size_of::<T>().div_ceil(ROW_BYTES))
    }

    /// The slot that holds a picture, with eight bits for each channel. Equal pictures share it.
    pub(crate) fn map(&mut self, pixels: &Pixels) -> Result<MapSlot, Cause> {
        if let Some(known) = self.maps.get(&pixels.digest()) {
            return Ok(known);
        }
        let count = 1 + pixels.texels().len().div_ceil(4);
        let lists = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        let has_free_slot = lists.get(&count).is_some_and(|free| !free.is_empty());
        drop(lists);
        if !has_free_slot && self.rows.len() + count > self.most_map_rows {
            let [needed, limit] = [self.rows.len() + count, self.most_map_rows].map(|rows| (rows * ROW_BYTES) >> 20);
            return Err(Cause::TooMany { what: "MiB for the maps that colour pixels", needed, limit });
        }
        let slot = self.claim(count);
        let [width, height] = pixels.size();
        self.write_words(&slot, 0, [width as u32, height as u32]);
        let to_byte = |sample: u16| ((u32::from(sample) + 128) / 257) as u8;
        self.write_words(&slot, 1, pixels.texels().iter().map(|texel| u32::from_le_bytes(texel.map(to_byte))));
        Ok(self.maps.insert(pixels.digest(), slot))
    }

    /// Whether the vertex stage of a mesh with both a skin and morph targets must read its rows from a texture.
    /// If so, that texture is kept up to date from now on.
    pub(crate) fn posed_mesh_reads_texture(&mut self) -> bool {
        self.needs_texture = !self.has_spare_vertex_buffer;
        self.needs_texture
    }

    /// Fills the slot with a struct of parameters.
    pub(crate) fn write<T: Pod>(&self, slot: &Slot, params: &T) {
        self.write_words(slot, 0, bytemuck::cast_slice::<u8, u32>(bytemuck::bytes_of(params)).iter().copied());
    }

    /// Fills the slot from its row `first` on.
    pub(crate) fn write_words(&self, slot: &Slot, first: usize, words: impl IntoIterator<Item = u32>) {
        self.note_change(slot.range());
        for (cell, word) in self.rows[slot.range()][first..].as_flattened().iter().zip(words) {
            cell.store(word, Relaxed);
        }
    }

    /// Puts `numbers` in the slot's first `count` rows, and what was there in the next `count`.
    pub(crate) fn push(&self, slot: &Slot, count: usize, numbers: impl Iterator<Item = f32>) {
        self.note_change(slot.range());
        let (now, before) = self.rows[slot.range()].as_flattened().split_at(4 * count);
        for ((now, before), number) in now.iter().zip(before).zip(numbers) {
            before.store(now.load(Relaxed), Relaxed);
            now.store(number.to_bits(), Relaxed);
        }
    }

    fn note_change(&self, rows: Range<usize>) {
        for page in &self.changed[rows.start / PAGE_ROWS..rows.end.div_ceil(PAGE_ROWS)] {
            // Reading first keeps cores from fighting over the flags.
            if !page.load(Relaxed) {
                page.store(true, Relaxed);
            }
        }
    }
}
