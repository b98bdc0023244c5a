//! Fits a material's textures to a renderer that has two UV channels and one UV transform, as Bevy does.

use glam::{Affine2, Vec2};
use undula::mesh::Mesh;

use super::{Material, Texture};

/// The first channel holds the mesh's first UV set, which effects read too. The second holds whatever the most
/// noticeable of the remaining textures needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UvChannels {
    /// What the renderer applies to both channels, before the material's tiling.
    pub transform: Affine2,
    /// The UV set and the transform of the textures on the second channel.
    pub second: Option<(usize, Affine2)>,
}

impl UvChannels {
    /// For the textures of `material`.
    pub fn of(material: &Material) -> Self {
        let first = material.textures().find(|texture| texture.uv_set == 0);
        let transform = first.map_or(Affine2::IDENTITY, |texture| texture.transform);
        let mut mappings = material.textures().map(|texture| (texture.uv_set, texture.transform));
        let second = mappings.find(|&mapping| mapping != (0, transform));
        UvChannels { transform, second: second.filter(|_| transform.inverse().is_finite()) }
    }

    /// Whether a channel lays this texture exactly as it asks.
    pub fn fits(&self, texture: &Texture) -> bool {
        let mapping = (texture.uv_set, texture.transform);
        mapping == (0, self.transform) || Some(mapping) == self.second
    }

    /// Whether a texture is read from the second channel. One that fits neither takes the one with its UV set.
    pub fn is_on_second(&self, texture: &Texture) -> bool {
        self.second.is_some_and(|(set, transform)| set == texture.uv_set && (set > 0 || transform == texture.transform))
    }

    /// The contents of the second channel; empty if no texture needs it.
    pub fn second_uvs(&self, mesh: &Mesh) -> Vec<Vec2> {
        let Some((set, transform)) = self.second else { return Vec::new() };
        let before_shared = self.transform.inverse() * transform;
        mesh.uv_sets().nth(set).into_iter().flatten().map(|&uv| before_shared.transform_point2(uv)).collect()
    }
}
