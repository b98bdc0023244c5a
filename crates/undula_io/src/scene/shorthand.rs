//! An effect as it is typed on a command line, where words need no quotes.

/// What ends a word that has no quotes.
const PUNCTUATION: [char; 8] = ['=', ',', '[', ']', '{', '}', '"', '\''];

/// An effect's name as files have it: `Wave`, `ManualWave` and `manual-wave` all name one.
pub(super) fn effect_name<'a>(typed: &'a str, mut names: impl Iterator<Item = &'a str>) -> &'a str {
    let letters = |name: &str| name.replace(['_', '-', ' '], "").to_lowercase();
    names.find(|name| letters(name) == letters(typed)).unwrap_or(typed)
}

/// `key = value, ...` as a TOML inline table.
pub(super) fn inline_table(mut rest: &str) -> String {
    let mut toml = String::from("{");
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' | '\'' => quoted_length(rest, first),
            _ if PUNCTUATION.contains(&first) => 1,
            _ => rest.find(PUNCTUATION).unwrap_or(rest.len()),
        };
        let (piece, after) = rest.split_at(length);
        let is_value = !PUNCTUATION.contains(&first) && !after.starts_with('=');
        toml += &if is_value { value(piece.trim()) } else { piece.to_owned() };
        rest = after;
    }
    toml + "}"
}

/// The length of a string with its quotes, or of all the text if it is not closed.
fn quoted_length(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    for (place, letter) in text.char_indices().skip(1) {
        if letter == quote && !is_escaped {
            return place + 1;
        }
        is_escaped = quote == '"' && letter == '\\' && !is_escaped;
    }
    text.len()
}

fn value(word: &str) -> String {
    let is_literal =
        word.parse::<toml_edit::Value>().is_ok_and(|value| value.is_integer() || value.is_float() || value.is_bool());
    // TOML would take what follows a `#` for a comment.
    if word.is_empty() || (is_literal && !word.contains('#')) {
        return word.to_owned();
    }
    let lower = word.to_lowercase();
    match word.parse::<f64>() {
        Ok(number) => toml_edit::Value::from(number).to_string(),
        Err(_) if lower == "true" || lower == "false" => lower,
        Err(_) => toml_edit::Value::from(word).to_string(),
    }
}
