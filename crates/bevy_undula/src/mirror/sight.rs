//! Corrects the lists of what each camera sees and shadows, once Bevy has made them.

use std::any::TypeId;

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::{NoFrustumCulling, SetViewVisibility, VisibleEntities};
use bevy::light::{CascadeShadowConfig, Cascades};
use bevy::prelude::*;
use undula::Plane;

use super::views::Reflections;
use super::{MirrorHelper, NotReflected};

type Boxes<'w, 's> = Query<'w, 's, (&'static Aabb, &'static GlobalTransform), Without<NoFrustumCulling>>;

/// The least and the greatest height of an entity's box over a plane; unlimited if it is never culled.
fn span(boxes: &Boxes, entity: Entity, plane: Plane) -> [f32; 2] {
    boxes.get(entity).map_or([f32::NEG_INFINITY, f32::INFINITY], |(aabb, global)| {
        let radius = aabb.relative_radius(&plane.normal.into(), &global.affine().matrix3);
        [-radius, radius].map(|side| plane.height_of(global.transform_point(aabb.center.into())) + side)
    })
}

pub(super) fn adjust(
    reflections: Res<Reflections>,
    mut cameras: Query<&mut VisibleEntities>,
    mut overlays: Query<&mut ViewVisibility, With<MirrorHelper>>,
    unreflected: Query<(), With<NotReflected>>,
    boxes: Boxes,
) {
    for reflection in reflections.values() {
        let Ok([mut source, mut own]) = cameras.get_many_mut([reflection.source, reflection.camera]) else { continue };
        let (seen, reflected) = (source.get_mut(TypeId::of::<Mesh3d>()), own.get_mut(TypeId::of::<Mesh3d>()));
        for (mirror, overlay) in reflection.overlays.pairs() {
            // Bevy keeps these lists sorted.
            if let (Err(place), Ok(mut visibility)) = (seen.binary_search(&overlay), overlays.get_mut(overlay)) {
                seen.insert(place, overlay);
                visibility.set_visible();
            }
            if let Ok(place) = reflected.binary_search(&mirror) {
                reflected.remove(place);
            }
        }
        if !unreflected.is_empty() {
            reflected.retain(|&entity| !unreflected.contains(entity));
        }
        // Bevy culls by no far plane.
        if reflection.group.range.is_finite() {
            reflected.retain(|&entity| span(&boxes, entity, reflection.view.plane)[0] <= reflection.group.range);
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
