//! Liquid in a vessel: where it can be, where its surface lies, how it sloshes and how it pours.
//!
//! A [`Vessel`] is worked out once for a model. [`Contents`] is what one object holds, and is
//! stepped with that object's transform.
//!
//! ```
//! use undula::glam::Affine3A;
//! use undula::liquid::{Contents, EARTH_GRAVITY, Liquid, Vessel};
//! use undula::mesh::Mesh;
//!
//! let liquid = Liquid { fill: 0.25, wall: Some(0.0), ..Liquid::default() };
//! let vessel = Vessel::of(&Mesh::cube(), &liquid)?;
//! let mut contents = Contents::default();
//! contents.step(&vessel, &liquid, Affine3A::IDENTITY, EARTH_GRAVITY, 1.0 / 60.0);
//! assert!((contents.litres() - 250.0).abs() < 0.01);
//! assert!((contents.surface().level + 0.25).abs() < 1e-3);
//! # Ok::<(), undula::Error>(())
//! ```

mod blocks;
mod cavity;
mod contents;
mod cut;
mod dye;
mod glass;
mod inset;
mod lens;
mod levels;
mod params;
mod roles;
mod slosh;
mod stream;
mod vessel;
mod wall_normals;
mod waves;

use glam::Vec3;

pub use contents::{Contents, Outflow};
pub use glass::{Glass, GlassStyle};
pub use lens::{Interior, Lens};
pub use params::{Cavity, Liquid};
pub use roles::{Finish, Role};
pub use stream::{Arrival, Contact, Obstacle, Stream};
pub use vessel::{Leak, Vessel};
pub use waves::Waves;

pub use crate::Plane;
use crate::{EffectInfo, Params};

/// In metres per second squared.
pub const EARTH_GRAVITY: Vec3 = Vec3::new(0.0, -9.81, 0.0);

/// The entries for `liquid` and `glass`.
pub fn catalogue() -> impl Iterator<Item = &'static EffectInfo> + Clone {
    [Liquid::describe(), Glass::describe()].into_iter()
}
