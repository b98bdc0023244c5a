//! The rows of a PLY file's elements, as text or in binary.

use std::io::BufRead;

use super::header::{Element, Encoding, Type, read_line};
use crate::error::Fault;
use crate::read::number;
use crate::read::tidy::MAX_LINE_BYTES;

// Where each attribute starts among a row's numbers.
pub(super) const POSITION: usize = 0;
pub(super) const NORMAL: usize = 3;
pub(super) const UV: usize = 6;
pub(super) const COLOR: usize = 8;
const NUMBERS: usize = 12;

/// One row of any element: position, normal, UV and colour, and a face's corners with their UVs.
pub(super) struct Row {
    pub(super) numbers: [f32; NUMBERS],
    pub(super) corners: Vec<u32>,
    pub(super) corner_uvs: Vec<f32>,
}

/// Where a property's values go.
#[derive(Clone, Copy)]
enum Target {
    /// A place among the numbers, and what the value is divided by.
    Number(usize, f32),
    Corners,
    CornerUvs,
    Nowhere,
}

pub(super) fn place(property: &str) -> Option<usize> {
    Some(match property {
        "x" => POSITION,
        "y" => POSITION + 1,
        "z" => POSITION + 2,
        "nx" | "normal_x" => NORMAL,
        "ny" | "normal_y" => NORMAL + 1,
        "nz" | "normal_z" => NORMAL + 2,
        "s" | "u" | "texture_u" | "texture_s" => UV,
        "t" | "v" | "texture_v" | "texture_t" => UV + 1,
        "red" | "r" | "diffuse_red" => COLOR,
        "green" | "g" | "diffuse_green" => COLOR + 1,
        "blue" | "b" | "diffuse_blue" => COLOR + 2,
        "alpha" | "a" => COLOR + 3,
        _ => return None,
    })
}

/// The value of a full colour channel.
fn full_scale(value: Type) -> f32 {
    match value {
        Type::F32 | Type::F64 => 1.0,
        Type::I8 => 127.0,
        Type::U16 => 65_535.0,
        _ => 255.0,
    }
}

/// Calls `take` with each row of an element.
pub(super) fn read(
    reader: &mut impl BufRead,
    element: &Element,
    encoding: Encoding,
    mut take: impl FnMut(&Row) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut targets = Vec::new();
    for property in &element.properties {
        targets.push(match (property.name.as_str(), property.length, place(&property.name)) {
            ("vertex_indices" | "vertex_index", Some(_), _) => Target::Corners,
            ("texcoord", Some(_), _) => Target::CornerUvs,
            (_, None, Some(place)) if place >= COLOR => Target::Number(place, full_scale(property.value)),
            (_, None, Some(place)) => Target::Number(place, 1.0),
            _ => Target::Nowhere,
        });
    }
    // A colour that is not given is white.
    let mut row =
        Row { numbers: std::array::from_fn(|i| f32::from(i >= COLOR)), corners: Vec::new(), corner_uvs: Vec::new() };
    let mut line = Vec::new();
    for index in 0..if targets.is_empty() { 0 } else { element.count } {
        let filled = if encoding == Encoding::Text {
            line.clear();
            while line.trim_ascii().is_empty() && read_line(reader, &mut line, MAX_LINE_BYTES)?.is_some() {}
            let text = String::from_utf8_lossy(&line);
            let mut words = text.split_ascii_whitespace();
            fill(&mut row, element, &targets, |value| parse(words.next().ok_or("it has too few numbers")?, value))
        } else {
            fill(&mut row, element, &targets, |value| binary(reader, value, encoding))
        };
        if let Err(cause) = filled {
            let place = format!("`{}` {index} of {}", element.name, element.count);
            let is_cut = reader.fill_buf()?.is_empty() && !line.contains(&b',');
            return Err(if is_cut { format!("it is cut short at {place}") } else { format!("{place}: {cause}") }.into());
        }
        take(&row)?;
    }
    Ok(())
}

fn fill(
    row: &mut Row,
    element: &Element,
    targets: &[Target],
    mut next: impl FnMut(Type) -> Result<f64, Fault>,
) -> Result<(), Fault> {
    row.corners.clear();
    row.corner_uvs.clear();
    for (property, &target) in element.properties.iter().zip(targets) {
        let count = match property.length {
            Some(length) => next(length)?,
            None => 1.0,
        };
        if count < 0.0 || f64::from(count as u32) != count {
            return Err(format!("a list cannot have {count} entries").into());
        }
        for _ in 0..count as u32 {
            let value = next(property.value)?;
            match target {
                Target::Number(place, full) => row.numbers[place] = value as f32 / full,
                // Validation refuses this stand-in for what is no index. In a strip, −1 starts the next one.
                Target::Corners => {
                    row.corners.push(if f64::from(value as u32) == value { value as u32 } else { u32::MAX })
                }
                Target::CornerUvs => row.corner_uvs.push(value as f32),
                Target::Nowhere => {}
            }
        }
    }
    Ok(())
}

fn parse(word: &str, value: Type) -> Result<f64, Fault> {
    // Rounding twice could miss the float that was written.
    if value == Type::F32 { number::parse::<f32>(word).map(f64::from) } else { number::parse(word) }
}

#[inline]
fn binary(reader: &mut impl BufRead, value: Type, encoding: Encoding) -> Result<f64, Fault> {
    Ok(match value {
        Type::I8 => i8::from_le_bytes(bytes(reader, encoding)?).into(),
        Type::U8 => u8::from_le_bytes(bytes(reader, encoding)?).into(),
        Type::I16 => i16::from_le_bytes(bytes(reader, encoding)?).into(),
        Type::U16 => u16::from_le_bytes(bytes(reader, encoding)?).into(),
        Type::I32 => i32::from_le_bytes(bytes(reader, encoding)?).into(),
        Type::U32 => u32::from_le_bytes(bytes(reader, encoding)?).into(),
        Type::I64 => i64::from_le_bytes(bytes(reader, encoding)?) as f64,
        Type::U64 => u64::from_le_bytes(bytes(reader, encoding)?) as f64,
        Type::F32 => f32::from_le_bytes(bytes(reader, encoding)?).into(),
        Type::F64 => f64::from_le_bytes(bytes(reader, encoding)?),
    })
}

/// The next bytes, least significant first.
#[inline]
fn bytes<const N: usize>(reader: &mut impl BufRead, encoding: Encoding) -> std::io::Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes)?;
    if encoding == Encoding::BigEndian {
        bytes.reverse();
    }
    Ok(bytes)
}
