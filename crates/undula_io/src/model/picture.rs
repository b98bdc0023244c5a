use std::borrow::Cow;
use std::fmt;
use std::io::Cursor;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use undula::param::{Map, Pixels};

use crate::Error;

/// The longest side of a picture that is read.
pub const MAX_PICTURE_SIDE: u32 = 16_384;

/// A picture that is decoded only when its pixels are needed. Clones share it, and compare equal.
#[derive(Clone)]
pub struct Picture(Arc<(Contents, OnceLock<Result<Map, Error>>)>);

enum Contents {
    File { name: String, bytes: Vec<u8>, format: ImageFormat, is_colored: bool },
    Derived(Box<dyn Fn() -> Result<DynamicImage, Error> + Send + Sync>),
}

fn reader(bytes: &[u8], format: ImageFormat) -> ImageReader<Cursor<&[u8]>> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(4 * u64::from(MAX_PICTURE_SIDE).pow(2));
    reader.limits(limits);
    reader
}

impl Picture {
    /// A file's bytes, whose header is checked. `name` is for messages.
    pub fn from_bytes(name: String, bytes: Vec<u8>) -> Result<Self, Error> {
        // A TGA has no signature.
        let format =
            image::guess_format(&bytes).or(ImageFormat::from_path(&name)).ok().filter(ImageFormat::reading_enabled);
        let format =
            format.ok_or_else(|| Error::at(&name, "it is not a PNG, JPEG, WebP, TGA, BMP, TIFF or GIF picture"))?;
        let header = reader(&bytes, format).into_decoder().map(|decoder| (decoder.dimensions(), decoder.color_type()));
        let ((width, height), color) = header.map_err(|error| Error::at(&name, error))?;
        if width.max(height) > MAX_PICTURE_SIDE {
            return Err(Error::at(
                name,
                format!("its {width}x{height} pixels are past the limit of {MAX_PICTURE_SIDE} a side"),
            ));
        }
        Ok(Self::of(Contents::File { name, bytes, format, is_colored: color.has_color() }))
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
        Picture(Arc::new((contents, OnceLock::new())))
    }

    /// Equal for clones, and for no other live picture.
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Whether it has more than shades of grey to give.
    pub(crate) fn is_colored(&self) -> bool {
        !matches!(self.0.0, Contents::File { is_colored: false, .. })
    }

    /// Its pixels.
    pub fn decode(&self) -> Result<DynamicImage, Error> {
        match &self.0.0 {
            Contents::File { name, bytes, format, .. } => {
                reader(bytes, *format).decode().map_err(|error| Error::at(name, error))
            }
            Contents::Derived(draw) => draw(),
        }
    }

    /// Its pixels, as an effect's parameter.
    pub fn to_map(&self) -> Result<Map, Error> {
        let convert = || {
            let image = self.decode()?.into_rgba16();
            let pixels = Pixels::new(image.width() as usize, image.as_chunks().0.to_vec());
            pixels.map(Map::new).ok_or_else(|| Error::at(format!("{self:?}"), "the picture is empty"))
        };
        self.0.1.get_or_init(convert).clone()
    }

    /// Its bytes as a PNG or JPEG file, and their media type.
    pub(crate) fn encoded(&self) -> Result<(Cow<'_, [u8]>, &'static str), Error> {
        if let Contents::File { bytes, format: format @ (ImageFormat::Png | ImageFormat::Jpeg), .. } = &self.0.0 {
            return Ok((bytes.into(), format.to_mime_type()));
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
        match &self.0.0 {
            Contents::File { name, .. } => f.write_str(name),
            Contents::Derived(_) => f.write_str("a generated picture"),
        }
    }
}
