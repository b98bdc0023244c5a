//! Values as a scene file writes them.

use std::path::Path;

use toml_edit::Array;
use undula::param::{ParamKind, Ramp, Value};

/// With no more digits than an `f32` has.
pub(crate) fn decimal(number: f32) -> f64 {
    format!("{:.6e}", number + 0.0).parse().unwrap_or(number.into())
}

pub(crate) fn list<const N: usize>(numbers: [f32; N]) -> Array {
    numbers.into_iter().map(decimal).collect()
}

/// The file at `path`, as a scene file at `from` names it.
pub fn reference(path: &Path, from: &Path) -> String {
    // The scene's folder may not exist yet.
    let resolved = |path: &Path| {
        let path = std::path::absolute(path).ok()?;
        path.ancestors().find_map(|start| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?)))
    };
    let relative =
        resolved(path).zip(resolved(from)).and_then(|(path, from)| pathdiff::diff_paths(path, from.parent()?));
    relative.as_deref().unwrap_or(path).to_string_lossy().replace('\\', "/")
}

/// `None` for what is unset, or is written as a name: a picture or a mover.
pub fn written(kind: ParamKind, value: &Value) -> Option<toml_edit::Value> {
    Some(match value {
        Value::Number(number) if kind == ParamKind::Whole => (*number as i64).into(),
        Value::Number(number) => decimal(*number).into(),
        Value::Flag(flag) => (*flag).into(),
        Value::Vector(pair) if kind == ParamKind::Pair => list([pair.x, pair.y]).into(),
        Value::Vector(vector) => list(vector.to_array()).into(),
        Value::Vectors(vectors) => vectors.iter().map(|vector| list(vector.to_array())).collect(),
        Value::Color(color) => color.to_hex_text().into(),
        Value::Choice(word) => (*word).into(),
        Value::Ramp(Ramp::Stops(stops)) => stops
            .iter()
            .map(|(place, color)| {
                Array::from_iter([toml_edit::Value::from(decimal(*place)), color.to_hex_text().into()])
            })
            .collect(),
        Value::Movers(movers) if movers.is_empty() => Array::new().into(),
        Value::Names(names) => names.iter().collect(),
        Value::Unset | Value::Map(_) | Value::Ramp(Ramp::Map(_)) | Value::Movers(_) => return None,
    })
}
