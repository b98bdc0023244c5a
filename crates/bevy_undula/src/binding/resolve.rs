//! Decides what each entity with a [`Deformation`] or an [`Appearance`] is drawn with.
//!
//! Until that is ready, the entity is drawn as it was.

use std::hash::BuildHasher;
use std::sync::Arc;

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::mesh::MeshTag;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::pbr::Lightmap;
use bevy::pbr::wireframe::Mesh3dWireframe;
use bevy::prelude::*;
use rustc_hash::FxBuildHasher;

use super::derived::{self, DerivedMaterial, DerivedMaterials, Source, Wanted};
use super::material_types::{HasRequest, MaterialTypes, any_material_name};
use super::requests::{Appearance, Deformation, PendingDraws};
use super::warmup;
use crate::compat::instances::{InstanceOverride, OverrideChanges, extract_again};
use crate::hierarchy::AttachedTo;
use crate::jobs::Job;
use crate::meshes::{FactsCache, Geometry, Preparations, Prepared, Request};
use crate::params::{ParamBuffer, Slot};
use crate::problem::{self, Blocked, Cause, Loading, Reported};
use crate::schedule::BindSteps;

pub(super) fn plugin(app: &mut App) {
    let resolve = resolve_pending.run_if(|pending: Res<PendingDraws>| !pending.is_empty());
    app.init_resource::<PendingDraws>()
        .init_resource::<DerivedMaterials>()
        .register_required_components::<Deformation, Drawn>()
        .register_required_components::<Appearance, Drawn>()
        .add_systems(PostUpdate, (note_changes, resolve).chain().in_set(BindSteps::Resolve).after(warmup::finish));
}

/// What an entity is drawn with now. It holds on to all that the draw reads.
#[derive(Component, Default)]
#[component(storage = "SparseSet", on_remove = give_back)]
pub(crate) struct Drawn {
    /// `None` while it is drawn as the game made it.
    draw: Option<Draw>,
    /// The copy of its mesh with normals, for an appearance that needs them.
    normals: Option<Job<Prepared>>,
    reported: Reported,
}

struct Draw {
    instance: InstanceOverride,
    material: Option<Arc<DerivedMaterial>>,
    geometry: Option<Arc<Geometry>>,
    deformation: Option<Deformation>,
    _appearance: Option<Appearance>,
    /// The row that names both of those slots.
    _slots: Option<Slot>,
}

impl Drawn {
    /// Whether effects act on it.
    #[cfg(feature = "picking")]
    pub(crate) fn deformation(&self) -> Option<&Deformation> {
        self.draw.as_ref()?.deformation.as_ref()
    }
}

fn give_back(mut world: DeferredWorld, context: HookContext) {
    world.resource_mut::<OverrideChanges>().push(context.entity, None);
}

type AffectsDraw = Or<(Added<MeshTag>, Added<Lightmap>, Added<Mesh3dWireframe>, Added<SkinnedMesh>)>;

fn note_changes(changed: Query<Entity, (AffectsDraw, HasRequest)>, mut pending: ResMut<PendingDraws>) {
    pending.extend(&changed);
}

fn resolve_pending(world: &mut World) {
    let mut entities: Vec<Entity> = world.resource_mut::<PendingDraws>().drain().collect();
    entities.sort_unstable();
    for entity in entities {
        let Ok(mut found) = world.get_entity_mut(entity) else { continue };
        if !found.contains::<Deformation>() && !found.contains::<Appearance>() {
            extract_again(found.remove::<Drawn>());
            continue;
        }
        let draw = match plan(world, entity) {
            Ok(draw) => {
                check_wireframe(world, entity, &draw);
                Some(draw)
            }
            Err(Blocked::Loading) => {
                world.resource_mut::<PendingDraws>().insert(entity);
                world.resource_mut::<Loading>().this_frame = true;
                continue;
            }
            Err(Blocked::By(at_fault, cause)) => {
                report(world, if world.get::<Drawn>(at_fault).is_some() { at_fault } else { entity }, cause);
                None
            }
        };
        world.resource_mut::<OverrideChanges>().push(entity, draw.as_ref().map(|draw| draw.instance));
        let mut found = world.entity_mut(entity);
        extract_again(&mut found);
        if let Some(mut drawn) = found.get_mut::<Drawn>() {
            drawn.draw = draw;
        }
    }
}

fn report(world: &mut World, entity: Entity, cause: Cause) {
    let name = world.get::<Name>(entity).cloned();
    let Some(mut drawn) = world.get_mut::<Drawn>(entity) else { return };
    if let Some(problem) = problem::once(entity, name.as_ref(), cause, &mut drawn.reported) {
        world.write_message(problem);
    }
}

fn check_wireframe(world: &mut World, entity: Entity, draw: &Draw) {
    let moves_vertices = draw.deformation.as_ref().is_some_and(|deformation| deformation.stack.program.deforms());
    if moves_vertices && world.entity(entity).contains::<Mesh3dWireframe>() {
        let cause =
            "Bevy draws its wireframe at rest, without the effects; add NoWireframe, or take the Wireframe away";
        report(world, entity, Cause::Unsupported(cause));
    }
}

