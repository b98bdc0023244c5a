//! The macros that declare an effect's parameters.

/// Declares the parameters of a [`Kind::Material`](crate::Kind::Material), which has no formula. Its fields must include `strength`.
macro_rules! material {
    ($(#[doc = $doc:literal])* pub struct $Name:ident as $name:literal, faded by $strength:ident { $($fields:tt)* }) => {
        $crate::effect! {
            @declare $(#[doc = $doc])* [#[cfg_attr(feature = "bevy", derive(bevy_ecs::component::Component))]] [Component]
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

/// Declares an effect's parameters, each with its doc, type, default and limits.
///
/// The header gives the name in scene files, the [`Kind`](crate::Kind) and the default [`Space`](crate::Space). `strength`,
/// `space`, `parts` and `except` are added, and `invert` to a mask. After `=>` come calls to [`ParamInfo`](crate::param::ParamInfo)'s builder methods.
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
    ($(#[doc = $doc:literal])* $vis:vis struct $Name:ident as $name:literal, Mask in $space:ident { $($fields:tt)* }) => {
        $crate::effect! { @declare $(#[doc = $doc])* [] [] $vis $Name $name Mask strength [space] {
            $($fields)*
            /// Swaps where the effect acts and where it does not.
            invert: bool = false;
            /// How much of the effect is held back where the mask is 0. At 0 nothing is.
            strength: f32 = 1.0 => range(0.0, 1.0);
            /// Whether positions, directions and lengths are the object's or the world's.
            space: $crate::Space = $crate::Space::$space;
        } }
    };
    ($(#[doc = $doc:literal])* $vis:vis struct $Name:ident as $name:literal, $kind:ident in $space:ident { $($fields:tt)* }) => {
        $crate::effect! { @declare $(#[doc = $doc])* [] [] $vis $Name $name $kind strength [space] {
            $($fields)*
            /// How much of the effect is applied. At 0 it changes nothing.
            strength: f32 = 1.0 => min(0.0);
            /// Whether positions, directions and lengths are the object's or the world's.
            space: $crate::Space = $crate::Space::$space;
        } }
    };
    (@declare $(#[doc = $doc:literal])* [$($attribute:tt)*] [$($Data:ident)?] $vis:vis $Name:ident $name:literal $kind:ident $strength:ident [$($space:ident)?] { $($fields:tt)* }) => {
        $crate::effect! { @implement $(#[doc = $doc])* [$($attribute)*] [$($Data)?] $vis $Name $name $kind $strength [$($space)?] {
            $($fields)*
            /// The names of the nodes, meshes or materials that it acts on, where `*` is any text. With none, it acts on all.
            parts: Vec<String> = Vec::new();
            /// The names of those that it leaves alone.
            except: Vec<String> = Vec::new();
        } }
    };
    (@implement $(#[doc = $doc:literal])* [$($attribute:tt)*] [$($Data:ident)?] $vis:vis $Name:ident $name:literal $kind:ident $strength:ident [$($space:ident)?] {
        $($(#[doc = $field_doc:literal])* $field:ident: $Type:ty = $default:expr $(=> $($method:ident($($argument:expr),*)).+)?;)*
    }) => {
        $(#[doc = $doc])*
        #[derive(Clone, Debug, PartialEq)]
        $($attribute)*
        $vis struct $Name {
            $($(#[doc = $field_doc])* pub $field: $Type,)*
        }

        $crate::reflect! { [Default $(, $Data)?] struct $Name { $($field: $Type,)* } }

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
                    let traced = Traced { $($field: $crate::param::trace_named(stringify!($field), &self.$field),)* };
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
                fn assign(&mut self, name: &str, value: Value) -> Result<(), ParamError> {
                    let param = self.info().param(name)?;
                    param.check(&value)?;
                    match name {
                        $(stringify!($field) => self.$field = Param::from_value(value).ok_or_else(|| param.invalid())?,)*
                        _ => {}
                    }
                    Ok(())
                }
                fn is_valid(&self) -> bool {
                    let mut params = self.info().params.iter();
                    $(params.next().is_some_and(|param| Param::is_valid(&self.$field, param)))&&*
                }
                fn register(&self, registry: &mut $crate::reflect::Registry) {
                    $crate::reflect::register::<Self>(registry);
                }
                fn strength_and_space(&self) -> (f32, $crate::Space) {
                    (self.$strength, [$(self.$space,)? $crate::Space::Object][0])
                }
                fn selection(&self) -> $crate::Selection {
                    $crate::Selection { parts: self.parts.clone(), except: self.except.clone() }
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
                fn reflected(&self) -> &$crate::reflect::Reflected {
                    self
                }
                fn reflected_mut(&mut self) -> &mut $crate::reflect::Reflected {
                    self
                }
            }
        };
    };
}
