//! `parts` and `except`, and maps with a sampling of their own.

use bevy::ecs::system::RunSystemOnce;
use bevy::gltf::GltfMaterialName;
use bevy::math::Affine3A;
use bevy::prelude::*;
use bevy_undula::prelude::*;
use undula::mesh::Mesh as Shape;
use undula::query::{Body, Probe};
use undula::{Instance, Placement, Stack};

use crate::harness::{Studio, TIME, frozen, unlit};
use crate::samples::smooth_map;

const GREY: Color = Color::srgb(0.6, 0.6, 0.6);

fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(ToString::to_string).collect()
}

fn moved(mut shape: Shape, scale: f32, x: f32) -> Shape {
    shape.transform(Affine3A::from_translation(Vec3::X * x) * Affine3A::from_scale(Vec3::splat(scale)));
    shape
}

impl Studio {
    /// An object with a child for each shape, which has its name.
    fn assembly(&mut self, parts: &[(&'static str, &Shape)], material: &StandardMaterial) -> (Entity, Vec<Entity>) {
        let root = self.spawn((Name::new("object"), Transform::IDENTITY, Visibility::default()));
        let mut children = Vec::new();
        for (name, shape) in parts {
            let mesh = self.dressed(shape, material.clone());
            children.push(self.spawn((mesh, Name::new(*name), ChildOf(root))));
        }
        (root, children)
    }
}

#[test]
fn the_named_part_moves_as_on_the_cpu_and_stays_joined_to_its_neighbour() {
    let mut studio = Studio::lit();
    let shapes = [-0.4, 0.4].map(|x| moved(Shape::plane(32), 0.8, x));
    let stack = Stack::new()
        .with(Wave { amplitude: Some(0.1), parts: names(&["right"]), ..default() })
        .with(VertexColor { tint: Rgba::hex(0x40a0ff), except: names(&["right"]), ..default() });
    let (root, _) = studio.assembly(&[("left", &shapes[0]), ("right", &shapes[1])], &Color::WHITE.into());
    studio.edit(root).insert(frozen(&stack));
    let live = studio.picture();
    studio.edit(root).despawn();

    let bounds = undula::Bounds::of_all(shapes.iter().map(Shape::bounds));
    let instance = Instance::at_time(&stack, &Placement::new(bounds), TIME).unwrap();
    let parts = shapes.each_ref().map(|mesh| undula::mesh::Part { mesh, object_from_mesh: Affine3A::IDENTITY });
    let bodies = Body::of_parts(&parts, &[names(&["left"]), names(&["right"])], &instance).unwrap();
    for (body, shape) in bodies.into_iter().zip(&shapes) {
        let drawn = Probe::new(instance.clone(), body.into()).tinted_mesh(|_| Vec4::ONE).unwrap();
        for (from, to) in shape.positions.iter().zip(&drawn.positions) {
            assert!(from.x > 1e-6 || from.distance(*to) < 1e-6);
        }
        let both_sides = StandardMaterial { double_sided: true, cull_mode: None, ..Color::WHITE.into() };
        let copy = studio.dressed(&Shape { triangles: shape.triangles.clone(), ..drawn }, both_sides);
        studio.spawn(copy);
    }
    live.assert_like(&studio.picture(), "two halves");
}

#[test]
fn queries_follow_the_choice_of_parts_and_its_changes() {
    let mut studio = Studio::new();
    let shapes = [-1.0, 1.0].map(|x| moved(Shape::plane(2), 1.0, x));
    let (root, children) = studio.assembly(&[("left", &shapes[0]), ("right", &shapes[1])], &GREY.into());
    studio.edit(children[1]).insert(GltfMaterialName("Moss".to_owned()));
    for (parts, expected) in [(vec!["Moss"], [0.0, 0.25]), (vec!["l*"], [0.25, 0.0]), (vec!["object"], [0.25, 0.25])] {
        let extrude = Extrude { amount: Some(0.25), parts: names(&parts), ..default() };
        studio.edit(root).insert(Effects::new().with(extrude));
        studio.picture();
        let ask =
            move |surfaces: Surfaces| [-1.1, 1.1].map(|x| surfaces.height_at(root, Vec3::new(x, 0.0, 0.1)).unwrap());
        let heights = studio.world_mut().run_system_once(ask).unwrap();
        assert!(Vec2::from(heights).abs_diff_eq(expected.into(), 1e-5), "{parts:?}: {heights:?}");
    }
}

#[test]
fn a_name_that_matches_nothing_is_a_problem_that_lists_the_names() {
    let wrong = || names(&["leaves"]);
    let inserts: [&dyn Fn(&mut EntityWorldMut); 4] = [
        &|entity| _ = entity.insert(Effects::new().with(Wind { parts: wrong(), ..default() })),
        &|entity| _ = entity.insert(Liquid { parts: wrong(), ..default() }),
        &|entity| _ = entity.insert(Glass { except: wrong(), ..default() }),
        &|entity| _ = entity.insert(Mirror { parts: wrong(), ..default() }),
    ];
    let mut studio = Studio::new();
    for insert in inserts {
        let (root, _) = studio.assembly(&[("Trunk", &Shape::sphere(8)), ("Leaves", &Shape::plane(1))], &GREY.into());
        insert(&mut studio.edit(root));
        let problems = studio.awaited_problems();
        assert!(
            problems.len() == 1 && problems[0].contains("`leaves`") && problems[0].contains("Trunk"),
            "{problems:?}"
        );
        studio.edit(root).despawn();
    }
}

#[test]
fn liquid_and_glass_leave_the_other_parts_as_they_are() {
    let mut studio = Studio::new();
    studio.look_flat(2.4);
    let balls = [-0.55, 0.55].map(|x| moved(Shape::sphere(24), 1.0, x));
    let (root, _) = studio.assembly(&[("cork", &balls[0]), ("bottle", &balls[1])], &unlit(Color::srgb(0.0, 1.0, 0.0)));
    let liquid = Liquid { fill: 0.5, color: Rgba::hex(0xff0000), parts: names(&["bottle"]), ..default() };
    studio.edit(root).insert((liquid, Glass { except: names(&["cork"]), ..default() }));
    let picture = studio.picture();
    let [cork, low, high] =
        [[-0.55, -0.2], [0.55, -0.2], [0.55, 0.2]].map(|[x, y]| picture.at(studio.project(Vec3::new(x, y, 0.0))));
    assert!(cork == [0, 255, 0, 255] && low[0] > low[1] && high[1] < 200, "{cork:?}, {low:?}, {high:?}");
}

#[test]
fn a_tiled_or_clamped_map_is_read_alike_for_vertices_and_for_pixels() {
    let mut studio = Studio::lit();
    let shape = Shape::plane(160);
    let mut pictures = Vec::new();
    for wrap in [Wrap::Repeat, Wrap::Clamp, Wrap::Mirror] {
        let sampling = Sampling { scale: Vec2::new(2.0, 1.5), offset: Vec2::new(-0.3, 0.0), wrap: [wrap; 2] };
        let map = smooth_map().with_sampling(sampling);
        let stack = Stack::new().with(VertexColor { tint: Rgba::hex(0xff4020), ..default() }).with(TextureMask {
            map: Some(map),
            softness: 1.0,
            ..default()
        });
        let live = studio.dressed(&shape, Color::WHITE);
        let probe = Probe::at_time(&stack, shape.clone(), Affine3A::IDENTITY, TIME).unwrap();
        let colors = probe.tinted_mesh(|_| Vec4::ONE).unwrap().colors;
        let copy = studio.dressed(&Shape { colors, ..shape.clone() }, Color::WHITE);
        let live = studio.picture_of((live, frozen(&stack)));
        live.assert_like(&studio.picture_of(copy), wrap);
        pictures.push(live);
    }
    pictures[0].assert_unlike(&pictures[1], "repeat and clamp");
    pictures[0].assert_unlike(&pictures[2], "repeat and mirror");
}
