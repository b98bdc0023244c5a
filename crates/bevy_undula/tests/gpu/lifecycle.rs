//! Odd meshes, many objects, clocks, edits and removal.

use bevy::asset::RenderAssetUsages;
use bevy::camera::primitives::Aabb;
use bevy::core_pipeline::core_3d::Opaque3d;
use bevy::ecs::message::Messages;
use bevy::math::Affine3A;
use bevy::mesh::{MeshTag, PrimitiveTopology};
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::render_phase::ViewBinnedRenderPhases;
use bevy_undula::meshes::to_bevy;
use bevy_undula::prelude::*;
use bevy_undula::{EffectSource, Problem};
use undula::Stack;
use undula::mesh::Mesh as Shape;

use crate::harness::{Studio, TIME, baked, frozen};
use crate::samples::smooth_map;

fn puffed() -> Stack {
    Stack::new().with(Extrude { amount: Some(0.2), ..default() })
}

impl Studio {
    /// The problems reported over the next frames.
    pub fn problems(&mut self) -> Vec<String> {
        let frame = |_| {
            self.update();
            self.world_mut()
                .resource_mut::<Messages<Problem>>()
                .drain()
                .map(|problem| problem.to_string())
                .collect::<Vec<_>>()
        };
        (0..5).flat_map(frame).collect()
    }

    /// The same, but waits for the first: one that another thread finds can take any number of frames.
    pub fn awaited_problems(&mut self) -> Vec<String> {
        for _ in 0..200 {
            let problems = self.problems();
            if !problems.is_empty() {
                return problems;
            }
        }
        panic!("no problem was reported");
    }

    pub fn opaque_draws(&self) -> usize {
        let phases = self.sub_app(RenderApp).world().resource::<ViewBinnedRenderPhases<Opaque3d>>();
        phases
            .values()
            .map(|phase| {
                phase.multidrawable_meshes.len()
                    + phase.batchable_meshes.len()
                    + phase.unbatchable_meshes.values().map(|bin| bin.entities.len()).sum::<usize>()
            })
            .sum()
    }
}

#[test]
fn a_mesh_with_no_indices_normals_or_uvs_works_and_its_other_users_are_unaffected() {
    let (mut studio, cube) = (Studio::lit(), Shape::cube());
    let mut corners: Vec<Vec3> = cube.triangles.iter().flat_map(|&triangle| cube.corners(triangle)).collect();
    corners.extend([cube.positions[0]; 3]);
    let bare = Mesh::new(PrimitiveTopology::TriangleList, default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners);
    let expected = studio.dressed(&baked(&cube, &puffed(), Affine3A::IDENTITY), Color::WHITE);
    let live = (Mesh3d(studio.add(bare.clone())), expected.1.clone());
    let before = studio.picture_of(live.clone());
    let picture = studio.picture_of((live.clone(), frozen(&puffed())));
    assert!(picture.mismatches(&studio.picture_of(expected), 4) <= 6);

    studio.spawn((live.clone(), frozen(&puffed()), Transform::from_xyz(100.0, 0.0, 0.0)));
    assert!(studio.picture_of(live.clone()) == before);
    assert!(studio.world().resource::<Assets<Mesh>>().get(&live.0) == Some(&bare));
}

#[test]
fn what_cannot_work_gets_one_message_with_the_entity_and_the_remedy() {
    let mut studio = Studio::new();
    let material = MeshMaterial3d(studio.add::<StandardMaterial>(Color::WHITE));
    let mut gone = to_bevy(&Shape::sphere(8));
    gone.asset_usage = RenderAssetUsages::RENDER_WORLD;
    let gone = Mesh3d(studio.add(gone));
    let bare = Mesh3d(studio.add(to_bevy(&Shape { uvs: Vec::new(), ..Shape::cube() })));
    let empty = Mesh3d(
        studio.add(
            Mesh::new(PrimitiveTopology::TriangleList, default())
                .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, Vec::<Vec3>::new()),
        ),
    );
    let still = studio.picture_of((gone.clone(), material.clone()));

    // A wave needs nothing from the mesh but its box.
    studio
        .picture_of((gone.clone(), material.clone(), Effects::new().with(Wave { amplitude: Some(0.2), ..default() })))
        .assert_unlike(&still, "wave");
    studio.spawn((empty, material.clone(), frozen(&puffed())));
    assert_eq!(studio.problems(), [""; 0]);

    let mut expect = |bundle: (Mesh3d, Effects), has_material: bool, words: &str| {
        let entity = studio.spawn((bundle, Name::new("Statue")));
        if has_material {
            studio.edit(entity).insert(material.clone());
        }
        let problems = studio.problems();
        assert!(
            problems.len() == 1 && problems[0].starts_with("Statue: ") && problems[0].contains(words),
            "{problems:?}"
        );
        assert_eq!(studio.world().entity(entity).contains::<MeshMaterial3d<StandardMaterial>>(), has_material);
    };
    expect((gone, puffed().into()), true, "RenderAssetUsages::MAIN_WORLD");
    expect((bare.clone(), Effects::new().with(Extrude { map: Some(smooth_map()), ..default() })), true, "no UVs");
    expect(
        (bare.clone(), Effects::new().with(Wave { speed: f32::NAN, ..default() })),
        true,
        "wave: `speed` must be a finite number",
    );
    expect((bare, puffed().into()), false, "StandardMaterial");
}

