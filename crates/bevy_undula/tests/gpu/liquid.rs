//! Liquid and glass in the plugin.

use bevy::core_pipeline::core_3d::{AlphaMask3d, Transparent3d};
use bevy::core_pipeline::prepass::{DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass};
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::render_phase::{ViewBinnedRenderPhases, ViewSortedRenderPhases};
use bevy_undula::meshes::to_bevy;
use bevy_undula::prelude::*;
use undula::mesh::Mesh as Shape;

use crate::harness::{Picture, Studio, unlit};

pub fn turned(points: &[[f32; 2]]) -> Shape {
    Shape::turned(&points.iter().copied().map(Vec2::from).collect::<Vec<_>>(), 32)
}

pub fn flask() -> Shape {
    turned(&[[0.0, 0.5], [0.1, 0.5], [0.1, 0.2], [0.4, -0.5], [0.0, -0.5]])
}

/// Plain red all over, when unlit.
pub fn red(fill: f32) -> Liquid {
    Liquid {
        fill,
        wall: Some(0.0),
        color: Rgba::hex(0xff0000),
        density: 0.0,
        clarity: Some(0.0),
        foam_width: Some(0.0),
        rim_power: 0.0,
        froth: 0.0,
        ..default()
    }
}

pub fn redness(picture: &Picture) -> usize {
    picture.count(|[r, g, b, _]| r.saturating_sub(g.max(b)) > 30)
}

impl Studio {
    fn state(&self, entity: Entity) -> &LiquidState {
        self.world().get::<LiquidState>(entity).unwrap()
    }

    /// The CPU's liquid for `entity`, as an ordinary mesh.
    fn body(&mut self, entity: Entity, material: StandardMaterial) -> impl Bundle + use<> {
        let mut body = self.state(entity).body(self.state(entity).vessel().unwrap());
        body.compute_normals();
        self.dressed(&body, material)
    }
}

#[test]
fn the_drawn_liquid_is_the_baked_body_at_any_turn_fill_and_gravity() {
    let mut studio = Studio::new();
    let vessel = studio.dressed(&flask(), unlit(Color::WHITE));
    let cases = [
        (0.1, 0.0, Vec3::NEG_Y, 1.0),
        (0.5, 1.0, Vec3::NEG_Y, -1.0),
        (0.9, 3.1, Vec3::NEG_Y, 1.0),
        (0.5, 0.3, Vec3::X, 1.0),
        (1.0, 2.0, Vec3::NEG_Y, 1.0),
    ];
    for (fill, turn, down, mirror) in cases {
        studio.insert_resource(LiquidGravity(down * 9.81));
        let place = Transform::from_rotation(Quat::from_rotation_z(turn)).with_scale(Vec3::new(mirror, 1.0, 1.0));
        let bottle = studio.spawn((vessel.clone(), place, red(fill)));
        let live = studio.picture();
        assert!(studio.state(bottle).surface().normal.abs_diff_eq(-down, 1e-6));
        assert!((studio.state(bottle).litres() / (flask().volume() * 1e3) - f64::from(fill)).abs() < 1e-5);
        let body = studio.body(bottle, unlit(Color::srgb(1.0, 0.0, 0.0)));
        studio.edit(bottle).despawn();
        assert!(live.mismatches(&studio.picture_of(body), 16) <= 2 && redness(&live) > 500, "{fill} at {turn}");
    }
    assert_eq!(studio.picture_of((vessel, red(0.0))).covered(), 0);
}

#[test]
fn the_shadow_stops_at_the_surface_in_every_kind_of_pass() {
    for pass in 0..3 {
        let mut studio = Studio::lit();
        studio.look_from(Vec3::new(0.3, 2.6, 1.2), Vec3::X * 0.3);
        match pass {
            0 => studio.edit_camera().insert(Msaa::Sample4),
            1 => studio.edit_camera().insert((Msaa::Sample4, DepthPrepass, NormalPrepass, MotionVectorPrepass)),
            _ => studio.edit_camera().insert((DepthPrepass, DeferredPrepass)),
        };
        studio.floor(-0.8);
        let vessel = studio.dressed(&flask(), unlit(Color::WHITE));
        let bottle = studio.spawn((vessel, red(0.6)));
        let live = studio.picture();
        let body = studio.body(bottle, unlit(Color::srgb(1.0, 0.0, 0.0)));
        studio.edit(bottle).get_mut::<Liquid>().unwrap().fill = 1.0;
        live.assert_unlike(&studio.picture(), "a full flask");
        studio.edit(bottle).despawn();
        let baked = studio.picture_of(body);
        assert!(
            live.mismatches(&baked, 16) <= 6,
            "pass {pass}: see {} and {}",
            live.save("actual"),
            baked.save("expected")
        );
    }
}

