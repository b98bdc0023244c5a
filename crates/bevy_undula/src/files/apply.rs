//! A file's effects as an entity's components.
//!
//! After the first time, only what has changed in the file is written, so the game's own edits last.

use std::any::Any;

use bevy::ecs::component::Mutable;
use bevy::prelude::*;
use undula::liquid::{Glass, Liquid};
use undula::mirror::Mirror;
use undula::param::Mover;
use undula::{AnyEffect, Fields, Kind, Stack};
use undula_io::scene::KeyedEffect;

use crate::components::Effects;
use crate::effects::follow;

/// What a file says at one time: its stack, and its liquid, glass and mirror.
pub(super) struct FileEffects {
    stack: Stack,
    materials: Vec<Box<dyn AnyEffect>>,
}

impl FileEffects {
    /// `find` gives the entity for a mover's place among the file's names.
    pub(super) fn at(effects: &[KeyedEffect], time: f64, find: impl Fn(usize) -> Option<Entity>) -> Self {
        let (materials, effects) =
            effects.iter().map(|effect| effect.at(time)).partition(|effect| effect.info().kind == Kind::Material);
        let mut stack = Stack { effects };
        stack.for_each_mover(|mover| {
            let followed = mover.follows.and_then(|place| find(place as usize));
            *mover = followed.map_or(Mover { follows: None, ..*mover }, follow);
        });
        FileEffects { stack, materials }
    }

    fn material<T: Any>(&self) -> Option<&T> {
        self.materials.iter().find_map(|material| (material.as_ref() as &dyn Any).downcast_ref())
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.stack.effects.iter().chain(&self.materials).map(|effect| effect.info().name)
    }

    /// Gives the entity just these effects, and takes away any others.
    pub(super) fn replace(&self, entity: &mut EntityWorldMut) {
        **entity.entry::<Effects>().or_default().into_mut() = self.stack.clone();
        replace(entity, self.material::<Liquid>());
        replace(entity, self.material::<Glass>());
        replace(entity, self.material::<Mirror>());
    }

    /// Writes the parameters that differ from what the file said `before`.
    pub(super) fn update(&self, before: &FileEffects, entity: &mut EntityWorldMut) {
        if !self.names().eq(before.names()) {
            return self.replace(entity);
        }
        for (index, (now, before)) in self.stack.effects.iter().zip(&before.stack.effects).enumerate() {
            // The game may have added or removed others, so it is found by its type and how many of those precede it.
            let name = now.info().name;
            let occurrence = self.stack.effects[..index].iter().filter(|earlier| earlier.info().name == name).count();
            for param in changed_params(now.as_ref(), before.as_ref()) {
                let Some(mut effects) = entity.get_mut::<Effects>() else { break };
                if let Some(own) = effects.effects.iter_mut().filter(|own| own.info().name == name).nth(occurrence) {
                    copy_param(now.as_ref(), own.as_mut(), param);
                }
            }
        }
        let fill = entity.get::<Liquid>().map(|liquid| liquid.fill);
        self.update_material::<Liquid>(before, entity);
        self.update_material::<Glass>(before, entity);
        self.update_material::<Mirror>(before, entity);
        // Keys add to what has been poured in or out.
        if let (Some(fill), Some(now), Some(before)) = (fill, self.material::<Liquid>(), before.material::<Liquid>())
            && now.fill != before.fill
            && let Some(mut liquid) = entity.get_mut::<Liquid>()
        {
            liquid.fill = (now.fill + (fill - before.fill)).clamp(0.0, 1.0);
        }
    }

    fn update_material<T: Component<Mutability = Mutable> + Fields>(
        &self,
        before: &FileEffects,
        entity: &mut EntityWorldMut,
    ) {
        let (Some(now), Some(before), Some(mut own)) =
            (self.material::<T>(), before.material::<T>(), entity.get_mut::<T>())
        else {
            return;
        };
        for param in changed_params(now, before) {
            copy_param(now, &mut *own, param);
        }
    }
}

fn replace<T: Component + Clone + PartialEq>(entity: &mut EntityWorldMut, wanted: Option<&T>) {
    match wanted {
        Some(wanted) if entity.get::<T>() == Some(wanted) => {}
        Some(wanted) => _ = entity.insert(wanted.clone()),
        None => _ = entity.remove::<T>(),
    }
}

fn changed_params<'a>(now: &'a dyn Fields, before: &'a dyn Fields) -> impl Iterator<Item = &'static str> + 'a {
    now.info().params.iter().map(|param| param.name).filter(|name| now.get(name) != before.get(name))
}

fn copy_param(from: &dyn Fields, to: &mut dyn Fields, name: &str) {
    if let Some(value) = from.get(name) {
        // It has passed the same check in `from`.
        let _ = to.assign(name, value);
    }
}
