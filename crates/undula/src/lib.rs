//! Mesh effects that are written once.
//!
//! An [`Effect`] is a struct of parameters and a formula. A [`Stack`] of them compiles to a
//! [`Program`], which gives one fused WGSL function. An [`Instance`] holds one object's numbers,
//! and gives its bounds and its deformed vertices, with normals and tangents.
//!
//! ```
//! use undula::effects::Wave;
//! use undula::glam::Vec3;
//! use undula::{Bounds, Deformed, Instance, Placement, Stack, Vertices};
//!
//! let rest = [Vec3::ZERO, Vec3::X, Vec3::Z];
//! let stack = Stack::new().with(Wave { amplitude: Some(0.2), speed: 1.0, ..Wave::default() });
//! let placement = Placement::new(Bounds::around(rest));
//! let instance = Instance::at_time(&stack, &placement, std::f64::consts::FRAC_PI_2)?;
//!
//! let mut moved = [Vec3::ZERO; 3];
//! instance.deform(&Vertices::new(&rest), Deformed::new(&mut moved))?;
//! assert!((moved[0].y - 0.2).abs() < 1e-6);
//! # Ok::<(), undula::Error>(())
//! ```

mod bounds;
mod clock;
mod cpu;
mod declare;
mod effect;
pub mod effects;
mod error;
pub mod export;
pub mod expr;
mod graph;
mod instance;
pub mod liquid;
pub mod mesh;
pub mod mirror;
mod oscillator;
pub mod param;
mod plane;
mod program;
pub mod query;
#[doc(hidden)]
pub mod reflect;
mod rings;
mod selection;
mod stack;
mod unset;

pub use bounds::Bounds;
pub use clock::Clock;
pub use cpu::{Deformed, Vertices};
pub use effect::{
    AnyEffect, Blending, Effect, EffectInfo, Fields, Kind, Mount, Needs, Object, Params, Pixel, Space, Spot, Vertex,
    WaterKind,
};
pub use error::Error;
pub use glam;
pub use instance::{Enclosing, Instance, Placement, Reach};
pub use plane::Plane;
pub use program::{MeshReads, Program, Wgsl};
pub use selection::Selection;
pub use stack::Stack;
pub use unset::Chosen;
