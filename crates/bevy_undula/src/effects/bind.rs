//! Gives each pending mesh entity its part in its object, or takes that away.

use std::sync::Arc;

use bevy::ecs::archetype::Archetypes;
use bevy::ecs::component::{ComponentId, Components};
use bevy::ecs::entity::{Entities, EntityHashMap, EntityHashSet};
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use smallvec::SmallVec;
use undula::mirror::Reflective;
use undula::{Blending, Kind, Params, Stack};

use super::changes::PendingMeshes;
use super::object::{EffectObject, Part};
use super::parts::{Nesting, PartFinder};
use super::prepare::PendingTops;
use super::source::{EffectSource, LostPart, LostParts, release};
use crate::binding::{Deformation, Follows, MaterialNeeds, StackShaders};
use crate::compat::materials::meshlet_component;
use crate::meshes::{MeshFacts, from_aabb};
use crate::params::ParamBuffer;
use crate::problem::{Blocked, Cause, Reporter};

pub(super) fn has_work(pending: Res<PendingMeshes>, lost: Res<LostParts>) -> bool {
    !pending.is_empty() || !lost.is_empty()
}

type GameComponents = (&'static Mesh3d, Option<&'static MeshMaterial3d<StandardMaterial>>);

#[derive(SystemParam)]
pub(super) struct Binder<'w, 's> {
    finder: PartFinder<'w, 's>,
    objects: Query<'w, 's, (Entity, &'static mut EffectObject)>,
    sources: Query<'w, 's, &'static EffectSource>,
    game: Query<'w, 's, GameComponents>,
    helpers: Query<'w, 's, &'static Follows>,
    gpu: Option<Gpu<'w>>,
    meshlets: Meshlets<'w>,
    tops: ResMut<'w, PendingTops>,
    reporter: Reporter<'w, 's>,
    commands: Commands<'w, 's>,
}

/// What only an app that renders has.
#[derive(SystemParam)]
struct Gpu<'w> {
    params: ResMut<'w, ParamBuffer>,
    stack_shaders: ResMut<'w, StackShaders>,
    shaders: ResMut<'w, Assets<Shader>>,
}

/// How each object's parts change.
#[derive(Default)]
struct Edit {
    added: SmallVec<Part, 1>,
    removed: Vec<Entity>,
}

pub(super) fn bind(mut binder: Binder, mut pending: ResMut<PendingMeshes>, mut lost: ResMut<LostParts>) {
    let mut edits = EntityHashMap::<Edit>::new();
    for LostPart { entity, root, top } in lost.drain(..) {
        edits.entry(root).or_default().removed.push(entity);
        binder.tops.insert(top);
    }
    let mut entities: Vec<Entity> = pending.drain().collect();
    entities.sort_unstable();
    let meshlet = binder.meshlets.component();
    for entity in entities {
        let nesting = binder.finder.nesting(entity);
        let made = match nesting.first() {
            None => Ok(None),
            Some(_) if binder.meshlets.has(entity, meshlet) => {
                let cause =
                    "effects cannot reach Bevy's meshlet renderer; use a Mesh3d, or add NoEffects to leave it out";
                Err(Blocked::By(entity, Cause::Unsupported(cause)))
            }
            Some(_) => binder.make_part(entity, &nesting),
        };
        let part = match made {
            Ok(part) => part,
            Err(Blocked::Loading) => {
                pending.insert(entity);
                binder.reporter.note_loading();
                continue;
            }
            Err(Blocked::By(culprit, cause)) => {
                binder.report(culprit, cause, &nesting);
                None
            }
        };
        binder.replace_part(entity, &nesting, part, &mut edits);
    }
    binder.apply(edits);
}

