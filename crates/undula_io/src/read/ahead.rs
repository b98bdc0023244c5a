//! Counts a large text file's triangles before it is parsed, which takes twenty times as long.

use std::io::{BufRead, Seek};

use memchr::memmem::Finder;
use undula::mesh::MAX_TRIANGLES;

use crate::error::Fault;
use crate::input::Opened;

/// The length of the shortest face, `f 1 2 3` and a line break. A file too short to pass the limit is not counted.
const LEAST_TRIANGLE_BYTES: u64 = 8;

/// Refuses a file with too many triangles. `triangles_of` is given the rest of each line after `marker`.
///
/// A line that straddles two reads counts for less, so the reader still has to keep its own count.
pub(super) fn check_triangles(file: &mut Opened, marker: &str, triangles_of: fn(&[u8]) -> usize) -> Result<(), Fault> {
    if file.length <= LEAST_TRIANGLE_BYTES * MAX_TRIANGLES as u64 {
        return Ok(());
    }
    let finder = Finder::new(marker);
    let mut triangles = 0;
    loop {
        let text = file.reader.fill_buf()?;
        if text.is_empty() {
            return Ok(file.reader.rewind()?);
        }
        for start in finder.find_iter(text) {
            let rest = &text[start + marker.len()..];
            triangles += triangles_of(&rest[..memchr::memchr3(b'\n', b'\r', b'#', rest).unwrap_or(rest.len())]);
        }
        super::check_triangles(triangles)?;
        let length = text.len();
        file.reader.consume(length);
    }
}
