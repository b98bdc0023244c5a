//! Assets, reflection and animation.

use bevy::animation::{AnimatedBy, AnimationTargetId, animated_field};
use bevy::prelude::*;
use bevy_undula::prelude::*;
use undula::mesh::Mesh as Shape;

use crate::harness::Studio;

#[path = "../../examples/own_effect/pulse.rs"]
pub mod pulse;

fn studio_in(folder: &tempfile::TempDir) -> Studio {
    let assets = AssetPlugin { file_path: folder.path().display().to_string(), ..default() };
    Studio::configured(assets, |app| _ = app.register_effect::<pulse::Pulse>())
}

/// Writes a file, has it read again as the file watcher would, and runs frames until `is_done`.
fn save(
    studio: &mut Studio,
    folder: &tempfile::TempDir,
    name: &'static str,
    text: &str,
    is_done: impl Fn(&mut World) -> bool,
) {
    std::fs::write(folder.path().join(name), text).unwrap();
    studio.world().resource::<AssetServer>().reload(name);
    let is_reached = (0..2000).any(|_| studio.step(0.0).is_ok() && is_done(studio.world_mut()));
    assert!(is_reached, "{text}");
}

#[test]
fn a_stack_loads_with_an_effect_of_ones_own_and_follows_edits() {
    let folder = tempfile::tempdir().unwrap();
    let mut studio = studio_in(&folder);
    std::fs::write(folder.path().join("a.effects.toml"), "\u{feff}[[effect]]\r\ntype = 'pulse'\r\namount = 0.25")
        .unwrap();
    let file = studio.world().resource::<AssetServer>().load::<EffectsFile>("a.effects.toml");
    studio.wait_for(file.clone());
    let (ball, mesh) =
        (studio.spawn((Name::new("ball"), Transform::IDENTITY)), studio.dressed(&Shape::sphere(16), Color::WHITE));
    let object = studio.spawn((mesh, EffectsFrom(file)));
    assert!(studio.picture().covered() > 200);
    assert_eq!(studio.world().get::<Effects>(object).unwrap().get::<pulse::Pulse>().unwrap().amount, Some(0.25));

    let rug = |world: &mut World| world.get::<Effects>(object).unwrap().get::<Rug>().cloned();
    save(&mut studio, &folder, "a.effects.toml", "[[effect]]\ntype = 'rug'\nmovers = ['ball']", |world| {
        rug(world).is_some()
    });
    assert_eq!(rug(studio.world_mut()).unwrap().movers[0].follows, Some(ball.to_bits()));
    save(&mut studio, &folder, "a.effects.toml", "[[effect]]\ntype = 'glass'", |world| {
        world.get::<Glass>(object).is_some()
    });
    assert_eq!(rug(studio.world_mut()), None);
}

#[test]
fn a_scene_spawns_plays_its_keys_and_follows_edits() {
    let folder = tempfile::tempdir().unwrap();
    let mut studio = studio_in(&folder);
    std::fs::write(folder.path().join("sheet.obj"), "v 0 0 0\nv 0 0 1\nv 1 0 0\nf 1 2 3\n").unwrap();
    let text =
        "[[object]]\nname = 'sheet'\nmodel = 'sheet.obj'\nposition = { keys = [[0, [0, 0, 0]], [2, [2, 0, 0]]] }";
    std::fs::write(folder.path().join("level.toml"), text).unwrap();
    let file = studio.world().resource::<AssetServer>().load::<SceneFile>("level.toml");
    studio.wait_for(file.clone());
    let root = studio.spawn((SceneFrom(file), Transform::from_xyz(0.0, 0.1, 0.0)));
    assert!(studio.picture().covered() > 200);
    let places = |world: &mut World| {
        let mut meshes = world.query_filtered::<&GlobalTransform, With<Mesh3d>>();
        meshes.iter(world).map(GlobalTransform::translation).collect::<Vec<_>>()
    };
    studio.step(2.5).unwrap();
    assert_eq!(places(studio.world_mut()), [Vec3::new(0.5, 0.1, 0.0)]);
    save(&mut studio, &folder, "level.toml", &"[[object]]\nshape = 'cube'\n".repeat(2), |world| {
        places(world).len() == 2
    });
    studio.edit(root).remove::<SceneFrom>();
    studio.step(0.0).unwrap();
    assert_eq!(places(studio.world_mut()), []);
}

#[test]
fn parameters_are_reached_by_reflection_and_survive_a_copy() {
    let mut effects = Effects::new().with(Wave::default()).with(pulse::Pulse::default());
    *effects.path_mut::<f32>("stack.effects[0].speed").unwrap() = 7.0;
    *effects.path_mut::<Space>("stack.effects[1].space").unwrap() = Space::World;
    let copy = Effects::from_reflect(effects.to_dynamic().unwrap().as_ref()).unwrap();
    assert_eq!((copy.get::<Wave>().unwrap().speed, copy.get::<pulse::Pulse>().unwrap().space), (7.0, Space::World));

    let studio = Studio::new();
    let registry = studio.world().resource::<AppTypeRegistry>().read();
    for name in ["Effects", "EffectClock", "NoEffects", "Liquid", "Glass", "Mirror", "MirrorLayers"] {
        assert!(
            registry.get_with_short_type_path(name).is_some_and(|entry| entry.data::<ReflectComponent>().is_some()),
            "{name}"
        );
    }
}

