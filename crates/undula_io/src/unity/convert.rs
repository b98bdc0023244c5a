//! Builds the scene file, and keeps track of what has been carried over.

use std::path::{Path, PathBuf};

use glam::{Affine2, Affine3A, Vec3};
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Table, Value, value};
use undula::liquid::{Liquid, Vessel};
use undula::param::{Rgba, Wrap};
use undula::{Bounds, EffectInfo, Kind};

use super::import_settings::ImportSettings;
use super::material::{Material, Property};
use super::recipes::Recipe;
use super::{Imported, Project};
use crate::model::{Model, Picture, tiling_with_v_up};
use crate::read::Notes;
use crate::scene::WRAPS;
use crate::scene::values::{decimal, list, reference};
use crate::{Error, Scene, builtin};

/// The side of Unity's own plane.
const PLANE_SIZE: f32 = 10.0;

pub(super) struct Converter<'a> {
    info: &'static EffectInfo,
    /// The properties that are still to be carried over.
    material: Material,
    project: &'a Project,
    output: &'a Path,
    model: Model,
    bounds: Bounds,
    inputs: Vec<PathBuf>,
    pub(super) object: Table,
    effect: Table,
    floor: Option<Table>,
    /// That of the main texture.
    tiling: Affine2,
    pub(super) notes: Vec<String>,
}

/// A texture property whose picture has been found.
struct FoundTexture {
    /// As the scene file names it.
    file: String,
    tiling: Affine2,
    settings: ImportSettings,
}

impl FoundTexture {
    fn is_placed(&self) -> bool {
        self.tiling != Affine2::IDENTITY || self.settings.wrap != [Wrap::Repeat; 2]
    }

    /// Its path, or a table if there is more to say.
    fn written(&self, is_decoded: bool) -> Value {
        if !self.is_placed() && !is_decoded {
            return self.file.as_str().into();
        }
        let mut table = InlineTable::from_iter([("file", self.file.as_str())]);
        if self.tiling != Affine2::IDENTITY {
            table.insert("uv_scale", list([self.tiling.x_axis.x, self.tiling.y_axis.y]).into());
            table.insert("uv_offset", list(self.tiling.translation.to_array()).into());
        }
        if self.settings.wrap != [Wrap::Repeat; 2] {
            let words = self.settings.wrap.iter().filter_map(|wrap| WRAPS.into_iter().find(|known| known.1 == *wrap));
            table.insert("wrap", words.map(|known| known.0).collect());
        }
        if is_decoded {
            table.insert("srgb", true.into());
        }
        table.into()
    }
}

fn effects(effect: Table) -> toml_edit::Item {
    ArrayOfTables::from_iter([effect]).into()
}

impl<'a> Converter<'a> {
    pub(super) fn new(
        recipe: &Recipe,
        material: Material,
        project: &'a Project,
        model_path: Option<&Path>,
        output: &'a Path,
    ) -> Result<Self, Error> {
        let model = match model_path {
            Some(path) => crate::read::model(path, &mut Notes::default())?,
            None => builtin::shape(recipe.shape).expect("recipes name built-in shapes"),
        };
        let name = Some(material.name.as_str()).filter(|name| !["", "floor"].contains(name)).unwrap_or("object");
        let mut converter = Converter {
            info: crate::scene::effect_named(recipe.effect).expect("recipes name built-in effects"),
            object: Table::from_iter([("name", name)]),
            effect: Table::from_iter([("type", recipe.effect)]),
            bounds: model.bounds(&model.pose(None, 0.0)),
            material,
            project,
            output,
            model,
            inputs: Vec::new(),
            floor: None,
            tiling: Affine2::IDENTITY,
            notes: Vec::new(),
        };
        if let Some(path) = model_path {
            converter.object["model"] = converter.reference(path).into();
        } else {
            converter.object["shape"] = recipe.shape.into();
            converter.notes.push(format!("no --model was given, so it is shown on the built-in {}", recipe.shape));
        }
        (recipe.carry)(&mut converter);
        Ok(converter)
    }

    pub(super) fn has_model(&self) -> bool {
        self.object.contains_key("model")
    }

    /// The object's longest side.
    pub(super) fn size(&self) -> f32 {
        self.bounds.size()
    }

    /// Gives the built-in plane the size of Unity's. At the origin, world space is that plane's own.
    pub(super) fn use_unity_plane(&mut self) {
        if !self.has_model() {
            self.object["scale"] = value(decimal(PLANE_SIZE));
            self.bounds = self.bounds.transformed(Affine3A::from_scale(Vec3::splat(PLANE_SIZE)));
            self.set("space", "world");
        }
    }

    /// The share of the object's cavity that lies below a height; `None` if it has no cavity.
    pub(super) fn share_below(&self, level: f32) -> Option<f32> {
        let vessel = Vessel::new(&self.model.parts_at_rest(), &Liquid::default()).ok()?;
        let below = vessel.body(Affine3A::IDENTITY, undula::Plane { normal: Vec3::Y, level });
        Some(((below.volume() / vessel.capacity()) as f32).clamp(0.0, 1.0))
    }