impl Binder<'_, '_> {
    fn make_part(&mut self, entity: Entity, nesting: &Nesting) -> Result<Option<Part>, Blocked> {
        if !self.game.contains(entity) {
            return Ok(None);
        }
        let stacks = nesting.iter().map(|&root| self.finder.stack(root)).collect::<Result<SmallVec<_, 2>, _>>()?;
        let stacks: SmallVec<&Stack, 2> = stacks.iter().map(AsRef::as_ref).collect();
        let Some(mut part) = self.finder.part(entity, nesting, &stacks)? else { return Ok(None) };
        let mut owners = self.helpers.get(entity).into_iter().flat_map(|follows| &follows.owners);
        if part.instance.program().deforms() && owners.any(|&owner| self.finder.poses.is_skinned(owner)) {
            return Err(Blocked::By(nesting[0], Cause::EffectsOnVessel));
        }
        part.mesh.user = Some(part.mesh.facts.user.clone());
        if let Some(gpu) = &mut self.gpu {
            gpu.equip(&mut part, &stacks).map_err(|cause| Blocked::By(nesting[0], cause))?;
        }
        Ok(Some(part))
    }

    fn report(&mut self, culprit: Entity, cause: Cause, nesting: &Nesting) {
        let owner = if nesting.contains(&culprit) { culprit } else { nesting[0] };
        if let Ok((_, mut object)) = self.objects.get_mut(owner) {
            // Any edit may mend it, so each makes it try again.
            object.structure = None;
            self.reporter.report(culprit, cause, &mut object.reported);
        }
    }

    fn replace_part(&mut self, entity: Entity, nesting: &Nesting, part: Option<Part>, edits: &mut EntityHashMap<Edit>) {
        let earlier = self.sources.get(entity).ok();
        if let Some(earlier) = earlier {
            edits.entry(earlier.root).or_default().removed.push(entity);
            self.tops.insert(earlier.top);
        }
        let (Some(mut part), Ok((mesh, material))) = (part, self.game.get(entity)) else {
            if earlier.is_some() {
                self.commands.entity(entity).queue_silenced(release);
            }
            return;
        };
        let root = nesting[0];
        let top = nesting[nesting.len() - 1];
        if let Some(earlier) = earlier {
            part.rest = earlier.rest_aabb.map_or(part.rest, from_aabb);
            let old = self.objects.get(earlier.root).ok().and_then(|(_, object)| object.part(entity));
            // It may serve until the new one is ready, or even for good.
            let old = old.filter(|old| Arc::ptr_eq(&old.mesh.facts, &part.mesh.facts));
            part.mesh.geometry = old.and_then(|old| old.mesh.geometry.clone());
        }
        let source = EffectSource {
            root,
            top,
            mesh: mesh.0.clone(),
            material: material.map(|material| material.0.clone()).unwrap_or_default(),
            rest_aabb: earlier.and_then(|earlier| earlier.rest_aabb),
            written_aabb: earlier.and_then(|earlier| earlier.written_aabb),
            stopped_culling: earlier.is_some_and(|earlier| earlier.stopped_culling),
        };
        self.commands.entity(entity).try_insert(source);
        edits.entry(root).or_default().added.push(part);
        self.tops.insert(top);

        if let Ok((_, mut object)) = self.objects.get_mut(root) {
            object.enclosing = nesting[1..].into();
        }
        if let (true, Ok((_, mut top))) = (root != top, self.objects.get_mut(top)) {
            top.tree.get_or_insert_default().inner.push(root);
        }
    }

