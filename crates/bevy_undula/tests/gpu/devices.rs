//! What a standard material can do on a small GPU, it can do with effects.

use bevy::anti_alias::taa::TemporalAntiAliasing;
use bevy::light::EnvironmentMapLight;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::pbr::ScreenSpaceAmbientOcclusion;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::RenderDevice;
use bevy::render::settings::WgpuLimits;
use bevy_undula::headless::Headless;
use bevy_undula::prelude::*;
use undula::Stack;
use undula::mesh::Mesh as Shape;

use crate::harness::{Picture, Studio, frozen, plugins, renderer_within, sun, webgpu_limits};
use crate::samples::smooth_map;

impl Studio {
    pub fn builds_meshes_on_gpu(&self) -> bool {
        matches!(self.sub_app(RenderApp).world().resource(), bevy::pbr::RenderMeshInstances::GpuBuilding(_))
    }
}

/// Everything at once, before a camera that binds all that it can.
fn crowded_picture(limits: WgpuLimits) -> Picture {
    let mut studio =
        Studio::of(Headless::with_renderer(plugins(), renderer_within(limits.clone(), true), |_| {}).unwrap());
    let granted = studio.world().resource::<RenderDevice>().limits();
    assert_eq!(granted.max_storage_buffers_per_shader_stage, limits.max_storage_buffers_per_shader_stage);
    studio.spawn(sun());
    let sky = EnvironmentMapLight::solid_color(&mut studio.world_mut().resource_mut(), Color::WHITE);
    studio.edit_camera().insert((TemporalAntiAliasing::default(), ScreenSpaceAmbientOcclusion::default(), sky));

    let mask = TextureMask { map: Some(smooth_map()), ..default() };
    let snow = Stack::new().with(Snow { coverage: 0.5, depth: Some(0.03), ..default() }).with(mask);
    let joints =
        vec![studio.spawn(Transform::IDENTITY), studio.spawn(Transform::from_rotation(Quat::from_rotation_z(-1.0)))];
    let skin =
        SkinnedMesh { inverse_bindposes: studio.add::<SkinnedMeshInverseBindposes>(vec![Mat4::IDENTITY; 2]), joints };
    let arm = studio.dressed(&crate::shape::arm(), Color::srgb(0.5, 0.2, 0.1));
    studio.spawn((arm, skin, MeshMorphWeights::Value { weights: vec![1.0] }, frozen(&snow)));
    let ball = studio.dressed(&Shape::sphere(12), Color::WHITE);
    for (x, style) in [(-0.5, GlassStyle::Toon), (0.5, GlassStyle::Physical)] {
        let glass = Glass { style, cap: 0.1, texture: Some(smooth_map()), ..default() };
        let place = Transform::from_xyz(x, -0.3, 0.3).with_scale(Vec3::splat(0.4));
        studio.spawn((ball.clone(), place, glass, Liquid { texture: Some(smooth_map()), ..default() }, frozen(&snow)));
    }
    let floor = studio.floor(-0.6);
    studio
        .edit(floor)
        .insert((Mirror { blur: 0.5, noise_scale: Vec2::splat(0.02), ..default() }, EffectClock::paused_at(0.0)));
    studio.picture();
    // Enough for the jitter of anti-aliasing to average out.
    for _ in 0..40 {
        studio.step(0.0).unwrap();
    }
    studio.picture()
}

#[test]
fn webgpus_limits_hold_with_taa_ssao_skins_morphs_maps_glass_and_mirrors() {
    // Bevy itself needs one more than WebGPU promises for a skin with morph targets and motion vectors.
    let small = WgpuLimits { max_storage_buffers_per_shader_stage: 9, ..webgpu_limits() };
    let large = WgpuLimits { max_storage_buffers_per_shader_stage: 16, ..small.clone() };
    crowded_picture(small).assert_within(&crowded_picture(large), 24, 60, "rows from a texture and from a buffer");
}
