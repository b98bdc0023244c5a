//! Liquid and glass that can be seen through.

use bevy::core_pipeline::core_3d::Transparent3d;
use bevy::core_pipeline::prepass::{DeferredPrepass, DepthPrepass};
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::render_phase::ViewSortedRenderPhases;
use bevy_undula::prelude::*;
use undula::mesh::Mesh as Shape;

use crate::harness::{Picture, Studio, unlit};
use crate::liquid::{red, redness};

const RED: Color = Color::srgb(1.0, 0.0, 0.0);
const BLUE: Color = Color::srgb(0.0, 0.0, 1.0);

fn drink(color: Color, fill: f32) -> (Liquid, Glass) {
    let glass = Glass { style: GlassStyle::Physical, color: Rgba([1.0, 1.0, 1.0, 0.0]), ..default() };
    (Liquid { fill, color: color.into(), ..default() }, glass)
}

/// A pixel's linear light.
fn light_at(studio: &Studio, picture: &Picture, point: Vec3) -> Vec3 {
    let [r, g, b, _] = picture.at(studio.project(point));
    Color::srgb_u8(r, g, b).to_linear().to_vec3()
}

impl Studio {
    /// An unlit sheet that faces +Z.
    fn card(&mut self, color: Color, center: Vec3, size: Vec2) -> Entity {
        let sheet =
            (Mesh3d(self.add(Rectangle::from_size(size))), MeshMaterial3d::<StandardMaterial>(self.add(unlit(color))));
        self.spawn((sheet, Transform::from_translation(center)))
    }

    fn vessel(&mut self, shape: &Shape, place: Transform, contents: impl Bundle) -> Entity {
        let vessel = self.dressed(shape, Color::WHITE);
        self.spawn((vessel, place, contents))
    }
}

#[test]
fn a_full_glass_swaps_left_and_right_and_thickens_a_straw_on_any_camera() {
    for is_deferred in [false, true] {
        let mut studio = Studio::new();
        if is_deferred {
            studio.edit_camera().insert((DepthPrepass, DeferredPrepass));
        }
        studio.look_from(Vec3::Z * 4.0, Vec3::ZERO);
        studio.card(RED, Vec3::new(-10.0, 0.0, -4.0), Vec2::splat(20.0));
        studio.card(BLUE, Vec3::new(10.0, 0.0, -4.0), Vec2::splat(20.0));
        studio.vessel(&Shape::cylinder(48), Transform::from_scale(Vec3::new(2.0, 2.4, 2.0)), drink(Color::WHITE, 0.5));
        let picture = studio.picture();
        let at = |x: f32, y: f32| light_at(&studio, &picture, Vec3::new(x, y, 0.0));
        assert!(at(-0.5, 0.6).x > 0.7 && at(0.5, 0.6).z > 0.7, "above the water: {} {}", at(-0.5, 0.6), at(0.5, 0.6));
        assert!(at(-0.5, -0.5).z > 0.7 && at(0.5, -0.5).x > 0.7, "below: {} {}", at(-0.5, -0.5), at(0.5, -0.5));

        // What stands on the axis of a round glass of water is enlarged by the water's index of refraction.
        studio.card(Color::srgb(0.0, 1.0, 0.0), Vec3::ZERO, Vec2::new(0.5, 2.0));
        let picture = studio.picture();
        let width = |y: f32| {
            let row = studio.project(Vec3::Y * y).y;
            (0..160).filter(|&x| picture.at(Vec2::new(x as f32, row))[1] > 180).count() as f32
        };
        assert!((width(-0.4) / width(0.5) - 1.333).abs() < 0.1, "{} and {}", width(-0.4), width(0.5));
    }
}

