//! Keeps a command from writing over a file that it was not asked to.

use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use crate::Error;

/// What Undula calls itself in the files that it writes.
pub const GENERATOR: &str = "Undula";
/// What a texture bake's JSON calls its format.
pub(crate) const VAT_FORMAT: &str = "undula-vat";
/// Where a mark stands in a GLB or GIF, it is within this many bytes of the start.
const MARK_BYTES: u64 = 4096;
/// Undula writes no larger text or JSON.
const MAX_TEXT_BYTES: u64 = 1 << 31;

/// Refuses an output that is one of the inputs, by whatever path or link.
pub fn check_not_input(inputs: &[PathBuf], output: &Path) -> Result<(), Error> {
    let target = super::resolve(output).map_err(|error| Error::in_file(output, error))?;
    if target.is_file()
        && inputs.iter().any(|input| input.is_file() && same_file::is_same_file(input, &target).unwrap_or(false))
    {
        return Err(Error::in_file(output, "it is also an input; choose another name for the output"));
    }
    Ok(())
}

/// Refuses a side file, whose name the user did not choose, if one of that name exists and is not as Undula wrote it.
pub fn check_side_file(path: &Path) -> Result<(), Error> {
    let target = super::resolve(path).map_err(|error| Error::in_file(path, error))?;
    if target.is_file() && !is_own(&target, &crate::extension(path)).unwrap_or(false) {
        let cause = "it exists, and Undula did not write it or it has been edited; choose another output, or add --force to replace it";
        return Err(Error::in_file(path, cause));
    }
    Ok(())
}

/// Editors drop or replace the marks in pictures and models, but not a comment in text, so that has a checksum.
fn is_own(path: &Path, extension: &str) -> Option<bool> {
    let file = std::fs::File::open(path).ok()?;
    let read = |limit| {
        let mut bytes = Vec::new();
        (&file).take(limit).read_to_end(&mut bytes).ok().map(|_| bytes)
    };
    let starts_with_mark = |mark: String| Some(memchr::memmem::find(&read(MARK_BYTES)?, mark.as_bytes()).is_some());
    match extension {
        "glb" => starts_with_mark(format!("\"generator\":\"{GENERATOR}\"")),
        "gif" => starts_with_mark(GENERATOR.to_owned()),
        "png" => {
            let picture = png::Decoder::new(BufReader::new(&file)).read_info().ok()?;
            Some(
                picture
                    .info()
                    .uncompressed_latin1_text
                    .iter()
                    .any(|chunk| chunk.keyword == "Software" && chunk.text == GENERATOR),
            )
        }
        "json" => {
            Some(serde_json::from_slice::<serde_json::Value>(&read(MAX_TEXT_BYTES)?).ok()?["format"] == VAT_FORMAT)
        }
        _ => {
            // Version control may have changed the line ends.
            let text = String::from_utf8(read(MAX_TEXT_BYTES)?).ok()?.replace('\r', "");
            let last_line = text.trim_end().rfind('\n')? + 1;
            Some(signed(text[..last_line].to_owned(), extension) == text)
        }
    }
}

/// A text file with a last line that lets a later run tell that nobody has edited it.
pub fn signed(mut text: String, extension: &str) -> String {
    text.retain(|letter| letter != '\r');
    if !text.ends_with('\n') {
        text.push('\n');
    }
    let remark = format!("Written by {GENERATOR}, checksum {:08x}", crc32fast::hash(text.as_bytes()));
    text + &if extension == "html" { format!("<!-- {remark} -->\n") } else { format!("// {remark}\n") }
}

/// Starts a PNG of eight-bit RGB that says that Undula wrote it.
pub fn png_writer<W: std::io::Write>(out: W, width: u32, height: u32) -> Result<png::Writer<W>, png::EncodingError> {
    let mut encoder = png::Encoder::new(out, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.add_text_chunk("Software".to_owned(), GENERATOR.to_owned())?;
    encoder.write_header()
}
