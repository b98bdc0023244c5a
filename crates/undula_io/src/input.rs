//! Opens files, within limits.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use crate::Error;
use crate::error::Fault;

/// The largest model, buffer or picture.
pub const MAX_FILE_BYTES: u64 = 8 << 30;
/// The largest scene file or material.
const MAX_TEXT_BYTES: u64 = 16 << 20;

/// A file that is open for reading.
pub(crate) struct Opened {
    pub(crate) reader: BufReader<File>,
    pub(crate) length: u64,
}

/// Devices and pipes are refused, as they may never end.
fn open_within(path: &Path, limit: u64) -> Result<Opened, Error> {
    let failed = |error| Error::in_file(path, error);
    let metadata = std::fs::metadata(path).map_err(failed)?;
    match metadata.len() {
        _ if !metadata.is_file() => Err(Error::in_file(path, "it is not a file")),
        0 => Err(Error::in_file(path, "it is empty")),
        length if length > limit => {
            Err(Error::in_file(path, format!("it is larger than the limit of {} MiB", limit >> 20)))
        }
        length => Ok(Opened { reader: BufReader::with_capacity(1 << 16, File::open(path).map_err(failed)?), length }),
    }
}

pub(crate) fn open(path: &Path) -> Result<Opened, Error> {
    open_within(path, MAX_FILE_BYTES)
}

impl Opened {
    pub(crate) fn into_bytes(mut self) -> Result<Vec<u8>, Fault> {
        // What is made of the bytes takes as much again.
        crate::memory::check(2 * self.length)?;
        let mut bytes = Vec::new();
        self.reader.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// A whole file.
pub(crate) fn bytes(path: &Path) -> Result<Vec<u8>, Error> {
    open(path)?.into_bytes().map_err(|error| Error::in_file(path, error))
}

/// A whole UTF-8 file.
pub(crate) fn text(path: &Path) -> Result<String, Error> {
    let bytes = open_within(path, MAX_TEXT_BYTES)?.into_bytes().map_err(|error| Error::in_file(path, error))?;
    let text = str::from_utf8(without_mark(&bytes));
    text.map(str::to_owned).map_err(|_| Error::in_file(path, "it is not UTF-8 text; save it as UTF-8"))
}

/// Editors on Windows start text files with a byte-order mark.
pub(crate) fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// The file that `reference` names from inside the file `from`. Either slash separates folders.
pub(crate) fn beside(from: &Path, reference: &str) -> PathBuf {
    from.parent().unwrap_or(Path::new("")).join(reference.replace('\\', "/"))
}
