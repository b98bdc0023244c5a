//! A vessel's distance fields on the GPU.

use bevy::math::Affine3A;
use bevy::prelude::*;
use bevy::render::render_resource::{
    Extent3d, TextureDataOrder, TextureDescriptor, TextureDimension, TextureFormat, TextureUsages, TextureView,
};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use half::f16;
use undula::Bounds;
use undula::liquid::{Lens, Plane};

/// The glass that a ray passes in a shape with no fields, as a share of its size.
const PANE_THICKNESS: f32 = 0.02;

/// A [`Lens`] whose texels have been uploaded. Their distances are in its widths.
pub(in crate::liquid) struct GpuLens {
    pub(super) fields: TextureView,
    pub(super) grid_from_object: Affine3A,
    pub(super) mouth: Option<Plane>,
    pub(super) bounds: Bounds,
    pub(super) width: f32,
    pub(super) thickness: f32,
    pub(super) has_own_normals: bool,
    pub(super) is_skin: bool,
    /// Whether it has no fields, and is drawn as a thin sheet.
    pub(in crate::liquid) is_thin: bool,
}

impl GpuLens {
    pub(in crate::liquid) fn new(lens: &Lens, device: &RenderDevice, queue: &RenderQueue) -> Self {
        let &Lens { grid_from_object, mouth, bounds, width, thickness, has_own_normals, is_skin, .. } = lens;
        let texels = lens.texels.iter().map(|texel| texel.with_w(texel.w / width));
        let fields = upload(texels, Lens::SIDES, device, queue);
        GpuLens { fields, grid_from_object, mouth, bounds, width, thickness, has_own_normals, is_skin, is_thin: false }
    }

    /// For glass that encloses nothing, or has no fixed shape. Every point lies a whole width outside its hull.
    pub(in crate::liquid) fn thin(bounds: Bounds, device: &RenderDevice, queue: &RenderQueue) -> Self {
        let fields = upload([Vec4::new(0.0, 1.0, 0.0, 1.0); 2].into_iter(), UVec3::ONE, device, queue);
        let width = (bounds.size() / 2.0).max(f32::MIN_POSITIVE);
        let thickness = PANE_THICKNESS * width;
        GpuLens {
            fields,
            grid_from_object: Affine3A::ZERO,
            mouth: None,
            bounds,
            width,
            thickness,
            has_own_normals: false,
            is_skin: true,
            is_thin: true,
        }
    }
}

/// `texels` are two fields of these `sides`.
fn upload(texels: impl Iterator<Item = Vec4>, sides: UVec3, device: &RenderDevice, queue: &RenderQueue) -> TextureView {
    let numbers = texels.flat_map(|texel| texel.to_array());
    let bytes: Vec<u8> = numbers.flat_map(|number| f16::from_f32(number).to_le_bytes()).collect();
    let descriptor = TextureDescriptor {
        label: Some("undula_lens"),
        size: Extent3d { width: sides.x, height: sides.y, depth_or_array_layers: 2 * sides.z },
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D3,
        format: TextureFormat::Rgba16Float,
        usage: TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    device.create_texture_with_data(queue, &descriptor, TextureDataOrder::default(), &bytes).create_view(&default())
}
