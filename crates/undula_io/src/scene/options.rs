//! What a caller chooses about loading.

use undula::EffectInfo;
use undula::mesh::MaxEdge;

use super::Library;

/// How to load a scene, and what to change about every object of it.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Effects to add, each written as `type: key = value, ...`.
    pub effects: Vec<String>,
    /// How finely to subdivide. `None` leaves each object's own setting, which is [`MaxEdge::Auto`] unless a file says.
    pub max_edge: Option<MaxEdge>,
    /// The name of the animation that models play, or "off". The default is their first.
    pub animation: Option<String>,
    /// The one object that `effects` and `animation` apply to. `None` is all.
    pub object: Option<String>,
    /// Which axis is up in model files, unless a scene file says.
    pub up: Up,
    /// Effects of your own that a `type` can name, each as its `describe()` gives it.
    pub own_effects: Vec<&'static EffectInfo>,
    /// Files that need not be read again.
    pub library: Library,
}

/// The axis that points up in a model's file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Up {
    /// As in glTF and most game engines.
    #[default]
    Y,
    /// As in most CAD programs and scanners.
    Z,
}

impl std::str::FromStr for Up {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "y" | "Y" => Ok(Up::Y),
            "z" | "Z" => Ok(Up::Z),
            _ => Err("\"y\" or \"z\""),
        }
    }
}
