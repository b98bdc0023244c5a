//! TOML values that know their place, so that each error can name its file and line.

use std::cell::RefCell;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use glam::Vec3;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use undula::param::Rgba;

use super::track::{Blend, Track};
use crate::Error;

const BACKSLASH: &str =
    r#"a backslash between double quotes starts an escape; write a path as "Models/Rock.obj" or 'Models\Rock.obj'"#;

/// Text to read, and where it came from.
pub(super) struct Source<'a> {
    /// A file's name, or the option that gave the text.
    pub(super) label: String,
    /// The file, which paths are relative to; empty for an option.
    pub(super) path: &'a Path,
    pub(super) text: &'a str,
    /// The files that it has named.
    pub(super) files: RefCell<Vec<PathBuf>>,
    pub(super) library: super::Library,
}

impl<'a> Source<'a> {
    pub(super) fn file(text: &'a str, path: &'a Path, library: super::Library) -> Self {
        Source { label: path.display().to_string(), path, text, files: RefCell::default(), library }
    }

    pub(super) fn parse(&self) -> Result<Spanned<DeValue<'a>>, Error> {
        let table = DeTable::parse(self.text).map_err(|error| self.syntax_error(&error))?;
        Ok(Spanned::new(table.span(), DeValue::Table(table.into_inner())))
    }

    pub(super) fn parse_value(&self) -> Result<Spanned<DeValue<'a>>, Error> {
        DeValue::parse(self.text).map_err(|error| self.syntax_error(&error))
    }

    pub(super) fn is_file(&self) -> bool {
        !self.path.as_os_str().is_empty()
    }

    fn syntax_error(&self, error: &toml::de::Error) -> Error {
        let offset = error.span().map_or(0, |span| span.start);
        let line_start = self.text.as_bytes()[..offset.min(self.text.len())].rsplit(|&byte| byte == b'\n').next();
        let follows_backslash = line_start.is_some_and(|start| start.contains(&b'\\') && start.contains(&b'"'));
        self.error(offset, if follows_backslash { BACKSLASH } else { error.message() })
    }

    fn error(&self, offset: usize, cause: impl Display) -> Error {
        if !self.is_file() {
            return Error::at(&self.label, cause);
        }
        let line = 1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Error::at(format!("{}:{line}", self.label), cause)
    }
}

/// A value, with the key that it stands under.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub(super) source: &'a Source<'a>,
    pub(super) key: &'a str,
    pub(super) value: &'a Spanned<DeValue<'a>>,
}

/// The name that `typed` was most likely meant to be, and whether it is near enough to be a slip.
fn nearest_name<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<(&'a str, bool)> {
    let typed = typed.to_lowercase();
    let likeness =
        |name: &str| strsim::normalized_damerau_levenshtein(&typed, name) + strsim::jaro_winkler(&typed, name);
    names.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).map(|name| (name, likeness(name) > 1.55))
}

/// The words for a name that is not among `names`.
pub(super) fn unknown<'n>(what: &str, typed: &str, names: impl IntoIterator<Item = &'n str>) -> String {
    let names: Vec<&str> = names.into_iter().collect();
    match nearest_name(typed, names.iter().copied()) {
        Some((name, true)) => format!("unknown {what} `{typed}`; did you mean `{name}`?"),
        Some((name, false)) if !name.is_empty() => {
            format!("unknown {what} `{typed}`; the nearest is `{name}`, of: {}", names.join(", "))
        }
        _ => format!("unknown {what} `{typed}`"),
    }
}

impl<'a> Item<'a> {
    pub(super) fn error(self, cause: impl Display) -> Error {
        self.source.error(self.value.span().start, cause)
    }

    pub(super) fn must_be(self, expected: impl Display) -> Error {
        self.error(format!("`{}` must be {expected}", self.key))
    }

