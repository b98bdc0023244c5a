//! Mixes colours as dyes mix: their absorbances add, in proportion to volume.

use glam::Vec3;

use crate::param::Rgba;

/// The share of light that even a full colour lets through, so that one drop does not turn a vat black.
const LEAST_TRANSMITTANCE: f32 = 0.02;
/// The share of a blue dye's light that lies in the middle of the spectrum. Yellow passes that too, so the two make green.
const BLUE_IN_GREEN: f32 = 0.3;

/// `base` with `share` of its volume made up of `added`.
pub(super) fn mix(base: Rgba, added: Rgba, share: f32) -> Rgba {
    if base == added || share >= 1.0 {
        return added;
    }
    let alpha = base.0[3] + (added.0[3] - base.0[3]) * share;
    let transmittance = (-absorbance(base).lerp(absorbance(added), share)).exp();
    let bands = (transmittance - LEAST_TRANSMITTANCE) / (1.0 - LEAST_TRANSMITTANCE);
    let green = (bands.y - BLUE_IN_GREEN * bands.z) / (1.0 - BLUE_IN_GREEN);
    Rgba(bands.with_y(green).max(Vec3::ZERO).extend(alpha).into())
}

/// In the long, middle and short waves.
fn absorbance(color: Rgba) -> Vec3 {
    let rgb = Vec3::from_slice(&color.0).max(Vec3::ZERO);
    let bands = rgb.with_y((1.0 - BLUE_IN_GREEN) * rgb.y + BLUE_IN_GREEN * rgb.z);
    -(LEAST_TRANSMITTANCE + (1.0 - LEAST_TRANSMITTANCE) * bands).map(f32::ln)
}
