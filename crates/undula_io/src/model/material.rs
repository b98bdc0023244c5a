//! Materials.

use std::sync::Arc;

use glam::{Affine2, Vec2, Vec3};
use undula::param::{Rgba, Wrap};

use super::Picture;
use super::gltf_source::GltfMaterial;

/// A metallic-roughness material.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// Its name in the file.
    pub name: Option<Arc<str>>,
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
    /// Multiplies the normal map's X and Y.
    pub normal_scale: f32,
    /// Red dims ambient light.
    pub occlusion: Option<Texture>,
    /// How much of the occlusion applies, from 0 to 1.
    pub occlusion_strength: f32,
    /// Linear light given off.
    pub emission: Vec3,
    /// Multiplies the emission, in sRGB.
    pub emission_texture: Option<Texture>,
    /// Applied to the UVs of all textures, after each one's own transform.
    pub tiling: Affine2,
    /// What alpha means.
    pub alpha: Alpha,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Whether light is ignored.
    pub unlit: bool,
    /// What it was read from, if that was glTF. A bake starts from this, and changes only what has changed here.
    pub source: Option<GltfMaterial>,
}

impl Default for Material {
    fn default() -> Self {
        Material {
            name: None,
            color: Rgba::WHITE,
            texture: None,
            metallic: 0.0,
            roughness: 0.5,
            metallic_roughness: None,
            normal_map: None,
            normal_scale: 1.0,
            occlusion: None,
            occlusion_strength: 1.0,
            emission: Vec3::ZERO,
            emission_texture: None,
            tiling: Affine2::IDENTITY,
            alpha: Alpha::Opaque,
            double_sided: false,
            unlit: false,
            source: None,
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

    /// What glTF's extensions add to it.
    pub fn layers(&self) -> &Layers {
        self.source.as_ref().map_or(&Layers::NONE, |source| &source.layers)
    }

    /// Whether its shading needs the mesh's tangents.
    pub fn reads_tangents(&self) -> bool {
        self.normal_map.is_some() || self.layers().clearcoat_normal_map.is_some() || self.layers().anisotropy > 0.0
    }

    /// The textures that it is drawn with, from the most noticeable on.
    pub fn textures(&self) -> impl Iterator<Item = &Texture> {
        let own = [&self.texture, &self.emission_texture, &self.normal_map, &self.metallic_roughness, &self.occlusion];
        own.into_iter().flatten().chain(self.layers().textures())
    }
}

/// The parts of a material beyond metal and roughness, with the meanings of glTF's `KHR_materials_*` extensions.
#[derive(Clone, Debug, PartialEq)]
pub struct Layers {
    /// The share of light that passes through, as through glass.
    pub transmission: f32,
    /// Red multiplies it.
    pub transmission_texture: Option<Texture>,
    /// The share of light that is scattered through, as through a leaf.
    pub diffuse_transmission: f32,
    /// Alpha multiplies it.
    pub diffuse_transmission_texture: Option<Texture>,
    /// How far light travels inside, in the mesh's units.
    pub thickness: f32,
    /// Green multiplies it.
    pub thickness_texture: Option<Texture>,
    /// The index of refraction.
    pub ior: f32,
    /// The linear colour that white light has after `attenuation_distance`.
    pub attenuation_color: Vec3,
    /// In world units.
    pub attenuation_distance: f32,
    /// Multiplies a non-metal's reflection.
    pub specular: f32,
    /// Alpha multiplies it.
    pub specular_texture: Option<Texture>,
    /// Tints that reflection; linear.
    pub specular_color: Vec3,
    /// Multiplies it, in sRGB.
    pub specular_color_texture: Option<Texture>,
    /// How strong a layer of varnish is.
    pub clearcoat: f32,
    /// Red multiplies it.
    pub clearcoat_texture: Option<Texture>,
    /// The varnish's perceptual roughness.
    pub clearcoat_roughness: f32,
    /// Green multiplies it.
    pub clearcoat_roughness_texture: Option<Texture>,
    /// The varnish's own normal map.
    pub clearcoat_normal_map: Option<Texture>,
    /// Multiplies that map's X and Y.
    pub clearcoat_normal_scale: f32,
    /// How far highlights are stretched.
    pub anisotropy: f32,
    /// The way that they are stretched, in radians from the tangent.
    pub anisotropy_rotation: f32,
    /// Red and green give a direction, and blue multiplies the anisotropy.
    pub anisotropy_texture: Option<Texture>,
}

impl Layers {
    /// Those of a material with no extensions.
    pub const NONE: Layers = Layers {
        transmission: 0.0,
        transmission_texture: None,
        diffuse_transmission: 0.0,
        diffuse_transmission_texture: None,
        thickness: 0.0,
        thickness_texture: None,
        ior: 1.5,
        attenuation_color: Vec3::ONE,
        attenuation_distance: f32::INFINITY,
        specular: 1.0,
        specular_texture: None,
        specular_color: Vec3::ONE,
        specular_color_texture: None,
        clearcoat: 0.0,
        clearcoat_texture: None,
        clearcoat_roughness: 0.0,
        clearcoat_roughness_texture: None,
        clearcoat_normal_map: None,
        clearcoat_normal_scale: 1.0,
        anisotropy: 0.0,
        anisotropy_rotation: 0.0,
        anisotropy_texture: None,
    };

    /// Its textures.
    pub fn textures(&self) -> impl Iterator<Item = &Texture> {
        let all = [
            &self.transmission_texture,
            &self.diffuse_transmission_texture,
            &self.thickness_texture,
            &self.clearcoat_texture,
            &self.clearcoat_roughness_texture,
            &self.clearcoat_normal_map,
            &self.specular_texture,
            &self.specular_color_texture,
            &self.anisotropy_texture,
        ];
        all.into_iter().flatten()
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
    /// Which of the mesh's UV sets it uses, from 0.
    pub uv_set: usize,
    /// Applied to those UVs.
    pub transform: Affine2,
}

impl From<Picture> for Texture {
    fn from(picture: Picture) -> Self {
        Texture { picture, wrap: [Wrap::Repeat; 2], nearest: false, uv_set: 0, transform: Affine2::IDENTITY }
    }
}

/// The UV transform for tiling that is given with V running up the picture, as in OBJ and Unity.
pub(crate) fn tiling_with_v_up(scale: Vec2, offset: Vec2) -> Affine2 {
    Affine2::from_scale_angle_translation(scale, 0.0, Vec2::new(offset.x, 1.0 - scale.y - offset.y))
}

impl Alpha {
    /// For a format that has only an opacity, and perhaps a texture of it.
    pub(crate) fn inferred(opacity: f32, is_cut_out: bool) -> Self {
        if opacity < 1.0 {
            Alpha::Blend
        } else if is_cut_out {
            Alpha::Mask(0.5)
        } else {
            Alpha::Opaque
        }
    }
}
