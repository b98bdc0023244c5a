//! Decides which reflections this frame needs: one for each camera and mirror plane in its sight.

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::{RenderLayers, VisibilityRange};
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::render::renderer::RenderDevice;
use undula::mirror::{Eye, View};

use super::camera::{self, Source};
use super::components::{MirrorHelper, MirrorLayers};
use super::overlay::OverlaySpawner;
use super::panes::Panes;
use super::pictures::{Pictures, Wanted};
use super::reflection::{Group, Member, Reflection, Reflections};
use crate::hierarchy::Hierarchy;

/// The most mirror planes that reflect for one camera. Those that are smallest on its screen show only their material.
pub const MAX_MIRROR_PLANES: usize = 16;

#[derive(SystemParam)]
pub(super) struct Mirrors<'w, 's> {
    roots: Query<'w, 's, (Entity, &'static Panes, Option<&'static MirrorLayers>)>,
    layers: Query<'w, 's, &'static RenderLayers>,
    ranges: Query<'w, 's, (&'static VisibilityRange, &'static GlobalTransform, Option<&'static Aabb>)>,
    hierarchy: Hierarchy<'w, 's>,
}

impl Mirrors<'_, '_> {
    fn is_in_range(&self, entity: Entity, eye: &Eye) -> bool {
        let Ok((range, global, aabb)) = self.ranges.get(entity) else { return true };
        let center = aabb.filter(|_| range.use_aabb).map_or(Vec3A::ZERO, |aabb| aabb.center);
        range.is_visible_at_all(global.affine().transform_point3a(center).distance(eye.world_from_view.translation))
    }

    fn seen_by(&self, eye: &Eye, layers: &RenderLayers) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for (root, panes, own_layers) in &self.roots {
            let Some(mirror) = panes.mirror.as_ref().filter(|mirror| mirror.reflects()) else { continue };
            for &(entity, pane) in &panes.placed {
                let is_shown = self.layers.get(entity).ok().unwrap_or_default().intersects(layers)
                    && self.hierarchy.is_shown(entity)
                    && self.is_in_range(entity, eye);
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
    mut spawner: OverlaySpawner,
    mut images: ResMut<Assets<Image>>,
    device: Res<RenderDevice>,
    mut commands: Commands,
) {
    let mut unused = std::mem::take(&mut reflections.0);
    for source in &sources {
        let Some(eye) = source.eye() else { continue };
        for group in mirrors.seen_by(&eye, source.layers.unwrap_or_default()) {
            let key = (source.entity, group.members[0].entity);
            let (camera, old_pictures, mut overlays) = match unused.remove(&key) {
                Some(old) => (old.camera, Some(old.pictures), old.overlays),
                None => (camera::spawn(&mut commands), None, default()),
            };
            let has_sky = source.has_sky() && group.range.is_infinite();
            // The screen's size in the reflection's pixels, lowered if the GPU cannot hold the picture.
            let longest = Pictures::longest_side(device.limits().max_texture_dimension_2d) as f32;
            let mut pixels = eye.size * group.resolution;
            pixels *= (longest / group.sighting.size(pixels).max_element() as f32).min(1.0);
            let wanted = Wanted {
                size: group.sighting.size(pixels),
                is_hdr: source.is_hdr,
                has_heights: group.reads_heights || (has_sky && source.atmosphere.is_some()),
                has_mips: group.blurs,
            };
            let pictures = Pictures::for_needs(old_pictures, wanted, &mut images);
            let view = View::new(&eye, group.members[0].pane.plane(), &group.sighting, pixels, pictures.size());
            for member in &group.members {
                let Ok((_, Panes { mirror: Some(mirror), .. }, _)) = mirrors.roots.get(member.root) else { continue };
                spawner.keep(&mut overlays, member.entity, mirror, &pictures, &mut commands);
            }
            overlays.drop_unused(&mut commands);
            let is_fogged = !eye.is_orthographic();
            let reflection =
                Reflection { source: source.entity, camera, group, view, pictures, overlays, has_sky, is_fogged };
            camera::set(commands.entity(camera), &reflection, &source);
            reflections.0.insert(key, reflection);
        }
    }
    for mut reflection in unused.into_values() {
        reflection.overlays.drop_unused(&mut commands);
        commands.entity(reflection.camera).try_despawn();
    }
}