#[test]
fn liquid_is_lit_by_the_scene_and_deepens_with_thickness() {
    let mut studio = Studio::new();
    studio.look_flat(1.5);
    let cylinder = Mesh3d(studio.add(to_bevy(&Shape::cylinder(48))));
    let bottle =
        studio.spawn((cylinder, Liquid { fill: 0.9, color: Rgba::hex(0xc08040), rim_power: 0.0, ..default() }));
    let green = |picture: &Picture, x: f32| picture.at(Vec2::new(x, 90.0))[1];
    let dim = studio.picture();
    assert!(green(&dim, 80.0) + 4 < green(&dim, 34.0), "{} and {}", green(&dim, 80.0), green(&dim, 34.0));
    let lamp = studio.picture_of((PointLight { intensity: 4e5, ..default() }, Transform::from_xyz(0.0, 0.5, 2.0)));
    assert!(green(&lamp, 80.0) > green(&dim, 80.0) + 30);
    studio.insert_resource(GlobalAmbientLight::NONE);
    studio.edit(bottle).insert(Glass { rim_color: Rgba([0.0; 4]), ..default() });
    assert_eq!(studio.picture().covered(), 0);
}

#[test]
fn shaking_pausing_and_moving_while_paused_stay_visible_and_give_no_kick() {
    let mut studio = Studio::new();
    let vessel = studio.dressed(&flask(), unlit(Color::WHITE));
    let bottle = studio.spawn((vessel, Liquid { froth: 1.0, recovery: 3.0, ..red(0.5) }));
    let calm = studio.picture();
    let frame = |studio: &mut Studio, x: f32| {
        studio.edit(bottle).get_mut::<Transform>().unwrap().translation.x = x;
        assert!(redness(&studio.next_picture(1.0 / 30.0)) > 500);
        studio.state(bottle).surface().normal
    };
    let tilts = (0..40).map(|i| frame(&mut studio, 0.2 * (i as f32 * 0.25).sin()).x.abs());
    assert!(tilts.fold(0.0, f32::max) > 0.3 && studio.state(bottle).foam() > 0.2);
    // Foam and bubbles are paler than the liquid.
    assert!(studio.picture().count(|[_, g, ..]| g > 60) > calm.count(|[_, g, ..]| g > 60) + 200);

    let (held, mut undisturbed) = (studio.state(bottle).surface().normal, studio.state(bottle).clone());
    studio.world_mut().resource_mut::<Time<Virtual>>().pause();
    assert!([0.3, -0.3, 0.0].iter().all(|&x| frame(&mut studio, x) == held));
    studio.world_mut().resource_mut::<Time<Virtual>>().unpause();
    let (vessel, liquid) =
        (undisturbed.vessel().unwrap().clone(), studio.world().get::<Liquid>(bottle).unwrap().clone());
    undisturbed.teleport();
    for _ in 0..5 {
        undisturbed.step(&vessel, &liquid, default(), LiquidGravity::default().0, 1.0 / 30.0);
        assert!(frame(&mut studio, 0.0).abs_diff_eq(undisturbed.surface().normal, 1e-5));
    }

    (0..150).for_each(|_| studio.step(0.1).unwrap());
    let last_step = |studio: &Studio| studio.world().entity(bottle).get_ref::<LiquidState>().unwrap().last_changed();
    let settled = last_step(&studio);
    assert!(studio.next_picture(0.1) == calm && last_step(&studio) == settled);
}