#[test]
fn twice_the_path_squares_the_transmittance_and_clarity_clouds_it() {
    let mut studio = Studio::new();
    studio.insert_resource(GlobalAmbientLight::NONE);
    studio.look_flat(4.0);
    studio.card(Color::WHITE, Vec3::Z * -3.0, Vec2::splat(20.0));
    let color = Vec3::new(0.8, 0.5, 0.3);
    let tank = |x: f32, depth: f32| Transform::from_xyz(x, 0.0, 0.0).with_scale(Vec3::new(1.0, 2.0, depth));
    let liquid = Liquid { color: Rgba(color.extend(1.0).into()), clarity: Some(1.0), wall: Some(0.0), ..default() };
    let thin = studio.vessel(&Shape::cube(), tank(-1.0, 1.0), liquid.clone());
    studio.vessel(&Shape::cube(), tank(1.0, 2.0), liquid);
    let picture = studio.picture();
    // Water reflects 2% at each face.
    let [once, twice] = [-1.0, 1.0].map(|x| light_at(&studio, &picture, Vec3::new(x, -0.4, 0.0)) / 0.96);
    assert!(once.abs_diff_eq(color, 0.02) && twice.abs_diff_eq(color * color, 0.02), "{once} and {twice}");

    let mut last = once.x;
    for clarity in [0.8, 0.4, 0.01] {
        studio.edit(thin).get_mut::<Liquid>().unwrap().clarity = Some(clarity);
        let picture = studio.picture();
        let seen = light_at(&studio, &picture, Vec3::new(-1.0, -0.4, 0.0)).x;
        assert!(seen < 0.8 * last, "{seen} at {clarity}");
        last = seen;
    }
    assert!(last < 0.01);
}

#[test]
fn a_bottle_shows_through_another_and_in_a_mirror_and_frost_blurs_it() {
    let mut studio = Studio::new();
    studio.look_from(Vec3::new(0.0, 0.3, 5.0), Vec3::ZERO);
    studio.card(Color::WHITE, Vec3::Z * -4.0, Vec2::splat(30.0));
    let near = studio.vessel(&Shape::cube(), Transform::from_scale(Vec3::new(2.0, 2.0, 0.5)), drink(Color::WHITE, 0.9));
    let behind = Transform::from_xyz(0.0, 0.0, -1.5).with_scale(Vec3::splat(0.8));
    let toon = (red(1.0), Glass::default());
    let blended = StandardMaterial { alpha_mode: AlphaMode::Blend, ..unlit(RED.with_alpha(0.8)) };
    let ghost = studio.dressed(&Shape::cube(), blended);
    let cube = studio.dressed(&Shape::cube(), unlit(Color::WHITE));
    assert_eq!(redness(&studio.picture()), 0);
    assert!(redness(&studio.picture_of((ghost, behind))) > 300, "a blended mesh");
    assert!(redness(&studio.picture_of((cube, behind, toon))) > 300, "a toon bottle");
    studio.vessel(&Shape::cube(), behind, drink(RED, 1.0));
    let sharp = studio.picture();
    assert!(redness(&sharp) > 300, "a clear bottle");

    studio.edit(near).get_mut::<Glass>().unwrap().roughness = Some(0.5);
    let is_between = |[r, g, ..]: [u8; 4]| (25..150).contains(&r.saturating_sub(g));
    assert!(studio.picture().count(is_between) > 2 * sharp.count(is_between) + 100);

    studio.edit(near).despawn();
    let floor = studio.floor(-0.6);
    let without = redness(&studio.picture());
    studio.edit(floor).insert(Mirror::default());
    assert!(redness(&studio.picture()) > without + 200, "in the mirror");
}

#[test]
fn the_shadow_of_a_drink_is_light_and_tinted_and_has_a_bright_focus() {
    let mut studio = Studio::lit();
    studio.look_from(Vec3::new(0.9, 2.6, 0.1), Vec3::new(0.6, -0.7, 0.0));
    studio.floor(-0.7);
    let open_floor = studio.picture();
    let ball = studio.vessel(&Shape::sphere(32), Transform::IDENTITY, drink(Color::srgb(1.0, 0.6, 0.15), 1.0));
    let clear = studio.picture();
    studio.edit(ball).get_mut::<Liquid>().unwrap().clarity = Some(0.0);
    let milk = studio.picture();
    // The sun runs along (1, -1.2, -0.3).
    let middle = Vec3::new(0.583, -0.7, -0.175);
    let rim = middle + Vec3::X * 0.45;
    let [sunlit, focus] = [&open_floor, &clear].map(|picture| light_at(&studio, picture, middle));
    let [light, dark] = [&clear, &milk].map(|picture| light_at(&studio, picture, rim));
    assert!(focus.x > 1.3 * sunlit.x && focus.x > 1.5 * focus.z, "{focus} on a floor of {sunlit}");
    assert!(light.x < 0.8 * sunlit.x && light.x > dark.x + 0.25 * sunlit.x, "{light} and {dark} on {sunlit}");
}

