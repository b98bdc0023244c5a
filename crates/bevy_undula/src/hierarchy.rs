//! Objects of many parts: an entity and its descendants.

use bevy::ecs::query::QueryFilter;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;

/// On a helper entity that shares the place of one of the game's, and is despawned with it.
///
/// It counts as a child here, but is not in the game's `Children`.
#[derive(Component)]
#[relationship(relationship_target = Attachments)]
pub(crate) struct AttachedTo(pub(crate) Entity);

#[derive(Component)]
#[relationship_target(relationship = AttachedTo, linked_spawn)]
pub(crate) struct Attachments(Vec<Entity>);

#[derive(SystemParam)]
pub(crate) struct Hierarchy<'w, 's, F: QueryFilter + 'static = ()> {
    parents: Query<'w, 's, AnyOf<(&'static ChildOf, &'static AttachedTo)>>,
    children: Query<'w, 's, &'static Children>,
    attachments: Query<'w, 's, &'static Attachments>,
    transforms: Query<'w, 's, &'static Transform, F>,
    globals: Query<'w, 's, &'static GlobalTransform>,
    visibilities: Query<'w, 's, &'static Visibility, F>,
}

impl<F: QueryFilter> Hierarchy<'_, '_, F> {
    pub(crate) fn parent(&self, entity: Entity) -> Option<Entity> {
        match self.parents.get(entity).ok()? {
            (Some(child_of), _) => Some(child_of.parent()),
            (None, attached_to) => attached_to.map(|attached_to| attached_to.0),
        }
    }

    /// The entity, then its parent, and so on.
    pub(crate) fn lineage(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(entity), |&entity| self.parent(entity))
    }

    /// What its inherited visibility, which is a frame old while binding, is about to be.
    pub(crate) fn is_shown(&self, entity: Entity) -> bool {
        let mut settings = self.lineage(entity).filter_map(|above| self.visibilities.get(above).ok());
        settings.find(|set| **set != Visibility::Inherited) != Some(&Visibility::Hidden)
    }

    /// `root` and its descendants, without those at or under an entity that `is_foreign`.
    pub(crate) fn members(&self, root: Entity, is_foreign: impl Fn(Entity) -> bool) -> Vec<Entity> {
        let mut members = vec![root];
        let mut next = 0;
        while let Some(&entity) = members.get(next) {
            members.extend(self.children.get(entity).into_iter().flatten().filter(|&&child| !is_foreign(child)));
            next += 1;
        }
        members
    }

    /// The helpers that are [`AttachedTo`] an entity.
    pub(crate) fn attachments(&self, entity: Entity) -> &[Entity] {
        self.attachments.get(entity).map_or(&[], |attachments| &attachments.0)
    }

    /// Where an entity will be once transforms are propagated; for one that the filter hides, where it was.
    pub(crate) fn world_from(&self, entity: Entity) -> Option<Affine3A> {
        let mut above_from_entity = Affine3A::IDENTITY;
        for above in self.lineage(entity) {
            if let Ok(local) = self.transforms.get(above) {
                above_from_entity = local.compute_affine() * above_from_entity;
            } else if let Ok(global) = self.globals.get(above) {
                return Some(global.affine() * above_from_entity);
            } else {
                return (above != entity).then_some(above_from_entity);
            }
        }
        Some(above_from_entity)
    }

    /// Multiplied out rather than divided back from the world, so it is exact far away and at zero scale.
    pub(crate) fn root_from(&self, entity: Entity, root: Entity) -> Affine3A {
        let below_root = self.lineage(entity).take_while(|&entity| entity != root);
        let locals = below_root.filter_map(|entity| self.transforms.get(entity).ok());
        locals.fold(Affine3A::IDENTITY, |so_far, parent| parent.compute_affine() * so_far)
    }
}

/// The entities that have gained or lost the component `C`.
#[derive(SystemParam)]
pub(crate) struct Toggled<'w, 's, C: Component> {
    added: Query<'w, 's, Entity, Added<C>>,
    removed: RemovedComponents<'w, 's, C>,
}

impl<C: Component> Toggled<'_, '_, C> {
    /// Those since the last call. Some may be gone.
    pub(crate) fn read(&mut self) -> impl Iterator<Item = Entity> {
        self.added.iter().chain(self.removed.read())
    }
}

/// The entities whose component `C` is new, edited or gone.
#[derive(SystemParam)]
pub(crate) struct Touched<'w, 's, C: Component> {
    changed: Query<'w, 's, Entity, Changed<C>>,
    removed: RemovedComponents<'w, 's, C>,
}

impl<C: Component> Touched<'_, '_, C> {
    /// Those since the last call. Some may be gone.
    pub(crate) fn read(&mut self) -> impl Iterator<Item = Entity> {
        self.changed.iter().chain(self.removed.read())
    }
}
