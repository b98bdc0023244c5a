use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

use glam::{Vec2, Vec3};
use undula::mesh::{Mesh, triangulate};
use undula::param::Rgba;

use super::Notes;
use super::mtl::Libraries;
use super::number;
use super::tidy::{Piece, Tidied};
use crate::error::Fault;
use crate::input::Opened;
use crate::model::{Material, Model, Node, Part};

/// What the reader calls the faces before any `o` or `g`.
const UNNAMED: &str = "unnamed_object";

pub(super) fn read(mut file: Opened, path: &Path, notes: &mut Notes) -> Result<Model, Fault> {
    let triangles_of = |face: &[u8]| {
        let corners = face.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty() && *word != b"\\");
        corners.count().saturating_sub(2)
    };
    super::ahead::check_triangles(&mut file, "\nf ", triangles_of)?;
    let libraries = RefCell::new(Libraries::new(path, notes));
    let options =
        tobj::LoadOptions { single_index: true, ignore_points: true, ignore_lines: true, ..Default::default() };
    let mut speller = Speller::default();
    let mut text = Tidied::new(file.reader, |piece: Piece, text: &mut String| speller.tidy(piece, text));
    let loaded =
        tobj::load_obj_buf(&mut text, &options, |names| Ok(libraries.borrow_mut().load(&names.to_string_lossy())));
    let (groups, _) = loaded.map_err(|error| text.explain(error))?;
    let mut libraries = libraries.into_inner();
    super::check_parts(groups.len())?;
    let mut model = Model::default();
    // An object or group comes once for each of its materials.
    let mut nodes = HashMap::new();
    for group in groups {
        let material = group.mesh.material_id.and_then(|id| libraries.material(id));
        let mesh = mesh(group.mesh, speller.brightest);
        let material = material.unwrap_or_else(|| Material::plain(&mesh));
        let node = *nodes.entry(group.name).or_insert_with_key(|name| {
            model.nodes.push(Node { name: (name != UNNAMED).then(|| name.as_str().into()), ..Node::default() });
            model.nodes.len() - 1
        });
        model.parts.push(Part { node, ..Part::new(mesh, material)? });
    }
    if speller.has_lines {
        model.unread.push("points and lines".to_owned());
    }
    Ok(model)
}

/// Respells statements as the reader takes them, and finds the faults that it would name no line for.
#[derive(Default)]
struct Speller {
    /// Of positions, UVs and normals so far.
    counts: [usize; 3],
    triangles: usize,
    /// The greatest component of any vertex colour.
    brightest: f32,
    /// The lines so far of a statement that goes on after a backslash.
    unfinished: String,
    ends_in_broken_face: bool,
    has_lines: bool,
}

impl Speller {
    fn tidy(&mut self, piece: Piece, text: &mut String) -> Result<(), Fault> {
        match piece {
            Piece::Line(line) if line.starts_with('#') || line.is_empty() => {}
            Piece::Line(line) => match line.strip_suffix('\\') {
                Some(start) => self.unfinished.extend([start, " "]),
                None if self.unfinished.is_empty() => self.statement(line, text)?,
                None => {
                    let whole = std::mem::take(&mut self.unfinished) + line;
                    self.statement(&whole, text)?;
                }
            },
            Piece::End if self.ends_in_broken_face => return Err("it is cut short in its last face".into()),
            Piece::Start | Piece::End => {}
        }
        Ok(())
    }