#[test]
fn a_mesh_that_is_still_loading_gets_its_effects_when_it_arrives() {
    let mut studio = Studio::lit();
    let expected = studio.dressed(&baked(&Shape::cube(), &puffed(), Affine3A::IDENTITY), Color::WHITE);
    let mesh = studio.world().resource::<Assets<Mesh>>().reserve_handle();
    let (material, expected) = (expected.1.clone(), studio.picture_of(expected));
    studio.spawn((Mesh3d(mesh.clone()), material, frozen(&puffed())));
    assert_eq!(studio.problems(), [""; 0]);
    studio.world_mut().resource_mut::<Assets<Mesh>>().insert(&mesh, to_bevy(&Shape::cube())).unwrap();
    studio.picture().assert_like(&expected, "a late mesh");
}

#[test]
fn a_parameter_that_turns_bad_keeps_the_last_good_picture() {
    let mut studio = Studio::lit();
    let ball = studio.dressed(&Shape::sphere(16), Color::WHITE);
    let ball = studio.spawn((ball, frozen(&puffed())));
    let good = studio.picture();
    studio.edit(ball).get_mut::<Effects>().unwrap().get_mut::<Extrude>().unwrap().amount = Some(f32::INFINITY);
    assert_eq!(studio.problems().len(), 1);
    assert!(studio.picture() == good);
    studio.edit(ball).get_mut::<Effects>().unwrap().get_mut::<Extrude>().unwrap().amount = Some(0.0);
    studio.picture().assert_unlike(&good, "a mended parameter");
}

#[test]
fn thousands_of_objects_share_a_draw_and_respawning_leaks_nothing() {
    const COUNT: usize = 2000;
    let (mut studio, mut random) = (Studio::new(), fastrand::Rng::with_seed(1));
    let tile = studio.dressed(&Shape::plane(1), Color::WHITE);
    let mut spawn = |studio: &mut Studio| {
        let wave = Wave { amplitude: Some(random.f32()), speed: random.f32() * 9.0, ..default() };
        let place = Transform::from_xyz(random.f32() - 0.5, 0.0, random.f32() - 0.5).with_scale(Vec3::splat(0.03));
        studio.spawn((tile.clone(), place, Effects::new().with(wave)))
    };
    let mut objects: Vec<Entity> = (0..10).map(|_| spawn(&mut studio)).collect();
    studio.picture();
    let draws = studio.opaque_draws();
    objects.extend((10..COUNT).map(|_| spawn(&mut studio)));
    assert!(studio.picture().covered() > 1000);
    assert_eq!((draws, studio.opaque_draws()), (1, 1));

    // The highest tag that is drawn with is the length of the buffer in use.
    let footprint = |studio: &mut Studio| {
        let entities: Vec<Entity> = studio.world_mut().query::<Entity>().iter(studio.app.world()).collect();
        let instances = studio.sub_app(RenderApp).world().resource::<bevy::pbr::RenderMeshInstances>();
        let tags = entities.iter().filter_map(|&entity| Some(instances.render_mesh_queue_data(entity.into())?.tag()));
        // A slot is claimed before the one that it replaces is given back, so a page more may be in use.
        let pages = tags.max().map(|tag| tag.div_ceil(2048));
        (pages, entities.len(), studio.drawn_meshes(), studio.count::<Shader>())
    };
    let start = footprint(&mut studio);
    for frame in 0..10_000 {
        // Drawing each frame would take a software driver too long.
        studio.edit_camera().get_mut::<Camera>().unwrap().is_active = frame % 500 == 0;
        for i in (0..5).map(|k| (frame * 5 + k) * 7 % COUNT) {
            studio.edit(objects[i]).despawn();
            objects[i] = spawn(&mut studio);
        }
        studio.step(1.0 / 60.0).unwrap();
    }
    studio.edit_camera().get_mut::<Camera>().unwrap().is_active = true;
    assert!(studio.picture().covered() > 1000);
    assert_eq!((footprint(&mut studio), studio.opaque_draws()), (start, 1));

    objects.into_iter().for_each(|entity| studio.edit(entity).despawn());
    let stack = Stack::new().with(Wave { amplitude: Some(0.3), frequency: Some(2.0), ..default() });
    let expected = studio.dressed(&baked(&Shape::plane(1), &stack, Affine3A::IDENTITY), Color::WHITE);
    let expected = studio.picture_of(expected);
    studio.spawn((tile, frozen(&stack)));
    studio.next_picture(0.0).assert_like(&expected, "the first frame in a reused slot");
}

