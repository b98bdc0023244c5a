//! The sun. Light is scaled so that a radiance of 1 is white in the picture.

use std::f32::consts::PI;

use bevy::camera::Exposure;
use bevy::light::cascade::Cascade;
use bevy::light::{CascadeShadowConfig, Cascades, DirectionalLightShadowMap, SimulationLightSystems};
use bevy::prelude::*;
use undula::glam::camera::rh::proj::directx;
use undula_io::scene::View;

use super::framing::{Eye, Framing};

/// Bevy's exposure is 1 / (1.2 · 2^ev100), so this is 1.
pub const EXPOSURE: Exposure = Exposure { ev100: -0.263_034_4 };
const SHADOW_TEXELS: usize = 512;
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

/// The ball that the shadow map covers.
#[derive(Component)]
pub struct ShadowFocus {
    center: Vec3,
    radius: f32,
}

pub fn set(mut sun: EntityWorldMut, view: &View, framing: &Framing, [eye, own_eye]: [Eye; 2], time: f64) {
    // All of the scene, unless it reaches far out of view, as a wide floor does.
    let in_view = view
        .ortho_height
        .as_ref()
        .map_or(eye.distance * (view.fov.at(time).to_radians() / 2.0).tan(), |height| height.at(time) / 2.0)
        * 2.5;
    let focus = if framing.radius < in_view {
        ShadowFocus { center: framing.bounds.center(), radius: framing.radius }
    } else {
        ShadowFocus { center: eye.target(), radius: in_view }
    };
    let light = DirectionalLight {
        color: bevy_undula::to_color(view.sun_color.at(time)),
        illuminance: view.sun.at(time) * SUNLIGHT * PI,
        shadow_maps_enabled: view.shadows,
        // In world units, so it must follow the scene's size.
        shadow_depth_bias: focus.radius * 4e-3,
        shadow_normal_bias: 2.2,
        ..default()
    };
    let cascade =
        CascadeShadowConfig { bounds: vec![framing.far(eye)], overlap_proportion: 0.0, minimum_distance: 0.0 };
    sun.insert((light, cascade, focus, Transform::default().looking_to(-toward_sun(view, own_eye, time), Vec3::Y)));
}

pub fn plugin(app: &mut App) {
    let fit = fit_shadow_map
        .after(SimulationLightSystems::UpdateDirectionalLightCascades)
        .before(SimulationLightSystems::UpdateLightFrusta);
    // Small on purpose: Bevy's filter spans five texels, which then make a soft edge.
    app.insert_resource(DirectionalLightShadowMap { size: SHADOW_TEXELS })
        .insert_resource(GlobalAmbientLight::NONE)
        .add_systems(Startup, skip_clustering)
        .add_systems(PostUpdate, fit);
}

/// There are no point lights, and the GPU's clustering fails on a camera that has no clusters.
fn skip_clustering(mut settings: ResMut<bevy::light::cluster::GlobalClusterSettings>) {
    settings.gpu_clustering = None;
}

/// Bevy fits the map to the whole view and rounds it up to whole units, which leaves a small scene no shadow.
fn fit_shadow_map(mut suns: Query<(&mut Cascades, &ShadowFocus, &Transform)>) {
    for (mut cascades, &ShadowFocus { center, radius }, sun) in &mut suns {
        let world_from_cascade = Mat4::from_rotation_translation(sun.rotation, center + sun.back() * radius);
        // Depth runs backwards, and far enough for a low sun's shadow to reach the ground.
        let clip_from_cascade = directx::orthographic(-radius, radius, -radius, radius, 10.0 * radius, 0.0);
        let clip_from_world = clip_from_cascade * world_from_cascade.inverse();
        let texel_size = 2.0 * radius / SHADOW_TEXELS as f32;
        for cascade in cascades.cascades.values_mut().flatten() {
            *cascade = Cascade { world_from_cascade, clip_from_cascade, clip_from_world, texel_size };
        }
    }
}
