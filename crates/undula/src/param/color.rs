use glam::Vec4;

use super::{Param, ParamInfo, ParamKind, Survey, Value, converts_as};
use crate::expr::{Scalar, Vector};

/// A colour in linear RGB, with alpha.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "bevy", derive(bevy_reflect::Reflect))]
// Aligned as a `Vec4`, so that it can be animated as one.
#[repr(align(16))]
pub struct Rgba(pub [f32; 4]);

/// An [`Rgba`] inside an effect.
#[derive(Clone, Copy, Debug)]
pub struct TracedColor {
    /// Linear red, green and blue.
    pub rgb: Vector,
    /// Opacity.
    pub alpha: Scalar,
}

/// Where the sRGB curve changes from a line to a power, as an encoded value.
const SRGB_KNEE: f32 = 0.04045;

impl Rgba {
    /// Opaque white.
    pub const WHITE: Rgba = Rgba([1.0; 4]);

    /// From sRGB components and alpha, each 0..=1.
    pub fn from_srgb([r, g, b, alpha]: [f32; 4]) -> Self {
        let decode = |c: f32| if c > SRGB_KNEE { ((c + 0.055) / 1.055).powf(2.4) } else { c / 12.92 };
        Rgba([decode(r), decode(g), decode(b), alpha])
    }

    /// An opaque colour from sRGB digits, as in `Rgba::hex(0xb5452f)`.
    pub fn hex(rgb: u32) -> Self {
        let [_, r, g, b] = rgb.to_be_bytes();
        Self::from_srgb_bytes([r, g, b, u8::MAX])
    }

    /// From `#rgb`, `#rgba`, `#rrggbb` or `#rrggbbaa`, in either case.
    pub fn from_hex_text(text: &str) -> Option<Self> {
        let digits: Vec<u8> =
            text.strip_prefix('#')?.chars().map(|c| Some(c.to_digit(16)? as u8)).collect::<Option<_>>()?;
        let width = [1, 2].into_iter().find(|width| [3 * width, 4 * width].contains(&digits.len()))?;
        let mut bytes = digits.chunks(width).map(|pair| pair[0] * 16 + pair[width - 1]);
        Some(Self::from_srgb_bytes([(); 4].map(|()| bytes.next().unwrap_or(u8::MAX))))
    }

    /// As `#rrggbb`, with alpha after it unless it is opaque.
    pub fn to_hex_text(self) -> String {
        let digits = u32::from_be_bytes(self.to_srgb_bytes());
        if digits as u8 == u8::MAX { format!("#{:06x}", digits >> 8) } else { format!("#{digits:08x}") }
    }

    /// From sRGB bytes and alpha.
    pub fn from_srgb_bytes(bytes: [u8; 4]) -> Self {
        Self::from_srgb(bytes.map(|byte| f32::from(byte) / 255.0))
    }

    /// The sRGB components and alpha.
    pub fn to_srgb(self) -> [f32; 4] {
        let [r, g, b, alpha] = self.0;
        let encode = |c: f32| if c > SRGB_KNEE / 12.92 { 1.055 * c.powf(1.0 / 2.4) - 0.055 } else { c * 12.92 };
        [encode(r), encode(g), encode(b), alpha]
    }

    /// The nearest sRGB bytes and alpha.
    pub fn to_srgb_bytes(self) -> [u8; 4] {
        self.to_srgb().map(|c| (c * 255.0).round() as u8)
    }

    /// The same colour with another opacity.
    pub fn with_alpha(mut self, alpha: f32) -> Self {
        self.0[3] = alpha;
        self
    }

    /// `self` at `share` 0, `other` at 1, mixed as light.
    pub fn mix(self, other: Rgba, share: f32) -> Self {
        Rgba(Vec4::from(self.0).lerp(other.0.into(), share).into())
    }
}

#[cfg(feature = "bevy")]
macro_rules! converts_with_bevy {
    ($($Color:ident),*) => {$(
        impl From<bevy_color::$Color> for Rgba {
            fn from(color: bevy_color::$Color) -> Self {
                let bevy_color::LinearRgba { red, green, blue, alpha } = color.into();
                Rgba([red, green, blue, alpha])
            }
        }

        impl From<Rgba> for bevy_color::$Color {
            fn from(Rgba([red, green, blue, alpha]): Rgba) -> Self {
                bevy_color::LinearRgba { red, green, blue, alpha }.into()
            }
        }
    )*};
}
#[cfg(feature = "bevy")]
converts_with_bevy!(Color, LinearRgba, Srgba);

/// Decodes one sRGB component of a picture.
pub(super) fn traced_from_srgb(c: Scalar) -> Scalar {
    (c - SRGB_KNEE).if_positive(((c + 0.055) / 1.055).pow(2.4), c / 12.92)
}

impl Param for Rgba {
    type Traced = TracedColor;
    const KIND: ParamKind = ParamKind::Color;

    fn trace(&self) -> TracedColor {
        let [x, y, z, alpha] = Scalar::inputs("");
        TracedColor { rgb: Vector { x, y, z }, alpha }
    }
    fn write(&self, numbers: &mut Vec<f32>) {
        numbers.extend(self.0);
    }
    converts_as!(Color);
}

/// Costs nothing while unset; setting it compiles other code.
impl Param for Option<Rgba> {
    type Traced = Option<TracedColor>;
    const KIND: ParamKind = ParamKind::Color;

    fn trace(&self) -> Self::Traced {
        self.as_ref().map(Rgba::trace)
    }
    fn write(&self, numbers: &mut Vec<f32>) {
        self.iter().for_each(|color| color.write(numbers));
    }
    fn survey(&self, survey: &mut Survey) {
        survey.note(self.is_some());
    }
    #[inline]
    fn is_valid(&self, info: &ParamInfo) -> bool {
        self.is_none_or(|color| color.is_valid(info))
    }
    converts_as!(optional Color);
}
