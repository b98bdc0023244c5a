//! Rewrites a text file line by line on its way to a reader that takes only one spelling of its format.

use std::io::{BufRead, Error, Read, Result, Seek, SeekFrom};

use crate::error::Fault;
use crate::input::without_mark;

pub(super) const MAX_LINE_BYTES: usize = 64 << 20;

/// What a file is made of, in order.
pub(super) enum Piece<'a> {
    Start,
    /// With no space around it.
    Line(&'a str),
    End,
}

/// Reads as the text that `tidy` appends for each piece of `source`.
pub(super) struct Tidied<R, F> {
    source: R,
    tidy: F,
    raw: Vec<u8>,
    text: String,
    taken: usize,
    /// The number of the line being read; `None` past the end.
    line: Option<usize>,
    fault: Option<Fault>,
}

impl<R: BufRead, F: FnMut(Piece, &mut String) -> std::result::Result<(), Fault>> Tidied<R, F> {
    pub(super) fn new(source: R, tidy: F) -> Self {
        Tidied { source, tidy, raw: Vec::new(), text: String::new(), taken: 0, line: Some(0), fault: None }
    }

    /// The reader's error, or the one that stopped the reader, with its line.
    pub(super) fn explain(&mut self, error: impl Into<Fault>) -> Fault {
        let cause = self.fault.take().unwrap_or(error.into());
        self.line.map_or(format!("{cause}"), |line| format!("line {line}: {cause}")).into()
    }

    fn next_line(&mut self, line: usize) -> std::result::Result<(), Fault> {
        if line == 0 {
            (self.tidy)(Piece::Start, &mut self.text)?;
        }
        self.raw.clear();
        let length = self.source.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut self.raw)?;
        self.line = (length > 0).then_some(line + 1);
        if length == 0 {
            return (self.tidy)(Piece::End, &mut self.text);
        } else if length == MAX_LINE_BYTES {
            return Err("it has no end, so this is not a text file".into());
        }
        // Comments and names come in any encoding; the numbers are ASCII.
        let text = String::from_utf8_lossy(without_mark(&self.raw));
        text.trim().split('\r').try_for_each(|line| (self.tidy)(Piece::Line(line.trim()), &mut self.text))
    }
}

impl<R: BufRead, F: FnMut(Piece, &mut String) -> std::result::Result<(), Fault>> BufRead for Tidied<R, F> {
    fn fill_buf(&mut self) -> Result<&[u8]> {
        while let Some(line) = self.line.filter(|_| self.taken == self.text.len()) {
            self.text.clear();
            self.taken = 0;
            if let Err(fault) = self.next_line(line) {
                return Err(Error::other(self.fault.insert(fault).to_string()));
            }
        }
        Ok(&self.text.as_bytes()[self.taken..])
    }

    fn consume(&mut self, amount: usize) {
        self.taken += amount;
    }
}

impl<R: BufRead, F: FnMut(Piece, &mut String) -> std::result::Result<(), Fault>> Read for Tidied<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}

/// Only back to the start.
impl<R: Seek, F> Seek for Tidied<R, F> {
    fn seek(&mut self, _: SeekFrom) -> Result<u64> {
        (self.taken, self.line) = (self.text.len(), Some(0));
        self.source.seek(SeekFrom::Start(0))
    }
}
