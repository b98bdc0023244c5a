//! Shading, seams, scales and skins as they are drawn.

use std::f32::consts::FRAC_PI_2;

use bevy::asset::RenderAssetUsages;
use bevy::camera::primitives::Aabb;
use bevy::core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass, NormalPrepass};
use bevy::math::Affine3A;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, Face, TextureDimension, TextureFormat};
use bevy_undula::meshes::{from_bevy, subdivided, to_bevy};
use bevy_undula::prelude::*;
use undula::mesh::{Influence, Mesh as Shape, Morph};
use undula::param::Value;
use undula::{Bounds, Stack};

use crate::harness::{SIDE, Studio, assert_same_depths, baked, frozen};
use crate::samples::smooth_map;

fn flat_image(texel: [u8; 4]) -> Image {
    Image::new_fill(
        Extent3d::default(),
        TextureDimension::D2,
        &texel,
        TextureFormat::Rgba8Unorm,
        RenderAssetUsages::default(),
    )
}

#[test]
fn a_normal_map_follows_a_stack_of_three() {
    let mut studio = Studio::lit();
    studio.edit_camera().insert((DepthPrepass, NormalPrepass));
    let leaning =
        StandardMaterial { normal_map_texture: Some(studio.add(flat_image([200, 70, 210, 255]))), ..default() };
    let stack = Stack::new()
        .with(Wave::default())
        .with(ManualWave::default())
        .with(Rug { profile: Profile::Drape, ..default() });
    let shape = Shape::plane(96);
    let live = studio.dressed(&shape, leaning.clone());
    let copy = studio.dressed(
        &baked(&shape, &stack, Affine3A::IDENTITY),
        StandardMaterial { double_sided: true, cull_mode: None, ..leaning },
    );
    let (live, live_normals) = (studio.picture_of((live, frozen(&stack))), studio.normals());
    let (copy, copy_normals) = (studio.picture_of(copy), studio.normals());
    live.assert_like(&copy, "three effects");
    let off = live_normals.iter().zip(&copy_normals).filter(|(a, b)| a.angle_between(**b).to_degrees() > 0.5).count();
    assert!(off <= 3, "{off} normals differ");
}

#[test]
fn custom_normals_survive_no_strength_and_barely_change_with_a_little() {
    let mut studio = Studio::lit();
    studio.floor(-0.6);
    let mut shape = Shape { tangents: Vec::new(), ..Shape::sphere(16) };
    shape.normals.iter_mut().for_each(|normal| *normal = (*normal + Vec3::new(0.6, 0.3, 0.0)).normalize());
    let ball = studio.dressed(&shape, Color::srgb(0.3, 0.6, 0.8));
    let plain = studio.picture_of(ball.clone());
    for info in undula::effects::catalogue().filter(|info| info.kind != undula::Kind::Mask) {
        for (strength, levels) in [(0.0, 1), (1e-4, 2)] {
            let mut stack = Stack { effects: vec![(info.create)()] };
            stack.effects[0].assign("strength", Value::Number(strength)).unwrap();
            let picture = studio.picture_of((ball.clone(), frozen(&stack)));
            let changed =
                picture.0.iter().zip(&plain.0).filter(|(a, b)| (0..3).any(|c| a[c].abs_diff(b[c]) > levels)).count();
            assert!(changed <= if strength == 0.0 { 0 } else { 8 }, "{changed} pixels for {} at {strength}", info.name);
        }
    }
}

#[test]
fn a_model_of_two_materials_moves_as_one() {
    let (mut studio, cube) = (Studio::lit(), Shape { tangents: Vec::new(), ..Shape::cube() });
    let flat = |color: Color| StandardMaterial { base_color: color, unlit: true, ..default() };
    let half = |triangles: &[[u32; 3]], range: std::ops::Range<usize>| Shape {
        positions: cube.positions[range.clone()].to_vec(),
        normals: cube.normals[range.clone()].to_vec(),
        uvs: cube.uvs[range].to_vec(),
        triangles: triangles.to_vec(),
        ..default()
    };
    let (sides, mut lids) = (half(&cube.triangles[..8], 0..16), half(&cube.triangles[..4], 16..24));
    let moved = Transform::from_xyz(0.3, 0.0, 0.0).with_rotation(Quat::from_rotation_z(1.0));
    lids.transform(moved.compute_affine().inverse());
    let (sides, lids) =
        (studio.dressed(&sides, flat(Color::WHITE)), studio.dressed(&lids, flat(Color::srgb(1.0, 1.0, 0.99))));
    let white = Ramp::Stops(vec![(0.0, Rgba::WHITE)]);
    let stacks = [
        Stack::new().with(Extrude { amount: Some(0.15), ..default() }),
        Stack::new().with(Extrude { amount: Some(0.3), map: Some(smooth_map()), ..default() }),
        Stack::new().with(Snow { depth: Some(0.1), color: Rgba::WHITE, ..default() }),
        Stack::new().with(Explosion {
            amount: Some(0.3),
            noise_scale: Some(0.4),
            ramp: white,
            clip_range: 1.0,
            ..default()
        }),
    ];
    for stack in stacks {
        let parts =
            studio.picture_of((frozen(&stack), Visibility::default(), children![sides.clone(), (lids.clone(), moved)]));
        let whole = studio.dressed(&baked(&cube, &stack, Affine3A::IDENTITY), flat(Color::WHITE));
        let whole = studio.picture_of(whole);
        parts.assert_like(&whole, &stack);
        assert!(parts.covered().abs_diff(whole.covered()) <= 2, "a crack in {stack:?}");
    }
}

