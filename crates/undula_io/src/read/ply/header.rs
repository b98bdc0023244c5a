//! A PLY file's header.

use std::io::BufRead;

use crate::error::Fault;
use crate::input::without_mark;

const MAX_HEADER_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Type {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

pub(super) struct Property {
    pub(super) name: String,
    /// For a list, the type of its length.
    pub(super) length: Option<Type>,
    pub(super) value: Type,
}

pub(super) struct Element {
    pub(super) name: String,
    pub(super) count: usize,
    pub(super) properties: Vec<Property>,
}

pub(super) struct Header {
    pub(super) encoding: Encoding,
    pub(super) elements: Vec<Element>,
    pub(super) comments: Vec<String>,
}

/// Appends what comes before the next CR or LF, and returns which it was; `None` at the end of the file.
pub(super) fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>, limit: usize) -> Result<Option<u8>, Fault> {
    loop {
        let bytes = reader.fill_buf()?;
        let end = memchr::memchr2(b'\n', b'\r', bytes);
        let length = end.unwrap_or(bytes.len());
        let ending = end.map(|end| bytes[end]);
        line.extend_from_slice(&bytes[..length]);
        reader.consume(length + usize::from(end.is_some()));
        if line.len() > limit {
            return Err("a line has no end".into());
        }
        if end.is_some() || length == 0 {
            return Ok(ending);
        }
    }
}

impl Header {
    /// Leaves `reader` at the first byte of the data.
    pub(super) fn read(reader: &mut impl BufRead) -> Result<Self, Fault> {
        let mut header = Header { encoding: Encoding::Text, elements: Vec::new(), comments: Vec::new() };
        let mut bytes_left = MAX_HEADER_BYTES;
        // Binary data may start with the byte of an LF, so the first line must tell whether one follows a CR.
        let mut has_lone_crs = None;
        loop {
            let mut bytes = Vec::new();
            let ending = read_line(reader, &mut bytes, bytes_left)?;
            bytes_left = bytes_left.checked_sub(bytes.len() + 1).ok_or("it has no end")?;
            // Comments and names come in any encoding.
            let line = String::from_utf8_lossy(without_mark(&bytes));
            if has_lone_crs.is_none() && !line.trim().eq_ignore_ascii_case("ply") {
                return Err("it does not start with `ply`".into());
            }
            let is_crlf = ending == Some(b'\r') && reader.fill_buf()?.starts_with(b"\n");
            if !*has_lone_crs.get_or_insert(ending == Some(b'\r') && !is_crlf) && is_crlf {
                reader.consume(1);
            }
            if line.trim() == "end_header" {
                return Ok(header);
            }
            if ending.is_none() {
                return Err("it has no `end_header`".into());
            }
            header.take(line.trim())?;
        }
    }

    fn take(&mut self, line: &str) -> Result<(), Fault> {
        let words: Vec<&str> = line.split_whitespace().collect();
        let malformed = || format!("`{}` makes no sense", line.chars().take(80).collect::<String>().escape_debug());
        let type_named = |name| type_named(name).ok_or_else(malformed);
        let (length, value, name) = match words[..] {
            ["format", encoding, ..] => {
                self.encoding = match encoding {
                    "ascii" => Encoding::Text,
                    "binary_little_endian" => Encoding::LittleEndian,
                    "binary_big_endian" => Encoding::BigEndian,
                    _ => return Err(malformed().into()),
                };
                return Ok(());
            }
            ["element", name, count] => {
                let count = count.parse().map_err(|_| malformed())?;
                self.elements.push(Element { name: name.to_owned(), count, properties: Vec::new() });
                return Ok(());
            }
            ["property", "list", length, value, ref name @ ..] => (Some(type_named(length)?), type_named(value)?, name),
            ["property", value, ref name @ ..] => (None, type_named(value)?, name),
            ["element" | "property" | "format", ..] => return Err(malformed().into()),
            // Some programs write a remark with no keyword.
            _ => {
                self.comments.push(line.strip_prefix("comment").unwrap_or(line).trim().to_owned());
                return Ok(());
            }
        };
        let element = self.elements.last_mut().ok_or_else(malformed)?;
        element.properties.push(Property { name: name.join(" "), length, value });
        Ok(())
    }
}

fn type_named(name: &str) -> Option<Type> {
    Some(match name {
        "char" | "int8" => Type::I8,
        "uchar" | "uint8" => Type::U8,
        "short" | "int16" => Type::I16,
        "ushort" | "uint16" => Type::U16,
        "int" | "int32" => Type::I32,
        "uint" | "uint32" => Type::U32,
        "int64" => Type::I64,
        "uint64" => Type::U64,
        "float" | "float32" => Type::F32,
        "double" | "float64" => Type::F64,
        _ => return None,
    })
}
