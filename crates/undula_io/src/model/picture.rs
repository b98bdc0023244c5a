use std::borrow::Cow;
use std::fmt;
use std::io::Cursor;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use undula::param::{Map, Pixels, Rgba};

use super::ktx2;
use crate::Error;
use crate::error::Fault;

/// The longest side of a picture that is read.
pub const MAX_PICTURE_SIDE: u32 = 16_384;
/// What a pixel takes while it is held both as decoded and with 16 bits a channel.
const PIXEL_BYTES: u64 = 12;

/// A picture that is decoded only when its pixels are needed. Clones share it, and compare equal.
#[derive(Clone)]
pub struct Picture(Arc<Shared>);

struct Shared {
    contents: Contents,
    map: OnceLock<Result<Map, Error>>,
    linear_map: OnceLock<Result<Map, Error>>,
}

enum Contents {
    File { name: String, bytes: Arc<[u8]>, header: Header },
    Derived(Box<dyn Fn() -> Result<DynamicImage, Error> + Send + Sync>),
}

struct Header {
    /// `None` for KTX2.
    format: Option<ImageFormat>,
    size: (u32, u32),
    is_colored: bool,
}

fn reader(bytes: &[u8], format: ImageFormat) -> ImageReader<Cursor<&[u8]>> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(4 * u64::from(MAX_PICTURE_SIDE).pow(2));
    reader.limits(limits);
    reader
}

fn header(name: &str, bytes: &[u8]) -> Result<Header, Fault> {
    if ktx2::is_ktx2(bytes) {
        return Ok(Header { format: None, size: ktx2::size(bytes)?, is_colored: true });
    }
    // A TGA has no signature.
    let format = image::guess_format(bytes).or(ImageFormat::from_path(name)).ok().filter(ImageFormat::reading_enabled);
    let format = format.ok_or("it is not a PNG, JPEG, WebP, KTX2, TGA, BMP, TIFF or GIF picture")?;
    let decoder = reader(bytes, format).into_decoder()?;
    Ok(Header { format: Some(format), size: decoder.dimensions(), is_colored: decoder.color_type().has_color() })
}

impl Picture {
    /// A file's bytes, whose header is checked. `name` is for messages.
    pub fn from_bytes(name: String, bytes: impl Into<Arc<[u8]>>) -> Result<Self, Error> {
        let bytes = bytes.into();
        let header = header(&name, &bytes).map_err(|cause| Error::at(&name, cause))?;
        let (width, height) = header.size;
        if width.max(height) > MAX_PICTURE_SIDE {
            let cause = format!("its {width}x{height} pixels are past the limit of {MAX_PICTURE_SIDE} a side");
            return Err(Error::at(name, cause));
        }
        Ok(Self::of(Contents::File { name, bytes, header }))
    }

    /// Reads a picture file.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::from_bytes(path.display().to_string(), crate::input::bytes(path)?)
    }

    /// A picture that `draw` makes when it is needed.
    pub(crate) fn derived(draw: impl Fn() -> Result<DynamicImage, Error> + Send + Sync + 'static) -> Self {
        Self::of(Contents::Derived(Box::new(draw)))
    }

    fn of(contents: Contents) -> Self {
        Picture(Arc::new(Shared { contents, map: OnceLock::new(), linear_map: OnceLock::new() }))
    }

    /// Equal for clones, and for no other live picture.
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    fn header(&self) -> Option<&Header> {
        match &self.0.contents {
            Contents::File { header, .. } => Some(header),
            Contents::Derived(_) => None,
        }
    }

    /// Whether it has more than shades of grey to give.
    pub(crate) fn is_colored(&self) -> bool {
        self.header().is_none_or(|header| header.is_colored)
    }

    /// The media type of its file, if it has one.
    pub(crate) fn media_type(&self) -> Option<&'static str> {
        Some(self.header()?.format.map_or("image/ktx2", |format| format.to_mime_type()))
    }

    /// Its pixels.
    pub fn decode(&self) -> Result<DynamicImage, Error> {
        match &self.0.contents {
            Contents::File { name, bytes, header } => {
                let pixels = u64::from(header.size.0) * u64::from(header.size.1);
                crate::memory::check(PIXEL_BYTES * pixels).map_err(|cause| Error::at(name, cause))?;
                let decoded = match header.format {
                    Some(format) => reader(bytes, format).decode().map_err(Fault::from),
                    None => ktx2::decode(bytes),
                };
                decoded.map_err(|cause| Error::at(name, cause))
            }
            Contents::Derived(draw) => draw(),
        }
    }

    /// Its pixels as they stand in its file, as an effect's parameter.
    pub fn to_map(&self) -> Result<Map, Error> {
        self.0.map.get_or_init(|| self.map_with(|_| {})).clone()
    }

    /// The same, with red, green and blue decoded from sRGB.
    pub(crate) fn to_linear_map(&self) -> Result<Map, Error> {
        let full = f32::from(u16::MAX);
        let decoded = |level: u16| (Rgba::from_srgb([f32::from(level) / full; 4]).0[0] * full).round() as u16;
        let decode_all = |texels: &mut [[u16; 4]]| {
            let table: Vec<u16> = (0..=u16::MAX).map(decoded).collect();
            for channel in texels.iter_mut().flat_map(|texel| &mut texel[..3]) {
                *channel = table[usize::from(*channel)];
            }
        };
        self.0.linear_map.get_or_init(|| self.map_with(decode_all)).clone()
    }

    fn map_with(&self, adjust: impl FnOnce(&mut [[u16; 4]])) -> Result<Map, Error> {
        let image = self.decode()?.into_rgba16();
        let width = image.width() as usize;
        let mut samples = image.into_raw();
        samples.shrink_to_fit();
        let mut texels: Vec<[u16; 4]> = bytemuck::cast_vec(samples);
        adjust(&mut texels);
        Pixels::new(width, texels).map(Map::new).ok_or_else(|| Error::at(format!("{self:?}"), "the picture is empty"))
    }

    /// Its bytes as a PNG or JPEG file, and their media type.
    pub(crate) fn encoded(&self) -> Result<(Cow<'_, [u8]>, &'static str), Error> {
        if let Contents::File { bytes, .. } = &self.0.contents
            && let Some(media_type @ ("image/png" | "image/jpeg")) = self.media_type()
        {
            return Ok((bytes[..].into(), media_type));
        }
        let mut file = Cursor::new(Vec::new());
        self.decode()?
            .into_rgba8()
            .write_to(&mut file, ImageFormat::Png)
            .map_err(|error| Error::at(format!("{self:?}"), error))?;
        Ok((file.into_inner().into(), "image/png"))
    }
}

impl PartialEq for Picture {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0.contents {
            Contents::File { name, .. } => f.write_str(name),
            Contents::Derived(_) => f.write_str("a generated picture"),
        }
    }
}
