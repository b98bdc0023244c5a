//! Gives a vessel's meshes their materials, and spawns the helpers that draw the rest.

use std::any::Any;
use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;
use undula::Fields;
use undula::liquid::{Glass, Liquid, Role};
use undula::param::Map;

use super::binding::{CoveredBy, LensSlots, OpaqueSlots, ToonSlots, VesselBinding, follows_walls, uncover};
use super::clear::{ClearLook, ClearMaterial, ClearMotion, Depth, Drawing, GpuLens, OwnGlass, Piece};
use super::glass_material::GlassExtension;
use super::glazing::{GlazedPart, Glazier, Glazing, GlazingRequest, finish_of};
use super::glow::GlowOf;
use super::label::{Label, LabelMaterial, LabelParams, TwoSided};
use super::liquid_material::LiquidMaterial;
use super::look::{GlassParams, LiquidColors, LiquidMotion, ramps, reads_place};
use super::shell::{Shell, ShellPart};
use super::state::LiquidState;
use super::vessels::{BodyMesh, Vessels};
use super::wanted::{Wanted, ramps_digest};
use crate::assets::{WeakCache, modified};
use crate::binding::{Appearance, Follows, Replacement, UndulaHelper, helper, put};
use crate::components::NoEffects;
use crate::hierarchy::AttachedTo;
use crate::jobs::Job;
use crate::maps::MapReader;
use crate::params::{MapSlot, ParamBuffer, Slot};
use crate::part_names::{NameFinder, PartNames};
use crate::problem::{Blocked, Reporter};

#[derive(SystemParam)]
pub(super) struct VesselBinder<'w, 's> {
    materials_of: Query<'w, 's, &'static MeshMaterial3d<StandardMaterial>>,
    helpers: Query<'w, 's, (), With<UndulaHelper>>,
    materials: Res<'w, Assets<StandardMaterial>>,
    meshes: ResMut<'w, Assets<Mesh>>,
    maps: MapReader<'w>,
    names: NameFinder<'w, 's>,
    server: Res<'w, AssetServer>,
    vessels: ResMut<'w, Vessels>,
    glazier: Glazier<'w, 's>,
    params: ResMut<'w, ParamBuffer>,
    /// By [`ramps_digest`].
    ramps: Local<'s, WeakCache<u64, MapSlot>>,
    /// The jobs that vessels wait for, which must not be given up meanwhile.
    awaited: Local<'s, Vec<Arc<dyn Any + Send + Sync>>>,
    commands: Commands<'w, 's>,
}

type Root = (
    Entity,
    &'static mut Shell,
    Option<(Ref<'static, Liquid>, &'static LiquidState)>,
    Option<Ref<'static, Glass>>,
    Option<&'static VesselBinding>,
);

pub(super) fn bind(
    mut roots: Query<Root>,
    mut binder: VesselBinder,
    mut events: MessageReader<AssetEvent<StandardMaterial>>,
    mut reporter: Reporter,
) {
    let edited = modified(&mut events);
    let _awaited_before = std::mem::take(&mut *binder.awaited);
    for (root, mut shell, liquid, glass, binding) in &mut roots {
        let has_edited_source =
            |binding: &VesselBinding| !edited.is_empty() && binding.sources.iter().any(|id| edited.contains(id));
        let is_due = shell.needs_binding || binding.is_none_or(has_edited_source);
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
        if !is_due && binding.is_some_and(|binding| binding.structure == wanted.structure()) {
            continue;
        }
        // The lens depends on the liquid, so it is not made until the cavity is known.
        let result = if wanted.needs_lens() && shell.awaits_cavity() {
            Err(Blocked::Loading)
        } else {
            binder.bind(root, &shell, &wanted, binding.unwrap_or(&default()))
        };
        shell.needs_binding = matches!(result, Err(Blocked::Loading));
        match result {
            Ok(new) => _ = binder.commands.entity(root).try_insert(new),
            Err(Blocked::Loading) => reporter.note_loading(),
            Err(Blocked::By(entity, cause)) => reporter.report(entity, cause, &mut shell.reported),
        }
    }
}

/// One vessel, while it is being bound.
struct Subject<'a> {
    root: Entity,
    shell: &'a Shell,
    parts: &'a [ShellPart],
    wanted: &'a Wanted<'a>,
    glazing: Option<&'a Glazing>,
    old: &'a VesselBinding,
}

impl Subject<'_> {
    fn role(&self, part: usize) -> Role {
        self.glazing.map(|glazing| glazing.roles[part]).unwrap_or_default()
    }

    /// The lens of the walls, if rays can be traced through it.
    fn lens(&self) -> Option<&Arc<GpuLens>> {
        self.glazing?.lens.as_ref().filter(|lens| !lens.is_thin)
    }

    /// The first part of physical glass that is a wall.
    fn first_glass_wall(&self) -> Option<usize> {
        self.wanted.physical_glass()?;
        (0..self.parts.len()).find(|&part| self.role(part).is_glass && self.role(part).is_wall)
    }

    /// Whether the glass draws the liquid too.
    fn glass_shows_liquid(&self) -> bool {
        self.wanted.liquid.is_some() && self.lens().is_some() && self.first_glass_wall().is_some()
    }
}

