//! Image-based light: a photographer's studio, drawn from formulas.

use bevy::asset::RenderAssetUsages;
use bevy::prelude::*;
use bevy::render::render_resource::{
    Extent3d, TextureDimension, TextureFormat, TextureViewDescriptor, TextureViewDimension,
};
use half::f16;

/// A bright rectangle on the walls.
struct Window {
    /// Degrees about Y from +Z, and above the horizon.
    place: [f32; 2],
    /// Half its width and height, in radians.
    half_size: Vec2,
    light: Vec3,
}

const WINDOWS: [Window; 4] = [
    Window { place: [0.0, 32.0], half_size: Vec2::new(0.3, 0.36), light: Vec3::new(2.6, 2.5, 2.35) },
    Window { place: [135.0, 15.0], half_size: Vec2::new(0.11, 0.55), light: Vec3::new(1.5, 1.7, 2.0) },
    Window { place: [-125.0, 28.0], half_size: Vec2::new(0.4, 0.16), light: Vec3::new(1.1, 1.15, 1.25) },
    Window { place: [75.0, 62.0], half_size: Vec2::new(0.25, 0.25), light: Vec3::new(0.6, 0.65, 0.75) },
];

pub fn studio(images: &mut Assets<Image>) -> EnvironmentMapLight {
    const SHARP_SIDE: u32 = 128;
    let levels = SHARP_SIDE.ilog2() - 1;
    // Bevy picks the mip level by perceptual roughness, whose square is about the width of the highlight.
    let glossy =
        (0..levels).map(|level| (SHARP_SIDE >> level, (level as f32 / (levels - 1) as f32).powi(2) * 1.3 + 0.025));
    let samples: Vec<(Vec3, Vec3)> =
        directions(8).map(|(direction, weight)| (direction, radiance(direction, 0.2) * weight)).collect();
    let irradiance = |normal: Vec3| {
        samples.iter().map(|(from, light)| light * normal.dot(*from).max(0.0)).sum::<Vec3>() / std::f32::consts::PI
    };
    let sharp = glossy.flat_map(|(side, blur)| directions(side).map(move |(direction, _)| radiance(direction, blur)));
    EnvironmentMapLight {
        diffuse_map: images.add(cube_map(16, 1, directions(16).map(|(normal, _)| irradiance(normal)))),
        specular_map: images.add(cube_map(SHARP_SIDE, levels, sharp)),
        ..default()
    }
}

/// The light from `direction`, blurred over about `blur` radians.
fn radiance(direction: Vec3, blur: f32) -> Vec3 {
    let step = |x: f32| {
        let t = (0.5 + 0.5 * x).clamp(0.0, 1.0);
        t * t * (3.0 - 2.0 * t)
    };
    let sky = Vec3::new(0.2, 0.215, 0.25).lerp(Vec3::new(0.13, 0.155, 0.21), direction.y.max(0.0));
    let walls = Vec3::new(0.115, 0.105, 0.1).lerp(sky, step(direction.y / (blur + 0.08)));
    WINDOWS.iter().fold(walls, |light, window| {
        let [around, up] = window.place.map(f32::to_radians);
        let local = Quat::from_euler(EulerRot::YXZ, around, -up, 0.0).inverse() * direction;
        let angles = local.xy().normalize_or_zero() * local.z.clamp(-1.0, 1.0).acos();
        // The difference of two soft edges keeps the window's total light however far it spreads.
        let inside = |axis: usize| {
            step((angles[axis] + window.half_size[axis]) / blur) - step((angles[axis] - window.half_size[axis]) / blur)
        };
        light + window.light * inside(0) * inside(1) * f32::from(local.z > -0.9)
    })
}

/// The direction and the solid angle of each texel of a cube map, face by face.
fn directions(side: u32) -> impl Iterator<Item = (Vec3, f32)> {
    (0..6 * side * side).map(move |i| {
        let [u, v] = [i % side, i / side % side].map(|texel| (2 * texel + 1) as f32 / side as f32 - 1.0);
        let faces = [[1.0, -v, -u], [-1.0, -v, u], [u, 1.0, v], [u, -1.0, -v], [u, -v, 1.0], [-u, -v, -1.0]];
        // Cube maps are left-handed.
        let (direction, length) =
            (Vec3::from(faces[(i / (side * side)) as usize]) * Vec3::new(1.0, 1.0, -1.0)).normalize_and_length();
        (direction, (2.0 / side as f32).powi(2) / length.powi(3))
    })
}

/// `texels` run through all faces of one level, then those of the next.
fn cube_map(side: u32, levels: u32, texels: impl Iterator<Item = Vec3>) -> Image {
    let size = Extent3d { width: side, height: side, depth_or_array_layers: 6 };
    let mut image =
        Image::new_uninit(size, TextureDimension::D2, TextureFormat::Rgba16Float, RenderAssetUsages::RENDER_WORLD);
    image.data = Some(
        texels
            .flat_map(|light| light.extend(1.0).to_array())
            .flat_map(|number| f16::from_f32(number).to_le_bytes())
            .collect(),
    );
    image.data_order = bevy::render::render_resource::TextureDataOrder::MipMajor;
    image.texture_descriptor.mip_level_count = levels;
    image.texture_view_descriptor =
        Some(TextureViewDescriptor { dimension: Some(TextureViewDimension::Cube), ..default() });
    image
}
