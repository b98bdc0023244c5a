use std::io::{Read, Seek, SeekFrom};

use rustc_hash::FxHashMap;
use undula::mesh::Mesh;

use super::tidy::{Piece, Tidied};
use crate::error::Fault;
use crate::input::Opened;
use crate::model::{Material, Model, Part};

const HEADER_BYTES: usize = 80;
const TRIANGLE_BYTES: u64 = 50;

pub(super) fn read(Opened { mut reader, length }: Opened) -> Result<Model, Fault> {
    let [start, end] = [0, length.saturating_sub(1024)].map(|place| {
        let mut bytes = Vec::new();
        reader
            .seek(SeekFrom::Start(place))
            .and_then(|_| reader.by_ref().take(1024).read_to_end(&mut bytes))
            .map(|_| bytes)
    });
    let (start, end) = (start?, String::from_utf8_lossy(&end?).to_lowercase());
    reader.rewind()?;
    let count = start.get(HEADER_BYTES..).and_then(|rest| rest.first_chunk()).map(|count| u32::from_le_bytes(*count));
    let room = length.saturating_sub(HEADER_BYTES as u64 + 4) / TRIANGLE_BYTES;
    // Many binary files start with "solid" too, but no text has zero bytes.
    let mesh = match count.filter(|_| start.contains(&0)) {
        Some(count) if u64::from(count) > room => {
            return Err(format!("it is cut short: its header promises {count} triangles, but it holds {room}").into());
        }
        // Programs that stream their triangles leave the count at 0.
        Some(count) => binary(reader, if count == 0 { room as usize } else { count as usize })?,
        None if end.contains("endsolid") => {
            let mut file = Opened { reader, length };
            super::ahead::check_triangles(&mut file, "endfacet", |_| 1)?;
            let mut text = Tidied::new(file.reader, tidy);
            indexed(&mut text).map_err(|error| text.explain(error))?
        }
        None => return Err("it is cut short, or is not an STL file".into()),
    };
    let material = Material::plain(&mesh);
    Ok(Model::flat(vec![Part::new(mesh, material)?]))
}

/// A binary file with its header put right.
struct Relabelled<R> {
    file: R,
    count: u32,
}

impl<R: Read + Seek> Read for Relabelled<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let (place, length) = (self.file.stream_position()?, self.file.read(buffer)?);
        // The line break ends the reader's search for the word that starts a text file.
        let header = [b'\n'; HEADER_BYTES].into_iter().chain(self.count.to_le_bytes()).skip(place as usize);
        buffer[..length].iter_mut().zip(header).for_each(|(byte, replacement)| *byte = replacement);
        Ok(length)
    }
}

impl<R: Seek> Seek for Relabelled<R> {
    fn seek(&mut self, place: SeekFrom) -> std::io::Result<u64> {
        self.file.seek(place)
    }
}

fn binary(file: impl Read + Seek, count: usize) -> Result<Mesh, Fault> {
    super::check_triangles(count)?;
    indexed(&mut Relabelled { file, count: count as u32 })
}

/// Makes one solid of all, in lower case. Normals are worked out afresh, and degenerate faces often have NaN for one.
fn tidy(piece: Piece, text: &mut String) -> Result<(), Fault> {
    let starts = |line: &str, word: &str| line.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    let start = text.len();
    text.push_str(match piece {
        Piece::Start => "solid all",
        Piece::Line(line) if starts(line, "facet") => "facet normal 0 0 0",
        Piece::Line(line) if ["solid", "endsolid", "color"].iter().any(|word| starts(line, word)) => "",
        Piece::Line(line) => match line.split_ascii_whitespace().find(|word| word.contains(',')) {
            Some(word) => return Err(super::number::not_a_number(word)),
            None => line,
        },
        Piece::End => "endsolid",
    });
    text[start..].make_ascii_lowercase();
    text.push('\n');
    Ok(())
}

/// Equal corners become one vertex.
fn indexed(file: &mut (impl Read + Seek)) -> Result<Mesh, Fault> {
    let (mut mesh, mut known) = (Mesh::default(), FxHashMap::default());
    for triangle in stl_io::create_stl_reader(file)? {
        let corners = triangle?.vertices.map(|corner| {
            *known.entry(corner.0.map(f32::to_bits)).or_insert_with(|| {
                mesh.positions.push(corner.0.into());
                mesh.positions.len() as u32 - 1
            })
        });
        mesh.triangles.push(corners);
        super::check_triangles(mesh.triangles.len())?;
    }
    Ok(mesh)
}