    fn apply(&mut self, edits: EntityHashMap<Edit>) {
        let mut touched: Vec<Arc<MeshFacts>> = Vec::new();
        for (root, Edit { added, mut removed }) in edits {
            let Ok((_, mut object)) = self.objects.get_mut(root) else { continue };
            if !removed.is_empty() {
                removed.sort_unstable();
                object.parts.retain(|part| removed.binary_search(&part.entity).is_err());
            }
            touched.extend(added.iter().map(|part| part.mesh.facts.clone()));
            object.is_idle &= added.is_empty();
            insert_sorted(&mut object.parts, added);
        }

        // The more objects share a mesh, the less each may subdivide it.
        let recounted: HashSet<u64> =
            touched.iter().filter(|facts| facts.recount()).map(|facts| facts.serial).collect();
        if recounted.is_empty() {
            return;
        }
        let mut tops = EntityHashSet::new();
        for (root, object) in &self.objects {
            let is_subdivided = object.prepared_for.as_ref().is_some_and(|needs| needs.detail.automatic.is_finite());
            if is_subdivided && object.parts.iter().any(|part| recounted.contains(&part.mesh.facts.serial)) {
                tops.insert(object.enclosing.last().copied().unwrap_or(root));
            }
        }
        self.tops.extend(tops);
    }
}

fn insert_sorted(parts: &mut SmallVec<Part, 1>, added: SmallVec<Part, 1>) {
    // Parts are large, so moving the later ones along beats sorting for a few.
    const FEW: usize = 4;
    if added.len() > FEW {
        parts.extend(added);
        parts.sort_by_cached_key(|part| part.entity);
        return;
    }
    for part in added {
        let place = parts.partition_point(|other| other.entity < part.entity);
        parts.insert(place, part);
    }
}

impl Gpu<'_> {
    /// Gives a part its shader, its slot and its maps.
    fn equip(&mut self, part: &mut Part, stacks: &[&Stack]) -> Result<(), Cause> {
        let stack = self.stack_shaders.get(part.mesh.program, part.instance.program(), &mut self.shaders)?;
        let slot = self.params.claim(stack.slot_rows());
        let mut maps = Vec::new();
        if !stack.wgsl.maps.is_empty() {
            let all: Vec<_> = stacks.iter().flat_map(|stack| stack.survey().maps).collect();
            for &index in &stack.wgsl.maps {
                maps.push(self.params.map(all[index].pixels().ok_or(Cause::MapUnreadable)?)?);
            }
            self.params.write_words(&slot, stack.first_map_row(), maps.iter().map(|map| map.first_row()));
        }
        part.rows = Some((slot.clone(), stack.wgsl.rows));
        part.mesh.deformation =
            Some(Deformation { stack, needs: material_needs(part, stacks), geometry: None, slot, _maps: maps });
        Ok(())
    }
}

fn material_needs(part: &Part, stacks: &[&Stack]) -> MaterialNeeds {
    let mut all = MaterialNeeds::default();
    for (depth, &stack) in stacks.iter().enumerate() {
        let on_part = part.mesh.names.as_ref().map(|names| stack.on_part(&names[depth]));
        let stack = on_part.as_ref().unwrap_or(stack);
        let needs = stack.needs();
        all.two_sided |= needs.two_sided;
        all.water = all.water.max(needs.water);
        all.blends |= needs.blending == Blending::Always
            || (needs.blending == Blending::WithVertexAlpha && part.mesh.facts.has_vertex_alpha);
        for info in stack.effects.iter().map(|effect| effect.info()) {
            // Only a mirror's own shader reads where it reflects.
            all.color |= info.kind == Kind::Color && info.name != Reflective::describe().name;
        }
    }
    all
}

/// Finds the entities that Bevy draws as meshlets, whether or not the plugin was built with that feature.
#[derive(SystemParam)]
struct Meshlets<'w> {
    registry: Res<'w, AppTypeRegistry>,
    components: &'w Components,
    archetypes: &'w Archetypes,
    entities: &'w Entities,
}

impl Meshlets<'_> {
    fn component(&self) -> Option<ComponentId> {
        self.components.get_id(meshlet_component(&self.registry.read())?)
    }

    fn has(&self, entity: Entity, component: Option<ComponentId>) -> bool {
        let Some(component) = component else { return false };
        self.entities
            .get_spawned(entity)
            .is_ok_and(|location| self.archetypes[location.archetype_id].contains(component))
    }
}
