//! Typed views of a document's buffers: interleaved, quantized and sparse.

use std::ops::Range;

use ::gltf::json::accessor::ComponentType;
use ::gltf::json::{Accessor, Index, buffer::View};
use glam::Vec4;

use super::{Document, valid};
use crate::error::Fault;
use crate::read::MAX_VERTICES;

/// An accessor's elements, `width` numbers each.
pub(super) struct Numbers<T = f32> {
    pub(super) width: usize,
    pub(super) values: Vec<T>,
}

impl Numbers {
    /// Elements of four numbers; what the source lacks comes from (0, 0, 0, 1).
    pub(super) fn padded(&self) -> impl Iterator<Item = Vec4> {
        let padded = |element: &[f32]| std::array::from_fn(|i| element.get(i).copied().unwrap_or(Vec4::W[i]));
        self.values.chunks(self.width).map(padded).map(Vec4::from_array)
    }
}

/// The type of an accessor's numbers.
#[derive(Clone, Copy)]
struct Layout {
    component: ComponentType,
    width: usize,
}

/// What a normalized integer of this accessor is divided by; `None` if it is not normalized.
pub(super) fn full_scale(accessor: &Accessor) -> Result<Option<f32>, Fault> {
    let scale = match valid(accessor.component_type, "component type")?.0 {
        ComponentType::I8 => 127.0,
        ComponentType::U8 => 255.0,
        ComponentType::I16 => 32_767.0,
        ComponentType::U16 => 65_535.0,
        ComponentType::U32 | ComponentType::F32 => return Ok(None),
    };
    Ok(accessor.normalized.then_some(scale))
}

impl Document<'_> {
    pub(super) fn numbers(&self, index: Index<Accessor>) -> Result<Numbers, Fault> {
        self.numbers_in(index, 0..usize::MAX)
    }

    /// The elements in `wanted`, as far as there are any.
    pub(super) fn numbers_in(&self, index: Index<Accessor>, wanted: Range<usize>) -> Result<Numbers, Fault> {
        let scale = full_scale(self.get(index, "accessor")?)?;
        self.elements(index, wanted, |number| scale.map_or(number as f32, |scale| (number as f32 / scale).max(-1.0)))
    }

    pub(super) fn indices(&self, index: Index<Accessor>) -> Result<Vec<u32>, Fault> {
        Ok(self.elements(index, 0..usize::MAX, |number| number as u32)?.values)
    }

    fn elements<T: Copy + Default>(
        &self,
        index: Index<Accessor>,
        wanted: Range<usize>,
        convert: impl Fn(f64) -> T,
    ) -> Result<Numbers<T>, Fault> {
        let accessor = self.get(index, "accessor")?;
        let layout = Layout {
            component: valid(accessor.component_type, "component type")?.0,
            width: valid(accessor.type_, "accessor type")?.multiplicity(),
        };
        let (count, width) = (accessor.count.0 as usize, layout.width);
        if count > MAX_VERTICES {
            return Err(format!("accessor {index} has {count} elements; the limit is {MAX_VERTICES}").into());
        }
        let wanted = wanted.start.min(count)..wanted.end.min(count);
        let spent =
            (wanted.len() + accessor.sparse.as_ref().map_or(0, |sparse| sparse.count.0.min(1 << 40) as usize)) * width;
        let left = self.allowance.get().checked_sub(spent);
        self.allowance
            .set(left.ok_or_else(|| format!("accessor {index} has far more elements than the file's data can hold"))?);
        let mut values = match accessor.buffer_view {
            Some(view) => {
                let offset = accessor.byte_offset.unwrap_or_default().0;
                // Its last element, so that a count that is too high shows whichever part is read.
                self.run(view, offset, count.saturating_sub(1)..count, layout, &convert)?;
                self.run(view, offset, wanted.clone(), layout, &convert)?
            }
            None => vec![T::default(); wanted.len() * width],
        };
        if let Some(sparse) = &accessor.sparse {
            let (indices, changed) = (&sparse.indices, 0..sparse.count.0 as usize);
            let index_layout = Layout { component: valid(indices.component_type, "component type")?.0, width: 1 };
            let places =
                self.run(indices.buffer_view, indices.byte_offset.0, changed.clone(), index_layout, |place| {
                    place as usize
                })?;
            let changes =
                self.run(sparse.values.buffer_view, sparse.values.byte_offset.0, changed, layout, &convert)?;
            for (place, change) in places.into_iter().zip(changes.chunks(width)) {
                if place >= count {
                    return Err(format!("accessor {index} has a sparse index out of range").into());
                } else if wanted.contains(&place) {
                    values[(place - wanted.start) * width..][..width].copy_from_slice(change);
                }
            }
        }
        Ok(Numbers { width, values })
    }

    /// Some of the elements that start at `offset` in a view.
    fn run<T>(
        &self,
        view: Index<View>,
        offset: u64,
        wanted: Range<usize>,
        layout: Layout,
        convert: impl Fn(f64) -> T,
    ) -> Result<Vec<T>, Fault> {
        let size = layout.component.size() * layout.width;
        let stride = self.get(view, "buffer view")?.byte_stride.map_or(size, |stride| stride.0.max(size));
        let length = wanted.end.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let bytes = self.view(view)?.get(offset as usize..).and_then(|rest| rest.get(..length));
        let bytes = bytes.ok_or_else(|| format!("an accessor reaches past the end of buffer view {view}"))?;
        let number = |bytes: &[u8]| match layout.component {
            ComponentType::I8 => f64::from(bytes[0] as i8),
            ComponentType::U8 => f64::from(bytes[0]),
            ComponentType::I16 => f64::from(i16::from_le_bytes([bytes[0], bytes[1]])),
            ComponentType::U16 => f64::from(u16::from_le_bytes([bytes[0], bytes[1]])),
            ComponentType::U32 => f64::from(u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])),
            ComponentType::F32 => f64::from(f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])),
        };
        Ok(bytes
            .chunks(stride)
            .skip(wanted.start)
            .flat_map(|element| element[..size].chunks(layout.component.size()))
            .map(number)
            .map(convert)
            .collect())
    }
}
