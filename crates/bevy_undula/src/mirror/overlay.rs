//! The copies of mirrors' meshes that lay a reflection over them.

use std::sync::Arc;

use bevy::camera::visibility::{NoFrustumCulling, RenderLayers};
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use undula::WaterKind;
use undula::mirror::Mirror;

use super::components::MirrorHelper;
use super::material::MirrorMaterial;
use super::pictures::Pictures;
use super::reflection::Member;
use crate::binding::{Appearance, Deformation, Follows, Replacement, helper, put};
use crate::components::NoEffects;
use crate::hierarchy::AttachedTo;
use crate::params::{MapSlot, ParamBuffer, Slot};
use crate::problem::{Reported, Reporter};

/// The rows of `MirrorParams`.
pub(super) const ROWS: usize = 14;

pub(super) struct Overlay {
    entity: Entity,
    pub(super) slot: Slot,
    pub(super) noise: Option<MapSlot>,
    /// Its mesh, the digest of its material, and whether it has effects, as last given.
    given: Option<(AssetId<Mesh>, u64, bool)>,
    is_used: bool,
    reported: Reported,
}

/// One reflection's overlays, by the mesh entity that each covers.
#[derive(Default)]
pub(super) struct Overlays(EntityHashMap<Overlay>);

impl Overlays {
    pub(super) fn get(&self, mirror: Entity) -> Option<&Overlay> {
        self.0.get(&mirror)
    }

    pub(super) fn covers(&self, entity: Entity) -> bool {
        self.0.contains_key(&entity)
    }

    pub(super) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.0.values().map(|overlay| overlay.entity)
    }

    /// Despawns those that have not been kept since this was last called.
    pub(super) fn drop_unused(&mut self, commands: &mut Commands) {
        for (_, overlay) in self.0.extract_if(|_, overlay| !std::mem::take(&mut overlay.is_used)) {
            commands.entity(overlay.entity).try_despawn();
        }
    }
}

type Covered = (&'static Mesh3d, Option<&'static MeshMaterial3d<StandardMaterial>>, Option<Ref<'static, Deformation>>);

#[derive(SystemParam)]
pub(super) struct OverlaySpawner<'w, 's> {
    covered: Query<'w, 's, Covered>,
    materials: Res<'w, Assets<StandardMaterial>>,
    params: ResMut<'w, ParamBuffer>,
    reporter: Reporter<'w, 's>,
}

impl OverlaySpawner<'_, '_> {
    /// Makes sure that the mesh on `entity` has an overlay that shows `pictures`.
    pub(super) fn keep(
        &mut self,
        overlays: &mut Overlays,
        member: &Member,
        mirror: &Mirror,
        pictures: &Pictures,
        commands: &mut Commands,
    ) {
        let entity = member.entity;
        let Ok((mesh, own, deformation)) = self.covered.get(entity) else { return };
        let overlay = overlays.0.entry(entity).or_insert_with(|| {
            // On no layer, it is seen only where it is put on a camera's list. It borrows the mirror's effects.
            let settings = (MirrorHelper, RenderLayers::none(), NoFrustumCulling, NoEffects);
            let follows = Follows { owners: [entity].into_iter().collect(), keeps_layers: true };
            let entity = commands.spawn((helper(), settings, AttachedTo(entity), follows)).id();
            Overlay {
                entity,
                slot: self.params.claim(ROWS),
                noise: None,
                given: None,
                is_used: true,
                reported: default(),
            }
        });
        overlay.is_used = true;
        overlay.noise = mirror.noise().and_then(|noise| {
            self.params.map(noise).map_err(|cause| self.reporter.report(entity, cause, &mut overlay.reported)).ok()
        });
        let material = MirrorMaterial {
            own: own.map(|own| own.id()).filter(|&own| self.materials.contains(own)),
            color: pictures.color.clone(),
            heights: pictures.heights.clone(),
            blurs: mirror.blur > 0.0,
            ripples: overlay.noise.is_some(),
            bends: member.relief.bends,
            has_fine_ripples: mirror.ripples_on(member.water) > 0.0,
            is_water: member.water != WaterKind::None,
            is_cut: deformation.as_ref().is_some_and(|deformation| deformation.stack.program.discards()),
        };
        let wanted = Some((mesh.id(), material.digest(), deformation.is_some()));
        if std::mem::replace(&mut overlay.given, wanted) != wanted || deformation.as_ref().is_some_and(Ref::is_changed)
        {
            let appearance = Appearance::Replaced { material: Arc::new(material), slot: overlay.slot.clone() };
            let mut helper = commands.entity(overlay.entity);
            helper.try_insert((mesh.clone(), appearance));
            put(&mut helper, deformation.as_deref().cloned());
        }
    }
}
