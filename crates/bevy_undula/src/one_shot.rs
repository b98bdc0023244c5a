//! Effects that play once.

use bevy::prelude::*;

use crate::clock::{self, EffectClock};
use crate::schedule::UpdateSteps;

/// Plays an entity's effects once: their clock starts at 0, and stops after `duration`, with an [`EffectEnded`] message.
///
/// Insert it again to play them again. [`Effects::once`](crate::Effects::once) makes both components.
#[derive(Component, Reflect, Clone, Copy, Debug)]
#[reflect(Component, Clone)]
#[require(EffectClock)]
pub struct OneShot {
    /// In seconds of the entity's [`EffectClock`].
    pub duration: f32,
    /// Whether the entity and its descendants are despawned at the end.
    pub despawns: bool,
    stage: Stage,
}

#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
enum Stage {
    New,
    Playing,
    Ended,
}

impl OneShot {
    /// One that lasts `duration` seconds, and then stands still.
    pub fn new(duration: f32) -> Self {
        OneShot { duration, despawns: false, stage: Stage::New }
    }

    /// The same, but its entity is despawned at the end.
    pub fn then_despawn(self) -> Self {
        OneShot { despawns: true, ..self }
    }

    /// Whether it has reached its end.
    pub fn has_ended(&self) -> bool {
        self.stage == Stage::Ended
    }
}

/// Sent when a [`OneShot`] reaches its end.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub struct EffectEnded {
    /// The entity that played it. If it despawns itself, it is gone when the message is read.
    pub entity: Entity,
}

pub(crate) fn plugin(app: &mut App) {
    let steps = (start.before(clock::advance), finish.after(clock::advance));
    app.add_message::<EffectEnded>()
        .register_type::<OneShot>()
        .add_systems(PostUpdate, steps.in_set(UpdateSteps::Clocks).run_if(any_with_component::<OneShot>));
}

fn start(mut shots: Query<(&mut OneShot, &mut EffectClock), Changed<OneShot>>) {
    for (mut shot, mut clock) in &mut shots {
        if shot.stage == Stage::New {
            shot.stage = Stage::Playing;
            clock.paused = false;
            clock.set_time(0.0);
        }
    }
}

fn finish(
    mut shots: Query<(Entity, &mut OneShot, &mut EffectClock)>,
    mut ended: MessageWriter<EffectEnded>,
    mut commands: Commands,
) {
    for (entity, mut shot, mut clock) in &mut shots {
        // A duration that is negative or not a number ends at once.
        let left = f64::from(shot.duration.max(0.0)) - clock.time();
        if shot.stage != Stage::Playing || left > 0.0 {
            continue;
        }
        shot.stage = Stage::Ended;
        clock.paused = true;
        // Back to the very end, so that the last picture does not depend on the frame rate.
        clock.state_mut().step(left);
        ended.write(EffectEnded { entity });
        if shot.despawns {
            commands.entity(entity).try_despawn();
        }
    }
}
