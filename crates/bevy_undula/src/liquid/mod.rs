//! The [`Liquid`] and [`Glass`] components, and the systems that carry them out.
//!
//! Physics needs only the meshes, so it also runs in an app that draws nothing.

mod cover;
mod dress;
mod look;
mod physics;
mod shell;
mod stream;
mod vessels;
mod wardrobe;

use std::sync::Arc;

use bevy::prelude::*;
use undula::liquid::{Contents, EARTH_GRAVITY, Glass, Liquid, Vessel};

use crate::BindSteps;
use crate::UndulaSystems;
use crate::render::Rows;

pub(crate) fn plugin(app: &mut App) {
    let draws = resource_exists::<Rows>;
    let bind = (
        (shell::find_changed, vessels::forget_changed),
        (shell::gather, vessels::deliver, dress::dress.run_if(draws)).chain().run_if(shell::needs_attention),
        cover::set_aside,
        physics::step,
        physics::pour,
        stream::draw.run_if(draws),
    );
    app.init_resource::<LiquidGravity>()
        .init_resource::<vessels::Vessels>()
        .init_resource::<physics::Pouring>()
        .init_resource::<wardrobe::Known>()
        .add_message::<Spill>()
        .register_required_components::<Liquid, LiquidState>()
        .register_required_components::<Liquid, shell::Shell>()
        .register_required_components::<Glass, shell::Shell>()
        .add_observer(dress::undress)
        .add_systems(PostUpdate, bind.chain().in_set(BindSteps::Claim))
        .add_systems(PostUpdate, look::write.in_set(UndulaSystems::Update).run_if(draws));
}

/// What pulls on all liquid, in metres per second squared.
#[derive(Resource, Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(Resource, Default)]
pub struct LiquidGravity(pub Vec3);

impl Default for LiquidGravity {
    fn default() -> Self {
        LiquidGravity(EARTH_GRAVITY)
    }
}

/// What an entity with [`Liquid`] holds now. It dereferences to [`Contents`]: capacity, litres, the surface, `teleport`.
///
/// Until [`vessel`](Self::vessel) is ready, it is empty.
#[derive(Component, Clone, Default, Deref, DerefMut)]
pub struct LiquidState {
    #[deref]
    contents: Contents,
    vessel: Option<Arc<Vessel>>,
    /// Whether the contents come from outside, and are only drawn.
    is_driven: bool,
    /// The seconds that ripples and bubbles have run for.
    time: f64,
}

impl LiquidState {
    /// A state that the plugin draws but does not step, for a replay or a network client. Ripples and bubbles are those at `time`.
    pub fn driven(vessel: Arc<Vessel>, contents: Contents, time: f64) -> Self {
        LiquidState { contents, vessel: Some(vessel), is_driven: true, time }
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
