//! Edits to a scene file's text that leave its comments and order as they are.

use std::path::Path;

use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value};
use undula::param::ParamKind;

use crate::scene::values::reference;

/// Keys closer than this, in seconds, are one.
const SAME_TIME: f64 = 0.005;

/// One table of a scene file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// The top level.
    Top,
    /// `[camera]`.
    Camera,
    /// An object, by its index.
    Object(usize),
    /// An effect, by the indices of its object and its table.
    Effect(usize, usize),
}

/// A scene file's text, parsed for editing. An edit at a place that does not exist does nothing.
#[derive(Clone, Debug)]
pub struct Tables(pub(super) DocumentMut);

fn number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|whole| whole as f64))
}

fn time_of(key: &Value) -> f64 {
    key.as_array().and_then(|pair| number(pair.get(0)?)).unwrap_or(f64::NAN)
}

impl Tables {
    fn table(&self, place: Place) -> Option<&dyn TableLike> {
        let object = |index: usize| self.0.get("object")?.get(index);
        match place {
            Place::Top => Some(self.0.as_table()),
            Place::Camera => self.0.get("camera")?.as_table_like(),
            Place::Object(index) => object(index)?.as_table_like(),
            Place::Effect(index, effect) => object(index)?.get("effect")?.get(effect)?.as_table_like(),
        }
    }

    fn table_mut(&mut self, place: Place) -> Option<&mut dyn TableLike> {
        // Indexing for an edit makes whatever is missing.
        if place != Place::Camera {
            self.table(place)?;
        }
        match place {
            Place::Top => Some(self.0.as_table_mut()),
            Place::Camera => self.0.entry("camera").or_insert(toml_edit::table()).as_table_like_mut(),
            Place::Object(index) => self.0["object"][index].as_table_like_mut(),
            Place::Effect(index, effect) => self.0["object"][index]["effect"][effect].as_table_like_mut(),
        }
    }

    /// What is written under a key.
    pub fn get(&self, place: Place, key: &str) -> Option<&Item> {
        self.table(place)?.get(key)
    }

    /// The file that a key names: its value, or the `file` in that if it is a table.
    pub fn file(&self, place: Place, key: &str) -> Option<&str> {
        let item = self.get(place, key)?;
        item.get("file").unwrap_or(item).as_str()
    }

    /// Names another file under a key, and keeps how it is tiled and wrapped.
    pub fn set_file(&mut self, place: Place, key: &str, file: String) {
        let item = self.table_mut(place).and_then(|table| table.get_mut(key)).filter(|item| item.get("file").is_some());
        match item {
            Some(item) => item["file"] = toml_edit::value(file),
            None => self.set(place, key, Some(file.into())),
        }
    }

    /// The `type` of each of an object's effect tables.
    pub fn effect_types(&self, object: usize) -> Vec<&str> {
        (0..).map_while(|effect| self.get(Place::Effect(object, effect), "type")?.as_str()).collect()
    }

    /// The times of a value's keys; empty if it has none.
    pub fn key_times(&self, place: Place, key: &str) -> Vec<f64> {
        self.get(place, key).and_then(|item| item.get("keys")?.as_array()).into_iter().flatten().map(time_of).collect()
    }

    /// Which of a value's keys is at `time`.
    pub fn key_at(&self, place: Place, key: &str, time: f64) -> Option<usize> {
        self.key_times(place, key).iter().position(|found| (found - time).abs() < SAME_TIME)
    }

    /// Replaces a value, keys and all. `None` takes it out.
    pub fn set(&mut self, place: Place, key: &str, value: Option<Value>) {
        let Some(table) = self.table_mut(place) else { return };
        match (value, table.get_mut(key).and_then(Item::as_value_mut)) {
            (Some(mut value), Some(old)) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            (Some(value), None) => _ = table.insert(key, value.decorated(" ", "").into()),
            (None, _) => _ = table.remove(key),
        }
    }

