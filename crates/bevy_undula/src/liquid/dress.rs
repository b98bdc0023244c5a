//! Gives a vessel its liquid body and its glass, and takes them away again.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, Weak};

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::system::SystemParam;
use bevy::light::NotShadowCaster;
use bevy::math::Affine3A;
use bevy::mesh::MeshTag;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use rustc_hash::FxBuildHasher;
use undula::liquid::{Glass, GlassStyle, Liquid, Vessel};
use undula::param::{Map, Param, Survey};

use super::LiquidState;
use super::look::{ROWS, ramps};
use super::shell::Shell;
use crate::meshes::{FactsCache, Prepared, to_bevy};
use crate::problem::{Blocked, Reporter};
use crate::render::{GlassExtension, GlassKey, GlassMaterial, LiquidMaterial, Rows, Slot};
use crate::{NoEffects, maps};

/// Marks the entities that are spawned for liquid and streams.
#[derive(Component)]
#[require(NoEffects)]
pub(super) struct Added;

/// On a vessel's mesh while it is hidden or drawn as glass: what it gets back.
#[derive(Component, Clone)]
pub(super) struct Covered {
    pub(super) root: Entity,
    material: Option<Handle<StandardMaterial>>,
    tag: Option<MeshTag>,
    cast_shadow: bool,
    /// The user's mesh, and the copy with normals that stands in for it.
    stand_in: Option<(Handle<Mesh>, AssetId<Mesh>)>,
}

impl Covered {
    pub(super) fn source_mesh<'a>(&'a self, present: &'a Mesh3d) -> &'a Handle<Mesh> {
        self.stand_in.as_ref().filter(|stand_in| stand_in.1 == present.id()).map_or(&present.0, |stand_in| &stand_in.0)
    }
}

/// On the root, while it is dressed.
#[derive(Component, Default)]
pub(super) struct Outfit {
    /// A digest of all that needs other materials when it changes.
    cut: u64,
    covered: Vec<Entity>,
    sources: Vec<AssetId<StandardMaterial>>,
    pub(super) body: Option<(Entity, Slot)>,
    pub(super) glass: Option<Slot>,
}

/// Shared assets by id, so that each goes when its last user does.
#[derive(Resource, Default)]
pub(super) struct Wardrobe {
    bodies: Vec<(Weak<Vessel>, AssetId<Mesh>)>,
    liquids: HashMap<(Option<u64>, bool), AssetId<LiquidMaterial>>,
    glasses: HashMap<(Option<AssetId<StandardMaterial>>, u64), AssetId<GlassMaterial>>,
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
    wardrobe: ResMut<'w, Wardrobe>,
    meshes: ResMut<'w, Assets<Mesh>>,
    facts: ResMut<'w, FactsCache>,
    prepared: ResMut<'w, Prepared>,
    images: ResMut<'w, Assets<Image>>,
    sources: Res<'w, Assets<StandardMaterial>>,
    liquids: ResMut<'w, Assets<LiquidMaterial>>,
    glasses: ResMut<'w, Assets<GlassMaterial>>,
    rows: ResMut<'w, Rows>,
    reporter: Reporter<'w, 's>,
    commands: Commands<'w, 's>,
}

fn glass_key(glass: &Glass) -> GlassKey {
    let has_label = glass.label_top > glass.label_bottom || glass.cap > 0.0 || glass.strength < 1.0;
    GlassKey { is_physical: glass.style == GlassStyle::Physical, has_label, is_textured: glass.texture.is_some() }
}

fn digest(map: Option<&Map>) -> Option<u64> {
    map.and_then(Map::pixels).map(|pixels| pixels.digest())
}

