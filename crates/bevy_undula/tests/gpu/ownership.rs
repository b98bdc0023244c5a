//! The game's entities stay its own: it can query, edit, save and clone them as if there were no plugin.

use bevy::asset::uuid::Uuid;
use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::{NoFrustumCulling, RenderLayers};
use bevy::ecs::entity::EntityHashMap;
use bevy::mesh::MeshTag;
use bevy::picking::mesh_picking::ray_cast::SimplifiedMesh;
use bevy::prelude::*;
use bevy::world_serialization::{DynamicWorld, DynamicWorldBuilder};
use bevy_undula::UndulaHelper;
use bevy_undula::headless::Headless;
use bevy_undula::meshes::to_bevy;
use bevy_undula::prelude::*;
use undula::mesh::Mesh as Shape;

use crate::files::pulse::Pulse;
use crate::harness::{Picture, Studio, plugins, renderer, sun, unlit};
use crate::materials::add_materials;
use crate::materials::toon::Toon;

const RED: Color = Color::srgb(1.0, 0.0, 0.0);
const GREEN: Color = Color::srgb(0.0, 1.0, 0.0);

fn greenness(picture: &Picture) -> usize {
    picture.count(|[r, g, b, _]| g.saturating_sub(r.max(b)) > 40)
}

impl Studio {
    /// The very next frame, whether or not all of it is ready.
    fn raw_picture(&mut self) -> Picture {
        self.step(0.0).unwrap();
        Picture(self.read(&self.target).unwrap().as_chunks().0.to_vec())
    }

    /// One whose pipelines compile in the background, as a game's do.
    fn like_a_game() -> Self {
        let mut studio = Studio::of(Headless::with_renderer(plugins(), renderer(false), add_materials).unwrap());
        studio.spawn(sun());
        studio
    }
}

#[test]
fn components_stay_and_swaps_and_edits_show_in_the_same_frame() {
    let mut studio = Studio::like_a_game();
    let inserts: [fn(&mut EntityWorldMut); 3] = [
        |entity| _ = entity.insert(Effects::new().with(Extrude::default()).with(Twist::default())),
        |entity| _ = entity.insert((Glass { label_top: 0.9, ..default() }, Liquid::default())),
        |entity| _ = entity.insert((Glass { label_top: 0.9, ..default() }, Effects::new().with(Squash::default()))),
    ];
    for insert in inserts {
        let own = studio.dressed(&Shape::sphere(12), unlit(RED));
        let entity = studio.spawn((own.clone(), MeshTag::new(7)));
        insert(&mut studio.edit(entity));
        studio.picture();
        for _ in 0..8 {
            studio.picture();
        }
        let found = studio.world().entity(entity);
        assert_eq!(
            (found.get::<Mesh3d>(), found.get(), found.get()),
            (Some(&own.0), Some(&own.1), Some(&MeshTag::new(7)))
        );
        assert!(!found.contains::<Children>() && !found.contains::<bevy::light::NotShadowCaster>());

        studio.world_mut().resource_mut::<Assets<StandardMaterial>>().get_mut(&own.1).unwrap().base_color = GREEN;
        assert!(greenness(&studio.raw_picture()) > 1000, "an edit");
        let red = studio.add::<StandardMaterial>(unlit(RED));
        studio.edit(entity).get_mut::<MeshMaterial3d<StandardMaterial>>().unwrap().0 = red;
        let swapped = studio.raw_picture();
        swapped.assert_like(&studio.picture(), "the first swap");
        assert_eq!(greenness(&swapped), 0);
        studio.edit(entity).despawn();
    }
}

#[test]
fn a_change_to_another_type_of_material_never_blinks_and_leaves_only_that() {
    let mut studio = Studio::like_a_game();
    let (mesh, standard) = studio.dressed(&Shape::sphere(12), RED);
    let toon = studio.material(Toon::from(GREEN));
    let squash = || Effects::new().with(Squash::default());
    let plain = studio.picture_of((mesh.clone(), toon.clone()));
    let entity = studio.spawn((mesh, standard, squash()));
    let before = studio.picture();
    studio.edit(entity).remove::<MeshMaterial3d<StandardMaterial>>().insert(toon);
    let first_change = (0..100_000).map(|_| studio.raw_picture()).find(|picture| *picture != before).unwrap();
    first_change.assert_like(&studio.picture(), "the new material");
    assert!(greenness(&first_change) > 1000 && first_change.covered() == before.covered());

    studio.edit(entity).remove::<Effects>();
    assert!(studio.raw_picture() == plain);
    assert!(!studio.world().entity(entity).contains::<MeshMaterial3d<StandardMaterial>>());
}

