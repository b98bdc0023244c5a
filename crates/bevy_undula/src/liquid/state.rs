//! What a game can read and set of its liquids, besides their parameters.

use std::sync::Arc;

use bevy::prelude::*;
use undula::liquid::{Contents, EARTH_GRAVITY, Vessel};

/// What pulls on all liquid, in metres per second squared.
#[derive(Resource, Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(Resource, Default)]
pub struct LiquidGravity(pub Vec3);

impl LiquidGravity {
    /// The unit direction against it.
    pub(super) fn up(self) -> Vec3 {
        -self.0.normalize_or(Vec3::NEG_Y)
    }
}

impl Default for LiquidGravity {
    fn default() -> Self {
        LiquidGravity(EARTH_GRAVITY)
    }
}

/// What an entity with [`Liquid`](crate::Liquid) holds now. It dereferences to [`Contents`]: capacity, litres, the surface, `teleport`.
///
/// Until [`vessel`](Self::vessel) is ready, it is empty.
#[derive(Component, Clone, Default, Deref, DerefMut)]
pub struct LiquidState {
    #[deref]
    pub(super) contents: Contents,
    pub(super) vessel: Option<Arc<Vessel>>,
    /// Whether the contents come from outside, and are only drawn.
    pub(super) is_driven: bool,
    /// The seconds that ripples and bubbles have run for.
    pub(super) time: f64,
    /// Above 0 while fixed steps move the vessel, so that its liquid goes by their time.
    pub(super) fixed_moves: u8,
}

impl LiquidState {
    /// A state that the plugin draws but does not step, for a replay or a network client. Ripples and bubbles are those at `time`.
    pub fn driven(vessel: Arc<Vessel>, contents: Contents, time: f64) -> Self {
        LiquidState { contents, vessel: Some(vessel), is_driven: true, time, fixed_moves: 0 }
    }

    /// Has the plugin step a driven state from here on.
    pub fn set_free(&mut self) {
        self.is_driven = false;
    }

    /// The cavity, once it has been worked out on another thread.
    pub fn vessel(&self) -> Option<&Arc<Vessel>> {
        self.vessel.as_ref()
    }
}

/// Sent in each frame in which liquid runs out of a vessel.
#[derive(Message, Clone, Copy, Debug)]
pub struct Spill {
    /// The vessel.
    pub entity: Entity,
    /// Where the liquid leaves it, in world space.
    pub position: Vec3,
    /// How it leaves, in metres per second.
    pub velocity: Vec3,
    /// How much leaves, in litres per second.
    pub rate: f32,
    /// Its colour.
    pub color: Color,
}

/// Sent in each frame in which one vessel catches liquid from another.
#[derive(Message, Clone, Copy, Debug)]
pub struct Transfer {
    /// The vessel that it came from.
    pub from: Entity,
    /// The vessel that has caught it.
    pub to: Entity,
    /// Where it strikes the surface, in world space.
    pub position: Vec3,
    /// How much has arrived in this frame.
    pub litres: f64,
    /// Its colour.
    pub color: Color,
}

/// Sent in each frame in which a vessel's stream lands on the scenery.
#[derive(Message, Clone, Copy, Debug)]
pub struct Landing {
    /// The vessel that it came from.
    pub from: Entity,
    /// The mesh entity that it has landed on.
    pub on: Entity,
    /// Where, in world space.
    pub position: Vec3,
    /// How much has landed in this frame.
    pub litres: f64,
    /// Its colour.
    pub color: Color,
}
