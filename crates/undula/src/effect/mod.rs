//! What an effect is: parameters declared by [`effect!`](crate::effect), and the functions of [`Effect`].

mod field;
mod pixel;
mod space;
mod spot;
mod vertex;

use std::any::Any;
use std::fmt::Debug;

pub use pixel::Pixel;
pub use space::{Mount, Object};
pub(crate) use space::{Spaces, TRANSFORM_INPUTS};
pub use spot::Spot;
pub use vertex::Vertex;

use crate::expr::Scalar;
use crate::param::{Mover, ParamError, ParamInfo, Rgba, Survey, Value};
use crate::reflect::{Reflected, Registry};

crate::choice! {
    /// The coordinates that an effect works in.
    pub enum Space {
        /// The object's own; for a model of many parts, its root's. The effect moves with the object.
        Object = "object",
        /// The world's. The object moves through the effect.
        World = "world",
    }
}

/// What an effect is mainly for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Moves vertices.
    Deform,
    /// Changes colour, or hides pixels.
    Color,
    /// Limits the effect before it to part of the mesh.
    Mask,
    /// Draws the mesh as something else, and is no part of a stack's shader.
    Material,
}

impl Kind {
    /// Its name in the catalogue.
    pub fn name(self) -> &'static str {
        match self {
            Kind::Deform => "deform",
            Kind::Color => "color",
            Kind::Mask => "mask",
            Kind::Material => "material",
        }
    }
}

/// An effect's entry in the catalogue.
#[derive(Debug)]
pub struct EffectInfo {
    /// Its `type` in scene files.
    pub name: &'static str,
    /// What it is mainly for.
    pub kind: Kind,
    /// What it does.
    pub doc: String,
    /// Its parameters, with `strength` among them.
    pub params: Vec<ParamInfo>,
    /// Makes one with default parameters.
    pub create: fn() -> Box<dyn AnyEffect>,
}

impl EffectInfo {
    /// The parameter of this name.
    pub fn param(&self, name: &str) -> Result<&ParamInfo, ParamError> {
        self.params.iter().find(|param| param.name == name).ok_or_else(|| ParamError::Unknown(name.to_owned()))
    }
}

/// What an effect asks of the material that draws it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Needs {
    /// Back faces are drawn too.
    pub two_sided: bool,
    /// When to blend with what lies behind.
    pub blending: Blending,
    /// What a mirror on the object should look like.
    pub water: WaterKind,
}

/// Whether a surface is water.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum WaterKind {
    /// It is not.
    #[default]
    None,
    /// A pond or a puddle.
    Still,
    /// Open water, which the wind ripples.
    Sea,
}

/// When an opaque material must blend instead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Blending {
    /// Never.
    #[default]
    Never,
    /// If any vertex colour is translucent.
    WithVertexAlpha,
    /// Always.
    Always,
}

/// The maths of an effect. Its functions run once per stack shape, to record a formula.
///
/// Write the effect at full strength: the stack fades its movement and colour by `strength`.
pub trait Effect: Params {
    /// Moves a vertex.
    fn deform(_params: &Self::Traced, _vertex: &mut Vertex) {}

    /// Colours or discards a point on the surface.
    fn shade(_params: &Self::Traced, _pixel: &mut Pixel) {}

    /// For a [`Kind::Mask`]: how much of the masked effect acts here, from 0 to 1.
    fn weight(_params: &Self::Traced, _spot: &mut Spot) -> Scalar {
        Scalar::ONE
    }

    /// What it asks of the material.
    fn needs(&self) -> Needs {
        Needs::default()
    }

    /// Finds parameters that are each within their limits, but do not fit together.
    fn check(&self) -> Result<(), ParamError> {
        Ok(())
    }
}

/// A struct of parameters. [`effect!`](crate::effect) implements it.
pub trait Params: Fields + Clone + Default {
    /// The same fields, as traced numbers.
    type Traced: 'static;

    /// Its entry in the catalogue.
    fn describe() -> &'static EffectInfo;

    #[doc(hidden)]
    fn trace(&self) -> (Self::Traced, Scalar);
}

