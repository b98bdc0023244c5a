//! Culling boxes that hold the posed and deformed mesh.

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use undula::{Bounds, Mount, Program};

use super::rig::{EffectSource, Part, Rig};
use crate::meshes::from_aabb;

/// Each new box makes Bevy extract the mesh again, so one that must change gets this share of slack.
const SLACK: f32 = 0.05;

#[derive(SystemParam)]
pub(crate) struct Poses<'w, 's> {
    pub(super) globals: Query<'w, 's, Ref<'static, GlobalTransform>>,
    skins: Query<'w, 's, &'static SkinnedMesh>,
    bind_poses: Option<Res<'w, Assets<SkinnedMeshInverseBindposes>>>,
    mesh_weights: Query<'w, 's, &'static MeshMorphWeights>,
    shared_weights: Query<'w, 's, &'static MorphWeights>,
}

impl Poses<'_, '_> {
    pub(super) fn is_skinned(&self, entity: Entity) -> bool {
        self.skins.contains(entity)
    }

    pub(crate) fn mount(&self, entity: Entity, root: Entity) -> Mount {
        match (self.is_skinned(entity), entity == root) {
            (true, _) => Mount::Skinned,
            (false, true) => Mount::Whole,
            (false, false) => Mount::Part,
        }
    }

    /// Skinned meshes are joined as they lie in their own space, unless it matters which way is up.
    pub(crate) fn joining_pose(&self, entity: Entity, root: Entity, program: &Program) -> Affine3A {
        self.bind_pose(entity, root).filter(|_| program.reads_exposure()).unwrap_or_default()
    }

    /// For each joint of a skinned mesh, from the mesh to the world, given where each entity is.
    pub(crate) fn joints(
        &self,
        entity: Entity,
        world_from: impl Fn(Entity) -> Option<Affine3A>,
    ) -> Option<Vec<Affine3A>> {
        let Ok(skin) = self.skins.get(entity) else { return Some(Vec::new()) };
        let binds = self.bind_poses.as_ref()?.get(&skin.inverse_bindposes)?;
        skin.joints
            .iter()
            .zip(binds.iter())
            .map(|(&joint, bind)| Some(world_from(joint)? * Affine3A::from_mat4(*bind)))
            .collect()
    }

    pub(crate) fn world_from(&self, entity: Entity) -> Option<Affine3A> {
        self.globals.get(entity).ok().map(|global| global.affine())
    }

    fn joint_matrix(&self, skin: &SkinnedMesh, joint: usize) -> Option<Affine3A> {
        let inverse_bind = self.bind_poses.as_ref()?.get(&skin.inverse_bindposes)?.get(joint)?;
        Some(self.world_from(*skin.joints.get(joint)?)? * Affine3A::from_mat4(*inverse_bind))
    }

    /// Where a skinned mesh's bind pose lies in its object, going by the first joint.
    pub(crate) fn bind_pose(&self, entity: Entity, root: Entity) -> Option<Affine3A> {
        let world_from_mesh = self.joint_matrix(self.skins.get(entity).ok()?, 0)?;
        Some(self.world_from(root)?.inverse() * world_from_mesh).filter(Affine3A::is_finite)
    }

    pub(crate) fn morph_weights(&self, entity: Entity) -> &[f32] {
        match self.mesh_weights.get(entity) {
            Ok(MeshMorphWeights::Value { weights }) => weights,
            Ok(MeshMorphWeights::Reference(owner)) => {
                self.shared_weights.get(*owner).map_or(&[][..], MorphWeights::weights)
            }
            Err(_) => &[],
        }
    }

    /// How far morphs move any vertex now.
    fn morph_reach(&self, part: &Part) -> f32 {
        self.morph_weights(part.entity)
            .iter()
            .zip(&part.facts.morph_reach)
            .map(|(weight, reach)| weight.abs() * reach)
            .sum()
    }

    /// The box around a part as it is drawn, in its entity's space. `None` if there is none.
    pub(super) fn deformed_bounds(&self, part: &Part) -> Option<Bounds> {
        let morph_reach = if part.facts.morph_reach.is_empty() { 0.0 } else { self.morph_reach(part) };
        if !part.is_skinned {
            let rest = part.rest.grown(morph_reach);
            return part
                .instance
                .reach(rest.transformed(part.placement.object_from_mesh))
                .mesh_bounds(rest, &part.placement);
        }
        let skin = self.skins.get(part.entity).ok().filter(|_| !part.facts.joints.is_empty())?;
        let object_from_world = part.placement.world_from_object.inverse();
        let posed = |&(joint, bounds): &(usize, Bounds)| {
            Some(bounds.grown(morph_reach).transformed(object_from_world * self.joint_matrix(skin, joint)?))
        };
        let rest = Bounds::of_all(part.facts.joints.iter().filter_map(posed));
        let in_world = part.instance.reach(rest).world_bounds(rest, part.placement.world_from_object);
        Some(in_world.transformed(self.world_from(part.entity)?.inverse())).filter(|bounds| bounds.is_finite())
    }
}

type NewBox = Or<(Changed<Aabb>, Added<EffectSource>)>;

/// A box that Bevy or the user has written is the mesh's box without effects.
pub(super) fn adopt_foreign(mut boxes: Query<(Entity, &Aabb, &mut EffectSource), NewBox>, mut rigs: Query<&mut Rig>) {
    for (entity, &aabb, mut source) in boxes.iter_mut().filter(|(_, aabb, source)| source.written_aabb != Some(**aabb))
    {
        source.rest_aabb = Some(aabb);
        if let Ok(mut rig) = rigs.get_mut(source.root) {
            rig.dirty = true;
            rig.parts
                .iter_mut()
                .filter(|part| part.entity == entity)
                .for_each(|part| (part.rest, part.culling_box) = (from_aabb(aabb), None));
        }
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
