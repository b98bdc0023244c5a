//! Parameter metadata, and the checks that follow from it.

use std::fmt;
use std::ops::RangeInclusive;

use glam::Vec3;

use super::{MAX_MOVERS, MAX_STOPS, Param, Ramp, Value};

/// What values a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    /// A number.
    Number,
    /// A whole number from 0 to 65,535.
    Whole,
    /// On or off.
    Flag,
    /// Two numbers, held as a vector with a Z of 0.
    Pair,
    /// Three numbers.
    Vector,
    /// Three numbers, not all zero, whose length is ignored.
    Direction,
    /// A list of vectors.
    Vectors,
    /// A colour.
    Color,
    /// One of these words.
    Choice(&'static [&'static str]),
    /// A picture.
    Map,
    /// Colour stops or a picture.
    Ramp,
    /// A list of things that move.
    Movers,
    /// One thing that moves, held as a list of one.
    Mover,
    /// A list of the names of parts.
    Names,
}

impl fmt::Display for ParamKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            ParamKind::Number => "number",
            ParamKind::Whole => "whole number",
            ParamKind::Flag => "flag",
            ParamKind::Pair => "pair",
            ParamKind::Vector => "vector",
            ParamKind::Direction => "direction",
            ParamKind::Vectors => "vectors",
            ParamKind::Color => "color",
            ParamKind::Choice(_) => "choice",
            ParamKind::Map => "map",
            ParamKind::Ramp => "ramp",
            ParamKind::Movers => "movers",
            ParamKind::Mover => "mover",
            ParamKind::Names => "names",
        })
    }
}

/// All that is known about one parameter.
#[derive(Clone, Debug)]
pub struct ParamInfo {
    /// Its name, in Rust and in files.
    pub name: &'static str,
    /// What it does.
    pub doc: String,
    /// What values it takes.
    pub kind: ParamKind,
    /// Its value when not given.
    pub default: Value,
    /// The unit of a number; empty if it has none.
    pub unit: &'static str,
    /// The limits of a number.
    pub range: RangeInclusive<f32>,
    /// Whether a vector is a place, which an editor can show and drag.
    pub is_point: bool,
    /// Its field's type, as `std::any::type_name` gives it.
    pub type_name: &'static str,
}

/// Why a parameter cannot take a value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ParamError {
    /// The effect has no parameter of this name.
    #[error("there is no parameter `{0}`")]
    Unknown(String),
    /// The value is of another kind, out of range or not finite.
    #[error("`{name}` must be {expected}")]
    Invalid {
        /// The parameter.
        name: &'static str,
        /// What it takes.
        expected: String,
    },
}

impl ParamInfo {
    /// An unlimited parameter with no unit.
    pub fn new<P: Param>(name: &'static str, doc: &str, default: P) -> Self {
        let range = f32::NEG_INFINITY..=f32::INFINITY;
        ParamInfo {
            name,
            doc: doc.trim().to_owned(),
            kind: P::KIND,
            default: default.to_value(),
            unit: "",
            range,
            is_point: false,
            type_name: std::any::type_name::<P>(),
        }
    }

    /// Sets the unit.
    pub fn unit(self, unit: &'static str) -> Self {
        ParamInfo { unit, ..self }
    }

    /// Sets both limits.
    pub fn range(self, min: f32, max: f32) -> Self {
        ParamInfo { range: min..=max, ..self }
    }

    /// Sets the lower limit.
    pub fn min(self, min: f32) -> Self {
        self.range(min, f32::INFINITY)
    }

    /// Allows only numbers above zero.
    pub fn positive(self) -> Self {
        self.min(f32::MIN_POSITIVE)
    }

    /// Makes a vector a place.
    pub fn point(self) -> Self {
        ParamInfo { is_point: true, ..self.unit("m") }
    }

    /// Makes a vector a direction.
    pub fn direction(self) -> Self {
        ParamInfo { kind: ParamKind::Direction, ..self }
    }

    /// The range in words, such as "from 0 to 1"; empty if there is none.
    pub fn limits(&self) -> String {
        limits_in_words(&self.range)
    }

