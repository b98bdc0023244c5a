//! A file of `[[effect]]` tables alone, for an object that a game brings.

use std::path::{Path, PathBuf};

use undula::EffectInfo;

use super::KeyedEffect;
use super::syntax::{Item, Source};
use crate::Error;

/// Effects from a file.
#[derive(Clone, Debug)]
pub struct StackFile {
    /// First to last.
    pub effects: Vec<KeyedEffect>,
    /// What its movers follow: each one's `follows` is a place in this list.
    pub names: Vec<String>,
    /// The pictures that it names.
    pub inputs: Vec<PathBuf>,
}

impl StackFile {
    /// `path` is for messages and for the files that it names; `own` are effects that are not built in.
    pub fn parse(text: &str, path: &Path, own: &[&'static EffectInfo]) -> Result<Self, Error> {
        let source = Source::file(text, path, Default::default());
        let value = source.parse()?;
        let tables = Item { source: &source, key: "", value: &value }.table(&["effect"])?.tables("effect", "effect")?;
        // Any text may be the name of something in the game.
        let values = tables.iter().flat_map(|table| table.values());
        let names: Vec<&str> =
            values.flat_map(|item| item.list().unwrap_or(vec![item])).filter_map(Item::as_text).collect();
        let effects = KeyedEffect::read_all(tables, &names, own)?;
        Ok(StackFile { effects, names: names.into_iter().map(str::to_owned).collect(), inputs: source.files.take() })
    }
}
