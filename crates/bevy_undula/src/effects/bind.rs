//! Gives each mesh of a stale object its program, mesh, material and rows.
//!
//! All that can fail or wait comes first, so an object is bound whole or left as it is.

use std::hash::BuildHasher;
use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::mesh::MeshTag;
use bevy::prelude::*;
use undula::{Blending, Bounds, Instance, Placement};

use super::bounds::Poses;
use super::rig::{EffectSource, Follows, Part, Rig, Upload, release, structure};
use super::stale::Stale;
use super::{Effects, Programs};
use crate::hierarchy::{InVessel, Ownership};
use crate::meshes::{FactsCache, MeshFacts, Prepared, Request, from_aabb};
use crate::part_names::NameFinder;
use crate::problem::{Blocked, Reporter};
use crate::render::{Compiled, EffectMaterial, EffectMaterials, EffectShaders, Recipe, Rehearsals, Rows};
use crate::{Cause, maps};

type Dress = (&'static Mesh3d, Option<&'static MeshMaterial3d<StandardMaterial>>, Option<&'static MeshTag>);

#[derive(SystemParam)]
pub(super) struct Binder<'w, 's> {
    ownership: Ownership<'w, 's>,
    poses: Poses<'w, 's>,
    names: NameFinder<'w, 's>,
    dressed: Query<'w, 's, Dress>,
    in_vessel: Query<'w, 's, (), With<InVessel>>,
    sources: Query<'w, 's, &'static EffectSource>,
    meshes: ResMut<'w, Assets<Mesh>>,
    shaders: ResMut<'w, Assets<Shader>>,
    materials: EffectMaterials<'w>,
    facts: Res<'w, FactsCache>,
    programs: Res<'w, Programs>,
    compiled: ResMut<'w, EffectShaders>,
    prepared: ResMut<'w, Prepared>,
    rows: ResMut<'w, Rows>,
    rehearsals: Rehearsals<'w, 's>,
    reporter: Reporter<'w, 's>,
    commands: Commands<'w, 's>,
}

/// A mesh entity, with all that it needs loaded.
struct Found {
    entity: Entity,
    source: EffectSource,
    facts: Arc<MeshFacts>,
    compiled: Arc<Compiled>,
    instance: Instance,
    /// Empty unless an effect is limited to some parts.
    names: Vec<String>,
    is_skinned: bool,
    object_from_mesh: Affine3A,
}

type Planned = (Found, Handle<Mesh>, Handle<EffectMaterial>);

pub(super) fn bind(
    mut binder: Binder,
    mut stale: ResMut<Stale>,
    mut roots: Query<(Option<&Effects>, Option<&mut Rig>)>,
) {
    let mut order: Vec<Entity> = stale.drain().collect();
    order.sort_unstable();
    for root in order {
        let Ok((effects, old)) = roots.get_mut(root) else { continue };
        let mut rig = Rig { reported: old.as_ref().map(|old| old.reported.clone()).unwrap_or_default(), ..default() };
        let plan = match effects {
            Some(effects) if !effects.effects.is_empty() && !binder.ownership.is_vessel(root) => {
                binder.plan(root, effects, &mut rig)
            }
            _ => {
                rig.structure = effects.map(structure);
                Ok(Vec::new())
            }
        };
        let planned = match plan {
            Ok(planned) => planned,
            Err(Blocked::Loading) => {
                stale.insert(root);
                binder.reporter.note_loading();
                continue;
            }
            Err(Blocked::By(entity, cause)) => {
                binder.reporter.report(entity, cause, &mut rig.reported);
                Vec::new()
            }
        };
        let kept: bevy::ecs::entity::EntityHashSet = planned.iter().map(|(found, ..)| found.entity).collect();
        for part in old.iter().flat_map(|old| &old.parts).filter(|part| !kept.contains(&part.entity)) {
            if let Ok(mut entity) = binder.commands.get_entity(part.entity) {
                entity.queue_silenced(move |entity: EntityWorldMut| {
                    // Another object may have taken it over in this frame.
                    if entity.get::<EffectSource>().is_some_and(|source| source.root == root) {
                        release(entity);
                    }
                });
            }
        }
        rig.parts = planned.into_iter().map(|planned| binder.dress(planned)).collect();
        let mut root = binder.commands.entity(root);
        match effects.map(|effects| effects.survey().follows) {
            Some(true) => root.insert((rig, Follows)),
            Some(false) => root.insert(rig).remove::<Follows>(),
            None => root.remove::<(Rig, Follows)>(),
        };
    }
}

impl Binder<'_, '_> {
    fn plan(&mut self, root: Entity, effects: &Effects, rig: &mut Rig) -> Result<Vec<Planned>, Blocked> {
        let survey = effects.survey();
        let pixels = survey.maps.iter().map(|map| maps::pixels(map, root, &self.materials.images, &self.reporter));
        let pixels = pixels.collect::<Result<Vec<_>, _>>()?;
        let mut found = Vec::new();
        for entity in self.ownership.members(root) {
            match self.find(entity, root, effects) {
                // One mesh with a material of its own is no reason to leave the rest bare.
                Err(Blocked::By(_, cause @ Cause::NoStandardMaterial)) => {
                    self.reporter.report(entity, cause, &mut rig.reported)
                }
                result => found.extend(result?),
            }
        }
        let drawn = self.drawn_meshes(root, &found)?;

        let rest = |part: &Found| self.poses.bind_pose(part.entity, root).unwrap_or(part.object_from_mesh);
        rig.bounds = Some(Bounds::of_all(found.iter().map(|part| part.facts.bounds.transformed(rest(part)))));
        rig.fields = found.first().map(|part| part.instance.fields()).unwrap_or_default();
        let mut planned = Vec::new();
        for (part, mesh) in found.into_iter().zip(drawn) {
            let is_limited = part.compiled.program.selects_parts();
            let needs = if is_limited { effects.on_part(&part.names).needs() } else { effects.needs() };
            let blends = needs.blending == Blending::Always
                || (needs.blending == Blending::WithVertexAlpha && part.facts.has_vertex_alpha);
            let recipe = Recipe::new(&part.compiled, needs.two_sided, blends);
            let maps: Vec<_> = part.compiled.wgsl.maps.iter().map(|&map| pixels[map]).collect();
            let material =
                self.materials.get(part.source.material.id(), recipe, &maps, &self.rows).ok_or(Blocked::Loading)?;
            planned.push((part, mesh, material));
        }
        let mut is_ready = true;
        for (part, mesh, material) in &planned {
            let kind = rustc_hash::FxBuildHasher.hash_one((
                self.materials.kind(material),
                part.facts.layout,
                self.meshes.get(mesh).and_then(|mesh| Some(mesh.try_attributes().ok()?.count())),
            ));
            is_ready &= self.rehearsals.is_ready(part.entity, kind, mesh, material);
        }
        if !is_ready {
            return Err(Blocked::Loading);
        }
        (rig.structure, rig.dirty) = (Some(structure(effects)), true);
        Ok(planned)
    }

    /// `None` for an entity with nothing to draw.
    fn find(&mut self, entity: Entity, root: Entity, effects: &Effects) -> Result<Option<Found>, Blocked> {
        let Ok((mesh, material, tag)) = self.dressed.get(entity) else { return Ok(None) };
        if self.in_vessel.contains(entity) {
            return Err(Blocked::Loading);
        }
        let fault = |cause: Cause| Blocked::By(entity, cause);
        let earlier = self.sources.get(entity).ok();
        let mesh = earlier.map_or(&mesh.0, |earlier| earlier.own_mesh(mesh)).clone();
        let material = material.map(|material| &material.0).or(earlier.map(|earlier| &earlier.material));
        let material = material.ok_or(fault(Cause::NoStandardMaterial))?.clone();
        if !self.materials.sources.contains(&material) {
            return Err(self.reporter.missing(entity, &material));
        }
        let asset = self.meshes.get(&mesh).ok_or_else(|| self.reporter.missing(entity, &mesh))?;
        let facts = self.facts.get(mesh.id(), asset).map_err(fault)?;
        if facts.is_empty {
            return Ok(None);
        }

        let is_skinned = self.poses.is_skinned(entity);
        let mount = self.poses.mount(entity, root);
        let compiled = self
            .compiled
            .get(self.programs.get(effects, mount), mount, &mut self.shaders)
            .map_err(|cause| Blocked::By(root, cause))?;
        let names = if compiled.program.selects_parts() { self.names.names(entity, root) } else { Vec::new() };
        let checked = compiled.program.check_part(&names, !facts.lacks_uvs, !facts.lacks_colors);
        checked.map_err(|error| fault(error.into()))?;
        let mut instance = Instance::new(compiled.program.clone());
        let world_from_object = self.poses.world_from(root).filter(Affine3A::is_finite).unwrap_or_default();
        instance
            .update(effects, &Placement { world_from_object, ..default() })
            .map_err(|error| Blocked::By(root, error.into()))?;
        let object_from_mesh = match is_skinned {
            true => self.poses.joining_pose(entity, root, &compiled.program),
            false => self.ownership.hierarchy.root_from(entity, root),
        };
        let source = match earlier {
            Some(earlier) => EffectSource { root, mesh, material, ..earlier.clone() },
            None => {
                if tag.is_some() {
                    warn_once!("{entity}: effects use the MeshTag; the entity's own comes back when they are removed");
                }
                let (drawn_mesh, tag) = (mesh.id(), tag.cloned());
                EffectSource {
                    root,
                    mesh,
                    material,
                    drawn_mesh,
                    tag,
                    rest_aabb: None,
                    written_aabb: None,
                    stopped_culling: false,
                }
            }
        };
        Ok(Some(Found { entity, source, facts, compiled, instance, names, is_skinned, object_from_mesh }))
    }

    /// The user's own meshes where they will do, else prepared copies.
    fn drawn_meshes(&mut self, root: Entity, found: &[Found]) -> Result<Vec<Handle<Mesh>>, Blocked> {
        let mut prepare = |parts: &[Found], fields: Option<&[_]>| {
            let requests: Vec<_> = parts
                .iter()
                .map(|part| {
                    // Where a lone mesh lies matters only to its shelter, and equal meshes should share their copies.
                    let is_anywhere = parts.len() == 1 && !part.compiled.program.reads_exposure();
                    Request {
                        mesh: part.source.mesh.id(),
                        object_from_mesh: if is_anywhere { Affine3A::IDENTITY } else { part.object_from_mesh },
                        masks_by_colors: part.compiled.program.masks_by_colors(&part.names),
                    }
                })
                .collect();
            self.prepared
                .get(&requests, fields, &mut self.meshes)
                .map_err(|(i, cause)| Blocked::By(parts[i].entity, cause))
        };
        if let Some(first) = found.first().filter(|first| first.compiled.program.reads_surface()) {
            let names: Vec<Vec<String>> = found.iter().map(|part| part.names.clone()).collect();
            let fields = first.instance.fields_for(&names).map_err(|error| Blocked::By(root, error.into()))?;
            return prepare(found, Some(&fields));
        }
        let own_or_copy = |part: &Found| {
            if part.facts.lacks_normals {
                Ok(prepare(std::slice::from_ref(part), None)?.remove(0))
            } else {
                Ok(part.source.mesh.clone())
            }
        };
        found.iter().map(own_or_copy).collect()
    }

    fn dress(&mut self, (found, mesh, material): Planned) -> Part {
        let Found { entity, mut source, facts, compiled, instance, is_skinned, object_from_mesh, .. } = found;
        let slot = self.rows.claim(2 * compiled.wgsl.rows);
        source.drawn_mesh = mesh.id();
        let rest = source.rest_aabb.map_or(facts.bounds, from_aabb);
        let dress = (source, Mesh3d(mesh), MeshMaterial3d(material), slot.tag());
        self.commands.entity(entity).remove::<MeshMaterial3d<StandardMaterial>>().insert(dress);
        let placement = Placement { object_from_mesh, ..default() };
        Part {
            entity,
            instance,
            placement,
            facts,
            is_skinned,
            rest,
            culling_box: None,
            new_bounds: None,
            slot,
            upload: Upload::First,
        }
    }
}
