//! Numbers and vectors as parameters.

use glam::{Vec2, Vec3};

use super::{Param, ParamInfo, ParamKind, Survey, Value, converts_as};
use crate::expr::{IS_SET, Scalar, Vector, recording};

/// A traced parameter that may be unset. Setting it compiles nothing.
#[derive(Clone, Copy, Debug)]
pub struct Auto<T> {
    is_set: Scalar,
    value: T,
    /// Its place among all the stack's parameters.
    param: usize,
}

impl Auto<Scalar> {
    /// The user's value, or else `default`.
    pub fn or(self, default: Scalar) -> Scalar {
        recording(|r| r.defaults.push((self.param, vec![default.0])));
        self.is_set.if_positive(self.value, default)
    }

    /// The same for a stand-in that an editor should not show as the default.
    pub(crate) fn or_quietly(self, default: Scalar) -> Scalar {
        recording(|r| r.defaults.push((self.param, Vec::new())));
        self.is_set.if_positive(self.value, default)
    }
}

impl Auto<Vector> {
    /// The user's value, or else `default`.
    pub fn or(self, default: Vector) -> Vector {
        recording(|r| r.defaults.push((self.param, default.ids().into())));
        self.value.zip(default, |value, default| self.is_set.if_positive(value, default))
    }
}

impl Param for f32 {
    type Traced = Scalar;
    const KIND: ParamKind = ParamKind::Number;

    fn trace(&self) -> Scalar {
        Scalar::inputs::<1>("")[0]
    }
    fn write(&self, numbers: &mut Vec<f32>) {
        numbers.push(*self);
    }
    #[inline]
    fn is_valid(&self, info: &ParamInfo) -> bool {
        self.is_finite() && info.range.contains(self)
    }
    converts_as!(Number);
}

/// A seed.
impl Param for u16 {
    type Traced = Scalar;
    const KIND: ParamKind = ParamKind::Whole;

    fn trace(&self) -> Scalar {
        Scalar::inputs::<1>("")[0]
    }
    fn write(&self, numbers: &mut Vec<f32>) {
        numbers.push(f32::from(*self));
    }
    fn to_value(&self) -> Value {
        Value::Number(f32::from(*self))
    }
    fn from_value(value: Value) -> Option<Self> {
        f32::from_value(value).and_then(|number| (f32::from(number as u16) == number).then_some(number as u16))
    }
}

/// A count. Each compiles to its own code.
impl Param for u8 {
    type Traced = u8;
    const KIND: ParamKind = ParamKind::Whole;

    fn trace(&self) -> u8 {
        *self
    }
    fn write(&self, _: &mut Vec<f32>) {}
    fn survey(&self, survey: &mut Survey) {
        survey.note(self);
    }
    fn to_value(&self) -> Value {
        Value::Number(f32::from(*self))
    }
    fn from_value(value: Value) -> Option<Self> {
        u16::from_value(value)?.try_into().ok()
    }
}

/// Each setting compiles to its own code.
impl Param for bool {
    type Traced = bool;
    const KIND: ParamKind = ParamKind::Flag;

    fn trace(&self) -> bool {
        *self
    }
    fn write(&self, _: &mut Vec<f32>) {}
    fn survey(&self, survey: &mut Survey) {
        survey.note(self);
    }
    converts_as!(Flag);
}

/// Each length compiles to its own code.
impl Param for Vec<Vec3> {
    type Traced = Vec<Vector>;
    const KIND: ParamKind = ParamKind::Vectors;

    fn trace(&self) -> Vec<Vector> {
        self.iter().map(Vec3::trace).collect()
    }
    fn write(&self, numbers: &mut Vec<f32>) {
        self.iter().for_each(|vector| vector.write(numbers));
    }
    fn survey(&self, survey: &mut Survey) {
        survey.note(self.len());
    }
    converts_as!(Vectors);
}

impl Param for Vec2 {
    type Traced = [Scalar; 2];
    const KIND: ParamKind = ParamKind::Pair;

    fn trace(&self) -> [Scalar; 2] {
        Scalar::inputs("")
    }
    fn write(&self, numbers: &mut Vec<f32>) {
        numbers.extend(self.to_array());
    }
    fn to_value(&self) -> Value {
        Value::Vector(self.extend(0.0))
    }
    fn from_value(value: Value) -> Option<Self> {
        Vec3::from_value(value).map(Vec3::truncate)
    }
}

impl Param for Vec3 {
    type Traced = Vector;
    const KIND: ParamKind = ParamKind::Vector;

    fn trace(&self) -> Vector {
        Vector::input("")
    }
    #[inline]
    fn is_valid(&self, info: &ParamInfo) -> bool {
        self.is_finite() && (info.kind != ParamKind::Direction || *self != Vec3::ZERO)
    }
    fn write(&self, numbers: &mut Vec<f32>) {
        numbers.extend(self.to_array());
    }
    converts_as!(Vector);
}

macro_rules! optional {
    ($($Type:ty => $Variant:ident),*) => {$(
        impl Param for Option<$Type> {
            type Traced = Auto<<$Type as Param>::Traced>;
            const KIND: ParamKind = <$Type>::KIND;

            fn trace(&self) -> Self::Traced {
                let param = recording(|r| r.params.len() - 1);
                Auto { is_set: Scalar::inputs::<1>(IS_SET)[0], value: self.unwrap_or_default().trace(), param }
            }
            fn write(&self, numbers: &mut Vec<f32>) {
                numbers.push(f32::from(self.is_some()));
                self.unwrap_or_default().write(numbers);
            }
            #[inline]
            fn is_valid(&self, info: &ParamInfo) -> bool {
                self.is_none_or(|value| value.is_valid(info))
            }
            converts_as!(optional $Variant);
        }
    )*};
}
optional!(f32 => Number, Vec3 => Vector);
