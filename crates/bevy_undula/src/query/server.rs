//! With no renderer nothing is bound, but clocks must still run for queries.

use bevy::prelude::*;

use super::Surfaces;
use crate::effects::Advance;
use crate::render::Rows;
use crate::{EffectClock, Effects, UndulaSystems};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        PostUpdate,
        advance.in_set(Advance).in_set(UndulaSystems::Update).run_if(not(resource_exists::<Rows>)),
    );
}

fn advance(
    mut access: ParamSet<(Surfaces, Query<&mut EffectClock>)>,
    roots: Query<Entity, With<Effects>>,
    time: Res<Time>,
) {
    for root in &roots {
        let ticked = access.p0().place(root).map(|(_, clock)| clock);
        if let Ok(mut own) = access.p1().get_mut(root) {
            let (clock, step) = own.bypass_change_detection().step(&time);
            match ticked {
                Ok(ticked) => *clock = ticked,
                Err(_) => clock.step(step.unwrap_or(0.0)),
            }
        }
    }
}
