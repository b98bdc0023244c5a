//! Corrects the lists of what each camera sees and shadows, once Bevy has made them.

use std::any::TypeId;

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::{NoCpuCulling, NoFrustumCulling, RenderLayers, SetViewVisibility, VisibleEntities};
use bevy::light::{CascadeShadowConfig, Cascades};
use bevy::prelude::*;
use undula::Plane;

use super::components::MirrorHelper;
use super::reflection::Reflections;
use crate::compat::views::VisibleMeshes;
use crate::components::NotReflected;

type Boxes<'w, 's> = Query<'w, 's, (&'static Aabb, &'static GlobalTransform), Without<NoFrustumCulling>>;

/// The least and the greatest height of an entity's box over a plane; unlimited if it is never culled.
fn span(boxes: &Boxes, entity: Entity, plane: Plane) -> [f32; 2] {
    boxes.get(entity).map_or([f32::NEG_INFINITY, f32::INFINITY], |(aabb, global)| {
        let radius = aabb.relative_radius(&plane.normal.into(), &global.affine().matrix3);
        [-radius, radius].map(|side| plane.height_of(global.transform_point(aabb.center.into())) + side)
    })
}

type GpuCulled = (Entity, &'static InheritedVisibility, Option<&'static RenderLayers>);

pub(super) fn adjust(
    reflections: Res<Reflections>,
    mut cameras: Query<&mut VisibleEntities>,
    mut overlays: Query<&mut ViewVisibility, With<MirrorHelper>>,
    gpu_culled: Query<GpuCulled, (With<NoCpuCulling>, With<Mesh3d>)>,
    unreflected: Query<(), With<NotReflected>>,
    boxes: Boxes,
) {
    for reflection in reflections.values() {
        let Ok([mut source, mut own]) = cameras.get_many_mut([reflection.source, reflection.camera]) else { continue };
        for overlay in reflection.overlays.entities() {
            if let Ok(mut visibility) = overlays.get_mut(overlay) {
                visibility.set_visible();
            }
        }
        VisibleMeshes::of(&mut source).extend(reflection.overlays.entities());

        let group = &reflection.group;
        let mut reflected = VisibleMeshes::of(&mut own);
        let shown = gpu_culled
            .iter()
            .filter(|(_, is_visible, layers)| is_visible.get() && group.layers.intersects(layers.unwrap_or_default()));
        reflected.extend(shown.map(|(entity, ..)| entity));
        reflected.retain(|entity| !reflection.overlays.covers(entity));
        if !unreflected.is_empty() {
            reflected.retain(|entity| !unreflected.contains(entity));
        }
        // Bevy culls by no far plane.
        if group.range.is_finite() {
            reflected.retain(|entity| span(&boxes, entity, reflection.view.plane)[0] <= group.range);
        }
    }
}

/// Drops the shadow cascades that begin beyond all that is reflected, or all of them if shadows are off.
pub(super) fn trim_cascades(
    reflections: Res<Reflections>,
    cameras: Query<&VisibleEntities>,
    mut suns: Query<(&mut Cascades, &CascadeShadowConfig)>,
    boxes: Boxes,
) {
    for reflection in reflections.values() {
        let view_from_world = reflection.view.world_from_view.inverse();
        let eye = Plane { normal: -Vec3::from(view_from_world.matrix3.row(2)), level: view_from_world.translation.z };
        let reflected = cameras.get(reflection.camera).ok().filter(|_| reflection.group.shadows);
        let depths = reflected
            .into_iter()
            .flat_map(|seen| seen.get(TypeId::of::<Mesh3d>()))
            .map(|&entity| span(&boxes, entity, eye)[1]);
        let farthest = depths.fold(f32::NEG_INFINITY, f32::max);
        for (mut sun, config) in &mut suns {
            let starts =
                [f32::MIN].into_iter().chain(config.bounds.iter().map(|end| end * (1.0 - config.overlap_proportion)));
            let needed = starts.take_while(|&start| start < farthest).count();
            sun.cascades.get_mut(&reflection.camera).into_iter().for_each(|cascades| cascades.truncate(needed));
        }
    }
}
