//! FBX materials as metallic-roughness ones.

use std::path::Path;

use glam::{Vec2, Vec3};
use image::imageops::{FilterType, resize};
use image::{DynamicImage, GrayImage, RgbImage};
use undula::param::{Rgba, Wrap};

use super::named;
use crate::Error;
use crate::model::{Alpha, Material, Picture, Texture, tiling_with_v_up};
use crate::read::Notes;

pub(super) fn read(source: &ufbx::Material, path: &Path, notes: &mut Notes) -> Material {
    let pbr = &source.pbr;
    let mut texture = |map: &ufbx::MaterialMap| texture(source, map.texture.as_ref()?, path, notes);
    let color_texture = texture(&pbr.base_color);
    let emission_texture = texture(&pbr.emission_color);
    let roughness_texture = texture(&pbr.roughness);
    let metallic_texture = texture(&pbr.metalness);
    // In FBX a texture takes the place of its value.
    let unless = |texture: &Option<Texture>, value: Vec3| if texture.is_some() { Vec3::ONE } else { value };
    let base = unless(&color_texture, color(&pbr.base_color, 1.0));
    let opacity = opacity(source);
    let is_cut_out =
        color_texture.is_some() && (pbr.opacity.texture.is_some() || pbr.transmission_color.texture.is_some());
    Material {
        name: named(&source.element),
        color: Rgba(base.extend(opacity).into()),
        metallic: unless(&metallic_texture, color(&pbr.metalness, 0.0)).x.clamp(0.0, 1.0),
        roughness: unless(&roughness_texture, color(&pbr.roughness, 0.5)).x.clamp(0.0, 1.0),
        metallic_roughness: packed(roughness_texture, metallic_texture),
        // A grey one is a map of heights.
        normal_map: texture(&pbr.normal_map).filter(|map| map.picture.is_colored()),
        occlusion: texture(&pbr.ambient_occlusion),
        emission: unless(&emission_texture, color(&pbr.emission_color, 0.0)) * color(&pbr.emission_factor, 1.0).x,
        emission_texture,
        texture: color_texture,
        alpha: Alpha::inferred(opacity, is_cut_out),
        // The format does not say, and the programs that write it show both sides.
        double_sided: true,
        ..Material::default()
    }
}

/// A map's value; one number counts for all three.
fn color(map: &ufbx::MaterialMap, unset: f32) -> Vec3 {
    let value = Vec3::new(map.value_vec4.x as f32, map.value_vec4.y as f32, map.value_vec4.z as f32);
    match map.value_components {
        _ if !map.has_value || !value.is_finite() => Vec3::splat(unset),
        0 | 1 => Vec3::splat(value.x.max(0.0)),
        _ => value.max(Vec3::ZERO),
    }
}

fn opacity(source: &ufbx::Material) -> f32 {
    let pbr = &source.pbr;
    let clearness = color(&pbr.transmission_color, 1.0).max_element() * color(&pbr.transmission_factor, 0.0).x;
    let opacity = if pbr.opacity.has_value { color(&pbr.opacity, 1.0).max_element() } else { 1.0 - clearness };
    // Many exporters write full transparency for a material that has none.
    if opacity > 0.0 { opacity.min(1.0) } else { 1.0 }
}

fn texture(material: &ufbx::Material, source: &ufbx::Texture, path: &Path, notes: &mut Notes) -> Option<Texture> {
    let file = source.file_textures.iter().next()?;
    let name = if file.relative_filename.is_empty() { &file.absolute_filename } else { &file.relative_filename };
    let picture = if file.content.is_empty() {
        notes.picture(path, name)?
    } else {
        notes.embedded_picture(path, name, &file.content)?
    };
    let meshes = material.element.connections_src.iter().filter_map(|link| ufbx::as_node(&link.dst)?.mesh.as_ref());
    let uv_set = meshes.flat_map(|mesh| &mesh.uv_sets).find(|set| *set.name == *file.uv_set);
    let wrap = |mode| if mode == ufbx::WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat };
    let [scale, offset] =
        [file.uv_transform.scale, file.uv_transform.translation].map(|pair| Vec2::new(pair.x as f32, pair.y as f32));
    Some(Texture {
        wrap: [wrap(file.wrap_u), wrap(file.wrap_v)],
        uv_set: uv_set.map_or(0, |set| set.index as usize),
        transform: Some(tiling_with_v_up(scale, offset)).filter(|tiling| tiling.is_finite()).unwrap_or_default(),
        ..picture.into()
    })
}

/// One picture with roughness in green and metalness in blue.
fn packed(roughness: Option<Texture>, metallic: Option<Texture>) -> Option<Texture> {
    let first = roughness.clone().or(metallic.clone())?;
    let pictures = [roughness, metallic].map(|texture| texture.map(|texture| texture.picture));
    let draw = move || -> Result<DynamicImage, Error> {
        let mut greys = Vec::new();
        for picture in &pictures {
            let white = || Ok(GrayImage::from_pixel(1, 1, [u8::MAX].into()));
            greys.push(picture.as_ref().map_or_else(white, |picture| Ok(picture.decode()?.into_luma8()))?);
        }
        let (width, height) = greys.iter().map(GrayImage::dimensions).max().unwrap_or((1, 1));
        for grey in greys.iter_mut().filter(|grey| grey.dimensions() != (width, height)) {
            *grey = resize(grey, width, height, FilterType::Triangle);
        }
        Ok(RgbImage::from_fn(width, height, |x, y| [u8::MAX, greys[0][(x, y)][0], greys[1][(x, y)][0]].into()).into())
    };
    Some(Texture { picture: Picture::derived(draw), ..first })
}
