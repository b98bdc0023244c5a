//! The sun. Light is scaled so that a radiance of 1 is white in the picture.

use std::f32::consts::PI;

use bevy::camera::Exposure;
use bevy::light::{CascadeShadowConfig, DirectionalLightShadowMap};
use bevy::prelude::*;
use undula_io::scene::View;

use super::framing::{Eye, Framing};

/// Bevy's exposure is 1 / (1.2 · 2^ev100), so this is 1.
pub const EXPOSURE: Exposure = Exposure { ev100: -0.263_034_4 };
/// Small on purpose: Bevy's filter spans five texels, which then make a soft edge.
pub const SHADOW_MAP: DirectionalLightShadowMap = DirectionalLightShadowMap { size: 1024 };
/// How bright a white surface that faces the sun is by its light alone.
const SUNLIGHT: f32 = 0.72;

/// The direction toward the sun.
fn toward_sun(view: &View, eye: Eye, time: f64) -> Vec3 {
    let right = eye.transform.right().with_y(0.0).normalize_or(Vec3::X);
    let above_left = (Vec3::Y - 0.75 * right + 0.45 * right.cross(Vec3::Y)).normalize();
    view.sun_direction.as_ref().map_or(above_left, |direction| direction.at(time).normalize_or(Vec3::Y))
}

/// Turns the surroundings so that their brightest window, which lies toward +Z, is on the sun's side.
pub fn surroundings(view: &View, eye: Eye, time: f64) -> Quat {
    let sun = toward_sun(view, eye, time);
    Quat::from_rotation_y(sun.x.atan2(sun.z))
}

pub fn set(mut sun: EntityWorldMut, view: &View, framing: &Framing, eye: Eye, time: f64) {
    let (nearest, farthest) = framing.depths(eye);
    // Shadows reach across the ground beyond the objects, but texels are not wasted on a far horizon.
    let far = (farthest + framing.radius)
        .min(eye.distance * 2.5)
        .max(nearest + framing.radius * 0.1)
        .max(framing.radius * 0.1);
    let light = DirectionalLight {
        color: super::color(view.sun_color.at(time)),
        illuminance: view.sun.at(time) * SUNLIGHT * PI,
        shadow_maps_enabled: view.shadows,
        // In world units, so it must follow the scene's size.
        shadow_depth_bias: far * 1e-3,
        shadow_normal_bias: 2.2,
        ..default()
    };
    let cascade = CascadeShadowConfig {
        bounds: vec![far],
        overlap_proportion: 0.0,
        minimum_distance: (nearest - framing.radius).clamp(far * 1e-3, far * 0.9),
    };
    sun.insert((light, cascade, Transform::default().looking_to(-toward_sun(view, eye, time), Vec3::Y)));
}
