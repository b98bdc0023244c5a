//! Queries and picking.

use std::time::Duration;

use bevy::camera::{NormalizedRenderTarget, ScalingMode};
use bevy::core_pipeline::prepass::DepthPrepass;
use bevy::ecs::system::RunSystemOnce;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::picking::hover::HoverMap;
use bevy::picking::pointer::{Location, PointerId, PointerLocation};
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_undula::NoShape;
use bevy_undula::meshes::to_bevy;
use bevy_undula::prelude::*;
use undula::mesh::Mesh as Shape;

use crate::harness::{SIDE, Studio, frozen};

const STEP: f64 = 1.0 / 16.0;
const PIXELS: [[usize; 2]; 4] = [[80, 80], [51, 97], [110, 62], [70, 40]];

/// The heights under [`PIXELS`] that `Update` and `FixedUpdate` were last told.
#[derive(Resource, Default)]
struct Asked([Vec<f32>; 2]);

#[derive(Component)]
struct Sea;

/// Moves the sea and changes its speed, in every frame, before anything asks.
fn stir(mut sea: Single<(&mut Transform, &mut Effects), With<Sea>>, time: Res<Time>) {
    sea.0.translation = Vec3::new(0.1, 0.2, 0.0) * time.elapsed_secs().sin();
    sea.1.get_mut::<Gerstner>().unwrap().speed = 3.0 - 2.0 * time.elapsed_secs();
}

fn ask<const WHEN: usize>(sea: Single<Entity, With<Sea>>, surfaces: Surfaces, mut asked: ResMut<Asked>) {
    let under = |pixel: [usize; 2]| pixel.map(|at| (at as f32 + 0.5) / SIDE as f32 * 2.0 - 1.0);
    asked.0[WHEN] =
        PIXELS.map(under).iter().filter_map(|&[x, z]| surfaces.height_at(*sea, Vec3::new(x, 0.0, z))).collect();
}

fn flood(app: &mut App) -> Entity {
    app.init_resource::<Asked>()
        .add_systems(PreUpdate, stir)
        .add_systems(Update, ask::<0>)
        .add_systems(FixedUpdate, ask::<1>);
    let placed = Transform::from_rotation(Quat::from_rotation_y(0.4)).with_scale(Vec3::new(3.0, 2.0, 2.5));
    let (mesh, effects) =
        (app.world_mut().add_asset(to_bevy(&Shape::plane(24))), Effects::new().with(Gerstner::default()));
    app.world_mut()
        .spawn((Sea, Mesh3d(mesh), placed, effects.with(Wave::default()), EffectClock::starting_at(0.0)))
        .id()
}

#[test]
fn heights_are_those_drawn_in_the_same_frame_with_or_without_a_renderer() {
    let mut studio = Studio::new();
    let scaling_mode = ScalingMode::FixedVertical { viewport_height: 2.0 };
    let projection =
        Projection::from(OrthographicProjection { scaling_mode, far: 4.0, ..OrthographicProjection::default_3d() });
    studio.edit_camera().insert((
        DepthPrepass,
        projection,
        Transform::from_xyz(0.0, 2.0, 0.0).looking_to(Vec3::NEG_Y, Vec3::NEG_Z),
    ));
    let (sea, white) = (flood(&mut studio), studio.add::<StandardMaterial>(Color::WHITE));
    studio.edit(sea).insert(MeshMaterial3d(white));
    studio.picture();

    let mut server = App::new();
    server.add_plugins((MinimalPlugins, TransformPlugin, AssetPlugin::default(), bevy::mesh::MeshPlugin, UndulaPlugin));
    flood(&mut server);
    server.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f64(STEP))).update();
    let mut worst = 0f32;
    for _ in 0..12 {
        studio.step(STEP).unwrap();
        server.update();
        let depths = studio.depths();
        let drawn = PIXELS.map(|[x, y]| 2.0 - 4.0 * (1.0 - depths[y * SIDE + x]));
        for asked in [studio.world(), server.world()].iter().flat_map(|world| &world.resource::<Asked>().0) {
            assert_eq!(asked.len(), drawn.len());
            worst = asked.iter().zip(drawn).fold(worst, |worst, (asked, drawn)| worst.max((asked - drawn).abs() / 3.0));
        }
    }
    println!("largest gap: {worst:e} of the mesh's size");
    assert!(worst < 1e-4, "{worst}");
}

/// What a pointer over a world point hovers.
fn hovered(studio: &mut Studio, point: Vec3) -> Option<(Entity, Vec3)> {
    let target = NormalizedRenderTarget::Image(studio.target.clone().into());
    let (id, position) = (PointerId::Touch(1), studio.project(point));
    let pointer = studio.spawn((id, PointerLocation::new(Location { target, position })));
    studio.picture();
    let hits = studio.world().resource::<HoverMap>().get(&id).cloned().unwrap_or_default();
    studio.edit(pointer).despawn();
    hits.into_iter().next().map(|(entity, hit)| (entity, hit.position.unwrap()))
}

fn picking_studio() -> Studio {
    let mut studio = Studio::configured(AssetPlugin::default(), |app| _ = app.add_plugins(MeshPickingPlugin));
    // Bevy's ray map asks for a primary window, whatever the camera draws to.
    studio.spawn(bevy::window::PrimaryWindow);
    studio.look_flat(2.0);
    studio
}

