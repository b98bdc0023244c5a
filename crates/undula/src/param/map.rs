use std::any::Any;
use std::fmt;
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

#[cfg(feature = "bevy")]
use bevy_reflect::{ReflectDeserialize, ReflectSerialize};
use glam::Vec2;
use rustc_hash::FxBuildHasher;

use super::{Param, ParamKind, Sampling, Survey, TracedSampling, Value, converts_as};
use crate::expr::{Scalar, recording};
use crate::graph::Op;

/// A picture's samples as they stand in its file: RGBA, 16 bits, top row first.
pub struct Pixels {
    width: usize,
    texels: Vec<[u16; 4]>,
    digest: u64,
    mean_red: OnceLock<f32>,
}

impl Pixels {
    /// Returns `None` unless `texels` is one or more whole rows of `width`.
    pub fn new(width: usize, texels: Vec<[u16; 4]>) -> Option<Self> {
        let digest = FxBuildHasher.hash_one((width, texels.as_flattened()));
        (!texels.is_empty() && texels.len().is_multiple_of(width)).then_some(Pixels {
            width,
            texels,
            digest,
            mean_red: OnceLock::new(),
        })
    }

    /// Width and height.
    pub fn size(&self) -> [usize; 2] {
        [self.width, self.texels.len() / self.width]
    }

    /// All samples, row by row.
    pub fn texels(&self) -> &[[u16; 4]] {
        &self.texels
    }

    /// Equal for equal pictures.
    pub fn digest(&self) -> u64 {
        self.digest
    }

    /// The mean of its red, 0..=1.
    pub fn mean_red(&self) -> f32 {
        let sum = || self.texels.iter().map(|texel| f64::from(texel[0])).sum::<f64>();
        *self.mean_red.get_or_init(|| (sum() / self.texels.len() as f64) as f32 / f32::from(u16::MAX))
    }

    /// One channel, 0..=1, filtered and repeating as on a GPU.
    pub fn sample(&self, uv: Vec2, channel: usize) -> f32 {
        let [width, height] = self.size();
        let at = uv.fract_gl() * Vec2::new(width as f32, height as f32) - 0.5;
        let (corner, share) = (at.floor(), at.fract_gl());
        let texel = |dx: i64, dy: i64| {
            let x = (corner.x as i64 + dx).rem_euclid(width as i64) as usize;
            let y = (corner.y as i64 + dy).rem_euclid(height as i64) as usize;
            f32::from(self.texels[y * width + x][channel]) / f32::from(u16::MAX)
        };
        let row = |dy| texel(0, dy) * (1.0 - share.x) + texel(1, dy) * share.x;
        row(0) * (1.0 - share.y) + row(1) * share.y
    }
}

/// A picture used as a parameter. Cloning shares it.
#[derive(Clone)]
#[cfg_attr(feature = "bevy", derive(bevy_reflect::Reflect), reflect(opaque, Clone, Serialize, Deserialize))]
pub struct Map(Arc<Contents>, Sampling);

struct Contents {
    pixels: OnceLock<Pixels>,
    source: OnceLock<Box<dyn Any + Send + Sync>>,
    path: Option<String>,
}

impl Map {
    /// A map of these pixels.
    pub fn new(pixels: Pixels) -> Self {
        Map(Arc::new(Contents { pixels: pixels.into(), source: OnceLock::new(), path: None }), Sampling::default())
    }

    /// A map that an engine will [`fill`](Self::fill) once `source`, such as an asset handle, has loaded.
    pub fn pending(source: impl Any + Send + Sync) -> Self {
        let map = Self::pending_from(None);
        map.set_source(source);
        map
    }

    /// A pending map that an engine can load from `path`. Saving it saves the path, in place of the pixels.
    pub fn at_path(path: String) -> Self {
        Self::pending_from(Some(path))
    }

    fn pending_from(path: Option<String>) -> Self {
        Map(Arc::new(Contents { pixels: OnceLock::new(), source: OnceLock::new(), path }), Sampling::default())
    }

    /// What was given to [`at_path`](Self::at_path).
    pub fn path(&self) -> Option<&str> {
        self.0.path.as_deref()
    }

