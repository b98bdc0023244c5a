//! Undula's maps and colours as Bevy's, and back.

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use undula::param::{Map, Pixels, Rgba};

use crate::problem::{Blocked, Cause, Reporter};

/// A map for an effect, read from `image` once it has loaded.
///
/// Its numbers are taken as they stand in the file, whether or not it was loaded as sRGB.
pub fn image_map(image: Handle<Image>) -> Map {
    Map::pending(image)
}

/// A parameter's colour as Bevy's.
pub fn to_color(color: Rgba) -> Color {
    LinearRgba::from_f32_array(color.0).into()
}

/// The pixels of a map on `entity`, read from its image if need be.
pub(crate) fn pixels<'a>(
    map: &'a Map,
    entity: Entity,
    images: &Assets<Image>,
    reporter: &Reporter,
) -> Result<&'a Pixels, Blocked> {
    let missing = || map.source::<Handle<Image>>().map_or(Blocked::Loading, |handle| reporter.missing(entity, handle));
    filled(map, images).map_err(|cause| Blocked::By(entity, cause))?.ok_or_else(missing)
}

/// The same; `None` while its image is not there.
pub(crate) fn filled<'a>(map: &'a Map, images: &Assets<Image>) -> Result<Option<&'a Pixels>, Cause> {
    if let (None, Some(image)) = (map.pixels(), map.source::<Handle<Image>>().and_then(|handle| images.get(handle))) {
        map.fill(read(image).ok_or(Cause::MapUnreadable)?);
    }
    Ok(map.pixels())
}

fn read(image: &Image) -> Option<Pixels> {
    let is_srgb = image.texture_descriptor.format.is_srgb();
    let texel = |i: u32| {
        let color = image.get_color_at(i % image.width(), i / image.width()).ok()?;
        let stored = if is_srgb { color.to_srgba().to_f32_array() } else { color.to_linear().to_f32_array() };
        Some(stored.map(|channel| (channel * f32::from(u16::MAX)).round() as u16))
    };
    Pixels::new(image.width() as usize, (0..image.width() * image.height()).map(texel).collect::<Option<_>>()?)
}

/// A texture that a GPU samples as [`Pixels::sample`] does, to eight bits.
pub(crate) fn texture(pixels: &Pixels, is_srgb: bool) -> Image {
    let format = if is_srgb { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
    let [width, height] = pixels.size().map(|side| side as u32);
    let bytes = pixels.texels().as_flattened().iter().map(|&sample| ((u32::from(sample) + 128) / 257) as u8).collect();
    let size = Extent3d { width, height, depth_or_array_layers: 1 };
    let mut image = Image::new(size, TextureDimension::D2, bytes, format, RenderAssetUsages::default());
    let mut sampler = ImageSamplerDescriptor::linear();
    sampler.set_address_mode(ImageAddressMode::Repeat);
    image.sampler = ImageSampler::Descriptor(sampler);
    image
}

/// The linear textures of maps, by their pixels' digests.
#[derive(Resource, Default)]
pub(crate) struct Textures(HashMap<u64, crate::WeakHandle<Image>>);

impl Textures {
    pub(crate) fn get(&mut self, pixels: &Pixels, images: &mut Assets<Image>) -> Handle<Image> {
        crate::shared(&mut self.0, pixels.digest(), images, || texture(pixels, false))
    }
}