#[test]
fn picking_hits_what_is_drawn_and_not_the_mesh_at_rest() {
    let mut studio = picking_studio();
    let cube = studio.dressed(&Shape::cube(), Color::WHITE);
    let cube = studio.spawn((cube, frozen(&undula::Stack::new().with(Skew { amount: 1.0, ..default() }))));
    studio.picture();
    let (reached, left) = (Vec3::new(0.8, 0.4, 0.5), Vec3::new(-0.4, 0.4, 0.5));
    let (entity, position) = hovered(&mut studio, reached).unwrap();
    assert!(entity == cube && position.abs_diff_eq(reached, 1e-3));
    assert_eq!(hovered(&mut studio, left), None);

    studio.edit(cube).remove::<Effects>();
    studio.picture();
    assert!(hovered(&mut studio, reached).is_none() && hovered(&mut studio, left).is_some());
}

#[test]
fn picking_follows_a_skin_and_its_morphs() {
    let mut studio = picking_studio();
    let joints =
        vec![studio.spawn(Transform::IDENTITY), studio.spawn(Transform::from_rotation(Quat::from_rotation_z(-1.571)))];
    let skin =
        SkinnedMesh { inverse_bindposes: studio.add::<SkinnedMeshInverseBindposes>(vec![Mat4::IDENTITY; 2]), joints };
    let arm = studio.dressed(&crate::shape::arm(), Color::WHITE);
    let arm =
        studio.spawn((arm, skin, MeshMorphWeights::Value { weights: vec![1.0] }, Effects::new().with(Snow::default())));
    studio.picture();
    let (entity, position) = hovered(&mut studio, Vec3::X * 0.35).unwrap();
    assert!(entity == arm && (position.z - 0.39).abs() < 0.03, "{position}");
    assert_eq!(hovered(&mut studio, Vec3::Y * 0.4), None);
}

#[test]
fn a_collider_covers_all_parts_and_follows_a_mover_in_the_frame_that_it_moves() {
    let mut studio = Studio::new();
    let (ball, half) = (studio.spawn(Transform::IDENTITY), studio.dressed(&Shape::plane(20), Color::WHITE));
    let rug = Rug { movers: vec![follow(ball)], height: Some(0.3), radius: Some(0.4), ..default() };
    let halves = [-0.5, 0.5].map(|x| (half.clone(), Transform::from_xyz(x, 0.0, 0.0)));
    let rug = studio.spawn((
        Effects::new().with(rug).with_max_edge(MaxEdge::Off),
        Visibility::default(),
        Children::spawn(SpawnIter(halves.into_iter())),
    ));
    for x in [0.25, -0.5] {
        studio.edit(ball).insert(Transform::from_xyz(x, 0.0, 0.0));
        let mesh = studio
            .world_mut()
            .run_system_once(move |surfaces: Surfaces| surfaces.get(rug).unwrap().mesh().unwrap())
            .unwrap();
        let mesh = bevy_undula::meshes::from_bevy(&mesh).unwrap();
        let top = mesh.positions.iter().max_by(|a, b| a.y.total_cmp(&b.y)).unwrap();
        assert!(mesh.triangles.len() == 1600 && top.abs_diff_eq(Vec3::new(x, 0.3, 0.0), 1e-5), "{top}");
        studio.picture();
    }
    assert_eq!(
        studio.world_mut().run_system_once(move |surfaces: Surfaces| surfaces.get(ball).err()).unwrap(),
        Some(NoShape::NoMesh)
    );
}

#[test]
fn shelter_is_worked_out_again_when_the_object_turns() {
    let (mut studio, mut shape) = (Studio::new(), Shape::sphere(40));
    let mut roof = Shape::plane(1);
    roof.transform(bevy::math::Affine3A::from_translation(Vec3::Y * 0.7));
    shape.append(&roof);
    let ball = studio.dressed(&shape, crate::harness::unlit(Color::srgb(1.0, 0.0, 0.0)));
    let ball = studio.spawn((ball, Effects::new().with(Snow { sheltered: true, ..default() })));
    studio.look_flat(2.0);
    let white = |studio: &mut Studio| studio.picture().count(|pixel| pixel[1] > 200);
    assert!(white(&mut studio) < 150);
    studio.edit(ball).insert(Transform::from_rotation(Quat::from_rotation_z(1.571)));
    assert!(white(&mut studio) > 800);
}

#[test]
fn a_jiggle_shows_while_the_object_is_shaken_and_then_settles() {
    let mut studio = Studio::lit();
    let cube = studio.dressed(&Shape::cube(), Color::WHITE);
    let cube = studio.spawn((cube, Transform::from_xyz(0.3, 0.0, 0.0), Effects::new().with(Jiggle::default())));
    studio.picture();
    for x in [0.3, 0.3, 0.15, 0.0] {
        studio.edit(cube).insert(Transform::from_xyz(x, 0.0, 0.0));
        studio.step(0.03).unwrap();
    }
    let (shaken, settled) = (studio.next_picture(0.0), studio.next_picture(30.0));
    studio.edit(cube).remove::<Effects>();
    shaken.assert_unlike(&settled, "shaken");
    studio.picture().assert_like(&settled, "settled");
}
