//! How Undula tells a game that something cannot work, or is not ready.

use bevy::asset::{LoadState, UntypedAssetId};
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
    /// A mesh under effects has nothing to be drawn with.
    #[error(
        "it has no material; add one, such as a MeshMaterial3d<StandardMaterial>, or add NoEffects to leave it out"
    )]
    NoMaterial,
    /// The plugin has not been told of the mesh's type of material, which is named.
    #[error(
        "its material cannot take effects yet; add the line \
         `app.add_plugins(UndulaMaterialPlugin::<{0}>::default());`, or add NoEffects to leave this mesh out"
    )]
    UnregisteredMaterial(String),
    /// A material's shader does not call what the effects need.
    #[error("the shader {shader} {remedy}")]
    Shader {
        /// Its path.
        shader: String,
        /// What it lacks.
        remedy: &'static str,
    },
    /// Glass with a label, a cap or a `strength` below 1 shows the mesh's own material, which must be a standard one.
    #[error(
        "glass with a label, a cap or a strength below 1 needs a StandardMaterial; \
         use one, or make the label a mesh of its own and name it in `except`"
    )]
    NoStandardMaterial,
    /// Liquid keeps to a rigid cavity, so it cannot bend with effects that act on a posed mesh.
    #[error("liquid cannot follow effects on a skinned vessel; take away the skin, or the effects that move vertices")]
    EffectsOnVessel,
    /// Something else draws the mesh, in a way that effects cannot reach. It says what, and the remedy.
    #[error("{0}")]
    Unsupported(&'static str),
    /// A mirror's plane comes from its mesh at rest.
    #[error("a mirror's mesh cannot be skinned or have morph targets; put the mirror on a rigid mesh")]
    MirrorNotRigid,
    /// A map's pixels are needed on the CPU.
    #[error("an effect's map cannot be read; use an uncompressed image with RenderAssetUsages::MAIN_WORLD")]
    MapUnreadable,
    /// A mesh, material, shader or map will never arrive.
    #[error("{0}")]
    LoadFailed(String),
    /// The effects need more of something than a draw can have.
    #[error("the effects need {needed} {what}, but at most {limit} fit; remove an effect")]
    TooMany {
        /// What has run out.
        what: &'static str,
        /// How many the effects need.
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

impl Blocked {
    /// What it means for `entity` that an asset is missing.
    pub(crate) fn missing(server: &AssetServer, entity: Entity, asset: impl Into<UntypedAssetId>) -> Self {
        match server.load_state(asset) {
            LoadState::Failed(error) => Blocked::By(entity, Cause::LoadFailed(error.to_string())),
            _ => Blocked::Loading,
        }
    }
}

/// Whether anything has waited for an asset or a task.
#[derive(Resource, Default)]
pub(crate) struct Loading {
    pub(crate) this_frame: bool,
    pub(crate) last_frame: bool,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_message::<Problem>().init_resource::<Loading>().add_systems(First, reset_loading);
}

fn reset_loading(mut loading: ResMut<Loading>) {
    loading.last_frame = std::mem::take(&mut loading.this_frame);
}

/// Logs a problem and returns its message, unless that has been done.
pub(crate) fn once(entity: Entity, name: Option<&Name>, cause: Cause, reported: &mut Reported) -> Option<Problem> {
    if reported.iter().any(|known| known.0 == entity && known.1 == cause) {
        return None;
    }
    reported.push((entity, cause.clone()));
    let problem = Problem { entity, label: name.map_or_else(|| entity.to_string(), Name::to_string), cause };
    error!("{problem}");
    Some(problem)
}

#[derive(SystemParam)]
pub(crate) struct Reporter<'w, 's> {
    names: Query<'w, 's, &'static Name>,
    messages: MessageWriter<'w, Problem>,
    loading: ResMut<'w, Loading>,
}

impl Reporter<'_, '_> {
    /// Reports `cause`, unless that has been done.
    pub(crate) fn report(&mut self, entity: Entity, cause: Cause, reported: &mut Reported) {
        if let Some(problem) = once(entity, self.names.get(entity).ok(), cause, reported) {
            self.messages.write(problem);
        }
    }

    /// Logs something that works, but may not be what was meant.
    pub(crate) fn warn(&self, entity: Entity, doubt: impl std::fmt::Display) {
        warn!("{}: {doubt}", self.names.get(entity).map_or_else(|_| entity.to_string(), Name::to_string));
    }

    pub(crate) fn note_loading(&mut self) {
        self.loading.this_frame = true;
    }
}
