//! Decides which reflections this frame needs: one for each camera and mirror plane in its sight.

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use undula::mirror::{Eye, Mirror, Pane, Sighting, View};

use super::camera::{self, Source};
use super::overlay::{Overlays, Painter};
use super::pictures::{Pictures, Wanted};
use super::{MirrorHelper, MirrorLayers, Panes};
use crate::hierarchy::Hierarchy;

/// The most mirror planes that reflect for one camera. Those that are smallest on its screen show only their material.
pub const MAX_MIRROR_PLANES: usize = 16;

/// A mirror's mesh that a camera sees.
pub(super) struct Member {
    pub(super) root: Entity,
    pub(super) entity: Entity,
    pub(super) pane: Pane,
}

/// The mirrors of one plane, and the most that any of them asks for.
pub(super) struct Group {
    pub(super) members: Vec<Member>,
    sighting: Sighting,
    pub(super) layers: RenderLayers,
    /// Infinite if there is no limit.
    pub(super) range: f32,
    /// The length that heights are stored as shares of.
    pub(super) unit: f32,
    pub(super) resolution: f32,
    pub(super) shadows: bool,
    blurs: bool,
    reads_heights: bool,
}

impl Group {
    fn of(member: Member, mirror: &Mirror, sighting: Sighting, layers: &RenderLayers) -> Self {
        Group {
            unit: mirror.reach(member.pane.size()),
            members: vec![member],
            sighting,
            layers: layers.clone(),
            range: mirror.range.unwrap_or(f32::INFINITY),
            resolution: mirror.resolution,
            shadows: mirror.shadows,
            blurs: mirror.blur > 0.0,
            reads_heights: mirror.range.is_some() || mirror.blur > 0.0 || mirror.noise().is_some(),
        }
    }

    fn join(&mut self, other: Group) {
        self.members.extend(other.members);
        self.sighting = self.sighting.union(other.sighting);
        self.layers = self.layers.union(&other.layers);
        self.range = self.range.max(other.range);
        self.unit = self.unit.max(other.unit);
        self.resolution = self.resolution.max(other.resolution);
        self.shadows |= other.shadows;
        self.blurs |= other.blurs;
        self.reads_heights |= other.reads_heights;
    }
}

/// One plane's reflection for one camera.
pub(super) struct Reflection {
    pub(super) source: Entity,
    pub(super) camera: Entity,
    pub(super) group: Group,
    pub(super) view: View,
    pub(super) pictures: Pictures,
    pub(super) overlays: Overlays,
    pub(super) has_sky: bool,
    /// Whether its picture has the source's fog in it already. An orthographic one cannot, as its eye seems far away.
    pub(super) is_fogged: bool,
}

/// By the camera that sees it, and its first mesh.
#[derive(Resource, Default, Deref)]
pub(super) struct Reflections(HashMap<(Entity, Entity), Reflection>);

#[derive(SystemParam)]
pub(super) struct Mirrors<'w, 's> {
    roots: Query<'w, 's, (Entity, &'static Mirror, &'static Panes, Option<&'static MirrorLayers>)>,
    layers: Query<'w, 's, &'static RenderLayers>,
    hierarchy: Hierarchy<'w, 's>,
}

impl Mirrors<'_, '_> {
    fn seen_by(&self, eye: &Eye, layers: &RenderLayers) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for (root, mirror, panes, own_layers) in self.roots.iter().filter(|root| root.1.reflects()) {
            for &(entity, pane) in &panes.placed {
                let is_shown = self.layers.get(entity).ok().unwrap_or_default().intersects(layers)
                    && self.hierarchy.is_shown(entity);
                let Some(sighting) = is_shown.then(|| eye.sees(&pane, mirror)).flatten() else { continue };
                let reflected = own_layers.map_or(layers, |own| &own.0);
                let alone = Group::of(Member { root, entity, pane }, mirror, sighting, reflected);
                match groups.iter_mut().find(|group| group.members[0].pane.is_level_with(&pane)) {
                    Some(group) => group.join(alone),
                    None => groups.push(alone),
                }
            }
        }
        groups.sort_by(|a, b| b.sighting.area().total_cmp(&a.sighting.area()));
        groups.truncate(MAX_MIRROR_PLANES);
        groups
    }
}

pub(super) fn plan(
    sources: Query<Source, (With<Camera3d>, Without<MirrorHelper>)>,
    mirrors: Mirrors,
    mut reflections: ResMut<Reflections>,
    mut painter: Painter,
    mut commands: Commands,
) {
    let mut unused = std::mem::take(&mut reflections.0);
    painter.note_edits();
    for source in &sources {
        let Some(eye) = source.eye() else { continue };
        for group in mirrors.seen_by(&eye, source.layers.unwrap_or_default()) {
            let key = (source.entity, group.members[0].entity);
            let (camera, old_pictures, mut overlays) = match unused.remove(&key) {
                Some(old) => (old.camera, Some(old.pictures), old.overlays),
                None => (camera::spawn(&mut commands), None, default()),
            };
            let has_sky = source.has_sky() && group.range.is_infinite();
            let (pixels, size) = painter.fit(&group.sighting, eye.size * group.resolution);
            let wanted = Wanted {
                size,
                is_hdr: source.is_hdr,
                has_heights: group.reads_heights || (has_sky && source.atmosphere.is_some()),
                has_mips: group.blurs,
            };
            let pictures = Pictures::for_needs(old_pictures, wanted, &mut painter.images);
            let view = View::new(&eye, group.members[0].pane.plane(), &group.sighting, pixels, pictures.size());
            for member in &group.members {
                let Ok((_, mirror, ..)) = mirrors.roots.get(member.root) else { continue };
                painter.paint(&mut overlays, member.entity, mirror, &pictures, &mut commands);
            }
            overlays.drop_unpainted(&mut commands);
            let is_fogged = !eye.is_orthographic();
            let reflection =
                Reflection { source: source.entity, camera, group, view, pictures, overlays, has_sky, is_fogged };
            camera::set(commands.entity(camera), &reflection, &source);
            reflections.0.insert(key, reflection);
        }
    }
    for mut reflection in unused.into_values() {
        reflection.overlays.drop_unpainted(&mut commands);
        commands.entity(reflection.camera).try_despawn();
    }
}
