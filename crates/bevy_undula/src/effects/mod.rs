//! The systems that carry out [`Effects`].

mod bind;
mod bounds;
mod movers;
mod programs;
mod rig;
mod stale;
mod update;

use bevy::prelude::*;

pub(crate) use bounds::Poses;
pub use movers::follow;
pub(crate) use movers::{Movers, OwnMover};
pub(crate) use programs::Programs;
pub use rig::EffectSource;
pub(crate) use rig::Rig;

use crate::render::Rows;
use crate::{BindSteps, EffectClock, Effects, UndulaSystems};

/// Fewer busy objects than this are quicker on one thread.
const WORTH_THREADS: usize = 256;

pub(crate) fn plugin(app: &mut App) {
    let bind = (stale::find, bind::bind, rig::set_aside).chain().in_set(BindSteps::Effects);
    let update = (bounds::adopt_foreign, movers::place, update::advance.in_set(Advance), update::publish)
        .chain()
        .in_set(UndulaSystems::Update);
    app.init_resource::<stale::Stale>()
        .init_resource::<Programs>()
        .init_resource::<update::News>()
        .add_systems(PostUpdate, (bind, update).run_if(resource_exists::<Rows>));
}

/// Where the clocks of objects with [`Effects`] are stepped.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Advance;
