//! The rows that `liquid.wgsl` and `glass.wgsl` read.

use bevy::prelude::*;
use undula::Bounds;
use undula::liquid::{Glass, GlassStyle, Liquid, Vessel};
use undula::param::{Pixels, Ramp, Rgba};

use super::LiquidState;
use super::dress::Outfit;
use super::shell::Shell;
use crate::render::{Rows, Slot};

/// The liquid's rows are in two slots: those that change as it moves, and its colours.
pub(super) const MOTION_ROWS: usize = 4;
pub(super) const COLOR_ROWS: usize = 5;
pub(super) const GLASS_ROWS: usize = 8;
/// The seconds after which the shader's ripples and bubbles repeat.
const TIME_WRAP: f64 = 8.0;

type Root = (
    Ref<'static, Outfit>,
    &'static Shell,
    Ref<'static, GlobalTransform>,
    Option<(Ref<'static, Liquid>, Ref<'static, LiquidState>)>,
    Option<Ref<'static, Glass>>,
);

pub(super) fn write(roots: Query<Root>, rows: Res<Rows>) {
    roots.par_iter().for_each(|(outfit, shell, global, liquid, glass)| {
        if let (Some(body), Some((liquid, state)), false) = (&outfit.body, liquid, shell.is_invalid)
            && let Some(vessel) = &state.vessel
        {
            let is_edited = outfit.is_changed() || liquid.is_changed();
            if is_edited || state.is_changed() {
                rows.write(&body.motion, motion_rows(&state, vessel, &global, &body.colors));
            }
            if is_edited || (state.is_driven && state.is_changed()) {
                rows.write(&body.colors, color_rows(&liquid, &state, vessel));
            }
        }
        if let (Some(slot), Some(glass), Some(bounds), false) = (&outfit.glass, glass, shell.bounds, shell.is_invalid)
            && (outfit.is_changed() || glass.is_changed() || (global.is_changed() && outfit.glass_reads_place))
        {
            rows.write(slot, glass_rows(&glass, bounds, &global));
        }
    });
}

/// Whether a glass looks different once its vessel has moved.
pub(super) fn reads_place(glass: &Glass) -> bool {
    glass.has_bands()
        || glass.style == GlassStyle::Physical
        || glass.bottom_color != glass.top_color
        || glass.specular_fade.is_some()
}

fn rgb(color: Rgba) -> Vec3 {
    Vec3::from_slice(&color.0)
}

/// A box's sides in the world.
fn sides(bounds: Bounds, global: &GlobalTransform) -> Vec3 {
    let matrix = global.affine().matrix3;
    bounds.extent() * Vec3::new(matrix.x_axis.length(), matrix.y_axis.length(), matrix.z_axis.length())
}

/// The height along `up`, and the mean of the other two sides.
fn height_and_width(sides: Vec3, up: Vec3) -> (f32, f32) {
    let height = sides.dot(up.abs());
    (height, ((sides.element_sum() - height) / 2.0).max(f32::MIN_POSITIVE))
}

fn motion_rows(state: &LiquidState, vessel: &Vessel, global: &GlobalTransform, colors: &Slot) -> [Vec4; MOTION_ROWS] {
    let (matrix, plane) = (global.affine().matrix3, state.cutting_plane(vessel));
    let (height, width) = height_and_width(sides(vessel.bounds(), global), vessel.up());
    // A surface that is at the vessel's very top or bottom has no room to ripple.
    let ripple = state.ripple() * (state.fill().min(1.0 - state.fill()) * 20.0).min(1.0);
    [
        plane.normal.extend(-plane.height_of(global.translation())),
        Vec4::new(width, ripple, state.foam(), ((state.time / TIME_WRAP).fract() * TIME_WRAP) as f32),
        (matrix * vessel.bounds().center()).extend(colors.tag().0 as f32),
        (matrix * vessel.up()).normalize_or(Vec3::Y).extend(height),
    ]
}

fn color_rows(liquid: &Liquid, state: &LiquidState, vessel: &Vessel) -> [Vec4; COLOR_ROWS] {
    let (color, (_, width)) = (rgb(state.color()), height_and_width(vessel.bounds().extent(), vessel.up()));
    [
        color.extend(liquid.density),
        liquid.top_color.map_or(color, rgb).extend(0.0),
        liquid
            .foam_color
            .map_or(color.lerp(Vec3::ONE, 0.45), rgb)
            .extend(liquid.foam_width.map_or(0.015, |length| length / width)),
        liquid.rim_color.map_or(color * 0.3, rgb).extend(liquid.rim_power),
        if vessel.up().x == 0.0 { Vec4::X } else { Vec4::Y },
    ]
}

fn glass_rows(glass: &Glass, bounds: Bounds, global: &GlobalTransform) -> [Vec4; GLASS_ROWS] {
    /// Beyond either end of a model, as a share of its height.
    const BEYOND: f32 = 10.0;
    let (matrix, sides) = (global.affine().matrix3, sides(bounds, global));
    let rise = Vec3::from(matrix.z_axis.cross(matrix.x_axis)) / (matrix.determinant() * bounds.extent().y);
    let height = rise.extend(-rise.dot(global.transform_point(bounds.min)));
    // A band that reaches an end of the model must not be half covered there.
    let edge = |share: f32| {
        if share <= 0.0 {
            -BEYOND
        } else if share >= 1.0 {
            BEYOND
        } else {
            share
        }
    };
    [
        if height.is_finite() { height } else { Vec4::W * 0.5 },
        Vec4::new(
            global.translation().y,
            glass.gradient_offset,
            glass.specular_fade.unwrap_or(1e30),
            sides.min_element(),
        ),
        glass.color.0.into(),
        rgb(glass.bottom_color).extend(glass.specular_offset),
        rgb(glass.top_color).extend(glass.specular_size),
        glass.specular_color.0.into(),
        glass.rim_color.0.into(),
        Vec4::new(edge(glass.label_bottom), edge(glass.label_top), edge(1.0 - glass.cap), glass.strength),
    ]
}

/// Two rows of 256: the light's ramp and the highlight's. They are numbers as they stand in the file, so mid grey is a half.
pub(super) fn ramps(glass: &Glass) -> Pixels {
    let at = |ramp: &Ramp, place: f32| match ramp {
        Ramp::Stops(stops) => {
            stops.windows(2).fold(stops.first().map_or(Vec4::ONE, |stop| stop.1.to_srgb().into()), |color, pair| {
                let share = ((place - pair[0].0) / (pair[1].0 - pair[0].0).max(1e-6)).clamp(0.0, 1.0);
                color.lerp(pair[1].1.to_srgb().into(), share)
            })
        }
        Ramp::Map(map) => map.pixels().map_or(Vec4::ONE, |pixels| {
            let inset = 0.5 / pixels.size()[0] as f32;
            Vec4::from_array(std::array::from_fn(|channel| {
                pixels.sample(Vec2::new(inset.lerp(1.0 - inset, place), 0.5), channel)
            }))
        }),
    };
    let row =
        |ramp| (0..256).map(move |i| (at(ramp, i as f32 / 255.0) * f32::from(u16::MAX)).round().as_u16vec4().into());
    Pixels::new(256, row(&glass.ramp).chain(row(&glass.specular_ramp)).collect()).expect("two whole rows")
}