/// An effect's parameters by name, whatever its type. [`effect!`](crate::effect) implements it.
pub trait Fields: Any + Debug + Send + Sync {
    /// Its entry in the catalogue.
    fn info(&self) -> &'static EffectInfo;
    /// The value of a parameter.
    fn get(&self, name: &str) -> Option<Value>;
    /// Sets a parameter, if the value is within its limits.
    fn assign(&mut self, name: &str, value: Value) -> Result<(), ParamError>;

    /// Its `parts` and `except`.
    fn selection(&self) -> crate::Selection;

    /// Finds the first parameter that is outside its limits.
    fn validate(&self) -> Result<(), crate::Error> {
        let checked = self
            .info()
            .params
            .iter()
            .try_for_each(|param| self.get(param.name).map_or(Ok(()), |value| param.check(&value)));
        checked.map_err(|cause| crate::Error::Param { effect: self.info().name, cause })
    }

    /// Whether [`validate`](Self::validate) would pass. It allocates nothing for numbers, vectors and colours.
    fn is_valid(&self) -> bool;

    /// Moves each finite number that is past a limit to that limit, and each negative colour component to 0.
    fn clamp_to_limits(&mut self) {
        for param in &self.info().params {
            let clamped = match self.get(param.name) {
                Some(Value::Number(number)) if number.is_finite() => {
                    Value::Number(number.clamp(*param.range.start(), *param.range.end()))
                }
                Some(Value::Color(color)) => Value::Color(Rgba(color.0.map(|c| if c < 0.0 { 0.0 } else { c }))),
                _ => continue,
            };
            // What no limit mends stays as it is, for `validate` to find.
            let _ = self.assign(param.name, clamped);
        }
    }

    #[doc(hidden)]
    fn strength_and_space(&self) -> (f32, Space);
    #[doc(hidden)]
    fn write(&self, numbers: &mut Vec<f32>);
    #[doc(hidden)]
    fn survey(&self, survey: &mut Survey);
    #[doc(hidden)]
    fn for_each_mover(&mut self, visit: &mut dyn FnMut(&mut Mover));
    #[doc(hidden)]
    fn register(&self, registry: &mut Registry);
    #[doc(hidden)]
    fn reflected(&self) -> &Reflected;
    #[doc(hidden)]
    fn reflected_mut(&mut self) -> &mut Reflected;
}

/// Any [`Effect`], as a stack holds it.
pub trait AnyEffect: Fields {
    /// A copy.
    fn boxed(&self) -> Box<dyn AnyEffect>;
    /// What it asks of the material; nothing at strength 0.
    fn active_needs(&self) -> Needs;
    /// What [`Effect::check`] finds.
    fn check_together(&self) -> Result<(), ParamError> {
        Ok(())
    }

    #[doc(hidden)]
    fn traced(&self) -> (Box<dyn TracedEffect>, Scalar);
}

/// An effect's functions, bound to its traced parameters.
#[doc(hidden)]
pub trait TracedEffect {
    fn deform(&self, vertex: &mut Vertex);
    fn shade(&self, pixel: &mut Pixel);
    fn weight(&self, spot: &mut Spot) -> Scalar;
}

struct Bound<E: Effect>(E::Traced);

impl<E: Effect> TracedEffect for Bound<E> {
    fn deform(&self, vertex: &mut Vertex) {
        E::deform(&self.0, vertex);
    }
    fn shade(&self, pixel: &mut Pixel) {
        E::shade(&self.0, pixel);
    }
    fn weight(&self, spot: &mut Spot) -> Scalar {
        E::weight(&self.0, spot)
    }
}

impl<E: Effect> AnyEffect for E {
    fn boxed(&self) -> Box<dyn AnyEffect> {
        Box::new(self.clone())
    }
    fn active_needs(&self) -> Needs {
        if self.strength_and_space().0 == 0.0 { Needs::default() } else { self.needs() }
    }
    fn check_together(&self) -> Result<(), ParamError> {
        self.check()
    }
    fn traced(&self) -> (Box<dyn TracedEffect>, Scalar) {
        let (params, strength) = self.trace();
        (Box::new(Bound::<E>(params)), strength)
    }
}

impl TracedEffect for () {
    fn deform(&self, _: &mut Vertex) {}
    fn shade(&self, _: &mut Pixel) {}
    fn weight(&self, _: &mut Spot) -> Scalar {
        Scalar::ONE
    }
}

impl Clone for Box<dyn AnyEffect> {
    fn clone(&self) -> Self {
        self.boxed()
    }
}
