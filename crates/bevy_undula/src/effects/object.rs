//! What the plugin keeps for an object with effects, and for each of its meshes.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use bevy::math::Affine3A;
use bevy::prelude::*;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use undula::mesh::{Field, MaxEdge};
use undula::{Bounds, Instance, MeshReads, Placement, Stack};

use crate::binding::Deformation;
use crate::components::Effects;
use crate::jobs::Job;
use crate::meshes::{Detail, Geometry, MeshFacts, Prepared};
use crate::params::Slot;
use crate::problem::Reported;

/// On each entity that has [`Effects`].
#[derive(Component, Default)]
pub(crate) struct EffectObject {
    /// The [`structure`] that its parts were made for; `None` if that failed.
    pub(super) structure: Option<u64>,
    /// Sorted by their entities.
    pub(super) parts: SmallVec<Part, 1>,
    /// The objects around it, nearest first.
    pub(super) enclosing: SmallVec<Entity, 2>,
    /// At rest, with the objects inside it.
    pub(crate) bounds: Option<Bounds>,
    /// Its stack as it is drawn, if that has numbers past their limits.
    pub(super) clamped: Option<Box<Stack>>,
    /// What its meshes were last prepared for.
    pub(super) prepared_for: Option<Needs>,
    /// Only a top has these.
    pub(super) tree: Option<Box<Tree>>,
    /// Its numbers must be worked out again, though `Effects` has not changed.
    pub(super) is_outdated: bool,
    /// Nothing but an edit can change it, or a move if it `reads_transforms`.
    pub(super) is_idle: bool,
    pub(super) reads_transforms: bool,
    /// While its numbers are unusable, the last good ones stay on the GPU.
    pub(super) fault: Option<undula::Error>,
    pub(super) reported: Reported,
}

impl EffectObject {
    pub(crate) fn part(&self, entity: Entity) -> Option<&Part> {
        Some(&self.parts[self.index_of(entity)?])
    }

    pub(super) fn part_mut(&mut self, entity: Entity) -> Option<&mut Part> {
        let index = self.index_of(entity)?;
        Some(&mut self.parts[index])
    }

    fn index_of(&self, entity: Entity) -> Option<usize> {
        self.parts.binary_search_by_key(&entity, |part| part.entity).ok()
    }
}

/// What an object's meshes must be prepared for, as far as that changes with its numbers.
#[derive(Clone, PartialEq)]
pub(crate) struct Needs {
    /// In the object's space.
    pub(super) detail: Detail,
    /// Only kept if they hold shelter, which follows the object's tilt.
    pub(super) fields: Vec<Field>,
}

/// A top, with the objects inside it.
#[derive(Default)]
pub(super) struct Tree {
    /// Sorted. Some may have left since.
    pub(super) inner: Vec<Entity>,
    /// The preparation that is under way.
    pub(super) running: Option<Preparation>,
    /// The last one that has ended. It is kept, so that an equal object finds it.
    pub(super) done: Option<Job<Prepared>>,
    /// Its parts have changed since the last preparation was started.
    pub(super) needs_preparing: bool,
    /// The meshes that lost their effects when a preparation failed. One that arrives later may mend that.
    pub(super) released: Vec<Entity>,
}

/// A job, and the parts that its results are for.
pub(super) type Preparation = (Job<Prepared>, Vec<PartId>);

/// Tells a part from one that has replaced it on the same entity.
#[derive(Clone, Copy)]
pub(super) struct PartId {
    pub(super) root: Entity,
    pub(super) entity: Entity,
    pub(super) mesh: AssetId<Mesh>,
    pub(super) serial: u64,
    pub(super) program: u64,
    /// The address of the geometry that was made for it and that it is drawn with, if there is one.
    pub(super) settled: Option<usize>,
}

/// Beside an [`EffectObject`] whose movers follow entities.
#[derive(Component)]
pub(super) struct FollowsEntities;

/// One mesh of an object.
pub(crate) struct Part {
    pub(crate) entity: Entity,
    pub(crate) instance: Instance,
    pub(crate) placement: Placement,
    pub(super) is_skinned: bool,
    /// Whether it can move inside its object, as a whole.
    pub(super) is_rigid_part: bool,
    /// Whether it has a skin or morph targets.
    pub(super) is_posed: bool,
    /// Its box without effects, in its own space.
    pub(super) rest: Bounds,
    /// The box that the entity was last given.
    pub(super) culling_box: Option<Bounds>,
    /// Its box must be worked out again, though its numbers have not changed.
    pub(super) needs_bounds: bool,
    /// The box that it needs, if that one will not do; the inner `None` turns culling off.
    pub(super) new_bounds: Option<Option<Bounds>>,
    /// Its slot, and how many rows hold one frame's numbers. A server has none.
    pub(super) rows: Option<(Slot, usize)>,
    pub(super) upload: Upload,
    /// What is not needed in every frame.
    pub(crate) mesh: Box<PartMesh>,
}

pub(crate) struct PartMesh {
    pub(crate) id: AssetId<Mesh>,
    pub(crate) facts: Arc<MeshFacts>,
    /// The digest of the part's program.
    pub(crate) program: u64,
    /// Its box at rest, in its object's space.
    pub(super) bounds_in_object: Bounds,
    /// Where it lies when the object's parts are joined.
    pub(super) joining_pose: Affine3A,
    /// Its names in its object and in each one around that, if any effect chooses parts.
    pub(super) names: Option<Arc<[Vec<String>]>>,
    pub(super) reads: MeshReads,
    /// Whether it is the plugin's own, such as a liquid's body.
    pub(super) is_helper: bool,
    /// Counts it among the mesh's users.
    pub(super) user: Option<Arc<()>>,
    /// `None` if the game's mesh will do, or the copy is not ready.
    pub(crate) geometry: Option<Arc<Geometry>>,
    /// Whether `geometry` is the one that was made for this part.
    pub(crate) is_prepared: bool,
    /// What its entity has been given, or is to get. A server has none.
    pub(super) deformation: Option<Deformation>,
    pub(super) is_published: bool,
}

/// What a part's rows need in this frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Upload {
    /// There is no last frame, so it equals this one.
    First,
    /// It changed in the last frame, so that frame's rows must catch up.
    Settling,
    Nothing,
}

/// A digest of all that needs new parts when it changes.
pub(super) fn structure(effects: &Effects) -> u64 {
    let survey = effects.survey();
    let mut hasher = FxBuildHasher.build_hasher();
    (survey.shape(), survey.follows, effects.needs(), effects.max_edge == MaxEdge::Off).hash(&mut hasher);
    for map in &survey.maps {
        map.digest().hash(&mut hasher);
    }
    hasher.finish()
}
