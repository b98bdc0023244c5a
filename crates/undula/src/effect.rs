//! What an effect is: parameters declared by [`effect!`](crate::effect), and the functions of [`Effect`].

use std::any::Any;
use std::fmt::Debug;

use crate::expr::Scalar;
use crate::param::{Mover, ParamError, ParamInfo, Survey, Value};
use crate::program::{Pixel, Vertex};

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
    /// Changes colour.
    Color,
    /// Hides part of the mesh.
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

/// The maths of an effect. Both functions run once per stack shape, to record a formula.
///
/// Write the effect at full strength: the stack fades its movement and colour by `strength`.
pub trait Effect: Params {
    /// Moves a vertex.
    fn deform(_params: &Self::Traced, _vertex: &mut Vertex) {}

    /// Colours or discards a point on the surface.
    fn shade(_params: &Self::Traced, _pixel: &mut Pixel) {}

    /// What it asks of the material.
    fn needs(&self) -> Needs {
        Needs::default()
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
    fn set(&mut self, name: &str, value: Value) -> Result<(), ParamError>;

    /// Finds the first parameter that is outside its limits.
    fn validate(&self) -> Result<(), crate::Error> {
        let checked = self
            .info()
            .params
            .iter()
            .try_for_each(|param| self.get(param.name).map_or(Ok(()), |value| param.check(&value)));
        checked.map_err(|cause| crate::Error::Param { effect: self.info().name, cause })
    }

    #[doc(hidden)]
    fn strength_and_space(&self) -> (f32, Space);
    #[doc(hidden)]
    fn write(&self, numbers: &mut Vec<f32>);
    #[doc(hidden)]
    fn survey(&self, survey: &mut Survey);
    #[doc(hidden)]
    fn for_each_mover(&mut self, visit: &mut dyn FnMut(&mut Mover));
}

/// Any [`Effect`], as a stack holds it.
pub trait AnyEffect: Fields {
    /// A copy.
    fn boxed(&self) -> Box<dyn AnyEffect>;
    /// What it asks of the material; nothing at strength 0.
    fn active_needs(&self) -> Needs;

