//! An OBJ's material libraries.

use std::path::{Path, PathBuf};

use glam::{Affine2, Vec2, Vec3};
use undula::param::Rgba;

use super::Notes;
use super::tidy::{Piece, Tidied};
use crate::Error;
use crate::error::Fault;
use crate::input;
use crate::model::{Alpha, Material, Texture, Wrap};

pub(super) struct Libraries<'a> {
    model: &'a Path,
    notes: &'a mut Notes,
    named: Vec<String>,
    /// In the reader's order, each with its library.
    materials: Vec<(PathBuf, tobj::Material)>,
}

impl<'a> Libraries<'a> {
    pub(super) fn new(model: &'a Path, notes: &'a mut Notes) -> Self {
        Libraries { model, notes, named: Vec::new(), materials: Vec::new() }
    }

    /// Reads what follows `mtllib`: one name, which may have spaces, or several. What fails is a warning.
    pub(super) fn load<Places: FromIterator<(String, usize)>>(&mut self, names: &str) -> (Vec<tobj::Material>, Places) {
        let is_list = names.split_whitespace().all(|name| name.to_lowercase().ends_with(".mtl"));
        let first = self.materials.len();
        for name in if is_list { names.split_whitespace().collect() } else { vec![names] } {
            if !self.named.iter().any(|named| named == name) {
                self.named.push(name.to_owned());
                self.read(name).unwrap_or_else(|error| self.notes.warnings.push(error));
            }
        }
        let added = self.materials[first..].iter().map(|material| &material.1);
        (added.clone().cloned().collect(), added.map(|material| material.name.clone()).zip(0..).collect())
    }

    fn read(&mut self, name: &str) -> Result<(), Error> {
        let path = self.notes.find(self.model, name)?;
        let mut text = Tidied::new(input::open(&path)?.reader, tidy);
        let (materials, _) =
            tobj::load_mtl_buf(&mut text).map_err(|error| Error::in_file(&path, text.explain(error)))?;
        self.materials.extend(materials.into_iter().map(|material| (path.clone(), material)));
        Ok(())
    }

    pub(super) fn material(&mut self, id: usize) -> Option<Material> {
        let (library, source) = self.materials.get(id)?;
        let other = |key: &str| source.unknown_param.get(key);
        let number = |key: &str| other(key)?.parse::<f32>().ok().map(|number| number.clamp(0.0, 1.0));
        let mut texture = |statement: Option<&String>| {
            let map = MapStatement::parse(statement?);
            let picture = self.notes.picture(library, map.file)?;
            Some(Texture { wrap: [map.wrap; 2], transform: map.uv_transform, ..picture.into() })
        };
        let color_texture = texture(source.diffuse_texture.as_ref());
        // Blender writes normal maps as bump maps, with a strength; without one it is a map of heights.
        let normal_map = texture(other("norm").or(source.normal_texture.as_ref().filter(|bump| bump.contains("-bm"))));
        let normal_map = normal_map.filter(|map| map.picture.is_colored());
        let emission_texture = texture(other("map_ke"));
        // As in Blender, a texture replaces the diffuse colour, which exporters leave at anything.
        let [r, g, b] = source.diffuse.filter(|_| color_texture.is_none()).unwrap_or([1.0; 3]);
        let opacity =
            source.dissolve.or(number("tr").map(|clear| 1.0 - clear)).filter(|opacity| *opacity > 0.0).unwrap_or(1.0);
        let is_cut_out = source.dissolve_texture.is_some() && color_texture.is_some();
        let shininess = source.shininess.map(|exponent| (1.0 - (exponent.max(0.0) / 1000.0).sqrt()).max(0.1));
        Some(Material {
            name: Some(source.name.as_str().into()),
            color: Rgba([r, g, b, opacity]),
            texture: color_texture,
            normal_map,
            metallic: number("pm").unwrap_or(0.0),
            roughness: number("pr").or(shininess).unwrap_or(0.5),
            emission: source
                .emissive
                .filter(|_| emission_texture.is_none())
                .map_or(Vec3::splat(f32::from(emission_texture.is_some())), Vec3::from),
            emission_texture,
            alpha: Alpha::inferred(opacity, is_cut_out),
            double_sided: true,
            ..Material::default()
        })
    }
}

/// Keeps the statements that are used and whole, in the letter case that the reader knows.
fn tidy(piece: Piece, text: &mut String) -> Result<(), Fault> {
    let Piece::Line(line) = piece else { return Ok(()) };
    let Some((keyword, rest)) = line.split_once(char::is_whitespace) else { return Ok(()) };
    let numbers: Vec<f32> =
        rest.split_whitespace().map_while(|word| word.parse().ok().filter(|n: &f32| n.is_finite())).collect();
    let spelled =
        ["newmtl", "Kd", "Ke", "Ns", "d", "tr", "pm", "pr", "map_Kd", "map_d", "map_Bump", "bump", "norm", "map_ke"];
    *text += &match (spelled.into_iter().find(|known| known.eq_ignore_ascii_case(keyword)), &numbers[..]) {
        (Some(keyword @ ("Kd" | "Ke")), [r, g, b, ..]) => format!("{keyword} {r} {g} {b}\n"),
        (Some(keyword @ ("Kd" | "Ke")), [grey]) => format!("{keyword} {grey} {grey} {grey}\n"),
        (Some(keyword @ ("Ns" | "d" | "tr" | "pm" | "pr")), [number, ..]) => format!("{keyword} {number}\n"),
        (Some(keyword), _) if keyword.len() > 2 => format!("{keyword} {}\n", rest.trim()),
        _ => String::new(),
    };
    Ok(())
}

/// What follows `map_Kd` and its kin: options, then a file's name.
struct MapStatement<'a> {
    file: &'a str,
    uv_transform: Affine2,
    wrap: Wrap,
}

impl<'a> MapStatement<'a> {
    fn parse(mut rest: &'a str) -> Self {
        let split = |text: &'a str| text.split_once(char::is_whitespace).map(|(word, rest)| (word, rest.trim_start()));
        let (mut scale, mut offset, mut wrap) = (Vec2::ONE, Vec2::ZERO, Wrap::Repeat);
        while let Some((option, after)) = split(rest).filter(|(word, _)| word.starts_with('-')) {
            let Some((first, after)) = split(after) else { break };
            let mut numbers = vec![first.parse().ok()];
            rest = after;
            let most = if ["-s", "-o", "-t"].contains(&option) { 3 } else { 1 + usize::from(option == "-mm") };
            while let Some((Ok(number), after)) =
                split(rest).filter(|_| numbers.len() < most).map(|(word, after)| (word.parse::<f32>(), after))
            {
                numbers.push(Some(number));
                rest = after;
            }
            let pair = |unset: f32| {
                Vec2::from([0, 1].map(|i| numbers.get(i).copied().flatten().filter(|n| n.is_finite()).unwrap_or(unset)))
            };
            match option {
                "-s" => scale = pair(1.0),
                "-o" => offset = pair(0.0),
                "-clamp" if first == "on" => wrap = Wrap::Clamp,
                _ => {}
            }
        }
        MapStatement { file: rest, uv_transform: crate::model::tiling_with_v_up(scale, offset), wrap }
    }
}
