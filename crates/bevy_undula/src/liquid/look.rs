//! The parameters that `liquid.wesl` and `glass.wesl` read. Each line of four numbers there is a row of a struct here.

use bevy::math::Affine3A;
use bevy::prelude::*;
use bytemuck::{Pod, Zeroable};
use undula::liquid::{Glass, Liquid, Vessel};
use undula::param::{Pixels, Ramp, Rgba};

use super::shell::Placed;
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
/// The band that beer has instead.
const BEER_HEAD: f32 = 0.2;
/// Fizz shows as the bubbles of this much foam.
const FIZZ_FOAM: f32 = 0.45;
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
    side: Vec3,
    glow: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct GlassParams {
    pivot_height: f32,
    gradient_offset: f32,
    specular_fade: f32,
    padding: f32,

    color: [f32; 4],

    bottom_color: Vec3,
    specular_offset: f32,

    top_color: Vec3,
    specular_size: f32,

    specular_color: [f32; 4],

    rim_color: [f32; 4],

    /// Those of the ramps and the texture, then padding.
    map_slots: [u32; 4],
}

/// Whether a glass looks different once its vessel has moved.
pub(super) fn reads_place(glass: &Glass) -> bool {
    glass.bottom_color != glass.top_color || glass.specular_fade.is_some()
}

pub(super) fn rgb(color: Rgba) -> Vec3 {
    Vec3::from_slice(&color.0)
}

/// The cavity's height, and the mean of its two widths.
fn height_and_width(sides: Vec3) -> (f32, f32) {
    (sides.z, sides.x.midpoint(sides.y).max(f32::MIN_POSITIVE))
}

/// How high the ripples are, 0 to 1.
pub(super) fn ripple_height(state: &LiquidState) -> f32 {
    state.ripple() * (state.fill().min(1.0 - state.fill()) / RIPPLE_ROOM).min(1.0)
}

pub(super) fn wrapped_time(state: &LiquidState) -> f32 {
    ((state.time / TIME_WRAP).fract() * TIME_WRAP) as f32
}

pub(super) fn liquid_motion(
    state: &LiquidState,
    vessel: &Vessel,
    placed: &Placed,
    fizz: f32,
    colors_slot: u32,
) -> LiquidMotion {
    let Placed { world_from_object, mesh_origin, .. } = *placed;
    let plane = state.cutting_plane(vessel);
    let (vessel_height, vessel_width) = height_and_width(vessel.sides(world_from_object));
    let object_origin = Vec3::from(world_from_object.translation) - mesh_origin;
    LiquidMotion {
        surface_normal: plane.normal,
        surface_level: -plane.height_of(mesh_origin),
        vessel_width,
        ripple: ripple_height(state),
        foam: state.foam().max(FIZZ_FOAM * fizz.min(1.0)),
        time: wrapped_time(state),
        vessel_center: world_from_object.transform_vector3(vessel.bounds().center()) + object_origin,
        colors_slot: colors_slot as f32,
        vessel_axis: world_from_object.transform_vector3(vessel.up()).normalize_or(Vec3::Y),
        vessel_height,
    }
}

pub(super) fn liquid_colors(
    liquid: &Liquid,
    state: &LiquidState,
    vessel: &Vessel,
    mesh_from_object: Affine3A,
    texture_slot: u32,
) -> LiquidColors {
    let color = rgb(state.color());
    let (_, width) = height_and_width(vessel.sides(Affine3A::IDENTITY));
    let band = FOAM_WIDTH.max(BEER_HEAD * liquid.fizz * liquid.fizz);
    let side = if vessel.up().x.abs() < 0.9 { Vec3::X } else { Vec3::Y };
    LiquidColors {
        body: color,
        density: liquid.density,
        top: liquid.top_color.map_or(color, rgb),
        texture_slot: texture_slot as f32,
        foam: liquid.foam_color.map_or(color.lerp(Vec3::ONE, FOAM_WHITENESS), rgb),
        foam_width: liquid.foam_width.map_or(band, |length| length / width),
        rim: liquid.rim_color.map_or(color * RIM_SHARE, rgb),
        rim_power: liquid.rim_power,
        side: mesh_from_object.transform_vector3(side.reject_from(vessel.up())),
        glow: liquid.glow,
    }
}

pub(super) fn glass_params(glass: &Glass, world_from_object: Affine3A, [ramps, texture]: [u32; 2]) -> GlassParams {
    /// A height that nothing reaches, in metres.
    const NO_FADE: f32 = 1e30;
    GlassParams {
        pivot_height: world_from_object.translation.y,
        gradient_offset: glass.gradient_offset,
        specular_fade: glass.specular_fade.unwrap_or(NO_FADE),
        padding: 0.0,
        color: glass.color.0,
        bottom_color: rgb(glass.bottom_color),
        specular_offset: glass.specular_offset,
        top_color: rgb(glass.top_color),
        specular_size: glass.specular_size,
        specular_color: glass.specular_color.0,
        rim_color: glass.rim_color.0,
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