#[test]
fn the_liquid_of_both_bottles_shows_all_the_way_round() {
    for style in [GlassStyle::Toon, GlassStyle::Physical] {
        let mut studio = Studio::lit();
        let (vessel, glass) = (
            studio.dressed(&flask(), unlit(Color::WHITE)),
            Glass { style, color: Rgba::hex(0x80c0ff).with_alpha(0.25), ..default() },
        );
        studio.spawn((vessel.clone(), Liquid { wall: None, ..red(0.5) }, glass.clone()));
        let behind = Transform::from_xyz(0.0, 0.0, -0.9).with_scale(Vec3::splat(1.2));
        studio.spawn((vessel, behind, Liquid { color: Rgba::hex(0x00ff00), wall: None, ..red(0.97) }, glass));
        studio.picture();
        let mut last: Option<[usize; 2]> = None;
        for degrees in 0..=360 {
            // High enough to see the near one's liquid over the far one's shoulder.
            studio.look_from(
                Quat::from_rotation_y((degrees as f32).to_radians()) * Vec3::new(0.0, 2.0, 2.8),
                Vec3::Z * -0.4,
            );
            let picture = studio.next_picture(0.0);
            let seen = [redness(&picture), picture.count(|[r, g, b, _]| g.saturating_sub(r.max(b)) > 30)];
            let is_steady = last.replace(seen).is_none_or(|last| (0..2).all(|i| last[i].abs_diff(seen[i]) < 70));
            assert!(seen[0] > 150 && seen[1] > 150 && is_steady, "{style:?} at {degrees}°: {seen:?}");
        }
    }
}

#[test]
fn a_label_stays_opaque_and_removal_restores_the_model() {
    let mut studio = Studio::lit();
    studio.look_flat(1.5);
    let vessel = studio.dressed(&Shape::cylinder(32), Color::srgb(0.0, 0.0, 1.0));
    let part = studio.spawn(vessel);
    let root = studio.spawn((Transform::IDENTITY, Visibility::default()));
    studio.edit(part).insert(ChildOf(root));
    let (plain, entities) = (studio.picture(), studio.world().entities().count_spawned());
    for style in [GlassStyle::Toon, GlassStyle::Physical] {
        studio.edit(root).insert((
            Liquid { wall: None, ..red(0.9) },
            Glass { style, label_bottom: 0.4, label_top: 0.6, ..default() },
        ));
        let picture = studio.picture();
        let [label, expected] = [&picture, &plain].map(|picture| picture.at(Vec2::new(60.0, 80.0)));
        assert!(
            (0..3).all(|c| label[c].abs_diff(expected[c]) <= 2) && redness(&picture) > 4000,
            "{style:?}: {label:?} for {expected:?}"
        );
    }
    for (liquid, glass) in [
        (red(0.5), Glass { style: GlassStyle::Own, ..default() }),
        (Liquid { strength: 0.0, ..default() }, Glass { strength: 0.0, ..default() }),
    ] {
        studio.edit(root).insert((Liquid { wall: None, ..liquid }, glass));
        assert!(studio.picture().mismatches(&plain, 8) == 0);
    }
    studio.edit(root).insert(red(0.5)).remove::<Glass>();
    assert!(studio.picture().count(|[r, _, b, _]| b > r) == 0);
    studio.edit(root).remove::<Liquid>();
    assert!(studio.picture() == plain && studio.world().entities().count_spawned() == entities);
}

