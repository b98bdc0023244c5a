//! A scene's shape, worked out on the CPU: at one time, or as a [`Clip`].

mod baked;
mod channels;
mod clip;
mod colors;
mod fit;
mod frames;
mod morph;
mod nodes;
mod options;
mod plan;
mod shape;
mod still;
mod timeline;
mod vat;

use std::ops::Range;

pub use baked::{Bake, BakedPart};
pub use clip::Clip;
pub use options::{ClipOptions, Report, Style};

use crate::losses::{Carrier, Features};
use crate::scene::{Prober, Simulation};
use crate::{Error, Scene};

/// Applies animation, skins, morphs and effects at `time` seconds, to the object named `only` or to all.
pub fn bake(scene: &Scene, time: f64, only: Option<&str>) -> Result<Bake, Error> {
    bake_for(scene, time, time, only)
}

/// The same at time 0, for a user who has chosen no moment. Any motion then counts as lost.
pub fn bake_start(scene: &Scene, only: Option<&str>) -> Result<Bake, Error> {
    bake_for(scene, 0.0, scene.duration(), only)
}

/// The shape at `time`, in place of all that happens from then until `end`.
fn bake_for(scene: &Scene, time: f64, end: f64, only: Option<&str>) -> Result<Bake, Error> {
    let contents = Simulation::default().at(scene, time);
    let mut baked = Bake::default();
    for index in chosen_objects(scene, only)? {
        let features = Features::of(scene, index, time, end)?;
        let pose = scene.objects[index].pose(time);
        baked.append(still::object(scene, &mut Prober::new(scene, index), time, pose, &contents[index], features)?);
    }
    baked.left_out = baked.losses(Carrier::StillGlb);
    Ok(baked)
}

fn chosen_objects(scene: &Scene, only: Option<&str>) -> Result<Range<usize>, Error> {
    Ok(only.map(|name| scene.find(name)).transpose()?.map_or(0..scene.objects.len(), |index| index..index + 1))
}