impl VesselBinder<'_, '_> {
    fn bind(
        &mut self,
        root: Entity,
        shell: &Shell,
        wanted: &Wanted,
        old: &VesselBinding,
    ) -> Result<VesselBinding, Blocked> {
        // All that can wait or fail comes first.
        let parts = shell.parts.as_deref().unwrap_or_default();
        let mut new = VesselBinding { structure: wanted.structure(), has_liquid: wanted.liquid.is_some(), ..default() };
        self.maps.read_all(&wanted.maps(), root)?;
        for part in parts {
            let Ok(material) = self.materials_of.get(part.entity) else { continue };
            if !self.materials.contains(material) {
                return Err(Blocked::missing(&self.server, part.entity, material.id()));
            }
            new.sources.push(material.id());
        }
        let glazing = (wanted.drawn_glass().is_some() || wanted.needs_lens()).then(|| self.glaze(parts, wanted));
        let subject = Subject {
            root,
            shell,
            parts,
            wanted,
            glazing: glazing.as_ref().map(|job| self.wait(job)).transpose()?,
            old,
        };
        let body_mesh = match wanted.liquid {
            Some((_, vessel)) if !subject.glass_shows_liquid() || vessel.is_open() => {
                Some(self.vessels.body(vessel, shell.mesh_from_object(), subject.glass_shows_liquid()))
            }
            _ => None,
        };
        body_mesh.as_ref().map(|job| self.wait(job)).transpose()?;
        new.liquid_texture = self.texture(root, wanted.liquid.and_then(|(liquid, _)| liquid.texture.as_ref()))?;
        new.glass_texture = self.texture(root, wanted.drawn_glass().and_then(|glass| glass.texture.as_ref()))?;
        new.toon_glass = wanted.toon_glass().map(|glass| self.toon_slots(root, glass, old)).transpose()?;

        if let Some(part) = subject.first_glass_wall() {
            let lens = subject.glazing.and_then(|glazing| glazing.lens.clone());
            let glass = Some(OwnGlass::of(self.own_material(&parts[part])));
            new.lenses.extend(lens.map(|lens| self.lens_slots(old, lens, None, glass, subject.glass_shows_liquid())));
        }
        if let Some(mesh) = body_mesh {
            self.bind_body(&subject, mesh, &mut new);
        }
        for index in 0..parts.len() {
            self.bind_part(&subject, index, &mut new);
        }
        if wanted.gives_light() {
            let lamp = self.reuse(old.glow_light, (GlowOf(root), PointLight { intensity: 0.0, ..default() }));
            new.glow_light = Some(self.commands.entity(lamp).try_insert(follows_walls(parts)).id());
        }

        new.glazing = glazing.clone();
        new.covered.sort_unstable();
        for &entity in old.covered.iter().filter(|entity| new.covered.binary_search(entity).is_err()) {
            uncover(&mut self.commands, root, entity);
        }
        for helper in old.helpers().filter(|&helper| new.helpers().all(|kept| kept != helper)) {
            self.commands.entity(helper).try_despawn();
        }
        Ok(new)
    }

