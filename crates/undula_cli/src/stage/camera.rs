use bevy::camera::{Hdr, RenderTarget, ScalingMode};
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::light::cluster::ClusterConfig;
use bevy::pbr::ScreenSpaceTransmission;
use bevy::post_process::bloom::Bloom;
use bevy::prelude::*;
use bevy::render::view::NoIndirectDrawing;
use undula_io::scene::View;

use super::framing::{Eye, Framing};
use super::{OnStage, light};

pub fn spawn(world: &mut World, view: &View, target: Handle<Image>, environment: EnvironmentMapLight) -> Entity {
    let tonemapping = if view.tonemapping { Tonemapping::TonyMcMapface } else { Tonemapping::None };
    let mut camera = world.spawn((
        OnStage,
        Camera3d::default(),
        RenderTarget::from(target),
        environment,
        tonemapping,
        ScreenSpaceTransmission::default(),
        light::EXPOSURE,
    ));
    // The only point lights are the few of glowing liquid, and draws in a fixed order give the same pixels every time.
    camera.insert((ClusterConfig::Single, NoIndirectDrawing, DebandDither::Disabled));
    if view.tonemapping {
        // Else the background would be left out of it, and the ground's edge would show.
        camera.insert(Hdr);
    }
    if view.bloom > 0.0 {
        camera.insert(Bloom { intensity: view.bloom, ..Bloom::NATURAL });
    }
    camera.id()
}

pub fn set(mut camera: EntityWorldMut, view: &View, framing: &Framing, [eye, own_eye]: [Eye; 2], time: f64) {
    let far = framing.far(eye);
    let projection = match &view.ortho_height {
        Some(height) => {
            let scaling_mode = ScalingMode::FixedVertical { viewport_height: height.at(time) };
            Projection::from(OrthographicProjection { scaling_mode, far, ..OrthographicProjection::default_3d() })
        }
        None => {
            let near = eye.distance.min(framing.radius).max(framing.radius * 1e-3) * 0.01;
            let near_clip_plane = Vec4::new(0.0, 0.0, -1.0, -near);
            Projection::from(PerspectiveProjection {
                fov: view.fov.at(time).to_radians(),
                near,
                far,
                near_clip_plane,
                ..default()
            })
        }
    };
    camera.insert((eye.transform, projection));
    camera
        .entry::<Camera>()
        .and_modify(|mut camera| camera.clear_color = bevy_undula::to_color(view.background.at(time)).into());
    camera.entry::<EnvironmentMapLight>().and_modify(|mut environment| {
        environment.intensity = view.ambient.at(time);
        environment.rotation = light::surroundings(view, own_eye, time);
    });
}
