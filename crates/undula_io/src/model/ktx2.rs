//! KTX2 textures: Basis Universal in any of its forms, and plain ones of eight bits a channel.

use std::io::Read;

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::{DynamicImage, ImageBuffer};
use ktx2::{Format, Reader, SupercompressionScheme};

use crate::error::Fault;

pub(super) fn is_ktx2(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xabKTX 20\xbb")
}

/// The width and height of a texture that [`decode`] should take.
pub(super) fn size(bytes: &[u8]) -> Result<(u32, u32), Fault> {
    let header = open(bytes)?.header();
    if let Some(format) = header.format {
        channel_count(format)?;
    }
    Ok((header.pixel_width, header.pixel_height.max(1)))
}

/// Its largest mip level.
pub(super) fn decode(bytes: &[u8]) -> Result<DynamicImage, Fault> {
    let reader = open(bytes)?;
    let (width, height) = size(bytes)?;
    let (channels, pixels) = match reader.header().format {
        Some(format) => {
            let channels = channel_count(format)?;
            (channels, plain_pixels(&reader, channels * width as usize * height as usize)?)
        }
        None => {
            let pixels =
                Transcoder::new(bytes).and_then(|basis| basis.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE));
            (4, pixels.map_err(|error| format!("its Basis Universal data cannot be decoded: {error:?}"))?)
        }
    };
    let image = match channels {
        1 => ImageBuffer::from_vec(width, height, pixels).map(DynamicImage::ImageLuma8),
        3 => ImageBuffer::from_vec(width, height, pixels).map(DynamicImage::ImageRgb8),
        _ => ImageBuffer::from_vec(width, height, pixels).map(DynamicImage::ImageRgba8),
    };
    image.ok_or_else(|| "it has fewer pixels than its header says".into())
}

fn open(bytes: &[u8]) -> Result<Reader<&[u8]>, Fault> {
    Reader::new(bytes).map_err(|error| format!("it is a damaged KTX2 file: {error}").into())
}

fn channel_count(format: Format) -> Result<usize, Fault> {
    match format {
        Format::R8_UNORM | Format::R8_SRGB => Ok(1),
        Format::R8G8B8_UNORM | Format::R8G8B8_SRGB => Ok(3),
        Format::R8G8B8A8_UNORM | Format::R8G8B8A8_SRGB => Ok(4),
        _ => Err(format!("its KTX2 format, {format:?}, is not read; encode it as ETC1S or UASTC").into()),
    }
}

fn plain_pixels(reader: &Reader<&[u8]>, length: usize) -> Result<Vec<u8>, Fault> {
    let data = reader.levels().next().ok_or("it has no pixels")?.data;
    let source: Box<dyn Read> = match reader.header().supercompression_scheme {
        None => Box::new(data),
        Some(SupercompressionScheme::Zstandard) => Box::new(ruzstd::decoding::StreamingDecoder::new(data)?),
        Some(scheme) => return Err(format!("its KTX2 compression, {scheme:?}, is not read; use Zstandard").into()),
    };
    let mut pixels = Vec::new();
    source.take(length as u64).read_to_end(&mut pixels)?;
    Ok(pixels)
}
