//! Why there is no picture.

use bevy::prelude::*;

use crate::problem::Problem;

/// Why there is no picture.
#[derive(Debug, thiserror::Error)]
pub enum HeadlessError {
    /// There is nothing to draw with.
    #[error(
        "no graphics driver was found; on Debian or Ubuntu, `apt-get install mesa-vulkan-drivers` gives a software one"
    )]
    NoDriver,
    /// The picture would be empty, or larger than the GPU allows.
    #[error("a picture must be from 1 to {limit} pixels on each side, not {size}")]
    Size {
        /// The size asked for.
        size: UVec2,
        /// The longest side that the GPU allows.
        limit: u32,
    },
    /// A shader did not compile.
    #[error("a shader failed to compile: {0}")]
    Shader(String),
    /// The GPU refused a command, or was lost.
    #[error("the GPU failed: {0}")]
    Gpu(String),
    /// An asset could not be loaded.
    #[error("{0}")]
    Asset(String),
    /// An entity's effects could not be applied.
    #[error(transparent)]
    Effect(#[from] Problem),
    /// Something never became ready.
    #[error("gave up waiting for {0}")]
    TimedOut(&'static str),
}
