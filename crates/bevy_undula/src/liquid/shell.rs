//! The meshes that make up a vessel, and when they must be looked at again.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::Arc;

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;
use rustc_hash::FxBuildHasher;
use undula::liquid::{Glass, Liquid};
use undula::{Bounds, Fields, Selection};

use super::state::LiquidState;
use super::vessels::{FoundVessel, Vessels};
use crate::assets::modified;
use crate::binding::UndulaHelper;
use crate::components::{Effects, NoEffects};
use crate::hierarchy::{AttachedTo, Attachments, Hierarchy, Toggled, Touched};
use crate::jobs::Job;
use crate::limits::within_limits;
use crate::meshes::{FactsCache, MeshFacts};
use crate::part_names::NameFinder;
use crate::problem::{Blocked, Cause, Loading, Reported, Reporter};

/// On an entity with [`Liquid`] or [`Glass`].
#[derive(Component, Default)]
#[require(Transform, Visibility)]
pub(super) struct Shell {
    /// `None` until its meshes have been found and have loaded.
    pub(super) parts: Option<Vec<ShellPart>>,
    pub(super) bounds: Option<Bounds>,
    /// Its largest wall, which the liquid moves with, and what takes the object's space at rest to that mesh's.
    /// `None` if that is the vessel's own entity.
    anchor: Option<(Entity, Affine3A)>,
    /// A digest of the parameters that its meshes were sorted and its cavity was asked for with.
    asked: u64,
    /// Its cavity, which is kept so that equal vessels find it, and whether that has yet to be handed to its state.
    cavity: Option<(Job<FoundVessel>, bool)>,
    /// Its meshes, their materials or its cavity have changed since it was last bound.
    pub(super) needs_binding: bool,
    /// Its parameters cannot be used, so it stays as it was.
    pub(super) is_invalid: bool,
    /// Its parameters as they are drawn, if they have numbers past their limits.
    clamped_liquid: Option<Box<Liquid>>,
    clamped_glass: Option<Box<Glass>>,
    pub(super) reported: Reported,
}

pub(super) struct ShellPart {
    pub(super) entity: Entity,
    pub(super) mesh: AssetId<Mesh>,
    pub(super) facts: Arc<MeshFacts>,
    pub(super) object_from_mesh: Affine3A,
    pub(super) holds_liquid: bool,
    pub(super) is_chosen_as_glass: bool,
}

/// On a mesh entity that is animated: where it lies in its vessel at rest.
#[derive(Component)]
pub(crate) struct RestPlace(pub(crate) Affine3A);

/// Where a vessel is.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    /// The mesh entity that it goes by, and where that has its origin.
    pub(super) entity: Entity,
    pub(super) mesh_origin: Vec3,
    pub(super) world_from_object: Affine3A,
    pub(super) has_moved: bool,
}

