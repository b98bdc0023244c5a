//! From a scene file, a model or a built-in name to a [`Scene`].

use std::any::Any;
use std::collections::HashSet;
use std::path::Path;

use glam::Quat;
use undula::EffectInfo;
use undula::effects::Hull;
use undula::param::Mover;

use super::effect::{KeyedEffect, append, typed_effect};
use super::schema::{FILE, names_of};
use super::simulation::LATEST_KEY;
use super::syntax::{Item, Source, unknown};
use super::view::default_ground;
use super::{Library, Object, Options, Scene, Track, Up, View, shorthand};
use crate::model::Model;
use crate::read::{MODEL_EXTENSIONS, Notes};
use crate::{Error, builtin};

/// What reading a scene's objects needs, and what comes up meanwhile.
#[derive(Default)]
pub(super) struct Models {
    library: Library,
    notes: Notes,
    up: Up,
    pub(super) own_effects: Vec<&'static EffectInfo>,
}

impl Models {
    fn new(options: &Options) -> Self {
        Models {
            library: options.library.clone(),
            up: options.up,
            own_effects: options.own_effects.clone(),
            ..Models::default()
        }
    }

    pub(super) fn read(&mut self, path: &Path, up: Option<Up>) -> Result<Model, Error> {
        let mut model = self.library.model(path, &mut self.notes)?;
        if up.unwrap_or(self.up) == Up::Z {
            model.turn(Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2));
        }
        Ok(model)
    }
}

impl Scene {
    /// Loads a scene file, a model or a built-in scene.
    pub fn load(input: &Path, options: &Options) -> Result<Self, Error> {
        let extension = crate::extension(input);
        let models = Models::new(options);
        let scene = if MODEL_EXTENSIONS.contains(&extension.as_str()) {
            Self::of_model(input, models)?
        } else if extension == "toml" {
            Self::of_text(&crate::input::text(input)?, input, models)?
        } else if let Some(text) = builtin::scene(&input.to_string_lossy()) {
            Self::of_text(&text, input, models)?
        } else {
            let hint = unknown("built-in scene", &input.to_string_lossy(), builtin::scene_names());
            let endings = format!("a scene file ends in .toml, and a model in .{}", MODEL_EXTENSIONS.join(", ."));
            return Err(Error::in_file(
                input,
                if extension.is_empty() { format!("{hint} ({endings})") } else { endings },
            ));
        };
        scene.finished(options)
    }

    /// Reads a scene file's text. `path` is for messages, and for the files that it names.
    pub fn parse(text: &str, path: &Path) -> Result<Self, Error> {
        Self::parse_with(text, path, &Options::default())
    }

    /// The same, with options.
    pub fn parse_with(text: &str, path: &Path, options: &Options) -> Result<Self, Error> {
        Self::of_text(text, path, Models::new(options))?.finished(options)
    }

    /// The scene after an edit to `text` that changed only numbers. It keeps its meshes and cavities, and so is quick.
    pub fn retuned(&self, text: &str, options: &Options) -> Result<Self, Error> {
        let edited = Self::of_text(text, &self.inputs[0], Models::new(options))?;
        let objects =
            edited.objects.into_iter().zip(&self.objects).map(|(object, old)| object.with_shape_of(old)).collect();
        let mut scene = Scene {
            objects,
            period: self.period,
            histories: self.histories.clone(),
            programs: self.programs.clone(),
            warnings: self.warnings.clone(),
            ..edited
        };
        scene.measure_hulls();
        scene.find_last_key();
        Ok(scene)
    }

    fn of_model(path: &Path, mut models: Models) -> Result<Self, Error> {
        let mut scene = Scene::empty(path, View { ground: Some(default_ground()), ..View::default() });
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        scene.objects.push(Object::new(name, models.read(path, None)?));
        scene.take(models.notes);
        Ok(scene)
    }

    fn of_text(text: &str, path: &Path, mut models: Models) -> Result<Self, Error> {
        let source = Source::file(text, path, models.library.clone());
        let value = source.parse()?;
        let file = Item { source: &source, key: "", value: &value };
        let file = file.table(&names_of(FILE))?;
        let mut scene = Scene::empty(path, View::read(file)?);
        scene.duration = file.read("duration", |item| item.positive().map(|_| item.as_number()))?.flatten();

        scene.gravity = file.keyed("gravity", Item::vector)?.unwrap_or(scene.gravity);

        let tables = file.tables("object", "object")?;
        if tables.is_empty() {
            return Err(Error::in_file(path, "a scene needs at least one [[object]]"));
        }
        let (mut names, mut taken) = (Vec::new(), HashSet::new());
        for (number, table) in (1..).zip(&tables) {
            let name = table.read("name", Item::text)?.map_or_else(|| format!("object {number}"), str::to_owned);
            if !taken.insert(name.clone()) {
                return Err(table
                    .get("name")
                    .unwrap_or(*table)
                    .error(format!("another object is already called `{name}`")));
            }
            names.push(name);
        }
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        for (index, table) in tables.into_iter().enumerate() {
            scene.objects.push(Object::read(table, index, &names, &mut models)?);
        }
        scene.take(models.notes);
        scene.inputs.extend(source.files.take());
        Ok(scene)
    }

