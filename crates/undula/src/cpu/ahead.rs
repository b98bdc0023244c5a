//! Asks for the next batch's memory while this one is computed, so that waiting and arithmetic overlap.

use std::ops::Range;

use bytemuck::{NoUninit, cast_slice};
use prefetch_index::prefetch_index;

use super::lanes::BATCH;
use super::{Deformed, Tape, Vertices};
use crate::graph::Attribute;

/// Bytes in a line of the cache.
const LINE: usize = 64;

/// The bytes that the next batch reads and writes.
#[derive(Default)]
pub(super) struct Ahead<'a> {
    streams: [&'a [u8]; 8],
    count: usize,
}

impl<'a> Ahead<'a> {
    /// Lines in a batch of the widest stream.
    pub(super) const LINES: usize = BATCH * 16 / LINE;

    #[inline(always)]
    pub(super) fn new(tape: &Tape, vertices: &Vertices<'a>, first: usize, out: &'a Deformed, first_out: usize) -> Self {
        let mut ahead = Ahead::default();
        ahead.add(out.positions, first_out);
        ahead.add(out.normals.as_deref().unwrap_or_default(), first_out);
        for load in &tape.loads {
            match (load.attribute, vertices.surface) {
                (Attribute::Position, _) => ahead.add(vertices.positions, first),
                (Attribute::Normal, _) => ahead.add(vertices.normals, first),
                (Attribute::Surface, Some(surface)) => ahead.add(&surface.planes()[load.vector], first),
                _ => {}
            }
        }
        ahead
    }

    #[inline(always)]
    fn add<T: NoUninit>(&mut self, items: &'a [T], first: usize) {
        if let (Some(stream), Some(items)) = (self.streams.get_mut(self.count), items.get(first..first + BATCH)) {
            *stream = cast_slice(items);
            self.count += 1;
        }
    }

    #[inline(always)]
    pub(super) fn ask_for(&self, lines: Range<usize>) {
        for stream in &self.streams[..self.count] {
            lines.clone().for_each(|line| prefetch_index(stream, line * LINE));
        }
    }
}