    /// Makes a floor that has the effect, and sinks the object a little into it.
    pub(super) fn move_effect_to_floor(&mut self) {
        let clip = Table::from_iter([("type", "clip"), ("mirror", "floor")]);
        let mut floor = Table::from_iter([("name", "floor"), ("shape", "plane"), ("color", "#27384a")]);
        let height = self.bounds.min.y + 0.1 * self.bounds.extent().y;
        floor["position"] = list(self.bounds.center().with_y(height).to_array()).into();
        floor["scale"] = value(decimal(3.0 * self.size()));
        floor["effect"] = effects(std::mem::replace(&mut self.effect, clip));
        self.floor = Some(floor);
    }

    pub(super) fn set(&mut self, key: &str, to: impl Into<Value>) {
        self.effect[key] = value(to);
    }

    pub(super) fn peek(&self, name: &str) -> Option<f32> {
        if let Some(&Property::Number(number)) = self.material.properties.get(name) { Some(number) } else { None }
    }

    pub(super) fn take_number(&mut self, name: &str) -> Option<f32> {
        self.peek(name).inspect(|_| _ = self.material.properties.remove(name))
    }

    fn take_four(&mut self, name: &str) -> Option<glam::Vec4> {
        let &Property::Four(four) = self.material.properties.get(name)? else { return None };
        self.material.properties.remove(name).map(|_| four)
    }

    /// A `[Toggle]`, which is both a number and a keyword.
    pub(super) fn toggle(&mut self, keyword: &str) -> bool {
        self.take_number(&format!("_{keyword}")).is_some_and(|number| number != 0.0)
            || self.material.keywords.iter().any(|set| set == keyword)
    }

    /// Sets a parameter from a property, within the parameter's limits.
    pub(super) fn number(&mut self, key: &str, name: &str, convert: impl FnOnce(f32) -> f32) {
        let Some((wanted, param)) = self.take_number(name).map(convert).zip(self.info.param(key).ok()) else { return };
        let least = if *param.range.start() == f32::MIN_POSITIVE { 1e-6 } else { param.range.start().max(-1e30) };
        let allowed = wanted.clamp(least, param.range.end().min(1e30));
        if allowed != wanted {
            self.notes.push(format!("{name} gives a `{key}` of {wanted}, which is out of range, so it is {allowed}"));
        }
        self.set(key, decimal(allowed));
    }

    /// Sets parameters to properties as they are.
    pub(super) fn numbers<const N: usize>(&mut self, pairs: [(&str, &str); N]) {
        pairs.into_iter().for_each(|(key, name)| self.number(key, name, |number| number));
    }

    pub(super) fn vector(&mut self, key: &str, name: &str, factor: Vec3) -> Option<Vec3> {
        let vector = self.take_four(name)?.truncate() * factor;
        match self.info.param(key).ok()?.check(&undula::param::Value::Vector(vector)) {
            Ok(()) => self.set(key, list(vector.to_array())),
            Err(error) => self.notes.push(format!("{name} was not carried over: {error}")),
        }
        Some(vector)
    }

    /// Most of the source shaders are opaque, and their colours' alpha is whatever the picker left.
    fn take_color(&mut self, name: &str, has_alpha: bool) -> Option<String> {
        let color = self.take_four(name).map(|color| if has_alpha { color } else { color.with_w(1.0) })?;
        if color != color.saturate() {
            self.notes.push(format!("{name} is outside 0 to 1, and was clamped"));
        }
        Some(Rgba::from_srgb(color.saturate().into()).to_hex_text())
    }

    pub(super) fn color(&mut self, key: &str, name: &str, has_alpha: bool) {
        self.take_color(name, has_alpha).into_iter().for_each(|color| self.set(key, color));
    }

    /// A property's picture, if it has one that can be found, read and laid on the model.
    fn texture(&mut self, name: &str) -> Option<FoundTexture> {
        let Property::Texture { guid, scale, offset } = self.material.properties.get(name)?.clone() else {
            return None;
        };
        self.material.properties.remove(name);
        let guid = guid?;
        let needs_uvs = !name.contains("Ramp") && !["mirror", "liquid"].contains(&self.info.name);
        let found = match self.project.find(&guid) {
            None => Err(format!("no texture has the GUID {guid}")),
            Some(_) if needs_uvs && self.model.parts.iter().any(|part| part.mesh.uvs.is_empty()) => {
                Err("the model has no UVs".to_owned())
            }
            Some(path) => Picture::open(path).map(|_| path).map_err(|error| error.to_string()),
        };
        let path = found.map_err(|cause| self.notes.push(format!("{name} was not carried over: {cause}"))).ok()?;
        let settings = ImportSettings::of(path);
        if settings.mirrors_once {
            self.notes.push(format!("{name} is mirrored once in Unity, and again and again here"));
        }
        Some(FoundTexture { file: self.reference(path), tiling: tiling_with_v_up(scale, offset), settings })
    }

