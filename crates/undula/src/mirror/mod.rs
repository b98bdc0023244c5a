//! Mirrors: their parameters, their plane, and the view that shows what they reflect.
//!
//! ```
//! use undula::glam::{Affine3A, Vec3};
//! use undula::mesh::Mesh;
//! use undula::mirror::Pane;
//!
//! let floor = Pane::of(&Mesh::plane(1))?.transformed(Affine3A::from_translation(Vec3::Y)).unwrap();
//! assert_eq!(floor.plane().height_of(Vec3::new(5.0, 3.0, 0.0)), 2.0);
//! # Ok::<(), undula::Error>(())
//! ```

mod faces;
mod pane;
mod params;
mod reflective;
mod ripple;
mod view;

pub use faces::Faces;
pub use pane::Pane;
pub use params::Mirror;
pub use reflective::Reflective;
pub use view::{Eye, Relief, Sighting, View};
