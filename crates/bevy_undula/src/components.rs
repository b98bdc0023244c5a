//! The components that say which meshes get effects.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use undula::mesh::MaxEdge;
use undula::{Bounds, Effect, Stack};

use crate::clock::EffectClock;
use crate::one_shot::OneShot;

/// Effects for this entity's mesh and for all meshes below it, such as those of a glTF scene.
///
/// It dereferences to a [`Stack`]. Editing a parameter costs no material change and no draw.
/// A descendant with effects of its own gets these after them.
#[derive(Component, Reflect, Clone, Debug, Default, Deref, DerefMut)]
#[reflect(Component, Default, Clone)]
#[component(map_entities)]
#[require(EffectClock, Transform)]
pub struct Effects {
    #[deref]
    stack: Stack,
    /// The object's box at rest, in its own space, which unset lengths follow. `None` measures the meshes.
    pub bounds: Option<Bounds>,
    /// How finely meshes are subdivided for these effects. The game's mesh assets stay as they are.
    pub max_edge: MaxEdge,
}

impl Effects {
    /// No effects yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// With one more effect, applied after the others.
    pub fn with(mut self, effect: impl Effect) -> Self {
        self.push(effect);
        self
    }

    /// With another [`max_edge`](Self::max_edge), such as [`MaxEdge::Off`].
    pub fn with_max_edge(self, max_edge: MaxEdge) -> Self {
        Effects { max_edge, ..self }
    }

    /// A bundle that plays the effects for `duration` seconds from its spawn, and then stands still.
    pub fn once(self, duration: f32) -> (Self, OneShot) {
        (self, OneShot::new(duration))
    }

    /// The same, but the entity is despawned at the end.
    pub fn once_then_despawn(self, duration: f32) -> (Self, OneShot) {
        (self, OneShot::new(duration).then_despawn())
    }
}

impl From<Stack> for Effects {
    fn from(stack: Stack) -> Self {
        Effects { stack, ..default() }
    }
}

/// Movers keep following the same entities when a world is loaded or a hierarchy is cloned.
impl MapEntities for Effects {
    fn map_entities<E: EntityMapper>(&mut self, mapper: &mut E) {
        self.stack.for_each_mover(|mover| {
            if let Some(entity) = mover.follows.and_then(Entity::try_from_bits) {
                mover.follows = Some(mapper.get_mapped(entity).to_bits());
            }
        });
    }
}

/// Keeps this entity and its descendants out of its ancestors' [`Effects`], liquid and glass.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default)]
pub struct NoEffects;

/// Keeps this entity's mesh out of all mirrors, and with it any liquid that it holds.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default)]
pub struct NotReflected;

/// What an entity is to the movers that follow it, instead of a ball: a mirror is a plane.
#[derive(Component, Default)]
pub(crate) struct OwnMover(pub(crate) Option<undula::param::Mover>);

/// Asks effects for a mesh entity's box at rest, and for a tight one that they keep it in. Both are in its own space.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct DrawnBounds(pub(crate) Option<[undula::Bounds; 2]>);
