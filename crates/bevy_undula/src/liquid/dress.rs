//! Gives a vessel its liquid body and its glass, and takes them away again.

use std::hash::BuildHasher;
use std::sync::Arc;

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::system::SystemParam;
use bevy::light::NotShadowCaster;
use bevy::mesh::MeshTag;
use bevy::prelude::*;
use rustc_hash::FxBuildHasher;
use undula::liquid::{Glass, Liquid, Vessel};
use undula::param::Survey;

use super::LiquidState;
use super::cover::{Covered, uncover};
use super::look::{COLOR_ROWS, GLASS_ROWS, MOTION_ROWS, reads_place};
use super::shell::Shell;
use super::wardrobe::{Wardrobe, digest, glass_cut, glass_key};
use crate::problem::{Blocked, Reporter};
use crate::render::{GlassMaterial, Slot};
use crate::{NoEffects, maps};

/// Marks the entities that are spawned for liquid and streams.
#[derive(Component)]
#[require(NoEffects)]
pub(super) struct Spawned;

/// On the root, while it is dressed.
#[derive(Component, Default)]
pub(super) struct Outfit {
    /// A digest of all that needs other materials when it changes.
    cut: u64,
    covered: Vec<Entity>,
    sources: Vec<AssetId<StandardMaterial>>,
    pub(super) body: Option<Body>,
    pub(super) glass: Option<Slot>,
    pub(super) glass_reads_place: bool,
}

/// The child entity that draws the liquid, and its rows.
pub(super) struct Body {
    pub(super) entity: Entity,
    pub(super) motion: Slot,
    pub(super) colors: Slot,
}

type Worn = (
    &'static Mesh3d,
    Option<&'static MeshMaterial3d<StandardMaterial>>,
    Option<&'static MeshTag>,
    Has<NotShadowCaster>,
    Option<&'static Covered>,
);

#[derive(SystemParam)]
pub(super) struct Tailor<'w, 's> {
    parts: Query<'w, 's, Worn>,
    layers: Query<'w, 's, &'static RenderLayers>,
    wardrobe: Wardrobe<'w>,
    reporter: Reporter<'w, 's>,
    commands: Commands<'w, 's>,
}

type Root = (
    Entity,
    &'static GlobalTransform,
    &'static mut Shell,
    Option<(Ref<'static, Liquid>, &'static LiquidState)>,
    Option<Ref<'static, Glass>>,
    Option<&'static mut Outfit>,
);

pub(super) fn dress(
    mut roots: Query<Root>,
    mut tailor: Tailor,
    mut events: MessageReader<AssetEvent<StandardMaterial>>,
) {
    let edited = crate::modified(&mut events);
    tailor.wardrobe.forget(&edited);
    for (root, global, mut shell, liquid, glass, outfit) in &mut roots {
        let is_due = shell.needs_dressing
            || outfit
                .as_ref()
                .is_none_or(|outfit| !edited.is_empty() && outfit.sources.iter().any(|id| edited.contains(id)));
        let is_edited =
            liquid.as_ref().is_some_and(|liquid| liquid.0.is_changed()) || glass.as_ref().is_some_and(Ref::is_changed);
        if shell.parts.is_none() || shell.is_invalid || !(is_due || is_edited) {
            continue;
        }
        let liquid = liquid
            .as_ref()
            .and_then(|(liquid, state)| Some((&**liquid, state.vessel.as_ref()?)))
            .filter(|liquid| liquid.0.strength > 0.0);
        let glass = glass.as_deref();
        let liquid_cut = liquid
            .map(|(liquid, vessel)| (Arc::as_ptr(vessel), liquid.texture.is_some(), digest(liquid.texture.as_ref())));
        let cut = FxBuildHasher
            .hash_one((liquid_cut, glass.map(|glass| (glass_cut(glass), glass.strength > 0.0, reads_place(glass)))));
        if !is_due && outfit.as_ref().is_some_and(|outfit| outfit.cut == cut) {
            continue;
        }
        let shell = shell.as_mut();
        match tailor.make(root, global, shell, liquid, glass, outfit) {
            Ok(outfit) => {
                tailor.commands.entity(root).insert(Outfit { cut, ..outfit });
                shell.needs_dressing = false;
            }
            Err(Blocked::Loading) => {
                shell.needs_dressing = true;
                tailor.reporter.note_loading();
            }
            Err(Blocked::By(entity, cause)) => {
                shell.needs_dressing = false;
                tailor.reporter.report(entity, cause, &mut shell.reported);
            }
        }
    }
}

