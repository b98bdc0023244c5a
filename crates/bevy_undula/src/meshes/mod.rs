//! Bevy's meshes as Undula's, and the prepared copies that effects are drawn with.

mod compressed;
mod convert;
mod facts;
mod geometry;
mod prepare;
mod request;
mod subdivide;

use bevy::prelude::*;

pub(crate) use convert::from_aabb;
pub use convert::{from_bevy, subdivided, to_bevy};
pub(crate) use facts::{CROWD_STEP, FactsCache, MeshCopy, MeshFacts};
pub(crate) use geometry::Geometry;
pub(crate) use prepare::{Preparations, Prepared, prepare};
pub(crate) use request::{Detail, ObjectRequest, PartRequest, Request, round_edge_down};

use crate::schedule::BindSteps;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<FactsCache>()
        .init_resource::<Preparations>()
        .add_systems(PostUpdate, facts::forget_changed.in_set(BindSteps::Forget));
}
