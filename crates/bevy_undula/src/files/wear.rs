//! A file's effects as an entity's components.

use std::any::Any;

use bevy::prelude::*;
use undula::param::Mover;
use undula::{Kind, Stack};
use undula_io::scene::KeyedEffect;

use crate::{Effects, Glass, Liquid, Mirror, follow};

/// How an entity follows its file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Playback {
    /// It is set to what the file says.
    Exact,
    /// It keeps what has happened to it meanwhile, such as liquid poured out.
    Running,
}

/// Gives an entity the components for `effects`, and takes away those that it has no use for.
pub(super) fn wear(
    entity: &mut EntityWorldMut,
    effects: &[KeyedEffect],
    time: f64,
    playback: Playback,
    find: impl Fn(usize) -> Option<Entity>,
) {
    let (materials, effects): (Vec<_>, _) =
        effects.iter().map(|effect| effect.at(time)).partition(|effect| effect.info().kind == Kind::Material);
    let mut stack = Stack { effects };
    stack.for_each_mover(|mover| {
        let followed = mover.follows.and_then(|place| find(place as usize));
        *mover = followed.map_or(Mover { follows: None, ..*mover }, follow);
    });
    **entity.entry::<Effects>().or_default().into_mut() = stack;
    put(entity, &materials, playback, keep_poured);
    put::<Glass>(entity, &materials, playback, |_, _| {});
    put::<Mirror>(entity, &materials, playback, |_, _| {});
}

/// What the file last said. Pouring changes a liquid's `fill`, which must not be set back in every frame.
#[derive(Component)]
struct Written<T: Component>(T);

fn keep_poured(wanted: &mut Liquid, [present, written]: [&Liquid; 2]) {
    wanted.fill = (wanted.fill + (present.fill - written.fill)).clamp(0.0, 1.0);
    if wanted.color == written.color {
        wanted.color = present.color;
    }
}

/// `keep` carries over what has happened to the component since it was written.
fn put<T: Component + Clone + PartialEq>(
    entity: &mut EntityWorldMut,
    materials: &[Box<dyn undula::AnyEffect>],
    playback: Playback,
    keep: fn(&mut T, [&T; 2]),
) {
    let Some(wanted) = materials.iter().find_map(|material| (material.as_ref() as &dyn Any).downcast_ref::<T>()) else {
        entity.remove::<(T, Written<T>)>();
        return;
    };
    let mut next = wanted.clone();
    match entity.get::<T>().zip(entity.get::<Written<T>>()).filter(|_| playback == Playback::Running) {
        Some((_, Written(written))) if written == wanted => return,
        Some((present, Written(written))) => keep(&mut next, [present, written]),
        None => {}
    }
    entity.insert((next, Written(wanted.clone())));
}
