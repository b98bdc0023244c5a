//! Specular-glossiness materials, as metallic-roughness ones.

use glam::{Vec3, Vec4};
use image::{DynamicImage, RgbaImage};
use undula::param::Rgba;

use crate::model::{Material, Picture, Texture};

/// What a non-metal reflects when seen straight on.
const DIELECTRIC: f32 = 0.04;

/// The base colour and metalness that reflect as these linear colours do.
fn solve(diffuse: Vec3, specular: Vec3) -> (Vec3, f32) {
    let brightness = |color: Vec3| (color * color).dot(Vec3::new(0.299, 0.587, 0.114)).sqrt();
    let unreflected = (1.0 - specular.max_element()) / (1.0 - DIELECTRIC);
    let b = brightness(diffuse) * unreflected + brightness(specular) - 2.0 * DIELECTRIC;
    let c = (DIELECTRIC - brightness(specular)).min(0.0);
    let metallic =
        if c == 0.0 { 0.0 } else { (((b * b - 4.0 * DIELECTRIC * c).sqrt() - b) / (2.0 * DIELECTRIC)).clamp(0.0, 1.0) };
    let as_plastic = diffuse * unreflected / (1.0 - metallic).max(1e-6);
    let as_metal = (specular - DIELECTRIC * (1.0 - metallic)) / metallic.max(1e-6);
    (as_plastic.lerp(as_metal, metallic * metallic).saturate(), metallic)
}

/// Converts a material whose colour and texture are its diffuse ones. Glossiness is the alpha of `gloss` and its map.
pub(super) fn convert(material: &mut Material, gloss: Vec4, gloss_map: Option<Texture>) {
    let diffuse = Vec4::from(material.color.0);
    let Some(sized) = gloss_map.clone().or(material.texture.clone()) else {
        let (color, metallic) = solve(diffuse.truncate(), gloss.truncate());
        (material.color, material.metallic, material.roughness) =
            (Rgba(color.extend(diffuse.w).into()), metallic, 1.0 - gloss.w);
        return;
    };
    let maps = [material.texture.clone(), gloss_map].map(|map| map.map(|map| map.picture));
    let derived = |texel: fn(Vec4, f32, f32) -> [u8; 4]| {
        let maps = maps.clone();
        let draw = move || {
            let [colors, glosses] = maps
                .each_ref()
                .map(|map| map.as_ref().map(|map| map.decode().map(DynamicImage::into_rgba8)).transpose());
            let maps = [colors?, glosses?];
            let (width, height) = maps.iter().flatten().map(RgbaImage::dimensions).max().unwrap_or((1, 1));
            Ok(DynamicImage::from(RgbaImage::from_fn(width, height, |x, y| {
                let at = |map: &RgbaImage| {
                    let scaled = |place: u32, side: u32, whole: u32| {
                        (u64::from(place) * u64::from(side) / u64::from(whole)) as u32
                    };
                    Vec4::from(
                        Rgba::from_srgb_bytes(map[(scaled(x, map.width(), width), scaled(y, map.height(), height))].0)
                            .0,
                    )
                };
                let [color, shine] = maps.each_ref().map(|map| map.as_ref().map_or(Vec4::ONE, at));
                let (base, metallic) = solve((diffuse * color).truncate(), (gloss * shine).truncate());
                texel(base.extend(diffuse.w * color.w), metallic, 1.0 - gloss.w * shine.w).into()
            })))
        };
        Some(Texture { picture: Picture::derived(draw), ..sized.clone() })
    };
    material.texture = derived(|color, _, _| Rgba(color.into()).to_srgb_bytes());
    material.metallic_roughness =
        derived(|_, metallic, roughness| [1.0, roughness, metallic, 1.0].map(|n| (n * 255.0).round() as u8));
    (material.color, material.metallic, material.roughness) = (Rgba::WHITE, 1.0, 1.0);
}
