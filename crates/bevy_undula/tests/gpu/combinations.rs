//! Effects on vessels, on mirrors, and on descendants that have effects of their own.

use std::sync::Arc;

use bevy::camera::visibility::{NoCpuCulling, VisibilityRange};
use bevy::math::Affine3A;
use bevy::prelude::*;
use bevy_undula::meshes::from_bevy;
use bevy_undula::prelude::*;
use undula::mesh::Mesh as Shape;
use undula::query::{Body, Probe};
use undula::{Instance, Placement, Stack};

use crate::harness::{Picture, Studio, TIME, baked, frozen, plugins, unlit};
use crate::liquid::{flask, pour, red, redness};
use crate::pairs::SETTINGS;

fn whiteness(picture: &Picture) -> usize {
    picture.count(|[r, g, b, _]| r.min(g).min(b) > 120)
}

#[test]
fn liquid_bends_with_its_vessel_and_shows_where_that_does() {
    let mut studio = Studio::lit();
    studio.floor(-0.6);
    let vessel = studio.dressed(&flask(), unlit(Color::WHITE));
    let squashed = Stack::new().with(Squash::default());
    for stack in [Stack::new(), squashed, Stack::new().with(Skew { amount: 0.5, ..default() })] {
        // On the vessel itself, and on its parent.
        for is_on_parent in [false, true] {
            let parent = studio.spawn((Transform::default(), Visibility::default()));
            let bottle = studio.spawn((vessel.clone(), red(0.7), ChildOf(parent)));
            studio.edit(if is_on_parent { parent } else { bottle }).insert(frozen(&stack));
            let actual = studio.pictures_with_settings(bottle);

            let state = studio.world().get::<LiquidState>(bottle).unwrap();
            let mut body = state.body(state.vessel().unwrap());
            body.compute_normals();
            studio.edit(parent).despawn();
            let instance = Instance::at_time(&stack, &Placement::new(flask().bounds()), TIME).unwrap();
            let bent = Probe::new(instance, Arc::new(Body::new(Arc::new(body), None))).mesh().unwrap();
            let twin = studio.dressed(&bent, unlit(Color::srgb(1.0, 0.0, 0.0)));
            let twin = studio.spawn(twin);
            let expected = studio.pictures_with_settings(twin);
            studio.edit(twin).despawn();
            for ((actual, expected), (setting, _)) in actual.iter().zip(&expected).zip(SETTINGS) {
                actual.assert_within(expected, 12, 25, (setting, is_on_parent, &stack));
            }
        }
    }
}

#[test]
fn snow_covers_a_bottle_and_not_the_liquid_in_it_and_clip_cuts_both() {
    let mut studio = Studio::lit();
    let ball = studio.dressed(&Shape::sphere(24), Color::WHITE);
    for style in [GlassStyle::Toon, GlassStyle::Physical] {
        let bottle =
            (ball.clone(), Liquid { fill: 0.5, clarity: Some(0.0), ..default() }, Glass { style, ..default() });
        let bare = studio.picture_of(bottle.clone());
        // The texture mask makes the liquid borrow its vessel's UVs.
        let mask = TextureMask { map: Some(crate::samples::smooth_map()), strength: 0.01, ..default() };
        let snowy =
            studio.picture_of((bottle.clone(), Effects::new().with(Snow { coverage: 0.1, ..default() }).with(mask)));
        assert!(whiteness(&snowy) > whiteness(&bare) + 200, "{style:?}: see {}", snowy.save("snowy"));
        assert!(redness(&snowy) > redness(&bare) / 2, "{style:?}: see {}", snowy.save("snowy"));
        let clipped = studio.picture_of((bottle, Effects::new().with(Clip { point: Vec3::Y * 2.0, ..default() })));
        assert_eq!(clipped.covered(), 0);
    }
}

#[test]
fn a_hidden_cup_catches_no_stream() {
    let mut studio = Studio::new();
    for visibility in [Visibility::Hidden, Visibility::Visible] {
        let [basin, jug] = pour(studio.world_mut());
        studio.edit(basin).insert(visibility);
        studio.picture();
        studio.edit(jug).get_mut::<Liquid>().unwrap().sealed = false;
        studio.edit(basin).get_mut::<Liquid>().unwrap().sealed = false;
        for _ in 0..40 {
            studio.step(0.03).unwrap();
        }
        let caught = studio.world().get::<LiquidState>(basin).unwrap().caught_litres();
        assert_eq!(caught > 0.0, visibility == Visibility::Visible);
        studio.edit(basin).despawn();
        studio.edit(jug).despawn();
    }
}

impl Studio {
    /// A black mirror, and a red sky far above it that fills its reflection.
    fn mirror_under_red(&mut self) -> (Entity, Entity) {
        let floor = self.dressed(&Shape::plane(32), unlit(Color::BLACK));
        let sky = self.dressed(&Shape::cube(), unlit(Color::srgb(1.0, 0.0, 0.0)));
        let sky = self.spawn((sky, Transform::from_xyz(0.0, 4.0, 0.0).with_scale(Vec3::new(40.0, 0.1, 40.0))));
        (self.spawn((floor, Mirror { alpha: 1.0, fresnel: 0.0, ..default() })), sky)
    }
}

