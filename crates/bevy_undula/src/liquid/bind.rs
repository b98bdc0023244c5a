//! Gives a vessel its liquid's body and its glass, and takes them away again.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use rustc_hash::FxBuildHasher;
use undula::liquid::{Glass, Liquid, Vessel};
use undula::param::{Map, Param, Survey};

use super::glass_material::GlassExtension;
use super::liquid_material::LiquidMaterial;
use super::look::{GlassParams, LiquidColors, LiquidMotion, ramps, reads_place};
use super::shell::{Shell, ShellPart};
use super::state::LiquidState;
use super::vessels::{BodyMesh, Vessels};
use crate::assets::{WeakCache, modified};
use crate::binding::{Appearance, Follows, helper};
use crate::hierarchy::AttachedTo;
use crate::jobs::Job;
use crate::maps::MapReader;
use crate::params::{MapSlot, ParamBuffer, Slot};
use crate::part_names::{NameFinder, PartNames};
use crate::problem::{Blocked, Reporter};

/// On a vessel's root, once it is drawn.
#[derive(Component, Default)]
pub(super) struct VesselBinding {
    /// A digest of all that needs other materials or maps when it changes.
    structure: u64,
    /// The meshes that it hides, or draws as glass.
    covered: Vec<Entity>,
    sources: Vec<AssetId<StandardMaterial>>,
    pub(super) body: Option<Body>,
    pub(super) glass: Option<GlassSlots>,
}

/// The helper entity that draws the liquid.
pub(super) struct Body {
    entity: Entity,
    pub(super) motion: Slot,
    pub(super) colors: Slot,
    pub(super) texture: Option<MapSlot>,
    _mesh: Job<BodyMesh>,
}

pub(super) struct GlassSlots {
    pub(super) params: Slot,
    pub(super) ramps: Arc<MapSlot>,
    pub(super) texture: Option<MapSlot>,
    pub(super) reads_place: bool,
}

/// On a mesh whose [`Appearance`] this vessel has set.
#[derive(Component)]
struct CoveredBy(Entity);

#[derive(SystemParam)]
pub(super) struct VesselBinder<'w, 's> {
    materials_of: Query<'w, 's, &'static MeshMaterial3d<StandardMaterial>>,
    bodies: Query<'w, 's, (), With<AttachedTo>>,
    materials: Res<'w, Assets<StandardMaterial>>,
    meshes: ResMut<'w, Assets<Mesh>>,
    maps: MapReader<'w>,
    names: NameFinder<'w, 's>,
    server: Res<'w, AssetServer>,
    vessels: ResMut<'w, Vessels>,
    params: ResMut<'w, ParamBuffer>,
    /// By [`ramps_digest`].
    ramps: Local<'s, WeakCache<u64, MapSlot>>,
    /// The meshes that vessels wait for, which must not be given up meanwhile.
    awaited: Local<'s, Vec<Job<BodyMesh>>>,
    commands: Commands<'w, 's>,
}

type Root = (
    Entity,
    &'static mut Shell,
    Option<(Ref<'static, Liquid>, &'static LiquidState)>,
    Option<Ref<'static, Glass>>,
    Option<&'static mut VesselBinding>,
);

pub(super) fn bind(
    mut roots: Query<Root>,
    mut binder: VesselBinder,
    mut events: MessageReader<AssetEvent<StandardMaterial>>,
    mut reporter: Reporter,
) {
    let edited = modified(&mut events);
    let _awaited_before = std::mem::take(&mut *binder.awaited);
    for (root, mut shell, liquid, glass, mut binding) in &mut roots {
        let has_edited_source =
            |binding: &VesselBinding| !edited.is_empty() && binding.sources.iter().any(|id| edited.contains(id));
        let is_due = shell.needs_binding || binding.as_deref().is_none_or(has_edited_source);
        let is_edited =
            liquid.as_ref().is_some_and(|liquid| liquid.0.is_changed()) || glass.as_ref().is_some_and(Ref::is_changed);
        if shell.parts.is_none() || shell.is_invalid || !(is_due || is_edited) {
            continue;
        }
        let liquid = liquid.as_ref().and_then(|(liquid, state)| Some((shell.liquid(liquid), state.vessel.as_ref()?)));
        let wanted = Wanted {
            liquid: liquid.filter(|liquid| liquid.0.strength > 0.0),
            glass: glass.as_ref().map(|glass| shell.glass(glass)),
        };
        if !is_due && binding.as_ref().is_some_and(|binding| binding.structure == wanted.structure()) {
            continue;
        }
        let result = binder.bind(root, shell.parts.as_deref().unwrap_or_default(), &wanted, binding.as_deref_mut());
        shell.needs_binding = matches!(result, Err(Blocked::Loading));
        match result {
            Ok(new) => _ = binder.commands.entity(root).try_insert(new),
            Err(Blocked::Loading) => reporter.note_loading(),
            Err(Blocked::By(entity, cause)) => reporter.report(entity, cause, &mut shell.reported),
        }
    }
}

