//! What is right with no set-up: subdivision, limits, colours and effects that play once.

use bevy::ecs::message::Messages;
use bevy::math::Affine3A;
use bevy::prelude::*;
use bevy_undula::meshes::{from_bevy, subdivided};
use bevy_undula::prelude::*;
use undula::Stack;
use undula::mesh::Mesh as Shape;

use crate::harness::{Studio, TIME, baked, frozen};

#[test]
fn bevys_stock_shapes_are_subdivided_unless_that_is_turned_off() {
    let mut studio = Studio::lit();
    let material = studio.material(StandardMaterial { cull_mode: None, ..default() });
    let cases = [
        (Mesh::from(Plane3d::default()), Stack::new().with(Wave { amplitude: Some(0.1), ..default() })),
        (Mesh::from(Cuboid::default()), Stack::new().with(Ripple::default())),
        (Mesh::from(Cuboid::default()), Stack::new().with(Bulge::default())),
    ];
    for (mesh, stack) in cases {
        let fine = baked(&from_bevy(&subdivided(&mesh, 0.008).unwrap()).unwrap(), &stack, Affine3A::IDENTITY);
        let fine = Mesh3d(studio.add(bevy_undula::meshes::to_bevy(&fine)));
        let expected = studio.picture_of((fine, material.clone()));
        let coarse = from_bevy(&mesh).unwrap().triangles.len();
        let own = (Mesh3d(studio.add(mesh)), material.clone());
        let entity = studio.spawn((own.clone(), Effects::from(stack.clone()), EffectClock::paused_at(TIME)));
        let unbound = studio.triangles(entity);
        studio.picture().assert_within(&expected, 16, 20, &stack);
        assert_eq!(studio.triangles(entity), unbound, "queries ask the mesh that will be drawn");

        studio.edit(entity).get_mut::<Effects>().unwrap().max_edge = MaxEdge::Off;
        studio.picture().assert_unlike(&expected, &stack);
        assert_eq!(studio.triangles(entity), coarse);
        studio.edit(entity).get_mut::<Effects>().unwrap().max_edge = MaxEdge::Length(0.3);
        studio.picture();
        assert!((coarse + 1..unbound).contains(&studio.triangles(entity)));
        studio.edit(entity).despawn();
    }
}

#[test]
fn subdivision_follows_an_edit_and_a_crowd_shares_one_mesh_and_one_budget() {
    let mut studio = Studio::new();
    let sheet = studio.dressed(&Shape::plane(1), Color::WHITE);
    let wave = |frequency| Effects::new().with(Wave { frequency: Some(frequency), ..default() });
    let first = studio.spawn((sheet.clone(), wave(5.0)));
    studio.picture();
    let gentle = studio.triangles(first);
    studio.edit(first).insert(wave(20.0));
    studio.picture();
    assert!(studio.triangles(first) > 8 * gentle);

    let meshes = studio.drawn_meshes();
    let crowd: Vec<Entity> = (0..999).map(|_| studio.spawn((sheet.clone(), wave(20.0)))).collect();
    studio.picture();
    let each = studio.triangles(first);
    assert!(each > 50 && 1000 * each <= 250_000 + 2000 && studio.triangles(crowd[500]) == each, "{each}");
    assert_eq!((studio.drawn_meshes(), studio.opaque_draws()), (meshes, 1));
}

#[test]
fn a_number_past_its_limit_counts_as_the_limit_and_one_that_is_not_finite_is_a_problem() {
    let mut studio = Studio::lit();
    let ball = studio.dressed(&Shape::sphere(12), Color::srgb(0.2, 0.3, 0.1));
    studio.spawn((ball.clone(), Transform::from_xyz(-0.3, 0.1, -0.8).with_scale(Vec3::splat(0.5))));
    let floor = studio.dressed(&Shape::plane(1), Color::BLACK);
    let inserts: [fn(&mut EntityWorldMut, f32); 4] = [
        |entity, number| _ = entity.insert(Effects::new().with(Squash { amount: 0.95 * number, ..default() })),
        |entity, number| _ = entity.insert(Liquid { fill: number, ..default() }),
        |entity, number| _ = entity.insert(Glass { specular_size: 1.0 - number, ..default() }),
        |entity, number| _ = entity.insert(Mirror { alpha: number, ..default() }),
    ];
    for (index, insert) in inserts.into_iter().enumerate() {
        let entity = studio.spawn(if index == 3 { floor.clone() } else { ball.clone() });
        let mut picture_at = |number| {
            insert(&mut studio.edit(entity), number);
            studio.picture()
        };
        let [less, at_limit, past_limit] = [0.2, 1.0, 1.7].map(&mut picture_at);
        past_limit.assert_like(&at_limit, index);
        at_limit.assert_unlike(&less, index);
        insert(&mut studio.edit(entity), f32::NAN);
        let problems = studio.problems();
        assert!(problems.len() == 1 && problems[0].contains("must be a number"), "{problems:?}");
        studio.picture().assert_like(&at_limit, "the last good picture");
        studio.edit(entity).despawn();
    }
}

#[test]
fn colours_convert_from_and_to_bevys() {
    let brick = Color::srgba_u8(0xb5, 0x45, 0x2f, 0x80);
    let converted: Rgba = brick.into();
    assert_eq!(converted.to_hex_text(), "#b5452f80");
    assert_eq!(Color::from(converted).to_srgba().to_u8_array(), [0xb5, 0x45, 0x2f, 0x80]);
    assert_eq!(Rgba::from(bevy::color::palettes::css::RED), Rgba::hex(0xff0000));
}

#[test]
fn a_one_shot_starts_at_its_spawn_ends_once_and_can_despawn_itself() {
    let mut studio = Studio::lit();
    let sheet = studio.dressed(&Shape::plane(32), Color::WHITE);
    let wave = Stack::new().with(Wave { amplitude: Some(0.15), ..default() });
    let at_its_end = studio.picture_of((sheet.clone(), frozen(&wave)));
    studio.next_picture(13.0);
    let effects = Effects::from(wave).with_max_edge(MaxEdge::Off);
    let stays = studio.spawn((sheet, effects.clone().once(TIME as f32)));
    let goes = studio.spawn(effects.once_then_despawn(1.0));
    let ended_after = |studio: &mut Studio, seconds| {
        studio.step(seconds).unwrap();
        studio.world_mut().resource_mut::<Messages<EffectEnded>>().drain().map(|ended| ended.entity).collect::<Vec<_>>()
    };
    assert_eq!(ended_after(&mut studio, 0.3), []);
    assert_eq!(ended_after(&mut studio, 0.6), []);
    assert_eq!(ended_after(&mut studio, 0.3), [stays]);
    assert_eq!(ended_after(&mut studio, 0.3), [goes]);
    assert_eq!(ended_after(&mut studio, 0.3), []);
    studio.picture().assert_like(&at_its_end, "it stands at its end");
    assert!(studio.world().get_entity(goes).is_err() && studio.world().get::<OneShot>(stays).unwrap().has_ended());

    studio.edit(stays).insert(OneShot::new(0.2));
    assert_eq!([0.5, 0.5].map(|seconds| ended_after(&mut studio, seconds)), [vec![], vec![stays]]);
}
