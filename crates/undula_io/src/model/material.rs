//! Materials.

use glam::{Affine2, Vec2, Vec3};
use undula::param::Rgba;

use super::Picture;

/// A metallic-roughness material.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// Multiplies the texture and the vertex colours.
    pub color: Rgba,
    /// The base colour, in sRGB.
    pub texture: Option<Texture>,
    /// 1 for metal.
    pub metallic: f32,
    /// The perceptual roughness.
    pub roughness: f32,
    /// Green multiplies roughness, and blue metallic.
    pub metallic_roughness: Option<Texture>,
    /// Normals in tangent space, with green pointing up the picture.
    pub normal_map: Option<Texture>,
    /// Red dims ambient light.
    pub occlusion: Option<Texture>,
    /// Linear light given off.
    pub emission: Vec3,
    /// Multiplies the emission, in sRGB.
    pub emission_texture: Option<Texture>,
    /// Applied to the UVs of all textures.
    pub uv_transform: Affine2,
    /// What alpha means.
    pub alpha: Alpha,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Whether light is ignored.
    pub unlit: bool,
}

impl Default for Material {
    fn default() -> Self {
        Material {
            color: Rgba::WHITE,
            texture: None,
            metallic: 0.0,
            roughness: 0.5,
            metallic_roughness: None,
            normal_map: None,
            occlusion: None,
            emission: Vec3::ZERO,
            emission_texture: None,
            uv_transform: Affine2::IDENTITY,
            alpha: Alpha::Opaque,
            double_sided: false,
            unlit: false,
        }
    }
}

impl Material {
    /// For a mesh that comes with no material: light clay, on which snow and shading show. Vertex colours stay as they are.
    pub fn plain(mesh: &undula::mesh::Mesh) -> Self {
        let color = if mesh.colors.is_empty() { Rgba::hex(0xb9a48f) } else { Rgba::WHITE };
        // Such files often hold open surfaces, or ones that are inside out.
        Material { color, double_sided: true, ..Material::default() }
    }
}

/// What a material's alpha means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    /// Nothing.
    Opaque,
    /// Pixels below this are discarded.
    Mask(f32),
    /// Opacity.
    Blend,
}

/// A picture, and how it is laid on a mesh.
#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    /// The picture.
    pub picture: Picture,
    /// What lies beyond its edges, along U and V.
    pub wrap: [Wrap; 2],
    /// Whether enlarged pixels stay square.
    pub nearest: bool,
    /// Whether it uses the second UV set.
    pub second_uvs: bool,
}

impl From<Picture> for Texture {
    fn from(picture: Picture) -> Self {
        Texture { picture, wrap: [Wrap::Repeat; 2], nearest: false, second_uvs: false }
    }
}

/// What lies beyond a texture's edge. The numbers are glTF's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The picture again.
    Repeat = 10497,
    /// Its edge.
    Clamp = 33071,
    /// Its mirror image.
    Mirror = 33648,
}

/// The UV transform for tiling that is given with V running up the picture, as in OBJ and Unity.
pub(crate) fn tiling_with_v_up(scale: Vec2, offset: Vec2) -> Affine2 {
    Affine2::from_scale_angle_translation(scale, 0.0, Vec2::new(offset.x, 1.0 - scale.y - offset.y))
}