#[test]
fn clocks_run_pause_scale_and_stay_exact_after_thirty_days() {
    let (mut studio, shape) = (Studio::lit(), Shape::plane(48));
    // Else Bevy would run thirty days of fixed steps.
    studio.insert_resource(Time::<Fixed>::from_seconds(1e9));
    let wave = |speed| Stack::new().with(Wave { amplitude: Some(0.15), speed, ..default() });
    let (live, copy) = (
        studio.dressed(&shape, Color::WHITE),
        studio.dressed(&baked(&shape, &wave(1.0), Affine3A::IDENTITY), Color::WHITE),
    );
    let expected = studio.picture_of(copy);
    let entity = studio.spawn((live, Effects::from(wave(1.0)), EffectClock::starting_at(0.0)));
    let clock = |studio: &mut Studio, edit: &dyn Fn(&mut EffectClock)| {
        edit(&mut studio.edit(entity).get_mut::<EffectClock>().unwrap())
    };
    studio.picture().assert_unlike(&expected, "time 0");
    studio.next_picture(TIME).assert_like(&expected, "running");

    // Whole turns that end just past an hour, and at thirty days.
    for turns in [573.0, 412_530.0] {
        studio.next_picture(turns * std::f64::consts::TAU - 1.0).assert_unlike(&expected, turns);
        (0..59).for_each(|_| studio.step(1.0 / 60.0).unwrap());
        studio.next_picture(1.0 / 60.0).assert_like(&expected, turns);
    }
    clock(&mut studio, &|clock| clock.paused = true);
    studio.next_picture(0.4).assert_like(&expected, "paused");
    clock(&mut studio, &|clock| (clock.paused, clock.scale) = (false, 0.5));
    clock(&mut studio, &|clock| clock.set_time(0.0));
    studio.step(5.0).unwrap();
    studio.next_picture(2.0 * TIME).assert_like(&expected, "set, then scaled");
    studio.edit(entity).insert(Effects::from(wave(0.0)));
    studio.next_picture(3.0).assert_like(&expected, "a new speed");
}

#[test]
fn material_edits_show_and_removal_restores_the_entity() {
    let mut studio = Studio::lit();
    let (ball, green) = (studio.dressed(&Shape::sphere(16), Color::srgb(1.0, 0.0, 0.0)), Color::srgb(0.0, 1.0, 0.0));
    let entity = studio.spawn((ball.clone(), MeshTag::new(7)));
    let plain = studio.picture();
    let state = |studio: &Studio| {
        let entity = studio.world().entity(entity);
        let mut components = entity.archetype().components().to_vec();
        components.sort();
        (
            components,
            entity.get::<Mesh3d>().cloned(),
            entity.get::<MeshMaterial3d<StandardMaterial>>().cloned(),
            entity.get::<Aabb>().copied(),
            entity.get::<MeshTag>().cloned(),
        )
    };
    let (before, meshes) = (state(&studio), studio.count::<Mesh>());

    studio.edit(entity).insert(Effects::from(puffed()));
    studio.picture().assert_unlike(&plain, "effects on");
    assert_eq!(studio.world().get::<EffectSource>(entity).unwrap().material(), &ball.1.0);
    let paint = |studio: &mut Studio, color| {
        studio.world_mut().resource_mut::<Assets<StandardMaterial>>().get_mut(&ball.1).unwrap().base_color = color
    };
    paint(&mut studio, green);
    assert!(studio.picture().count(|[r, g, ..]| g > r) > 5000);
    paint(&mut studio, Color::srgb(1.0, 0.0, 0.0));
    let other = studio.add::<StandardMaterial>(green);
    studio.edit(entity).insert(MeshMaterial3d(other));
    assert!(studio.next_picture(0.0).count(|[r, g, ..]| g > r) > 5000);
    studio.edit(entity).insert(ball.1.clone());
    studio.picture();

    studio.edit(entity).remove::<(Effects, EffectClock)>();
    assert!(studio.next_picture(0.0) == plain);
    studio.picture();
    assert_eq!((state(&studio), studio.count::<Mesh>()), (before, meshes));
}

