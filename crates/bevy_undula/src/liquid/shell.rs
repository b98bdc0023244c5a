//! The meshes that make up a vessel, and when they must be looked at again.

use std::hash::BuildHasher;

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::entity::EntityHashSet;
use bevy::math::Affine3A;
use bevy::prelude::*;
use rustc_hash::FxBuildHasher;
use undula::liquid::{Glass, Liquid};
use undula::{Bounds, Fields, Selection};

use super::LiquidState;
use super::cover::Covered;
use super::dress::{Outfit, Spawned};
use super::vessels::{Ticket, Vessels};
use crate::hierarchy::{Changes, Ownership};
use crate::meshes::FactsCache;
use crate::part_names::NameFinder;
use crate::problem::{Blocked, Loading, Reported, Reporter};
use crate::{Cause, Effects};

/// On an entity with [`Liquid`] or [`Glass`].
#[derive(Component, Default)]
#[require(Transform, Visibility)]
pub(super) struct Shell {
    /// Its meshes, each with its place in the object; `None` until they have been found and have loaded.
    pub(super) parts: Option<Vec<(Entity, AssetId<Mesh>, Affine3A)>>,
    pub(super) bounds: Option<Bounds>,
    /// Those of its meshes that hold its liquid, and those that its glass takes.
    pub(super) of_liquid: EntityHashSet,
    pub(super) of_glass: EntityHashSet,
    /// A digest of the parameters that its meshes were sorted and its vessel was asked for with.
    asked: u64,
    pub(super) ticket: Option<Ticket>,
    /// Its meshes or its vessel have changed since it was last dressed.
    pub(super) needs_dressing: bool,
    /// Its parameters cannot be used, so it stays as it was.
    pub(super) is_invalid: bool,
    pub(super) reported: Reported,
}

fn request(liquid: Option<&Liquid>, glass: Option<&Glass>) -> u64 {
    let of_liquid = liquid.map(|liquid| (liquid.wall.map(f32::to_bits), liquid.cavity, &liquid.parts, &liquid.except));
    FxBuildHasher.hash_one((of_liquid, glass.map(|glass| (&glass.parts, &glass.except))))
}

/// Forgets the parts of each vessel that has gained or lost a mesh, or had one changed.
#[expect(clippy::type_complexity, reason = "a system's parameters")]
pub(super) fn find_changed(
    mut shells: Query<(Entity, &mut Shell, Option<&Outfit>)>,
    (mut changes, ownership): (Changes, Ownership),
    meshes: Query<(&Mesh3d, Option<&Covered>, Has<MeshMaterial3d<StandardMaterial>>)>,
    relayered: Query<Entity, Changed<RenderLayers>>,
    mut events: MessageReader<AssetEvent<Mesh>>,
) {
    if shells.is_empty() {
        return;
    }
    let suspects: EntityHashSet = changes.suspects(&ownership).into_iter().chain(&relayered).collect();
    for &entity in &suspects {
        let Ok((mesh, covered, is_plain)) = meshes.get(entity) else { continue };
        let Some((_, mut shell, _)) = ownership.nearest_border(entity).and_then(|owner| shells.get_mut(owner).ok())
        else {
            continue;
        };
        let id = covered.map_or(&mesh.0, |covered| covered.source_mesh(mesh)).id();
        // Dressing changes the mesh component too, but never leaves a standard material on a mesh that it covers.
        shell.needs_dressing |= is_plain || relayered.contains(entity);
        shell.parts.take_if(|parts| !parts.iter().any(|part| (part.0, part.1) == (entity, id)));
    }
    for (root, mut shell, outfit) in shells.iter_mut().take_while(|_| !suspects.is_empty()) {
        let has_left = |entity, owner| {
            suspects.contains(&entity) && (!meshes.contains(entity) || ownership.nearest_border(entity) != Some(owner))
        };
        let body = outfit.and_then(|outfit| outfit.body.as_ref());
        if shell.parts.iter().flatten().any(|part| has_left(part.0, root))
            || body.is_some_and(|body| has_left(body.entity, body.entity))
        {
            shell.parts = None;
        }
    }
    let modified = crate::modified(&mut events);
    if !modified.is_empty() {
        for (_, mut shell, _) in shells
            .iter_mut()
            .filter(|(_, shell, _)| shell.parts.iter().flatten().any(|part| modified.contains(&part.1)))
        {
            shell.parts = None;
        }
    }
}

type Touched = Or<(Changed<Liquid>, Changed<Glass>, Changed<Shell>, (With<Shell>, Changed<Effects>))>;

