//! Finds the mirrors that one camera sees, and groups them by plane.

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::{RenderLayers, VisibilityRange};
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use undula::WaterKind;
use undula::mirror::{Eye, Mirror, Pane, Relief};

use super::components::MirrorLayers;
use super::panes::Panes;
use super::reflection::{Group, Member, Reflection};
use crate::binding::Deformation;
use crate::components::{DrawnBounds, NotReflected};
use crate::hierarchy::Hierarchy;

/// Effects count as moving a mirror by at most this share of its size.
const MOST_RELIEF: f32 = 0.25;

type Surface = (
    &'static GlobalTransform,
    Option<&'static DrawnBounds>,
    Option<&'static Deformation>,
    Option<&'static MeshMaterial3d<StandardMaterial>>,
);

#[derive(SystemParam)]
pub(super) struct Mirrors<'w, 's> {
    roots: Query<'w, 's, (Entity, &'static Panes, Option<&'static MirrorLayers>)>,
    layers: Query<'w, 's, &'static RenderLayers>,
    ranges: Query<'w, 's, (&'static VisibilityRange, &'static GlobalTransform, Option<&'static Aabb>)>,
    unreflected: Query<'w, 's, (), With<NotReflected>>,
    surfaces: Query<'w, 's, Surface>,
    materials: Res<'w, Assets<StandardMaterial>>,
    hierarchy: Hierarchy<'w, 's>,
}

impl Mirrors<'_, '_> {
    pub(super) fn settings(&self, root: Entity) -> Option<&Mirror> {
        self.roots.get(root).ok()?.1.mirror.as_ref()
    }

    /// `parent` is the reflection that the eye draws, if it is no camera of the game's.
    pub(super) fn seen_by(&self, eye: &Eye, layers: &RenderLayers, parent: Option<&Reflection>) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for (root, panes, own_layers) in &self.roots {
            let Some(mirror) = panes.mirror.as_ref().filter(|mirror| mirror.reflects()) else { continue };
            for &(entity, pane) in &panes.placed {
                let is_shown = self.layers.get(entity).ok().unwrap_or_default().intersects(layers)
                    && self.hierarchy.is_shown(entity)
                    && self.is_in_range(entity, eye)
                    && parent.is_none_or(|parent| self.is_reflected(entity, &pane, parent));
                if !is_shown {
                    continue;
                }
                let member = self.member(root, entity, pane, mirror);
                let behind = parent.map(|parent| parent.view.plane);
                let Some(sighting) = eye.sees_surface(&pane, mirror, member.relief, behind) else { continue };
                let alone = Group::of(member, mirror, sighting, own_layers.map_or(layers, |own| &own.0));
                match groups.iter_mut().find(|group| group.members[0].pane.is_level_with(&pane)) {
                    Some(group) => group.join(alone),
                    None => groups.push(alone),
                }
            }
        }
        groups
    }

    fn is_in_range(&self, entity: Entity, eye: &Eye) -> bool {
        let Ok((range, global, aabb)) = self.ranges.get(entity) else { return true };
        let center = aabb.filter(|_| range.use_aabb).map_or(Vec3A::ZERO, |aabb| aabb.center);
        range.is_visible_at_all(global.affine().transform_point3a(center).distance(eye.world_from_view.translation))
    }

    fn is_reflected(&self, entity: Entity, pane: &Pane, by: &Reflection) -> bool {
        !self.unreflected.contains(entity)
            && !by.overlays.covers(entity)
            && pane.corners().iter().any(|&corner| by.view.plane.height_of(corner) <= by.group.range)
    }

    fn member(&self, root: Entity, entity: Entity, pane: Pane, mirror: &Mirror) -> Member {
        let mut member = Member { root, entity, pane, relief: Relief::default(), water: WaterKind::None };
        let Ok((global, bounds, deformation, material)) = self.surfaces.get(entity) else { return member };
        if let Some(deformation) = deformation {
            let program = &deformation.stack.program;
            member.water = deformation.needs.water;
            if program.deforms()
                && let Some(DrawnBounds(Some([rest, drawn]))) = bounds
            {
                let reach = |direction: Vec3| {
                    // How much farther one box goes in that direction than the other.
                    let along = global.affine().matrix3.transpose() * direction;
                    let end = |bounds: &undula::Bounds| (bounds.min * along).max(bounds.max * along).element_sum();
                    (end(drawn) - end(rest)).clamp(0.0, MOST_RELIEF * pane.size())
                };
                let [u, v] = pane.axes();
                member.relief.below = reach(-pane.normal);
                member.relief.above = reach(pane.normal);
                member.relief.sideways = [u, -u, v, -v].map(reach).into_iter().fold(0.0, f32::max);
            }
            member.relief.bends = program.deforms() || program.bumps();
        }
        let material = material.and_then(|material| self.materials.get(material));
        member.relief.bends |= material.is_some_and(|material| material.normal_map_texture.is_some())
            || mirror.ripples_on(member.water) > 0.0;
        member
    }
}