#[test]
fn world_effects_under_odd_scales_match_the_mesh_with_the_scale_applied() {
    let mut studio = Studio::lit();
    studio.floor(-0.8);
    let stack = Stack::new().with(Snow { depth: Some(0.05), ..default() }).with(Extrude {
        amount: Some(0.08),
        space: Space::World,
        ..default()
    });
    let parent = Transform::from_rotation(Quat::from_rotation_z(0.4));
    for (shape, scale) in [
        (Shape::sphere(48), Vec3::new(1.2, 0.4, 0.7)),
        (Shape::sphere(48), Vec3::new(-1.0, 0.6, 0.8)),
        (Shape::plane(4), Vec3::new(1.0, 0.0, 0.6)),
    ] {
        let own = Transform::from_scale(scale).with_rotation(Quat::from_rotation_y(0.5));
        let mut applied = shape.clone();
        applied.transform(
            (parent * own.with_scale(Vec3::select(scale.cmpeq(Vec3::ZERO), Vec3::ONE, scale))).compute_affine(),
        );
        // Bevy leaves it to the material to cull the other side of a mirrored mesh.
        let cull_mode = Some(if scale.x < 0.0 { Face::Front } else { Face::Back });
        let live = studio.dressed(&shape, StandardMaterial { cull_mode, ..Color::srgb(0.5, 0.2, 0.1).into() });
        let copy = studio.dressed(&applied, Color::srgb(0.5, 0.2, 0.1));
        let live = studio.picture_of((parent, Visibility::default(), children![(live, own, frozen(&stack))]));
        live.assert_like(&studio.picture_of((copy, frozen(&stack))), scale);
    }
}

/// An upright arm whose upper half follows joint 1, with a morph that shears it.
pub fn arm() -> Shape {
    let mut arm = Shape { tangents: Vec::new(), ..Shape::cylinder(24) };
    arm.transform(Affine3A::from_scale(Vec3::new(0.25, 1.2, 0.25)));
    let mut arm = from_bevy(&subdivided(&to_bevy(&arm), 0.04).unwrap()).unwrap();
    let share = |position: &Vec3| (position.y * 2.5 + 0.5).clamp(0.0, 1.0);
    arm.influences = arm
        .positions
        .iter()
        .map(share)
        .map(|share| Influence { joints: [0, 1, 0, 0], weights: [1.0 - share, share, 0.0, 0.0] })
        .collect();
    let turn = Quat::from_rotation_x(0.6);
    let offsets = |list: &[Vec3]| list.iter().map(|&v| turn * v - v).collect();
    arm.morphs = vec![Morph { positions: offsets(&arm.positions), normals: offsets(&arm.normals), ..default() }];
    arm
}

