//! The parameters that `liquid.wgsl` and `glass.wgsl` read. Each line of four numbers there is a row of a struct here.

use bevy::prelude::*;
use bytemuck::{Pod, Zeroable};
use undula::Bounds;
use undula::liquid::{Glass, GlassStyle, Liquid, Vessel};
use undula::param::{Pixels, Ramp, Rgba};

use super::state::LiquidState;

/// The seconds after which the shader's ripples and bubbles repeat.
const TIME_WRAP: f64 = 8.0;
/// Ripples die down within this share of a vessel's top or bottom, where they have no room.
const RIPPLE_ROOM: f32 = 0.05;
/// Unset foam is the liquid's colour mixed with this much white.
const FOAM_WHITENESS: f32 = 0.45;
/// The unset foam band, as a share of the vessel's width.
const FOAM_WIDTH: f32 = 0.015;
/// The unset rim, as a share of the liquid's colour.
const RIM_SHARE: f32 = 0.3;
const RAMP_TEXELS: usize = 256;

/// What changes as a liquid moves. Positions are measured from the mesh's origin.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LiquidMotion {
    surface_normal: Vec3,
    surface_level: f32,

    vessel_width: f32,
    ripple: f32,
    foam: f32,
    time: f32,

    vessel_center: Vec3,
    colors_slot: f32,

    vessel_axis: Vec3,
    vessel_height: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LiquidColors {
    body: Vec3,
    density: f32,

    top: Vec3,
    texture_slot: f32,

    foam: Vec3,
    /// As a share of the vessel's width.
    foam_width: f32,

    rim: Vec3,
    rim_power: f32,

    /// A direction across the mesh, which the texture is wrapped from.
    side: [f32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct GlassParams {
    /// Takes a world point to a share of the model's height.
    height_from_world: [f32; 4],

    pivot_height: f32,
    gradient_offset: f32,
    specular_fade: f32,
    model_width: f32,

    color: [f32; 4],

    bottom_color: Vec3,
    specular_offset: f32,

    top_color: Vec3,
    specular_size: f32,

    specular_color: [f32; 4],

    rim_color: [f32; 4],

    label_bottom: f32,
    label_top: f32,
    cap_start: f32,
    strength: f32,

    /// Those of the ramps and the texture, then padding.
    map_slots: [u32; 4],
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

pub(super) fn liquid_motion(
    state: &LiquidState,
    vessel: &Vessel,
    global: &GlobalTransform,
    colors_slot: u32,
) -> LiquidMotion {
    let matrix = global.affine().matrix3;
    let plane = state.cutting_plane(vessel);
    let (vessel_height, vessel_width) = height_and_width(sides(vessel.bounds(), global), vessel.up());
    LiquidMotion {
        surface_normal: plane.normal,
        surface_level: -plane.height_of(global.translation()),
        vessel_width,
        ripple: state.ripple() * (state.fill().min(1.0 - state.fill()) / RIPPLE_ROOM).min(1.0),
        foam: state.foam(),
        time: ((state.time / TIME_WRAP).fract() * TIME_WRAP) as f32,
        vessel_center: matrix * vessel.bounds().center(),
        colors_slot: colors_slot as f32,
        vessel_axis: (matrix * vessel.up()).normalize_or(Vec3::Y),
        vessel_height,
    }
}

pub(super) fn liquid_colors(liquid: &Liquid, state: &LiquidState, vessel: &Vessel, texture_slot: u32) -> LiquidColors {
    let color = rgb(state.color());
    let (_, width) = height_and_width(vessel.bounds().extent(), vessel.up());
    LiquidColors {
        body: color,
        density: liquid.density,
        top: liquid.top_color.map_or(color, rgb),
        texture_slot: texture_slot as f32,
        foam: liquid.foam_color.map_or(color.lerp(Vec3::ONE, FOAM_WHITENESS), rgb),
        foam_width: liquid.foam_width.map_or(FOAM_WIDTH, |length| length / width),
        rim: liquid.rim_color.map_or(color * RIM_SHARE, rgb),
        rim_power: liquid.rim_power,
        side: if vessel.up().x == 0.0 { Vec4::X } else { Vec4::Y }.into(),
    }
}

pub(super) fn glass_params(
    glass: &Glass,
    bounds: Bounds,
    global: &GlobalTransform,
    [ramps, texture]: [u32; 2],
) -> GlassParams {
    /// A height that nothing reaches, in metres.
    const NO_FADE: f32 = 1e30;
    /// Beyond either end of a model, as a share of its height.
    const BEYOND: f32 = 10.0;
    let matrix = global.affine().matrix3;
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
    GlassParams {
        height_from_world: if height.is_finite() { height } else { Vec4::W * 0.5 }.into(),
        pivot_height: global.translation().y,
        gradient_offset: glass.gradient_offset,
        specular_fade: glass.specular_fade.unwrap_or(NO_FADE),
        model_width: sides(bounds, global).min_element(),
        color: glass.color.0,
        bottom_color: rgb(glass.bottom_color),
        specular_offset: glass.specular_offset,
        top_color: rgb(glass.top_color),
        specular_size: glass.specular_size,
        specular_color: glass.specular_color.0,
        rim_color: glass.rim_color.0,
        label_bottom: edge(glass.label_bottom),
        label_top: edge(glass.label_top),
        cap_start: edge(1.0 - glass.cap),
        strength: glass.strength,
        map_slots: [ramps, texture, 0, 0],
    }
}

/// Two lines: the light's ramp and the highlight's. They are numbers as they stand in the file, so mid grey is a half.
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
    let row = |ramp| {
        (0..RAMP_TEXELS).map(move |i| {
            (at(ramp, i as f32 / (RAMP_TEXELS - 1) as f32) * f32::from(u16::MAX)).round().as_u16vec4().into()
        })
    };
    Pixels::new(RAMP_TEXELS, row(&glass.ramp).chain(row(&glass.specular_ramp)).collect()).expect("two whole rows")
}