/// What a vessel is to show.
struct Wanted<'a> {
    liquid: Option<(&'a Liquid, &'a Arc<Vessel>)>,
    glass: Option<&'a Glass>,
}

impl Wanted<'_> {
    fn drawn_glass(&self) -> Option<&Glass> {
        self.glass.filter(|glass| glass.replaces_material())
    }

    fn maps(&self) -> Vec<Map> {
        let mut survey = Survey::default();
        if let Some((liquid, _)) = self.liquid {
            undula::Fields::survey(liquid, &mut survey);
        }
        if let Some(glass) = self.drawn_glass() {
            undula::Fields::survey(glass, &mut survey);
        }
        survey.maps
    }

    fn structure(&self) -> u64 {
        let mut hasher = FxBuildHasher.build_hasher();
        self.liquid.map(|(liquid, vessel)| (Arc::as_ptr(vessel), liquid.texture.is_some())).hash(&mut hasher);
        self.glass.is_some().hash(&mut hasher);
        self.drawn_glass()
            .map(|glass| (GlassExtension::of(glass), ramps_digest(glass), reads_place(glass)))
            .hash(&mut hasher);
        for map in self.maps() {
            map.digest().hash(&mut hasher);
        }
        hasher.finish()
    }
}

fn ramps_digest(glass: &Glass) -> u64 {
    let mut survey = Survey::default();
    let mut numbers = Vec::new();
    for ramp in [&glass.ramp, &glass.specular_ramp] {
        ramp.survey(&mut survey);
        ramp.write(&mut numbers);
    }
    let maps: Vec<Option<u64>> = survey.maps.iter().map(Map::digest).collect();
    FxBuildHasher.hash_one((survey.shape(), bytemuck::cast_slice::<f32, u32>(&numbers), maps))
}

impl VesselBinder<'_, '_> {
    fn bind(
        &mut self,
        root: Entity,
        parts: &[ShellPart],
        wanted: &Wanted,
        old: Option<&mut VesselBinding>,
    ) -> Result<VesselBinding, Blocked> {
        // All that can wait or fail comes first.
        self.maps.read_all(&wanted.maps(), root)?;
        let mut sources = Vec::new();
        for part in parts {
            let Ok(material) = self.materials_of.get(part.entity) else { continue };
            if !self.materials.contains(material) {
                return Err(Blocked::missing(&self.server, part.entity, material.id()));
            }
            sources.push(material.id());
        }
        let body_mesh = wanted.liquid.map(|(_, vessel)| self.vessels.body(vessel));
        if let Some(job) = body_mesh.as_ref().filter(|job| job.get().is_none()) {
            self.awaited.push(job.clone());
            return Err(Blocked::Loading);
        }
        let liquid_texture = self.texture(root, wanted.liquid.and_then(|(liquid, _)| liquid.texture.as_ref()))?;
        let old_glass = old.as_ref().and_then(|old| Some(old.glass.as_ref()?.params.clone()));
        let glass = wanted.drawn_glass().map(|glass| self.glass_slots(root, glass, old_glass)).transpose()?;

        let old = old.map(std::mem::take).unwrap_or_default();
        // The game may have despawned it.
        let old_body = old.body.filter(|body| self.bodies.contains(body.entity));
        let is_unlit =
            !sources.is_empty() && sources.iter().all(|&id| self.materials.get(id).is_some_and(|own| own.unlit));
        let body = match (body_mesh, old_body) {
            (Some(mesh), old) => Some(self.bind_body(root, parts, old, mesh, liquid_texture, is_unlit)),
            (None, Some(old)) => {
                self.commands.entity(old.entity).try_despawn();
                None
            }
            (None, None) => None,
        };
        let mut covered = Vec::new();
        for part in parts {
            let appearance = match wanted.drawn_glass().zip(glass.as_ref()) {
                Some((glass, slots)) if part.is_glass => {
                    let own = self.materials_of.get(part.entity).ok().map(|own| own.id());
                    let material = Arc::new(GlassExtension::of(glass).over(own, &self.materials));
                    Appearance::Replaced { material, slot: slots.params.clone() }
                }
                // Alone, liquid stands in for its vessel.
                None if body.is_some() && wanted.glass.is_none() && part.holds_liquid => Appearance::Hidden,
                _ => continue,
            };
            self.commands.entity(part.entity).try_insert((appearance, CoveredBy(root)));
            covered.push(part.entity);
        }
        covered.sort_unstable();
        uncover(
            &mut self.commands,
            root,
            old.covered.into_iter().filter(|entity| covered.binary_search(entity).is_err()),
        );
        Ok(VesselBinding { structure: wanted.structure(), covered, sources, body, glass })
    }