    fn statement(&mut self, line: &str, text: &mut String) -> Result<(), Fault> {
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let respelled = if keyword.starts_with('v') { respelled_numbers(rest)? } else { None };
        let numbers = respelled.as_deref().unwrap_or(rest).split('#').next().unwrap_or_default();
        let words = || numbers.split_ascii_whitespace();
        self.ends_in_broken_face = false;
        match keyword {
            "v" => {
                // A fourth number is a weight, for curves; past three colours comes alpha.
                let kept = if words().nth(5).is_some() { 6 } else { 3 };
                let colors = words().take(kept).skip(3).filter_map(|word| word.parse().ok());
                self.brightest = colors.fold(self.brightest, f32::max);
                text.push('v');
                words().take(kept).for_each(|word| text.extend([" ", word]));
                // The reader needs a colour for every vertex if any has one, so a negative one stands for none.
                if kept == 3 && words().nth(2).is_some() {
                    text.push_str(" -1 0 0");
                }
            }
            "vt" => text.extend(["vt ", numbers, " 0"]),
            "vn" => text.extend(["vn ", numbers]),
            "f" => {
                let corners = words().try_fold(0usize, |count, corner| self.check(corner).map(|()| count + 1))?;
                self.ends_in_broken_face = corners < 3;
                self.triangles += corners.saturating_sub(2);
                super::check_triangles(self.triangles)?;
                text.extend(["f ", numbers].into_iter().filter(|_| corners >= 3));
            }
            "usemtl" if rest.is_empty() => text.push_str("usemtl (none)"),
            "usemtl" | "mtllib" | "o" | "g" => text.extend([keyword, " ", rest.trim()]),
            "l" | "p" => self.has_lines = true,
            _ => {}
        }
        if let Some(list) = ["v", "vt", "vn"].iter().position(|&known| known == keyword) {
            self.counts[list] += 1;
            super::check_count(self.counts[list], super::MAX_VERTICES, "vertices")?;
        }
        text.push('\n');
        Ok(())
    }

    fn check(&self, corner: &str) -> Result<(), Fault> {
        // UVs and normals that a file names but never gives are passed over.
        let lists = corner.split('/').zip(self.counts).zip(["vertex", "UV", "normal"]).enumerate();
        for (_, ((word, count), what)) in
            lists.filter(|(i, ((word, count), _))| *i == 0 || (!word.is_empty() && *count > 0))
        {
            if word
                .parse::<i64>()
                .is_ok_and(|index| index.unsigned_abs() > count as u64 || (index == 0 && what == "vertex"))
            {
                return Err(format!("a face uses {what} {word}, which is out of range: there are {count}").into());
            }
        }
        Ok(())
    }
}

/// The numbers of a vertex's statement with NaN spelt as the reader takes it; `None` if they need no change.
fn respelled_numbers(text: &str) -> Result<Option<String>, Fault> {
    if memchr::memchr3(b',', b'#', b'(', text.as_bytes()).is_none() {
        return Ok(None);
    }
    let mut numbers = String::new();
    for word in text.split_ascii_whitespace() {
        if number::is_msvc_nan(word) {
            numbers += " nan";
            continue;
        }
        let (before_remark, has_remark) = word.split_once('#').map_or((word, false), |(before, _)| (before, true));
        if before_remark.contains(',') {
            return Err(number::not_a_number(before_remark));
        }
        numbers.extend([" ", before_remark]);
        if has_remark {
            break;
        }
    }
    Ok(Some(numbers))
}

fn mesh(source: tobj::Mesh, brightest: f32) -> Mesh {
    let positions: Vec<Vec3> = bytemuck::cast_slice(&source.positions).to_vec();
    // An attribute that only some faces have is of no use.
    let whole =
        |numbers: Vec<f32>, width: usize| if numbers.len() == positions.len() * width { numbers } else { Vec::new() };
    let mut triangles = Vec::new();
    let (mut corners, mut arities) = (source.indices.as_slice(), source.face_arities.iter());
    while let Some((face, rest)) = corners.split_at_checked(arities.next().map_or(3, |&arity| arity as usize)) {
        triangulate(face, &positions, &mut triangles);
        corners = rest;
    }
    let full = if brightest > 2.0 { 255.0 } else { 1.0 };
    let is_given = |color: &[f32]| color[0] != -1.0;
    let color = |color: &[f32]| match is_given(color) {
        true => Rgba::from_srgb((Vec3::from_slice(color) / full).extend(1.0).into()).0.into(),
        false => glam::Vec4::ONE,
    };
    let colors = Some(source.vertex_color).filter(|colors| colors.chunks(3).any(is_given)).unwrap_or_default();
    Mesh {
        normals: whole(source.normals, 3).chunks(3).map(Vec3::from_slice).collect(),
        uvs: whole(source.texcoords, 2).chunks(2).map(|uv| Vec2::new(uv[0], 1.0 - uv[1])).collect(),
        colors: whole(colors, 3).chunks(3).map(color).collect(),
        positions,
        triangles,
        ..Mesh::default()
    }
}
