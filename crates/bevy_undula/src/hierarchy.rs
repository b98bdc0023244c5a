//! Objects of many parts: an entity and its descendants.

use bevy::ecs::query::QueryFilter;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;
use undula::liquid::{Glass, Liquid};

use crate::{Effects, NoEffects};

#[derive(SystemParam)]
pub(crate) struct Hierarchy<'w, 's, F: QueryFilter + 'static = ()> {
    parents: Query<'w, 's, &'static ChildOf>,
    children: Query<'w, 's, &'static Children>,
    transforms: Query<'w, 's, &'static Transform, F>,
    globals: Query<'w, 's, &'static GlobalTransform>,
    visibilities: Query<'w, 's, &'static Visibility, F>,
}

impl<F: QueryFilter> Hierarchy<'_, '_, F> {
    /// The entity, then its parent, and so on.
    pub(crate) fn lineage(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(entity), |&entity| self.parents.get(entity).ok().map(ChildOf::parent))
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

    /// Where an entity will be once transforms are propagated; for one that the filter hides, where it was.
    pub(crate) fn world_from(&self, entity: Entity) -> Option<Affine3A> {
        let mut so_far = Affine3A::IDENTITY;
        for above in self.lineage(entity) {
            match self.transforms.get(above) {
                Ok(local) => so_far = local.compute_affine() * so_far,
                Err(_) => {
                    return self
                        .globals
                        .get(above)
                        .map(|global| global.affine() * so_far)
                        .ok()
                        .or((above != entity).then_some(so_far));
                }
            }
        }
        Some(so_far)
    }

    /// Multiplied out rather than divided back from the world, so it is exact far away and at zero scale.
    pub(crate) fn root_from(&self, entity: Entity, root: Entity) -> Affine3A {
        let below_root = self.lineage(entity).take_while(|&entity| entity != root);
        let locals = below_root.filter_map(|entity| self.transforms.get(entity).ok());
        locals.fold(Affine3A::IDENTITY, |so_far, parent| parent.compute_affine() * so_far)
    }
}

type IsOther = Or<(With<Effects>, With<NoEffects>)>;
type IsVessel = Or<(With<Liquid>, With<Glass>)>;

/// Which entity a mesh belongs to: the nearest at or above it with effects, liquid, glass or [`NoEffects`].
#[derive(SystemParam)]
pub(crate) struct Ownership<'w, 's, F: QueryFilter + 'static = ()> {
    pub(crate) hierarchy: Hierarchy<'w, 's, F>,
    vessels: Query<'w, 's, (), IsVessel>,
    others: Query<'w, 's, (), IsOther>,
}

impl<F: QueryFilter> Ownership<'_, '_, F> {
    pub(crate) fn is_vessel(&self, entity: Entity) -> bool {
        self.vessels.contains(entity)
    }

    fn is_border(&self, entity: Entity) -> bool {
        self.others.contains(entity) || self.is_vessel(entity)
    }

    pub(crate) fn nearest_border(&self, entity: Entity) -> Option<Entity> {
        self.hierarchy.lineage(entity).find(|&above| self.is_border(above))
    }

    /// The entities that have the same owner as `top`, at or below it.
    pub(crate) fn members(&self, top: Entity) -> Vec<Entity> {
        self.hierarchy.members(top, |entity| self.is_border(entity))
    }
}

/// On a mesh whose material a vessel has taken, until that is given back.
#[derive(Component, Default)]
pub(crate) struct InVessel;

type Regrouped = Or<(Changed<ChildOf>, Added<Effects>, Added<NoEffects>, Added<Liquid>, Added<Glass>)>;
type Redressed = Or<(Changed<Mesh3d>, Changed<MeshMaterial3d<StandardMaterial>>)>;

/// All that can change whom a mesh belongs to, or what it wears.
#[derive(SystemParam)]
pub(crate) struct Changes<'w, 's> {
    regrouped: Query<'w, 's, Entity, Regrouped>,
    redressed: Query<'w, 's, Entity, Redressed>,
    lost_effects: RemovedComponents<'w, 's, Effects>,
    lost_exemption: RemovedComponents<'w, 's, NoEffects>,
    lost_liquid: RemovedComponents<'w, 's, Liquid>,
    lost_glass: RemovedComponents<'w, 's, Glass>,
    lost_parent: RemovedComponents<'w, 's, ChildOf>,
    lost_mesh: RemovedComponents<'w, 's, Mesh3d>,
}

impl Changes<'_, '_> {
    /// The entities that may have changed so since the last call. Some may be gone.
    pub(crate) fn suspects(&mut self, ownership: &Ownership) -> Vec<Entity> {
        let lost_borders = self
            .lost_effects
            .read()
            .chain(self.lost_exemption.read())
            .chain(self.lost_liquid.read())
            .chain(self.lost_glass.read());
        let tops = self.regrouped.iter().chain(lost_borders).chain(self.lost_parent.read());
        tops.flat_map(|top| ownership.members(top)).chain(&self.redressed).chain(self.lost_mesh.read()).collect()
    }
}
