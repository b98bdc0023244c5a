//! Skins and morph targets as they stand in this frame.

use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use undula::{Bounds, Program};

use super::object::Part;

#[derive(SystemParam)]
pub(crate) struct Poses<'w, 's> {
    pub(super) globals: Query<'w, 's, Ref<'static, GlobalTransform>>,
    skins: Query<'w, 's, &'static SkinnedMesh>,
    bind_poses: Option<Res<'w, Assets<SkinnedMeshInverseBindposes>>>,
    mesh_weights: Query<'w, 's, &'static MeshMorphWeights>,
    shared_weights: Query<'w, 's, &'static MorphWeights>,
}

impl Poses<'_, '_> {
    pub(crate) fn is_skinned(&self, entity: Entity) -> bool {
        self.skins.contains(entity)
    }

    /// Skinned meshes are joined as they lie in their own space, unless it matters which way is up.
    pub(crate) fn joining_pose(&self, entity: Entity, root: Entity, program: &Program) -> Affine3A {
        if program.reads_exposure() { self.bind_pose(entity, root).unwrap_or_default() } else { Affine3A::IDENTITY }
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
            .zip(&part.mesh.facts.morph_reach)
            .map(|(weight, reach)| weight.abs() * reach)
            .sum()
    }

    /// The box around a part as it is drawn, in its entity's space. `None` if there is none.
    pub(super) fn deformed_bounds(&self, part: &Part) -> Option<Bounds> {
        let morph_reach = if part.is_posed { self.morph_reach(part) } else { 0.0 };
        if !part.is_skinned {
            let rest = part.rest.grown(morph_reach);
            return part
                .instance
                .reach(rest.transformed(part.placement.object_from_mesh))
                .mesh_bounds(rest, &part.placement);
        }
        if part.mesh.facts.joints.is_empty() {
            return None;
        }
        let skin = self.skins.get(part.entity).ok()?;
        let object_from_world = part.placement.world_from_object.inverse();
        let posed = |&(joint, bounds): &(usize, Bounds)| {
            Some(bounds.grown(morph_reach).transformed(object_from_world * self.joint_matrix(skin, joint)?))
        };
        let rest = Bounds::of_all(part.mesh.facts.joints.iter().filter_map(posed));
        let in_world = part.instance.reach(rest).world_bounds(rest, part.placement.world_from_object);
        Some(in_world.transformed(self.world_from(part.entity)?.inverse())).filter(|bounds| bounds.is_finite())
    }
}
