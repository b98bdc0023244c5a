//! Buffer views that are compressed with meshopt.

use meshopt::ffi;
use serde_json::Value;

use crate::error::Fault;

pub(super) const NAMES: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// No stream shrinks its data more than this, so a larger claim is damage.
const BEST_RATIO: usize = 1024;

/// Decodes `source` as the extension's object on a buffer view says.
#[expect(unsafe_code, reason = "the library's safe functions need the stride at compile time")]
pub(super) fn decode(source: &[u8], extension: &Value) -> Result<Vec<u8>, Fault> {
    let [count, stride] = ["count", "byteStride"].map(|key| extension[key].as_u64().unwrap_or(0) as usize);
    let decoder = match extension["mode"].as_str() {
        Some("ATTRIBUTES") if (4..=256).contains(&stride) && stride.is_multiple_of(4) => {
            ffi::meshopt_decodeVertexBuffer
        }
        Some("TRIANGLES") if [2, 4].contains(&stride) && count.is_multiple_of(3) => ffi::meshopt_decodeIndexBuffer,
        Some("INDICES") if [2, 4].contains(&stride) => ffi::meshopt_decodeIndexSequence,
        _ => return Err("its meshopt mode, stride and count do not fit together".into()),
    };
    let filter: Option<unsafe extern "C" fn(*mut std::ffi::c_void, usize, usize)> =
        match (extension["filter"].as_str(), stride) {
            (None | Some("NONE"), _) => None,
            (Some("OCTAHEDRAL"), 4 | 8) => Some(ffi::meshopt_decodeFilterOct),
            (Some("QUATERNION"), 8) => Some(ffi::meshopt_decodeFilterQuat),
            (Some("EXPONENTIAL"), 4..) => Some(ffi::meshopt_decodeFilterExp),
            (Some("COLOR"), 4 | 8) => Some(ffi::meshopt_decodeFilterColor),
            _ => return Err("its meshopt filter is unknown, or does not fit its stride".into()),
        };
    let length = count.saturating_mul(stride);
    if length > source.len().saturating_mul(BEST_RATIO).min(1 << 31) {
        return Err(format!("its meshopt data cannot hold {count} elements").into());
    }
    // Words, for their alignment.
    let mut words = vec![0u32; length.div_ceil(4)];
    let target = words.as_mut_ptr().cast();
    // SAFETY: `target` has room for `count` elements of `stride`, and both meet the conditions matched above. The
    // decoders check `source` themselves, and are documented as safe for untrusted input.
    unsafe {
        if decoder(target, count, stride, source.as_ptr(), source.len()) != 0 {
            return Err("its meshopt data is damaged".into());
        }
        filter.into_iter().for_each(|filter| filter(target, count, stride));
    }
    Ok(bytemuck::cast_slice(&words)[..length].to_vec())
}
