//! The copies of mirrors' meshes that lay a reflection over them, and the rows that their shader reads.

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::system::SystemParam;
use bevy::light::NotShadowCaster;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy::render::renderer::RenderDevice;
use undula::mirror::{Mirror, Sighting};

use super::MirrorHelper;
use super::pictures::Pictures;
use super::views::{Member, Reflection, Reflections};
use crate::maps::Textures;
use crate::render::{MirrorMaterial, MirrorTextures, Rows, Slot};
use crate::{EffectClock, EffectSource, Effects};

const ROWS: usize = 12;

/// Equal for overlays that can share a material: the mirror's own material, the picture, the noise, and blur.
type MaterialKey = (Option<AssetId<StandardMaterial>>, AssetId<Image>, Option<u64>, bool);

struct Overlay {
    entity: Entity,
    slot: Slot,
    /// Its mesh, material and place, as last given.
    worn: Option<(AssetId<Mesh>, AssetId<MirrorMaterial>, GlobalTransform)>,
    is_painted: bool,
}

/// One reflection's overlays, by the mesh entity that each covers.
#[derive(Default)]
pub(super) struct Overlays(EntityHashMap<Overlay>);

impl Overlays {
    /// Each mirror mesh with its overlay.
    pub(super) fn pairs(&self) -> impl Iterator<Item = (Entity, Entity)> {
        self.0.iter().map(|(&mirror, overlay)| (mirror, overlay.entity))
    }

    /// Despawns those that have not been painted since this was last called.
    pub(super) fn drop_unpainted(&mut self, commands: &mut Commands) {
        let unpainted = self.0.extract_if(|_, overlay| !std::mem::take(&mut overlay.is_painted));
        unpainted.for_each(|(_, overlay)| commands.entity(overlay.entity).try_despawn());
    }
}

type Covered = (
    &'static Mesh3d,
    &'static GlobalTransform,
    Option<&'static MeshMaterial3d<StandardMaterial>>,
    Option<&'static EffectSource>,
);

#[derive(SystemParam)]
pub(super) struct Painter<'w, 's> {
    covered: Query<'w, 's, Covered>,
    pub(super) images: ResMut<'w, Assets<Image>>,
    textures: ResMut<'w, Textures>,
    sources: Res<'w, Assets<StandardMaterial>>,
    events: MessageReader<'w, 's, AssetEvent<StandardMaterial>>,
    materials: ResMut<'w, Assets<MirrorMaterial>>,
    known: Local<'s, HashMap<MaterialKey, crate::WeakHandle<MirrorMaterial>>>,
    rows: ResMut<'w, Rows>,
    device: Res<'w, RenderDevice>,
}

impl Painter<'_, '_> {
    /// Forgets the materials that are gone, or whose source has been edited.
    pub(super) fn note_edits(&mut self) {
        let edited: HashSet<_> = crate::modified(&mut self.events);
        self.known
            .retain(|key, id| self.materials.contains(id.id) && key.0.is_none_or(|source| !edited.contains(&source)));
    }

    /// The screen's size in a reflection's pixels, lowered if the GPU cannot hold the sighting, and the sighting's size.
    pub(super) fn fit(&self, sighting: &Sighting, pixels: Vec2) -> (Vec2, UVec2) {
        let longest = Pictures::longest_side(self.device.limits().max_texture_dimension_2d);
        let pixels = pixels * (longest as f32 / sighting.size(pixels).max_element() as f32).min(1.0);
        (pixels, sighting.size(pixels))
    }

    pub(super) fn paint(
        &mut self,
        overlays: &mut Overlays,
        entity: Entity,
        mirror: &Mirror,
        pictures: &Pictures,
        commands: &mut Commands,
    ) {
        let Ok((mesh, &global, own, under_effects)) = self.covered.get(entity) else { return };
        let own = own.map(|own| own.id()).or(under_effects.map(|source| source.material().id()));
        let (mesh, material) = (mesh.clone(), self.material(own, mirror, pictures));
        let overlay = overlays.0.entry(entity).or_insert_with(|| {
            let slot = self.rows.claim(ROWS);
            // On no layer, it is seen only where it is put on a camera's list.
            let entity = commands.spawn((MirrorHelper, RenderLayers::none(), NotShadowCaster, slot.tag())).id();
            Overlay { entity, slot, worn: None, is_painted: true }
        });
        overlay.is_painted = true;
        let worn = Some((mesh.id(), material.id(), global));
        if std::mem::replace(&mut overlay.worn, worn) != worn {
            commands.entity(overlay.entity).insert((mesh, MeshMaterial3d(material), global));
        }
    }

    fn material(
        &mut self,
        own: Option<AssetId<StandardMaterial>>,
        mirror: &Mirror,
        pictures: &Pictures,
    ) -> Handle<MirrorMaterial> {
        let (own, noise) = (own.filter(|&own| self.sources.contains(own)), mirror.noise());
        let key = (own, pictures.color.id(), noise.map(|noise| noise.digest()), mirror.blur > 0.0);
        crate::shared(&mut self.known, key, &mut self.materials, || {
            let textures = MirrorTextures {
                color: pictures.color.clone(),
                heights: pictures.heights.clone(),
                noise: noise.map(|noise| self.textures.get(noise, &mut self.images)),
            };
            textures.over(own.and_then(|own| self.sources.get(own)), key.3, &self.rows)
        })
    }
}

pub(super) fn write(
    reflections: Res<Reflections>,
    mut mirrors: Query<(&Mirror, &mut EffectClock, Has<Effects>)>,
    rows: Res<Rows>,
    time: Res<Time>,
) {
    // Effects have stepped their clocks already.
    for (_, mut clock, _) in mirrors.iter_mut().filter(|mirror| !mirror.2) {
        let (clock, step) = clock.bypass_change_detection().step(&time);
        clock.step(step.unwrap_or(0.0));
    }
    for reflection in reflections.values() {
        for member in &reflection.group.members {
            let (Ok((mirror, mut clock, _)), Some(overlay)) =
                (mirrors.get_mut(member.root), reflection.overlays.0.get(&member.entity))
            else {
                continue;
            };
            let scroll = mirror.scroll(clock.bypass_change_detection().phases(&time));
            rows.write(&overlay.slot, numbers(reflection, member, mirror, scroll));
        }
    }
}

/// In the order of the constants in `mirror.wgsl`.
fn numbers(reflection: &Reflection, member: &Member, mirror: &Mirror, scroll: Vec2) -> [Vec4; ROWS] {
    let (Reflection { view, group, .. }, pane) = (reflection, &member.pane);
    let clip_from_world = view.upright * view.world_from_view.inverse();
    let ([u, v], tile) = (pane.axes(), mirror.noise_size.unwrap_or(pane.size() / 4.0));
    let noise_from_world = |axis: Vec3| axis.extend(-axis.dot(pane.center)) / tile;
    let flag = f32::from;
    [
        clip_from_world.row(0),
        clip_from_world.row(1),
        clip_from_world.row(3),
        view.needed_uvs,
        pane.normal.extend(mirror.alpha * mirror.strength),
        noise_from_world(u),
        noise_from_world(v),
        (u * mirror.noise_scale.x).extend(mirror.noise_bias()),
        (v * mirror.noise_scale.y).extend(mirror.noise_falloff),
        Vec4::new(scroll.x, scroll.y, mirror.fade_alpha, mirror.fresnel),
        Vec4::new(group.unit / mirror.reach(pane.size()), group.unit, mirror.blur, group.resolution),
        Vec4::new(flag(mirror.range.is_some()), flag(reflection.is_fogged), 0.0, 0.0),
    ]
}
