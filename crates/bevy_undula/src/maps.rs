//! Bevy's images as Undula's maps.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use undula::param::{Map, Pixels, Rgba};

use crate::problem::{Blocked, Cause};

/// A map for an effect, read from `image` once it has loaded.
///
/// Its numbers are taken as they stand in the file, whether or not it was loaded as sRGB.
pub fn image_map(image: Handle<Image>) -> Map {
    let Some(path) = image.path() else { return Map::pending(image) };
    let map = Map::at_path(path.to_string());
    map.set_source(image);
    map
}

/// A parameter's colour as Bevy's. `Color::from` does the same.
pub fn to_color(color: Rgba) -> Color {
    color.into()
}

#[derive(SystemParam)]
pub(crate) struct MapReader<'w> {
    images: Option<Res<'w, Assets<Image>>>,
    server: Res<'w, AssetServer>,
}

impl MapReader<'_> {
    /// The pixels of a map on `entity`, read from its image if need be.
    pub(crate) fn pixels<'a>(&self, map: &'a Map, entity: Entity) -> Result<&'a Pixels, Blocked> {
        if let Some(pixels) = map.pixels() {
            return Ok(pixels);
        }
        let images = self.images.as_ref().ok_or(Blocked::Loading)?;
        // A map from a saved game has only its path.
        if let (Some(path), None) = (map.path(), map.source::<Handle<Image>>()) {
            map.set_source(self.server.load::<Image>(path.to_owned()));
        }
        let handle = map.source::<Handle<Image>>().ok_or(Blocked::Loading)?;
        let image = images.get(handle).ok_or_else(|| Blocked::missing(&self.server, entity, handle))?;
        map.fill(read(image).ok_or(Blocked::By(entity, Cause::MapUnreadable))?);
        map.pixels().ok_or(Blocked::Loading)
    }

    pub(crate) fn read_all(&self, maps: &[Map], entity: Entity) -> Result<(), Blocked> {
        for map in maps {
            self.pixels(map, entity)?;
        }
        Ok(())
    }
}

fn read(image: &Image) -> Option<Pixels> {
    let is_srgb = image.texture_descriptor.format.is_srgb();
    let texel = |i: u32| {
        let color = image.get_color_at(i % image.width(), i / image.width()).ok()?;
        let stored = if is_srgb { color.to_srgba().to_f32_array() } else { color.to_linear().to_f32_array() };
        Some(stored.map(|channel| (channel * f32::from(u16::MAX)).round() as u16))
    };
    Pixels::new(image.width() as usize, (0..image.width() * image.height()).map(texel).collect::<Option<_>>()?)
}
