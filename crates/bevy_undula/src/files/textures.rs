//! A model's textures as Bevy's images.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use image::RgbaImage;
use image::imageops::thumbnail;
use undula_io::Error;
use undula_io::model::{Picture, Texture, Wrap};

/// The longest side of a texture that every GPU takes; a larger picture starts at a smaller mip level.
const MAX_SIDE: u32 = 8192;

/// What a texture's pixels mean. Bevy's material has no normal scale or occlusion strength, so those go into the pixels.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Contents {
    Colors,
    Numbers,
    /// With the bits of their scale.
    ScaledNormals(u32),
    /// With the bits of its strength.
    WeakOcclusion(u32),
}

impl Contents {
    pub(super) fn normals(scale: f32) -> Self {
        if scale == 1.0 { Contents::Numbers } else { Contents::ScaledNormals(scale.to_bits()) }
    }

    pub(super) fn occlusion(strength: f32) -> Self {
        if strength == 1.0 { Contents::Numbers } else { Contents::WeakOcclusion(strength.to_bits()) }
    }

    fn apply(self, pixels: &mut RgbaImage) {
        match self {
            Contents::Colors | Contents::Numbers => {}
            Contents::ScaledNormals(bits) => {
                let scale = Vec2::splat(f32::from_bits(bits)).extend(1.0);
                for image::Rgba([x, y, z, _]) in pixels.pixels_mut() {
                    let normal = Vec3::from([*x, *y, *z].map(f32::from)) / 127.5 - 1.0;
                    [*x, *y, *z] = ((normal * scale).normalize_or(Vec3::Z) * 127.5 + 128.0).as_u8vec3().to_array();
                }
            }
            Contents::WeakOcclusion(bits) => {
                for image::Rgba([open, ..]) in pixels.pixels_mut() {
                    *open = u8::MAX - (f32::from(u8::MAX - *open) * f32::from_bits(bits)).round() as u8;
                }
            }
        }
    }
}

/// A picture's id, its wrapping, whether it is unfiltered, and what it holds.
type Key = (usize, [Wrap; 2], bool, Contents);

/// Each picture is decoded once for each way of sampling it. It is kept, so that no other takes its id.
#[derive(Default)]
pub(super) struct Textures(HashMap<Key, (Handle<Image>, Picture)>);

impl Textures {
    /// Forgets those that no material has.
    pub(super) fn tidy(&mut self) {
        self.0
            .retain(|_, (image, _)| matches!(image, Handle::Strong(users) if std::sync::Arc::strong_count(users) > 1));
    }

    pub(super) fn image(
        &mut self,
        world: &mut World,
        texture: &Texture,
        contents: Contents,
    ) -> Result<Handle<Image>, Error> {
        Ok(match self.0.entry((texture.picture.id(), texture.wrap, texture.nearest, contents)) {
            Entry::Occupied(known) => known.get().0.clone(),
            Entry::Vacant(entry) => {
                let image = world.resource_mut::<Assets<Image>>().add(with_mipmaps(texture, contents)?);
                entry.insert((image, texture.picture.clone())).0.clone()
            }
        })
    }
}

fn with_mipmaps(texture: &Texture, contents: Contents) -> Result<Image, Error> {
    let mut pixels = texture.picture.decode()?.into_rgba8();
    contents.apply(&mut pixels);
    let halved = |level: &RgbaImage| {
        (level.dimensions() != (1, 1))
            .then(|| thumbnail(level, (level.width() / 2).max(1), (level.height() / 2).max(1)))
    };
    let levels = std::iter::successors(Some(pixels), halved);
    let levels: Vec<_> = levels.filter(|level| level.width().max(level.height()) <= MAX_SIDE).collect();
    let size = Extent3d { width: levels[0].width(), height: levels[0].height(), depth_or_array_layers: 1 };
    let format = if contents == Contents::Colors { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
    let mut image = Image::new_uninit(size, TextureDimension::D2, format, RenderAssetUsages::RENDER_WORLD);
    image.texture_descriptor.mip_level_count = levels.len() as u32;
    image.data = Some(levels.into_iter().map(RgbaImage::into_raw).collect::<Vec<_>>().concat());
    let [address_mode_u, address_mode_v] = texture.wrap.map(|wrap| match wrap {
        Wrap::Repeat => ImageAddressMode::Repeat,
        Wrap::Clamp => ImageAddressMode::ClampToEdge,
        Wrap::Mirror => ImageAddressMode::MirrorRepeat,
    });
    let mag_filter = if texture.nearest { ImageFilterMode::Nearest } else { ImageFilterMode::Linear };
    image.sampler = ImageSampler::Descriptor(ImageSamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter,
        ..ImageSamplerDescriptor::linear()
    });
    Ok(image)
}