    /// Itself, if it is a table with no keys but `allowed`.
    pub(super) fn table(self, allowed: &[&str]) -> Result<Self, Error> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.must_be("a table"))?;
        match table.keys().filter(|key| !allowed.contains(&key.get_ref().as_ref())).min_by_key(|key| key.span().start) {
            Some(key) => {
                Err(self.source.error(key.span().start, unknown("key", key.get_ref(), allowed.iter().copied())))
            }
            None => Ok(self),
        }
    }

    pub(super) fn get(self, key: &'a str) -> Option<Self> {
        self.value.get_ref().get(key).map(|value| Item { key, value, ..self })
    }

    /// A table's values.
    pub(super) fn values(self) -> impl Iterator<Item = Self> {
        self.value
            .get_ref()
            .as_table()
            .into_iter()
            .flat_map(|table| table.values())
            .map(move |value| Item { value, ..self })
    }

    /// Reads the entry under `key`, if there is one.
    pub(super) fn read<T>(self, key: &'a str, read: impl FnOnce(Self) -> Result<T, Error>) -> Result<Option<T>, Error> {
        self.get(key).map(read).transpose()
    }

    /// Reads the entry under `key` as a value or as keys, if there is one.
    pub(super) fn keyed<T: Blend>(
        self,
        key: &'a str,
        read: impl Fn(Self) -> Result<T, Error>,
    ) -> Result<Option<Track<T>>, Error> {
        self.read(key, |item| item.track(read))
    }

    pub(super) fn list(self) -> Option<Vec<Self>> {
        Some(self.value.get_ref().as_array()?.iter().map(|value| Item { value, ..self }).collect())
    }

    /// The tables of `[[key]]`.
    pub(super) fn tables(self, key: &'a str, header: &str) -> Result<Vec<Self>, Error> {
        let tables = |item: Self| {
            item.list().ok_or_else(|| item.must_be(format!("written as [[{header}]], with double brackets")))
        };
        Ok(self.read(key, tables)?.unwrap_or_default())
    }

    pub(super) fn as_text(self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    pub(super) fn text(self) -> Result<&'a str, Error> {
        self.as_text().ok_or_else(|| self.must_be("text in quotes"))
    }

    /// One of `words`.
    pub(super) fn choice<'w>(self, words: impl IntoIterator<Item = &'w str> + Clone) -> Result<&'w str, Error> {
        let typed = self.text()?;
        words
            .clone()
            .into_iter()
            .find(|word| self.spells(word, typed))
            .ok_or_else(|| self.error(unknown(self.key, typed, words)))
    }

    /// Whether `typed` is `word`. On a command line, letter case does not count.
    fn spells(self, word: &str, typed: &str) -> bool {
        word == typed || (!self.source.is_file() && word.eq_ignore_ascii_case(typed))
    }

    pub(super) fn as_flag(self) -> Option<bool> {
        self.value.get_ref().as_bool()
    }

    pub(super) fn flag(self) -> Result<bool, Error> {
        self.as_flag().ok_or_else(|| self.must_be("true or false"))
    }

    /// A number that is finite even as an `f32`.
    pub(super) fn as_number(self) -> Option<f64> {
        let number = match self.value.get_ref() {
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix()).ok()? as f64,
            DeValue::Float(number) => number.as_str().parse().ok()?,
            _ => return None,
        };
        (number as f32).is_finite().then_some(number)
    }

    pub(super) fn number_in(self, range: RangeInclusive<f32>) -> Result<f32, Error> {
        let limits = undula::param::limits_in_words(&range);
        self.as_number()
            .map(|number| number as f32)
            .filter(|number| range.contains(number))
            .ok_or_else(|| self.must_be(format!("a number {limits}")))
    }

    pub(super) fn positive(self) -> Result<f32, Error> {
        self.number_in(f32::MIN_POSITIVE..=f32::INFINITY)
    }

    pub(super) fn share(self) -> Result<f32, Error> {
        self.number_in(0.0..=1.0)
    }

    pub(super) fn as_numbers<const N: usize>(self) -> Option<[f32; N]> {
        self.list()?.into_iter().map(|item| Some(item.as_number()? as f32)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    pub(super) fn vector(self) -> Result<Vec3, Error> {
        self.as_numbers().map(Vec3::from).ok_or_else(|| self.must_be("three numbers, such as [0, 1, 0]"))
    }

    /// `N` numbers, or one for all of them.
    pub(super) fn spread<const N: usize>(self) -> Result<[f32; N], Error> {
        self.as_number()
            .map(|number| [number as f32; N])
            .or(self.as_numbers())
            .ok_or_else(|| self.must_be(format!("one number or a list of {N}")))
    }

    /// sRGB, as hexadecimal digits or as numbers, with or without alpha; or one of CSS's names.
    pub(super) fn color(self) -> Result<Rgba, Error> {
        let listed = self.as_numbers().or(self.as_numbers().map(|[r, g, b]| [r, g, b, 1.0]));
        let listed =
            listed.filter(|numbers| numbers.iter().all(|number| (0.0..=1.0).contains(number))).map(Rgba::from_srgb);
        let named = |typed| {
            let (_, &[r, g, b]) =
                csscolorparser::NAMED_COLORS.entries().find(|(name, _)| self.spells(name.as_str(), typed))?;
            Some(Rgba::from_srgb_bytes([r, g, b, u8::MAX]))
        };
        let color =
            listed.or_else(|| self.as_text().and_then(|text| Rgba::from_hex_text(text).or_else(|| named(text))));
        color.ok_or_else(|| {
            self.must_be("a colour, such as \"#b5452f\", \"#b5452f80\", \"red\" or three numbers from 0 to 1")
        })
    }

    /// The file that it names, which is noted as an input.
    pub(super) fn file(self) -> Result<PathBuf, Error> {
        // As in "Models\tree.obj", whose `\t` is a tab.
        if self.text()?.contains(char::is_control) {
            return Err(self.error(BACKSLASH));
        }
        let path = crate::input::beside(self.source.path, self.text()?);
        self.source.files.borrow_mut().push(path.clone());
        Ok(path)
    }

    /// The name after `builtin:`, which must be one of `names`.
    pub(super) fn builtin<'n>(
        self,
        names: impl IntoIterator<Item = &'n str> + Clone,
    ) -> Result<Option<&'n str>, Error> {
        let known = |typed| {
            names
                .clone()
                .into_iter()
                .find(|name| *name == typed)
                .ok_or_else(|| self.error(unknown("built-in", typed, names.clone())))
        };
        self.text()?.strip_prefix("builtin:").map(known).transpose()
    }

    /// A plain value, or `{ keys = [[time, value], ...] }`.
    pub(super) fn track<T: Blend>(self, read: impl Fn(Self) -> Result<T, Error>) -> Result<Track<T>, Error> {
        if !self.value.get_ref().is_table() || self.is_picture_table() {
            return read(self).map(Track::constant);
        }
        let table = self.table(&["keys", "ease"])?;
        let malformed = |item: Self| {
            item.error(format!("the keys of `{}` must be a list of [time, value], at rising times", self.key))
        };
        let mut keys: Vec<(f64, T)> = Vec::new();
        for pair in
            table.get("keys").and_then(Item::list).filter(|pairs| !pairs.is_empty()).ok_or_else(|| malformed(self))?
        {
            let Some(&[time, value]) = pair.list().as_deref() else { return Err(malformed(pair)) };
            let time = time
                .as_number()
                .filter(|&time| keys.last().is_none_or(|last| last.0 <= time))
                .ok_or_else(|| malformed(pair))?;
            keys.push((time, read(Item { key: self.key, ..value })?));
        }
        Ok(Track { keys, smooth: table.read("ease", |ease| ease.choice(["linear", "smooth"]))? == Some("smooth") })
    }
}
