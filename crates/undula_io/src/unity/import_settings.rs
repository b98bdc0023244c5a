//! How Unity reads a texture, as its `.meta` file and the project's settings say.

use std::path::Path;

use undula::param::Wrap;

/// `TextureImporterType.NormalMap`, which Unity never takes for sRGB.
const NORMAL_MAP: i32 = 1;

pub(super) struct ImportSettings {
    /// Whether a project in linear colour space decodes it from sRGB.
    pub(super) is_srgb: bool,
    pub(super) wrap: [Wrap; 2],
    /// Whether it is mirrored once and then clamped, for which `wrap` only has a mirror.
    pub(super) mirrors_once: bool,
}

/// The whole number after the first `key:` in a file of Unity's.
pub(super) fn setting(text: &str, key: &str) -> Option<i32> {
    text.lines().find_map(|line| line.trim().strip_prefix(key)?.strip_prefix(':')?.trim().parse().ok())
}

impl ImportSettings {
    /// What is missing has Unity's default.
    pub(super) fn of(texture: &Path) -> Self {
        let mut meta = texture.as_os_str().to_owned();
        meta.push(".meta");
        let text = crate::input::text(meta.as_ref()).unwrap_or_default();
        // Before Unity 2017 there was one wrap mode, and before 5.5 the flag was `linearTexture`.
        let modes = ["wrapU", "wrapV"].map(|key| setting(&text, key).or(setting(&text, "wrapMode")));
        let is_srgb =
            setting(&text, "sRGBTexture").map_or(setting(&text, "linearTexture") != Some(1), |flag| flag != 0);
        ImportSettings {
            is_srgb: is_srgb && setting(&text, "textureType") != Some(NORMAL_MAP),
            wrap: modes.map(|mode| match mode {
                Some(1) => Wrap::Clamp,
                Some(2 | 3) => Wrap::Mirror,
                _ => Wrap::Repeat,
            }),
            mirrors_once: modes.contains(&Some(3)),
        }
    }
}