    #[doc(hidden)]
    fn traced(&self) -> (Box<dyn TracedEffect>, Scalar);
}

/// An effect's functions, bound to its traced parameters.
#[doc(hidden)]
pub trait TracedEffect {
    fn deform(&self, vertex: &mut Vertex);
    fn shade(&self, pixel: &mut Pixel);
}

struct Bound<E: Effect>(E::Traced);

impl<E: Effect> TracedEffect for Bound<E> {
    fn deform(&self, vertex: &mut Vertex) {
        E::deform(&self.0, vertex);
    }
    fn shade(&self, pixel: &mut Pixel) {
        E::shade(&self.0, pixel);
    }
}

impl<E: Effect> AnyEffect for E {
    fn boxed(&self) -> Box<dyn AnyEffect> {
        Box::new(self.clone())
    }
    fn active_needs(&self) -> Needs {
        if self.strength_and_space().0 == 0.0 { Needs::default() } else { self.needs() }
    }
    fn traced(&self) -> (Box<dyn TracedEffect>, Scalar) {
        let (params, strength) = self.trace();
        (Box::new(Bound::<E>(params)), strength)
    }
}

/// Declares the parameters of a [`Kind::Material`], which has no formula. Its fields must include `strength`.
macro_rules! material {
    ($(#[doc = $doc:literal])* pub struct $Name:ident as $name:literal, faded by $strength:ident { $($fields:tt)* }) => {
        $crate::effect! {
            @declare $(#[doc = $doc])* [#[cfg_attr(feature = "bevy", derive(bevy_ecs::component::Component))]]
            pub $Name $name Material $strength [] { $($fields)* }
        }

        impl $crate::AnyEffect for $Name {
            fn boxed(&self) -> Box<dyn $crate::AnyEffect> {
                Box::new(self.clone())
            }
            fn active_needs(&self) -> $crate::Needs {
                $crate::Needs::default()
            }
            fn traced(&self) -> (Box<dyn $crate::effect::TracedEffect>, $crate::expr::Scalar) {
                (Box::new(()), $crate::Params::trace(self).1)
            }
        }
    };
}
pub(crate) use material;

impl TracedEffect for () {
    fn deform(&self, _: &mut Vertex) {}
    fn shade(&self, _: &mut Pixel) {}
}

impl Clone for Box<dyn AnyEffect> {
    fn clone(&self) -> Self {
        self.boxed()
    }
}

/// Declares an effect's parameters, each with its doc, type, default and limits.
///
/// The header gives the name in scene files, the [`Kind`] and the default [`Space`]. `strength` and
/// `space` are added. After `=>` come calls to [`ParamInfo`]'s builder methods.
///
/// ```
/// use undula::{Effect, Vertex, effect};
///
/// effect! {
///     /// Leans the mesh along X.
///     pub struct Lean as "lean", Deform in Object {
///         /// Sideways shift for each unit of height.
///         slope: f32 = 0.3 => range(-5.0, 5.0);
///     }
/// }
///
/// impl Effect for Lean {
///     fn deform(lean: &Self::Traced, vertex: &mut Vertex) {
///         vertex.position.x += lean.slope * vertex.position.y;
///     }
/// }
/// ```
#[macro_export]
macro_rules! effect {
    ($(#[doc = $doc:literal])* $vis:vis struct $Name:ident as $name:literal, $kind:ident in $space:ident { $($fields:tt)* }) => {
        $crate::effect! { @declare $(#[doc = $doc])* [] $vis $Name $name $kind strength [space] {
            $($fields)*
            /// How much of the effect is applied. At 0 it changes nothing.
            strength: f32 = 1.0 => min(0.0);
            /// Whether positions, directions and lengths are the object's or the world's.
            space: $crate::Space = $crate::Space::$space;
        } }
    };
    (@declare $(#[doc = $doc:literal])* [$($attribute:tt)*] $vis:vis $Name:ident $name:literal $kind:ident $strength:ident [$($space:ident)?] {
        $($(#[doc = $field_doc:literal])* $field:ident: $Type:ty = $default:expr $(=> $($method:ident($($argument:expr),*)).+)?;)*
    }) => {
        $(#[doc = $doc])*
        #[derive(Clone, Debug, PartialEq)]
        $($attribute)*
        $vis struct $Name {
            $($(#[doc = $field_doc])* pub $field: $Type,)*
        }

        impl Default for $Name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        const _: () = {
            use $crate::param::{Mover, Param, ParamError, ParamInfo, Survey, Value};

            #[doc(hidden)]
            pub struct Traced {
                $(pub $field: <$Type as Param>::Traced,)*
            }

            impl $crate::Params for $Name {
                type Traced = Traced;

                fn describe() -> &'static $crate::EffectInfo {
                    static INFO: std::sync::LazyLock<$crate::EffectInfo> = std::sync::LazyLock::new(|| $crate::EffectInfo {
                        name: $name,
                        kind: $crate::Kind::$kind,
                        doc: concat!($($doc),*).trim().to_owned(),
                        params: vec![$(
                            ParamInfo::new::<$Type>(stringify!($field), concat!($($field_doc),*), $default)
                                $($(.$method($($argument),*))+)?
                        ),*],
                        create: || Box::new($Name::default()),
                    });
                    &INFO
                }

                fn trace(&self) -> (Traced, $crate::expr::Scalar) {
                    let traced = Traced { $($field: self.$field.trace(),)* };
                    let strength = traced.$strength;
                    (traced, strength)
                }
            }

            impl $crate::Fields for $Name {
                fn info(&self) -> &'static $crate::EffectInfo {
                    <Self as $crate::Params>::describe()
                }
                fn get(&self, name: &str) -> Option<Value> {
                    match name {
                        $(stringify!($field) => Some(self.$field.to_value()),)*
                        _ => None,
                    }
                }
                fn set(&mut self, name: &str, value: Value) -> Result<(), ParamError> {
                    let param = self.info().param(name)?;
                    param.check(&value)?;
                    match name {
                        $(stringify!($field) => self.$field = Param::from_value(value).ok_or_else(|| param.invalid())?,)*
                        _ => {}
                    }
                    Ok(())
                }
                fn strength_and_space(&self) -> (f32, $crate::Space) {
                    (self.$strength, [$(self.$space,)? $crate::Space::Object][0])
                }
                fn write(&self, numbers: &mut Vec<f32>) {
                    $(self.$field.write(numbers);)*
                }
                fn survey(&self, survey: &mut Survey) {
                    survey.note(std::any::TypeId::of::<Self>());
                    $(self.$field.survey(survey);)*
                }
                fn for_each_mover(&mut self, visit: &mut dyn FnMut(&mut Mover)) {
                    $(self.$field.movers_mut().iter_mut().for_each(&mut *visit);)*
                }
            }
        };
    };
}
