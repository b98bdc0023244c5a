//! A model's materials as Bevy's.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor};
use bevy::mesh::UvChannel;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, Face, TextureDimension, TextureFormat};
use image::imageops::thumbnail;
use undula_io::Error;
use undula_io::model::{Alpha, Material, Picture, Texture, Wrap};

/// The longest side of a texture that every GPU takes; a larger picture starts at a smaller mip level.
const MAX_SIDE: u32 = 8192;

/// A picture's id, its wrapping, whether it is unfiltered, and whether it is sRGB.
type Sampling = (usize, [Wrap; 2], bool, bool);

/// Each picture is decoded once for each way of sampling it. It is kept, so that no other takes its id.
#[derive(Default)]
pub(super) struct Textures(HashMap<Sampling, (Handle<Image>, Picture)>);

impl Textures {
    /// Forgets those that no material has.
    pub(super) fn tidy(&mut self) {
        self.0
            .retain(|_, (image, _)| matches!(image, Handle::Strong(users) if std::sync::Arc::strong_count(users) > 1));
    }

    pub(super) fn material(
        &mut self,
        world: &mut World,
        source: &Material,
        is_mirrored: bool,
    ) -> Result<Handle<StandardMaterial>, Error> {
        let mut image = |texture: &Option<Texture>, is_srgb| {
            texture.as_ref().map(|texture| self.image(world, texture, is_srgb)).transpose()
        };
        let channel = |texture: &Option<Texture>| {
            if texture.as_ref().is_some_and(|texture| texture.second_uvs) { UvChannel::Uv1 } else { UvChannel::Uv0 }
        };
        let material = StandardMaterial {
            base_color: crate::to_color(source.color),
            base_color_texture: image(&source.texture, true)?,
            base_color_channel: channel(&source.texture),
            metallic: source.metallic,
            perceptual_roughness: source.roughness,
            metallic_roughness_texture: image(&source.metallic_roughness, false)?,
            metallic_roughness_channel: channel(&source.metallic_roughness),
            normal_map_texture: image(&source.normal_map, false)?,
            normal_map_channel: channel(&source.normal_map),
            occlusion_texture: image(&source.occlusion, false)?,
            occlusion_channel: channel(&source.occlusion),
            emissive: LinearRgba::from_vec3(source.emission),
            emissive_texture: image(&source.emission_texture, true)?,
            emissive_channel: channel(&source.emission_texture),
            uv_transform: source.uv_transform,
            alpha_mode: match source.alpha {
                Alpha::Opaque => AlphaMode::Opaque,
                Alpha::Mask(cutoff) => AlphaMode::Mask(cutoff),
                Alpha::Blend => AlphaMode::Blend,
            },
            unlit: source.unlit,
            // Bevy takes a mirrored mesh's front faces for back faces.
            double_sided: source.double_sided && !is_mirrored,
            cull_mode: (!source.double_sided).then_some(if is_mirrored { Face::Front } else { Face::Back }),
            ..default()
        };
        Ok(world.resource_mut::<Assets<StandardMaterial>>().add(material))
    }

    fn image(&mut self, world: &mut World, texture: &Texture, is_srgb: bool) -> Result<Handle<Image>, Error> {
        Ok(match self.0.entry((texture.picture.id(), texture.wrap, texture.nearest, is_srgb)) {
            Entry::Occupied(known) => known.get().0.clone(),
            Entry::Vacant(entry) => {
                let image = world.resource_mut::<Assets<Image>>().add(with_mipmaps(texture, is_srgb)?);
                entry.insert((image, texture.picture.clone())).0.clone()
            }
        })
    }
}

fn with_mipmaps(texture: &Texture, is_srgb: bool) -> Result<Image, Error> {
    let halved = |level: &image::RgbaImage| {
        (level.dimensions() != (1, 1))
            .then(|| thumbnail(level, (level.width() / 2).max(1), (level.height() / 2).max(1)))
    };
    let levels = std::iter::successors(Some(texture.picture.decode()?.into_rgba8()), halved);
    let levels: Vec<_> = levels.filter(|level| level.width().max(level.height()) <= MAX_SIDE).collect();
    let size = Extent3d { width: levels[0].width(), height: levels[0].height(), depth_or_array_layers: 1 };
    let format = if is_srgb { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
    let mut image = Image::new_uninit(size, TextureDimension::D2, format, RenderAssetUsages::RENDER_WORLD);
    image.texture_descriptor.mip_level_count = levels.len() as u32;
    image.data = Some(levels.into_iter().map(image::RgbaImage::into_raw).collect::<Vec<_>>().concat());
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
