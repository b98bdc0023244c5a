//! Culling boxes that hold the posed and deformed mesh.

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use undula::Bounds;

use super::object::EffectObject;
use super::poses::Poses;
use super::source::EffectSource;
use crate::components::DrawnBounds;
use crate::meshes::from_aabb;

/// Each new box makes Bevy extract the mesh again, so one that must change gets this share of slack.
const SLACK: f32 = 0.05;

type NewBox = Or<(Changed<Aabb>, Added<EffectSource>)>;

/// A box that Bevy or the user has written is the mesh's box without effects.
pub(super) fn adopt_foreign(
    mut boxes: Query<(Entity, &Aabb, &mut EffectSource), NewBox>,
    mut objects: Query<&mut EffectObject>,
) {
    for (entity, &aabb, mut source) in &mut boxes {
        if source.written_aabb == Some(aabb) {
            continue;
        }
        source.rest_aabb = Some(aabb);
        let Ok(mut object) = objects.get_mut(source.root) else { continue };
        object.is_idle = false;
        if let Some(part) = object.part_mut(entity) {
            part.rest = from_aabb(aabb);
            part.culling_box = None;
            part.needs_bounds = true;
        }
    }
}

pub(super) fn report(
    mut asking: Query<(Entity, &EffectSource, &mut DrawnBounds)>,
    objects: Query<&EffectObject>,
    poses: Poses,
) {
    for (entity, source, mut bounds) in &mut asking {
        let part =
            objects.get(source.root).ok().and_then(|object| object.parts.iter().find(|part| part.entity == entity));
        bounds.0 =
            part.filter(|part| part.rows.is_some()).and_then(|part| Some([part.rest, poses.deformed_bounds(part)?]));
    }
}

/// Whether `present` holds `wanted`, and not much more.
pub(super) fn fits(present: Bounds, wanted: Bounds) -> bool {
    present.contains(wanted) && wanted.grown(4.0 * SLACK * wanted.size()).contains(present)
}

#[derive(SystemParam)]
pub(super) struct Boxes<'w, 's> {
    boxes: Query<'w, 's, (&'static mut Aabb, &'static mut EffectSource, Has<NoFrustumCulling>)>,
    commands: Commands<'w, 's>,
}

impl Boxes<'_, '_> {
    /// Makes the entity's box hold `wanted`; with `None`, stops culling it. Returns the box.
    pub(super) fn write(&mut self, entity: Entity, wanted: Option<Bounds>) -> Option<Bounds> {
        let (mut aabb, mut source, is_unculled) = self.boxes.get_mut(entity).ok()?;
        if wanted.is_none() && !is_unculled {
            source.stopped_culling = true;
            self.commands.entity(entity).try_insert(NoFrustumCulling);
        }
        let mut wanted = wanted?;
        if std::mem::take(&mut source.stopped_culling) {
            self.commands.entity(entity).try_remove::<NoFrustumCulling>();
        }
        if source.written_aabb == Some(*aabb) {
            if fits(from_aabb(*aabb), wanted) {
                return Some(from_aabb(*aabb));
            }
            wanted = wanted.grown(wanted.size() * SLACK);
        }
        *aabb = Aabb::from_min_max(wanted.min, wanted.max);
        source.written_aabb = Some(*aabb);
        Some(from_aabb(*aabb))
    }
}
