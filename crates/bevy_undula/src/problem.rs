//! How Undula tells a game that something cannot work, or is not ready.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

/// Sent, and logged, once when an entity's effects cannot be applied.
#[derive(Message, Clone, Debug, thiserror::Error)]
#[error("{label}: {cause}")]
pub struct Problem {
    /// The entity at fault.
    pub entity: Entity,
    /// Its `Name`, or else its id.
    pub label: String,
    /// What is wrong, and the remedy.
    pub cause: Cause,
}

/// What is wrong with an entity.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Cause {
    /// The effects do not fit the mesh, or a number is not usable.
    #[error(transparent)]
    Effect(#[from] undula::Error),
    /// The mesh's vertices are needed on the CPU, but only the GPU has them.
    #[error("its mesh is kept in the render world only; add RenderAssetUsages::MAIN_WORLD to the mesh")]
    MeshUnreadable,
    /// The mesh has no usable positions.
    #[error("its mesh has no Float32x3 positions; give it Mesh::ATTRIBUTE_POSITION")]
    NoPositions,
    /// Effects extend Bevy's standard material, and no other.
    #[error("effects need a MeshMaterial3d<StandardMaterial>; add one, or add NoEffects to leave this mesh out")]
    NoStandardMaterial,
    /// A vessel must keep the shape that its cavity was found in.
    #[error("an entity cannot have both Effects and Liquid or Glass; put the effects on another entity")]
    EffectsOnVessel,
    /// A mirror's plane comes from its mesh at rest.
    #[error("a mirror's mesh cannot be skinned or have morph targets; put the mirror on a rigid mesh")]
    MirrorNotRigid,
    /// A map's pixels are needed on the CPU.
    #[error("an effect's map cannot be read; use an uncompressed image with RenderAssetUsages::MAIN_WORLD")]
    MapUnreadable,
    /// A mesh, material or map will never arrive.
    #[error("{0}")]
    LoadFailed(String),
    /// The stack needs more of something than a draw can have.
    #[error("the effects need {needed} {what}, but at most {limit} fit in one stack; remove an effect")]
    TooMany {
        /// What has run out.
        what: &'static str,
        /// How many the stack needs.
        needed: usize,
        /// How many there are.
        limit: usize,
    },
}

/// What has been said about an object, and need not be said again while it holds.
pub(crate) type Reported = Vec<(Entity, Cause)>;

/// Why an entity cannot be bound in this frame.
pub(crate) enum Blocked {
    Loading,
    By(Entity, Cause),
}

/// Whether anything has waited for an asset or a task.
#[derive(Resource, Default)]
pub(crate) struct Loading {
    pub(crate) this_frame: bool,
    pub(crate) last_frame: bool,
}

pub(crate) fn reset_loading(mut loading: ResMut<Loading>) {
    loading.last_frame = std::mem::take(&mut loading.this_frame);
}

#[derive(SystemParam)]
pub(crate) struct Reporter<'w, 's> {
    names: Query<'w, 's, NameOrEntity>,
    messages: MessageWriter<'w, Problem>,
    server: Res<'w, AssetServer>,
    loading: ResMut<'w, Loading>,
}

impl Reporter<'_, '_> {
    /// Reports `cause`, unless that has been done.
    pub(crate) fn report(&mut self, entity: Entity, cause: Cause, reported: &mut Reported) {
        if !reported.iter().any(|known| known.0 == entity && known.1 == cause) {
            let label = self.names.get(entity).map_or_else(|_| entity.to_string(), |name| name.to_string());
            let problem = Problem { entity, label, cause: cause.clone() };
            error!("{problem}");
            self.messages.write(problem);
            reported.push((entity, cause));
        }
    }

    /// What it means for `entity` that an asset is missing.
    pub(crate) fn missing(&self, entity: Entity, asset: impl Into<bevy::asset::UntypedAssetId>) -> Blocked {
        match self.server.load_state(asset) {
            bevy::asset::LoadState::Failed(error) => Blocked::By(entity, Cause::LoadFailed(error.to_string())),
            _ => Blocked::Loading,
        }
    }

    pub(crate) fn note_loading(&mut self) {
        self.loading.this_frame = true;
    }
}
