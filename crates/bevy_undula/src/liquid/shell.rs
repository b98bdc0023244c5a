//! The meshes that make up a vessel, and when they must be looked at again.

use std::hash::BuildHasher;

use bevy::math::Affine3A;
use bevy::prelude::*;
use rustc_hash::FxBuildHasher;
use undula::liquid::{Glass, Liquid};
use undula::{Bounds, Fields};

use super::LiquidState;
use super::cover::Covered;
use super::dress::Spawned;
use super::vessels::{Ticket, Vessels};
use crate::hierarchy::Ownership;
use crate::meshes::FactsCache;
use crate::problem::{Blocked, Loading, Reporter};
use crate::{Cause, Effects};

/// On an entity with [`Liquid`] or [`Glass`].
#[derive(Component, Default)]
#[require(Transform, Visibility)]
pub(super) struct Shell {
    /// Its meshes, each with its place in the object; `None` until they have been found and have loaded.
    pub(super) parts: Option<Vec<(Entity, AssetId<Mesh>, Affine3A)>>,
    pub(super) bounds: Option<Bounds>,
    /// A digest of the `wall` and `cavity` that a vessel was asked for with.
    asked: u64,
    pub(super) ticket: Option<Ticket>,
    /// Its meshes or its vessel have changed since it was last dressed.
    pub(super) needs_dressing: bool,
    /// Its parameters cannot be used, so it stays as it was.
    pub(super) is_invalid: bool,
    pub(super) reported: Option<Cause>,
}

fn request(liquid: Option<&Liquid>) -> u64 {
    FxBuildHasher.hash_one(liquid.map(|liquid| (liquid.wall.map(f32::to_bits), liquid.cavity)))
}

type Moved = (Without<Spawned>, Or<(Changed<ChildOf>, Changed<Mesh3d>, Changed<MeshMaterial3d<StandardMaterial>>)>);

/// Forgets the parts of each vessel that has gained or lost a mesh, or had one changed.
pub(super) fn find_changed(
    mut shells: Query<&mut Shell>,
    (moved, meshes, covered): (Query<Entity, Moved>, Query<&Mesh3d>, Query<&Covered>),
    plain: Query<(), With<MeshMaterial3d<StandardMaterial>>>,
    mut events: MessageReader<AssetEvent<Mesh>>,
    mut orphans: RemovedComponents<ChildOf>,
    ownership: Ownership,
) {
    if shells.is_empty() {
        return;
    }
    for top in moved.iter().chain(orphans.read()) {
        for entity in ownership.members(top).into_iter().filter(|&entity| meshes.contains(entity)) {
            let owners = ownership
                .nearest_border(entity)
                .into_iter()
                .chain(covered.get(entity).ok().map(|covered| covered.root));
            for owner in owners {
                let Ok(mut shell) = shells.get_mut(owner) else { continue };
                let id = meshes
                    .get(entity)
                    .ok()
                    .map(|mesh| covered.get(entity).map_or(&mesh.0, |covered| covered.source_mesh(mesh)).id());
                let is_known = ownership.nearest_border(entity) == Some(owner)
                    && shell.parts.iter().flatten().any(|part| (part.0, Some(part.1)) == (entity, id));
                // Dressing changes the mesh component too, but never leaves a standard material on a mesh that it covers.
                shell.needs_dressing |= plain.contains(entity);
                if !is_known {
                    shell.parts = None;
                }
            }
        }
    }
    let modified = crate::modified(&mut events);
    if !modified.is_empty() {
        for mut shell in
            shells.iter_mut().filter(|shell| shell.parts.iter().flatten().any(|part| modified.contains(&part.1)))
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
    ownership: Ownership,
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
        let (shell, liquid) = (shell.into_inner(), liquid.as_deref());
        let checked = liquid
            .map_or(Ok(()), Fields::validate)
            .and(glass.map_or(Ok(()), |glass| glass.validate()))
            .map_err(Cause::from);
        let checked = checked.and(if effects.is_some_and(|effects| !effects.effects.is_empty()) {
            Err(Cause::EffectsOnVessel)
        } else {
            Ok(())
        });
        shell.is_invalid = checked.map_err(|cause| reporter.report(root, cause, &mut shell.reported)).is_err();
        if shell.is_invalid || (shell.parts.is_some() && shell.asked == request(liquid)) {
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
        let needs_vessel = !parts.is_empty() && !state.is_some_and(|state| state.is_driven);
        shell.ticket = liquid.filter(|_| needs_vessel).map(|liquid| vessels.ask(&parts, liquid, &meshes));
        (shell.parts, shell.bounds, shell.asked, shell.needs_dressing) =
            (Some(parts), Some(Bounds::of_all(boxes)), request(liquid), true);
    }
}