#[test]
fn a_potion_glows_and_lights_the_floor_and_beer_fizzes_at_rest() {
    let mut studio = Studio::new();
    studio.insert_resource(GlobalAmbientLight::NONE);
    studio.look_from(Vec3::new(0.0, 0.2, 2.2), Vec3::ZERO);
    studio.floor(-0.55);
    let bottle = studio.vessel(&Shape::cylinder(32), Transform::IDENTITY, drink(Color::srgb(0.2, 1.0, 0.2), 0.8));
    assert_eq!(studio.picture().covered(), 0);
    let beside = Vec3::new(0.75, -0.55, 0.0);
    for glow_light in [1.0, 0.0] {
        let mut liquid = studio.edit(bottle).into_mut::<Liquid>().unwrap();
        (liquid.glow, liquid.glow_light) = (1.0, glow_light);
        let picture = studio.picture();
        let [own, floor] = [Vec3::ZERO, beside].map(|point| light_at(&studio, &picture, point));
        assert!(
            own.y > 0.6 && (floor.y > 0.05) == (glow_light > 0.0) && floor.x < 0.2 * floor.y + 1e-6,
            "{own}, {floor}"
        );
    }

    studio.insert_resource(GlobalAmbientLight { brightness: 800.0, ..default() });
    studio.edit(bottle).insert(drink(Color::srgb(0.6, 0.3, 0.0), 0.8));
    let flat = studio.picture();
    assert!(studio.next_picture(0.3) == flat);
    studio.edit(bottle).get_mut::<Liquid>().unwrap().fizz = 1.0;
    let beer = studio.picture();
    assert!(light_at(&studio, &beer, Vec3::new(0.0, 0.2, 0.5)).z > 0.15, "it has no head");
    assert!(studio.next_picture(0.3).mismatches(&beer, 16) > 20, "no bubbles rise");
}

#[test]
fn a_label_and_a_cork_keep_their_materials_and_are_seen_from_both_sides() {
    for style in [GlassStyle::Toon, GlassStyle::Physical] {
        let mut studio = Studio::new();
        studio.look_from(Vec3::Z * 3.0, Vec3::ZERO);
        let root = studio.spawn((Transform::IDENTITY, Visibility::default()));
        let see_through = StandardMaterial { specular_transmission: 1.0, perceptual_roughness: 0.0, ..default() };
        let bottle = studio.dressed(&Shape::cylinder(32), see_through);
        let cork = studio.dressed(&Shape::cube(), unlit(BLUE));
        studio.spawn((bottle, ChildOf(root)));
        studio.spawn((cork, Transform::from_xyz(0.0, 0.58, 0.0).with_scale(Vec3::splat(0.2)), ChildOf(root)));
        // It faces away, on the far side.
        let label = studio.card(RED, Vec3::ZERO, Vec2::new(0.4, 0.2));
        let place = Transform::from_xyz(0.0, 0.25, -0.505).with_rotation(Quat::from_rotation_y(std::f32::consts::PI));
        studio.edit(label).insert((place, ChildOf(root)));
        studio.edit(root).insert((drink(Color::WHITE, 0.3).0, Glass { style, ..default() }));
        let picture = studio.picture();
        assert!(light_at(&studio, &picture, Vec3::new(0.0, 0.6, 0.1)) == Vec3::Z, "{style:?}: the cork");
        assert!(light_at(&studio, &picture, Vec3::new(0.0, 0.25, -0.5)).x > 0.6, "{style:?}: the label");
        assert!(redness(&picture) < 400, "{style:?}: a ghost of the label");

        // The far half of a band shows through the near glass too.
        studio.edit(root).despawn();
        studio.look_from(Vec3::new(0.0, 1.2, 3.0), Vec3::ZERO);
        let jar = studio.dressed(&Shape::cylinder(32), unlit(RED));
        studio.spawn((jar, Glass { style, label_bottom: 0.2, label_top: 0.4, ..default() }));
        let picture = studio.picture();
        for z in [0.5, -0.5] {
            assert!(light_at(&studio, &picture, Vec3::new(0.0, -0.2, z)).x > 0.6, "{style:?}: the band at {z}");
        }
    }
}