/// A studio with the assets that saved entities name, under ids that are the same in every run.
fn game_in(folder: &tempfile::TempDir) -> Studio {
    let assets = AssetPlugin { file_path: folder.path().display().to_string(), ..default() };
    let mut studio = Studio::configured(assets, |app| {
        // Bevy's default features register its components by themselves.
        app.register_effect::<Pulse>()
            .register_type::<(Name, ChildOf, Children, Transform, GlobalTransform, Mesh3d, Aabb, SimplifiedMesh)>()
            .register_type::<(Visibility, InheritedVisibility, ViewVisibility, RenderLayers, NoFrustumCulling)>()
            .add_plugins(MeshPickingPlugin);
    });
    studio.spawn(sun());
    studio.look_from(Vec3::new(0.0, 2.2, 2.4), Vec3::ZERO);
    let world = studio.world_mut();
    for (number, shape) in [Shape::plane(32), Shape::sphere(12)].iter().enumerate() {
        world.resource_mut::<Assets<Mesh>>().insert(&fixed::<Mesh>(number), to_bevy(shape)).unwrap();
    }
    world
        .resource_mut::<Assets<StandardMaterial>>()
        .insert(&fixed::<StandardMaterial>(0), Color::srgb(0.3, 0.5, 0.7).into())
        .unwrap();
    studio
}

fn fixed<A: Asset>(number: usize) -> Handle<A> {
    Uuid::from_u128(1000 + number as u128).into()
}

/// One of everything, below one root, after some time has passed.
fn play_for_a_while(studio: &mut Studio, folder: &tempfile::TempDir) -> Entity {
    image::GrayImage::from_fn(8, 8, |x, y| image::Luma([(x * y * 5) as u8]))
        .save(folder.path().join("height.png"))
        .unwrap();
    let keyed = "[[effect]]\ntype = 'squash'\namount = { keys = [[0, 0], [4, 0.8]] }\n[[effect]]\ntype = 'skew'";
    std::fs::write(folder.path().join("hit.effects.toml"), keyed).unwrap();
    let scene = "[[object]]\nshape = 'cube'\nscale = 0.3\nrotation = { keys = [[0, [0, 0, 0]], [4, [0, 90, 0]]] }\n[[object.effect]]\ntype = 'wave'";
    std::fs::write(folder.path().join("cube.scene.toml"), scene).unwrap();
    let server = studio.world().resource::<AssetServer>().clone();
    let effects_file = server.load::<EffectsFile>("hit.effects.toml");
    let scene_file = server.load::<SceneFile>("cube.scene.toml");
    studio.wait_for(effects_file.clone());
    studio.wait_for(scene_file.clone());

    let root = studio.spawn((Name::new("Root"), Transform::default(), Visibility::default()));
    let at = |mesh: usize, x: f32, z: f32, size: f32| {
        let place = Transform::from_xyz(x, 0.0, z).with_scale(Vec3::splat(size));
        (Mesh3d(fixed(mesh)), MeshMaterial3d::<StandardMaterial>(fixed(0)), place, ChildOf(root))
    };
    let ball = studio.spawn(at(1, -0.7, -0.4, 0.25));
    studio.spawn((at(0, -0.6, -0.5, 1.0), Effects::new().with(Rug { movers: vec![follow(ball)], ..default() })));
    let wave = studio.spawn((at(0, 0.6, -0.5, 1.0), Effects::new().with(Wave { amplitude: Some(0.15), ..default() })));
    let relief = Extrude { map: Some(image_map(server.load("height.png"))), amount: Some(0.3), ..default() };
    let mask = TextureMask { map: Some(crate::samples::smooth_map()), ..default() };
    studio.spawn((at(1, -0.9, 0.6, 0.3), Effects::new().with(relief).with(Pulse::default()).with(mask)));
    studio.spawn((
        at(1, -0.3, 0.6, 0.5),
        Liquid::default(),
        Glass::default(),
        Effects::new().with(Squash::default()).once(9.0),
    ));
    let hit = studio.spawn((at(1, 0.3, 0.6, 0.4), EffectsFrom(effects_file)));
    studio.spawn((SceneFrom(scene_file), Transform::from_xyz(0.9, 0.0, 0.6), ChildOf(root)));
    let mirror = studio.spawn((at(0, 0.0, 0.0, 3.0), Mirror { noise_scale: Vec2::splat(0.03), ..default() }));
    studio.edit(mirror).get_mut::<Transform>().unwrap().translation.y = -0.35;
    studio.picture();
    studio.next_picture(0.7);
    // Only the clock's own history has this phase, and only the game knows of this edit.
    studio.edit(wave).get_mut::<Effects>().unwrap().get_mut::<Wave>().unwrap().speed = 9.0;
    studio.edit(hit).get_mut::<Effects>().unwrap().get_mut::<Skew>().unwrap().amount = -0.9;
    studio.next_picture(0.6);
    root
}

