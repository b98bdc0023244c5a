//! Which of an object's parts an effect acts on.

use std::collections::BTreeSet;

use crate::Error;

/// The most names that an error lists.
const MOST_LISTED: usize = 40;

/// An effect's `parts` and `except`.
///
/// A part goes by several names: those of its mesh, its material, its node and the nodes above that. A pattern takes
/// the part if it matches any of them, where `*` stands for any run of characters.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selection {
    /// The patterns of the parts to take. With none, all parts are taken.
    pub parts: Vec<String>,
    /// The patterns of the parts to leave out of those.
    pub except: Vec<String>,
}

impl Selection {
    /// Whether it takes every part, whatever its names.
    pub fn is_all(&self) -> bool {
        self.parts.is_empty() && self.except.is_empty()
    }

    /// Whether it takes the part that has these names.
    pub fn takes(&self, names: &[String]) -> bool {
        let is_among = |patterns: &[String]| patterns.iter().any(|pattern| matches_any(pattern, names));
        (self.parts.is_empty() || is_among(&self.parts)) && !is_among(&self.except)
    }

    /// For each part of an object, given its names, whether it is taken.
    ///
    /// A pattern that matches no part is an error, and so is a selection that leaves none.
    pub fn resolve(&self, parts: &[Vec<String>]) -> Result<Vec<bool>, Error> {
        for pattern in self.parts.iter().chain(&self.except) {
            if !parts.iter().any(|names| matches_any(pattern, names)) {
                return Err(Error::NoSuchPart { pattern: pattern.clone(), names: listed(parts) });
            }
        }
        let taken: Vec<bool> = parts.iter().map(|names| self.takes(names)).collect();
        if !self.is_all() && !taken.contains(&true) {
            return Err(Error::NoPartLeft);
        }
        Ok(taken)
    }
}

fn matches_any(pattern: &str, names: &[String]) -> bool {
    names.iter().any(|name| matches(pattern, name))
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, after_start)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = after_start.rsplit_once('*').unwrap_or(("", after_start));
    let Some(mut rest) = name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)) else { return false };
    for piece in middle.split('*') {
        match rest.split_once(piece) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    true
}

/// The distinct names, in words.
fn listed(parts: &[Vec<String>]) -> String {
    let names: BTreeSet<&str> = parts.iter().flatten().map(String::as_str).collect();
    if names.is_empty() {
        return "its parts have no names".to_owned();
    }
    let shown: Vec<&str> = names.iter().copied().take(MOST_LISTED).collect();
    let mut text = format!("its names are: {}", shown.join(", "));
    if names.len() > shown.len() {
        text += &format!(", and {} more", names.len() - shown.len());
    }
    text
}