#[test]
fn snow_lies_on_a_skinned_and_morphed_arm_as_it_is_posed() {
    let mut studio = Studio::lit();
    studio.edit_camera().insert((DepthPrepass, MotionVectorPrepass));
    studio.floor(-0.7);
    let (shape, bend) = (arm(), Transform::from_rotation(Quat::from_rotation_z(-FRAC_PI_2)));
    let stack = Stack::new().with(Snow { depth: Some(0.03), softness: 0.4, ..default() });
    let mut posed = shape.clone();
    posed.apply_morphs(&[1.0]);
    for (i, influence) in std::mem::take(&mut posed.influences).iter().enumerate() {
        let matrix = influence.blend(&[Affine3A::IDENTITY, bend.compute_affine()]);
        posed.positions[i] = matrix.transform_point3(posed.positions[i]);
        posed.normals[i] = (matrix.matrix3.inverse().transpose() * posed.normals[i]).normalize();
    }

    let joints = vec![studio.spawn(Transform::IDENTITY), studio.spawn(bend)];
    let skin =
        SkinnedMesh { inverse_bindposes: studio.add::<SkinnedMeshInverseBindposes>(vec![Mat4::IDENTITY; 2]), joints };
    let (live, copy) =
        (studio.dressed(&shape, Color::srgb(0.5, 0.2, 0.1)), studio.dressed(&posed, Color::srgb(0.5, 0.2, 0.1)));
    let live = studio.spawn((live, skin, MeshMorphWeights::Value { weights: vec![1.0] }, frozen(&stack)));
    let (picture, depths) = (studio.picture(), studio.depths());
    assert!(studio.motion().iter().all(|motion| motion.length() < 1e-3));
    let aabb = *studio.world().get::<Aabb>(live).unwrap();
    assert!(
        Bounds::centered(aabb.center.into(), aabb.half_extents.into())
            .contains(baked(&posed, &stack, Affine3A::IDENTITY).bounds())
    );
    studio.edit(live).despawn();

    // The surface is exact. Its shading uses the curvature of the mesh before the morph, so it is only close.
    let mismatches = picture.mismatches(&studio.picture_of((copy.clone(), frozen(&stack))), 24);
    assert!(mismatches <= 20, "{mismatches} pixels differ: see {}", picture.save("actual"));
    assert_same_depths(&depths, &studio.depths());
    picture.assert_unlike(&studio.picture_of(copy), "no snow");
}

#[test]
fn only_the_top_of_a_cube_has_snow_however_it_and_the_camera_turn() {
    let mut studio = Studio::new();
    let red = StandardMaterial { base_color: Color::srgb(1.0, 0.0, 0.0), unlit: true, ..default() };
    let cube = studio.dressed(&Shape::cube(), red);
    let cube = studio.spawn((cube, Effects::new().with(Snow::default())));
    studio.picture();
    let ups = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z];
    for (i, up) in (0..24).map(|i| (i, ups[i / 4])) {
        let orientation = Quat::from_rotation_y(FRAC_PI_2 * i as f32) * Quat::from_rotation_arc(up, Vec3::Y);
        studio.edit(cube).insert(Transform::from_rotation(orientation));
        let eye =
            Quat::from_rotation_y(0.3 + i as f32 * 0.9) * Vec3::new(0.0, if i % 3 == 0 { -1.6 } else { 1.6 }, 2.2);
        studio.look_from(eye, Vec3::ZERO);
        let picture = studio.next_picture(0.0);
        for face in ups.into_iter().filter(|face| face.dot(eye) > 0.8) {
            let (u, v) = face.any_orthonormal_pair();
            for offset in [Vec3::ZERO, u, -u, v, -v] {
                let pixel =
                    studio.project(face * 0.5 + offset * 0.35).clamp(Vec2::ZERO, Vec2::splat(SIDE as f32 - 1.0));
                let green = picture.at(pixel)[1];
                assert!(
                    if face == Vec3::Y { green > 240 } else { green == 0 },
                    "orientation {i}, face {face}: {green}"
                );
            }
        }
    }
}

#[test]
fn vertex_colours_count_once_and_their_alpha_shows() {
    let mut studio = Studio::new();
    let shape = Shape { colors: vec![Vec4::new(0.8, 0.5, 0.2, 0.5); 4], ..Shape::plane(1) };
    let sheet = studio.dressed(&shape, StandardMaterial { unlit: true, ..default() });
    let tint = Rgba([0.5, 1.0, 1.0, 0.8]);
    let picture = studio.picture_of((sheet, Effects::new().with(VertexColor { tint, ..default() })));
    let expected = Rgba([0.4 * 0.4, 0.5 * 0.4, 0.2 * 0.4, 1.0]).to_srgb_bytes();
    assert!((0..3).all(|c| picture.at(Vec2::splat(80.0))[c].abs_diff(expected[c]) <= 1));
}

#[test]
fn a_bevy_image_serves_as_a_map_once_it_arrives() {
    let mut studio = Studio::lit();
    let (ball, image) =
        (studio.dressed(&Shape::sphere(24), Color::WHITE), studio.world().resource::<Assets<Image>>().reserve_handle());
    let expected = studio.picture_of((ball.clone(), Effects::new().with(Extrude { amount: Some(-0.12), ..default() })));
    studio.spawn((
        ball,
        Effects::new().with(Extrude { amount: Some(0.2), map: Some(image_map(image.clone())), ..default() }),
    ));
    studio.step(0.0).unwrap();
    let mut dark = flat_image([51, 0, 0, 255]);
    dark.texture_descriptor.format = TextureFormat::Rgba8UnormSrgb;
    studio.world_mut().resource_mut::<Assets<Image>>().insert(&image, dark).unwrap();
    studio.picture().assert_like(&expected, "a map loaded as sRGB");
}