    /// Its kind, limits and unit, in words.
    pub fn takes(&self) -> String {
        let kind = if let ParamKind::Choice(words) = self.kind {
            words.join(", ")
        } else {
            format!("{} {}", self.kind, self.limits())
        };
        let unit = if self.unit.is_empty() { String::new() } else { format!(", in {}", self.unit) };
        format!("{}{unit}", kind.trim_end())
    }

    /// The error for a value that it cannot take.
    pub fn invalid(&self) -> ParamError {
        let expected = match self.kind {
            ParamKind::Number if self.limits().is_empty() => "a finite number".to_owned(),
            ParamKind::Number => format!("a number {}", self.limits()),
            ParamKind::Whole if self.limits().is_empty() => format!("a whole number from 0 to {}", u16::MAX),
            ParamKind::Whole => format!("a whole number {}", self.limits()),
            ParamKind::Vectors => "a list of vectors, such as [[0, 0, 0], [0.1, 0, 0]]".to_owned(),
            ParamKind::Pair => "two finite numbers, such as [0.1, 0.2]".to_owned(),
            ParamKind::Vector => "three finite numbers, such as [0, 1, 0]".to_owned(),
            ParamKind::Direction => "three finite numbers that are not all zero, such as [0, 1, 0]".to_owned(),
            ParamKind::Color => "a colour, such as \"#b5452f\"".to_owned(),
            ParamKind::Choice(words) => format!("one of: {}", words.join(", ")),
            ParamKind::Flag => "true or false".to_owned(),
            ParamKind::Map => "a picture".to_owned(),
            ParamKind::Ramp => format!("a picture, or 1 to {MAX_STOPS} colour stops at rising places from 0 to 1"),
            ParamKind::Movers => format!("a list of at most {MAX_MOVERS} movers"),
            ParamKind::Mover => "one object to follow".to_owned(),
            ParamKind::Names => "a list of names, such as [\"leaves\", \"twig*\"]".to_owned(),
        };
        ParamError::Invalid { name: self.name, expected }
    }

    /// Whether `value` is of the right kind and within the limits.
    pub fn check(&self, value: &Value) -> Result<(), ParamError> {
        let valid = match (self.kind, value) {
            (_, Value::Unset) => self.default == Value::Unset,
            (ParamKind::Number, Value::Number(number)) => number.is_finite() && self.range.contains(number),
            (ParamKind::Whole, Value::Number(number)) => {
                u16::from_value(value.clone()).is_some() && self.range.contains(number)
            }
            (ParamKind::Vectors, Value::Vectors(vectors)) => vectors.iter().all(|vector| vector.is_finite()),
            (ParamKind::Pair | ParamKind::Vector, Value::Vector(vector)) => vector.is_finite(),
            (ParamKind::Direction, Value::Vector(vector)) => vector.is_finite() && *vector != Vec3::ZERO,
            (ParamKind::Color, Value::Color(color)) => color.0.iter().all(|c| c.is_finite() && *c >= 0.0),
            (ParamKind::Choice(words), Value::Choice(word)) => words.contains(word),
            (ParamKind::Flag, Value::Flag(_))
            | (ParamKind::Map, Value::Map(_))
            | (ParamKind::Names, Value::Names(_))
            | (ParamKind::Ramp, Value::Ramp(Ramp::Map(_))) => true,
            (ParamKind::Ramp, Value::Ramp(Ramp::Stops(stops))) => {
                (1..=MAX_STOPS).contains(&stops.len())
                    && stops.is_sorted_by_key(|stop| stop.0)
                    && stops.iter().all(|stop| (0.0..=1.0).contains(&stop.0))
            }
            (ParamKind::Movers, Value::Movers(movers)) => movers.len() <= MAX_MOVERS,
            (ParamKind::Mover, Value::Movers(movers)) => movers.len() == 1,
            _ => false,
        };
        if valid { Ok(()) } else { Err(self.invalid()) }
    }
}

/// A range in words, such as "from 0 to 1"; empty if it is unlimited.
pub fn limits_in_words(range: &RangeInclusive<f32>) -> String {
    match (*range.start(), *range.end()) {
        (f32::NEG_INFINITY, f32::INFINITY) => String::new(),
        (f32::MIN_POSITIVE, f32::INFINITY) => "above 0".to_owned(),
        (min, f32::INFINITY) => format!("of at least {min}"),
        (min, max) => format!("from {min} to {max}"),
    }
}