    /// Gives it a [`source`](Self::source), unless it has one.
    pub fn set_source(&self, source: impl Any + Send + Sync) {
        self.0.source.get_or_init(|| Box::new(source));
    }

    /// The same picture, tiled or wrapped in another way. Ramps, liquid, glass and mirrors do not read this.
    pub fn with_sampling(self, sampling: Sampling) -> Self {
        Map(self.0, sampling)
    }

    /// How it is laid on the UVs.
    pub fn sampling(&self) -> Sampling {
        self.1
    }

    /// Equal for equal pictures that are laid alike; `None` while it is pending.
    pub fn digest(&self) -> Option<u64> {
        let Sampling { scale, offset, wrap } = self.1;
        let bits = [scale.x, scale.y, offset.x, offset.y].map(f32::to_bits);
        Some(FxBuildHasher.hash_one((self.pixels()?.digest, bits, wrap)))
    }

    /// What was given to [`pending`](Self::pending), if it is a `T`.
    pub fn source<T: Any>(&self) -> Option<&T> {
        self.0.source.get()?.downcast_ref()
    }

    /// Gives a pending map its pixels. A map that has some keeps them.
    pub fn fill(&self, pixels: Pixels) {
        self.0.pixels.get_or_init(|| pixels);
    }

    /// The picture, unless it is still pending.
    pub fn pixels(&self) -> Option<&Pixels> {
        self.0.pixels.get()
    }

    /// Like [`Pixels::sample`]; mid grey while pending.
    pub(crate) fn sample(&self, uv: Vec2, channel: usize) -> f32 {
        self.pixels().map_or(0.5, |pixels| pixels.sample(uv, channel))
    }

    /// The same at a mesh's UV, to which its sampling applies.
    pub fn sample_placed(&self, uv: Vec2, channel: usize) -> f32 {
        self.sample(self.1.place(uv, self.half_texel()), channel)
    }

    fn half_texel(&self) -> Vec2 {
        self.pixels().map_or(Vec2::ZERO, |pixels| Vec2::from(pixels.size().map(|side| 0.5 / side as f32)))
    }

    /// Whether reading it takes more than the UVs as they are.
    fn is_placed(&self) -> bool {
        self.1 != Sampling::default()
    }
}

impl PartialEq for Map {
    fn eq(&self, other: &Map) -> bool {
        let has_equal_pixels = || self.pixels().zip(other.pixels()).is_some_and(|(a, b)| a.digest == b.digest);
        self.1 == other.1 && (Arc::ptr_eq(&self.0, &other.0) || has_equal_pixels())
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Map").field(&self.pixels().map(Pixels::size)).finish()
    }
}

/// A [`Map`] inside an effect: see [`Vertex::sample`](crate::Vertex::sample) and [`Pixel::sample`](crate::Pixel::sample).
#[derive(Clone, Copy, Debug)]
pub struct TracedMap(pub(crate) u16);

impl TracedMap {
    pub(super) fn next(sampling: Option<TracedSampling>) -> Self {
        recording(|r| {
            r.samplings.push(sampling);
            TracedMap(r.samplings.len() as u16 - 1)
        })
    }

    pub(crate) fn sample(self, [u, v]: [Scalar; 2], channel: usize) -> Scalar {
        let op = Op::Sample { map: self.0, channel: channel as u8 };
        Scalar(recording(|r| r.graph.insert(op, &[u.0, v.0])))
    }
}

impl Param for Option<Map> {
    type Traced = Option<TracedMap>;
    const KIND: ParamKind = ParamKind::Map;

    fn trace(&self) -> Self::Traced {
        let map = self.as_ref()?;
        Some(TracedMap::next(map.is_placed().then(|| TracedSampling::new(map.1.wrap))))
    }
    fn write(&self, numbers: &mut Vec<f32>) {
        if let Some(map) = self
            && map.is_placed()
        {
            numbers.extend([map.1.scale, map.1.offset, map.half_texel()].iter().flat_map(Vec2::to_array));
        }
    }
    fn survey(&self, survey: &mut Survey) {
        survey.note(self.as_ref().map(|map| (map.is_placed(), map.1.wrap)));
        survey.maps.extend(self.clone());
    }
    converts_as!(optional Map);
}
