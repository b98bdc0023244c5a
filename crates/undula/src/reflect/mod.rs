//! Bevy's reflection, for every effect and for stacks of them. Without the `bevy` feature it is nothing.

#[cfg(not(feature = "bevy"))]
pub type Reflected = dyn std::any::Any;

#[cfg(not(feature = "bevy"))]
pub struct Registry;

#[cfg(not(feature = "bevy"))]
pub fn register<E>(_: &mut Registry) {}

#[cfg(feature = "bevy")]
mod saving;

#[cfg(feature = "bevy")]
pub use {bevy_reflect::TypeRegistry as Registry, saving::register};

#[cfg(not(feature = "bevy"))]
#[doc(hidden)]
#[macro_export]
macro_rules! reflect {
    ($($item:tt)*) => {};
}

#[cfg(feature = "bevy")]
pub use {bevy_ecs::reflect::ReflectComponent, bevy_reflect, bevy_reflect::prelude::ReflectDefault};

#[cfg(feature = "bevy")]
pub type Reflected = dyn bevy_reflect::PartialReflect;

/// A derive would look for `bevy_reflect` among the dependencies of the crate that declares the effect.
#[cfg(feature = "bevy")]
#[doc(hidden)]
#[macro_export]
macro_rules! reflect {
    ([$($Data:ident),*] $($item:tt)*) => {
        const _: () = {
            #[allow(unused_imports)]
            use $crate::reflect::{ReflectComponent, ReflectDefault, bevy_reflect};
            bevy_reflect::impl_reflect! { #[type_path = "undula"] #[reflect($($Data),*)] $($item)* }
        };
    };
}

/// An effect in a stack shows the fields of its own type, and is copied whole.
#[cfg(feature = "bevy")]
mod boxed {
    use std::any::Any;

    use bevy_reflect::utility::NonGenericTypeInfoCell;
    use bevy_reflect::{
        ApplyError, FromReflect, GetTypeRegistration, OpaqueInfo, PartialReflect, Reflect, ReflectCloneError,
        ReflectMut, ReflectOwned, ReflectRef, TypeInfo, TypePath, TypeRegistration, Typed,
    };

    use crate::AnyEffect;

    type Boxed = Box<dyn AnyEffect>;

    impl TypePath for Boxed {
        fn type_path() -> &'static str {
            "alloc::boxed::Box<dyn undula::AnyEffect>"
        }
        fn short_type_path() -> &'static str {
            "Box<dyn AnyEffect>"
        }
    }

    impl Typed for Boxed {
        fn type_info() -> &'static TypeInfo {
            static INFO: NonGenericTypeInfoCell = NonGenericTypeInfoCell::new();
            INFO.get_or_set(|| TypeInfo::Opaque(OpaqueInfo::new::<Self>()))
        }
    }

    impl GetTypeRegistration for Boxed {
        fn get_type_registration() -> TypeRegistration {
            TypeRegistration::of::<Self>()
        }
    }

    impl FromReflect for Boxed {
        fn from_reflect(value: &dyn PartialReflect) -> Option<Self> {
            value.try_downcast_ref().cloned()
        }
    }

    /// Methods that only change the type of `self`.
    macro_rules! upcasts {
        ($($name:ident($($receiver:tt)*) -> $Type:ty = $body:expr;)*) => {$(fn $name($($receiver)*) -> $Type { $body })*};
    }

    impl PartialReflect for Boxed {
        upcasts! {
            into_partial_reflect(self: Box<Self>) -> Box<dyn PartialReflect> = self;
            as_partial_reflect(&self) -> &dyn PartialReflect = self;
            as_partial_reflect_mut(&mut self) -> &mut dyn PartialReflect = self;
            try_into_reflect(self: Box<Self>) -> Result<Box<dyn Reflect>, Box<dyn PartialReflect>> = Ok(self);
            try_as_reflect(&self) -> Option<&dyn Reflect> = Some(self);
            try_as_reflect_mut(&mut self) -> Option<&mut dyn Reflect> = Some(self);
            reflect_owned(self: Box<Self>) -> ReflectOwned = ReflectOwned::Opaque(self);
        }
        fn get_represented_type_info(&self) -> Option<&'static TypeInfo> {
            self.reflected().get_represented_type_info()
        }
        fn try_apply(&mut self, value: &dyn PartialReflect) -> Result<(), ApplyError> {
            match Self::from_reflect(value) {
                Some(effect) => *self = effect,
                None => self.reflected_mut().try_apply(value)?,
            }
            Ok(())
        }
        fn reflect_ref(&self) -> ReflectRef<'_> {
            self.reflected().reflect_ref()
        }
        fn reflect_mut(&mut self) -> ReflectMut<'_> {
            self.reflected_mut().reflect_mut()
        }
        fn to_dynamic(&self) -> Result<Box<dyn PartialReflect>, ReflectCloneError> {
            Ok(Box::new(self.clone()))
        }
        fn reflect_clone(&self) -> Result<Box<dyn Reflect>, ReflectCloneError> {
            Ok(Box::new(self.clone()))
        }
    }

    impl Reflect for Boxed {
        upcasts! {
            into_any(self: Box<Self>) -> Box<dyn Any> = self;
            as_any(&self) -> &dyn Any = self;
            as_any_mut(&mut self) -> &mut dyn Any = self;
            into_reflect(self: Box<Self>) -> Box<dyn Reflect> = self;
            as_reflect(&self) -> &dyn Reflect = self;
            as_reflect_mut(&mut self) -> &mut dyn Reflect = self;
        }
        fn set(&mut self, value: Box<dyn Reflect>) -> Result<(), Box<dyn Reflect>> {
            value.take().map(|effect| *self = effect)
        }
    }
}
