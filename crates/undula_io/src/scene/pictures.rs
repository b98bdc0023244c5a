//! Pictures as a scene file gives them: a path alone, or a table that also says how to lay it on the mesh.

use glam::{Affine2, Vec2};
use undula::param::{Map, Sampling, Wrap};

use super::schema::{MAP, TEXTURE, names_of};
use super::syntax::Item;
use crate::Error;
use crate::model::{Picture, Texture};

pub(crate) const WRAPS: [(&str, Wrap); 3] =
    [("repeat", Wrap::Repeat), ("clamp", Wrap::Clamp), ("mirror", Wrap::Mirror)];

impl Item<'_> {
    /// Whether it is a picture in its long form, as opposed to keys or a path.
    pub(super) fn is_picture_table(self) -> bool {
        self.get("file").is_some()
    }

    /// A material's texture.
    pub(super) fn texture(self) -> Result<Texture, Error> {
        let (picture, Sampling { scale, offset, wrap }) = self.placed_picture(&names_of(TEXTURE))?;
        Ok(Texture { wrap, transform: Affine2::from_scale_angle_translation(scale, 0.0, offset), ..picture.into() })
    }

    /// An effect's map. Unless `follows_uvs`, the effect lays it in a way of its own.
    pub(super) fn map(self, follows_uvs: bool) -> Result<Map, Error> {
        let (picture, sampling) = self.placed_picture(&names_of(MAP))?;
        if sampling != Sampling::default() && !follows_uvs {
            return Err(
                self.error(format!("`{}` does not lie on the mesh's UVs, so it cannot be tiled or wrapped", self.key))
            );
        }
        let is_srgb = self.read("srgb", Item::flag)?.unwrap_or(false);
        let map = if is_srgb { picture.to_linear_map() } else { picture.to_map() };
        Ok(map.map_err(|error| self.error(error))?.with_sampling(sampling))
    }

    fn placed_picture(self, keys: &[&str]) -> Result<(Picture, Sampling), Error> {
        let Some(file) = self.get("file") else { return Ok((self.picture()?, Sampling::default())) };
        let table = self.table(keys)?;
        let pair = |item: Item| item.spread().map(Vec2::from);
        let sampling = Sampling {
            scale: table.read("uv_scale", pair)?.unwrap_or(Vec2::ONE),
            offset: table.read("uv_offset", pair)?.unwrap_or(Vec2::ZERO),
            wrap: table.read("wrap", Item::wraps)?.unwrap_or_default(),
        };
        Ok((file.picture()?, sampling))
    }

    /// One word for U and V, or a word for each.
    fn wraps(self) -> Result<[Wrap; 2], Error> {
        let wrap = |item: Item| {
            let word = item.choice(WRAPS.map(|wrap| wrap.0))?;
            Ok(WRAPS.into_iter().find(|wrap| wrap.0 == word).map_or(Wrap::Repeat, |wrap| wrap.1))
        };
        match self.list().as_deref() {
            Some(&[u, v]) => Ok([wrap(u)?, wrap(v)?]),
            _ => Ok([wrap(self)?; 2]),
        }
    }

    pub(super) fn picture(self) -> Result<Picture, Error> {
        match self.builtin(crate::builtin::picture_names())?.and_then(crate::builtin::picture) {
            Some(picture) => Ok(picture),
            None => self.source.library.picture(self.file()?).map_err(|error| self.error(error)),
        }
    }
}