    fn texture(&mut self, root: Entity, map: Option<&Map>) -> Result<Option<MapSlot>, Blocked> {
        map.and_then(Map::pixels)
            .map(|pixels| self.params.map(pixels))
            .transpose()
            .map_err(|cause| Blocked::By(root, cause))
    }

    fn glass_slots(&mut self, root: Entity, glass: &Glass, old: Option<Slot>) -> Result<GlassSlots, Blocked> {
        let digest = ramps_digest(glass);
        let ramps = match self.ramps.get(&digest) {
            Some(known) => known,
            None => {
                self.ramps.insert(digest, self.params.map(&ramps(glass)).map_err(|cause| Blocked::By(root, cause))?)
            }
        };
        let texture = self.texture(root, glass.texture.as_ref())?;
        let params = old.unwrap_or_else(|| self.params.claim_for::<GlassParams>());
        Ok(GlassSlots { params, ramps, texture, reads_place: reads_place(glass) })
    }

    fn bind_body(
        &mut self,
        root: Entity,
        parts: &[ShellPart],
        old: Option<Body>,
        job: Job<BodyMesh>,
        texture: Option<MapSlot>,
        is_unlit: bool,
    ) -> Body {
        let (entity, motion, colors) = match old {
            Some(old) => (old.entity, old.motion, old.colors),
            None => {
                let entity = self.commands.spawn((helper(), AttachedTo(root))).id();
                (entity, self.params.claim_for::<LiquidMotion>(), self.params.claim_for::<LiquidColors>())
            }
        };
        let walls = parts.iter().filter(|part| part.holds_liquid);
        // To effects that choose parts, the liquid goes by the names of its largest wall.
        let largest = walls.clone().max_by(|a, b| a.facts.bounds.size().total_cmp(&b.facts.bounds.size()));
        let names = largest.map(|wall| self.names.names(wall.entity, Entity::PLACEHOLDER)).unwrap_or_default();
        let mesh = job.get().map(|body| body.mesh.handle(&mut self.meshes).clone()).unwrap_or_default();
        let material = Arc::new(LiquidMaterial { is_textured: texture.is_some(), is_unlit });
        let appearance = Appearance::Replaced { material, slot: motion.clone() };
        self.commands.entity(entity).try_insert((Mesh3d(mesh), appearance, follows_walls(parts), PartNames(names)));
        Body { entity, motion, colors, texture, _mesh: job }
    }
}

/// Liquid shows where the meshes that hold it do.
pub(super) fn follows_walls(parts: &[ShellPart]) -> Follows {
    Follows {
        owners: parts.iter().filter(|part| part.holds_liquid).map(|part| part.entity).collect(),
        keeps_layers: false,
    }
}

/// Lets meshes be drawn as the game made them, unless another vessel has taken them in this frame.
fn uncover(commands: &mut Commands, root: Entity, entities: impl Iterator<Item = Entity>) {
    for entity in entities {
        commands.entity(entity).queue_silenced(move |mut entity: EntityWorldMut| {
            if entity.get::<CoveredBy>().is_some_and(|vessel| vessel.0 == root) {
                entity.remove::<(Appearance, CoveredBy)>();
            }
        });
    }
}

/// Undoes all when `Liquid` or `Glass` is removed. If the other is still there, it starts afresh.
pub(super) fn unbind(removal: On<Remove, (Liquid, Glass)>, bindings: Query<&VesselBinding>, mut commands: Commands) {
    let root = removal.entity;
    if let Ok(binding) = bindings.get(root) {
        if let Some(body) = &binding.body {
            commands.entity(body.entity).try_despawn();
        }
        uncover(&mut commands, root, binding.covered.iter().copied());
    }
    commands.entity(root).queue_silenced(|mut root: EntityWorldMut| {
        root.remove::<VesselBinding>();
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
