use std::any::Any;

#[cfg(feature = "bevy")]
use bevy_reflect::serde::{ReflectDeserializeWithRegistry, ReflectSerializeWithRegistry};

use crate::param::{Mover, Survey};
use crate::{AnyEffect, Effect, Error, Kind, Needs};

/// Effects that are applied in order. Masks limit the effect that they follow.
#[derive(Clone, Debug, Default)]
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    reflect(Clone, SerializeWithRegistry, DeserializeWithRegistry)
)]
pub struct Stack {
    /// The effects, first to last.
    pub effects: Vec<Box<dyn AnyEffect>>,
}

impl Stack {
    /// An empty stack.
    pub fn new() -> Self {
        Self::default()
    }

    /// The stack with one more effect at its end.
    pub fn with(mut self, effect: impl Effect) -> Self {
        self.push(effect);
        self
    }

    /// Adds an effect at the end.
    pub fn push(&mut self, effect: impl Effect) {
        self.effects.push(Box::new(effect));
    }

    /// The first effect of this type.
    pub fn get<E: AnyEffect>(&self) -> Option<&E> {
        self.effects.iter().find_map(|effect| (effect.as_ref() as &dyn Any).downcast_ref())
    }

    /// The first effect of this type, to edit.
    pub fn get_mut<E: AnyEffect>(&mut self) -> Option<&mut E> {
        self.effects.iter_mut().find_map(|effect| (effect.as_mut() as &mut dyn Any).downcast_mut())
    }

    /// Takes out every effect of this type, with its masks.
    pub fn remove<E: AnyEffect>(&mut self) {
        let mut is_owner_gone = false;
        self.effects.retain(|effect| {
            let is_wanted = !(effect.as_ref() as &dyn Any).is::<E>();
            is_owner_gone = if effect.info().kind == Kind::Mask { is_owner_gone } else { !is_wanted };
            is_wanted && !is_owner_gone
        });
    }

    /// Its shape and its maps.
    pub fn survey(&self) -> Survey {
        let mut survey = Survey::default();
        self.effects.iter().for_each(|effect| effect.survey(&mut survey));
        survey
    }

    /// What its effects together ask of the material.
    pub fn needs(&self) -> Needs {
        let mut all = Needs::default();
        for needs in self.effects.iter().map(|effect| effect.active_needs()) {
            all.two_sided |= needs.two_sided;
            all.water = all.water.max(needs.water);
            all.blending = all.blending.max(needs.blending);
        }
        all
    }

    /// The effects and masks that act on the part of these names.
    pub fn on_part(&self, names: &[String]) -> Stack {
        let mut effects = Vec::new();
        let mut is_owner_taken = true;
        for effect in &self.effects {
            let is_taken = effect.selection().takes(names);
            if effect.info().kind != Kind::Mask {
                is_owner_taken = is_taken;
            }
            if is_taken && is_owner_taken {
                effects.push(effect.clone());
            }
        }
        Stack { effects }
    }

    /// Visits every mover, so that an engine can place those that follow something.
    pub fn for_each_mover(&mut self, mut visit: impl FnMut(&mut Mover)) {
        self.effects.iter_mut().for_each(|effect| effect.for_each_mover(&mut visit));
    }

    /// Finds the first parameter that is outside its limits, or a mask with nothing to limit.
    pub fn validate(&self) -> Result<(), Error> {
        self.effects.iter().try_for_each(|effect| effect.validate())?;
        self.check_together()
    }

    /// The part of [`validate`](Self::validate) without which the stack means nothing.
    pub fn check_together(&self) -> Result<(), Error> {
        if let Some(mask) = self.effects.first().map(|first| first.info()).filter(|info| info.kind == Kind::Mask) {
            return Err(Error::LoneMask(mask.name));
        }
        let check = |effect: &dyn AnyEffect| {
            effect.check_together().map_err(|cause| Error::Param { effect: effect.info().name, cause })
        };
        self.effects.iter().try_for_each(|effect| check(effect.as_ref()))
    }
}