#[test]
fn bottles_with_their_own_fill_and_colour_share_a_vessel_and_their_draws() {
    let mut studio = Studio::new();
    let mesh = Mesh3d(studio.add(to_bevy(&flask())));
    let bottle = |i: usize| {
        let place = Transform::from_xyz((i % 25) as f32 * 0.04 - 0.5, 0.0, (i / 25) as f32 * 0.04 - 0.4)
            .with_scale(Vec3::splat(0.04));
        let color = Rgba([1.0, i as f32 / 5000.0, 0.0, 1.0]);
        studio.spawn((
            mesh.clone(),
            place,
            Liquid { color, ..red(i as f32 / 500.0) },
            Glass { color: color.with_alpha(0.1), ..default() },
        ))
    };
    let bottles: Vec<Entity> = (0..500).map(bottle).collect();
    assert!(studio.picture().covered() > 1000);
    assert!(bottles.iter().all(|&bottle| std::sync::Arc::ptr_eq(
        studio.state(bottle).vessel().unwrap(),
        studio.state(bottles[0]).vessel().unwrap()
    )));
    let dressed = |studio: &Studio| studio.world().entity(bottles[0]).get_ref::<Mesh3d>().unwrap().last_changed();
    let before = dressed(&studio);
    studio.edit(bottles[0]).insert((
        Liquid { fill: 0.9, ..red(0.0) },
        Glass::default(),
        Transform::from_scale(Vec3::splat(0.04)),
    ));
    studio.picture();
    assert_eq!(dressed(&studio), before, "editing numbers changed a material");
    let world = studio.sub_app(RenderApp).world();
    let liquid_draws: usize = world
        .resource::<ViewBinnedRenderPhases<AlphaMask3d>>()
        .values()
        .map(|phase| phase.batchable_meshes.len() + phase.unbatchable_meshes.len())
        .sum();
    let mut batches = world
        .resource::<ViewSortedRenderPhases<Transparent3d>>()
        .values()
        .filter_map(|phase| phase.items.values().next())
        .map(|item| item.batch_range.len());
    assert_eq!((liquid_draws, batches.next()), (1, Some(500)));
}

#[test]
fn what_cannot_hold_liquid_gets_one_message() {
    let mut studio = Studio::new();
    let (sheet, cube) = (studio.dressed(&Shape::plane(2), Color::WHITE), studio.dressed(&Shape::cube(), Color::WHITE));
    studio.spawn((sheet, Name::new("Tray"), Liquid::default()));
    assert!(studio.draw(0.0).unwrap_err().to_string().starts_with("Tray: it can hold no liquid"));
    studio.problems();
    studio.spawn((cube, Liquid { fill: f32::NAN, ..default() }));
    let problems = studio.problems();
    assert!(problems.len() == 1 && problems[0].contains("`fill` must be"), "{problems:?}");

    let joints = vec![studio.spawn(Transform::IDENTITY); 2];
    let skin =
        SkinnedMesh { inverse_bindposes: studio.add::<SkinnedMeshInverseBindposes>(vec![Mat4::IDENTITY; 2]), joints };
    let arm = studio.dressed(&Shape { morphs: Vec::new(), ..crate::shape::arm() }, Color::WHITE);
    studio.spawn((arm, skin, Liquid::default(), Effects::new().with(Wave::default())));
    let error =
        (0..3).find_map(|_| studio.draw(0.0).err().filter(|error| error.to_string().contains("skinned vessel")));
    assert!(error.is_some());
}

/// A beaker that pours into a basin, spawned in `world`.
pub fn pour(world: &mut World) -> [Entity; 2] {
    let [jug, basin] = [(0.1, 0.3), (0.6, 0.2)].map(|(radius, height)| {
        Mesh3d(world.add_asset(to_bevy(&turned(&[[radius, height], [radius, 0.0], [0.0, 0.0]]))))
    });
    let tipped = Transform::from_xyz(-0.4, 0.6, 0.0).with_rotation(Quat::from_rotation_z(-1.9));
    let blue = Liquid { color: Rgba::hex(0x0000ff), ..red(0.02) };
    [world.spawn((basin, Transform::from_xyz(0.2, -0.4, 0.0), blue)).id(), world.spawn((jug, tipped, red(0.8))).id()]
}

#[test]
fn a_stream_is_drawn_while_it_runs() {
    let mut studio = Studio::lit();
    studio.look_flat(2.0);
    let [_, jug] = pour(studio.world_mut());
    let in_the_air = |picture: Picture| redness(&Picture(picture.0[70 * 160..90 * 160].to_vec()));
    assert_eq!(in_the_air(studio.picture()), 0);
    studio.edit(jug).get_mut::<Liquid>().unwrap().sealed = false;
    (0..24).for_each(|_| studio.step(1.0 / 60.0).unwrap());
    assert!(in_the_air(studio.next_picture(1.0 / 60.0)) > 40);
    (0..100).for_each(|_| studio.step(0.05).unwrap());
    assert_eq!(in_the_air(studio.picture()), 0);
}