#[test]
fn an_animation_clip_drives_parameters() {
    fn ramp<T: Ease + Clone>(from: T, to: T) -> EasingCurve<T> {
        EasingCurve::new(from, to, EaseFunction::Linear)
    }
    let (mut studio, mut clip, target) =
        (Studio::new(), AnimationClip::default(), AnimationTargetId::from_name(&"it".into()));
    let amplitude = AnimatedParam::<f32>::new::<Wave>("amplitude").unwrap();
    clip.add_curve_to_target(target, AnimatableCurve::new(amplitude.clone(), ramp(0.0, 1.0)));
    clip.add_curve_to_target(target, AnimatableCurve::new(amplitude.nth(1), ramp(0.0, -2.0)));
    clip.add_curve_to_target(
        target,
        AnimatableCurve::new(AnimatedParam::new::<Snow>("color").unwrap(), ramp(Vec4::ZERO, Vec4::ONE)),
    );
    clip.add_curve_to_target(target, AnimatableCurve::new(animated_field!(Mirror::alpha), ramp(1.0, 0.0)));
    let (graph, node) = AnimationGraph::from_clip(studio.add(clip));
    let (graph, mut player) = (AnimationGraphHandle(studio.add(graph)), AnimationPlayer::default());
    player.play(node);
    let effects = Effects::new().with(Wave::default()).with(Snow::default()).with(Wave::default());
    let entity = studio.spawn((effects, Mirror::default(), graph, player, target));
    studio.edit(entity).insert(AnimatedBy(entity));
    studio.picture();
    studio.step(0.25).unwrap();

    let effects = studio.world().get::<Effects>(entity).unwrap();
    let amplitudes = [0, 2].map(|i| effects.effects[i].get("amplitude"));
    assert_eq!(amplitudes, [0.25, -0.5].map(|number| Some(undula::param::Value::Number(number))));
    assert_eq!(
        (effects.get::<Snow>().unwrap().color, studio.world().get::<Mirror>(entity).unwrap().alpha),
        (Rgba([0.25; 4]), 0.75)
    );
    assert!(
        AnimatedParam::<f32>::new::<Wave>("amplitud").is_err() && AnimatedParam::<Vec3>::new::<Wave>("speed").is_err()
    );
}

/// Nothing of Undula's is on the entities.
#[test]
fn stock_bevy_plays_a_morph_bake() {
    use bevy_undula::files::undula_io::bake::{Clip, ClipOptions};
    let text = "[[object]]\nshape = 'plane'\nmax_edge = 0.08\neffect = [{ type = 'ripple', radius = 0.3, amplitude = 0.3, wavelength = 0.5 }]";
    let (folder, scene) = (tempfile::tempdir().unwrap(), undula_io::Scene::parse(text, "a.toml".as_ref()).unwrap());
    let mut studio = studio_in(&folder);
    studio.spawn(crate::harness::sun());
    crate::headless::register_scene_types(&mut studio);
    for frames in [8, 256] {
        let name = format!("{frames}.glb");
        let clip = Clip::new(&scene, ClipOptions { frames: Some(frames), ..default() }).unwrap();
        clip.save(&folder.path().join(&name), &|_| Ok(())).unwrap();
        let server = studio.world().resource::<AssetServer>().clone();
        let (model, clip) = (
            server.load(GltfAssetLabel::Scene(0).from_asset(name.clone())),
            server.load(GltfAssetLabel::Animation(0).from_asset(name)),
        );
        studio.wait_for(model.clone());
        let root = studio.spawn(WorldAssetRoot(model));
        let at_start = studio.picture();
        let (graph, node) = AnimationGraph::from_clip(clip);
        let graph = AnimationGraphHandle(studio.add(graph));
        let world = studio.world_mut();
        let (entity, mut player) = world.query::<(Entity, &mut AnimationPlayer)>().single_mut(world).unwrap();
        player.play(node).repeat();
        studio.edit(entity).insert(graph);
        studio.picture();
        let played = studio.next_picture(1.375);
        studio.edit(root).despawn();

        let part = undula_io::bake(&scene, 0.375, None).unwrap().parts.remove(0);
        let color = Color::from(LinearRgba::from_f32_array(part.material.color.0));
        let copy = studio.dressed(&part.mesh, StandardMaterial { cull_mode: None, double_sided: true, ..color.into() });
        played.assert_like(&studio.picture_of(copy), frames);
        played.assert_unlike(&at_start, frames);
    }
}

/// What the studio's "Copy as Rust" gives for every built-in effect, as its gallery scene sets it up.
mod copied {
    include!("copied.rs.in");
}

#[test]
fn the_rust_that_is_copied_from_the_studio_compiles_and_gives_the_same_effects() {
    let mut code = String::new();
    for name in undula_io::scene::catalogue().map(|info| info.name) {
        let document = undula_io::document::Document::open(name.as_ref()).unwrap();
        let has_it =
            |object: &undula_io::scene::Object| object.effects.iter().any(|effect| effect.at(0.0).info().name == name);
        let object = document.scene().objects.iter().position(has_it).unwrap();
        code += &format!(
            "#[allow(dead_code, clippy::approx_constant)]\npub mod {name} {{\n{}}}\n",
            undula_io::export::rust(document.scene(), document.tables(), object, 1.0)
        );
    }
    let fresh = concat!(env!("CARGO_TARGET_TMPDIR"), "/copied.rs.in");
    std::fs::write(fresh, &code).unwrap();
    assert!(code == include_str!("copied.rs.in"), "copied.rs.in is stale: replace it with {fresh}");

    let mut world = World::new();
    let entity = world.spawn_empty().id();
    copied::wave::add_effects(&mut world.commands().entity(entity));
    world.flush();
    let scene = undula_io::Scene::load("wave".as_ref(), &default()).unwrap();
    assert_eq!(format!("{:?}", **world.get::<Effects>(entity).unwrap()), format!("{:?}", scene.stack(0, 1.0)));
}