/// Whether any vessel may need gathering or dressing. Movement alone needs neither, and looking at every vessel is not free.
pub(super) fn needs_attention(
    touched: Query<(), Touched>,
    mut lost_effects: RemovedComponents<Effects>,
    materials: Option<Res<Messages<AssetEvent<StandardMaterial>>>>,
    loading: Res<Loading>,
) -> bool {
    lost_effects.read().count() > 0
        || materials.is_some_and(|events| !events.is_empty())
        || loading.last_frame
        || !touched.is_empty()
}

type Root = (
    Entity,
    &'static mut Shell,
    Option<Ref<'static, Liquid>>,
    Option<Ref<'static, Glass>>,
    Option<&'static LiquidState>,
    Option<&'static Effects>,
);

/// Finds each vessel's meshes, checks its parameters, and asks for its cavity.
pub(super) fn gather(
    mut roots: Query<Root>,
    entities: Query<(&Mesh3d, Option<&Covered>), Without<Spawned>>,
    (meshes, facts): (Res<Assets<Mesh>>, Res<FactsCache>),
    mut vessels: ResMut<Vessels>,
    (ownership, names): (Ownership, NameFinder),
    mut reporter: Reporter,
) {
    for (root, shell, liquid, glass, state, effects) in &mut roots {
        let is_edited = liquid.as_ref().is_some_and(Ref::is_changed)
            || glass.as_ref().is_some_and(Ref::is_changed)
            || effects.is_some()
            || shell.is_invalid;
        if !is_edited && shell.parts.is_some() {
            continue;
        }
        let shell = shell.into_inner();
        let liquid = liquid.as_deref();
        let glass = glass.as_deref();
        let checked =
            liquid.map_or(Ok(()), Fields::validate).and(glass.map_or(Ok(()), Fields::validate)).map_err(Cause::from);
        let checked = checked.and(if effects.is_some_and(|effects| !effects.effects.is_empty()) {
            Err(Cause::EffectsOnVessel)
        } else {
            Ok(())
        });
        if shell.is_invalid && checked.is_ok() {
            shell.reported.clear();
        }
        shell.is_invalid = checked.map_err(|cause| reporter.report(root, cause, &mut shell.reported)).is_err();
        if shell.is_invalid || (shell.parts.is_some() && shell.asked == request(liquid, glass)) {
            continue;
        }
        let part = |entity: Entity| {
            let (mesh, covered) = entities.get(entity).ok()?;
            let (mesh, placed) = (
                covered.map_or(&mesh.0, |covered| covered.source_mesh(mesh)),
                ownership.hierarchy.root_from(entity, root),
            );
            let asset = meshes.get(mesh).ok_or_else(|| reporter.missing(entity, mesh));
            let facts = asset.and_then(|asset| facts.get(mesh.id(), asset).map_err(|cause| Blocked::By(entity, cause)));
            Some(facts.map(|facts| ((entity, mesh.id(), placed), facts.bounds.transformed(placed))))
        };
        let (parts, boxes): (Vec<_>, Vec<_>) = match ownership.members(root).into_iter().filter_map(part).collect() {
            Ok(found) => found,
            Err(Blocked::Loading) => {
                shell.parts = None;
                reporter.note_loading();
                continue;
            }
            Err(Blocked::By(entity, cause)) => {
                reporter.report(entity, cause, &mut shell.reported);
                default()
            }
        };
        let entities: Vec<Entity> = parts.iter().map(|part| part.0).collect();
        let mut taken = |selection: Option<Selection>| {
            let found = selection.map_or(Ok(Vec::new()), |selection| names.taken(&selection, &entities, root));
            let found = found.map_err(|error| reporter.report(root, error.into(), &mut shell.reported));
            EntityHashSet::from_iter(found.unwrap_or_default())
        };
        shell.of_liquid = taken(liquid.map(Fields::selection));
        shell.of_glass = taken(glass.map(Fields::selection));
        let walls: Vec<_> = parts.iter().copied().filter(|part| shell.of_liquid.contains(&part.0)).collect();
        let needs_vessel = !walls.is_empty() && !state.is_some_and(|state| state.is_driven);
        shell.ticket = liquid.filter(|_| needs_vessel).map(|liquid| vessels.ask(&walls, liquid, &meshes));
        shell.parts = Some(parts);
        shell.bounds = Some(Bounds::of_all(boxes));
        shell.asked = request(liquid, glass);
        shell.needs_dressing = true;
    }
}
