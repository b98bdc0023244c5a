//! An effect's parameters: the types they can have, and what is known about each.

mod color;
mod info;
mod map;
mod mover;
mod names;
mod number;
mod ramp;
mod sampling;

use std::hash::{Hash, Hasher};

use glam::Vec3;
use rustc_hash::FxHasher;

pub use color::{Rgba, TracedColor};
pub use info::{ParamError, ParamInfo, ParamKind, limits_in_words};
pub use map::{Map, Pixels, TracedMap};
pub use mover::{MAX_MOVERS, Mover, TracedMover};
pub use number::Auto;
pub use ramp::{MAX_STOPS, Ramp, TracedRamp};
pub(crate) use sampling::TracedSampling;
pub use sampling::{Sampling, Wrap};

/// A parameter's value, whatever its type.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Left for the effect to choose.
    Unset,
    /// A number.
    Number(f32),
    /// On or off.
    Flag(bool),
    /// A point or direction.
    Vector(Vec3),
    /// A colour.
    Color(Rgba),
    /// One of a fixed set of words.
    Choice(&'static str),
    /// A picture.
    Map(Map),
    /// A colour gradient.
    Ramp(Ramp),
    /// A list of vectors.
    Vectors(Vec<Vec3>),
    /// Things that move.
    Movers(Vec<Mover>),
    /// Names of parts.
    Names(Vec<String>),
}

/// A type that a field of [`effect!`](crate::effect) can have.
pub trait Param: Sized {
    /// What the effect's functions see.
    type Traced;
    /// What values it takes.
    const KIND: ParamKind;

    /// Claims the inputs that [`write`](Self::write) fills, in the same order.
    fn trace(&self) -> Self::Traced;
    /// Appends its numbers.
    fn write(&self, numbers: &mut Vec<f32>);
    /// Reports whatever changes the code rather than the numbers.
    fn survey(&self, _survey: &mut Survey) {}
    /// The movers among it.
    fn movers_mut(&mut self) -> &mut [Mover] {
        &mut []
    }
    /// Whether [`ParamInfo::check`] passes it. Types that are edited in every frame answer more quickly.
    fn is_valid(&self, info: &ParamInfo) -> bool {
        info.check(&self.to_value()).is_ok()
    }
    /// As a [`Value`].
    fn to_value(&self) -> Value;
    /// From a [`Value`] of the right kind.
    fn from_value(value: Value) -> Option<Self>;
}

/// Traces a field, and lets what is chosen for it while unset be found by its name.
#[doc(hidden)]
pub fn trace_named<P: Param>(name: &'static str, field: &P) -> P::Traced {
    crate::expr::recording(|r| r.params.push(name));
    field.trace()
}

/// The part of a stack that is more than numbers.
#[derive(Default)]
pub struct Survey {
    shape: FxHasher,
    /// The stack's maps, in order.
    pub maps: Vec<Map>,
    /// Whether a mover follows something, and so moves with no edit to the stack.
    pub follows: bool,
}

impl Survey {
    /// Notes a fact that the code depends on.
    pub fn note(&mut self, fact: impl Hash) {
        fact.hash(&mut self.shape);
    }

    /// Equal for stacks that compile to the same code.
    pub fn shape(&self) -> u64 {
        self.shape.finish()
    }
}

/// Declares an enum that can be a parameter. Each choice compiles to its own code.
#[macro_export]
macro_rules! choice {
    ($(#[$meta:meta])* $vis:vis enum $Name:ident { $($(#[$doc:meta])* $Variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $vis enum $Name { $($(#[$doc])* $Variant),+ }

        $crate::reflect! { [] enum $Name { $($Variant),+ } }

        impl $crate::param::Param for $Name {
            type Traced = Self;
            const KIND: $crate::param::ParamKind = $crate::param::ParamKind::Choice(&[$($word),+]);

            fn trace(&self) -> Self {
                *self
            }
            fn write(&self, _: &mut Vec<f32>) {}
            fn survey(&self, survey: &mut $crate::param::Survey) {
                survey.note(self);
            }
            fn is_valid(&self, _: &$crate::param::ParamInfo) -> bool {
                true
            }
            fn to_value(&self) -> $crate::param::Value {
                $crate::param::Value::Choice(match self { $(Self::$Variant => $word),+ })
            }
            fn from_value(value: $crate::param::Value) -> Option<Self> {
                match value {
                    $($crate::param::Value::Choice($word) => Some(Self::$Variant),)+
                    _ => None,
                }
            }
        }
    };
}

/// The two conversions of a [`Param`] that is exactly one variant of [`Value`].
macro_rules! converts_as {
    ($Variant:ident) => {
        fn to_value(&self) -> Value {
            Value::$Variant(Clone::clone(self))
        }
        fn from_value(value: Value) -> Option<Self> {
            if let Value::$Variant(inner) = value { Some(inner) } else { None }
        }
    };
    (optional $Variant:ident) => {
        fn to_value(&self) -> Value {
            Clone::clone(self).map_or(Value::Unset, Value::$Variant)
        }
        fn from_value(value: Value) -> Option<Self> {
            match value {
                Value::Unset => Some(None),
                Value::$Variant(inner) => Some(Some(inner)),
                _ => None,
            }
        }
    };
}
use converts_as;