fn plan(world: &mut World, entity: Entity) -> Result<Draw, Blocked> {
    let found = world.entity(entity);
    let deformation = found.get::<Deformation>().cloned();
    let appearance = found.get::<Appearance>().cloned();
    let mut instance =
        InstanceOverride { material: None, mesh: None, slot: 0, keeps_tag: false, is_only_compiled: false };
    let (source, appearance_slot) = match &appearance {
        Some(Appearance::Hidden) => {
            return Ok(Draw { instance, material: None, geometry: None, deformation, _appearance: None, _slots: None });
        }
        Some(Appearance::Replaced { material, slot }) => {
            // A helper shows the material of the entity that it is attached to.
            let owner = found.get::<AttachedTo>().and_then(|owner| world.get_entity(owner.0).ok()).unwrap_or(found);
            let has_standard_material = owner.contains::<MeshMaterial3d<StandardMaterial>>();
            if material.shows_own_material() && !has_standard_material && any_material_name(world, owner).is_some() {
                return Err(Blocked::By(owner.id(), Cause::NoStandardMaterial));
            }
            (Source::Plugin(material.clone()), Some(slot))
        }
        None => (game_material(world, found)?, None),
    };

    // The plugin's materials and Bevy's standard one read no tag of the game's, but any other may.
    let may_read_tag = appearance.is_none() && !found.contains::<MeshMaterial3d<StandardMaterial>>();
    if may_read_tag {
        instance.keeps_tag = world.resource::<OverrideChanges>().can_keep_tags() && !found.contains::<Lightmap>();
        if !instance.keeps_tag && found.contains::<MeshTag>() {
            let cause = "with a lightmap, or on a GPU with no compute shaders, effects need its MeshTag; remove that";
            return Err(Blocked::By(entity, Cause::Unsupported(cause)));
        }
    }
    let is_posed_twice =
        deformation.is_some() && found.contains::<SkinnedMesh>() && found.contains::<MeshMorphWeights>();
    let needs_normals = matches!(&source, Source::Plugin(material) if material.needs_normals());
    let geometry = match &deformation {
        Some(deformation) => deformation.geometry.clone(),
        None if needs_normals => with_normals(world, entity)?,
        None => None,
    };
    let wanted = Wanted {
        source,
        stack: deformation.as_ref().map(|deformation| (&*deformation.stack, deformation.needs)),
        keeps_tag: instance.keeps_tag,
        vertices_read_texture: is_posed_twice && world.resource_mut::<ParamBuffer>().posed_mesh_reads_texture(),
    };
    let material = derived::get(world, entity, wanted)?;
    instance.material = Some(material.id);
    instance.mesh = geometry.as_ref().and_then(|geometry| geometry.upload(&mut world.resource_mut()));

    let own_slots = [deformation.as_ref().map(|deformation| &deformation.slot), appearance_slot];
    let mut slots = None;
    if let [Some(stack), Some(appearance)] = own_slots {
        let mut params = world.resource_mut::<ParamBuffer>();
        let both = slots.insert(params.claim(1));
        params.write_words(both, 0, [stack.first_row(), appearance.first_row()]);
    }
    instance.slot = slots.as_ref().or(own_slots[0]).or(own_slots[1]).map_or(0, Slot::first_row);

    let draw =
        Draw { instance, material: Some(material), geometry, deformation, _appearance: appearance, _slots: slots };
    wait_for_pipelines(world, entity, draw)
}

fn game_material(world: &World, entity: EntityRef) -> Result<Source, Blocked> {
    if let Some(material) = world.resource::<MaterialTypes>().material_of(entity) {
        return Ok(Source::Game(material));
    }
    let cause = match any_material_name(world, entity) {
        Some(name) => Cause::UnregisteredMaterial(name.to_owned()),
        None => Cause::NoMaterial,
    };
    Err(Blocked::By(entity.id(), cause))
}

/// A copy of the entity's mesh, if that has no normals.
fn with_normals(world: &mut World, entity: Entity) -> Result<Option<Arc<Geometry>>, Blocked> {
    let Some(mesh) = world.get::<Mesh3d>(entity).map(|mesh| mesh.id()) else { return Ok(None) };
    let asset =
        world.resource::<Assets<Mesh>>().get(mesh).ok_or_else(|| Blocked::missing(world.resource(), entity, mesh))?;
    let facts = world.resource::<FactsCache>().get(mesh, asset).map_err(|cause| Blocked::By(entity, cause))?;
    if !facts.lacks_normals || facts.is_empty {
        return Ok(None);
    }
    let request = Request::of_mesh(facts.copy(asset));
    let job = world.resource_mut::<Preparations>().start(request);
    if let Some(mut drawn) = world.get_mut::<Drawn>(entity) {
        drawn.normals = Some(job.clone());
    }
    match job.get().ok_or(Blocked::Loading)? {
        Ok(geometries) => Ok(geometries.first().cloned()),
        Err(fault) => Err(Blocked::By(entity, fault.cause.clone())),
    }
}

fn wait_for_pipelines(world: &mut World, entity: Entity, draw: Draw) -> Result<Draw, Blocked> {
    let Some(material) = &draw.material else { return Ok(draw) };
    if !warmup::is_needed(world) {
        return Ok(draw);
    }
    let layout = match &draw.geometry {
        Some(geometry) => Some(geometry.layout),
        None => world.get::<Mesh3d>(entity).and_then(|mesh| {
            let asset = world.resource::<Assets<Mesh>>().get(mesh)?;
            Some(world.resource::<FactsCache>().get(mesh.id(), asset).ok()?.layout)
        }),
    };
    let pipelines = FxBuildHasher.hash_one((material.pipeline_digest, layout));
    let keep = || Box::new((material.clone(), draw.geometry.clone())) as _;
    if warmup::must_wait(world, entity, pipelines, draw.instance, keep) { Err(Blocked::Loading) } else { Ok(draw) }
}
