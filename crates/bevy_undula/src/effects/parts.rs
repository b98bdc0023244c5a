//! Works out which objects act on a mesh entity, and makes its [`Part`]. Binding and queries both do that.

use std::borrow::Cow;
use std::sync::Arc;

use bevy::ecs::query::QueryFilter;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use smallvec::SmallVec;
use undula::{Bounds, Instance, Mount, Placement, Stack};

use super::object::{Part, PartMesh, Upload};
use super::poses::Poses;
use super::programs::Programs;
use crate::components::{Effects, NoEffects};
use crate::hierarchy::{AttachedTo, Hierarchy};
use crate::limits::stack_within_limits;
use crate::maps::MapReader;
use crate::meshes::FactsCache;
use crate::part_names::NameFinder;
use crate::problem::{Blocked, Cause};

/// The objects that act on a mesh: its own first, and the top last.
pub(crate) type Nesting = SmallVec<Entity, 2>;

#[derive(SystemParam)]
pub(crate) struct PartFinder<'w, 's, F: QueryFilter + 'static = ()> {
    pub(crate) hierarchy: Hierarchy<'w, 's, F>,
    pub(crate) poses: Poses<'w, 's>,
    pub(crate) effects: Query<'w, 's, &'static Effects, F>,
    pub(crate) meshes: Res<'w, Assets<Mesh>>,
    mesh_entities: Query<'w, 's, (&'static Mesh3d, Has<AttachedTo>)>,
    exempt: Query<'w, 's, (), With<NoEffects>>,
    names: NameFinder<'w, 's>,
    maps: MapReader<'w>,
    facts: Res<'w, FactsCache>,
    pub(crate) programs: Res<'w, Programs>,
    server: Res<'w, AssetServer>,
}

impl<F: QueryFilter> PartFinder<'_, '_, F> {
    /// Empty if no effects act on the entity. An empty stack counts as none.
    pub(crate) fn nesting(&self, entity: Entity) -> Nesting {
        let mut nesting = Nesting::new();
        for above in self.hierarchy.lineage(entity) {
            if self.effects.get(above).is_ok_and(|effects| !effects.effects.is_empty()) {
                nesting.push(above);
            }
            if self.exempt.contains(above) {
                break;
            }
        }
        nesting
    }

    pub(crate) fn has_mesh(&self, entity: Entity) -> bool {
        self.mesh_entities.contains(entity)
    }

    /// `root` and the descendants that its effects would reach.
    pub(crate) fn members(&self, root: Entity) -> Vec<Entity> {
        self.hierarchy.members(root, |entity| self.exempt.contains(entity))
    }

    /// An object's stack as it is drawn, with its maps read.
    pub(crate) fn stack(&self, root: Entity) -> Result<Cow<'_, Stack>, Blocked> {
        let Ok(effects) = self.effects.get(root) else { return Ok(Cow::Owned(Stack::new())) };
        self.maps.read_all(&effects.survey().maps, root)?;
        let fault = |error: undula::Error| Blocked::By(root, error.into());
        let stack = stack_within_limits(effects).map_err(fault)?;
        stack.check_together().map_err(fault)?;
        Ok(stack)
    }

    /// The part for `entity` under the objects of `nesting`, which have these `stacks`. Its instance has no numbers yet.
    ///
    /// `None` for an entity with nothing to draw.
    pub(crate) fn part(&self, entity: Entity, nesting: &[Entity], stacks: &[&Stack]) -> Result<Option<Part>, Blocked> {
        let Ok((mesh, is_helper)) = self.mesh_entities.get(entity) else { return Ok(None) };
        let fault = |cause: Cause| Blocked::By(entity, cause);
        let asset = self.meshes.get(mesh).ok_or_else(|| Blocked::missing(&self.server, entity, mesh.id()))?;
        let facts = self.facts.get(mesh.id(), asset).map_err(fault)?;
        if facts.is_empty {
            return Ok(None);
        }

        let root = nesting[0];
        let is_skinned = self.poses.is_skinned(entity);
        // A helper lies just where the entity that it is attached to does.
        let placed = if is_helper { self.hierarchy.parent(entity).unwrap_or(entity) } else { entity };
        let mount = if is_skinned {
            Mount::Skinned
        } else if placed == root {
            Mount::Whole
        } else {
            Mount::Part
        };
        let (program, digest) = self.programs.get(stacks[0], &stacks[1..], mount);
        let names_in = |&object: &Entity| self.names.names(entity, object);
        let names: Option<Arc<[Vec<String>]>> = program.selects_parts().then(|| nesting.iter().map(names_in).collect());
        let reads = program.mesh_reads(names.as_deref().unwrap_or_default());
        if !is_helper {
            reads.check(!facts.lacks_uvs, !facts.lacks_colors).map_err(|error| fault(error.into()))?;
        }
        if program.reads_surface() && !facts.is_readable {
            return Err(fault(Cause::MeshUnreadable));
        }

        let rigid_pose = self.hierarchy.root_from(entity, root);
        let joining_pose = if is_skinned { self.poses.joining_pose(entity, root, &program) } else { rigid_pose };
        let bounds_in_object = facts.bounds.transformed(self.poses.bind_pose(entity, root).unwrap_or(rigid_pose));
        let rest = facts.bounds;
        let mesh = PartMesh {
            id: mesh.id(),
            facts,
            program: digest,
            bounds_in_object,
            joining_pose,
            names,
            reads,
            is_helper,
            user: None,
            geometry: None,
            is_prepared: false,
            deformation: None,
            is_published: false,
        };
        Ok(Some(Part {
            entity,
            instance: Instance::new(program),
            placement: Placement { object_from_mesh: joining_pose, ..default() },
            is_skinned,
            is_rigid_part: mount == Mount::Part,
            is_posed: is_skinned || !mesh.facts.morph_reach.is_empty(),
            rest,
            culling_box: None,
            needs_bounds: true,
            new_bounds: None,
            rows: None,
            upload: Upload::First,
            mesh: Box::new(mesh),
        }))
    }

    /// The box at rest around the meshes at and below `root`, for an object that has not been bound.
    pub(crate) fn measure(&self, root: Entity) -> Bounds {
        let in_object = |entity: Entity| {
            let (mesh, _) = self.mesh_entities.get(entity).ok()?;
            let facts = self.facts.get(mesh.id(), self.meshes.get(mesh)?).ok().filter(|facts| !facts.is_empty)?;
            let pose = self.poses.bind_pose(entity, root).unwrap_or_else(|| self.hierarchy.root_from(entity, root));
            Some(facts.bounds.transformed(pose))
        };
        Bounds::of_all(self.members(root).into_iter().filter_map(in_object))
    }
}
