//! What shows in a mirror.

use bevy::asset::RenderAssetUsages;
use bevy::camera::Hdr;
use bevy::core_pipeline::prepass::{DeferredPrepass, DepthPrepass};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::atmosphere::ScatteringMedium;
use bevy::light::{Atmosphere, Skybox};
use bevy::material::OpaqueRendererMethod;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::pbr::AtmosphereSettings;
use bevy::prelude::*;
use bevy::render::render_resource::{
    Extent3d, TextureDimension, TextureFormat, TextureViewDescriptor, TextureViewDimension,
};
use bevy_undula::prelude::*;
use undula::Stack;
use undula::mesh::{Influence, Mesh as Shape};

use super::UPSIDE_DOWN;
use crate::harness::{Picture, SIDE, Studio, frozen};

/// Glass with liquid, a waving ball, a skinned box and a glossy ball, all above the floor.
fn still_life(studio: &mut Studio, style: GlassStyle) -> Vec<Entity> {
    let bottle = studio.dressed(&Shape::cylinder(24), Color::WHITE);
    let liquid = (
        Liquid { color: Rgba::hex(0xff5020), ..default() },
        Glass { style, color: Rgba([0.3, 0.6, 1.0, 0.3]), ..default() },
    );
    let ball = studio.dressed(
        &Shape::sphere(24),
        StandardMaterial { perceptual_roughness: 0.35, ..Color::srgb(0.1, 0.6, 0.2).into() },
    );
    let wave = Stack::new().with(Wave { amplitude: Some(0.12), ..default() });
    let mut limb = Shape::cube();
    limb.influences = vec![Influence { joints: [0; 4], weights: [1.0, 0.0, 0.0, 0.0] }; limb.positions.len()];
    let at = |x: f32, y: f32, z: f32| Transform::from_xyz(x, y, z).with_scale(Vec3::splat(0.4));
    let joints =
        vec![studio.spawn(at(0.55, 0.3, 0.0).with_rotation(Quat::from_rotation_y(0.6)).with_scale(Vec3::splat(0.3)))];
    let skin =
        SkinnedMesh { inverse_bindposes: studio.add::<SkinnedMeshInverseBindposes>(vec![Mat4::IDENTITY]), joints };
    let limb = studio.dressed(&limb, Color::srgb(0.8, 0.7, 0.2));
    vec![
        studio.spawn((bottle, liquid, EffectClock::paused_at(0.0), at(-0.5, 0.25, 0.0))),
        studio.spawn((ball.clone(), frozen(&wave), at(0.0, 0.35, 0.0))),
        studio.spawn((ball, at(0.1, 0.7, -0.1).with_scale(Vec3::splat(0.2)))),
        studio.spawn((limb, skin, bevy::camera::visibility::NoFrustumCulling)),
    ]
}

/// A camera that looks up from under the floor sees what the floor reflects, flipped left to right.
fn assert_reflects_as_seen_from_below(studio: &mut Studio, floor: Entity, what: &str) {
    let (eye, target) = (Vec3::new(0.3, 0.9, 2.6), Vec3::Y * -0.72);
    // The top of the picture is cut off, where the objects themselves are.
    let lower = |picture: Picture| {
        Picture(
            picture
                .0
                .iter()
                .enumerate()
                .map(|(i, &pixel)| if i / SIDE < 42 { [0, 0, 0, 255] } else { pixel })
                .collect(),
        )
    };
    studio.look_from(eye, target);
    let reflected = lower(studio.picture());
    studio
        .edit_camera()
        .insert(Transform::from_translation(eye * UPSIDE_DOWN).looking_at(target * UPSIDE_DOWN, Vec3::NEG_Y));
    let below = studio.picture_without(floor, ());
    let flipped = lower(Picture(below.0.chunks(SIDE).flat_map(|row| row.iter().rev().copied()).collect()));
    let mismatches = reflected.mismatches(&flipped, 6);
    assert!(
        flipped.covered() > 1000 && mismatches <= 12,
        "{mismatches} pixels differ for {what}: {} {}",
        reflected.save("actual"),
        flipped.save("expected")
    );
}