impl Tailor<'_, '_> {
    fn make(
        &mut self,
        root: Entity,
        global: &GlobalTransform,
        shell: &Shell,
        liquid: Option<(&Liquid, &Arc<Vessel>)>,
        glass: Option<&Glass>,
        old: Option<Mut<Outfit>>,
    ) -> Result<Outfit, Blocked> {
        // All that can wait or fail comes first.
        let shown_glass = glass.filter(|glass| glass.replaces_material());
        let mut survey = Survey::default();
        liquid.iter().for_each(|liquid| undula::Fields::survey(liquid.0, &mut survey));
        shown_glass.iter().for_each(|glass| undula::Fields::survey(*glass, &mut survey));
        survey
            .maps
            .iter()
            .try_for_each(|map| maps::pixels(map, root, &self.wardrobe.images, &self.reporter).map(drop))?;
        let mut parts = Vec::new();
        for &(entity, ..) in shell.parts.iter().flatten() {
            let Ok((mesh, material, tag, is_shadowless, earlier)) = self.parts.get(entity) else { continue };
            let source = earlier.map_or(&mesh.0, |earlier| earlier.source_mesh(mesh)).clone();
            let material = material.map(|material| material.0.clone()).or_else(|| earlier?.material.clone());
            if let Some(material) = material.as_ref().filter(|material| !self.wardrobe.sources.contains(*material)) {
                return Err(self.reporter.missing(entity, material));
            }
            let tag = earlier.map_or(tag.cloned(), |earlier| earlier.tag.clone());
            let cast_shadow = earlier.map_or(!is_shadowless, |earlier| earlier.cast_shadow);
            let drawn = self.wardrobe.with_normals(entity, &source, shown_glass.is_some(), &self.reporter)?;
            parts.push((
                entity,
                Covered { root, material, tag, cast_shadow, stand_in: (drawn != source).then(|| (source, drawn.id())) },
                drawn,
            ));
        }

        let old = old.map(|mut old| std::mem::take(&mut *old)).unwrap_or_default();
        let mut outfit = Outfit {
            sources: parts.iter().filter_map(|part| Some(part.1.material.as_ref()?.id())).collect(),
            ..default()
        };
        // The game may have despawned it with the vessel's other children.
        match (liquid, old.body.filter(|body| self.parts.contains(body.entity))) {
            (Some((liquid, vessel)), old) => {
                let unlit = !outfit.sources.is_empty()
                    && outfit
                        .sources
                        .iter()
                        .all(|&id| self.wardrobe.sources.get(id).is_some_and(|source| source.unlit));
                let body = old.unwrap_or_else(|| Body {
                    entity: self.commands.spawn((Spawned, ChildOf(root), *global)).id(),
                    motion: self.wardrobe.rows.claim(MOTION_ROWS),
                    colors: self.wardrobe.rows.claim(COLOR_ROWS),
                });
                let layers = parts.iter().find_map(|part| self.layers.get(part.0).ok()).cloned();
                let dress = (
                    Mesh3d(self.wardrobe.body(vessel)),
                    MeshMaterial3d(self.wardrobe.liquid(liquid, unlit)),
                    body.motion.tag(),
                );
                let mut entity = self.commands.entity(body.entity);
                entity.insert(dress).remove::<RenderLayers>();
                layers.into_iter().for_each(|layers| _ = entity.insert(layers));
                outfit.body = Some(body);
            }
            (None, old) => old.into_iter().for_each(|body| self.commands.entity(body.entity).try_despawn()),
        }
        outfit.glass = shown_glass.map(|_| old.glass.unwrap_or_else(|| self.wardrobe.rows.claim(GLASS_ROWS)));
        outfit.glass_reads_place = shown_glass.is_some_and(reads_place);
        if shown_glass.is_some() || (liquid.is_some() && glass.is_none()) {
            let taken = if shown_glass.is_some() { &shell.of_glass } else { &shell.of_liquid };
            for (entity, covered, mesh) in parts.into_iter().filter(|part| taken.contains(&part.0)) {
                let material = shown_glass.map(|glass| self.wardrobe.glass(glass, covered.material.as_ref()));
                let mut part = self.commands.entity(entity);
                let casts_shadow =
                    covered.cast_shadow && shown_glass.is_some_and(|glass| glass_key(glass).casts_shadow());
                part.remove::<(MeshMaterial3d<StandardMaterial>, MeshMaterial3d<GlassMaterial>, NotShadowCaster)>();
                part.insert(covered).insert_if(NotShadowCaster, || !casts_shadow);
                if let Some((material, slot)) = material.zip(outfit.glass.as_ref()) {
                    part.insert((Mesh3d(mesh), MeshMaterial3d(material), slot.tag()));
                }
                outfit.covered.push(entity);
            }
        }
        uncover(&mut self.commands, root, old.covered.into_iter().filter(|entity| !outfit.covered.contains(entity)));
        Ok(outfit)
    }
}

/// Undoes all when `Liquid` or `Glass` is removed. If the other is still there, it starts afresh.
pub(super) fn undress(removal: On<Remove, (Liquid, Glass)>, outfits: Query<&Outfit>, mut commands: Commands) {
    let root = removal.entity;
    if let Ok(outfit) = outfits.get(root) {
        outfit.body.iter().for_each(|body| commands.entity(body.entity).try_despawn());
        uncover(&mut commands, root, outfit.covered.iter().copied());
    }
    commands.entity(root).queue_silenced(|mut root: EntityWorldMut| {
        root.remove::<Outfit>();
        if !root.contains::<Liquid>() {
            root.remove::<LiquidState>();
        }
        if root.contains::<Liquid>() || root.contains::<Glass>() {
            root.insert(Shell::default());
        } else {
            root.remove::<Shell>();
        }
    });
}