    /// Sets a value, or its key at `time` if it has keys.
    pub fn set_at(&mut self, place: Place, key: &str, value: Value, time: f64) {
        let Some(keys) = self.keys_mut(place, key) else { return self.set(place, key, Some(value)) };
        let pair = Array::from_iter([Value::from((time * 1e3).round() / 1e3), value]);
        let index = keys.iter().take_while(|key| time_of(key) < time - SAME_TIME).count();
        match keys.get(index).map(time_of) {
            Some(found) if found < time + SAME_TIME => _ = keys.replace(index, pair),
            _ => keys.insert(index, pair),
        }
    }

    /// Takes out the key at `time`, or else makes `value` one. A value that loses its last key stays as `value`.
    pub fn toggle_key(&mut self, place: Place, key: &str, value: Value, time: f64) {
        let times = self.key_times(place, key);
        match self.key_at(place, key, time) {
            Some(_) if times.len() == 1 => self.set(place, key, Some(value)),
            Some(index) => self.keys_mut(place, key).into_iter().for_each(|keys| _ = keys.remove(index)),
            None => {
                if times.is_empty() {
                    self.set(
                        place,
                        key,
                        Some(
                            InlineTable::from_iter([("ease", Value::from("smooth")), ("keys", Array::new().into())])
                                .into(),
                        ),
                    );
                }
                self.set_at(place, key, value, time);
            }
        }
    }

    fn keys_mut(&mut self, place: Place, key: &str) -> Option<&mut Array> {
        self.table_mut(place)?.get_mut(key)?.as_table_like_mut()?.get_mut("keys")?.as_array_mut()
    }

    /// Lets `change` add, remove and reorder the tables of `[[key]]`.
    fn rearrange(&mut self, place: Place, key: &str, change: impl FnOnce(&mut Vec<Table>)) {
        let Some(owner) = self.table_mut(place) else { return };
        let mut tables: Vec<Table> =
            owner.remove(key).and_then(|item| item.into_array_of_tables().ok()).into_iter().flatten().collect();
        // A table is written where its position says, and one with none after the one before it.
        let mut positions = tables.iter().map(Table::position).collect::<Vec<_>>().into_iter();
        change(&mut tables);
        for table in tables.iter_mut().filter(|_| key == "effect") {
            table.set_position(positions.next().flatten());
        }
        if !tables.is_empty() {
            owner.insert(key, ArrayOfTables::from_iter(tables).into());
        }
    }

    /// Lets `change` add, remove and reorder an object's effect tables.
    pub fn rearrange_effects(&mut self, object: usize, change: impl FnOnce(&mut Vec<Table>)) {
        // An object that is written inline could hold no tables.
        self.rearrange(Place::Top, "object", |_| {});
        self.rearrange(Place::Object(object), "effect", change);
    }

    /// Lets `change` add and remove objects.
    pub fn rearrange_objects(&mut self, change: impl FnOnce(&mut Vec<Table>)) {
        self.rearrange(Place::Top, "object", change);
    }

    /// Makes the paths of a file at `from` right for one at `to`.
    pub(super) fn move_paths(&mut self, from: &Path, to: &Path) {
        let mut paths = Vec::new();
        for object in (0..).take_while(|&object| self.table(Place::Object(object)).is_some()) {
            paths.extend(["model", "texture", "normal_map"].map(|key| (Place::Object(object), key)));
            for (effect, name) in self.effect_types(object).into_iter().enumerate() {
                let params = crate::scene::effect_named(name).into_iter().flat_map(|info| &info.params);
                let pictures = params.filter(|param| matches!(param.kind, ParamKind::Map | ParamKind::Ramp));
                paths.extend(pictures.map(|param| (Place::Effect(object, effect), param.name)));
            }
        }
        for (place, key) in paths {
            if let Some(path) = self.file(place, key).filter(|path| !path.starts_with("builtin:")) {
                self.set_file(place, key, reference(&crate::input::beside(from, path), to));
            }
        }
    }
}