#[test]
fn a_reflection_lies_on_a_waving_mirror_and_shows_where_that_does() {
    let mut studio = Studio::new();
    let (mirror, _) = studio.mirror_under_red();
    let wave = Stack::new().with(Wave { amplitude: Some(0.06), ..default() });
    studio.edit(mirror).insert(frozen(&wave));
    let actual = studio.pictures_with_settings(mirror);
    studio.edit(mirror).despawn();
    let twin = studio.dressed(&baked(&Shape::plane(32), &wave, Affine3A::IDENTITY), unlit(Color::srgb(1.0, 0.0, 0.0)));
    let twin = studio.spawn(twin);
    for ((actual, expected), (setting, _)) in actual.iter().zip(studio.pictures_with_settings(twin)).zip(SETTINGS) {
        assert!(
            actual.mismatches(&expected, 6) <= 12,
            "{setting}: see {} and {}",
            actual.save("actual"),
            expected.save("expected")
        );
    }
    assert!(redness(&actual[SETTINGS.len() - 1]) > 2000);
}

#[test]
fn a_mesh_that_the_gpu_culls_is_reflected_unless_it_says_not() {
    let mut studio = Studio::new();
    let (mirror, sky) = studio.mirror_under_red();
    let reflected = redness(&studio.picture());
    studio.edit(sky).despawn();
    studio.edit(mirror).insert(VisibilityRange::abrupt(0.0, 50.0));
    let sky = studio.dressed(&Shape::cube(), unlit(Color::srgb(1.0, 0.0, 0.0)));
    let place = Transform::from_xyz(0.0, 4.0, 0.0).with_scale(Vec3::new(40.0, 0.1, 40.0));
    assert_eq!(redness(&studio.picture_of((sky.clone(), place, NoCpuCulling))), reflected);
    assert_eq!(redness(&studio.picture_of((sky, place, NoCpuCulling, NotReflected))), 0);
    assert!(reflected > 2000);
}

#[test]
fn a_level_snows_on_plants_that_have_their_own_wind_and_clock() {
    let mut studio = Studio::lit();
    let shape = Shape { tangents: Vec::new(), ..Shape::sphere(48) };
    let sway = Stack::new().with(Wave { amplitude: Some(0.12), frequency: Some(4.0), ..default() });
    let snow = Stack::new().with(Snow { depth: Some(0.02), softness: 0.4, ..default() });
    let ripple = Wave { amplitude: Some(0.05), frequency: Some(3.0), axis: Vec3::Z, speed: 2.0, ..default() };
    let place =
        Transform::from_xyz(0.1, 0.0, 0.2).with_rotation(Quat::from_rotation_z(0.6)).with_scale(Vec3::splat(0.8));
    let level_place = Transform::from_xyz(-0.1, 0.0, 0.0).with_rotation(Quat::from_rotation_y(0.9));
    let outer = snow.with(ripple);
    let level_clock = EffectClock::paused_at(0.3);

    // The twin has the plant's own effect baked in, and lies in the level's space.
    let swayed = studio.dressed(&baked(&shape, &sway, place.compute_affine()), Color::srgb(0.1, 0.4, 0.1));
    let outer = (Effects::from(outer).with_max_edge(MaxEdge::Off), level_clock, level_place, Visibility::default());
    let twin = studio.spawn((outer.clone(), children![swayed]));
    let expected = studio.picture();
    let expected_shape = from_bevy(&studio.shape(twin).mesh().unwrap()).unwrap();
    studio.edit(twin).despawn();

    let plant = studio.dressed(&shape, Color::srgb(0.1, 0.4, 0.1));
    let level = studio.spawn((outer, children![(plant, place, frozen(&sway))]));
    let unbound = from_bevy(&studio.shape(level).mesh().unwrap()).unwrap();
    let picture = studio.picture();
    picture.assert_within(&expected, 12, 20, "snow on a swaying plant");
    assert!(whiteness(&picture) > 300);
    for asked in [unbound, from_bevy(&studio.shape(level).mesh().unwrap()).unwrap()] {
        let gaps = asked.positions.iter().zip(&expected_shape.positions).map(|(a, b)| a.distance(*b));
        assert!(asked.positions.len() == shape.positions.len() && gaps.fold(0.0, f32::max) < 2e-3);
    }
}

#[test]
fn a_roof_of_the_level_shelters_a_plant_with_its_own_effects() {
    let mut studio = Studio::lit();
    let plant = studio.dressed(&Shape::sphere(16), Color::srgb(0.1, 0.3, 0.1));
    let roof = studio.dressed(&Shape::cube(), Color::BLACK);
    let snow = Effects::new().with(Snow { sheltered: true, depth: Some(0.01), ..default() });
    let level = studio.spawn((snow, Visibility::default(), children![(plant, Effects::new().with(Wind::default()))]));
    let in_the_open = whiteness(&studio.picture());
    studio.spawn((
        roof,
        Transform::from_xyz(0.0, 3.0, 0.0).with_scale(Vec3::new(4.0, 0.1, 4.0)),
        bevy::light::NotShadowCaster,
        ChildOf(level),
    ));
    assert!(in_the_open > 500 && whiteness(&studio.picture()) == 0);
}

#[test]
fn each_plugin_works_alone() {
    let groups = [plugins().add(EffectsPlugin), plugins().add(LiquidPlugin), plugins().add(MirrorPlugin)];
    for (which, plugins) in groups.into_iter().enumerate() {
        let mut studio = Studio::of(bevy_undula::headless::Headless::new(plugins, |_| {}).unwrap());
        let ball = studio.dressed(&Shape::sphere(12), unlit(Color::WHITE));
        let plain = studio.picture_of(ball.clone());
        let squashed = studio.picture_of((ball.clone(), Effects::new().with(Squash::default())));
        let filled = studio.picture_of((ball, red(0.5)));
        studio.mirror_under_red();
        let works = [squashed != plain, filled != plain, redness(&studio.picture()) > 0];
        assert_eq!(works, [0, 1, 2].map(|plugin| plugin == which));
    }
}