/// `root`, its descendants, and also the plugin's helpers, as a game that saves all its meshes would take them.
fn save(studio: &mut Studio, root: Entity) -> DynamicWorld {
    let world = studio.world_mut();
    let mut entities: Vec<Entity> =
        world.query_filtered::<Entity, (With<UndulaHelper>, With<Mesh3d>)>().iter(world).collect();
    entities.push(root);
    entities.extend(world.query::<&Children>().query(world).iter_descendants(root));
    let registry = world.resource::<AppTypeRegistry>().read();
    DynamicWorldBuilder::from_world(world, &registry).extract_entities(entities.into_iter()).build()
}

fn mesh_entities(studio: &mut Studio) -> usize {
    let world = studio.world_mut();
    world.query::<&Mesh3d>().iter(world).count()
}

#[test]
fn a_saved_game_loads_into_the_same_picture_from_memory_and_from_text() {
    let folder = tempfile::tempdir().unwrap();
    let mut studio = game_in(&folder);
    let root = play_for_a_while(&mut studio, &folder);
    let expected = studio.picture();
    let meshes = mesh_entities(&mut studio);
    let saved = save(&mut studio, root);
    let text = saved.serialize(&studio.world().resource::<AppTypeRegistry>().read()).unwrap();
    assert!(text.contains("height.png"));
    std::fs::write(folder.path().join("save.scn.ron"), text).unwrap();
    let later = studio.next_picture(0.5);
    later.assert_unlike(&expected, "time passes");

    studio.edit(root).despawn();
    studio.next_picture(5.0);
    saved.write_to_world(studio.world_mut(), &mut EntityHashMap::new()).unwrap();
    studio.picture().assert_like(&expected, "from memory");
    assert_eq!(mesh_entities(&mut studio), meshes);

    let mut other = game_in(&folder);
    other.next_picture(77.0);
    let file = other.world().resource::<AssetServer>().load::<DynamicWorld>("save.scn.ron");
    other.wait_for(file.clone());
    other.picture();
    let loaded = other.world_mut().resource_mut::<Assets<DynamicWorld>>().remove_untracked(&file).unwrap();
    loaded.write_to_world(other.world_mut(), &mut EntityHashMap::new()).unwrap();
    other.picture().assert_like(&expected, "from text");
    other.next_picture(0.5).assert_like(&later, "playing on");
    assert_eq!(mesh_entities(&mut other), meshes);
}

#[test]
fn a_cloned_hierarchy_gives_the_same_picture_and_follows_its_own_entities() {
    let folder = tempfile::tempdir().unwrap();
    let mut studio = game_in(&folder);
    let root = play_for_a_while(&mut studio, &folder);
    let expected = studio.picture();
    let meshes = mesh_entities(&mut studio);
    studio.edit(root).clone_and_spawn_with_opt_out(|builder| _ = builder.linked_cloning(true));
    studio.edit(root).despawn();
    studio.picture().assert_like(&expected, "the clone");
    assert_eq!(mesh_entities(&mut studio), meshes);
}

#[test]
fn keys_count_from_the_spawn_and_write_only_what_is_keyed() {
    let folder = tempfile::tempdir().unwrap();
    let mut studio = game_in(&folder);
    studio.insert_resource(Time::<Fixed>::from_seconds(1e9));
    studio.next_picture(60.0);
    play_for_a_while(&mut studio, &folder);
    let world = studio.world_mut();
    let hit = world.query_filtered::<&Effects, With<EffectsFrom>>().single(world).unwrap();
    assert!((hit.get::<Squash>().unwrap().amount - 0.8 * 1.3 / 4.0).abs() < 1e-4);
    assert_eq!(hit.get::<Skew>().unwrap().amount, -0.9);

    let mut objects = world.query::<(Entity, &Effects, &Name)>();
    let cube = objects.iter(world).find(|(_, effects, _)| effects.get::<Wave>().is_some()).unwrap().0;
    let mut object = studio.edit(cube);
    object.get_mut::<Transform>().unwrap().translation.y = 0.5;
    object.get_mut::<Effects>().unwrap().get_mut::<Wave>().unwrap().speed = 0.25;
    object.get_mut::<Effects>().unwrap().push(Twist::default());
    studio.next_picture(0.7);
    let object = studio.world().entity(cube);
    let (place, effects) = (object.get::<Transform>().unwrap(), object.get::<Effects>().unwrap());
    assert!(place.translation.y == 0.5 && place.rotation.abs_diff_eq(Quat::from_rotation_y(45_f32.to_radians()), 1e-4));
    assert!(effects.get::<Wave>().unwrap().speed == 0.25 && effects.effects.len() == 2);
}
