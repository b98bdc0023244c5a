//! Materials and their pictures.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use glam::{Affine2, Vec3};
use image::DynamicImage;
use undula::param::{Map, Pixels, Rgba};

use crate::Error;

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
        Material { color, ..Material::default() }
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

/// A picture that is decoded only when its pixels are needed. Clones share it, and compare equal.
#[derive(Clone)]
pub struct Picture(Arc<Contents>);

enum Contents {
    File { name: String, bytes: Vec<u8> },
    Procedural(fn() -> DynamicImage),
}

impl Picture {
    /// A PNG or JPEG file's bytes. `name` is for messages.
    pub fn from_bytes(name: String, bytes: Vec<u8>) -> Self {
        Picture(Arc::new(Contents::File { name, bytes }))
    }

    /// Reads a PNG or JPEG file.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Ok(Self::from_bytes(path.display().to_string(), crate::read::bytes(path)?))
    }

    pub(crate) fn procedural(draw: fn() -> DynamicImage) -> Self {
        Picture(Arc::new(Contents::Procedural(draw)))
    }

    /// Equal for clones, and for no other live picture.
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Its pixels.
    pub fn decode(&self) -> Result<DynamicImage, Error> {
        match &*self.0 {
            Contents::File { name, bytes } => image::load_from_memory(bytes).map_err(|error| Error::at(name, error)),
            Contents::Procedural(draw) => Ok(draw()),
        }
    }

    /// Its pixels, as an effect's parameter.
    pub fn to_map(&self) -> Result<Map, Error> {
        let image = self.decode()?.into_rgba16();
        let pixels = Pixels::new(image.width() as usize, image.as_chunks().0.to_vec());
        pixels.map(Map::new).ok_or_else(|| Error::at(format!("{self:?}"), "the picture is empty"))
    }

    /// Its bytes as a PNG or JPEG file, and their media type.
    pub(crate) fn encoded(&self) -> image::ImageResult<(Vec<u8>, &'static str)> {
        let mut file = Vec::new();
        match &*self.0 {
            Contents::File { bytes, .. } => file.clone_from(bytes),
            Contents::Procedural(draw) => draw().write_with_encoder(image::codecs::png::PngEncoder::new(&mut file))?,
        }
        let media_type = image::guess_format(&file)?.to_mime_type();
        Ok((file, media_type))
    }
}

impl PartialEq for Picture {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &*self.0 {
            Contents::File { name, .. } => f.write_str(name),
            Contents::Procedural(_) => f.write_str("a built-in picture"),
        }
    }
}
