//! Liquid's physics in an app that draws nothing.

use std::time::{Duration, Instant};

use bevy::ecs::message::Messages;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_undula::meshes::to_bevy;
use bevy_undula::prelude::*;

use crate::liquid::{pour, turned};

const FRAME: Duration = Duration::from_millis(10);

fn server() -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, AssetPlugin::default(), bevy::mesh::MeshPlugin, UndulaPlugin));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
    app
}

fn state(app: &App, entity: Entity) -> &LiquidState {
    app.world().get(entity).unwrap()
}

fn wait_for_cavities(app: &mut App, vessels: &[Entity]) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while vessels.iter().any(|&entity| state(app, entity).vessel().is_none()) {
        assert!(Instant::now() < deadline);
        app.update();
    }
}

fn sent<M: Message>(app: &mut App) -> Vec<M> {
    app.world_mut().resource_mut::<Messages<M>>().drain().collect()
}

#[test]
fn what_is_poured_from_one_vessel_into_another_is_reported() {
    let mut app = server();
    let [basin, jug] = pour(app.world_mut());
    wait_for_cavities(&mut app, &[basin, jug]);
    let litres = |app: &App| state(app, jug).litres() + state(app, jug).stream.litres() + state(app, basin).litres();
    let total = litres(&app);
    let mut spilled = 0.0;
    let mut passed = 0.0;
    app.world_mut().get_mut::<Liquid>(jug).unwrap().sealed = false;
    for _ in 0..500 {
        app.update();
        assert!((litres(&app) - total).abs() < 1e-4);
        for spill in sent::<Spill>(&mut app) {
            assert!(spill.entity == jug && spill.color == Color::linear_rgb(1.0, 0.0, 0.0));
            assert!(spill.position.distance(Vec3::new(-0.12, 0.5, 0.0)) < 0.11);
            spilled += f64::from(spill.rate) * FRAME.as_secs_f64();
        }
        for transfer in sent::<Transfer>(&mut app) {
            assert!((transfer.from, transfer.to) == (jug, basin) && (-0.4..-0.38).contains(&transfer.position.y));
            passed += transfer.litres;
        }
    }
    let [mixed, emptied] = [basin, jug].map(|entity| app.world().get::<Liquid>(entity).unwrap());
    assert!(emptied.fill == 0.0 && (spilled / state(&app, jug).spilled_litres() - 1.0).abs() < 1e-4);
    assert!((passed / spilled - 1.0).abs() < 1e-4 && mixed.fill == state(&app, basin).fill());
    assert!(mixed.color.0[0] > mixed.color.0[2] && mixed.color.0[2] > mixed.color.0[1], "{:?}", mixed.color);
}

#[test]
fn a_stream_lands_on_the_scenery_unless_that_opts_out() {
    let mut app = server();
    let [basin, jug] = pour(app.world_mut());
    let sheet = Mesh3d(app.world_mut().add_asset(Plane3d::new(Vec3::Y, Vec2::splat(3.0))));
    app.world_mut().spawn((sheet.clone(), Transform::from_xyz(0.0, 0.2, 0.0), NotSplashed));
    let table = app.world_mut().spawn((sheet, Transform::IDENTITY)).id();
    wait_for_cavities(&mut app, &[basin, jug]);
    app.world_mut().get_mut::<Liquid>(jug).unwrap().sealed = false;
    let mut landed = 0.0;
    for _ in 0..500 {
        app.update();
        for landing in sent::<Landing>(&mut app) {
            assert!((landing.from, landing.on) == (jug, table) && landing.position.y.abs() < 1e-4);
            landed += landing.litres;
        }
    }
    assert!(
        (landed / state(&app, jug).spilled_litres() - 1.0).abs() < 1e-6 && state(&app, basin).caught_litres() == 0.0
    );
    assert!(state(&app, jug).stream.puddle_litres() > 0.7 * landed);
}

#[test]
fn a_cup_that_is_carried_in_fixed_steps_or_snapped_into_a_hand_stays_calm() {
    #[derive(Component)]
    struct Hand;
    let mut app = server();
    app.add_systems(FixedUpdate, |mut hand: Single<&mut Transform, With<Hand>>, time: Res<Time>| {
        hand.translation.x += 1.4 * time.delta_secs();
    });
    let cup = Mesh3d(app.world_mut().add_asset(to_bevy(&turned(&[[0.04, 0.1], [0.04, 0.0], [0.0, 0.0]]))));
    let hand = app.world_mut().spawn((Hand, Transform::IDENTITY)).id();
    let cup = app.world_mut().spawn((cup, Liquid { fill: 0.85, sealed: false, ..default() }, ChildOf(hand))).id();
    wait_for_cavities(&mut app, &[cup]);
    for frame in 0..400 {
        // The snaps fall on frames with and without a fixed step.
        if frame % 23 == 22 {
            app.world_mut().get_mut::<Transform>(cup).unwrap().translation += Vec3::new(0.0, 0.2, 0.3);
        }
        app.update();
        assert!(state(&app, cup).surface().normal.y > 0.999, "frame {frame}: {}", state(&app, cup).surface().normal);
    }
    assert!(state(&app, cup).fill() == 0.85 && state(&app, cup).foam() == 0.0);
}
