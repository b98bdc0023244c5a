//! Typed views of a document's buffers: interleaved, quantized and sparse.

use ::gltf::json::accessor::ComponentType;
use ::gltf::json::{Accessor, Index, buffer::View};
use undula::mesh::MAX_TRIANGLES;

use super::{Document, valid};
use crate::error::Fault;

/// An accessor's elements, `width` numbers each.
pub(super) struct Numbers<T = f32> {
    pub(super) width: usize,
    pub(super) values: Vec<T>,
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
    pub(super) fn view(&self, index: Index<View>) -> Result<&[u8], Fault> {
        let view = self.get(index, "buffer view")?;
        let buffer =
            self.buffers.get(view.buffer.value()).ok_or_else(|| format!("buffer {} does not exist", view.buffer))?;
        let bytes = buffer
            .get(view.byte_offset.unwrap_or_default().0 as usize..)
            .and_then(|rest| rest.get(..view.byte_length.0 as usize));
        bytes.ok_or_else(|| format!("buffer view {index} reaches past the end of its buffer").into())
    }

    pub(super) fn numbers(&self, index: Index<Accessor>) -> Result<Numbers, Fault> {
        let scale = full_scale(self.get(index, "accessor")?)?;
        self.elements(index, |number| scale.map_or(number as f32, |scale| (number as f32 / scale).max(-1.0)))
    }

    pub(super) fn indices(&self, index: Index<Accessor>) -> Result<Vec<u32>, Fault> {
        Ok(self.elements(index, |number| number as u32)?.values)
    }

    fn elements<T: Copy + Default>(
        &self,
        index: Index<Accessor>,
        convert: impl Fn(f64) -> T,
    ) -> Result<Numbers<T>, Fault> {
        let accessor = self.get(index, "accessor")?;
        let layout = Layout {
            component: valid(accessor.component_type, "component type")?.0,
            width: valid(accessor.type_, "accessor type")?.multiplicity(),
        };
        let (count, width) = (accessor.count.0 as usize, layout.width);
        if count > 3 * MAX_TRIANGLES {
            return Err(format!("accessor {index} has {count} elements; the limit is {}", 3 * MAX_TRIANGLES).into());
        }
        let mut values = match accessor.buffer_view {
            Some(view) => self.run(view, accessor.byte_offset.unwrap_or_default().0, count, layout, &convert)?,
            None => vec![T::default(); count * width],
        };
        if let Some(sparse) = &accessor.sparse {
            let (count, index_layout) = (
                sparse.count.0 as usize,
                Layout { component: valid(sparse.indices.component_type, "component type")?.0, width: 1 },
            );
            let places =
                self.run(sparse.indices.buffer_view, sparse.indices.byte_offset.0, count, index_layout, |place| {
                    place as usize
                })?;
            let changes = self.run(sparse.values.buffer_view, sparse.values.byte_offset.0, count, layout, &convert)?;
            for (place, change) in places.into_iter().zip(changes.chunks(width)) {
                values
                    .chunks_mut(width)
                    .nth(place)
                    .ok_or(format!("accessor {index} has a sparse index out of range"))?
                    .copy_from_slice(change);
            }
        }
        Ok(Numbers { width, values })
    }

    /// `count` elements from `offset` in a view.
    fn run<T>(
        &self,
        view: Index<View>,
        offset: u64,
        count: usize,
        layout: Layout,
        convert: impl Fn(f64) -> T,
    ) -> Result<Vec<T>, Fault> {
        let size = layout.component.size() * layout.width;
        let stride = self.get(view, "buffer view")?.byte_stride.map_or(size, |stride| stride.0.max(size));
        let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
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
            .flat_map(|element| element[..size].chunks(layout.component.size()))
            .map(number)
            .map(convert)
            .collect())
    }
}