#[test]
fn toon_rims_take_the_colour_of_the_light_and_stay_dark_outside_a_spot() {
    let mut studio = Studio::new();
    studio.insert_resource(GlobalAmbientLight::NONE);
    let white = Rgba::WHITE;
    studio.vessel(
        &Shape::sphere(24),
        Transform::IDENTITY,
        (Liquid { color: white, ..default() }, Glass { rim_color: white, ..default() }),
    );
    assert_eq!(studio.picture().covered(), 0);
    let spot = SpotLight { color: RED, intensity: 2e5, outer_angle: 0.5, ..default() };
    let lamp = Transform::from_xyz(0.0, 1.0, 2.0);
    let lit = studio.picture_of((spot, lamp.looking_at(Vec3::ZERO, Vec3::Y)));
    assert!(lit.covered() > 2000 && lit.count(|[_, g, b, _]| g > 0 || b > 0) == 0);
    assert_eq!(studio.picture_of((spot, lamp.looking_at(Vec3::new(2.0, 1.0, 0.0), Vec3::Y))).covered(), 0);
}

#[test]
fn clear_bottles_share_their_draws() {
    let mut studio = Studio::new();
    let cylinder = studio.dressed(&Shape::cylinder(12), Color::WHITE);
    for i in 0..400 {
        let place = Transform::from_xyz((i % 20) as f32 * 0.05 - 0.5, 0.0, (i / 20) as f32 * 0.05 - 0.5);
        studio.spawn((cylinder.clone(), place.with_scale(Vec3::splat(0.04)), drink(RED, i as f32 / 400.0)));
    }
    studio.picture();
    let phases = studio.sub_app(RenderApp).world().resource::<ViewSortedRenderPhases<Transparent3d>>();
    let first_batch = phases.values().find_map(|phase| phase.items.values().next()).map(|item| item.batch_range.len());
    assert_eq!(first_batch, Some(400));
}

#[test]
fn a_bottle_in_a_crowd_looks_much_as_it_does_alone() {
    let mut studio = Studio::lit();
    studio.look_from(Vec3::new(0.0, 0.8, 4.0), Vec3::ZERO);
    studio.card(Color::srgb(0.8, 0.8, 0.8), Vec3::Z * -3.0, Vec2::splat(20.0));
    studio.vessel(&Shape::cylinder(32), Transform::IDENTITY, drink(Color::srgb(1.0, 0.6, 0.2), 0.6));
    let traced = studio.picture();
    let speck = studio.dressed(&Shape::cube(), Color::WHITE);
    for _ in 0..400 {
        let place = Transform::from_xyz(1.3, 1.3, 0.0).with_scale(Vec3::splat(0.01));
        studio.spawn((speck.clone(), place, drink(RED, 0.5)));
    }
    let estimated = studio.picture();
    assert!(traced != estimated);
    for point in [Vec3::new(0.0, -0.2, 0.5), Vec3::new(0.3, -0.1, 0.4), Vec3::new(0.0, 0.47, -0.3)] {
        let [near, far] = [&traced, &estimated].map(|picture| light_at(&studio, picture, point));
        assert!(near.abs_diff_eq(far, 0.12), "{near} and {far} at {point}");
    }
}