    fn wait<'a, T: Send + Sync + 'static>(&mut self, job: &'a Job<T>) -> Result<&'a T, Blocked> {
        // One that is done is kept too, as the vessel may go on to wait for another.
        self.awaited.push(job.clone());
        job.get().ok_or(Blocked::Loading)
    }

    /// A helper that is still there, or else a new one with `bundle`. The game may have despawned it.
    fn reuse(&mut self, old: Option<Entity>, bundle: impl Bundle) -> Entity {
        old.filter(|&old| self.helpers.contains(old)).unwrap_or_else(|| self.commands.spawn((helper(), bundle)).id())
    }

    fn own_material(&self, part: &ShellPart) -> Option<&StandardMaterial> {
        self.materials.get(self.materials_of.get(part.entity).ok()?)
    }

    fn glaze(&mut self, parts: &[ShellPart], wanted: &Wanted) -> Job<Glazing> {
        let names_parts = wanted.glass.is_some_and(|glass| !glass.selection().is_all());
        let mut glazed = Vec::new();
        for part in parts {
            let is_rigid = wanted.liquid.is_some() || part.facts.joints.is_empty();
            let is_read = part.facts.is_readable && is_rigid && (wanted.needs_lens() || parts.len() > 1);
            let mut finish = finish_of(self.own_material(part));
            finish.is_chosen = names_parts.then_some(part.is_chosen_as_glass);
            glazed.push(GlazedPart {
                mesh: if is_read { self.meshes.get(part.mesh).map(|mesh| part.facts.copy(mesh)) } else { None },
                bounds: part.facts.bounds,
                object_from_mesh: part.object_from_mesh,
                finish,
                may_be_wall: part.holds_liquid || wanted.liquid.is_none(),
            });
        }
        self.glazier.glaze(GlazingRequest {
            parts: glazed,
            interior: wanted.interior(),
            needs_lens: wanted.needs_lens(),
            is_physical: wanted.physical_glass().is_some(),
        })
    }

    fn texture(&mut self, root: Entity, map: Option<&Map>) -> Result<Option<MapSlot>, Blocked> {
        let pixels = map.and_then(Map::pixels);
        pixels.map(|pixels| self.params.map(pixels)).transpose().map_err(|cause| Blocked::By(root, cause))
    }

    fn toon_slots(&mut self, root: Entity, glass: &Glass, old: &VesselBinding) -> Result<ToonSlots, Blocked> {
        let digest = ramps_digest(glass);
        let ramps = match self.ramps.get(&digest) {
            Some(known) => known,
            None => {
                self.ramps.insert(digest, self.params.map(&ramps(glass)).map_err(|cause| Blocked::By(root, cause))?)
            }
        };
        let params = old.toon_glass.as_ref().map(|old| old.params.clone());
        let params = params.unwrap_or_else(|| self.params.claim_for::<GlassParams>());
        Ok(ToonSlots { params, ramps, reads_place: reads_place(glass) })
    }

    fn lens_slots(
        &mut self,
        old: &VesselBinding,
        lens: Arc<GpuLens>,
        part: Option<Entity>,
        glass: Option<OwnGlass>,
        has_liquid: bool,
    ) -> LensSlots {
        match old.lenses.iter().find(|old| old.part == part && old.glass.is_some() == glass.is_some()) {
            Some(old) => LensSlots { lens, glass, has_liquid, ..old.clone() },
            None => {
                let motion = self.params.claim_for::<ClearMotion>();
                LensSlots { lens, motion, look: self.params.claim_for::<ClearLook>(), part, glass, has_liquid }
            }
        }
    }

    /// Spawns what draws the liquid, or the lid of the glass that does.
    fn bind_body(&mut self, subject: &Subject, job: Job<BodyMesh>, new: &mut VesselBinding) {
        let &Subject { root, shell, parts, wanted, old, .. } = subject;
        let owner = shell.anchor(root);
        let entity = self.reuse(old.body.as_ref().filter(|old| old.1 == owner).map(|old| old.0), AttachedTo(owner));
        let is_unlit = |&id: &AssetId<StandardMaterial>| self.materials.get(id).is_some_and(|own| own.unlit);
        let is_unlit = !new.sources.is_empty() && new.sources.iter().all(is_unlit);
        let mut piece = Piece { group: root, depth: Depth::Nearest, blurs: wanted.is_cloudy(), beam: None };
        let (appearance, piece) = match subject.lens() {
            Some(_) if subject.glass_shows_liquid() => (clear(Drawing::Lid, &new.lenses[0]), Some(piece)),
            Some(lens) if wanted.clarity() > Some(0.0) => {
                let slots = self.lens_slots(old, lens.clone(), None, None, true);
                piece.beam = Some((lens.clone(), slots.motion.first_row(), shell.mesh_from_object()));
                let appearance = clear(Drawing::Body { is_unlit }, &slots);
                new.lenses.push(slots);
                (appearance, Some(piece))
            }
            _ => {
                let slots = new.opaque_liquid.insert(old.opaque_liquid.clone().unwrap_or_else(|| OpaqueSlots {
                    motion: self.params.claim_for::<LiquidMotion>(),
                    colors: self.params.claim_for::<LiquidColors>(),
                }));
                (replaced(LiquidMaterial { is_textured: new.liquid_texture.is_some(), is_unlit }, &slots.motion), None)
            }
        };
        // To effects that choose parts, the liquid goes by the names of its largest wall.
        let names = self.names.names(owner, Entity::PLACEHOLDER);
        let mesh = job.get().map(|body| body.mesh.handle(&mut self.meshes).clone()).unwrap_or_default();
        let mut helper = self.commands.entity(entity);
        helper.try_insert((Mesh3d(mesh), appearance, follows_walls(parts), PartNames(names)));
        put(&mut helper, piece);
        new.body = Some((entity, owner, job));
    }

    fn bind_part(&mut self, subject: &Subject, index: usize, new: &mut VesselBinding) {
        let &Subject { root, parts, wanted, .. } = subject;
        let part = &parts[index];
        let own = self.materials_of.get(part.entity).ok().map(|own| own.id());
        let is_glass = wanted.drawn_glass().is_some() && subject.role(index).is_glass;
        // An ordinary see-through wall must be drawn after the liquid in it, whatever their middles' distances.
        let cover = Piece { group: root, depth: Depth::Cover, blurs: false, beam: None };
        let mut piece = (subject.role(index).is_wall && !new.lenses.is_empty()).then(|| cover.clone());
        let appearance = if let (true, Some(slots)) = (is_glass, &new.toon_glass) {
            let extension =
                GlassExtension { is_textured: new.glass_texture.is_some(), casts_shadows: wanted.has_labels() };
            Some(replaced(extension.over(own, &self.materials), &slots.params))
        } else if is_glass {
            let (appearance, of_glass) = self.bind_physical(subject, index, new);
            piece = Some(of_glass);
            Some(appearance)
        } else if wanted.glass.is_none() && new.has_liquid && part.holds_liquid {
            // Alone, liquid stands in for its vessel.
            Some(Appearance::Hidden)
        } else if wanted.drawn_glass().is_some() && self.own_material(part).is_some_and(|own| own.cull_mode.is_some()) {
            own.map(|own| replaced(TwoSided(own), self.label_params(subject, new)))
        } else {
            None
        };
        if is_glass && wanted.has_labels() {
            let group = piece.as_ref().map(|piece| piece.group);
            self.bind_label(subject, part.entity, own, group.map(|group| Piece { group, ..cover }), new);
        }
        if appearance.is_some() || piece.is_some() {
            let mut entity = self.commands.entity(part.entity);
            entity.try_insert(CoveredBy(root));
            put(&mut entity, appearance);
            put(&mut entity, piece);
            new.covered.push(part.entity);
        }
    }

    fn bind_physical(&mut self, subject: &Subject, index: usize, new: &mut VesselBinding) -> (Appearance, Piece) {
        let part = &subject.parts[index];
        let material = self.own_material(part);
        let own = OwnGlass::of(material);
        let is_inside_out = subject.glazing.is_some_and(|glazing| glazing.is_inside_out[index]);
        let own_culled = material.map_or(StandardMaterial::default().cull_mode, |own| own.cull_mode);
        let culled = if is_inside_out { None } else { own_culled };
        let is_frosted = subject.wanted.glass.is_some_and(|glass| own.roughness(glass) > 0.0);
        let blurs = is_frosted || subject.wanted.is_cloudy();
        let mut piece = Piece { group: subject.root, depth: Depth::Nearest, blurs, beam: None };
        let mut mesh_from_lens = Affine3A::IDENTITY;
        let own_lens = subject.glazing.and_then(|glazing| glazing.own_lenses[index].clone());
        let slots = if let Some(lens) = own_lens {
            piece.group = part.entity;
            new.lenses.push(self.lens_slots(subject.old, lens, Some(part.entity), Some(own), false));
            &new.lenses[new.lenses.len() - 1]
        } else {
            mesh_from_lens = part.object_from_mesh.inverse();
            &new.lenses[0]
        };
        if subject.first_glass_wall() == Some(index) && !slots.lens.is_thin {
            piece.beam = Some((slots.lens.clone(), slots.motion.first_row(), mesh_from_lens));
        }
        (clear(Drawing::Glass(culled), slots), piece)
    }

    fn label_params<'a>(&mut self, subject: &Subject, new: &'a mut VesselBinding) -> &'a Slot {
        let claim = || subject.old.label_params.clone().unwrap_or_else(|| self.params.claim_for::<LabelParams>());
        new.label_params.get_or_insert_with(claim)
    }

    fn bind_label(
        &mut self,
        subject: &Subject,
        glass: Entity,
        source: Option<AssetId<StandardMaterial>>,
        piece: Option<Piece>,
        new: &mut VesselBinding,
    ) {
        let old = subject.old.labels.iter().find(|label| label.0 == glass).map(|label| label.1);
        let follows = Follows { owners: [glass].into_iter().collect(), keeps_layers: false };
        // It borrows the glass's effects.
        let entity = self.reuse(old, (AttachedTo(glass), Label::default(), NoEffects, follows));
        let is_blended = subject.wanted.glass.is_some_and(|glass| glass.strength < 1.0);
        let appearance = replaced(LabelMaterial { source, is_blended }, self.label_params(subject, new));
        put(self.commands.entity(entity).try_insert(appearance), piece);
        new.labels.push((glass, entity));
    }
}

fn replaced(material: impl Replacement, slot: &Slot) -> Appearance {
    Appearance::Replaced { material: Arc::new(material), slot: slot.clone() }
}

fn clear(drawing: Drawing, slots: &LensSlots) -> Appearance {
    replaced(ClearMaterial { drawing, lens: slots.lens.clone() }, &slots.motion)
}
