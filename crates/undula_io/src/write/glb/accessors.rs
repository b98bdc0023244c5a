//! Lists of numbers.

use glam::Vec3;
use serde_json::{Value, json};

use super::Document;
use crate::error::Fault;

// glTF's names for these are OpenGL's numbers.
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const VERTEX_BUFFER: u32 = 34_962;
const INDEX_BUFFER: u32 = 34_963;

impl Document {
    /// Adds a vertex attribute of `width` numbers.
    pub(crate) fn attribute(&mut self, numbers: &[f32], width: usize) -> Result<usize, Fault> {
        self.dense(described(numbers, width), bytemuck::cast_slice(numbers), Some(VERTEX_BUFFER))
    }

    pub(super) fn positions(&mut self, positions: &[Vec3]) -> Result<usize, Fault> {
        let numbers = bytemuck::cast_slice(positions);
        self.dense(with_range(numbers, 3), bytemuck::cast_slice(numbers), Some(VERTEX_BUFFER))
    }

    pub(super) fn joints(&mut self, joints: &[[u16; 4]]) -> Result<usize, Fault> {
        let accessor = json!({ "componentType": UNSIGNED_SHORT, "count": joints.len(), "type": "VEC4" });
        self.dense(accessor, bytemuck::cast_slice(joints), Some(VERTEX_BUFFER))
    }

    pub(super) fn indices(&mut self, triangles: &[[u32; 3]]) -> Result<usize, Fault> {
        let accessor = json!({ "componentType": UNSIGNED_INT, "count": 3 * triangles.len(), "type": "SCALAR" });
        self.dense(accessor, bytemuck::cast_slice(triangles), Some(INDEX_BUFFER))
    }

    /// Adds the values of keys, or a skin's matrices.
    pub(super) fn numbers(&mut self, numbers: &[f32], width: usize) -> Result<usize, Fault> {
        self.dense(described(numbers, width), bytemuck::cast_slice(numbers), None)
    }

    pub(super) fn times(&mut self, times: &[f32]) -> Result<usize, Fault> {
        let bits: &[u32] = bytemuck::cast_slice(times);
        if let Some(&known) = self.key_times.get(bits) {
            return Ok(known);
        }
        let accessor = self.dense(with_range(times, 1), bytemuck::cast_slice(times), None)?;
        self.key_times.insert(bits.to_vec(), accessor);
        Ok(accessor)
    }

    /// Adds one list of a morph target, which is sparse if that makes it smaller.
    pub(super) fn offsets(&mut self, offsets: &[Vec3]) -> Result<usize, Fault> {
        let moving = offsets.iter().filter(|&&offset| offset != Vec3::ZERO).count();
        if 4 * moving >= 3 * offsets.len() {
            return self.positions(offsets);
        }
        if let (0, Some(&known)) = (moving, self.empty_offsets.get(&offsets.len())) {
            return Ok(known);
        }
        let mut indices: Vec<u32> = (0..offsets.len() as u32).filter(|&i| offsets[i as usize] != Vec3::ZERO).collect();
        // The format wants at least one.
        indices.resize(moving.max(1), 0);
        let values: Vec<Vec3> = indices.iter().map(|&index| offsets[index as usize]).collect();
        let mut accessor = with_range(bytemuck::cast_slice(offsets), 3);
        accessor["sparse"] = json!({
            "count": indices.len(),
            "indices": { "bufferView": self.view(bytemuck::cast_slice(&indices), None)?, "componentType": UNSIGNED_INT },
            "values": { "bufferView": self.view(bytemuck::cast_slice(&values), None)? },
        });
        let accessor = self.push("accessors", accessor);
        if moving == 0 {
            self.empty_offsets.insert(offsets.len(), accessor);
        }
        Ok(accessor)
    }

    fn dense(&mut self, mut accessor: Value, bytes: &[u8], target: Option<u32>) -> Result<usize, Fault> {
        accessor["bufferView"] = json!(self.view(bytes, target)?);
        Ok(self.push("accessors", accessor))
    }
}

/// An accessor for these numbers, with no place yet.
fn described(numbers: &[f32], width: usize) -> Value {
    let kind = match width {
        1 => "SCALAR".to_owned(),
        16 => "MAT4".to_owned(),
        _ => format!("VEC{width}"),
    };
    json!({ "componentType": FLOAT, "count": numbers.len() / width, "type": kind })
}

fn with_range(numbers: &[f32], width: usize) -> Value {
    let mut least = vec![f32::INFINITY; width];
    let mut most = vec![f32::NEG_INFINITY; width];
    for element in numbers.chunks(width) {
        for (i, &number) in element.iter().enumerate() {
            least[i] = least[i].min(number);
            most[i] = most[i].max(number);
        }
    }
    let mut accessor = described(numbers, width);
    accessor["min"] = json!(least);
    accessor["max"] = json!(most);
    accessor
}