/// Equal for glass that can share a material.
fn glass_cut(glass: &Glass) -> u64 {
    let (mut hasher, mut survey, mut numbers) = (FxBuildHasher.build_hasher(), Survey::default(), Vec::new());
    for ramp in [&glass.ramp, &glass.specular_ramp] {
        ramp.survey(&mut survey);
        ramp.write(&mut numbers);
    }
    (glass.style, glass_key(glass), survey.shape(), bytemuck::cast_slice::<f32, u32>(&numbers)).hash(&mut hasher);
    survey.maps.iter().chain(&glass.texture).for_each(|map| digest(Some(map)).hash(&mut hasher));
    hasher.finish()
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
    let edited: HashSet<_> = events.read().filter_map(crate::modified).collect();
    if !edited.is_empty() {
        tailor.wardrobe.glasses.retain(|key, _| key.0.is_none_or(|source| !edited.contains(&source)));
    }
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
        let cut = FxBuildHasher.hash_one((liquid_cut, glass.map(|glass| (glass_cut(glass), glass.strength > 0.0))));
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
                shell.is_invalid = true;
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
        let shown_glass = glass.filter(|glass| glass.style != GlassStyle::Own && glass.strength > 0.0);
        let mut survey = Survey::default();
        liquid.iter().for_each(|liquid| undula::Fields::survey(liquid.0, &mut survey));
        shown_glass.iter().for_each(|glass| undula::Fields::survey(*glass, &mut survey));
        survey.maps.iter().try_for_each(|map| maps::pixels(map, root, &self.images, &self.reporter).map(drop))?;
        let mut parts = Vec::new();
        for &(entity, ..) in shell.parts.iter().flatten() {
            let Ok((mesh, material, tag, is_shadowless, earlier)) = self.parts.get(entity) else { continue };
            let source = earlier.map_or(&mesh.0, |earlier| earlier.source_mesh(mesh)).clone();
            let material = material.map(|material| material.0.clone()).or_else(|| earlier?.material.clone());
            if let Some(material) = material.as_ref().filter(|material| !self.sources.contains(*material)) {
                return Err(self.reporter.missing(entity, material));
            }
            let tag = earlier.map_or(tag.cloned(), |earlier| earlier.tag.clone());
            let cast_shadow = earlier.map_or(!is_shadowless, |earlier| earlier.cast_shadow);
            let drawn = self.with_normals(entity, &source, shown_glass.is_some())?;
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
        match (liquid, old.body) {
            (Some((liquid, vessel)), old) => {
                let unlit = !outfit.sources.is_empty()
                    && outfit.sources.iter().all(|&id| self.sources.get(id).is_some_and(|source| source.unlit));
                let (entity, slot) = old.unwrap_or_else(|| {
                    (self.commands.spawn((Added, ChildOf(root), *global)).id(), self.rows.claim(ROWS))
                });
                let layers = parts.iter().find_map(|part| self.layers.get(part.0).ok()).cloned().unwrap_or_default();
                let dress = (Mesh3d(self.body(vessel)), MeshMaterial3d(self.liquid(liquid, unlit)), slot.tag(), layers);
                self.commands.entity(entity).insert(dress);
                outfit.body = Some((entity, slot));
            }
            (None, old) => old.into_iter().for_each(|(body, _)| self.commands.entity(body).try_despawn()),
        }
        outfit.glass = shown_glass.map(|_| old.glass.unwrap_or_else(|| self.rows.claim(ROWS)));
        if shown_glass.is_some() || (liquid.is_some() && glass.is_none()) {
            for (entity, covered, mesh) in parts {
                let material = shown_glass.map(|glass| self.glass(glass, covered.material.as_ref()));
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

    /// The mesh, or a copy with normals if it has none and they are `wanted`.
    fn with_normals(&mut self, entity: Entity, mesh: &Handle<Mesh>, wanted: bool) -> Result<Handle<Mesh>, Blocked> {
        let asset = self.meshes.get(mesh).ok_or_else(|| self.reporter.missing(entity, mesh))?;
        if !wanted || !self.facts.get(mesh.id(), asset).is_ok_and(|facts| facts.lacks_normals && !facts.is_empty) {
            return Ok(mesh.clone());
        }
        let copies = self.prepared.get(&[(mesh.id(), Affine3A::IDENTITY)], None, &mut self.meshes);
        Ok(copies.map_err(|(_, cause)| Blocked::By(entity, cause))?.remove(0))
    }

    fn body(&mut self, vessel: &Arc<Vessel>) -> Handle<Mesh> {
        let bodies = &mut self.wardrobe.bodies;
        let known = bodies
            .iter()
            .find(|body| body.0.as_ptr() == Arc::as_ptr(vessel))
            .and_then(|body| self.meshes.get_strong_handle(body.1));
        known.unwrap_or_else(|| {
            let mut cavity = vessel.cavity().clone();
            cavity.compute_normals();
            let handle = self.meshes.add(to_bevy(&cavity));
            bodies.retain(|body| body.0.strong_count() > 0 && body.0.as_ptr() != Arc::as_ptr(vessel));
            bodies.push((Arc::downgrade(vessel), handle.id()));
            handle
        })
    }

    fn texture(&mut self, map: Option<&Map>) -> Option<Handle<Image>> {
        Some(self.images.add(maps::texture(map?.pixels()?, true)))
    }

    fn liquid(&mut self, liquid: &Liquid, unlit: bool) -> Handle<LiquidMaterial> {
        let key = (digest(liquid.texture.as_ref()), unlit);
        self.wardrobe.liquids.get(&key).and_then(|&id| self.liquids.get_strong_handle(id)).unwrap_or_else(|| {
            let material = LiquidMaterial {
                rows: self.rows.buffer().clone(),
                texture: self.texture(liquid.texture.as_ref()),
                unlit,
            };
            let handle = self.liquids.add(material);
            self.wardrobe.liquids.retain(|_, id| self.liquids.contains(*id));
            self.wardrobe.liquids.insert(key, handle.id());
            handle
        })
    }

    fn glass(&mut self, glass: &Glass, source: Option<&Handle<StandardMaterial>>) -> Handle<GlassMaterial> {
        // With no label, all that matters about the source is which faces it shows.
        let source = source.map(Handle::id).filter(|&id| {
            glass_key(glass).has_label
                || self.sources.get(id).is_some_and(|source| source.cull_mode != StandardMaterial::default().cull_mode)
        });
        let key = (source, glass_cut(glass));
        self.wardrobe.glasses.get(&key).and_then(|&id| self.glasses.get_strong_handle(id)).unwrap_or_else(|| {
            let (ramps, texture) =
                (self.images.add(maps::texture(&ramps(glass), false)), self.texture(glass.texture.as_ref()));
            let extension = GlassExtension { rows: self.rows.buffer().clone(), ramps, texture, key: glass_key(glass) };
            let handle =
                self.glasses.add(extension.over(source.and_then(|id| self.sources.get(id)).unwrap_or(&default())));
            self.wardrobe.glasses.retain(|_, id| self.glasses.contains(*id));
            self.wardrobe.glasses.insert(key, handle.id());
            handle
        })
    }
}

/// Gives meshes back what `root` took from them.
fn uncover(commands: &mut Commands, root: Entity, entities: impl Iterator<Item = Entity>) {
    let restore = move |mut entity: EntityWorldMut| {
        let Some(covered) = entity.get::<Covered>().filter(|covered| covered.root == root).cloned() else { return };
        entity.remove::<(Covered, MeshMaterial3d<GlassMaterial>, MeshTag)>();
        if let Some(mesh) = entity.get::<Mesh3d>().map(|mesh| covered.source_mesh(mesh).clone()) {
            entity.insert(Mesh3d(mesh));
        }
        if covered.cast_shadow {
            entity.remove::<NotShadowCaster>();
        } else {
            entity.insert(NotShadowCaster);
        }
        covered.material.into_iter().for_each(|material| _ = entity.insert_if_new(MeshMaterial3d(material)));
        covered.tag.into_iter().for_each(|tag| _ = entity.insert(tag));
    };
    entities.for_each(|entity| _ = commands.entity(entity).queue_silenced(restore));
}

/// Undoes all when `Liquid` or `Glass` is removed. If the other is still there, it starts afresh.
pub(super) fn undress(removal: On<Remove, (Liquid, Glass)>, outfits: Query<&Outfit>, mut commands: Commands) {
    let root = removal.entity;
    if let Ok(outfit) = outfits.get(root) {
        outfit.body.iter().for_each(|(body, _)| commands.entity(*body).try_despawn());
        uncover(&mut commands, root, outfit.covered.iter().copied());
    }
    commands.entity(root).queue_silenced(|mut root: EntityWorldMut| {
        root.remove::<Outfit>();
        if !root.contains::<Liquid>() {
            root.remove::<LiquidState>();
        }
        if !root.contains::<Liquid>() && !root.contains::<Glass>() {
            root.remove::<Shell>();
        }
    });
}
