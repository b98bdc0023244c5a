//! What a model holds, and the names that `parts` and `except` can use.

use std::fmt::Write as _;
use std::path::PathBuf;

use anyhow::Result;
use undula_io::model::{Material, Model};
use undula_io::read::{self, Notes};

#[derive(clap::Args)]
pub struct Arguments {
    /// A model (.glb, .gltf, .fbx, .obj, .ply, .stl)
    model: PathBuf,
}

pub fn run(Arguments { model: path }: &Arguments) -> Result<()> {
    let mut notes = Notes::default();
    let model = read::model(path, &mut notes)?;
    for warning in &notes.warnings {
        super::warn(warning);
    }
    let extent = model.bounds(&model.pose(None, 0.0)).extent().to_array().map(rounded);
    let vertices: usize = model.parts.iter().map(|part| part.mesh.positions.len()).sum();
    let mut text = format!("{}\n", path.display());
    writeln!(text, "size: {} x {} x {} (X, Y, Z)", extent[0], extent[1], extent[2])?;
    writeln!(text, "triangles: {}", model.triangle_count())?;
    writeln!(text, "vertices: {vertices}")?;
    text += &table("parts", ["node", "mesh", "material", "triangles", "has"], parts(&model));
    text += &table("materials", ["name", "parts", "textures", "extensions"], materials(&model));
    let animations =
        model.animations.iter().map(|clip| [clip.name.clone(), rounded(clip.duration() as f32).to_string()]);
    text += &table("animations", ["name", "seconds"], animations.collect());
    if !model.unread.is_empty() {
        writeln!(text, "\nnot read: {}", printable(&model.unread.join(", ")))?;
    }
    super::print(text)
}

/// To four figures.
fn rounded(number: f32) -> f32 {
    format!("{number:.3e}").parse().unwrap_or(number)
}

/// A name from a file must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

fn parts(model: &Model) -> Vec<[String; 5]> {
    let mut rows = Vec::new();
    for part in &model.parts {
        let lineage = std::iter::successors(Some(part.node), |&node| model.nodes[node].parent);
        let mut path: Vec<&str> = lineage.filter_map(|node| model.nodes[node].name.as_deref()).collect();
        path.reverse();
        let mut has = Vec::new();
        if !part.mesh.uvs.is_empty() {
            has.push("UVs".to_owned());
        }
        if !part.mesh.colors.is_empty() {
            has.push("vertex colours".to_owned());
        }
        if let Some(skin) = part.skin {
            has.push(format!("a skin of {} joints", model.skins[skin].joints.len()));
        }
        if !part.mesh.morphs.is_empty() {
            has.push(format!("morph targets ({})", part.mesh.morphs.len()));
        }
        rows.push([
            path.join(" / "),
            part.info.as_ref().and_then(|info| info.name.as_deref()).unwrap_or_default().to_owned(),
            part.material.name.as_deref().unwrap_or_default().to_owned(),
            part.mesh.triangles.len().to_string(),
            has.join(", "),
        ]);
    }
    rows
}

fn materials(model: &Model) -> Vec<[String; 4]> {
    let mut found: Vec<(&Material, usize)> = Vec::new();
    let mut places = std::collections::HashMap::new();
    for material in model.parts.iter().map(|part| &part.material) {
        // The rest stand in for a material that the file lacks.
        if material.name.is_some() || material.source.is_some() {
            let key = (&material.name, material.source.as_ref().map(|source| source.id()));
            let place = *places.entry(key).or_insert(found.len());
            found.resize(found.len().max(place + 1), (material, 0));
            found[place].1 += 1;
        }
    }
    let row = |(material, parts): (&Material, usize)| {
        let extensions: Vec<&str> = material.source.iter().flat_map(|source| source.extensions()).collect();
        let name = material.name.as_deref().unwrap_or_default().to_owned();
        [name, parts.to_string(), material.textures().count().to_string(), extensions.join(", ")]
    };
    found.into_iter().map(row).collect()
}

fn table<const N: usize>(title: &str, headings: [&str; N], rows: Vec<[String; N]>) -> String {
    let mut text = format!("\n{title}: {}\n", rows.len());
    if rows.is_empty() {
        return text;
    }
    let mut lines = vec![headings.map(str::to_owned)];
    lines.extend(
        rows.into_iter().map(|row| row.map(|cell| if cell.is_empty() { "-".to_owned() } else { printable(&cell) })),
    );
    let widths: [usize; N] =
        std::array::from_fn(|column| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0));
    for line in lines {
        let mut padded = String::new();
        for (cell, width) in line.iter().zip(widths) {
            padded += &format!("  {cell}{}", " ".repeat(width - cell.chars().count()));
        }
        text += padded.trim_end();
        text.push('\n');
    }
    text
}