#[test]
fn glass_liquid_effects_skins_and_lights_reflect_and_are_tone_mapped_once() {
    let mut studio = Studio::lit();
    studio.spawn((PointLight { intensity: 4e4, ..default() }, Transform::from_xyz(0.3, 0.15, 0.6)));
    studio.spawn((
        SpotLight { intensity: 6e4, ..default() },
        Transform::from_xyz(-0.6, 0.1, 0.8).looking_at(Vec3::Y * 0.3, Vec3::Y),
    ));
    let floor = studio.mirror_floor(Mirror::default(), 30.0);
    studio.edit(floor).insert(bevy::light::NotShadowCaster);
    let things = still_life(&mut studio, GlassStyle::Toon);
    assert_reflects_as_seen_from_below(&mut studio, floor, "plain");
    studio.edit(floor).insert(Mirror { range: Some(1.0), fade_alpha: 1.0, ..default() });
    assert_reflects_as_seen_from_below(&mut studio, floor, "glass within a range");
    studio.edit_camera().insert((Hdr, Tonemapping::TonyMcMapface));
    assert_reflects_as_seen_from_below(&mut studio, floor, "tone-mapped");
    studio.orthographic(2.4);
    assert_reflects_as_seen_from_below(&mut studio, floor, "orthographic");
    studio.edit(things[0]).get_mut::<Glass>().unwrap().style = GlassStyle::Physical;
    studio.edit_camera().insert(Projection::default());
    assert_reflects_as_seen_from_below(&mut studio, floor, "physical glass");
    studio.edit(things[0]).get_mut::<Glass>().unwrap().style = GlassStyle::Toon;
    studio.edit_camera().remove::<Hdr>();
    assert_reflects_as_seen_from_below(&mut studio, floor, "tone-mapped in each shader");
}

#[test]
fn deferred_materials_fog_and_the_sky_reflect() {
    let mut studio = Studio::lit();
    let floor = studio.mirror_floor(Mirror::default(), 3000.0);
    studio.edit(floor).insert(bevy::light::NotShadowCaster);
    let fog = DistanceFog {
        color: Color::srgb(0.5, 0.5, 0.9),
        falloff: FogFalloff::Exponential { density: 0.1 },
        ..default()
    };
    let faces = [
        [255, 0, 0, 255],
        [0, 255, 0, 255],
        [40, 90, 255, 255],
        [9, 9, 9, 255],
        [250, 200, 0, 255],
        [0, 200, 200, 255],
    ];
    let size = Extent3d { depth_or_array_layers: 6, ..default() };
    let mut cube = Image::new(
        size,
        TextureDimension::D2,
        faces.concat(),
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::default(),
    );
    cube.texture_view_descriptor =
        Some(TextureViewDescriptor { dimension: Some(TextureViewDimension::Cube), ..default() });
    let sky = Skybox { image: Some(studio.add(cube)), brightness: 800.0, ..default() };
    let deferred = StandardMaterial { opaque_render_method: OpaqueRendererMethod::Deferred, ..Color::WHITE.into() };
    let ball = studio.dressed(&Shape::sphere(24), deferred);
    studio.spawn((ball, Transform::from_xyz(0.0, 0.45, 0.0).with_scale(Vec3::splat(0.7))));
    studio.edit_camera().insert((DepthPrepass, DeferredPrepass));
    assert_reflects_as_seen_from_below(&mut studio, floor, "deferred");
    studio.edit_camera().insert((sky, fog, Tonemapping::Reinhard));
    assert_reflects_as_seen_from_below(&mut studio, floor, "sky and fog");
}

#[test]
#[ignore = "needs a real GPU: Bevy's atmosphere crashes the software driver of Mesa 22"]
fn an_atmosphere_reflects() {
    let mut studio = Studio::lit();
    let air = studio.add(ScatteringMedium::earth(64, 64));
    studio.spawn(Atmosphere::earth(air));
    studio.edit_camera().insert((AtmosphereSettings::default(), bevy::camera::Exposure { ev100: 7.0 }));
    studio.look_from(Vec3::new(0.0, 2.0, 9.0), Vec3::new(0.0, 2.0, 0.0));
    studio.floor(-0.1);
    studio.picture();
    studio.mirror_floor(Mirror::default(), 3000.0);
    let picture = studio.picture();
    let [sky, reflected] = [20.5, 139.5].map(|y| picture.at(Vec2::new(30.0, y)));
    assert!(sky[2] > 60 && (0..3).all(|i| sky[i].abs_diff(reflected[i]) <= 3), "{sky:?} {reflected:?}");
}