    fn empty(path: &Path, view: View) -> Self {
        Scene {
            objects: Vec::new(),
            view,
            warnings: Vec::new(),
            inputs: vec![path.to_owned()],
            duration: None,
            period: None,
            last_key: 0.0,
            histories: Vec::new(),
            programs: Default::default(),
            gravity: Track::constant(undula::liquid::EARTH_GRAVITY),
        }
    }

    fn find_last_key(&mut self) {
        self.last_key = self.key_times().fold(0.0, f64::max);
    }

    fn take(&mut self, notes: Notes) {
        self.warnings.extend(notes.warnings);
        self.inputs.extend(notes.files);
    }

    fn finished(mut self, options: &Options) -> Result<Self, Error> {
        let added = options
            .effects
            .iter()
            .map(|text| self.read_option(text, &options.own_effects))
            .collect::<Result<Vec<_>, _>>()?;
        let only = options.object.as_deref().map(|name| self.find(name)).transpose()?;
        for index in 0..self.objects.len() {
            let object = &mut self.objects[index];
            object.max_edge = options.max_edge.unwrap_or(object.max_edge);
            if only.is_some_and(|only| only != index) {
                continue;
            }
            for (effect, option) in added.iter().zip(&options.effects) {
                let object = &self.objects[index];
                let checked = object.model.taken_by(&effect.selection());
                checked.map_err(|error| self.error_in(index, format!("-e '{option}': {error}")))?;
                append(&mut self.objects[index].effects, effect.clone())
                    .map_err(|cause| Error::at(format!("-e '{option}'"), cause))?;
            }
            let object = &mut self.objects[index];
            if let Some(name) = options.animation.as_ref().filter(|_| !object.model.animations.is_empty()) {
                object.play(name).map_err(|cause| self.error_in(index, cause))?;
            }
        }
        if let Some(name) = options
            .animation
            .as_ref()
            .filter(|name| *name != "off" && self.objects.iter().all(|object| object.model.animations.is_empty()))
        {
            return Err(Error::in_file(&self.inputs[0], format!("it has no animations, so `{name}` cannot be played")));
        }
        for index in 0..self.objects.len() {
            self.objects[index].find_pane().map_err(|cause| self.error_in(index, cause))?;
        }
        for index in 0..self.objects.len() {
            self.objects[index].find_vessel().map_err(|cause| self.error_in(index, cause))?;
            if let Some(leak) = self.objects[index].vessel.as_ref().and_then(|vessel| vessel.leak()) {
                self.warnings.push(self.error_in(index, leak));
            }
            if !self.objects[index].can_play_clips()
                && options.animation.as_ref().is_some_and(|name| name != "off")
                && !self.objects[index].model.animations.is_empty()
            {
                return Err(self.error_in(
                    index,
                    "a vessel is rigid, so one with a skin or morph targets cannot play an animation",
                ));
            }
        }
        self.measure_hulls();
        self.find_last_key();
        self.survey_clocks()?;
        self.subdivide()?;
        if self.last_key > LATEST_KEY && (0..self.objects.len()).any(|object| self.is_stepped(object)) {
            return Err(Error::in_file(
                &self.inputs[0],
                format!("in a scene with liquid, springs or splashes, no key may be later than {LATEST_KEY} seconds"),
            ));
        }
        Ok(self)
    }

    /// Gives each `hull` the underside of its boat.
    fn measure_hulls(&mut self) {
        for index in 0..self.objects.len() {
            let mut effects = std::mem::take(&mut self.objects[index].effects);
            for effect in &mut effects {
                if let Some(hull) = (effect.base.as_mut() as &mut dyn Any).downcast_mut::<Hull>()
                    && let Some(boat) = hull.boat.and_then(|boat| self.objects.get(boat.follows? as usize))
                {
                    let axes = Mover::upright_axes(boat.transform(0.0));
                    hull.underside = Some(Hull::measure(&boat.model.parts_at_rest(), boat.bounds, axes));
                }
            }
            self.objects[index].effects = effects;
        }
    }

    /// Reads `type`, or `type: ` and the inside of an inline table.
    fn read_option(&mut self, option: &str, own: &[&'static EffectInfo]) -> Result<KeyedEffect, Error> {
        let (name, params) = option.split_once(':').unwrap_or((option, ""));
        let label = format!("-e '{option}'");
        let text = shorthand::inline_table(params);
        let malformed = |cause: &str| {
            Error::at(
                format!("-e '{option}'"),
                format!("{cause}; write it as in -e 'wave: amplitude=0.2, color_a=#ff8000, parts=[Top, Side]'"),
            )
        };
        if name.contains('=') {
            return Err(malformed("a colon must follow the effect's name"));
        }
        let info = typed_effect(name, own).map_err(|cause| Error::at(&label, cause))?;
        let source = Source { label, ..Source::file(&text, Path::new(""), Library::default()) };
        let value = source.parse_value().map_err(|error| malformed(&error.cause))?;
        let names: Vec<&str> = self.objects.iter().map(|object| object.name.as_str()).collect();
        let effect = KeyedEffect::read(info, Item { source: &source, key: "", value: &value }, &names)?;
        self.inputs.extend(source.files.take());
        Ok(effect)
    }
}
