//! The systems that carry out [`Effects`].
//!
//! An *object* is an entity with effects, and its *parts* are the meshes for which it is the nearest such entity.
//! Objects nest: a part is also acted on by the objects that *enclose* its own. The outermost one is the *top*.

mod bind;
mod bounds;
mod changes;
mod enclosing;
mod hulls;
mod movers;
mod object;
mod parts;
mod poses;
mod prepare;
mod programs;
mod request;
mod source;
mod update;

use bevy::prelude::*;

pub(crate) use movers::Movers;
pub use movers::follow;
pub(crate) use object::{EffectObject, Part};
pub(crate) use parts::{Nesting, PartFinder};
pub(crate) use request::{ObjectParts, RequestBuilder};
pub use source::EffectSource;

use crate::components::Effects;
use crate::schedule::{BindSteps, UpdateSteps};

pub(crate) fn plugin(app: &mut App) {
    let prepare = prepare::prepare.run_if(prepare::has_work);
    let bind = (hulls::measure, changes::find, bind::bind.run_if(bind::has_work), prepare).chain_ignore_deferred();
    let update =
        (bounds::adopt_foreign, movers::place, enclosing::update, update::advance, update::publish, bounds::report)
            .chain_ignore_deferred();
    app.init_resource::<source::LostParts>()
        .init_resource::<changes::PendingMeshes>()
        .init_resource::<prepare::PendingTops>()
        .init_resource::<programs::Programs>()
        .init_resource::<update::PendingUpdates>()
        .register_required_components::<Effects, EffectObject>()
        .add_systems(PostUpdate, (bind.in_set(BindSteps::Effects), update.in_set(UpdateSteps::Write)));
}
