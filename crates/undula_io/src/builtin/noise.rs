//! The core's noise as plain numbers.

use glam::Vec3;
use undula::expr::fractal_noise;
use undula::{Deformed, Effect, Instance, Placement, Stack, Vertex, Vertices, effect};

effect! {
    /// Replaces each point's x with the noise there.
    struct Probe as "probe", Deform in Object {
        /// Picks the pattern.
        seed: u16 = 0;
    }
}

impl Effect for Probe {
    fn deform(probe: &Self::Traced, vertex: &mut Vertex) {
        vertex.position.x = fractal_noise(vertex.position, probe.seed, 5);
    }
}

/// Five octaves of noise at each point, mostly within −1..1.
pub(super) fn at(points: impl IntoIterator<Item = Vec3>, seed: u16) -> Vec<f32> {
    let points: Vec<Vec3> = points.into_iter().collect();
    let mut probed = points.clone();
    Instance::at_time(&Stack::new().with(Probe { seed, ..Probe::default() }), &Placement::default(), 0.0)
        .and_then(|instance| instance.deform(&Vertices::new(&points), Deformed::new(&mut probed)))
        .expect("the probe reads only positions");
    probed.iter().map(|point| point.x).collect()
}
