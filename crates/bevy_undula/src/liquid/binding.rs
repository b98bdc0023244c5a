//! What a vessel is drawn with, and how that is taken away again.

use std::sync::Arc;

use bevy::prelude::*;
use undula::liquid::{Glass, Liquid};

use super::clear::{GpuLens, OwnGlass, Piece};
use super::glazing::Glazing;
use super::shell::{Shell, ShellPart};
use super::state::LiquidState;
use super::vessels::BodyMesh;
use crate::binding::{Appearance, Follows};
use crate::jobs::Job;
use crate::params::{MapSlot, Slot};

/// On a vessel's root, once it is drawn.
#[derive(Component, Default)]
pub(super) struct VesselBinding {
    /// A digest of all that needs other materials or maps when it changes.
    pub(super) structure: u64,
    /// The meshes that it hides, or draws in a way of its own; sorted.
    pub(super) covered: Vec<Entity>,
    pub(super) sources: Vec<AssetId<StandardMaterial>>,
    pub(super) has_liquid: bool,
    /// The helper that draws the liquid, or the lid of a physical glass; its owner; and its mesh.
    pub(super) body: Option<(Entity, Entity, Job<BodyMesh>)>,
    /// Each glass mesh that has bands, and the helper that draws them.
    pub(super) labels: Vec<(Entity, Entity)>,
    pub(super) glow_light: Option<Entity>,
    pub(super) opaque_liquid: Option<OpaqueSlots>,
    pub(super) toon_glass: Option<ToonSlots>,
    pub(super) lenses: Vec<LensSlots>,
    pub(super) label_params: Option<Slot>,
    pub(super) liquid_texture: Option<MapSlot>,
    pub(super) glass_texture: Option<MapSlot>,
    /// It is kept so that equal vessels find it.
    pub(super) glazing: Option<Job<Glazing>>,
}

#[derive(Clone)]
pub(super) struct OpaqueSlots {
    pub(super) motion: Slot,
    pub(super) colors: Slot,
}

pub(super) struct ToonSlots {
    pub(super) params: Slot,
    pub(super) ramps: Arc<MapSlot>,
    pub(super) reads_place: bool,
}

/// The parameters of the meshes that are traced through one lens.
#[derive(Clone)]
pub(super) struct LensSlots {
    pub(super) lens: Arc<GpuLens>,
    pub(super) motion: Slot,
    pub(super) look: Slot,
    /// The part in whose space the lens lies, unless that is the object's.
    pub(super) part: Option<Entity>,
    /// If they are glass.
    pub(super) glass: Option<OwnGlass>,
    pub(super) has_liquid: bool,
}

impl VesselBinding {
    pub(super) fn helpers(&self) -> impl Iterator<Item = Entity> {
        let labels = self.labels.iter().map(|label| label.1);
        labels.chain(self.body.as_ref().map(|body| body.0)).chain(self.glow_light)
    }
}

/// On a mesh whose [`Appearance`] or [`Piece`] this vessel has set.
#[derive(Component)]
pub(super) struct CoveredBy(pub(super) Entity);

/// Liquid shows where the meshes that hold it do.
pub(super) fn follows_walls(parts: &[ShellPart]) -> Follows {
    Follows {
        owners: parts.iter().filter(|part| part.holds_liquid).map(|part| part.entity).collect(),
        keeps_layers: false,
    }
}

/// Lets a mesh be drawn as the game made it, unless another vessel has taken it in this frame.
pub(super) fn uncover(commands: &mut Commands, root: Entity, entity: Entity) {
    commands.entity(entity).queue_silenced(move |mut entity: EntityWorldMut| {
        if entity.get::<CoveredBy>().is_some_and(|vessel| vessel.0 == root) {
            entity.remove::<(Appearance, Piece, CoveredBy)>();
        }
    });
}

/// Undoes all when `Liquid` or `Glass` is removed. If the other is still there, it starts afresh.
pub(super) fn unbind(removal: On<Remove<(Liquid, Glass)>>, bindings: Query<&VesselBinding>, mut commands: Commands) {
    let root = removal.entity;
    if let Ok(binding) = bindings.get(root) {
        for helper in binding.helpers() {
            commands.entity(helper).try_despawn();
        }
        for &entity in &binding.covered {
            uncover(&mut commands, root, entity);
        }
    }
    commands.entity(root).queue_silenced(|mut root: EntityWorldMut| {
        root.remove::<VesselBinding>();
        if !root.contains::<Liquid>() {
            root.remove::<LiquidState>();
        }
        if root.contains::<Liquid>() || root.contains::<Glass>() {
            root.insert(Shell::default());
        } else {
            root.remove::<Shell>();
        }
    });
}