#[derive(SystemParam)]
pub(super) struct Anchors<'w, 's>(Query<'w, 's, Ref<'static, GlobalTransform>, Without<UndulaHelper>>);

impl Anchors<'_, '_> {
    /// `None` if that is not finite.
    pub(super) fn place(&self, root: Entity, shell: &Shell) -> Option<Placed> {
        let Some((anchor, mesh_from_object)) = shell.anchor else { return self.place_of_mesh(root) };
        let placed = self.place_of_mesh(anchor)?;
        Some(Placed { world_from_object: placed.world_from_object * mesh_from_object, ..placed })
    }

    /// The same for an object that is one mesh.
    pub(super) fn place_of_mesh(&self, entity: Entity) -> Option<Placed> {
        let global = self.0.get(entity).ok().filter(|global| global.affine().is_finite())?;
        let mesh_origin = global.translation();
        Some(Placed { entity, mesh_origin, world_from_object: global.affine(), has_moved: global.is_changed() })
    }
}

impl Shell {
    /// The entity that the liquid moves with.
    pub(super) fn anchor(&self, root: Entity) -> Entity {
        self.anchor.map_or(root, |anchor| anchor.0)
    }

    /// Takes the object's space to the [anchor's](Self::anchor).
    pub(super) fn mesh_from_object(&self) -> Affine3A {
        self.anchor.map_or(Affine3A::IDENTITY, |anchor| anchor.1)
    }

    pub(super) fn awaits_cavity(&self) -> bool {
        matches!(self.cavity, Some((_, true)))
    }

    /// Its entity's liquid as it is drawn.
    pub(super) fn liquid<'a>(&'a self, own: &'a Liquid) -> &'a Liquid {
        self.clamped_liquid.as_deref().unwrap_or(own)
    }

    /// Its entity's glass as it is drawn.
    pub(super) fn glass<'a>(&'a self, own: &'a Glass) -> &'a Glass {
        self.clamped_glass.as_deref().unwrap_or(own)
    }

    fn check(&mut self, liquid: Option<&Liquid>, glass: Option<&Glass>) -> Result<(), undula::Error> {
        self.clamped_liquid = clamped(liquid)?;
        self.clamped_glass = clamped(glass)?;
        Ok(())
    }
}

fn clamped<T: Fields + Clone>(params: Option<&T>) -> Result<Option<Box<T>>, undula::Error> {
    match params.map(within_limits).transpose()? {
        Some(Cow::Owned(clamped)) => Ok(Some(Box::new(clamped))),
        _ => Ok(None),
    }
}

fn request(liquid: Option<&Liquid>, glass: Option<&Glass>) -> u64 {
    let of_liquid = liquid.map(|liquid| (liquid.wall.map(f32::to_bits), liquid.cavity, &liquid.parts, &liquid.except));
    FxBuildHasher.hash_one((of_liquid, glass.map(|glass| (&glass.parts, &glass.except))))
}

type IsBorder = Or<(With<Effects>, With<NoEffects>, With<Liquid>, With<Glass>)>;

/// A mesh belongs to the nearest entity at or above it that has liquid, glass, effects or [`NoEffects`].
#[derive(SystemParam)]
pub(super) struct Ownership<'w, 's> {
    hierarchy: Hierarchy<'w, 's>,
    borders: Query<'w, 's, (), IsBorder>,
    meshes: Query<'w, 's, &'static Mesh3d, Without<AttachedTo>>,
}

impl Ownership<'_, '_> {
    fn owner(&self, entity: Entity) -> Option<Entity> {
        self.hierarchy.lineage(entity).find(|&above| self.borders.contains(above))
    }

    /// The entities at or below `top` that have the same owner.
    fn members(&self, top: Entity) -> Vec<Entity> {
        self.hierarchy.members(top, |entity| self.borders.contains(entity))
    }
}

/// All that can change which vessel a mesh belongs to, or how it is drawn.
#[derive(SystemParam)]
pub(super) struct Changes<'w, 's> {
    parents: Touched<'w, 's, ChildOf>,
    effects: Toggled<'w, 's, Effects>,
    exemptions: Toggled<'w, 's, NoEffects>,
    liquids: Toggled<'w, 's, Liquid>,
    glasses: Toggled<'w, 's, Glass>,
    meshes: Touched<'w, 's, Mesh3d>,
    materials: Touched<'w, 's, MeshMaterial3d<StandardMaterial>>,
    helpers: RemovedComponents<'w, 's, Attachments>,
    mesh_assets: MessageReader<'w, 's, AssetEvent<Mesh>>,
}

/// For each mesh entity of a vessel, that vessel. An entry may outlast its truth.
#[derive(Resource, Default)]
pub(super) struct VesselsOfMeshes(EntityHashMap<Entity>);

impl VesselsOfMeshes {
    pub(super) fn vessel_of(&self, mesh: Entity) -> Option<Entity> {
        self.0.get(&mesh).copied()
    }
}

/// Forgets the parts of each vessel that has gained or lost a mesh, or had one changed.
pub(super) fn find_changed(
    mut shells: Query<&mut Shell>,
    mut changes: Changes,
    mut vessels: ResMut<VesselsOfMeshes>,
    ownership: Ownership,
) {
    if shells.is_empty() {
        vessels.0.clear();
        return;
    }
    let Changes { parents, effects, exemptions, liquids, glasses, meshes, materials, helpers, mesh_assets } =
        &mut changes;
    let mut suspects = EntityHashSet::new();
    for top in parents.read().chain(effects.read()).chain(exemptions.read()).chain(liquids.read()).chain(glasses.read())
    {
        if !suspects.contains(&top) {
            suspects.extend(ownership.members(top));
        }
    }
    suspects.extend(meshes.read());
    for entity in suspects {
        let mesh = ownership.meshes.get(entity).ok();
        let owner = mesh.and_then(|_| ownership.owner(entity)).filter(|&owner| shells.contains(owner));
        let earlier = match owner {
            Some(owner) => vessels.0.insert(entity, owner),
            None => vessels.0.remove(&entity),
        };
        for vessel in owner.into_iter().chain(earlier) {
            let Ok(mut shell) = shells.get_mut(vessel) else { continue };
            let known = shell.parts.iter().flatten().find(|part| part.entity == entity).map(|part| part.mesh);
            let present = if owner == Some(vessel) { mesh.map(|mesh| mesh.id()) } else { None };
            if known != present {
                shell.parts = None;
            }
        }
    }
    // The game may have despawned a liquid's body.
    for vessel in materials.read().chain(helpers.read()).filter_map(|entity| vessels.vessel_of(entity)) {
        if let Ok(mut shell) = shells.get_mut(vessel) {
            shell.needs_binding = true;
        }
    }
    let edited = modified(mesh_assets);
    if !edited.is_empty() {
        for mut shell in &mut shells {
            if shell.parts.iter().flatten().any(|part| edited.contains(&part.mesh)) {
                shell.parts = None;
            }
        }
    }
}

type IsTouched = Or<(Changed<Liquid>, Changed<Glass>, Changed<Shell>)>;

/// Whether any vessel may need gathering or binding. Movement alone needs neither, and looking at every vessel is not free.
pub(super) fn needs_attention(
    touched: Query<(), IsTouched>,
    materials: Option<Res<Messages<AssetEvent<StandardMaterial>>>>,
    loading: Res<Loading>,
) -> bool {
    materials.is_some_and(|events| !events.is_empty()) || loading.last_frame || !touched.is_empty()
}

type Root = (
    Entity,
    &'static mut Shell,
    Option<Ref<'static, Liquid>>,
    Option<Ref<'static, Glass>>,
    Option<&'static LiquidState>,
);

#[derive(SystemParam)]
pub(super) struct Gatherer<'w, 's> {
    ownership: Ownership<'w, 's>,
    names: NameFinder<'w, 's>,
    rest_places: Query<'w, 's, &'static RestPlace>,
    meshes: Res<'w, Assets<Mesh>>,
    facts: Res<'w, FactsCache>,
    server: Res<'w, AssetServer>,
    vessels: ResMut<'w, Vessels>,
    reporter: Reporter<'w, 's>,
}

/// Checks each vessel's parameters, finds its meshes, and asks for its cavity.
pub(super) fn gather(mut roots: Query<Root>, mut gatherer: Gatherer) {
    for (root, shell, liquid, glass, state) in &mut roots {
        let is_edited = liquid.as_ref().is_some_and(Ref::is_changed) || glass.as_ref().is_some_and(Ref::is_changed);
        if !is_edited && shell.parts.is_some() {
            continue;
        }
        let shell = shell.into_inner();
        let liquid = liquid.as_deref();
        let glass = glass.as_deref();
        let checked = shell.check(liquid, glass);
        if std::mem::replace(&mut shell.is_invalid, checked.is_err()) && checked.is_ok() {
            shell.reported.clear();
        }
        if let Err(error) = checked {
            gatherer.reporter.report(root, error.into(), &mut shell.reported);
        } else if shell.parts.is_none() || shell.asked != request(liquid, glass) {
            gatherer.gather(root, shell, liquid, glass, state.is_some_and(|state| state.is_driven));
        }
    }
}

impl Gatherer<'_, '_> {
    fn gather(
        &mut self,
        root: Entity,
        shell: &mut Shell,
        liquid: Option<&Liquid>,
        glass: Option<&Glass>,
        is_driven: bool,
    ) {
        let mut parts = match self.parts(root) {
            Ok(parts) => parts,
            Err(Blocked::Loading) => {
                shell.parts = None;
                self.reporter.note_loading();
                return;
            }
            Err(Blocked::By(entity, cause)) => {
                self.reporter.report(entity, cause, &mut shell.reported);
                Vec::new()
            }
        };
        let entities: Vec<Entity> = parts.iter().map(|part| part.entity).collect();
        let mut taken = |selection: Option<Selection>| {
            let found = selection.map_or(Ok(Vec::new()), |selection| self.names.taken(&selection, &entities, root));
            let found = found.map_err(|error| self.reporter.report(root, error.into(), &mut shell.reported));
            EntityHashSet::from_iter(found.unwrap_or_default())
        };
        let of_liquid = taken(liquid.map(Fields::selection));
        let of_glass = taken(glass.map(Fields::selection));
        let mut walls = Vec::new();
        for part in &mut parts {
            part.holds_liquid = of_liquid.contains(&part.entity);
            part.is_chosen_as_glass = of_glass.contains(&part.entity);
            if let (true, Some(mesh)) = (part.holds_liquid && !is_driven, self.meshes.get(part.mesh)) {
                walls.push((part.facts.copy(mesh), part.object_from_mesh));
            }
        }
        shell.cavity = match liquid {
            Some(liquid) if !walls.is_empty() => Some((self.vessels.cavity(walls, shell.liquid(liquid)), true)),
            _ => None,
        };
        shell.bounds =
            Some(Bounds::of_all(parts.iter().map(|part| part.facts.bounds.transformed(part.object_from_mesh))));
        let size = |part: &&ShellPart| part.facts.bounds.size_after(part.object_from_mesh);
        let candidates = parts.iter().filter(|part| part.holds_liquid || liquid.is_none());
        let largest = candidates.max_by(|a, b| size(a).total_cmp(&size(b))).filter(|part| part.entity != root);
        shell.anchor =
            largest.map(|part| (part.entity, part.object_from_mesh.inverse())).filter(|own| own.1.is_finite());
        shell.parts = Some(parts);
        shell.asked = request(liquid, glass);
        shell.needs_binding = true;
    }

    fn parts(&self, root: Entity) -> Result<Vec<ShellPart>, Blocked> {
        let mut parts = Vec::new();
        for entity in self.ownership.members(root) {
            let Ok(mesh) = self.ownership.meshes.get(entity) else { continue };
            let asset = self.meshes.get(mesh).ok_or_else(|| Blocked::missing(&self.server, entity, mesh.id()))?;
            let facts = self.facts.get(mesh.id(), asset).map_err(|cause: Cause| Blocked::By(entity, cause))?;
            let at_rest = self.rest_places.get(entity).ok().map(|place| place.0);
            let object_from_mesh = at_rest.unwrap_or_else(|| self.ownership.hierarchy.root_from(entity, root));
            parts.push(ShellPart {
                entity,
                mesh: mesh.id(),
                facts,
                object_from_mesh,
                holds_liquid: false,
                is_chosen_as_glass: false,
            });
        }
        Ok(parts)
    }
}

/// Hands out the cavities that are ready. Until then an entity keeps the one it had.
pub(super) fn deliver(mut roots: Query<(Entity, &mut Shell, &mut LiquidState)>, mut reporter: Reporter) {
    for (root, shell, mut state) in &mut roots {
        let Some((job, true)) = &shell.cavity else { continue };
        let Some(found) = job.get().cloned() else {
            reporter.note_loading();
            continue;
        };
        let shell = shell.into_inner();
        state.vessel = found.map_err(|cause| reporter.report(root, cause, &mut shell.reported)).ok();
        if let Some(leak) = state.vessel.as_ref().and_then(|vessel| vessel.leak()) {
            reporter.warn(root, leak);
        }
        // The new cavity has its centre elsewhere, which is no movement.
        state.teleport();
        shell.needs_binding = true;
        if let Some((_, is_due)) = &mut shell.cavity {
            *is_due = false;
        }
    }
}
