//! The images that a reflection is drawn into.

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageSampler, ToExtents};
use bevy::prelude::*;
use bevy::render::render_resource::{TextureDimension, TextureFormat, TextureUsages};

use super::resolve::HEIGHTS_FORMAT;

/// Sides are rounded up to this, so that a mirror that moves a little keeps its images.
const STEP: u32 = 16;
/// Enough for the widest blur at 4K.
const MIP_LEVELS: u32 = 6;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Wanted {
    pub(super) size: UVec2,
    pub(super) is_hdr: bool,
    pub(super) has_heights: bool,
    pub(super) has_mips: bool,
}

pub(super) struct Pictures {
    pub(super) color: Handle<Image>,
    pub(super) heights: Option<Handle<Image>>,
    made: Wanted,
}

impl Pictures {
    /// The old ones if they are large enough and waste little.
    pub(super) fn for_needs(old: Option<Pictures>, wanted: Wanted, images: &mut Assets<Image>) -> Self {
        let size = wanted.size.map(|side| side.next_multiple_of(STEP).max(1 << MIP_LEVELS));
        let serves = |made: Wanted| {
            Wanted { size: made.size, ..wanted } == made
                && made.size.cmpge(size).all()
                && made.size.cmple(size + size / 4 + STEP).all()
        };
        let grown = match old {
            Some(old) if serves(old.made) => return old,
            // It is changing, so it gets room to go on.
            Some(old) => {
                UVec2::select(size.cmpgt(old.made.size), (size / 8).map(|side| side / STEP * STEP), UVec2::ZERO)
            }
            None => UVec2::ZERO,
        };
        let made = Wanted { size: size + grown, ..wanted };
        // As Bevy picks for the camera's own texture, which is copied to it.
        let format = if made.is_hdr { TextureFormat::Rgba16Float } else { TextureFormat::Rgba8UnormSrgb };
        let color = images.add(image(made, format));
        Pictures { color, heights: made.has_heights.then(|| images.add(image(made, HEIGHTS_FORMAT))), made }
    }

    /// The longest side that may be wanted, for images of at most `limit`.
    pub(super) fn longest_side(limit: u32) -> u32 {
        limit / 9 * 8 - 2 * STEP
    }

    pub(super) fn size(&self) -> UVec2 {
        self.made.size
    }
}

fn image(wanted: Wanted, format: TextureFormat) -> Image {
    let mut image =
        Image::new_uninit(wanted.size.to_extents(), TextureDimension::D2, format, RenderAssetUsages::default());
    image.texture_descriptor.usage |= TextureUsages::RENDER_ATTACHMENT;
    image.texture_descriptor.mip_level_count = if wanted.has_mips { MIP_LEVELS } else { 1 };
    image.sampler = ImageSampler::linear();
    image
}
