//! Undula's files: scenes and models in, bakes out.
//!
//! Every model, whatever its format, becomes one [`Model`](model::Model), which both the renderer and
//! the baker read.
//!
//! ```
//! use undula_io::{Options, Scene, bake};
//!
//! let scene = Scene::load("wave".as_ref(), &Options::default())?;
//! let baked = bake(&scene, 0.5, None)?;
//! assert!(baked.parts[0].mesh.bounds().extent().y > 0.0);
//! # Ok::<(), undula_io::Error>(())
//! ```

pub mod bake;
pub mod builtin;
pub mod document;
mod error;
pub mod export;
mod input;
pub mod losses;
mod memory;
pub mod model;
pub mod output;
pub mod read;
pub mod scene;
pub mod unity;
pub mod write;

pub use bake::{Bake, BakedPart, bake};
pub use error::Error;
pub use output::{Draft, Output};
pub use scene::{Options, Scene};

/// A file's ending, in lower case.
pub fn extension(path: &std::path::Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