    /// Sets a parameter to a picture of numbers, which Unity may decode from sRGB before its shader sees them.
    pub(super) fn data_map(&mut self, key: &str, name: &str) {
        let Some(mut texture) = self.texture(name) else { return };
        if self.info.kind == Kind::Material {
            self.drop_placing(name, &mut texture);
        }
        if texture.settings.is_srgb && self.project.is_linear.is_none() {
            self.notes.push(format!(
                "{name} is read as in a Gamma project, since there are no project settings; for a Linear one, add `srgb = true` to `{key}`"
            ));
        }
        let is_decoded = texture.settings.is_srgb && self.project.is_linear == Some(true);
        self.set(key, texture.written(is_decoded));
    }

    /// Sets a parameter to a picture of colours, which the effect lays in its own way.
    pub(super) fn color_map(&mut self, key: &str, name: &str) {
        let Some(mut texture) = self.texture(name) else { return };
        self.check_is_srgb(name, &texture);
        // A ramp is read from end to end.
        if !name.contains("Ramp") {
            self.drop_placing(name, &mut texture);
        }
        self.set(key, texture.file);
    }

    fn drop_placing(&mut self, name: &str, texture: &mut FoundTexture) {
        if texture.is_placed() {
            self.notes.push(format!("the tiling and wrap mode of {name} were not carried over"));
        }
        texture.tiling = Affine2::IDENTITY;
        texture.settings.wrap = Default::default();
    }

    fn check_is_srgb(&mut self, name: &str, texture: &FoundTexture) {
        if !texture.settings.is_srgb && self.project.is_linear == Some(true) {
            self.notes.push(format!("{name} has sRGB off, but its colours are read as sRGB here, and so look darker"));
        }
    }

    /// Gives the object its texture, colour and finish.
    pub(super) fn surface(&mut self, color: &str) {
        if let Some(&Property::Texture { scale, offset, .. }) = self.material.properties.get("_MainTex") {
            self.tiling = tiling_with_v_up(scale, offset);
            if self.tiling != Affine2::IDENTITY {
                self.object["uv_scale"] = list(scale.to_array()).into();
                self.object["uv_offset"] = list(self.tiling.translation.to_array()).into();
            }
        }
        if let Some(texture) = self.texture("_MainTex") {
            self.check_is_srgb("_MainTex", &texture);
            self.object["texture"] = value(FoundTexture { tiling: Affine2::IDENTITY, ..texture }.written(false));
        }
        if let Some(color) = self.take_color(color, false) {
            self.object["color"] = value(color);
        }
        let metallic = self.take_number("_Metallic");
        let roughness = self.take_number("_Glossiness").map(|gloss| 1.0 - gloss);
        for (key, share) in [("metallic", metallic), ("roughness", roughness)] {
            if let Some(share) = share {
                self.object[key] = value(decimal(share.clamp(0.0, 1.0)));
            }
        }
    }

    /// Gives the object a normal map. Call it after [`surface`](Self::surface).
    pub(super) fn normal_map(&mut self, name: &str) {
        let Some(mut texture) = self.texture(name) else { return };
        // The object's tiling applies to all its textures, and in Unity only to the main one.
        let own = self.tiling.inverse() * texture.tiling;
        texture.tiling = if texture.tiling == self.tiling || !own.is_finite() { Affine2::IDENTITY } else { own };
        self.object["normal_map"] = value(texture.written(false));
    }

    /// A file as the scene file names it.
    fn reference(&mut self, path: &Path) -> String {
        self.inputs.push(path.to_owned());
        reference(path, self.output)
    }

    /// `leftovers` are the properties that the material's shader does not use.
    pub(super) fn finish(mut self, leftovers: &[String]) -> Result<Imported, Error> {
        let is_set = |(_, property): &(&String, &Property)| !matches!(property, Property::Texture { guid: None, .. });
        let unused: Vec<&str> = self.material.properties.iter().filter(is_set).map(|(name, _)| name.as_str()).collect();
        if !unused.is_empty() {
            self.notes.push(format!(
                "not carried over, as `{}` has no use for them: {}",
                self.info.name,
                unused.join(", ")
            ));
        }
        if !leftovers.is_empty() {
            self.notes
                .push(format!("not carried over, as they are left from earlier shaders: {}", leftovers.join(", ")));
        }
        self.notes.iter_mut().for_each(|note| *note = note.replace(char::is_control, " "));

        let mut document = DocumentMut::new();
        if self.floor.is_none() {
            document["ground"] = value(true);
        }
        self.object["effect"] = effects(self.effect);
        document["object"] = ArrayOfTables::from_iter([self.object].into_iter().chain(self.floor)).into();
        let comments: String = self.notes.iter().map(|note| format!("# Note: {note}\n")).collect();
        let text = format!("# `{}`, imported from a Unity material.\n{comments}\n{document}", self.info.name);
        // A model that does not suit the effect is better heard of now.
        if self.output.parent().is_some_and(|folder| folder.as_os_str().is_empty() || folder.is_dir()) {
            let blamed = self.inputs.first().map_or(self.output, PathBuf::as_path);
            Scene::parse(&text, self.output).map_err(|error| Error::in_file(blamed, error.cause))?;
        }
        Ok(Imported { text, notes: self.notes, inputs: self.inputs })
    }
}
