use glam::Vec2;

use crate::WaterKind;
use crate::declare::material;
use crate::param::Map;

material! {
    /// Makes a flat mesh or a thin slab reflect the scene over its own material. Waves bend the reflection.
    pub struct Mirror as "mirror", faded by strength {
        /// How far from the plane things are reflected. Unset: without limit, and the sky too.
        range: Option<f32> = None => unit("m").positive();
        /// The opacity of the reflection of what touches the mirror.
        alpha: f32 = 1.0 => range(0.0, 1.0);
        /// Multiplies the opacity at the far end of `range`.
        fade_alpha: f32 = 0.5 => range(0.0, 1.0);
        /// How far noise of 1 shifts the reflection along the mirror's two axes. At 0 it does not ripple.
        noise_scale: Vec2 = Vec2::ZERO => unit("m");
        /// Its red drives the ripple. Unset: Perlin noise, four bumps to a tile.
        noise_map: Option<Map> = None;
        /// The width of one tile of noise. Unset: a quarter of the mirror's size.
        noise_size: Option<f32> = None => unit("m").positive();
        /// How fast the noise scrolls along each axis. It also sets the pace of `ripples`.
        noise_speed: Vec2 = Vec2::splat(0.25) => unit("tiles/s");
        /// Subtracted from the noise. Unset: its mean, so that the ripple has no bias.
        noise_offset: Option<f32> = None;
        /// At 1 the ripple grows from nothing at the plane, so objects meet their reflections. At 0 it is even.
        noise_falloff: f32 = 1.0 => range(0.0, 1.0);
        /// At 1 it reflects as water does: fully at a grazing angle, and hardly when seen straight on.
        fresnel: f32 = 0.0 => range(0.0, 1.0);
        /// How much the roughness of the mirror's own material blurs the reflection, which stays sharp at contact.
        blur: f32 = 0.0 => range(0.0, 1.0);
        /// How strongly fine ripples bend the reflection. Unset: 1 under `gerstner`, 0.15 under `splash`, and else 0.
        ripples: Option<f32> = None => range(0.0, 4.0);
        /// The length of the longest of those. Unset: 5% of the mirror's size, and at most 1.5 m.
        ripple_size: Option<f32> = None => unit("m").positive();
        /// How often it shows other mirrors' reflections. At 0 they show only their own material.
        bounces: u8 = 1 => range(0.0, 15.0);
        /// The reflection's pixels along a line, as a share of the screen's.
        resolution: f32 = 1.0 => range(0.05, 2.0);
        /// Whether suns cast shadows inside the reflection, which draws their shadow maps again.
        shadows: bool = true;
        /// Multiplies the opacity. At 0 the mirror costs nothing.
        strength: f32 = 1.0 => range(0.0, 1.0);
    }
}

impl Mirror {
    /// Whether any reflection can show.
    pub fn reflects(&self) -> bool {
        self.strength * self.alpha > 0.0
    }

    /// Its `ripples`, on a surface of this kind.
    pub fn ripples_on(&self, water: WaterKind) -> f32 {
        self.ripples.unwrap_or(match water {
            WaterKind::None => 0.0,
            WaterKind::Still => 0.15,
            WaterKind::Sea => 1.0,
        })
    }

    /// Its `ripple_size`, for a mirror of this size.
    pub fn ripple_length(&self, size: f32) -> f32 {
        self.ripple_size.unwrap_or((0.05 * size).min(1.5))
    }

    /// The distance from the plane at which the ripple is full, for a mirror of this size.
    pub fn reach(&self, size: f32) -> f32 {
        self.range.unwrap_or(size)
    }
}
