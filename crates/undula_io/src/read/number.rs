//! Numbers in text files.

use std::str::FromStr;

use crate::error::Fault;

/// Whether a word is one of the ways in which Microsoft's C library prints NaN or infinity, such as `-nan(ind)` and
/// `1.#QNAN`.
pub(super) fn is_msvc_nan(word: &str) -> bool {
    word.contains(".#") || word.contains("nan(")
}

/// A float, which may be NaN.
pub(super) fn parse<T: FromStr + From<f32>>(word: &str) -> Result<T, Fault> {
    match word.parse() {
        Ok(number) => Ok(number),
        Err(_) if is_msvc_nan(word) => Ok(f32::NAN.into()),
        Err(_) => Err(not_a_number(word)),
    }
}

pub(super) fn not_a_number(word: &str) -> Fault {
    let shown: String = word.chars().take(40).collect();
    if word.contains(',') && word.replace(',', ".").parse::<f64>().is_ok() {
        format!("`{shown}` has a decimal comma; export the model again with a decimal point").into()
    } else {
        format!("`{}` is not a number", shown.escape_debug()).into()
    }
}
