//! Lets Bevy's animation drive the parameters of effects.

use std::any::{Any, TypeId};
use std::marker::PhantomData;

use bevy::animation::{AnimationEntityMut, AnimationEvaluationError};
use bevy::platform::hash::Hashed;
use bevy::prelude::*;
use bevy::reflect::ReflectMut;
use undula::Params;
use undula::param::{ParamError, Rgba};

use crate::components::Effects;

/// A parameter of one of an entity's [`Effects`], for an `AnimatableCurve`. `T` is `f32`, `Vec3` or, for a colour, `Vec4`.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_undula::prelude::*;
/// let swell = EasingCurve::new(0.0, 0.3, EaseFunction::SineInOut);
/// let curve = AnimatableCurve::new(AnimatedParam::<f32>::new::<Wave>("amplitude")?, swell);
/// # Ok::<(), undula::param::ParamError>(())
/// ```
#[derive(Clone)]
pub struct AnimatedParam<T> {
    effect: TypeId,
    name: &'static str,
    occurrence: usize,
    id: Hashed<(TypeId, usize)>,
    value: PhantomData<T>,
}

/// Keeps the ids of one effect's parameters apart from those of the next of its type.
const ID_STRIDE: usize = 1 << 16;

impl<T: Any + Default> AnimatedParam<T> {
    /// The parameter `name` of the first effect of type `E`. An error if there is none, or it is no `T`.
    pub fn new<E: Params>(name: &str) -> Result<Self, ParamError> {
        let (info, effect) = (E::describe(), TypeId::of::<E>());
        let param = info.param(name)?;
        field::<T>(E::default().reflected_mut(), name).ok_or_else(|| param.invalid())?;
        let index = info.params.iter().position(|other| other.name == name).unwrap_or_default();
        Ok(AnimatedParam {
            effect,
            name: param.name,
            occurrence: 0,
            id: Hashed::new((effect, index)),
            value: PhantomData,
        })
    }

    /// The same parameter of a later effect of that type; 0 is the first.
    pub fn nth(self, occurrence: usize) -> Self {
        AnimatedParam {
            occurrence,
            id: Hashed::new((self.effect, self.id.1 % ID_STRIDE + occurrence * ID_STRIDE)),
            ..self
        }
    }
}

/// A parameter that is unset gets set.
fn field<'a, T: Any + Default>(effect: &'a mut dyn PartialReflect, name: &str) -> Option<&'a mut T> {
    let ReflectMut::Struct(fields) = effect.reflect_mut() else { return None };
    let field = fields.field_mut(name)?.try_as_reflect_mut()?.as_any_mut();
    let as_numbers =
        |color: &'a mut Rgba| (bytemuck::try_cast_mut::<_, Vec4>(&mut color.0).ok()? as &mut dyn Any).downcast_mut();
    if field.is::<Option<T>>() {
        field.downcast_mut::<Option<T>>().map(Option::get_or_insert_default)
    } else if field.is::<Option<Rgba>>() {
        as_numbers(field.downcast_mut::<Option<Rgba>>()?.get_or_insert(Rgba::WHITE))
    } else if field.is::<Rgba>() {
        as_numbers(field.downcast_mut()?)
    } else {
        field.downcast_mut()
    }
}

impl<T: Animatable + Default> AnimatableProperty for AnimatedParam<T> {
    type Property = T;

    fn get_mut<'a>(&self, entity: &'a mut AnimationEntityMut) -> Result<&'a mut T, AnimationEvaluationError> {
        let effects = entity
            .get_mut::<Effects>()
            .ok_or(AnimationEvaluationError::ComponentNotPresent(TypeId::of::<Effects>()))?;
        let mut of_type = effects
            .into_inner()
            .effects
            .iter_mut()
            .filter(|effect| (effect.as_ref() as &dyn Any).type_id() == self.effect);
        let found = of_type.nth(self.occurrence).and_then(|effect| field(effect.reflected_mut(), self.name));
        found.ok_or(AnimationEvaluationError::PropertyNotPresent(self.effect))
    }

    fn evaluator_id(&self) -> EvaluatorId<'_> {
        EvaluatorId::ComponentField(&self.id)
    }
}