#[test]
fn meshes_join_and_leave_an_object_as_the_hierarchy_changes() {
    let mut studio = Studio::lit();
    let ball = studio.dressed(&Shape::sphere(16), Color::WHITE);
    let (plain, puffy) = (studio.picture_of(ball.clone()), studio.picture_of((ball.clone(), frozen(&puffed()))));
    let (root, limb) = (
        studio.spawn((frozen(&puffed()), Visibility::default())),
        studio.spawn((Transform::IDENTITY, Visibility::default())),
    );
    studio.spawn((ball, ChildOf(limb)));
    studio.picture().assert_like(&plain, "apart");
    studio.edit(limb).insert(ChildOf(root));
    studio.picture().assert_like(&puffy, "joined");
    studio.edit(limb).insert(NoEffects);
    studio.picture().assert_like(&plain, "exempt");
    studio.edit(limb).remove::<NoEffects>();
    studio.picture().assert_like(&puffy, "no longer exempt");
    studio.edit(limb).insert(frozen(&Stack::new().with(Squash { strength: 0.0, ..default() })));
    studio.picture().assert_like(&puffy, "with effects of its own");
    studio.edit(limb).remove::<Effects>();
    studio.picture().assert_like(&puffy, "without them");
    studio.edit(limb).remove::<ChildOf>();
    studio.edit(root).despawn();
    studio.picture().assert_like(&plain, "orphaned");
}

#[test]
fn a_drape_takes_the_size_of_the_entity_that_it_follows() {
    let (mut studio, shape) = (Studio::lit(), Shape { tangents: Vec::new(), ..Shape::plane(64) });
    let rug = |mover| Stack::new().with(Rug { movers: vec![mover], profile: Profile::Drape, ..default() });
    let (cloth, ball) = (studio.dressed(&shape, Color::WHITE), studio.dressed(&Shape::sphere(8), Color::WHITE));
    let ball = studio.spawn((
        Transform::from_xyz(0.1, 0.05, 0.0).with_scale(Vec3::splat(0.3)),
        Visibility::Hidden,
        children![ball],
    ));
    let expected = studio.picture_of((cloth.clone(), frozen(&rug(Mover::at(Vec3::new(0.1, 0.05, 0.0), 0.15)))));
    let flat = studio.picture_of(cloth.clone());
    studio.spawn((cloth, frozen(&rug(follow(ball)))));
    studio.picture().assert_like(&expected, "following");
    studio.edit(ball).despawn();
    studio.next_picture(0.0).assert_like(&flat, "once the ball is gone");
}

#[test]
fn an_edited_or_swapped_mesh_is_prepared_again() {
    let (mut studio, small) = (Studio::lit(), Affine3A::from_scale(Vec3::splat(0.5)));
    let mut shrunk = Shape::cube();
    shrunk.transform(small);
    let expected = studio.dressed(&baked(&shrunk, &puffed(), Affine3A::IDENTITY), Color::WHITE);
    let (expected, ball) = (studio.picture_of(expected), studio.dressed(&Shape::sphere(8), Color::WHITE));
    let entity = studio.spawn((ball.clone(), frozen(&puffed())));
    let round = studio.picture();
    *studio.world_mut().resource_mut::<Assets<Mesh>>().get_mut(&ball.0).unwrap() = to_bevy(&shrunk);
    studio.picture().assert_like(&expected, "an edited mesh");
    let other = Mesh3d(studio.add(to_bevy(&Shape::sphere(8))));
    studio.edit(entity).insert(other);
    studio.next_picture(0.0).assert_like(&round, "another mesh");
}

#[test]
fn an_object_stays_in_sight_while_its_new_stack_compiles() {
    let plugins = crate::harness::plugins().disable::<bevy::render::pipelined_rendering::PipelinedRenderingPlugin>();
    let mut studio = Studio::of(bevy_undula::headless::Headless::compiling_in_background(plugins, |_| {}).unwrap());
    studio.spawn(crate::harness::sun());
    let ball = studio.dressed(&Shape::sphere(12), Color::WHITE);
    let ball = studio.spawn(ball);
    for stack in [puffed(), puffed().with(Twist::default()).with(Squash::default())] {
        let before = studio.picture();
        studio.edit(ball).insert(frozen(&stack));
        let mut next = || {
            studio.step(0.0).unwrap();
            crate::harness::Picture(studio.read(&studio.target).unwrap().as_chunks().0.to_vec())
        };
        let first_change = (0..100_000).map(|_| next()).find(|picture| *picture != before).unwrap();
        first_change.assert_like(&studio.picture(), &stack);
    }
    assert_eq!(studio.world_mut().query::<&Mesh3d>().iter(studio.app.world()).count(), 1);
}
